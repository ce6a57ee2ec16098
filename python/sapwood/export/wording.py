"""The words for a value, a count and a test, written once for every output that people read."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from sapwood.escaping import printable
from sapwood.export.conditions import Condition, cut_of, sides

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.table import Schema
    from sapwood.tree.nodes import Node, Test


def each[T](write: Callable[[Any], T], values: NDArray[Any]) -> list[T]:
    """Write every value of an array, and each different one only once."""
    distinct, places = np.unique(values, return_inverse=True)
    written: list[T] = np.fromiter(map(write, distinct.tolist()), object, len(distinct))[places].tolist()
    return written


def joined(separator: str, parts: Sequence[list[str]]) -> list[str]:
    """Join the first text of every part, then the second of every part, and so on."""
    return parts[0] if len(parts) == 1 else list(map(separator.join, zip(*parts, strict=True)))


def literal(value: object) -> str:
    """Write a category or a class, in quotes if it could be misread in a list or as a gap."""
    text = number(value) if isinstance(value, float) else printable(str(value))
    blank_edge = not text or text != text.strip()
    if blank_edge or "," in text or "}" in text or text == "missing" or text.endswith(" missing"):
        return f"'{text}'" if '"' in text else f'"{text}"'
    return text


def number(value: float) -> str:
    """Write a float in the fewest digits that read back as the same float."""
    return repr(float(value) + 0.0).removesuffix(".0")


def rounded(value: float, digits: int = 6) -> str:
    """Write a statistic to so many significant digits, but never round its whole part."""
    if 10 ** (digits - 1) <= abs(value) < 1e16:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def percent(share: float) -> str:
    """Write a share, keeping 0% and 100% for none and all."""
    if 1e-12 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1 - 1e-12:
        return ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def amount(value: float) -> str:
    """Write a count or a weight, which has a fraction where rows were divided."""
    return f"{value:,.1f}".removesuffix(".0") if 10 <= value < 1e16 else f"{value:.3g}"


def counted(count: float, one: str, several: str) -> str:
    """Write an amount with its noun."""
    text = amount(count)
    return f"{text} {one if text == '1' else several}"


class Wording:
    """Puts the tests on one table's columns into words."""

    def __init__(self, schema: Schema) -> None:
        self._columns = schema.columns
        # A test is worded on each of its branches, and many nodes ask the same of a column.
        self.name = lru_cache(maxsize=None)(self._name)
        self.value = lru_cache(maxsize=4096)(self._value)
        self._uncut = lru_cache(maxsize=4096)(self._without_cut)

    def _name(self, column: int) -> str:
        """Write a column's name."""
        name = printable(self._columns[column].name)
        return name if name and name == name.strip() else f'"{name}"'

    def _value(self, column: int, value: float) -> str:
        """Write a known value, or a threshold as the greatest value that goes left of it."""
        described = self._columns[column]
        if described.kind == "number":
            return number(value)
        if described.kind in ("category", "ordinal"):
            return literal(described.decode(value))
        return described.text(value)

    def categories(self, condition: Condition) -> list[str]:
        """Write the categories that a condition names, in sorted order."""
        return [self.value(condition.column, code) for code in sorted(condition.codes)]

    def condition(self, condition: Condition, cut: float = math.nan, upper: float = math.nan) -> str:
        """Write a condition in full, such as ``20 < age <= 35 or missing``, whose `upper` cut is 35."""
        column, above, up_to, _, negated, missing = condition
        if not (negated and (above or up_to)):
            return self._uncut(condition)
        if not (above and up_to):
            text = f"{self.name(column)} {'>' if above else '<='} {self.value(column, cut)}"
        elif self._columns[column].kind == "ordinal" and upper // 1 - cut // 1 == 1:
            text = f"{self.name(column)} = {self.value(column, upper)}"
        else:
            text = f"{self.value(column, cut)} < {self.name(column)} <= {self.value(column, upper)}"
        return f"{text} or missing" if missing else text

    def _without_cut(self, condition: Condition) -> str:
        name = self.name(condition.column)
        if not condition.has_known:
            return f"{name} is missing"
        if not condition.codes:
            return f"{name} is anything" if condition.missing else f"{name} is not missing"
        values = self.categories(condition)
        if len(values) == 1:
            text = f"{name} {'!=' if condition.negated else '='} {values[0]}"
        else:
            text = f"{name} {'not in' if condition.negated else 'in'} {{{', '.join(values)}}}"
        return f"{text} or missing" if condition.missing else text

    def surrogates(self, node: Node) -> str:
        """Say how surrogates place a row that the node's test cannot."""
        assert node.test is not None
        choices = [self._choice(other.test, swapped=other.reversed) for other in node.surrogates]
        choices.append("true" if node.gap == 0 else "false")
        unplaced = "is missing or in neither branch" if sides(node.test)[0].codes else "is missing"
        return (
            f"if {self.name(node.test.column)} {unplaced}, read {self._choice(node.test)} "
            f"as {', failing that as '.join(choices)}"
        )

    def _choice(self, test: Test, *, swapped: bool = False) -> str:
        yes, no = sides(test)[:: -1 if swapped else 1]
        # A category on neither side leaves the choice open, so both sides are named.
        against = f", against {self.condition(no)}" if no.codes else ""
        return f"({self.condition(yes, cut_of(test))}{against})"
