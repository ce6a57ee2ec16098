"""Reads what goes beside a table, such as its target, as one column of cells per output."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood.table.cells import Cells, Coded, Ticks, find_gaps, first_known
from sapwood.table.errors import UnreadableError, quote
from sapwood.table.frames import native_vector, read_column
from sapwood.table.sources import as_array, is_sparse, open_frame
from sapwood.table.values import families_of


def split_outputs(data: Any, rows: int, name: str) -> list[Any]:
    """The raw columns of a vector or a table that must have `rows` rows."""
    if type(data) is np.ndarray and data.shape == (rows,):
        return [data]
    if (vector := native_vector(data)) is not None:
        length, columns = len(vector), [vector]
    elif frame := open_frame(data):
        length, columns = frame.rows, [frame.column(at) for at in range(frame.width)]
    else:
        if is_sparse(data):
            raise TypeError(f"Sparse data was passed for {name}, but dense data is required. Use .toarray().")
        array = as_array(data, name)
        if array.ndim not in (1, 2):
            found = f"an array of shape {array.shape}" if array.ndim else quote([data])
            raise ValueError(
                f"{name} should be a 1d array or a table with a value for each row, not {found}."
            )
        length, columns = len(array), [array] if array.ndim == 1 else list(array.T)
    if length != rows:
        raise ValueError(
            f"X has {rows} rows but {name} has {length}. Found input variables with inconsistent numbers of "
            f"samples: [{rows}, {length}]."
        )
    if not columns:
        raise ValueError(f"{name} has no columns.")
    return columns


def read_output(column: Any, name: str, exact: bool = False) -> Cells:
    """Read one raw column."""
    try:
        return read_column(column, exact)
    except UnreadableError as error:
        raise error.about(name) from None


def refuse_gaps(cells: Cells, name: str) -> None:
    """Refuse a column in which any value is missing."""
    gaps = np.flatnonzero(find_gaps(cells))
    if len(gaps):
        raise ValueError(
            f"Input {name} contains NaN or another missing value in {len(gaps):,} of its rows, first in row "
            f"{gaps[0]}. Drop those rows, or fill in their values."
        )


def read_finite(column: Any, name: str) -> NDArray[np.float64]:
    """Read one raw column as finite floats. Booleans and numbers written as text count as numbers."""
    cells = read_output(column, name)
    if isinstance(cells, Ticks):
        raise ValueError(
            f"{name} must hold numbers, but holds times such as {first_known(cells)}. Convert them to a "
            "count of days or seconds."
        )
    if isinstance(cells, Coded):
        numbers = {value: _as_float(value, name) for value in cells.present()}
        cells = cells.recode([numbers.get(value, np.nan) for value in cells.values], np.nan, np.float64)
    values = np.ascontiguousarray(cells, np.float64)
    if not np.isfinite(values).all():
        refuse_gaps(values, name)
        raise ValueError(
            f"Input {name} contains infinity or a value too large for dtype('float64'), first in row "
            f"{np.isinf(values).argmax()}."
        )
    return values


def _as_float(value: Any, name: str) -> float:
    try:
        if families_of([value]) <= {"number", "boolean", "text"}:
            return float(value)
    except TypeError, ValueError:
        pass
    cure = " Use a classifier for classes." if name == "y" else ""
    raise ValueError(f"{name} must hold numbers, but holds {quote([value])}.{cure}")
