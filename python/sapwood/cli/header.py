"""Tells a CSV file's header from the title above it, by the column names that the command already knows.

DuckDB skips a title that has fewer cells than the table. A spreadsheet pads its title to the table's width,
and only the names and the empty cells then show which row is the header.
"""

from collections.abc import Collection, Sequence

type Row = Sequence[str]
"""A row's cells as trimmed text, which is empty for an empty cell."""


class AmbiguousHeaderError(Exception):
    """Two rows, given by their places, could each be the header."""


def header_row(rows: Sequence[Row], names: Collection[str]) -> int:
    """Give the place of the header among a file's first rows."""
    filled = [sum(map(bool, row)) for row in rows]
    first_full = next((at for at, cells in enumerate(filled) if 2 * cells > max(filled)), 0)
    # A name that is in no row is a mistake to report later, and says nothing about the header.
    known = {name for name in names if any(name in row for row in rows)}
    naming = [at for at, row in enumerate(rows) if known and known.issubset(row)]
    if not naming:
        return first_full
    if first_full in naming:
        # A title is often the target's name alone. With more beside it, it may be a header with gaps.
        if rivals := [at for at in naming if at < first_full and any(rows[at][1:])]:
            raise AmbiguousHeaderError(rivals[0], first_full)
        return first_full
    first = naming[0]
    if first < first_full or (len(naming) == 1 and max(filled[:first]) < max(filled[first], 2)):
        return first
    # A name may also be a value, so a row below one that is as full is never taken for the header unasked.
    raise AmbiguousHeaderError(first_full, first)
