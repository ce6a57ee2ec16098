"""How a query reads each column of the table, and writes the values that the column is compared with."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from sapwood.export.sql.dialects import Dialect

if TYPE_CHECKING:
    from sapwood.table import Column


class Input:
    """One column, read once so that everything that counts as missing is NULL.

    Attributes
    ----------
    alias : str
        Its name in the query. It ends in the column's number, so it differs from every other.
    sql : str
        What reads it from the table, which the query calls ``t``.
    categories : list of str
        The literal of each category.
    """

    def __init__(self, dialect: Dialect, column: Column, number: int) -> None:
        self._dialect = dialect
        self._column = column
        self.alias = dialect.identifier(re.sub(r"\W+", "_", column.name)[:12] + f"_{number}")
        self.categories = [dialect.literal(value) for value in column.categories]
        self.sql = self._read(f"t.{dialect.identifier(column.name)}")

    def limit(self, threshold: float) -> str:
        """Write the greatest value that goes left of a threshold."""
        dialect, column = self._dialect, self._column
        if column.kind == "ordinal":
            return str(math.floor(threshold))
        if column.unit is None:
            return dialect.number(threshold)
        nanoseconds = column.nanoseconds(threshold)
        if column.kind == "duration":
            return dialect.duration(nanoseconds)
        return dialect.moment(nanoseconds, column.kind, column.zone is not None)

    def _read(self, cell: str) -> str:
        dialect, column = self._dialect, self._column
        if column.kind == "number":
            return dialect.read_number(cell)
        if not column.has_categories:
            return dialect.read_time(cell, column.kind)
        texts = sum(isinstance(value, str) for value in column.categories)
        if 0 < texts < len(column.categories):
            raise ValueError(
                f"Column {column.name!r} mixes text with other categories, which a SQL column cannot hold. "
                "Make them all text, and fit again."
            )
        if texts:
            cell = dialect.read_text(cell)
        elif any(isinstance(value, float) for value in column.categories):
            cell = dialect.read_number(cell)
        if column.kind == "ordinal":
            ranks = " ".join(f"WHEN {value} THEN {rank}" for rank, value in enumerate(self.categories))
            return f"CASE {cell} {ranks} END"
        return f"CASE WHEN {dialect.among(cell, self.categories)} THEN {cell} END"
