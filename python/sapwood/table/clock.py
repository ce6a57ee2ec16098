"""Dates, times and durations as exact counts of nanoseconds, and back.

Dates and datetimes count from 1970 (in UTC if they have a zone), times from midnight, durations from zero.
"""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

NANOSECONDS = {
    "W": 7 * 86_400 * 10**9,
    "D": 86_400 * 10**9,
    "h": 3_600 * 10**9,
    "m": 60 * 10**9,
    "s": 10**9,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
}
NAT = -(2**63)

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_OFFSET = re.compile(r"(?:UTC)?([+-])([01]\d|2[0-3]):?([0-5]\d)")


def count_nanoseconds(value: date | time | timedelta) -> int:
    """The count for a value of the standard library, or of pandas' finer subclasses."""
    if hasattr(value, "asm8"):
        return int(value.asm8.view(np.int64)) * NANOSECONDS[np.datetime_data(value.asm8.dtype)[0]]
    if isinstance(value, datetime):
        value = value - (_EPOCH if value.tzinfo is None else _UTC_EPOCH)
    elif isinstance(value, date):
        value = value - _EPOCH.date()
    elif isinstance(value, time):
        value = datetime.combine(_EPOCH, value, None) - _EPOCH
    return value // _MICROSECOND * 1000


def name_zone(zone: object) -> str | None:
    """A zone's IANA name or its offset. One that has neither is shown as UTC."""
    if zone is None:
        return None
    name = str(zone)
    return name.removeprefix("UTC") if _OFFSET.fullmatch(name) else str(find_zone(name))


def find_zone(name: str) -> tzinfo:
    """The zone of that name, or UTC where it is not installed: it only changes how an instant is shown."""
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(size if offset[1] == "+" else -size)
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        return UTC


def make_value(kind: str, nanoseconds: int, zone: str | None) -> Any:
    """The standard library's value for a count, or NumPy's if that cannot hold it."""
    microseconds, finer = divmod(nanoseconds, 1000)
    if not finer:
        try:
            return _standard_value(kind, timedelta(microseconds=microseconds), zone)
        except OverflowError:
            pass
    unit: Any = next((unit for unit in ("D", "s", "us") if nanoseconds % NANOSECONDS[unit] == 0), "ns")
    count = min(max(nanoseconds // NANOSECONDS[unit], NAT + 1), -NAT - 1)
    return np.datetime64(count, unit) if kind in ("date", "datetime") else np.timedelta64(count, unit)


def _standard_value(kind: str, span: timedelta, zone: str | None) -> date | time | timedelta:
    if kind == "duration":
        return span
    if zone is not None:
        return (_UTC_EPOCH + span).astimezone(find_zone(zone))
    moment = _EPOCH + span
    return moment.date() if kind == "date" else moment.time() if kind == "time" else moment


def write_value(kind: str, nanoseconds: int, zone: str | None) -> str:
    """A count as exact text: ISO 8601, or a duration such as ``2 days 03:00:00``."""
    if kind == "duration":
        days, rest = divmod(abs(nanoseconds), NANOSECONDS["D"])
        parts = [f"{days} day{'s' * (days != 1)}"] if days else []
        if rest or not days:
            parts.append(write_value("time", rest, None))
        return " ".join("-" * (nanoseconds < 0) + part for part in parts)
    fraction = nanoseconds % 10**9
    digits = f".{fraction:09}".rstrip("0") if fraction else ""
    value = make_value(kind, nanoseconds - fraction, zone)
    text = str(value).replace("T", " ")
    if isinstance(value, datetime):
        return text[:19] + digits + text[19:]
    return text + digits
