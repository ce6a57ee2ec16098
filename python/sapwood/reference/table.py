"""Reading a user's table, cell by cell, into the floats that tests compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from sapwood.reference.rows import Values
from sapwood.reference.settings import OutsideReferenceError


class Cells(NamedTuple):
    """A column as the user gave it, with None for each gap, and what its type declares about it."""

    name: str | None
    values: list[Any]
    is_categorical: bool = False
    order: Sequence[Any] | None = None


@dataclass(frozen=True)
class Column:
    """How one column's values become floats.

    Attributes
    ----------
    name : str or None
        None if the table has no names.
    kind : {"number", "time", "ordinal", "category"}
        Dates, times of day and durations are all ``"time"``, and are measured in microseconds from `origin`.
    places : dict
        The place of each category: in the declared order if there is one, and otherwise sorted.
    origin : object
        The earliest training value of a time.
    """

    name: str | None
    kind: Literal["number", "time", "ordinal", "category"]
    places: dict[Any, int]
    origin: Any = None

    def encode(self, value: Any) -> float | None:
        """A value's float, or None if it is missing or is a category that training never met."""
        if value is None:
            return None
        if self.kind == "number":
            return float(value)
        if self.kind == "time":
            elapsed = _instant(value) - self.origin
            return float(elapsed / np.timedelta64(1, "us"))
        return self.places.get(value)

    def text(self, threshold: float) -> str:
        """A threshold on an ordered column, in the user's terms."""
        if self.kind == "time":
            return str(self.origin + np.timedelta64(int(threshold), "us"))
        return repr(list(self.places)[int(threshold)] if self.kind == "ordinal" else threshold)


def learn(X: Any, categorical_features: Any, weights: Sequence[float]) -> list[Column]:
    """Find each column's kind. A row of weight 0 supplies no category."""
    table = columns_of(X)
    if isinstance(categorical_features, str):
        categorical_features = [] if categorical_features == "from_dtype" else [categorical_features]
    chosen = [] if categorical_features is None else list(categorical_features)
    if chosen and isinstance(chosen[0], bool | np.bool_):
        chosen = [at for at, is_chosen in enumerate(chosen) if is_chosen]
    return [
        learn_column(cells, at in chosen or at - len(table) in chosen or cells.name in chosen, weights)
        for at, cells in enumerate(table)
    ]


def learn_column(cells: Cells, categorical: bool, weights: Sequence[float]) -> Column:
    """Find one column's kind. It holds categories if `categorical`, or if its values have no other order."""
    known = [value for value in cells.values if value is not None]
    if not categorical and cells.order is not None:
        return Column(cells.name, "ordinal", {value: at for at, value in enumerate(cells.order)})
    if not categorical and not cells.is_categorical:
        if known and all(isinstance(value, _TIMES) for value in known):
            return Column(cells.name, "time", {}, min(map(_instant, known)))
        if all(isinstance(value, Real | Decimal) and not isinstance(value, bool) for value in known):
            return Column(cells.name, "number", {})

    pairs = zip(cells.values, weights, strict=True)
    seen = {value for value, weight in pairs if value is not None and weight > 0}
    return Column(cells.name, "category", {value: at for at, value in enumerate(sorted(seen, key=_sort_key))})


def read(X: Any, columns: Sequence[Column]) -> list[Values]:
    """The rows of a table. Its columns are matched by name if both sides have names."""
    table = columns_of(X)
    by_name = {cells.name: cells for cells in table}
    if None not in by_name and columns[0].name is not None:
        if absent := [column.name for column in columns if column.name not in by_name]:
            raise ValueError(f"X lacks the columns {absent}, which the tree was fitted on.")
        table = [by_name[column.name] for column in columns]
    if len(table) != len(columns):
        raise ValueError(f"X has {len(table)} columns, but the tree was fitted on {len(columns)}.")
    encoded = [map(column.encode, cells.values) for column, cells in zip(columns, table, strict=True)]
    return list(zip(*encoded, strict=True))


def columns_of(X: Any) -> list[Cells]:
    """The columns of a data frame, an array or a list of rows."""
    if issparse(X):
        raise OutsideReferenceError("Sparse input is outside the reference. Pass X.toarray() instead.")
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        named = all(isinstance(name, str) for name in frame.columns)
        return [_of_series(series, series.name if named else None) for series in frame.iter_columns()]
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        names = dict.fromkeys(name for row in X for name in row)
        return [Cells(name, [_plain(row.get(name)) for row in X]) for name in names]
    array = _array(X)
    if array.dtype.names:
        return [cells_of(array[name])._replace(name=name) for name in array.dtype.names]
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"X must be a table with rows and columns, but its shape is {array.shape}.")
    return [cells_of(column) for column in array.T]


def cells_of(column: Any) -> Cells:
    """One column: a series, an array, a list, or a table that has no other."""
    native = nw.from_native(column, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(native, nw.Series):
        return _of_series(native, None)
    array = _array(column)
    if array.ndim == 0 or array.size != len(array):
        raise OutsideReferenceError(f"The reference takes one output, but got the shape {array.shape}.")
    return Cells(None, [_plain(value) for value in array.ravel()])


def _array(data: Any) -> NDArray[Any]:
    """An array in which a mask stays a mask, and the values of a list keep their own types."""
    if isinstance(data, np.ma.MaskedArray):
        return data
    return np.asarray(data) if hasattr(data, "__array__") else np.array(data, dtype=object)


def _of_series(series: Any, name: str | None) -> Cells:
    pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
    values = [None if is_null else _plain(value) for value, is_null in pairs]
    order = series.cat.get_categories().to_list() if nw.is_ordered_categorical(series) else None
    return Cells(name, values, series.dtype in (nw.Categorical, nw.Enum), order)


_TIMES = (date, time, timedelta, np.datetime64, np.timedelta64)


def _plain(value: Any) -> Any:
    """A Python value in place of NumPy's, and None in place of NaN, NaT, a masked cell and pandas' NA."""
    if isinstance(value, np.generic) and not isinstance(value, _TIMES):
        value = value.item()
    # None of those is equal to itself, though the last two do not answer False either.
    same = value == value
    return value if same is True or same is np.True_ else None


def _sort_key(category: Any) -> tuple[bool, Any]:
    """Numbers come first, and everything else goes by its text."""
    if isinstance(category, datetime) and category.tzinfo is not None:
        category = category.astimezone(UTC)
    return (False, category) if isinstance(category, int | float | Decimal) else (True, str(category))


def _instant(value: Any) -> Any:
    """A date, a time of day or a duration, in NumPy's types, which subtract across units."""
    if isinstance(value, time):
        value = datetime.combine(date.min, value.replace(tzinfo=None)) - datetime.min
    if hasattr(value, "to_numpy"):
        return value.to_numpy()
    if isinstance(value, datetime) and value.tzinfo is not None:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return np.timedelta64(value) if isinstance(value, timedelta | np.timedelta64) else np.datetime64(value)
