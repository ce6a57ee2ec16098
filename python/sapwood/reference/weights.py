"""The weight of each training row, from `sample_weight` and `class_weight`."""

from collections.abc import Mapping, Sequence
from math import fsum, inf
from typing import Any

import numpy as np


def sample_weights(sample_weight: Any, rows: int) -> list[float]:
    """A weight for each row, from None, one number or a list."""
    given = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=float)
    if given.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight has the shape {given.shape}, but there are {rows} rows.")
    weights: list[float] = np.broadcast_to(given, rows).tolist()
    if not all(0 <= weight < inf for weight in weights) or not any(weights):
        raise ValueError("sample_weight must be finite, not negative, and above 0 for some row.")
    return weights


def as_counts(weights: Sequence[float]) -> list[float]:
    """C4.5 counts weights as rows. Whole numbers are repeats, and any others are scaled to average 1."""
    if all(weight % 1 == 0 for weight in weights):
        return list(weights)
    average = fsum(weights) / sum(weight > 0 for weight in weights)
    return [weight / average for weight in weights]


def class_multipliers(
    class_weight: Mapping[Any, float] | str | None, labels: Sequence[Any], counts: Sequence[float]
) -> dict[Any, float]:
    """What each class's weights are multiplied by. ``"balanced"`` gives every class the same count."""
    totals = dict.fromkeys(labels, 0.0)
    if not isinstance(class_weight, str):
        return {label: (class_weight or {}).get(label, 1.0) for label in totals}
    for label, count in zip(labels, counts, strict=True):
        totals[label] += count
    average = fsum(counts) / sum(total > 0 for total in totals.values())
    return {label: average / total if total > 0 else 1.0 for label, total in totals.items()}
