"""A training row, and the sums over rows that every formula uses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum

TOLERANCE = 1e-10
"""Two figures tie if they differ by less than this share of their scale, so rounding decides nothing."""


type Values = Sequence[float | None]
"""One row of a table. A category is its place among the column's sorted values, and None is missing."""


@dataclass(frozen=True, slots=True)
class Row:
    """One example, or the part of it that has reached a node.

    Attributes
    ----------
    values : sequence of float or None
        What the tests ask about.
    target : float
        The number to predict, or the place of the class among the sorted classes.
    weight : float
        The sample weight, times `fraction`.
    fraction : float
        1, unless the row was divided at a test whose value it lacks.
    """

    values: Values
    target: float
    weight: float = 1.0
    fraction: float = 1.0

    def part(self, share: float) -> Row:
        """A share of this row."""
        return Row(self.values, self.target, self.weight * share, self.fraction * share)


def weight_of(rows: Iterable[Row]) -> float:
    """The total weight of some rows."""
    return fsum(row.weight for row in rows)


def class_weights(rows: Iterable[Row]) -> dict[int, float]:
    """The weight of each class that is among the rows."""
    weights: dict[int, float] = defaultdict(float)
    for row in rows:
        weights[int(row.target)] += row.weight
    return dict(weights)


def by_value(rows: Iterable[Row], column: int) -> tuple[dict[float, list[Row]], list[Row]]:
    """The rows that have each value of a column, lowest value first, and the rows that lack it."""
    groups: dict[float, list[Row]] = defaultdict(list)
    gaps = []
    for row in rows:
        value = row.values[column]
        if value is None:
            gaps.append(row)
        else:
            groups[value].append(row)
    return {value: groups[value] for value in sorted(groups)}, gaps


def first_best(scores: Sequence[float], tolerance: float) -> int:
    """The place of the first score that ties with the highest."""
    best = max(scores)
    return next(place for place, score in enumerate(scores) if score >= best - tolerance)


def ranked[Key: (int, float)](scores: Mapping[Key, float], tolerance: float) -> list[Key]:
    """Keys by rising score. A run of scores that each tie with the next goes in the order of its keys."""
    runs: list[list[Key]] = []
    for key in sorted(scores, key=lambda key: scores[key]):
        if runs and scores[key] - scores[runs[-1][-1]] <= tolerance:
            runs[-1].append(key)
        else:
            runs.append([key])
    return [key for run in runs for key in sorted(run)]
