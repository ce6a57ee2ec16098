"""Every test that one column offers at one node, in the order that settles ties, each with its gain."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from math import fsum, sqrt
from typing import NamedTuple

from sapwood.reference.impurity import mean
from sapwood.reference.rows import TOLERANCE, Row, by_value, class_weights, ranked, weight_of
from sapwood.reference.running import masses
from sapwood.reference.training import Training
from sapwood.reference.tree import Categories, IsKnown, Node

MOST_VALUES_FOR_ALL_SUBSETS = 12


class Branch(NamedTuple):
    """What a test is judged by, of the rows in one branch. The mass is weight times impurity."""

    rows: float
    weight: float
    mass: float


class Cut(NamedTuple):
    """A place between two neighbouring values. Only the winner needs an exact threshold."""

    column: int
    low: float
    high: float


class Candidate(NamedTuple):
    """A test that a node might take. `gap` is the branch that holds the missing rows, if one does."""

    test: Cut | IsKnown | Categories
    branches: Sequence[Branch]
    gain: float
    gap: int | None


class ColumnAtNode:
    """One column of one node's rows, grouped by value."""

    def __init__(self, node: Node, column: int, training: Training) -> None:
        settings = training.settings
        self.node, self.column, self.training, self.settings = node, column, training, settings
        self.node_size = settings.count(node.rows), node.weight
        self.is_ordered = settings.categories[column] is None
        groups, gaps = by_value(node.rows, column)
        self.groups = {value: _merged(rows) for value, rows in groups.items()}
        self.known = list(chain.from_iterable(self.groups.values()))
        # The other strategies judge a test on the rows that can answer it.
        self.gaps = _merged(gaps) if settings.missing in ("learned", "branch") else []
        self.judged = self._branch(self.known + self.gaps) if self.known else Branch(0, 0, 0)

    def candidates(self) -> list[Candidate]:
        """All the tests, before any limit on the size of a branch. A missing branch comes last."""
        if not self.groups:
            return []
        if not self.is_ordered and self.settings.algorithm != "cart":
            return self._per_value()
        if not self.gaps:
            return [self._candidate(test, sides) for test, *sides in self._two_way([], [])]
        if self.settings.missing == "branch":
            third = self._branch(self.gaps)
            return [self._candidate(test, [*sides, third], 2) for test, *sides in self._two_way([], [])]
        return [
            *(self._candidate(test, sides, 1) for test, *sides in self._two_way([], self.gaps)),
            *self.missing_or_not(),
            *(self._candidate(test, sides, 0) for test, *sides in self._two_way(self.gaps, [])),
        ]

    def missing_or_not(self) -> list[Candidate]:
        """The test that sets the known rows against the missing ones, if there are both."""
        if not (self.known and self.gaps):
            return []
        return [self._candidate(IsKnown(self.column), [self._branch(self.known), self._branch(self.gaps)], 1)]

    def _per_value(self) -> list[Candidate]:
        test = Categories(self.column, "per_value", {value: at for at, value in enumerate(self.groups)})
        branches = [self._branch(rows) for rows in (*self.groups.values(), self.gaps) if rows]
        return [self._candidate(test, branches, len(self.groups) if self.gaps else None)]

    def _two_way(
        self, left: list[Row], right: list[Row]
    ) -> Iterator[tuple[Cut | Categories, Branch, Branch]]:
        """Each way to divide the values in two, with some further rows put on each side."""
        values = list(self.groups)
        if self.is_ordered:
            cuts = (Cut(self.column, low, high) for low, high in pairwise(values))
            yield from zip(cuts, *self._both_sides(values, left, right), strict=True)
        elif self.settings.categorical_split == "one_vs_rest":
            for value in values if len(values) > 1 else []:
                yield Categories(self.column, "one_vs_rest", {value: 0}), *self._sides({value}, left, right)
        else:
            for subset in self._subsets():
                # Of a subset and its complement, the left is the one with the first value.
                named = subset if values[0] in subset else set(values) - subset
                branches = {value: 0 if value in named else 1 for value in values}
                yield Categories(self.column, "subset", branches), *self._sides(named, left, right)

    def _subsets(self) -> Iterator[set[float]]:
        first, *others = self.groups
        # Breiman's theorem: here the best subset is a prefix of the values in order of share or mean.
        one_order_suffices = self.training.classes == 2 or self.settings.criterion == "squared_error"
        if one_order_suffices or len(self.groups) > MOST_VALUES_FOR_ALL_SUBSETS:
            for order in self._orders(one_order_suffices):
                yield from (set(order[:length]) for length in range(1, len(order)))
        else:
            for mask in range(2 ** len(others) - 1):
                yield {first} | {value for bit, value in enumerate(others) if mask >> bit & 1}

    def _orders(self, just_one: bool) -> Iterator[list[float]]:
        """The values by rising mean target, or by rising share of the second class or of each class."""
        if not self.settings.classes:
            means = {value: mean(rows, self.known[0].target) for value, rows in self.groups.items()}
            scale = sqrt(self.node.impurity) if just_one else max(means.values()) - min(means.values())
            yield ranked(means, TOLERANCE * scale)
            return
        labels = sorted(class_weights(self.node.rows))
        for label in labels[1:] if just_one else labels:
            shares = {
                value: class_weights(rows).get(label, 0.0) / weight_of(rows)
                for value, rows in self.groups.items()
            }
            yield ranked(shares, TOLERANCE)

    def _sides(self, subset: set[float], left: list[Row], right: list[Row]) -> tuple[Branch, Branch]:
        left, right = list(left), list(right)
        for value, rows in self.groups.items():
            (left if value in subset else right).extend(rows)
        return self._branch(_merged(left)), self._branch(_merged(right))

    def _both_sides(self, values: list[float], left: list[Row], right: list[Row]) -> list[list[Branch]]:
        """The left and the right side of every cut: one pass upwards, and one downwards."""
        upwards = self._growing(left, [self.groups[value] for value in values[:-1]])
        downwards = self._growing(right, [self.groups[value] for value in reversed(values[1:])])
        return [upwards, downwards[::-1]]

    def _growing(self, start: list[Row], groups: list[list[Row]]) -> list[Branch]:
        """A branch that begins with some rows, as it stands after each group has joined it."""
        rows = list(chain(start, *groups))
        weights = list(accumulate(row.weight for row in rows))
        counts = weights if self.settings.is_c45 else accumulate(row.fraction for row in rows)
        prefixes = list(zip(counts, weights, masses(rows, self.settings), strict=True))
        return [Branch(*prefixes[len(start) + end - 1]) for end in accumulate(map(len, groups))]

    def _branch(self, rows: list[Row]) -> Branch:
        return self._growing([], [rows])[0]

    def _candidate(
        self, test: Cut | IsKnown | Categories, branches: Sequence[Branch], gap: int | None = None
    ) -> Candidate:
        # Dividing by the whole node's weight is what multiplies the gain by the known share.
        gain = (self.judged.mass - sum(branch.mass for branch in branches)) / self.node.weight
        return Candidate(test, branches, gain, gap)


def _merged(rows: list[Row]) -> list[Row]:
    """Rows with the same target count as one heavier row, once their values no longer matter."""
    if len(rows) < 2:
        return rows
    alike: dict[float, list[Row]] = {}
    for row in rows:
        alike.setdefault(row.target, []).append(row)
    return [
        Row((), target, weight_of(group), fsum(row.fraction for row in group))
        for target, group in alike.items()
    ]
