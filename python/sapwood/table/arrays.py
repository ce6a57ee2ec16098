"""Reads a NumPy vector of any type, Python objects included, as cells."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.table import clock
from sapwood.table.cells import Cells, Coded, Ticks, code_array
from sapwood.table.errors import UnreadableError, quote
from sapwood.table.values import TEMPORAL_FAMILIES, count_ticks, count_time, families_of, family_of, is_gap

CORE_TYPES = frozenset(
    np.dtype(code) for code in ("f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
)
"""The types that the core reads in place."""

_COMPLEX = "holds complex numbers. Complex data not supported: use the real and imaginary parts as columns."


def as_objects(values: Sequence[object]) -> NDArray[np.object_]:
    """A vector of exactly these objects, even if they are sequences themselves."""
    return np.fromiter(values, object, len(values))


def as_core_numbers(array: NDArray[Any]) -> NDArray[Any]:
    """An array of real numbers in a type that the core reads, copied only if it must be."""
    if array.dtype in CORE_TYPES and array.flags.aligned:
        return array
    native = array.dtype.newbyteorder("=")
    return array.astype(native if native in CORE_TYPES else np.float32 if array.itemsize < 4 else np.float64)


def read_array(array: NDArray[Any], exact: bool = False) -> Cells:
    """Read a vector. If `exact`, its values will be categories, so no integer may pass through a float."""
    if type(array) is not np.ndarray:
        if np.ma.is_masked(array):
            return read_masked(np.ma.getdata(array), np.ma.getmaskarray(array), exact)
        array = np.asarray(array)
    kind = array.dtype.kind
    if kind in "fiu":
        return as_core_numbers(array)
    if kind == "b":
        return Coded(array.astype(np.int32), [False, True], declared=True)
    if kind in "US" and array.itemsize:
        codes, distinct = code_array(array)
        return Coded(codes, distinct.tolist())
    if kind in "Mm":
        counts, step = count_ticks(np.require(array, array.dtype.newbyteorder("="), "A"))
        whole_days = step % clock.NANOSECONDS["D"] == 0
        return Ticks("duration" if kind == "m" else "date" if whole_days else "datetime", counts, step)
    if kind == "c":
        raise UnreadableError(_COMPLEX)
    return _read_objects(np.require(array, object, "A"), exact)


def read_masked(array: NDArray[Any], gaps: NDArray[np.bool_], exact: bool) -> Cells:
    """Read a vector whose gaps are marked beside it."""
    if array.dtype.kind == "O":
        return read_array(np.where(gaps, np.array(None), array), exact)
    cells = read_array(array)
    if not gaps.any():
        return cells
    if isinstance(cells, Ticks):
        return Ticks(cells.kind, np.where(gaps, clock.NAT, cells.counts), cells.step)
    if isinstance(cells, np.ndarray):
        if not exact or cells.dtype.kind == "f":
            return np.where(gaps, np.nan, cells)
        codes, distinct = code_array(cells)
        cells = Coded(codes, distinct.tolist())
    return Coded(np.where(gaps, -1, cells.codes), cells.values, declared=True)


def read_numbers(objects: NDArray[np.object_]) -> NDArray[np.float64] | None:
    """A vector of objects as floats, or None unless each is a number or a gap."""
    try:
        return _core.read_numbers(objects, family_of)
    except (OverflowError, ValueError) as error:
        raise UnreadableError(f"holds a number that no float can hold ({error}).") from None


def _read_objects(objects: NDArray[np.object_], exact: bool) -> Cells:
    if not exact and (numbers := read_numbers(objects)) is not None:
        return numbers
    try:
        codes, values = _core.code_objects(objects)
    except TypeError:
        nested = next((cell for cell in objects if not isinstance(cell, Hashable)), None)
        if nested is np.ma.masked:
            return _read_objects(as_objects([None if cell is nested else cell for cell in objects]), exact)
        raise UnreadableError(
            f"holds {'a collection' if nested is None else quote([nested])}, but each cell of the argument "
            "must be a string, a boolean, a date or a number. Spread it over several columns.",
            TypeError,
        ) from None
    if set(map(type, values)) == {str}:
        return Coded(codes, values)
    coded = Coded(codes, [None if is_gap(value) else value for value in values])
    families = families_of(coded.values)
    if "complex" in families:
        raise UnreadableError(_COMPLEX)
    if len(families) == 1 and families <= TEMPORAL_FAMILIES:
        return _read_times(families.pop(), coded, objects)
    if not exact and families <= {"number"}:
        return coded.recode([np.nan if value is None else value for value in coded.values], np.nan, float)
    return coded


def _read_times(family: str, coded: Coded, objects: NDArray[np.object_]) -> Ticks:
    known = coded.present()
    zones = {id(zone): zone for zone in (getattr(value, "tzinfo", None) for value in known)}
    zone = None
    if list(zones) != [id(None)]:
        if family == "time" or id(None) in zones:
            fault = "times of day with a zone" if family == "time" else "times with and without a zone"
            raise UnreadableError(f"holds {fault}. Convert them to one zone, and then remove it.")
        names = set(map(clock.name_zone, zones.values()))
        zone = names.pop() if len(names) == 1 else "UTC"
        # Python calls the two instants of a repeated hour equal, so the codes may have merged them.
        coded = Coded(
            np.arange(len(objects), dtype=np.int32), [None if is_gap(cell) else cell for cell in objects]
        )
    counts = [None if value is None else count_time(value) for value in coded.values]
    step = 1 if any(count and count % 1000 for count in counts) else 1000
    try:
        ticks = coded.recode([clock.NAT if n is None else n // step for n in counts], clock.NAT, np.int64)
    except OverflowError:
        raise UnreadableError("holds times too far apart for their unit. Round them to seconds.") from None
    return Ticks("date" if family == "datetime" and all(map(_is_date, known)) else family, ticks, step, zone)


def _is_date(value: object) -> bool:
    if isinstance(value, np.datetime64):
        return np.datetime_data(value.dtype)[0] in ("Y", "M", "W", "D")
    return not isinstance(value, datetime)
