"""A tree as SQL expressions, built from the leaves up.

Where rows go whole, one ``CASE`` finds each row's answer. Where rows are divided, a node's value is the sum
over its branches of (1, 0 or the branch's share) times the child's value. Either way each node is written
once per expression.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sapwood.export.sql.conditions import Conditions
from sapwood.export.sql.stages import Expression, Stages, case
from sapwood.tree.nodes import Node

# Engines parse a + b + c as nested pairs, so long sums are bracketed in groups.
_TERMS = 16
# The arms of one CASE in a lookup.
_FAN_OUT = 16

_T = TypeVar("_T")


@dataclass(slots=True)
class _OpenCase:
    """A ``CASE`` that can still take arms at its front. They are held last first."""

    otherwise: str
    arms: list[str] = field(default_factory=list)
    parts: list[Expression] = field(default_factory=list)
    nesting: int = 0

    def prepend(self, condition: str, result: Expression) -> None:
        self.arms.append(f"WHEN {condition} THEN {result.text}")
        self.parts.append(Expression("", result.nesting, result.needs))
        self.nesting = max(self.nesting, result.nesting + 1)

    def closed(self) -> Expression:
        if not self.arms:
            return Expression(self.otherwise)
        return Expression.around(case(reversed(self.arms), self.otherwise), self.parts)


def whole(
    nodes: Sequence[Node], conditions: Conditions, answers: Sequence[str], stages: Stages
) -> Expression:
    """The literal in `answers` of the node where a row ends.

    The most deeply nested child continues its parent's list of arms. Nesting then grows only where two
    children tie, so it is at most log2(leaves) however deep the tree is.
    """
    finished: dict[int, _OpenCase] = {}
    for node in reversed(nodes):
        routes = [
            (
                condition,
                finished.pop(node.children[to]) if isinstance(to, int) else _OpenCase(answers[node.id]),
            )
            for to, condition in reversed(conditions.of(node).items())
        ]
        deepest = max((child for _, child in routes), key=lambda child: child.nesting, default=None)
        for condition, child in routes:
            if deepest is not None and child is not deepest:
                deepest.prepend(condition, stages.nestable(child.closed()))
        finished[node.id] = deepest or _OpenCase(answers[node.id])
    return finished[0].closed()


def lookup(key: Expression, values: NDArray[Any], literal: Callable[[Any], str]) -> Expression:
    """``values[key]``, as a search of logarithmic depth that lists all but the commonest value."""
    distinct, counts = np.unique(values, return_counts=True)
    commonest = distinct[counts.argmax()]
    usual = literal(commonest.item())
    keys = np.flatnonzero(values != commonest)
    listed = list(zip(keys.tolist(), values[keys].tolist(), strict=True))
    level = [
        (group[-1][0], case((f"WHEN {at} THEN {literal(value)}" for at, value in group), usual, key.text))
        for group in _groups(listed, _FAN_OUT)
    ]
    while len(level) > 1:
        level = [
            (group[-1][0], case((f"WHEN {key.text} <= {top} THEN {text}" for top, text in group), usual))
            for group in _groups(level, _FAN_OUT)
        ]
    return Expression(level[0][1], 1, key.needs) if level else Expression(usual)


class Blend:
    """Writes a tree that divides rows, one number of its answer at a time."""

    def __init__(
        self, nodes: Sequence[Node], conditions: Conditions, number: Callable[[float], str], stages: Stages
    ) -> None:
        self._nodes = nodes
        self._number = number
        self._stages = stages
        self._routes = [conditions.of(node) for node in nodes]
        # Indexed by child: the condition for going there whole, and its share of a divided row.
        self._entry = [("", 1.0)] * len(nodes)
        for node, routes in zip(nodes, self._routes, strict=True):
            total = sum(nodes[child].weight for child in node.children)
            for branch, child in enumerate(node.children):
                self._entry[child] = (routes[branch], nodes[child].weight / total)

    def of(self, values: Mapping[int, float]) -> Expression:
        """Blend a value per node. Nodes that are left out have 0, and subtrees of them are not written."""
        written: set[int] = set()
        for start in values:
            at: int | None = start
            while at is not None and at not in written:
                written.add(at)
                at = self._nodes[at].parent
        leaves: dict[int | None, list[int]] = defaultdict(list)
        subtrees: dict[int | None, list[Expression]] = defaultdict(list)
        value = Expression(self._number(values.get(0, 0.0)))
        for node in (self._nodes[at] for at in sorted(written, reverse=True)):
            if node.is_leaf:
                leaves[node.parent].append(node.id)
                continue
            ends = self._ends(node.id, leaves.pop(node.id, [])[::-1], values)
            terms = ends + subtrees.pop(node.id, [])[::-1]
            value = self._sum(terms)
            if len(terms) > _TERMS:
                # DuckDB compares every pair of terms that no CASE encloses, in search of repeats.
                first = self._entry[node.children[0]][0]
                always = f"({first}) IS NOT FALSE OR NOT ({first})"
                value = self._stages.nestable(value)
                value = Expression.around(f"CASE WHEN {always} THEN {value.text} END", [value])
            if node.parent is not None:
                subtrees[node.parent].append(self._term(node.parent, node.id, self._stages.nestable(value)))
        return value

    def _ends(self, node: int, leaves: list[int], values: Mapping[int, float]) -> list[Expression]:
        """One term for all that ends at a node or at a leaf just below it, if any of that is not 0."""
        routes = self._routes[node]
        results = [(self._entry[leaf][0], values[leaf]) for leaf in leaves]
        if "divide" in routes and leaves:
            results.append((routes["divide"], sum(self._entry[leaf][1] * values[leaf] for leaf in leaves)))
        if "stop" in routes and node in values:
            results.append((routes["stop"], values[node]))
        arms = [f"WHEN {condition} THEN {self._number(value)}" for condition, value in results]
        return [Expression(case(arms, self._number(0.0)), 1)] if arms else []

    def _term(self, parent: int, child: int, value: Expression) -> Expression:
        """The child's part of the sum. The outer test spares a row the subtrees that it does not enter."""
        enters, share = self._entry[child]
        text = f"({value.text})"
        if divided := self._routes[parent].get("divide"):
            text += f" * CASE WHEN {enters} THEN 1 ELSE {self._number(share)} END"
            enters = f"{enters} OR {divided}"
        return Expression.around(case([f"WHEN {enters} THEN {text}"], self._number(0.0)), [value])

    def _sum(self, terms: list[Expression]) -> Expression:
        while len(terms) > _TERMS:
            sums = [self._stages.nestable(self._sum(group)) for group in _groups(terms, _TERMS)]
            terms = [Expression.around(f"({part.text})", [part]) for part in sums]
        joined = Expression.around(" + ".join(term.text for term in terms) or self._number(0.0), terms)
        return Expression(joined.text, joined.nesting - 1, joined.needs)


def _groups(items: list[_T], size: int) -> list[list[_T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
