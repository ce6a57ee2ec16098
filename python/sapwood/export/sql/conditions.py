"""The SQL condition under which a row takes each route out of a node."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from sapwood.export.conditions import Condition, WaysOut, sides, ways_out
from sapwood.export.sql.dialects import Dialect
from sapwood.export.sql.inputs import Input
from sapwood.tree.listing import DIVIDE, LEAF
from sapwood.tree.nodes import Node, Threshold

if TYPE_CHECKING:
    from sapwood.tree import Tree

type Routes = dict[int, str]
"""The condition for each place that a row can go from a node, of which exactly one is true of any row.

The places are the children, in order, then `DIVIDE` for all of them, and the node itself for a stop.
"""


class Conditions:
    """Writes conditions over the query's inputs, in which whatever counts as missing is already NULL."""

    def __init__(self, dialect: Dialect, inputs: Mapping[int, Input]) -> None:
        self._dialect = dialect
        self._inputs = inputs
        self._around_cut = lru_cache(maxsize=4096)(self._frame)

    def bottom_up(self, tree: Tree) -> Iterator[tuple[int, Routes]]:
        """Give each inner node with its routes, from the last node to the root."""
        arrays = tree.arrays
        inner, ends = np.flatnonzero(arrays["rule"] != LEAF)[::-1], arrays["end"].data
        fields = (arrays[name][inner].tolist() for name in ("threshold", "gap", "surrogates"))
        for node, ways, cut, gap, has_surrogates in zip(
            inner.tolist(), ways_out(tree, inner), *fields, strict=True
        ):
            assert ways is not None
            if has_surrogates:
                yield node, self._by_surrogates(tree.nodes[node])
                continue
            limit = "" if math.isnan(cut) else self._inputs[ways.test.column].limit(cut)
            routes, child = {}, node + 1
            for side in ways.branches:
                routes[child] = limit.join(self._around_cut(side))
                child = ends[child]
            if gap == DIVIDE:
                routes[DIVIDE] = self._around_cut(_divided(ways))[0]
            if ways.stop and (stops := self._around_cut(ways.stop)[0]):
                routes[node] = stops
            yield node, routes

    def _by_surrogates(self, node: Node) -> Routes:
        """Ask the test and then its surrogates, until one of them names a branch."""
        assert node.test is not None
        arms = []
        for test, swapped in (node.test, False), *((other.test, other.reversed) for other in node.surrogates):
            limit = self._inputs[test.column].limit(test.threshold) if isinstance(test, Threshold) else ""
            for branch, side in enumerate(sides(test)):
                arms.append(f"WHEN {limit.join(self._around_cut(side))} THEN {branch ^ swapped}")
        taken = f"CASE {' '.join(arms)} ELSE {node.gap if isinstance(node.gap, int) else -1} END"
        routes = {child: f"{taken} = {branch}" for branch, child in enumerate(node.children)}
        if isinstance(node.gap, str):
            routes[DIVIDE if node.gap == "divide" else node.id] = f"{taken} = -1"
        return routes

    def _frame(self, condition: Condition) -> tuple[str, ...]:
        """Write a set of values as the text on either side of its cut, or in one piece if it has none.

        The piece is empty if no row could be in the set.
        """
        source = self._inputs[condition.column]
        alias = source.alias
        gap = [f"{alias} IS NULL"] if condition.missing else []
        if condition.up_to or condition.above:
            return f"{alias} {'<=' if condition.up_to else '>'} ", " OR ".join(["", *gap])
        known = []
        if condition.codes:
            if not condition.negated or len(condition.codes) < len(source.categories):
                values = [source.categories[code] for code in sorted(condition.codes)]
                known.append(self._dialect.among(alias, values, negated=condition.negated))
        elif condition.negated:
            known.append(f"{alias} IS NOT NULL")
        return (" OR ".join(known + gap),)


def _divided(ways: WaysOut) -> Condition:
    """Give the values that go down every branch."""
    codes = ways.reaching[0].merge(ways.reaching[1]).codes
    return Condition(ways.test.column, codes=codes, negated=bool(codes), missing=True)
