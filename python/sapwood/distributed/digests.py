"""The little that is needed of a column to decide what it is, in a form that adds up over partitions.

The sum is turned back into a short column that the in-memory rules judge as they would the whole, so the
kinds, the categories and the refusals are the same.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sapwood.table import Column, ColumnError, clock
from sapwood.table.cells import Cells, Coded, Ticks, as_coded, families_in, find_gaps, first_known
from sapwood.table.errors import quote
from sapwood.table.learning import EXACT, learn_column
from sapwood.table.values import TEMPORAL_FAMILIES, Category

_TOO_MANY = 2**20
"""With more categories than this, a column is judged on the rows so far, before an id can fill the memory."""


@dataclass(slots=True)
class Numbers:
    """A column of numbers."""

    is_blank: bool
    holds: ClassVar[str] = "numbers"

    def add(self, other: Numbers, name: str) -> Numbers:
        """The digest of both sets of rows. Neither is blank."""
        return self

    def column(self, name: str) -> Column:
        """What the column is."""
        return Column(name, blank=self.is_blank)


@dataclass(slots=True)
class Times:
    """A column of times: its least and greatest in nanoseconds, and whether any is finer than 1 µs."""

    kind: str
    zone: str | None
    ends: list[int]
    is_fine: bool

    @property
    def is_blank(self) -> bool:
        """Whether every cell is missing."""
        return not self.ends

    @property
    def holds(self) -> str:
        """What it holds, in words."""
        return f"{'datetime' if self.kind == 'date' else self.kind}s" + " with a time zone" * bool(self.zone)

    def add(self, other: Times, name: str) -> Times:
        """The digest of both sets of rows. Neither is blank."""
        kind, ends = self.kind if self.kind == other.kind else "datetime", self.ends + other.ends
        return Times(kind, self.zone, [min(ends), max(ends)], self.is_fine or other.is_fine)

    def column(self, name: str) -> Column:
        """What the column is."""
        step = 1 if self.is_fine else clock.NANOSECONDS["D" if self.kind == "date" else "us"]
        counts = [end // step for end in self.ends] or [clock.NAT]
        if counts[-1] - counts[0] > 2 * EXACT:
            # Floats may then merge two times, and only a sort of the whole column could tell.
            cure = "Round it to microseconds" if self.is_fine else "Clip it to a span of 500 years"
            raise ColumnError(f"Column {name!r} spans too long a time for a fit on Dask. {cure}.", name)
        if self.is_fine and counts[0] < counts[-1]:
            counts.append(counts[0] + 1)
        return learn_column(name, Ticks(self.kind, np.array(counts), step, self.zone), False, None)[0]


@dataclass(slots=True)
class Categories:
    """A column of categories: each value, with whether a row that has weight holds it."""

    values: dict[Category, bool]
    rows: int
    known: int
    is_chosen: bool
    is_ordinal: bool
    of_times: bool

    @property
    def is_blank(self) -> bool:
        """Whether it has no value."""
        return not self.values

    @property
    def holds(self) -> str:
        """What it holds, in words."""
        return "ordered categories" if self.is_ordinal else "text or categories"

    def add(self, other: Categories, name: str) -> Categories:
        """The digest of both sets of rows. Neither is blank."""
        more, fewer = sorted((self.values, other.values), key=len, reverse=True)
        if self.is_ordinal and [value for value in more if value in fewer] != list(fewer):
            raise ColumnError(
                f"Column {name!r} is ordered as {quote(more)} in one partition and as {quote(fewer)} in "
                "another. Give it one CategoricalDtype that lists every value.",
                name,
            )
        values = more | {value: held or more.get(value, False) for value, held in fewer.items()}
        rows, known, of_times = (
            self.rows + other.rows,
            self.known + other.known,
            self.of_times or other.of_times,
        )
        both = replace(self, values=values, rows=rows, known=known, of_times=of_times)
        if len(values) > _TOO_MANY:
            both.column(name)
        return both

    def column(self, name: str) -> Column:
        """What the column is."""
        # The test for ids counts the rows and the known cells, but far more of either changes nothing.
        count = len(self.values)
        known, rows = (max(min(cells, 2 * count + 1000), count) for cells in (self.known, self.rows))
        codes, counted = np.full(rows, -1, np.int32), np.zeros(rows, bool)
        codes[:known], counted[:count] = np.arange(known) % max(count, 1), list(self.values.values())
        cells = Coded(codes, list(self.values), ordered=self.is_ordinal)
        return replace(learn_column(name, cells, self.is_chosen, counted)[0], of_times=self.of_times)


type Digest = Numbers | Times | Categories


def digest(name: str, cells: Cells, is_chosen: bool, counted: NDArray[np.bool_] | None) -> Digest:
    """Digest one partition's cells of a column. `counted` marks the rows that have weight."""
    if is_chosen or isinstance(cells, Coded):
        coded = as_coded(cells)
        is_ordinal = coded.ordered and not is_chosen
        listed = [value for value in coded.values if value is not None] if is_ordinal else coded.present()
        values = dict.fromkeys(listed, False) | dict.fromkeys(coded.present(counted), True)
        gaps, of_times = find_gaps(coded), bool(families_in(cells) & TEMPORAL_FAMILIES)
        return Categories(values, len(gaps), len(gaps) - int(gaps.sum()), is_chosen, is_ordinal, of_times)
    if isinstance(cells, Ticks):
        known = cells.counts[cells.counts != clock.NAT]
        ends = [int(end(known)) * cells.step for end in (np.min, np.max) if len(known)]
        return Times(cells.kind, cells.zone, ends, learn_column(name, cells, False, None)[0].unit == "ns")
    return Numbers(first_known(cells) is None)


def add_digests(name: str, first: Any, second: Any) -> Digest:
    """The digest of two sets of rows. Those in which the column is blank say nothing of its kind."""
    both: Digest
    if first.is_blank or second.is_blank:
        both, blank = (first, second) if second.is_blank else (second, first)
        if isinstance(both, Categories):
            both = replace(both, rows=both.rows + getattr(blank, "rows", 0))
    elif first.holds == second.holds:
        both = first.add(second, name)
    else:
        raise ColumnError(
            f"Column {name!r} holds {first.holds} in one partition and {second.holds} in another. Convert it "
            "to one type.",
            name,
        )
    return both
