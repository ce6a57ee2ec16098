"""Reads a table, its target and its weights as the core's examples."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from sapwood import _core
from sapwood.estimators.weights import Labels, Weights, as_counts, class_multipliers, weigh_classes
from sapwood.table import Schema, learn, match_classes, read_classes, read_values, read_weights
from sapwood.tree import Tree

if TYPE_CHECKING:
    from sapwood.estimators.base import TreeEstimator


@dataclass(slots=True)
class Problem:
    """What is known of the training data, apart from its rows."""

    schema: Schema
    outputs: int
    count: float
    """What fractional size limits are shares of: the rows that have weight, or C4.5's total weight."""
    classes: list[NDArray[Any]] | None = None
    class_weight: list[Weights] | None = None

    @classmethod
    def of(cls, tree: Tree, weights_are_counts: bool) -> Problem:
        """The problem on which a tree was grown."""
        count = tree.arrays["weight" if weights_are_counts else "rows"][0]
        return cls(tree.schema, tree.n_outputs, float(count), tree.classes, tree.class_weight)

    def tree(self, core: _core.Tree) -> Tree:
        """Give a tree of the core this problem's columns and classes."""
        return Tree(core, self.schema, self.classes, self.class_weight)


def read_training(
    estimator: TreeEstimator, X: Any, y: Any, sample_weight: Any, threads: int = 1
) -> tuple[Problem, _core.Examples]:
    """Learn the columns and the classes, and weigh the rows as the estimator asks."""
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    chosen = estimator.categorical_features
    if isinstance(chosen, Iterator):
        raise ValueError(
            "categorical_features is an iterator, which only one reading could use. Give a list."
        )
    schema, table = learn(X, chosen, sample_weight, threads)
    rows = table.shape[0]
    weights = _read_weights(sample_weight, rows, estimator._weights_are_counts)
    if not estimator._classifies:
        if getattr(estimator, "criterion", None) == "poisson":
            # scikit-learn reports this before a target of the wrong length, and its tests rely on that.
            _require_counts(np.asarray(y))
        values = read_values(y, rows)
        problem = Problem(schema, values.shape[1], _count(weights, rows))
        return problem, _core.Examples(table, values, None, weights)

    labels, classes = read_classes(y, rows)
    if not estimator._several_outputs:
        _require_one_output(estimator, y, len(classes))
    problem = Problem(schema, len(classes), rows, classes)
    if estimator.class_weight is not None:
        weights = _apply_class_weight(estimator, problem, labels, weights)
        if not weights.all():
            # A class of weight 0 takes no part, so the categories that only it has were never seen.
            problem.schema, table = learn(X, chosen, weights)
    problem.count = _count(weights, rows, estimator._weights_are_counts)
    return problem, _core.Examples(table, labels, [len(names) for names in classes], weights)


def read_against(
    problem: Problem, X: Any, y: Any, sample_weight: Any = None, weights_are_counts: bool = False
) -> _core.Examples:
    """Read more rows by the training columns and classes. A new class is numbered after the known ones."""
    table = problem.schema.read(X)
    rows = table.shape[0]
    weights = _read_weights(sample_weight, rows, weights_are_counts)
    if problem.classes is None:
        values = read_values(y, rows)
        if values.shape[1] != problem.outputs:
            raise ValueError(f"The target has {values.shape[1]} outputs, but training had {problem.outputs}.")
        return _core.Examples(table, values, None, weights)
    labels = match_classes(y, rows, problem.classes)
    counts = [len(names) for names in problem.classes]
    if (labels == counts).all(axis=0).any():
        raise ValueError("None of the target's values is a class that was seen in training.")
    if problem.class_weight is not None:
        weights = weigh_classes(weights, labels, [np.append(known, 1.0) for known in problem.class_weight])
    return _core.Examples(table, labels, np.maximum(counts, labels.max(axis=0) + 1).tolist(), weights)


def _read_weights(sample_weight: Any, rows: int, are_counts: bool) -> Weights | None:
    weights = read_weights(sample_weight, rows)
    return as_counts(weights) if are_counts and weights is not None else weights


def _count(weights: Weights | None, rows: int, weights_are_counts: bool = False) -> float:
    if weights is None:
        return rows
    return float(weights.sum() if weights_are_counts else np.count_nonzero(weights))


def _apply_class_weight(
    estimator: TreeEstimator, problem: Problem, labels: Labels, weights: Weights | None
) -> Weights:
    """Give the rows' final weights, and note in `problem` what each class was multiplied by."""
    assert problem.classes is not None
    counts = weights if estimator._weights_are_counts or weights is None else np.sign(weights)
    multipliers = class_multipliers(estimator.class_weight, problem.classes, labels, counts)
    with np.errstate(over="ignore"):
        total = weigh_classes(weights, labels, multipliers).sum()
    if not 0 < total < np.inf:
        raise ValueError(f"class_weight makes the total weight {total}, which must be finite and not zero.")
    if estimator._weights_are_counts:
        multipliers[0] *= _count(weights, len(labels), True) / total
    problem.class_weight = multipliers
    return weigh_classes(weights, labels, multipliers)


def _require_counts(values: NDArray[Any]) -> None:
    if values.dtype.kind not in "biuf" or not values.size:
        return
    if (least := values.min()) < 0:
        raise ValueError(f"Some values of y are negative, such as {least}, which Poisson regression forbids.")
    # Rows of weight 0 count here, or bagging would fail whenever it drew none of a few positive targets.
    if not values.any():
        raise ValueError("The sum of y is not positive, which Poisson regression needs.")


def _require_one_output(estimator: TreeEstimator, y: Any, outputs: int) -> None:
    if outputs > 1:
        name = type(estimator).__name__
        raise ValueError(f"{name} predicts one output, but y has {outputs}. CARTClassifier takes several.")
    if len((y if hasattr(y, "shape") else np.asarray(y, dtype=object)).shape) == 2:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead."
        warnings.warn(message, DataConversionWarning, stacklevel=6)
