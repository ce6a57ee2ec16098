"""The first pass over a table: its columns and classes, the range of its numbers, and a sample of rows."""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood.distributed.digests import Digest, add_digests, digest
from sapwood.distributed.partitions import Partition, take
from sapwood.distributed.reading import Reader, sample_weights
from sapwood.table import Schema, read_classes, read_values
from sapwood.table.arrays import as_objects
from sapwood.table.learning import choose_categorical, labelled_schema
from sapwood.table.schema import plain_schema
from sapwood.table.sources import is_sparse, name_columns, open_table, refuse_repeats
from sapwood.table.values import in_order

_SAMPLE_ROWS = 4096

type Range = tuple[float, float]


@dataclass(slots=True)
class Survey:
    """What is known of some partitions that have rows."""

    labels: Sequence[Any] | None
    is_plain: bool
    """Whether they are matrices of numbers, with no column chosen as categories."""
    digests: list[Digest]
    class_rows: Counter[Any]
    """For each class, the rows of positive weight."""
    class_type: np.dtype[Any]
    values: Range
    weights: Range
    """Of those that are positive."""
    sizes: dict[int, tuple[int, int]]
    """By the number of each partition that has weight, its rows and its bytes."""
    counted: int
    """The rows of positive weight."""
    samples: list[tuple[NDArray[np.float64], Any]]
    """Each row draws a lot. These are the rows with the lowest, and their lots, rising in each partition."""

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return name_columns(self.labels or range(len(self.digests)))

    def schema(self) -> Schema:
        """The columns, as they would be learned from all the rows at once."""
        if self.is_plain:
            return plain_schema(len(self.digests))
        columns = [each.column(name) for name, each in zip(self.names, self.digests, strict=True)]
        return labelled_schema(columns, self.labels)

    def classes(self) -> NDArray[Any]:
        """The sorted classes."""
        return as_objects(in_order(self.class_rows)).astype(self.class_type)


def survey(
    partition: Partition, categorical_features: Any, classifies: bool, by: Reader | None
) -> Survey | None:
    """Survey one partition, or give None if it is empty. With `by`, its class weights count too."""
    if not partition.rows:
        return None
    with partition.named_in_errors():
        if is_sparse(partition.X):
            raise TypeError("A fit on Dask does not cover sparse partitions. Make each of them dense.")
        source, rows = open_table(partition.X), partition.rows
        target, classes = (
            read_classes(partition.y, rows) if classifies else (read_values(partition.y, rows), [])
        )
        if target.shape[1] > 1:
            raise ValueError(f"A fit on Dask does not cover several outputs, and y has {target.shape[1]}.")
        weights = sample_weights(partition) if by is None else by.weights(partition, by.target(partition))
        counted = None if weights is None or weights.all() else weights > 0
        names, chosen = (
            name_columns(source.labels or range(source.width)),
            choose_categorical(categorical_features, source),
        )
        refuse_repeats(names)
        digests = [
            digest(name, source.cells(at, name, at in chosen), at in chosen, counted)
            for at, name in enumerate(names)
        ]
    kept = slice(None) if counted is None else counted
    class_rows: Counter[Any] = Counter()
    if classifies:
        counts = np.bincount(target[kept, 0].astype(np.intp), minlength=len(classes[0]))
        class_rows.update(dict(zip(classes[0], counts.tolist(), strict=True)))
    positive = np.ones(1) if weights is None else weights[kept]
    return Survey(
        labels=source.labels,
        is_plain=not chosen and source.matrix is not None and source.matrix.dtype.kind in "fiu",
        digests=digests,
        class_rows=class_rows,
        class_type=classes[0].dtype if classifies else target.dtype,
        values=(0.0, 0.0) if classifies else (float(target.min()), float(target.max())),
        weights=(float(positive.min(initial=math.inf)), float(positive.max(initial=0.0))),
        sizes={partition.number: (rows, sys.getsizeof(partition))} if len(positive) else {},
        counted=rows if weights is None else len(positive),
        samples=[_sample(partition)],
    )


def add_surveys(surveys: list[Survey | None]) -> Survey | None:
    """The survey of all these partitions."""
    found = [each for each in surveys if each is not None]
    return reduce(_add, found) if found else None


def _add(first: Survey, second: Survey) -> Survey:
    if first.names != second.names:
        raise ValueError(f"One partition of X has the columns {first.names}, and another {second.names}.")
    class_rows = first.class_rows.copy()
    class_rows.update(second.class_rows)
    types = first.class_type, second.class_type
    samples = first.samples + second.samples
    highest = np.sort(np.concatenate([lots for lots, _ in samples]))[:_SAMPLE_ROWS][-1]
    return Survey(
        labels=first.labels,
        is_plain=first.is_plain and second.is_plain,
        digests=[add_digests(*each) for each in zip(first.names, first.digests, second.digests, strict=True)],
        class_rows=class_rows,
        class_type=np.result_type(*types),
        values=_span(first.values, second.values),
        weights=_span(first.weights, second.weights),
        sizes=first.sizes | second.sizes,
        counted=first.counted + second.counted,
        samples=[
            (lots[:count], take(rows, np.arange(count)))
            for lots, rows in samples
            if (count := int(np.searchsorted(lots, highest, "right")))
        ],
    )


def _span(first: Range, second: Range) -> Range:
    return min(first[0], second[0]), max(first[1], second[1])


def _sample(partition: Partition) -> tuple[NDArray[np.float64], Any]:
    random, count = np.random.default_rng(partition.number), min(_SAMPLE_ROWS, partition.rows)
    # The gaps between the lowest of n uniform lots are exponential with mean 1/n, so no more are drawn.
    lots = random.exponential(1 / partition.rows, count).cumsum()
    return lots, take(partition.X, random.choice(partition.rows, count, replace=False))
