"""What a single Python object is to a tree, and the plain form in which a category is kept."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from sapwood.table import clock
from sapwood.table.errors import UnreadableError

Category = str | bool | int | float
"""A category as a model keeps it. These types survive JSON and SQL."""

# Order matters: a boolean and a timedelta64 are integers too, and a datetime is a date.
_FAMILIES: list[tuple[Any, str]] = [
    (bool | np.bool_, "boolean"),
    (timedelta | np.timedelta64, "duration"),
    (Real | Decimal, "number"),
    (date | np.datetime64, "datetime"),
    (time, "time"),
    (complex | np.complexfloating, "complex"),
]
TEMPORAL_FAMILIES = frozenset({"datetime", "time", "duration"})


@lru_cache(maxsize=256)
def family_of(kind: type) -> str:
    """One of gap, boolean, number, complex, datetime, time, duration, and text for any other type."""
    # By name, since pandas may not be installed.
    if kind.__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
        return "gap"
    return next((family for types, family in _FAMILIES if issubclass(kind, types)), "text")


def families_of(values: Iterable[object]) -> set[str]:
    """The families among some values, leaving out gaps."""
    return set(map(family_of, set(map(type, values)))) - {"gap"}


def is_gap(value: Any) -> bool:
    """Whether a value is None, NaN, NaT, ``pd.NA`` or masked."""
    family = family_of(type(value))  # type: ignore[arg-type]
    return family == "gap" or (family != "text" and bool(value != value))


def count_time(value: Any) -> int:
    """The nanoseconds of any date, time or duration."""
    if isinstance(value, np.generic):
        counts, step = count_ticks(np.array([value]))
        return int(counts[0]) * step
    return clock.count_nanoseconds(value)


def count_ticks(array: np.ndarray[Any, Any]) -> tuple[np.ndarray[Any, Any], int]:
    """A datetime64 or timedelta64 array as integers, and the nanoseconds in each step."""
    unit, multiple = np.datetime_data(array.dtype)
    if unit not in clock.NANOSECONDS:
        if unit in ("Y", "M", "generic") and array.dtype.kind == "m" and not np.isnat(array).all():
            raise UnreadableError(f"holds {array.dtype}, which has no fixed length. Convert it to days.")
        unit, multiple = "D" if unit in ("Y", "M", "generic") else "ns", 1
        array = array.astype(f"{array.dtype.kind}8[{unit}]")
    return array.view(np.int64), multiple * clock.NANOSECONDS[unit]


def time_category(family: str, nanoseconds: int, is_aware: bool) -> str:
    """The text that stands for a time as a category. It is the same in every unit and zone."""
    if family == "datetime" and not is_aware and nanoseconds % clock.NANOSECONDS["D"] == 0:
        family = "date"
    return clock.write_value(family, nanoseconds, "UTC" if is_aware else None)


def as_category(value: Any) -> Category | None:
    """A value in plain form, or None for a gap. Whole numbers are integers, whatever held them."""
    if isinstance(value, str):
        return str.__str__(value)
    if is_gap(value):
        return None
    family = family_of(type(value))  # type: ignore[arg-type]
    if family == "boolean":
        return bool(value)
    if family == "number":
        is_whole = isinstance(value, Integral) or (abs(value) < 2**64 and value == int(value))
        return int(value) if is_whole else float(value)
    if family in TEMPORAL_FAMILIES:
        return time_category(family, count_time(value), isinstance(value, datetime) and bool(value.tzinfo))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_categories(values: list[Any]) -> list[Any]:
    """Each value in plain form."""
    return values if set(map(type, values)) <= {str, int, bool} else [as_category(value) for value in values]


def in_order(values: Iterable[Any]) -> list[Any]:
    """Sorted values. Where types are mixed, numbers come before text."""
    values = list(values)
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=lambda value: (isinstance(plain := as_category(value), str), plain))
