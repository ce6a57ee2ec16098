"""The columns that a model was fitted on, and how later tables are matched to them."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sapwood import _core
from sapwood.table.arrays import as_core_numbers, read_numbers
from sapwood.table.cells import value_at
from sapwood.table.column import Column
from sapwood.table.errors import UnreadableError, quote
from sapwood.table.sources import (
    Source,
    is_plain,
    is_sparse,
    name_columns,
    open_row,
    open_table,
    refuse_repeats,
)
from sapwood.table.sparse import SparseColumns
from sapwood.table.stored import restore_column, store_column

# The kind of a column that the tree does not use is judged from this many rows.
_GLANCE = 256


class Schema:
    """The columns of a training table. It does not change once made.

    Parameters
    ----------
    columns : iterable of Column, or int
        The columns, or a count of unnamed columns of numbers.
    named : bool, default=False
        Whether the table named every column by a string.
    labelled : bool, default=False
        Whether its columns had labels of any type. Labelled tables are matched by label.

    Attributes
    ----------
    width : int
        The number of columns.
    all_numbers : bool
        Whether every column holds numbers.
    """

    def __init__(self, columns: Iterable[Column] | int, named: bool = False, labelled: bool = False) -> None:
        self.named, self.labelled = named, named or labelled
        if isinstance(columns, int):
            self.width, self.all_numbers = columns, True
        else:
            self.__dict__["columns"] = columns = tuple(columns)
            self.width, self.all_numbers = len(columns), all(column.kind == "number" for column in columns)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The columns. Those of a plain matrix are made when first asked for, as there may be millions."""
        return tuple(map(Column, name_columns(range(self.width))))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each column."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def category_counts(self) -> list[int | None] | None:
        """Each column's number of categories, or None where it is ordered, as the core's table takes them."""
        if self.all_numbers:
            return None
        return [len(column.categories) if column.kind == "category" else None for column in self.columns]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"Schema({quote(self.names)})"

    def read(self, X: Any, used: Container[int] | None = None, owner: str = "the model") -> _core.Table:
        """Read a table as the training table was read.

        Parameters
        ----------
        X : table
            Matched by name if both it and the training table have names, and otherwise by position.
        used : container of int, optional
            The only columns whose values are needed. The others must still be there, and of their kind.
        owner : str
            What to call the model in an error.
        """
        if self.all_numbers and is_plain(X):
            rows, width = X.shape
            if rows and width == self.width:
                return _core.Table(rows, (X,))
        return self._read(open_table(X), used, owner)

    def read_row(self, row: Any) -> _core.Table:
        """Read one row for the core.

        Parameters
        ----------
        row : object
            A mapping, a pandas Series, a sequence, a vector or a table of one row.
        """
        return self._read(open_row(row), None, "the model")

    def row_values(self, row: Any) -> list[Any]:
        """One row's own value for each column, with None for a missing one.

        Parameters
        ----------
        row : object
            As for `read_row`.
        """
        source = open_row(row)
        if is_sparse(source.matrix):
            source = open_table(source.matrix.toarray())
        places = zip(self.locate(source.labels, source.width, "the model"), self.columns, strict=True)
        return [value_at(source.cells(at, column.name, column.has_categories), 0) for at, column in places]

    def encode_row(self, row: Any) -> list[float]:
        """One row as the floats that the core compares, with NaN for a gap or an unseen category.

        Parameters
        ----------
        row : object
            As for `read_row`.
        """
        return [
            column.encode(value) for column, value in zip(self.columns, self.row_values(row), strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """The schema as data that JSON can hold."""
        return {
            "named": self.named,
            "labelled": self.labelled,
            "columns": list(map(store_column, self.columns)),
        }

    @classmethod
    def from_dict(cls, stored: object) -> Schema:
        """The schema that `to_dict` described. Anything else raises ValueError.

        Parameters
        ----------
        stored : dict
            What `to_dict` gave.
        """
        types = {"named": bool, "labelled": bool, "columns": list}
        if not isinstance(stored, dict) or {key: type(value) for key, value in stored.items()} != types:
            raise ValueError("A schema must have the booleans 'named' and 'labelled' and the list 'columns'.")
        if not 0 < len(stored["columns"]) <= _core.MAX_COLUMNS:
            raise ValueError(f"A schema must have from 1 to {_core.MAX_COLUMNS:,} columns.")
        schema = cls(map(restore_column, stored["columns"]), stored["named"], stored["labelled"])
        if len(set(schema.names)) < schema.width:
            raise ValueError("The schema gives two columns the same name.")
        return schema

    def _identity(self) -> tuple[object, ...]:
        return self.named, self.labelled, self.columns

    def _read(self, source: Source, used: Container[int] | None, owner: str) -> _core.Table:
        places = self.locate(source.labels, source.width, owner)
        if is_sparse(source.matrix):
            return self._read_sparse(SparseColumns(source.matrix))
        if self.all_numbers and (numbers := as_numbers(source.matrix)) is not None:
            return _core.Table(source.rows, (numbers,))
        blocks = []
        glance = _GLANCE if source.rows > 8 * _GLANCE else None
        for number, (at, column) in enumerate(zip(places, self.columns, strict=True)):
            is_used = used is None or number in used
            block = column.read(
                source.cells(at, column.name, column.has_categories, None if is_used else glance)
            )
            blocks.append(block if is_used else None)
        return _core.Table(source.rows, blocks, self.category_counts)

    def _read_sparse(self, matrix: SparseColumns) -> _core.Table:
        if self.all_numbers and not matrix.is_boolean:
            return matrix.table({}, None)
        recoded = {
            at: column.read(matrix.cells(at))
            for at, column in enumerate(self.columns)
            if not (_is_flag(column) if matrix.is_boolean else column.kind == "number")
        }
        return matrix.table(recoded, self.category_counts)

    def locate(self, labels: Sequence[Any] | None, width: int, owner: str) -> Sequence[int]:
        """Where each of the columns is in another table.

        Parameters
        ----------
        labels : sequence or None
            That table's column labels, if it has any.
        width : int
            How many columns it has.
        owner : str
            What an error calls the model.
        """
        if self.labelled and labels is not None:
            names = name_columns(labels)
            if tuple(names) == self.names:
                return range(self.width)
            places = {name: at for at, name in enumerate(names)}
            absent = [name for name in self.names if name not in places]
            if not absent:
                wanted = set(self.names)
                refuse_repeats([name for name in names if name in wanted])
                return [places[name] for name in self.names]
            # Only a table whose labels are mere positions can stand for one with names, or the reverse.
            if _are_positions(names) == _are_positions(self.names) or len(absent) < self.width:
                # A misspelt name is among those that the model does not know, so they come first.
                names = sorted(names, key=set(self.names).__contains__)
                raise ValueError(
                    f"X lacks {len(absent)} of the columns that {owner} was fitted on: {quote(absent)}. "
                    f"It has {quote(names)}. The feature names should match those of the training table."
                )
        if width != self.width:
            raise ValueError(
                f"X has {width} features, but {owner} is expecting {self.width} features as input."
            )
        return range(self.width)


@lru_cache(maxsize=32)
def plain_schema(width: int) -> Schema:
    """The schema of a matrix of numbers."""
    return Schema(width)


def as_numbers(matrix: Any) -> np.ndarray[Any, Any] | None:
    """A dense matrix as one block for the core, or None unless it holds only numbers and gaps."""
    if type(matrix) is not np.ndarray or matrix.dtype.kind not in "fiuO":
        return None
    if matrix.dtype.kind != "O":
        return as_core_numbers(matrix)
    try:
        numbers = read_numbers(matrix.reshape(-1)) if matrix.flags.c_contiguous else None
    except UnreadableError:
        return None  # Reading by column will name the one at fault.
    return None if numbers is None else numbers.reshape(matrix.shape)


def _is_flag(column: Column) -> bool:
    """Whether a boolean is its own code."""
    return column.categories == (False, True) and column.categories[0] is False


def _are_positions(names: Sequence[str]) -> bool:
    return list(names) == name_columns(range(len(names)))
