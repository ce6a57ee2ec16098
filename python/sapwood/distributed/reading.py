"""Reads one partition as the core's examples, by the columns and classes of the whole table."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.distributed.partitions import Partition
from sapwood.table import Schema, match_classes, read_values, read_weights
from sapwood.table.outputs import read_finite, split_outputs

type Weights = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Reader:
    """How every partition is read. `classes` is None for regression."""

    schema: Schema
    classes: NDArray[Any] | None
    class_weight: Weights | None

    def target(self, partition: Partition) -> NDArray[Any]:
        """The values, or the class numbers. A class that training did not have is numbered after the rest."""
        if self.classes is None:
            return read_values(partition.y, partition.rows)
        return match_classes(partition.y, partition.rows, [self.classes])

    def weights(self, partition: Partition, target: NDArray[Any]) -> Weights | None:
        """The rows' sample weights, times those of their classes."""
        weights = sample_weights(partition)
        if self.class_weight is None:
            return weights
        by_class: Weights = np.append(self.class_weight, 1.0).take(target[:, 0])
        return by_class if weights is None else weights * by_class

    def examples(self, partition: Partition, more_classes: int = 0) -> _core.Examples | None:
        """The examples, or None if no row has weight."""
        if not partition.rows:
            return None
        with partition.named_in_errors():
            target = self.target(partition)
            weights = self.weights(partition, target)
            if weights is not None and not weights.any():
                return None
            counts = None if self.classes is None else [len(self.classes) + more_classes]
            return _core.Examples(self.schema.read(partition.X), target, counts, weights)


def sample_weights(partition: Partition) -> Weights | None:
    """A partition's sample weights. Unlike those of a whole table, they may all be zero."""
    given, rows = partition.weights, partition.rows
    if given is not None and not isinstance(given, Real):
        weights = read_finite(split_outputs(given, rows, "sample_weight")[0], "sample_weight")
        if not weights.any():
            return weights
    return read_weights(given, rows)
