"""Reads sample weights."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood.table.outputs import read_finite, split_outputs


def read_weights(sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    """Read a weight for each row: finite, not negative, and not all zero.

    Parameters
    ----------
    sample_weight : array-like, float or None
        One number is the weight of every row.
    rows : int
        The number of rows in the table.

    Returns
    -------
    ndarray or None
        It may be the caller's own array, so it must not be written to.
    """
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    elif getattr(sample_weight, "shape", None) == ():
        raise TypeError(
            "Input should have at least 1 dimension i.e. satisfy `len(x.shape) > 0`, got scalar "
            f"`{np.asarray(sample_weight, float)!r}` instead. Pass sample_weight as a number or a vector."
        )
    columns = split_outputs(sample_weight, rows, "sample_weight")
    if len(columns) > 1 or len(getattr(sample_weight, "shape", ())) > 1:
        raise ValueError("Sample weights must be 1D array or scalar, but sample_weight has columns.")
    weights = read_finite(columns[0], "sample_weight")
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(
            f"Negative values in data passed to sample_weight: row {row} is negative, {weights[row]}."
        )
    if not weights.any():
        raise ValueError(
            "Sample weights must contain at least one non-zero number, but all weights are zero."
        )
    return weights
