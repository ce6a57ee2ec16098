"""Reads one column of pandas, Polars or PyArrow as cells.

Narwhals reads the types that the libraries share. It costs tens of microseconds a column and hides their
buffers, so plain numbers, strings and categories are taken from each library directly.
"""

from functools import cache
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_polars, get_pyarrow

from sapwood import _core
from sapwood.table import clock
from sapwood.table.arrays import as_core_numbers, as_objects, read_array, read_masked
from sapwood.table.cells import Cells, Coded, Ticks


def read_column(column: Any, exact: bool = False) -> Cells:
    """Read a vector of any library. `exact` is as in `read_array`."""
    if isinstance(column, np.ndarray):
        return read_array(column, exact)
    if (strings := arrow_strings(column)) is not None:
        return Coded(*_core.code_strings(strings))
    if (pl := get_polars()) and isinstance(column, pl.Series):
        return _read_polars(pl, column, exact)
    if (pa := get_pyarrow()) and isinstance(column, pa.ChunkedArray):
        return _read_arrow(pa, column, exact)
    return _read_pandas(get_pandas(), column, exact)


def arrow_strings(column: Any) -> Any:
    """A column of text as an object that offers an Arrow stream of strings, or None for any other column."""
    if isinstance(column, np.ndarray):
        return None
    if (pd := get_pandas()) and isinstance(column, pd.arrays.ArrowExtensionArray):
        column = column.__arrow_array__()
    if (pa := get_pyarrow()) and isinstance(column, pa.ChunkedArray):
        return column if column.type.id in _string_types(pa) else None
    if (pl := get_polars()) and isinstance(column, pl.Series):
        dtype = column.dtype
        return column if dtype == pl.String else column.cast(pl.String) if dtype == pl.Categorical else None
    return None


@cache
def _string_types(pa: Any) -> frozenset[int]:
    return frozenset({pa.string().id, pa.large_string().id, pa.string_view().id})


def native_vector(vector: Any) -> Any:
    """What `read_column` takes for a series, an index or an Arrow array, or None for anything else."""
    if pd := get_pandas():
        if isinstance(vector, pd.Series | pd.Index):
            return vector.to_numpy() if isinstance(vector.dtype, np.dtype) else vector.array
        if isinstance(vector, pd.api.extensions.ExtensionArray):
            return vector
    if (pl := get_polars()) and isinstance(vector, pl.Series):
        return vector
    if (pa := get_pyarrow()) and isinstance(vector, pa.Array | pa.ChunkedArray):
        return pa.chunked_array([vector]) if isinstance(vector, pa.Array) else vector
    return vector.to_native() if isinstance(vector, nw.Series) else None


def _read_pandas(pd: Any, array: Any, exact: bool) -> Cells:
    dtype = array.dtype
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _read_arrow(get_pyarrow(), array.__arrow_array__(), exact)
    if isinstance(dtype, pd.CategoricalDtype):
        return Coded(
            array.codes,
            dtype.categories.tolist(),
            declared=True,
            ordered=bool(dtype.ordered),
        )
    if isinstance(dtype, pd.DatetimeTZDtype):
        counts = array.tz_convert(None).to_numpy().view(np.int64)
        return Ticks("datetime", counts, clock.NANOSECONDS[dtype.unit], clock.name_zone(dtype.tz))
    if isinstance(dtype, pd.PeriodDtype):
        return read_array(np.asarray(array.to_timestamp()))
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        filled = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return read_masked(filled, array.isna(), exact)
    return read_array(np.asarray(array), exact)


def _read_polars(pl: Any, series: Any, exact: bool) -> Cells:
    dtype = series.dtype
    if dtype.is_float() or (dtype.is_integer() and "128" not in str(dtype) and not series.null_count()):
        return as_core_numbers(series.to_numpy())
    if dtype == pl.Enum:
        codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return Coded(codes, dtype.categories.to_list(), declared=True, ordered=True)
    return _read_shared(series, exact)


def _read_arrow(pa: Any, column: Any, exact: bool) -> Cells:
    dtype, types = column.type, pa.types
    if types.is_floating(dtype) or (types.is_integer(dtype) and not column.null_count):
        return as_core_numbers(column.to_numpy())
    if types.is_dictionary(dtype):
        whole = column.combine_chunks()
        codes = whole.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        values = [value if value == value else None for value in whole.dictionary.to_pylist()]
        return Coded(codes, values, declared=True, ordered=dtype.ordered)
    if types.is_time(dtype):
        column = column.cast(pa.time64("ns"))
    elif types.is_date64(dtype):
        column = column.cast(pa.date32(), safe=False)
    return _read_shared(column, exact)


def _read_shared(native: Any, exact: bool) -> Cells:
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if dtype == nw.Boolean:
        return Coded(series.cast(nw.Int32).fill_null(-1).to_numpy(), [False, True], declared=True)
    if dtype == nw.Time:
        return Ticks("time", series.cast(nw.Int64).fill_null(clock.NAT).to_numpy(), 1)
    if dtype.is_temporal():
        ticks = read_array(series.to_numpy())
        assert isinstance(ticks, Ticks)
        ticks.zone = clock.name_zone(getattr(dtype, "time_zone", None))
        return ticks
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        return read_masked(series.fill_null(0).to_numpy(), series.is_null().to_numpy(), exact)
    if dtype.is_numeric() and not exact:
        # The libraries' direct casts of decimals can miss the nearest float; their parsers do not.
        return as_core_numbers(series.cast(nw.String).cast(nw.Float64).to_numpy())
    return read_array(as_objects(series.to_list()), exact)
