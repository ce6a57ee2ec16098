"""An ONNX input for each column, and the operators that turn it into the floats that the tree compares."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from onnx import TensorProto, ValueInfoProto

from sapwood.export.onnx.graph import Graph, declared, tensor

if TYPE_CHECKING:
    from sapwood.table import Column

_NAT = np.iinfo(np.int64).min
_FARTHEST = 2**63 - 2048  # the largest float64 that is also an int64, less one step
_UNITS = {"D": "days", "us": "microseconds", "ns": "nanoseconds"}
_SINCE = {
    "date": " since 1970",
    "datetime": " since 1970 (UTC if zoned)",
    "time": " since midnight",
    "duration": "",
}


def declare(column: Column) -> ValueInfoProto:
    """Declare a column's input, with a description of what to feed it."""
    dtype = _dtype(column)
    if column.kind == "number":
        meaning = "A number. NaN is missing."
    elif column.unit is not None:
        meaning = f"Whole {_UNITS[column.unit]}{_SINCE[column.kind]}. The lowest int64 (NaT) is missing."
    else:
        meaning = "A category. Any value that training did not see is missing."
    return declared(column.name, dtype, ["rows", 1], meaning)


def encoded(graph: Graph, column: Column) -> str:
    """Add what turns a column's input into float64, with NaN for a missing value."""
    if column.kind == "number":
        return column.name
    if column.kind in _SINCE:
        return _ticks(graph, column)
    dtype = _dtype(column)
    keys = [str(value) for value in column.categories] if dtype is object else column.categories
    if len(set(keys)) < len(keys):
        raise ValueError(
            f"Column {column.name!r} has categories that differ only in type, such as 1 and '1', which an "
            "ONNX input cannot tell apart. Make them all text, and fit again."
        )
    codes = tensor(range(len(keys)), np.float64)
    return graph.encode(column.name, tensor(keys, dtype), codes, tensor([math.nan], np.float64))


def _dtype(column: Column) -> type:
    if column.kind in _SINCE:
        return np.int64
    numbers = [value for value in column.categories if not isinstance(value, str)]
    if len(numbers) < len(column.categories):
        return object
    if all(isinstance(value, float) or (abs(value) < 2**1023 and float(value) == value) for value in numbers):
        return np.float64
    return np.int64 if all(isinstance(value, int) and abs(value) < 2**63 for value in numbers) else object


def _ticks(graph: Graph, column: Column) -> str:
    """Count from the column's origin, and round up to a float as the tree's own reading does."""
    origin = column.origin
    bounds = max(origin - _FARTHEST, _NAT), min(origin + _FARTHEST, -1 - _NAT)
    ticks = graph.apply("Clip", column.name, *(graph.constant(bound, np.int64) for bound in bounds))
    ticks = graph.apply("Sub", ticks, graph.constant(origin, np.int64))
    nearest = graph.apply("Cast", ticks, to=TensorProto.DOUBLE)
    too_low = graph.apply("Less", graph.apply("Cast", nearest, to=TensorProto.INT64), ticks)
    # Just over half a step at the foot of a binade, and one step at its top: the sum is the next float.
    step = graph.apply("Mul", graph.apply("Abs", nearest), graph.constant(1.001 * 2**-53, np.float64))
    value = graph.apply("Where", too_low, graph.apply("Add", nearest, step), nearest)
    missing = graph.apply("Equal", column.name, graph.constant(_NAT, np.int64))
    return graph.apply("Where", missing, graph.constant(math.nan, np.float64), value)
