"""Adds up what the partitions of a validation table lose at each node of a tree."""

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.distributed.cluster import Cluster, Tasks
from sapwood.distributed.partitions import LinedUp, Partition
from sapwood.distributed.reading import Reader

type Found = tuple[NDArray[np.float64], bool] | None
"""The losses of some rows, and whether any of them has a class that training had. None if there are none."""


def node_losses(
    cluster: Cluster, tree: _core.Tree, table: LinedUp, reader: Reader, scoring: str | None
) -> NDArray[np.float64]:
    """As `_core.node_losses`, for a Dask table."""
    tasks = Tasks(table.graph)
    shared = tasks.share("tree", tree), tasks.share("reader", reader)
    parts = [tasks.add("validate", _measure, partition, *shared, scoring) for partition in table.partitions]
    found: Found = cluster.compute(tasks, [tasks.reduce("sum", _add, parts)])[0]
    if found is None:
        raise ValueError("X_val is empty: it has no row with any weight.")
    if not found[1]:
        raise ValueError("None of the values of y_val is a class that was seen in training.")
    return found[0].copy()  # As it comes off the wire, it may not be aligned.


def _measure(partition: Partition, tree: _core.Tree, reader: Reader, scoring: str | None) -> Found:
    examples = reader.examples(partition, more_classes=1)
    if examples is None:
        return None
    is_known = reader.classes is None or bool(reader.target(partition).min() < len(reader.classes))
    return _core.node_losses(tree, examples, scoring, 1), is_known


def _add(parts: list[Found]) -> Found:
    found = [part for part in parts if part is not None]
    return (np.sum([part[0] for part in found], axis=0), any(part[1] for part in found)) if found else None
