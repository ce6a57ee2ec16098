"""A tree: its tests, its nodes, and how a row travels through them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import fsum
from typing import Literal

from sapwood.reference.rows import Row, Values, weight_of

Route = int | Literal["divide", "stop"]
"""Down one branch, down all of them in fractions, or no further."""


@dataclass(frozen=True)
class Threshold:
    """Is the value at most `threshold` (branch 0), or above it (branch 1)?"""

    column: int
    threshold: float

    def route(self, value: float) -> Route | None:
        """Where a known value goes."""
        return 0 if value <= self.threshold else 1


@dataclass(frozen=True)
class IsKnown:
    """Is the value known (branch 0), or missing (branch 1)?"""

    column: int

    def route(self, value: float) -> Route | None:
        """Where a known value goes."""
        return 0


@dataclass(frozen=True)
class Categories:
    """Which category is it? `branches` lists those that the node met in training."""

    column: int
    grouping: Literal["per_value", "subset", "one_vs_rest"]
    branches: Mapping[float, int]

    def route(self, value: float) -> Route | None:
        """Where a known value goes, or None if it counts as missing."""
        if value in self.branches:
            return self.branches[value]
        if self.grouping == "per_value":
            return "stop"
        return 1 if self.grouping == "one_vs_rest" else None


Test = Threshold | IsKnown | Categories


@dataclass(frozen=True)
class Surrogate:
    """A test on another column that mimics a two-way test. If `reversed`, its branches are swapped."""

    test: Threshold | Categories
    reversed: bool
    agreement: float


@dataclass(frozen=True)
class Split:
    """A test, with what to do when it cannot be answered.

    Attributes
    ----------
    test : Threshold, IsKnown or Categories
        The question.
    branches : int
        The number of children.
    gain : float
        The fall in impurity that chose the test, times the known share.
    gap : int, "divide" or "stop"
        Where a row goes that neither the test nor a surrogate can place.
    surrogates : sequence of Surrogate
        Best first.
    """

    test: Test
    branches: int
    gain: float
    gap: Route
    surrogates: Sequence[Surrogate] = ()

    def route(self, values: Values) -> Route:
        """Where a row goes."""
        route = ask(self.test, values)
        if route is not None:
            return route
        for surrogate in self.surrogates:
            route = ask(surrogate.test, values)
            if isinstance(route, int):
                return 1 - route if surrogate.reversed else route
        return self.gap

    def send(self, rows: Sequence[Row]) -> list[list[Row]]:
        """The training rows of each branch.

        A divided row is shared as the others' weight is, or equally if there are no others.
        """
        branches: list[list[Row]] = [[] for _ in range(self.branches)]
        divided = []
        for row in rows:
            route = self.route(row.values)
            if route == "divide":
                divided.append(row)
            elif route != "stop":
                branches[route].append(row)

        weights = [weight_of(branch) for branch in branches]
        total = fsum(weights)
        for branch, weight in zip(branches, weights, strict=True):
            share = weight / total if total > 0 else 1 / self.branches
            if share > 0:
                branch.extend(row.part(share) for row in divided)
        return branches


def ask(test: Test, values: Values) -> Route | None:
    """Where a test sends a row, or None if it cannot say."""
    value = values[test.column]
    return None if value is None else test.route(value)


@dataclass(eq=False, repr=False)
class Node:
    """A node, and through `children` the subtree below it.

    Attributes
    ----------
    rows : sequence of Row
        The training rows that reached it.
    impurity : float
        Of those rows.
    answer : list of float
        The probability of each class, or the one number predicted.
    split : Split or None
        None at a leaf.
    children : list of Node
        One for each branch.
    """

    rows: Sequence[Row]
    impurity: float
    answer: list[float]
    split: Split | None = None
    children: list[Node] = field(default_factory=list)

    @cached_property
    def weight(self) -> float:
        """The training weight that reached the node."""
        return weight_of(self.rows)

    def as_leaf(self) -> Node:
        """A copy with nothing below it."""
        return replace(self, split=None, children=[])

    def walk(self) -> Iterator[tuple[Node, int]]:
        """Every node of the subtree in preorder, with its depth."""
        waiting = [(self, 0)]
        while waiting:
            node, depth = waiting.pop()
            yield node, depth
            waiting.extend((child, depth + 1) for child in reversed(node.children))

    def leaves(self) -> list[Node]:
        """The leaves of the subtree, from left to right."""
        return [node for node, _ in self.walk() if node.split is None]

    def next_nodes(self, values: Values) -> list[tuple[Node, float]]:
        """The children that a row goes on to, with its share in each. Empty if it ends here."""
        route = "stop" if self.split is None else self.split.route(values)
        if route == "stop":
            return []
        if route == "divide":
            total = fsum(child.weight for child in self.children)
            return [(child, child.weight / total) for child in self.children]
        return [(self.children[route], 1.0)]

    def ends(self, values: Values) -> Iterator[tuple[Node, float]]:
        """The nodes where a row ends, with its share at each."""
        waiting = [(self, 1.0)]
        while waiting:
            node, share = waiting.pop()
            onward = node.next_nodes(values)
            if not onward:
                yield node, share
            waiting.extend((child, share * part) for child, part in reversed(onward))

    def predict(self, values: Values) -> list[float]:
        """The answers of the nodes where a row ends, blended by its shares."""
        parts = [[share * figure for figure in node.answer] for node, share in self.ends(values)]
        return [fsum(figures) for figures in zip(*parts, strict=True)]
