"""The three forms that a column takes once its container no longer matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sapwood import _core
from sapwood.table import clock
from sapwood.table.values import as_categories, families_of, time_category

type Numbers = NDArray[Any]
"""A vector that the core can read in place. NaN is a gap."""

_UNSIGNED: dict[int, np.dtype[Any]] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


@dataclass(slots=True)
class Ticks:
    """Dates, times or durations as counts of `step` nanoseconds. `clock.NAT` is a gap."""

    kind: str
    counts: NDArray[np.int64]
    step: int
    zone: str | None = None

    @property
    def family(self) -> str:
        """The kind, with a date taken as the datetime of its midnight."""
        return "datetime" if self.kind == "date" else self.kind


@dataclass(slots=True)
class Coded:
    """Each cell as a position in `values`, or -1 for a gap. A value of None is a gap too.

    If `declared`, the values come from a categorical type, and some may be in no cell.
    """

    codes: NDArray[np.signedinteger[Any]]
    values: list[Any]
    declared: bool = False
    ordered: bool = False

    def recode(self, numbers: Sequence[float], gap: float, dtype: DTypeLike) -> NDArray[Any]:
        """The number of each cell, given that of each value."""
        table = np.array([*numbers, gap], dtype)
        return _core.recode(
            self.codes.astype(np.int32, copy=False), table.view(_UNSIGNED[table.itemsize])
        ).view(dtype)

    def present(self, rows: NDArray[np.bool_] | None = None) -> list[Any]:
        """The known values that some cell holds, among all rows or the ones marked."""
        if not self.declared and rows is None:
            return [value for value in self.values if value is not None]
        codes = self.codes if rows is None else self.codes[rows]
        held = _core.mark_held(codes.astype(np.int32, copy=False), len(self.values))
        return [value for value in compress(self.values, held.tolist()) if value is not None]


type Cells = Numbers | Ticks | Coded


def code_array(array: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """Number the distinct cells of a vector of any fixed-width type, without sorting it."""
    codes, distinct = _core.code_records(np.ascontiguousarray(array).view(np.uint8), array.itemsize)
    return codes, distinct.view(array.dtype)


def as_coded(cells: Cells) -> Coded:
    """Any cells as categories in plain form."""
    if isinstance(cells, Coded):
        return Coded(cells.codes, as_categories(cells.values), cells.declared, cells.ordered)
    if isinstance(cells, Ticks):
        codes, counts = code_array(cells.counts)
        is_aware = cells.zone is not None
        texts = [
            None if count == clock.NAT else time_category(cells.family, count * cells.step, is_aware)
            for count in counts.tolist()
        ]
        return Coded(codes, texts)
    codes, numbers = code_array(cells)
    return Coded(codes, as_categories(numbers.tolist()))


def families_in(cells: Cells) -> set[str]:
    """The families of value that the cells can hold."""
    if isinstance(cells, Coded):
        return families_of(cells.values)
    return {cells.family if isinstance(cells, Ticks) else "number"}


def find_gaps(cells: Cells) -> NDArray[np.bool_]:
    """Mark the missing cells."""
    if isinstance(cells, Coded):
        return cells.recode([value is None for value in cells.values], True, bool)
    gaps: NDArray[np.bool_] = cells.counts == clock.NAT if isinstance(cells, Ticks) else np.isnan(cells)
    return gaps


def value_at(cells: Cells, row: int) -> Any:
    """One cell as a Python value, or None if it is missing."""
    if isinstance(cells, Coded):
        return None if cells.codes[row] < 0 else cells.values[cells.codes[row]]
    if isinstance(cells, Ticks):
        count = cells.counts.item(row)
        return None if count == clock.NAT else clock.make_value(cells.kind, count * cells.step, cells.zone)
    number = cells.item(row)
    return number if number == number else None


def first_known(cells: Cells) -> Any:
    """The first value that is not missing, or None if there is none."""
    value = value_at(cells, 0)
    return value_at(cells, int(find_gaps(cells).argmin())) if value is None else value
