"""The words for a value, a count and a test, written once for every output that people read."""

from __future__ import annotations

import unicodedata
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING

from sapwood.export.conditions import Condition, sides

if TYPE_CHECKING:
    from sapwood.table import Schema
    from sapwood.tree.nodes import Node

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp", "Cn"}
_FEWEST_DIGITS = 4
_ROUNDINGS = {
    digits: [Context(prec=digits, rounding=way) for way in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING)]
    for digits in range(_FEWEST_DIGITS, 17)
}


def printable(text: str) -> str:
    """Spell out line breaks and other control characters, and leave all else as it is."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE else char for char in text)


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


def shortened(threshold: float, between: tuple[float, float] | None) -> float:
    """Drop a threshold's last digits, as long as it stays between the training values beside it."""
    exact = Decimal(repr(threshold))
    length = len(exact.as_tuple().digits)
    if between is None or not exact.is_finite() or length <= _FEWEST_DIGITS + 2:
        return threshold
    whole_digits = exact.adjusted() + 1 if abs(threshold) < 1e16 else 0
    for digits in range(max(_FEWEST_DIGITS, whole_digits), length - 1):
        for context in _ROUNDINGS[digits]:
            candidate = float(context.plus(exact))
            if between[0] <= candidate < between[1]:
                return candidate
    return threshold


class Wording:
    """Puts the tests on one table's columns into words."""

    def __init__(self, schema: Schema) -> None:
        self._columns = schema.columns

    def name(self, column: int) -> str:
        """Write a column's name."""
        name = printable(self._columns[column].name)
        return name if name and name == name.strip() else f'"{name}"'

    def value(self, column: int, value: float) -> str:
        """Write a known value, or a threshold as the greatest value that goes left of it."""
        described = self._columns[column]
        if described.kind == "number":
            return number(value)
        if described.kind in ("category", "ordinal"):
            return literal(described.decode(value))
        return described.text(value)

    def is_number(self, column: int) -> bool:
        """Tell whether a column holds plain numbers."""
        return self._columns[column].kind == "number"

    def categories(self, condition: Condition) -> list[str]:
        """Write the categories that a condition names, in sorted order."""
        categories = self._columns[condition.column].categories
        return [literal(categories[code]) for code in sorted(condition.codes)]

    def condition(self, condition: Condition) -> str:
        """Write a condition in full, such as ``20 < age <= 35 or missing``."""
        name = self.name(condition.column)
        if not condition.has_known:
            return f"{name} is missing"
        if condition.codes:
            values = self.categories(condition)
            if len(values) == 1:
                text = f"{name} {'!=' if condition.negated else '='} {values[0]}"
            else:
                text = f"{name} {'not in' if condition.negated else 'in'} {{{', '.join(values)}}}"
        elif condition.low is None and condition.high is None:
            return f"{name} is anything" if condition.missing else f"{name} is not missing"
        else:
            text = self._range(name, condition)
        return f"{text} or missing" if condition.missing else text

    def surrogates(self, node: Node) -> str:
        """Say how surrogates place a row that the node's test cannot."""
        assert node.test is not None
        first, second = sides(node.test)
        choices = [self._choice(*sides(each.test)[:: -1 if each.reversed else 1]) for each in node.surrogates]
        choices.append("true" if node.gap == 0 else "false")
        unplaced = "is missing or in neither branch" if first.codes else "is missing"
        return (
            f"if {self.name(first.column)} {unplaced}, read {self._choice(first, second)} "
            f"as {', failing that as '.join(choices)}"
        )

    def _choice(self, yes: Condition, no: Condition) -> str:
        # A category on neither side leaves the choice open, so both sides are named.
        return (
            f"({self.condition(yes)}, against {self.condition(no)})"
            if no.codes
            else f"({self.condition(yes)})"
        )

    def _range(self, name: str, condition: Condition) -> str:
        column, low, high = condition.column, condition.low, condition.high
        if low is None:
            assert high is not None
            return f"{name} <= {self.value(column, high)}"
        if high is None:
            return f"{name} > {self.value(column, low)}"
        if self._columns[column].kind == "ordinal" and high // 1 - low // 1 == 1:
            return f"{name} = {self.value(column, high)}"
        return f"{self.value(column, low)} < {name} <= {self.value(column, high)}"
