"""A node's test restated as sets of values, one for each way that a row can leave the node.

Every description of a tree is made from these sets, so what is printed is what is applied. Values are the
floats that the core compares: a category is its code, and NaN is missing.

A set names its side of a threshold, and the threshold travels beside it as a "cut". The nodes of a large tree
then share a few sets, and what follows from a set is worked out once.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from sapwood.tree.listing import LEAF, PER_VALUE
from sapwood.tree.nodes import IsKnown, Node, Test, Threshold

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from sapwood.tree import Tree


class Condition(NamedTuple):
    """A set of one column's values. The defaults give every known value.

    Attributes
    ----------
    column : int
    above, up_to : bool
        Whether known values lie above a cut, and whether they lie at or below one.
    codes : frozenset of int
        The categories left out if `negated`, and otherwise the only ones let in.
    negated : bool
    missing : bool
        Whether the missing value is in the set.
    """

    column: int
    above: bool = False
    up_to: bool = False
    codes: frozenset[int] = frozenset()
    negated: bool = True
    missing: bool = False

    @property
    def has_known(self) -> bool:
        """Whether it lets in anything but the missing value."""
        return self.negated or bool(self.codes)

    def admits(self, value: float, cut: float) -> bool:
        """Tell whether a value is in the set."""
        if math.isnan(value):
            return self.missing
        return (
            (not self.above or value > cut)
            and (not self.up_to or value <= cut)
            and (value in self.codes) != self.negated
        )

    def merge(self, other: Condition | None) -> Condition:
        """Give the values that are in both sets. None is the set of all values."""
        if other is None:
            return self
        if self.negated:
            codes = self.codes | other.codes if other.negated else other.codes - self.codes
        else:
            codes = self.codes - other.codes if other.negated else self.codes & other.codes
        return Condition(
            self.column,
            self.above or other.above,
            self.up_to or other.up_to,
            codes,
            self.negated and other.negated,
            self.missing and other.missing,
        )

    def listed(self, categories: int) -> Condition:
        """Name the categories that are in the set, of so many, in place of those that are not."""
        if not self.negated:
            return self
        return self._replace(codes=frozenset(range(categories)) - self.codes, negated=False)


@dataclass(frozen=True, slots=True, eq=False)
class WaysOut:
    """What a node does with each value of its column.

    Attributes
    ----------
    test : Threshold, IsKnown or Categories
        That of the first node which has these ways out. The others may differ from it in their threshold.
    branches : list of Condition
        The values that take each branch whole, whatever the row's other values are.
    reaching : list of Condition
        The values that may take each branch: those, and any that are divided or left to surrogates.
    stop : Condition or None
        The values that get the node's own answer.
    """

    test: Test
    branches: list[Condition]
    reaching: list[Condition]
    stop: Condition | None


def cut_of(test: Test) -> float:
    """Give a test's threshold. No known value lies above that of a test which has none."""
    return test.threshold if isinstance(test, Threshold) else math.inf


def sides(test: Test, branches: int = 2) -> list[Condition]:
    """Give the values that a test itself sends down each branch. A branch for gaps alone gets none."""
    column = test.column
    if isinstance(test, Threshold):
        placed = [Condition(column, up_to=True), Condition(column, above=True)]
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


def ways_out(tree: Tree, nodes: NDArray[np.intp]) -> list[WaysOut | None]:
    """Give each node's ways out, or None for a leaf. Nodes that differ only in a threshold share theirs."""
    fields = [tree.arrays[name][nodes].tolist() for name in ("rule", "column", "gap", "branches")]
    fields.append((tree.arrays["surrogates"][nodes] > 0).tolist())
    known: dict[tuple[Any, ...], WaysOut] = {}
    found: list[WaysOut | None] = []
    for node, form in zip(nodes.tolist(), zip(*fields, strict=True), strict=True):
        if form[0] == LEAF:
            found.append(None)
            continue
        key = (*form, *tree.core.categories(node)) if form[0] >= PER_VALUE else form
        if (ways := known.get(key)) is None:
            ways = known[key] = _ways_out(tree.nodes[node])
        found.append(ways)
    return found


def _ways_out(node: Node) -> WaysOut:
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
        return side._replace(missing=True)

    if grouping == "per_value":
        stop = Condition(test.column, codes=listed)
    if node.surrogates or node.gap == "divide":
        return WaysOut(test, placed, [with_gaps(side) for side in placed], stop)
    if isinstance(node.gap, int):
        placed[node.gap] = with_gaps(placed[node.gap])
    else:
        stop = with_gaps(stop or Condition(test.column, negated=False))
    return WaysOut(test, placed, placed, stop)
