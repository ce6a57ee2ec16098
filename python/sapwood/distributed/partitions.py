"""Lines up the partitions of a Dask table with those of its target and weights."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.sizeof import sizeof
from dask.task_spec import DataNode, Task, TaskRef

from sapwood.distributed.cluster import Cluster, Graph, Tasks
from sapwood.table.sources import is_dask

type Rows = tuple[Any, Any, Any]
"""X, y and sample_weight, whole or for one partition."""


@dataclass(frozen=True, slots=True)
class Partition:
    """One partition's rows, as the user's own graph gives them."""

    number: int
    X: Any
    y: Any
    weights: Any

    def __post_init__(self) -> None:
        for name, values in (("y", self.y), ("sample_weight", self.weights)):
            if getattr(values, "shape", ()) and values.shape[0] != self.rows:
                raise ValueError(
                    f"Partition {self.number} has {self.rows} rows in X but {values.shape[0]} in {name}. "
                    "They must be partitioned alike, as columns of one table are."
                )

    def __sizeof__(self) -> int:
        return int(sizeof(self.X) + sizeof(self.y) + sizeof(self.weights))

    @property
    def rows(self) -> int:
        """The number of rows."""
        return int(self.X.shape[0])

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Say in an error which partition its row numbers count from."""
        try:
            yield
        except (ValueError, TypeError) as error:
            error.add_note(f"This was found in partition {self.number}.")
            raise


class LinedUp(NamedTuple):
    """The user's graph, and for each partition a task on it that gives a `Partition`."""

    graph: Graph
    partitions: list[Task]


def line_up(rows: Rows) -> LinedUp:
    """Pair each partition of a Dask table with its rows of the target and the weights."""
    X = by_rows(rows[0])
    graph: Graph = {}
    given = {"X": X, "y": rows[1], "sample_weight": rows[2]}
    frames = {name: each for name, each in given.items() if _is_frame(X) and _is_frame(each)}
    for name, frame in frames.items():
        _require_partitions(X, frame, name)
    inputs: dict[str, list[Any]] = {}
    if frames:
        # Optimised apart, each would get its own copy of a shuffle, with its rows in another order.
        first, *others = frames.values()
        options = {"meta": (None, object), "align_dataframes": False, "enforce_metadata": False}
        together = references(first.map_partitions(_together, *others, **options), graph)
        inputs = {
            name: [Task(None, _one_of, each, at) for each in together] for at, name in enumerate(frames)
        }
    own = inputs["X"] if "X" in inputs else references(X, graph)
    for name, values in (("y", rows[1]), ("sample_weight", rows[2])):
        if name not in inputs:
            inputs[name] = _beside(X, own, values, name, graph)
    inputs["X"] = own
    by_partition = zip(*(inputs[name] for name in given), strict=True)
    return LinedUp(graph, [Task(None, Partition, number, *each) for number, each in enumerate(by_partition)])


def by_rows(X: Any) -> Any:
    """A Dask DataFrame, or a Dask Array whose chunks are whole rows."""
    if getattr(X, "ndim", None) != 2:
        raise ValueError(f"X must be a Dask DataFrame or a 2D Dask Array, not {X!r}.")
    return X if _is_frame(X) else X.rechunk({1: -1})


def references(collection: Any, graph: Graph) -> list[TaskRef]:
    """Add a collection's tasks to a graph, and refer to each of its partitions."""
    # Tuning merges the partitions of a few columns of Parquet, and they would no longer line up.
    with dask.config.set({"optimization.tune.active": False}):
        delayed = collection.to_delayed()
    delayed = delayed.ravel() if isinstance(delayed, np.ndarray) else delayed
    graph.update(delayed[0].dask)
    return [TaskRef(each.key) for each in delayed]


def _is_frame(data: Any) -> bool:
    return is_dask(data) and hasattr(data, "map_partitions")


def _together(*frames: Any) -> tuple[Any, ...]:
    return frames


def _one_of(frames: tuple[Any, ...], at: int) -> Any:
    return frames[at]


def _require_partitions(X: Any, other: Any, name: str) -> None:
    if other.npartitions != X.npartitions:
        raise ValueError(
            f"X has {X.npartitions} partitions but {name} has {other.npartitions}. They must be partitioned "
            "alike, as columns of one table are."
        )


def _beside(X: Any, partitions: list[Any], values: Any, name: str, graph: Graph) -> list[Any]:
    """An input for each of the partitions of X, from any vector, a number or None.

    Arrays that were made from the columns of one Parquet table may well be chunked differently.
    """
    if values is None or isinstance(values, Real):
        return [values] * len(partitions)
    values = values if hasattr(values, "shape") else np.array(values, object)
    if not values.shape:
        raise ValueError(f"{name} must have a value for each row, not {values!r}.")
    pieces = references(values, graph) if is_dask(values) else [values]
    ends, own = _ends(X, partitions, graph), _ends(values, pieces, graph)
    if ends[-1] != own[-1]:
        raise ValueError(f"X has {ends[-1]} rows but {name} has {own[-1]}.")
    if not is_dask(values):
        return [DataNode(None, take(values, slice(*span))) for span in pairwise(ends)]
    inputs = []
    for start, end in pairwise(ends):
        first = min(bisect_right(own, start), len(pieces)) - 1
        met = range(first, max(bisect_left(own, end), first + 1))
        spans = [Task(None, take, pieces[at], slice(max(start - own[at], 0), end - own[at])) for at in met]
        inputs.append(Task(None, _join, *spans))
    return inputs


def _ends(data: Any, pieces: list[Any], graph: Graph) -> list[int]:
    """0, and the row at which each piece ends."""
    if not is_dask(data):
        lengths = [data.shape[0]]
    elif _is_frame(data) or math.isnan(data.shape[0]):
        tasks = Tasks(graph)
        lengths = Cluster().compute(tasks, [tasks.add("count", len, piece) for piece in pieces])
    else:
        lengths = data.chunks[0]
    return list(accumulate(lengths, initial=0))


def take(data: Any, rows: Any) -> Any:
    """Rows of an array or of pandas, by position."""
    return getattr(data, "iloc", data)[rows]


def _join(*pieces: Any) -> Any:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
