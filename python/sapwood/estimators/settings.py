"""Turns an estimator's checked parameters into the core's settings."""

from __future__ import annotations

import json
import math
import sys
from typing import TYPE_CHECKING

from sapwood import _core
from sapwood.estimators.parameters import is_whole
from sapwood.seeds import seed_of

if TYPE_CHECKING:
    from sapwood.estimators.base import TreeEstimator
    from sapwood.estimators.examples import Problem

_WHOLE_LIMITS = ("max_depth", "max_leaf_nodes")
_REAL_LIMITS = ("min_gain", "min_impurity_decrease", "min_impurity")


def settings_json(estimator: TreeEstimator, problem: Problem) -> str:
    """The core's `Settings` for growing this estimator's tree on this problem."""
    settings = estimator._policy(problem)
    settings["missing"] = estimator.missing
    settings["limits"] = _limits(estimator, problem.count)
    settings["search_path"] = estimator._search_path
    columns = problem.schema.width
    if (drawn := columns_drawn(estimator.max_features, columns)) < columns:
        settings["max_features"] = drawn
    if drawn < columns or settings.get("splitter") == "random":
        settings["seed"] = seed_of(estimator.random_state)
    return json.dumps(settings)


def columns_drawn(max_features: float | str | None, columns: int) -> int:
    """`max_features` as a number of columns."""
    if max_features is None:
        return columns
    if isinstance(max_features, str):
        return max(1, int(math.sqrt(columns) if max_features == "sqrt" else math.log2(columns)))
    return int(max_features) if is_whole(max_features) else max(1, int(max_features * columns))


def _limits(estimator: TreeEstimator, count: float) -> dict[str, float]:
    limits = {
        "min_samples_split": _as_count(estimator.min_samples_split, count),
        "min_samples_leaf": _as_count(estimator.min_samples_leaf, count),
    }
    for name in _WHOLE_LIMITS:
        if limit := getattr(estimator, name, None):
            limits[name] = min(int(limit), _core.MAX_ROWS)
    for name in _REAL_LIMITS:
        if limit := getattr(estimator, name, None):
            limits[name] = as_float(limit)
    if estimator.min_weight_fraction_leaf:
        limits["min_weight_fraction_leaf"] = _unforgiving(float(estimator.min_weight_fraction_leaf), count)
    return limits


def _unforgiving(share: float, count: float) -> float:
    """Where a share comes to a hair above a whole number of rows, lift it clear of the core's tolerance.

    That number of rows then falls short of the limit, as it does in scikit-learn.
    """
    rows = share * round(count)
    return share * (1 + 1e-9) if 0 < rows % 1 < 1e-9 * rows else share


def _as_count(limit: float | None, count: float) -> float:
    if limit is None:
        return 0
    if is_whole(limit):
        return as_float(limit)
    # C4.5's total weight is whole, but for the rounding of its sum.
    return math.ceil(limit * round(count))


def as_float(limit: float) -> float:
    """A limit as a float; the largest one, for an integer beyond them all."""
    return float(min(int(limit), sys.float_info.max) if is_whole(limit) else limit)
