"""Python values as JSON and back. What JSON has no word for is an object with one key, which names a type."""

import datetime as dt
import math
import re
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from sapwood import pruning

_METHODS = {name: getattr(pruning, name) for name in pruning.__all__}
_DTYPE = re.compile(r"b1|[iu][1248]|f[248]|[US]\d{1,9}|O|[Mm]8\[\d{0,9}[a-zA-Z]{1,2}\]")
_SCALARS = (bool, int, float, str, bytes)


class UnstorableError(ValueError):
    """A value has no form in the saved format."""


def store(value: Any) -> Any:
    """Turn a value into plain data that `restore` turns back, or raise `UnstorableError`."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return {"scalar": store(np.array([value]))}
    if isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if value is None or type(value) in (bool, int, str):
        return value
    if type(value) is float:
        return value if math.isfinite(value) else {"float": repr(value)}
    if isinstance(value, list):
        return [store(item) for item in value]
    if isinstance(value, tuple | set | frozenset | range):
        return {"set" if isinstance(value, set | frozenset) else "tuple": [store(item) for item in value]}
    if isinstance(value, Mapping):
        return {"dict": [[store(key), store(item)] for key, item in value.items()]}
    if type(value) in _METHODS.values():
        return {type(value).__name__: store_parameters(value)}
    if hasattr(value, "__array__") and np.ndim(value) == 1:
        return {"array": _store_array(np.asarray(value))}
    return _store_label(value)


def store_parameters(owner: Any) -> dict[str, Any]:
    """Store an estimator's or a pruning method's own parameters, naming each one that cannot be."""
    stored, faults = {}, []
    for name, value in owner.get_params(deep=False).items():
        try:
            stored[name] = store(value)
        except UnstorableError as error:
            faults.append(f"the parameter {name!r} of {type(owner).__name__} holds {error}")
    if faults:
        raise UnstorableError("; ".join(faults))
    return stored


def _store_label(value: Any) -> dict[str, Any]:
    """Store one of the rarer types that a class may have."""
    stored: dict[str, Any]
    if isinstance(value, dt.datetime):
        zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
        stored = {"datetime": [value.isoformat(), zone]}
    elif isinstance(value, dt.date | dt.time):
        stored = {"date" if isinstance(value, dt.date) else "time": value.isoformat()}
    elif isinstance(value, dt.timedelta):
        stored = {"timedelta": [value.days, value.seconds, value.microseconds]}
    elif isinstance(value, bytes):
        stored = {"bytes": value.hex()}
    elif isinstance(value, Decimal):
        stored = {"decimal": str(value)}
    elif "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Interval):
        stored = {"interval": store([value.left, value.right, value.closed])}
    else:
        raise UnstorableError(f"an object of type {type(value).__name__}")
    return stored


def _store_array(array: NDArray[Any]) -> list[Any]:
    kind = array.dtype.kind
    dtype = "O" if kind == "T" else array.dtype.str[1:]
    if not _DTYPE.fullmatch(dtype):
        raise UnstorableError(f"an array of {array.dtype}")
    return [dtype, store((array.astype(np.int64) if kind in "Mm" else array).tolist())]


def restore(stored: Any) -> Any:
    """The value that `store` described. Other data raises ValueError, TypeError or the like."""
    if isinstance(stored, list):
        return [restore(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if len(stored) != 1 or not stored.keys() <= _READERS.keys() | _METHODS.keys():
        raise ValueError(f"it holds a value of an unknown type, {', '.join(stored)[:80]!r}")
    ((name, content),) = stored.items()
    if name in _METHODS:
        return construct(_METHODS[name], content)
    shape, read = _READERS[name]
    content = restore(content)
    if not isinstance(content, shape):
        raise ValueError(f"a value of type {name!r} is not written as a {shape.__name__}")
    return read(content)


def construct(cls: type, parameters: Any) -> Any:
    """Make an estimator or a pruning method from what `store_parameters` gave."""
    if not isinstance(parameters, dict):
        raise ValueError(f"the parameters of {cls.__name__} are not an object")
    return cls(**{name: restore(stored) for name, stored in parameters.items()})


def _restore_array(content: list[Any]) -> NDArray[Any]:
    name, items = content
    if not (isinstance(name, str) and _DTYPE.fullmatch(name) and isinstance(items, list)):
        raise ValueError("an array must have a known type and a list of items")
    dtype = np.dtype(name)
    if dtype.kind != "O" and not all(isinstance(item, _SCALARS) for item in items):
        raise ValueError(f"an array of {dtype} holds items that are not single values")
    if dtype.kind == "O" or (dtype.kind in "US" and _is_mostly_padding(dtype, items)):
        return np.fromiter(items, object, len(items))
    with np.errstate(all="ignore"):
        array = np.array(items, np.int64 if dtype.kind in "Mm" else dtype)
    # NumPy would quietly cut text short or round numbers. Only NaN is not equal to itself.
    if any(a != b and (a == a or b == b) for a, b in zip(array.tolist(), items, strict=True)):
        raise ValueError(f"an array of {dtype} holds items of another type")
    return array.view(dtype)


def _is_mostly_padding(dtype: np.dtype[Any], texts: list[Any]) -> bool:
    """Whether a fixed width would take far more memory than the file does."""
    return dtype.itemsize * max(1, len(texts)) > sum(1024 + 16 * len(text) for text in texts)


def _restore_datetime(content: list[Any]) -> dt.datetime:
    text, zone = content
    moment = dt.datetime.fromisoformat(text)
    return moment if zone is None else moment.astimezone(ZoneInfo(zone))


_READERS: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "float": (str, float),
    "tuple": (list, tuple),
    "set": (list, set),
    "dict": (list, dict),
    "array": (list, _restore_array),
    "scalar": (np.ndarray, lambda array: array[0]),
    "datetime": (list, _restore_datetime),
    "date": (str, dt.date.fromisoformat),
    "time": (str, dt.time.fromisoformat),
    "timedelta": (list, lambda parts: dt.timedelta(*parts)),
    "bytes": (str, bytes.fromhex),
    "decimal": (str, Decimal),
    "interval": (list, lambda parts: import_module("pandas").Interval(*parts)),
}
