"""A tree that divides rows, as SQL expressions built from the leaves up.

A node's value is the sum over its branches of (1, 0 or the branch's share) times the child's value, so each
node is written once per expression.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from sapwood.export.sql.conditions import Routes
from sapwood.export.sql.stages import Expression, Stages, case, groups
from sapwood.tree.listing import DIVIDE

if TYPE_CHECKING:
    from sapwood.tree import Tree

# Engines parse a + b + c as nested pairs, so long sums are bracketed in groups.
_TERMS = 16


class Blend:
    """Writes a tree, given the routes out of its inner nodes, one number of its answer at a time."""

    def __init__(
        self, tree: Tree, routes: Mapping[int, Routes], number: Callable[[float], str], stages: Stages
    ) -> None:
        self._routes = routes
        self._number = lru_cache(maxsize=4096)(number)
        self._zero = number(0.0)
        self._stages = stages
        parents, weights = tree.arrays["parent"], tree.arrays["weight"]
        self._parents = parents.tolist()
        # Each node's share of a row that its parent divides.
        self._shares = [1.0, *(weights[1:] / np.bincount(parents[1:], weights[1:])[parents[1:]]).tolist()]

    def of(self, values: Mapping[int, float]) -> Expression:
        """Blend a value per node. Nodes that are left out have 0, and subtrees of them are not written."""
        written: set[int] = set()
        for start in values:
            node = start
            while node >= 0 and node not in written:
                written.add(node)
                node = self._parents[node]
        leaves: dict[int, list[int]] = defaultdict(list)
        subtrees: dict[int, list[Expression]] = defaultdict(list)
        value = Expression(self._number(values.get(0, 0.0)))
        for node in sorted(written, reverse=True):
            parent = self._parents[node]
            if node not in self._routes:
                leaves[parent].append(node)
                continue
            terms = subtrees.pop(node, [])
            if node in leaves or node in values:
                terms += self._ends(node, leaves.pop(node, [])[::-1], values)
            value = terms[0] if len(terms) == 1 else self._sum(terms[::-1])
            if len(terms) > _TERMS:
                # DuckDB compares every pair of terms that no CASE encloses, in search of repeats.
                first = self._routes[node][node + 1]
                always = f"({first}) IS NOT FALSE OR NOT ({first})"
                value = self._stages.nestable(value)
                value = Expression.around(f"CASE WHEN {always} THEN {value.text} END", [value])
            if node:
                subtrees[parent].append(self._term(parent, node, self._stages.nestable(value)))
        return value

    def _ends(self, node: int, leaves: list[int], values: Mapping[int, float]) -> list[Expression]:
        """One term for all that ends at a node or at a leaf just below it, if any of that is not 0."""
        routes, number = self._routes[node], self._number
        arms, blended = [], 0.0
        for leaf in leaves:
            arms.append(f"WHEN {routes[leaf]} THEN {number(values[leaf])}")
            blended += self._shares[leaf] * values[leaf]
        if DIVIDE in routes and leaves:
            arms.append(f"WHEN {routes[DIVIDE]} THEN {number(blended)}")
        if node in routes and node in values:
            arms.append(f"WHEN {routes[node]} THEN {number(values[node])}")
        return [Expression(case(arms, self._zero), 1)] if arms else []

    def _term(self, parent: int, child: int, value: Expression) -> Expression:
        """The child's part of the sum. The outer test spares a row the subtrees that it does not enter."""
        routes = self._routes[parent]
        enters, factor = routes[child], ""
        if divided := routes.get(DIVIDE):
            factor = f" * CASE WHEN {enters} THEN 1 ELSE {self._number(self._shares[child])} END"
            enters = f"{enters} OR {divided}"
        text = case([f"WHEN {enters} THEN ({value.text}){factor}"], self._zero)
        return Expression(text, value.nesting + 1, value.needs)

    def _sum(self, terms: list[Expression]) -> Expression:
        while len(terms) > _TERMS:
            sums = [self._stages.nestable(self._sum(group)) for group in groups(terms, _TERMS)]
            terms = [Expression.around(f"({part.text})", [part]) for part in sums]
        joined = Expression.around(" + ".join(term.text for term in terms) or self._zero, terms)
        return Expression(joined.text, joined.nesting - 1, joined.needs)
