"""The weights that the core sees: sample weights, scaled as C4.5 needs, times class weights."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Weights = NDArray[np.float64]
type Labels = NDArray[np.uint32]


def as_counts(weights: Weights) -> Weights:
    """Keep whole numbers, which are repeated rows, and scale any others to average 1 where not zero."""
    if (weights == np.floor(weights)).all():
        return weights
    # Dividing by the largest first turns equal weights into exact ones.
    relative: Weights = weights / weights.max()
    return relative * float(np.count_nonzero(relative) / relative.sum())


def class_multipliers(
    class_weight: object, classes: Sequence[NDArray[Any]], labels: Labels, counts: Weights | None
) -> list[Weights]:
    """Read `class_weight` as a multiplier per output and class. `counts` is what each row counts for."""
    if isinstance(class_weight, str):
        return [
            _balanced(column, len(names), counts) for column, names in zip(labels.T, classes, strict=True)
        ]
    if not isinstance(class_weight, list):
        if len(classes) > 1:
            raise ValueError("With several outputs, class_weight must be 'balanced' or a list of dicts.")
        class_weight = [class_weight]
    if len(class_weight) != len(classes):
        raise ValueError(
            "The number of elements in class_weight should match number of outputs: "
            f"it has {len(class_weight)}, and y has {len(classes)}."
        )
    return [_listed(listed, names) for listed, names in zip(class_weight, classes, strict=True)]


def weigh_classes(weights: Weights | None, labels: Labels, multipliers: Sequence[Weights]) -> Weights:
    """Multiply each row's weight by its class's multiplier in every output."""
    product = np.ones(len(labels)) if weights is None else weights.copy()
    for column, multiplier in zip(labels.T, multipliers, strict=True):
        product *= multiplier[column]
    return product


def _balanced(labels: Labels, classes: int, counts: Weights | None) -> Weights:
    totals = np.bincount(labels, counts, minlength=classes)
    present = totals > 0
    return np.divide(totals.sum() / present.sum(), totals, out=np.ones(classes), where=present)


def _listed(listed: object, names: NDArray[Any]) -> Weights:
    if not isinstance(listed, Mapping):
        raise ValueError(f"A list given as class_weight must hold a dict per output, not {listed!r}.")
    for label, weight in listed.items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise ValueError(
                f"class_weight must be finite and not negative, but class {label!r} has {weight!r}."
            )
    # A date as NumPy holds it is not always the same key as the date as Python does.
    classes = [held if held in listed else plain for held, plain in zip(names, names.tolist(), strict=True)]
    # A fold may lack a listed class, and a class need not be listed. Both at once look like a misspelling.
    unlisted = [label for label in classes if label not in listed]
    if unlisted and len(classes) - len(unlisted) < len(listed):
        known = set(classes)
        strays = [label for label in listed if label not in known]
        raise ValueError(
            f"The classes, {unlisted[:10]}, are not in class_weight, which names {strays[:10]} instead."
        )
    return np.array([listed.get(label, 1.0) for label in classes], dtype=np.float64)
