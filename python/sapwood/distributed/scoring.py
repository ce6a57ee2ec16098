"""Accuracy and R² on a Dask table, from a few sums per partition."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.distributed.cluster import Cluster, Tasks
from sapwood.distributed.partitions import Partition, Rows, line_up
from sapwood.distributed.reading import Reader

if TYPE_CHECKING:
    from sapwood.tree import Tree

type Sums = tuple[float, float, float, float]
"""Some rows' weight, their loss, their mean target, and their squared error about that mean."""


def score(tree: Tree, rows: Rows) -> float:
    """What scikit-learn's `score` gives for the same rows in memory."""
    if tree.n_outputs > 1:
        raise ValueError("A score on Dask does not cover several outputs.")
    table, reader = line_up(rows), Reader(tree.schema, tree.classes[0] if tree.classes else None, None)
    tasks = Tasks(table.graph)
    shared = tasks.share("tree", tree.core), tasks.share("reader", reader)
    parts = Cluster().compute(tasks, [tasks.add("score", _sums, each, *shared) for each in table.partitions])
    if not any(parts):
        raise ValueError("X is empty: it has no row with any weight.")
    weights, losses, means, spreads = np.array([sums for sums in parts if sums]).T
    if tree.classes:
        return float(1 - losses.sum() / weights.sum())
    spread = spreads.sum() + _mean_and_spread(means, weights)[1]
    return float(1 - losses.sum() / spread if spread else not losses.any())


def _sums(partition: Partition, tree: _core.Tree, reader: Reader) -> Sums | None:
    if not partition.rows:
        return None
    with partition.named_in_errors():
        table, target = reader.schema.read(partition.X), reader.target(partition)
        given = reader.weights(partition, target)
    if target.shape[1] > 1:
        raise ValueError(f"y has {target.shape[1]} outputs, but the model was fitted on 1.")
    weights, y = np.ones(partition.rows) if given is None else given, target[:, 0]
    if not weights.any():
        return None
    if reader.classes is not None:
        return weights.sum(), float(weights @ (tree.classify(table, 1)[:, 0] != y)), 0.0, 0.0
    return (
        weights.sum(),
        float(weights @ (tree.predict(table, 1)[:, 0] - y) ** 2),
        *_mean_and_spread(y, weights),
    )


def _mean_and_spread(values: NDArray[Any], weights: NDArray[Any]) -> tuple[float, float]:
    # Measured from the first value, equal values have exactly that mean.
    mean = values[0] + np.average(values - values[0], weights=weights)
    return float(mean), float(weights @ (values - mean) ** 2)
