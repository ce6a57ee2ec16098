"""Turns what users hold into what the core reads: tables, targets and weights.

A container (`sources`) yields raw columns, which `arrays` and `frames` read into one of three plain forms
(`cells`). `learning` decides from those what each `Column` is, and the `Schema` reads later tables the same
way.
"""

from sapwood.table.column import Column
from sapwood.table.errors import ColumnError, DatesAsTextError, IdColumnError, KindError, NumbersAsTextError
from sapwood.table.learning import learn
from sapwood.table.schema import Schema
from sapwood.table.target import match_classes, read_classes, read_values
from sapwood.table.weights import read_weights

__all__ = [
    "Column",
    "ColumnError",
    "DatesAsTextError",
    "IdColumnError",
    "KindError",
    "NumbersAsTextError",
    "Schema",
    "learn",
    "match_classes",
    "read_classes",
    "read_values",
    "read_weights",
]
