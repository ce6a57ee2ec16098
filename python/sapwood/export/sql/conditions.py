"""The SQL condition under which a row takes each route out of a node."""

from __future__ import annotations

from collections.abc import Mapping

from sapwood.export.conditions import Condition, sides, ways_out
from sapwood.export.sql.dialects import Dialect
from sapwood.export.sql.inputs import Input
from sapwood.tree.nodes import Node, Route


class Conditions:
    """Writes conditions over the query's inputs, in which whatever counts as missing is already NULL."""

    def __init__(self, dialect: Dialect, inputs: Mapping[int, Input]) -> None:
        self._dialect = dialect
        self._inputs = inputs

    def of(self, node: Node) -> dict[Route, str]:
        """Give each route's condition, branches first. Exactly one is true of any row; a leaf has none."""
        if node.is_leaf:
            return {}
        if node.surrogates:
            return self._by_surrogates(node)
        ways = ways_out(node)
        routes: dict[Route, str] = {branch: self._sql(side) for branch, side in enumerate(ways.branches)}
        if node.gap == "divide":
            both = ways.reaching[0].merge(ways.reaching[1])
            routes["divide"] = self._sql(
                Condition(both.column, codes=both.codes, negated=bool(both.codes), missing=True)
            )
        if ways.stop and (stops := self._sql(ways.stop)):
            routes["stop"] = stops
        return routes

    def _by_surrogates(self, node: Node) -> dict[Route, str]:
        """Ask the test and then its surrogates, until one of them names a branch."""
        assert node.test is not None
        asked = [(node.test, False), *((other.test, other.reversed) for other in node.surrogates)]
        arms = [
            f"WHEN {self._sql(side)} THEN {branch ^ swapped}"
            for test, swapped in asked
            for branch, side in enumerate(sides(test))
        ]
        taken = f"CASE {' '.join(arms)} ELSE {node.gap if isinstance(node.gap, int) else -1} END"
        routes: dict[Route, str] = {0: f"{taken} = 0", 1: f"{taken} = 1"}
        if isinstance(node.gap, str):
            routes[node.gap] = f"{taken} = -1"
        return routes

    def _sql(self, condition: Condition) -> str:
        """Write one branch's set of values, or nothing if no row could be in it."""
        source = self._inputs[condition.column]
        alias = source.alias
        either = []
        if condition.high is not None:
            either.append(f"{alias} <= {source.limit(condition.high)}")
        elif condition.low is not None:
            either.append(f"{alias} > {source.limit(condition.low)}")
        elif condition.codes:
            if not condition.negated or len(condition.codes) < len(source.categories):
                values = [source.categories[code] for code in sorted(condition.codes)]
                either.append(self._dialect.among(alias, values, negated=condition.negated))
        elif condition.negated:
            either.append(f"{alias} IS NOT NULL")
        if condition.missing:
            either.append(f"{alias} IS NULL")
        return " OR ".join(either)
