"""SciPy sparse matrices, read by column and never made dense whole."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.table.arrays import read_array
from sapwood.table.cells import Cells


class SparseColumns:
    """A matrix in compressed columns, with sorted rows and no repeats. The caller's is left as it was."""

    def __init__(self, X: Any) -> None:
        if X.dtype.kind not in "biuf":
            raise ValueError(f"X is a sparse matrix of {X.dtype}. Complex data not supported, nor objects.")
        matrix = X.tocsc()
        if not matrix.has_canonical_format:
            matrix = matrix.copy() if matrix is X else matrix
            matrix.sum_duplicates()
        self.rows: int = matrix.shape[0]
        self.is_boolean: bool = matrix.dtype.kind == "b"
        self._starts, self._indices, self._values = matrix.indptr, matrix.indices, matrix.data

    def stored_rows(self, at: int) -> NDArray[Any]:
        """The rows that a column stores."""
        rows: NDArray[Any] = self._indices[self._starts[at] : self._starts[at + 1]]
        return rows

    def cells(self, at: int) -> Cells:
        """A column's stored cells, then one zero to stand for the other rows if there are any."""
        stored = self._values[self._starts[at] : self._starts[at + 1]]
        return read_array(np.append(stored, np.zeros(int(len(stored) < self.rows), stored.dtype)))

    def mark(self, at: int, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """A mask over the rows as one over the column's `cells`."""
        stored = rows[self.stored_rows(at)]
        return stored if len(stored) == self.rows else np.append(stored, rows.sum() > stored.sum())

    def table(self, recoded: Mapping[int, NDArray[Any]], counts: Sequence[int | None] | None) -> _core.Table:
        """The core's table, with the `cells` of some columns replaced by their codes."""
        starts, indices, values = self._starts.astype(np.int64), self._indices, self._values
        if recoded:
            ends = starts[1:-1]
            lengths, all_rows, all_values = np.diff(starts), np.split(indices, ends), np.split(values, ends)
            for at, codes in recoded.items():
                all_values[at] = codes[: lengths[at]]
                # The core reads a cell that is not stored as 0, so another code must be written out.
                if lengths[at] < self.rows and codes[-1] != 0:
                    whole = np.full(self.rows, codes[-1])
                    whole[all_rows[at]] = all_values[at]
                    lengths[at], all_rows[at], all_values[at] = self.rows, np.arange(self.rows), whole
            starts[1:] = lengths.cumsum()
            indices, values = np.concatenate(all_rows), np.concatenate(all_values, dtype=np.float64)
        indices = np.require(indices, np.int32, ["C", "A"]).view(np.uint32)
        return _core.Table.sparse(
            self.rows, starts, indices, np.require(values, np.float64, ["C", "A"]), counts
        )
