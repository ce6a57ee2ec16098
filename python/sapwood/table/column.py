"""What a model remembers of one column, and the exact passage between its values and the core's floats."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.table import clock
from sapwood.table.arrays import as_objects, read_array
from sapwood.table.cells import Cells, Coded, Ticks, as_coded, families_in, first_known
from sapwood.table.errors import KindError, UnreadableError, quote
from sapwood.table.values import TEMPORAL_FAMILIES, Category, families_of

type Kind = Literal["number", "datetime", "date", "time", "duration", "ordinal", "category"]

_PLURALS = {
    "number": "numbers",
    "boolean": "booleans",
    "text": "text",
    "date": "dates",
    "datetime": "datetimes",
    "time": "times of day",
    "duration": "durations",
}


@dataclass(frozen=True)
class Column:
    """One column of the training table.

    The core compares floats. A number is itself, a category is its position in `categories`, and a time is
    its count of `unit` less `origin`, rounded up. Rounding up makes ``encode(x) <= threshold`` the same test
    as ``x <= decode(threshold)``, in whatever unit `x` comes.

    Attributes
    ----------
    name : str
        ``x0``, ``x1``, ... if the table had no names.
    kind : {"number", "datetime", "date", "time", "duration", "ordinal", "category"}
    categories : tuple of str, bool, int or float
        The sorted values seen in training, or an ordinal column's declared values in their order.
    unit : {"D", "us", "ns"} or None
        What a column of times counts, from 1970 in UTC, from midnight or from zero.
    origin : int
        The count that is encoded as 0.
    zone : str or None
        The time zone in which datetimes are shown, if they had one.
    blank : bool
        Whether it was wholly missing in training. Such a column later accepts any kind of value.
    of_times : bool
        Whether its categories are dates, times or durations, kept as their text.
    """

    name: str
    kind: Kind = "number"
    categories: tuple[Category, ...] = ()
    unit: str | None = None
    origin: int = 0
    zone: str | None = None
    blank: bool = False
    of_times: bool = False

    @property
    def has_categories(self) -> bool:
        """Whether values are matched to `categories`."""
        return self.kind in ("category", "ordinal")

    def encode(self, value: object) -> float:
        """The float that the core compares for a value: NaN if it is missing or an unseen category.

        Parameters
        ----------
        value : object
            One cell, as the user's table would hold it.
        """
        try:
            number = float(self.read(read_array(as_objects([value]), self.has_categories))[0])
        except UnreadableError as error:
            raise error.about(f"Column {self.name!r}") from None
        return math.nan if self.kind == "category" and number < 0 else number

    def decode(self, number: float) -> Any:
        """The greatest value whose encoding is at most `number`, or None for NaN.

        Times come as the standard library's types, or as NumPy's where those cannot hold them.

        Parameters
        ----------
        number : float
            A value as the core compares it, such as a threshold.
        """
        if math.isnan(number):
            return None
        if self.has_categories:
            return self.categories[int(min(max(number, 0), len(self.categories) - 1))]
        if self.unit is None:
            return float(number)
        return clock.make_value(self.kind, self.nanoseconds(number), self.zone)

    def text(self, number: float) -> str:
        """The value that `decode` gives, written exactly.

        Parameters
        ----------
        number : float
            As for `decode`.
        """
        if self.unit is None or math.isnan(number):
            return str(self.decode(number))
        return clock.write_value(self.kind, self.nanoseconds(number), self.zone)

    def nanoseconds(self, number: float) -> int:
        """The time that `decode` gives, counted from 1970 in UTC, from midnight or from zero.

        Parameters
        ----------
        number : float
            As for `decode`, but not NaN.
        """
        assert self.unit is not None
        count = math.floor(min(max(number, -(2.0**100)), 2.0**100))
        return (count + self.origin) * clock.NANOSECONDS[self.unit]

    def read(self, cells: Cells) -> NDArray[Any]:
        """Encode a whole column for the core, which takes a negative code of a category as missing.

        Parameters
        ----------
        cells : Cells
            The column as a container's reader gave it.
        """
        if self.has_categories:
            if self._families.isdisjoint(families_in(cells)):
                return self._accept_only_gaps(cells)
            return self.read_plain(as_coded(cells))
        if isinstance(cells, np.ndarray) and self.unit is None:
            return cells
        if isinstance(cells, Ticks) and self.unit is not None:
            same_family = cells.family == ("datetime" if self.kind == "date" else self.kind)
            if same_family and (cells.zone is None) == (self.zone is None):
                return _core.place_ticks(cells.counts, cells.step, clock.NANOSECONDS[self.unit], self.origin)
        return self._accept_only_gaps(cells)

    def read_plain(self, coded: Coded) -> NDArray[Any]:
        """Encode categories that are already in plain form, and of the right kind.

        Parameters
        ----------
        coded : Coded
            A code for each row, and the value of each code.
        """
        count, find = len(self.categories), self._codes.get
        gap = math.nan if self.kind == "ordinal" else -1
        dtype = (
            "f4" if self.kind == "ordinal" else "i1" if count <= 2**7 else "i2" if count <= 2**15 else "i4"
        )
        return coded.recode([find(value, gap) for value in coded.values], gap, dtype)

    @cached_property
    def _codes(self) -> dict[Category, int]:
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def _families(self) -> set[str]:
        return families_of(self.categories) | (TEMPORAL_FAMILIES if self.of_times else set())

    def _accept_only_gaps(self, cells: Cells) -> NDArray[Any]:
        if not self.blank and first_known(cells) is not None:
            self._refuse(cells)
        rows = (
            cells.codes if isinstance(cells, Coded) else cells.counts if isinstance(cells, Ticks) else cells
        )
        return np.broadcast_to(np.nan, len(rows))

    def _refuse(self, cells: Cells) -> NoReturn:
        value = first_known(cells)
        if isinstance(cells, Coded):
            # In a mixed column, show a value that does not belong.
            family = "datetime" if self.kind == "date" else self.kind
            value = next((held for held in cells.present() if families_of([held]) != {family}), value)
        if isinstance(cells, Ticks):
            found = _describe(cells.kind, cells.zone)
        else:
            found = _PLURALS[families_of([value]).pop()]
            if isinstance(cells, Coded) and found == "numbers":
                found = "categories"
        wanted = " and ".join(sorted(_describe(kind, self.zone) for kind in self._families or [self.kind]))
        if self.of_times:
            wanted = "dates or times"
        raise KindError(
            f"Column {self.name!r} held {wanted} in training, but now holds {found}, such as "
            f"{quote([value])}. Convert it to {wanted}, with None or NaN for what is missing.",
            self.name,
            value,
        )


def _describe(kind: str, zone: str | None) -> str:
    return _PLURALS[kind] + (f" {'with' if zone else 'without'} a time zone" if kind == "datetime" else "")
