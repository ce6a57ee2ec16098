"""Opens any container as numbered raw columns, and refuses shapes that are no table."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_polars, get_pyarrow
from numpy.typing import NDArray

from sapwood import _core
from sapwood.table.arrays import CORE_TYPES, as_objects
from sapwood.table.cells import Cells
from sapwood.table.errors import UnreadableError, quote
from sapwood.table.frames import arrow_strings, native_vector, read_column

_ROWS = (list, tuple, np.ndarray)


@dataclass(slots=True)
class Source:
    """A table before its columns are read.

    `labels` are the columns' names, of any type, if it has them. `matrix` is the dense or sparse matrix that
    it came as, if it did; the columns of a sparse one are not given out singly.
    """

    rows: int
    width: int
    column: Callable[[int], Any]
    labels: Sequence[Any] | None = None
    matrix: Any = None

    def cells(self, at: int, name: str, exact: bool, rows: int | None = None) -> Cells:
        """Read a column, or only its first rows. `exact` is as in `read_array`."""
        try:
            return read_column(self.column(at) if rows is None else self.column(at)[:rows], exact)
        except UnreadableError as error:
            raise error.about(f"Column {name!r}") from None


def is_plain(X: Any) -> bool:
    """Whether the core can read this as it is."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in CORE_TYPES and X.flags.aligned


def is_sparse(X: object) -> bool:
    """Whether this is a SciPy sparse matrix or array."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def is_dask(X: object) -> bool:
    """Whether this is one of Dask's collections."""
    return type(X).__module__.startswith("dask")


def name_columns(labels: Iterable[Any]) -> list[str]:
    """Labels as names. A column labelled 3 is ``x3``, as is the fourth column of an array."""
    return [f"x{label}" if isinstance(label, int | np.integer) else str(label) for label in labels]


def refuse_repeats(names: Sequence[str]) -> None:
    """Refuse names that do not each mean one column."""
    if len(set(names)) < len(names):
        repeated = quote(name for name, count in Counter(names).items() if count > 1)
        raise ValueError(f"X has more than one column named {repeated}. Rename or drop the repeats.")


def open_table(X: Any) -> Source:
    """Open a table of at least one row and column, within the limits."""
    if is_dask(X):
        raise TypeError(
            "X is a lazy Dask table. Only CARTClassifier and CARTRegressor take one, in fit, score, apply "
            "and the predict methods. If it fits in memory, collect it first with .compute()."
        )
    source = open_frame(X) or _open_matrix(X)
    shape = (source.rows, source.width)
    for count, sklearn_noun, noun, limit in (
        (source.rows, "sample", "rows", _core.MAX_ROWS),
        (source.width, "feature", "columns", _core.MAX_COLUMNS),
    ):
        if count == 0:
            raise ValueError(
                f"X is empty: it has no {noun}. Found array with 0 {sklearn_noun}(s) (shape={shape}) while a "
                "minimum of 1 is required."
            )
        if count > limit:
            raise ValueError(f"X has {count:,} {noun}, and the limit is {limit:,}.")
    return source


def open_frame(X: Any) -> Source | None:
    """Open a data frame of any library, or give None for anything else."""
    if isinstance(X, np.ndarray | list | tuple) or is_sparse(X):
        return None
    if (pd := get_pandas()) and isinstance(X, pd.DataFrame):
        # The private method skips building a Series, which is nearly all the cost of a column.
        column = getattr(X, "_get_column_array", None) or (lambda at: X.iloc[:, at].array)
        return Source(len(X), X.shape[1], column, _pandas_labels(X.columns))
    if (pl := get_polars()) and isinstance(X, pl.DataFrame):
        return Source(X.height, X.width, X.to_series, X.columns)
    if (pa := get_pyarrow()) and isinstance(X, pa.Table | pa.RecordBatch):
        table = X if isinstance(X, pa.Table) else pa.Table.from_batches([X])
        return Source(table.num_rows, table.num_columns, table.column, table.schema.names)
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"X is a lazy table ({type(X).__name__}). Collect it into memory first.")
    if isinstance(frame, nw.DataFrame):
        return open_frame(frame.to_arrow() if frame.to_native() is X else frame.to_native())
    return None


