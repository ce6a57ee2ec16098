"""A node's test restated as sets of values, one for each way that a row can leave the node.

Every description of a tree is made from these sets, so what is printed is what is applied. Values are the
floats that the core compares: a category is its code, and NaN is missing.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from sapwood.tree.nodes import IsKnown, Node, Test, Threshold


class Condition(NamedTuple):
    """A set of one column's values. The defaults give every known value.

    Attributes
    ----------
    column : int
    low, high : float or None
        Known values lie above `low` and up to `high`. None is no bound, since infinities are values.
    codes : frozenset of int
        The categories left out if `negated`, and otherwise the only ones let in.
    negated : bool
    missing : bool
        Whether the missing value is in the set.
    """

    column: int
    low: float | None = None
    high: float | None = None
    codes: frozenset[int] = frozenset()
    negated: bool = True
    missing: bool = False

    @property
    def has_known(self) -> bool:
        """Whether it lets in anything but the missing value."""
        return self.negated or bool(self.codes)

    def admits(self, value: float) -> bool:
        """Tell whether a value is in the set."""
        if math.isnan(value):
            return self.missing
        return (
            (self.low is None or value > self.low)
            and (self.high is None or value <= self.high)
            and (value in self.codes) != self.negated
        )

    def merge(self, other: Condition) -> Condition:
        """Give the values that are in both sets."""
        low = self.low if other.low is None else other.low if self.low is None else max(self.low, other.low)
        high = (
            self.high
            if other.high is None
            else other.high
            if self.high is None
            else min(self.high, other.high)
        )
        if self.negated:
            codes = self.codes | other.codes if other.negated else other.codes - self.codes
        else:
            codes = self.codes - other.codes if other.negated else self.codes & other.codes
        negated = self.negated and other.negated
        return Condition(self.column, low, high, codes, negated, self.missing and other.missing)

    def listed(self, categories: int) -> Condition:
        """Name the categories that are in the set, of so many, in place of those that are not."""
        if not self.negated:
            return self
        return self._replace(codes=frozenset(range(categories)) - self.codes, negated=False)


class WaysOut(NamedTuple):
    """What a node does with each value of its column.

    Attributes
    ----------
    branches : list of Condition
        The values that take each branch whole, whatever the row's other values are.
    reaching : list of Condition
        The values that may take each branch: those, and any that are divided or left to surrogates.
    stop : Condition or None
        The values that get the node's own answer.
    """

    branches: list[Condition]
    reaching: list[Condition]
    stop: Condition | None


def sides(test: Test, branches: int = 2) -> list[Condition]:
    """Give the values that a test itself sends down each branch. A branch for gaps alone gets none."""
    column = test.column
    if isinstance(test, Threshold):
        placed = [Condition(column, high=test.threshold), Condition(column, low=test.threshold)]
    elif isinstance(test, IsKnown):
        placed = [Condition(column)]
    elif test.grouping == "one_vs_rest":
        one = frozenset(test.branches)
        placed = [Condition(column, codes=one, negated=False), Condition(column, codes=one)]
    else:
        groups: list[list[int]] = [[] for _ in range(branches)]
        for code, branch in test.branches.items():
            groups[branch].append(code)
        placed = [Condition(column, codes=frozenset(group), negated=False) for group in groups]
    return placed + [Condition(column, negated=False)] * (branches - len(placed))


def ways_out(node: Node) -> WaysOut:
    """Sort the values of an inner node's column by what becomes of them."""
    test = node.test
    assert test is not None, "a leaf has no way out"
    placed = sides(test, len(node.children))
    stop = None
    grouping = None
    listed: frozenset[int] = frozenset()
    if not isinstance(test, Threshold | IsKnown):
        grouping, listed = test.grouping, frozenset(test.branches)

    def with_gaps(side: Condition) -> Condition:
        if grouping == "subset":  # it takes a category that it does not list for a gap
            return Condition(test.column, codes=listed - side.codes, missing=True)
        return Condition(side.column, side.low, side.high, side.codes, side.negated, True)

    if grouping == "per_value":
        stop = Condition(test.column, codes=listed)
    if node.surrogates or node.gap == "divide":
        return WaysOut(placed, [with_gaps(side) for side in placed], stop)
    if isinstance(node.gap, int):
        placed[node.gap] = with_gaps(placed[node.gap])
    else:
        stop = with_gaps(stop or Condition(test.column, negated=False))
    return WaysOut(placed, placed, stop)


class PathConditions:
    """The conditions from the root to the current node of a preorder walk, merged into one per column."""

    def __init__(self) -> None:
        self._merged: dict[int, Condition] = {}
        self._replaced: list[tuple[int, Condition | None]] = []

    def enter(self, depth: int, condition: Condition) -> None:
        """Move to the node at `depth` whose branch has this condition."""
        while len(self._replaced) >= depth:
            column, earlier = self._replaced.pop()
            if earlier is None:
                del self._merged[column]
            else:
                self._merged[column] = earlier
        self._replaced.append((condition.column, self._merged.get(condition.column)))
        self._merged[condition.column] = self.narrow(condition)

    def narrow(self, condition: Condition) -> Condition:
        """Merge a condition with what the path says of its column."""
        earlier = self._merged.get(condition.column)
        return condition if earlier is None else earlier.merge(condition)

    def conditions(self) -> Iterable[Condition]:
        """Give the merged conditions, in the order in which their columns were first tested."""
        return self._merged.values()
