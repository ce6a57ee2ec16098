"""That the parts of a loaded estimator are sound and belong together. Each check raises ValueError."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sapwood import _core
from sapwood.estimators.base import TreeEstimator
from sapwood.estimators.parameters import check_parameters
from sapwood.pruning.methods import resolve
from sapwood.table.clock import NANOSECONDS
from sapwood.tree import Tree

# Over a hundred billion years, and still a count of seconds that fits 64 bits.
_FARTHEST_NANOSECONDS = 2.0**62 * 1e9
_TABLE_KINDS = {
    "alpha": "f",
    "leaves": "i",
    "training_error": "f",
    "validation_error": "f",
    "standard_error": "f",
    "chosen": "b",
}


def parameters(model: TreeEstimator) -> None:
    """The parameters are such as `fit` accepts."""
    check_parameters(model, model._allowed)
    resolve(model.pruning)


def task(model: TreeEstimator, core: _core.Tree) -> None:
    """The estimator could have grown a tree with these outputs."""
    if model._classifies != bool(core.class_counts) or (core.outputs > 1 and not model._several_outputs):
        raise ValueError(f"its tree does not predict what a {type(model).__name__} does")


def columns(tree: Tree) -> None:
    """The schema describes the tree's columns."""
    schema = tree.schema
    if (schema.category_counts or [None] * schema.width) != tree.core.category_counts:
        raise ValueError("its schema and its tree disagree on the columns or their categories")


def thresholds(tree: Tree) -> None:
    """A threshold on times or ordered categories is such a value, and so can be written as one."""
    if tree.schema.all_numbers:
        return
    arrays = tree.arrays
    farthest = np.zeros(tree.n_features)
    # A leaf's column is -1, but its threshold is NaN, which fmax passes over.
    np.fmax.at(farthest, arrays["column"], np.abs(arrays["threshold"]))
    for node in np.flatnonzero(arrays["surrogates"]).tolist():
        for at, threshold, *_ in tree.core.surrogates(node):
            farthest[at] = max(farthest[at], abs(threshold or 0.0))
    for column, distance in zip(tree.schema.columns, farthest.tolist(), strict=True):
        if column.unit is not None:
            fits = (distance + abs(column.origin)) * NANOSECONDS[column.unit] <= _FARTHEST_NANOSECONDS
        else:
            fits = column.kind != "ordinal" or distance <= len(column.categories)
        if not fits:
            raise ValueError(f"a threshold on column {column.name!r} lies beyond any {column.kind} value")


def classes(tree: Tree) -> None:
    """There is a distinct label for each class, and a multiplier if there are any."""
    counts = tree.core.class_counts
    if not (_has_lengths(tree.classes, counts) if counts else tree.classes is None):
        raise ValueError("its classes do not match its tree")
    for labels in tree.classes or []:
        items = labels.tolist()
        if any(isinstance(item, list | tuple | set | dict | np.ndarray) or item is None for item in items):
            raise ValueError("one of its classes is not a single value")
        if len(set(items)) < len(items):
            raise ValueError("two of its classes are the same")
    if tree.class_weight is not None and not (
        counts
        and _has_lengths(tree.class_weight, counts)
        and all(by.dtype == float and np.all(np.isfinite(by) & (by >= 0)) for by in tree.class_weight)
    ):
        raise ValueError("its class_weight is not a finite multiplier from 0 for each class")


def pruning_table(table: Any) -> None:
    """The table, if there is one, has its columns and one chosen row."""
    if table is not None and not (
        isinstance(table, dict)
        and table.keys() == _TABLE_KINDS.keys()
        and _has_lengths(list(table.values()), [np.size(table["alpha"])] * len(table))
        and all(table[name].dtype.kind == kind for name, kind in _TABLE_KINDS.items())
        and table["chosen"].sum() == 1
        and table["leaves"].min() >= 1
    ):
        raise ValueError(
            f"its pruning table must have the columns {', '.join(_TABLE_KINDS)} and a chosen row"
        )


def _has_lengths(arrays: Any, lengths: Sequence[int]) -> bool:
    if not isinstance(arrays, list) or not all(isinstance(array, np.ndarray) for array in arrays):
        return False
    return [len(array) for array in arrays] == lengths