def _pandas_labels(index: Any) -> Sequence[Any]:
    # pandas takes longer to list the strings that Arrow holds for it than a small table takes to read.
    texts = arrow_strings(index.values)
    return cast(Sequence[Any], index.tolist() if texts is None or texts.null_count else texts.to_pylist())


def open_row(row: Any) -> Source:
    """Open one row: a mapping, a pandas Series, a sequence, a vector or a table of one row."""
    if isinstance(row, Mapping) or ((pd := get_pandas()) and isinstance(row, pd.Series)):
        labels, values = list(row.keys()), as_objects([value for _, value in row.items()])
        return Source(1, len(labels), lambda at: values[at : at + 1], labels)
    if isinstance(row, np.void):
        row = np.array([row])
    elif isinstance(row, np.ndarray) and row.ndim == 1 and not row.dtype.names:
        row = row[None]
    elif is_sparse(row) and row.ndim == 1:
        row = row.reshape(1, -1)
    elif isinstance(row, list | tuple) and not (
        row and isinstance(row[0], list | tuple | np.ndarray | Mapping)
    ):
        row = [row]
    source = open_table(row)
    if source.rows != 1:
        raise ValueError(f"Expected one row, but got a table of {source.rows:,}. Select one of them.")
    return source


def as_array(data: Any, name: str) -> NDArray[Any]:
    """Anything array-like as an array. Values in lists keep their own types."""
    if isinstance(data, np.ma.MaskedArray) and (data.dtype.names or np.ma.is_masked(data)):
        return data
    if not isinstance(data, list | tuple):
        return np.asarray(data)
    if data and isinstance(data[0], _ROWS):
        lengths = set(map(_length, data))
        if len(lengths) > 1:
            raise ValueError(f"The rows of {name} have different lengths: {quote(sorted(lengths))}.")
        if set(map(type, data)) == {np.ndarray} and len({row.dtype for row in data}) == 1:
            return np.array(data)
        return np.fromiter(chain.from_iterable(data), object).reshape(len(data), len(data[0]))
    return np.array(data, object)


def _length(row: Any) -> int:
    return len(row) if isinstance(row, _ROWS) else 0


def _open_matrix(X: Any) -> Source:
    if isinstance(X, list | tuple) and X and all(issubclass(kind, Mapping) for kind in set(map(type, X))):
        labels = list(dict.fromkeys(chain.from_iterable(X)))
        return Source(len(X), len(labels), lambda at: as_objects([row.get(labels[at]) for row in X]), labels)
    is_vector = not isinstance(X, np.ndarray) and native_vector(X) is not None
    matrix: Any = np.empty(len(X), bool) if is_vector else X if is_sparse(X) else as_array(X, "X")
    if matrix.ndim == 1 and (fields := matrix.dtype.names):
        return Source(len(matrix), len(fields), lambda at: matrix[fields[at]], fields)
    if matrix.ndim == 0:
        raise TypeError(f"X must be a data frame, a 2D array or a list of rows, not {type(X).__name__}.")
    if matrix.shape == (0,):
        return Source(0, 0, matrix.__getitem__)
    if matrix.ndim == 1:
        raise ValueError(
            f"Expected 2D array or table, got 1D {type(X).__name__} of length {matrix.shape[0]} instead. "
            "Reshape your data: X.reshape(-1, 1) or X.to_frame() if it is one column, [X] if it is one row."
        )
    if matrix.ndim > 2:
        raise ValueError(f"Found array with dim {matrix.ndim}, but X must have only rows and columns.")
    return Source(matrix.shape[0], matrix.shape[1], lambda at: matrix[:, at], matrix=matrix)
