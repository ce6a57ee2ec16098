"""Reads `monotonic_cst` as a direction per column, and refuses it where it could not be kept."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sapwood.estimators.examples import Problem


def directions(constraints: Any, problem: Problem, missing: str) -> list[int]:
    """Per column: 1 if the prediction may only rise with it, -1 if only fall, else 0."""
    columns = problem.schema.columns
    signs = _per_column(constraints, list(problem.schema.names))
    if problem.outputs > 1:
        raise ValueError("Monotonicity constraints are not supported with multiple outputs.")
    if problem.classes is not None and len(problem.classes[0]) > 2:
        raise ValueError("Monotonicity constraints are not supported with multiclass classification.")
    if missing == "surrogate" and any(signs):
        raise ValueError(
            "monotonic_cst cannot hold with missing='surrogate', since a surrogate test may run against it. "
            "It works with 'learned', 'fractional', 'impute' and 'stop'."
        )
    for column, sign in zip(columns, signs, strict=True):
        if sign and column.kind == "category":
            raise ValueError(
                f"monotonic_cst constrains the column {column.name!r}, whose categories have no order. "
                "Give it 0, or make it an ordered category."
            )
    return signs


def _per_column(constraints: Any, names: list[str]) -> list[int]:
    if isinstance(constraints, Mapping):
        if strays := sorted(constraints.keys() - set(names), key=str):
            raise ValueError(f"monotonic_cst names columns that the table lacks: {strays}.")
        signs = [constraints.get(name, 0) for name in names]
    else:
        signs = list(constraints)
    if len(signs) != len(names):
        raise ValueError(
            f"monotonic_cst has shape {len(signs)} but the input data X has {len(names)} features."
        )
    for sign in signs:
        if getattr(sign, "ndim", 0) or sign not in (-1, 0, 1):
            raise ValueError(
                f"monotonic_cst must be None or an array-like of -1, 0 or 1, but it holds {sign}."
            )
    return [int(sign) for sign in signs]
