"""The impurity of the first row, of the first two rows, and so on, in one pass.

Applying `impurity` afresh to each side of each cut takes time in the square of the rows. This is the
reference's one shortcut, and a test holds it to the definitions. Each function yields *masses*: weight times
impurity, which can be added across branches.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from heapq import heappop, heappush
from math import inf, log2

from sapwood.reference.impurity import entropy, gini, poisson_loss
from sapwood.reference.rows import Row
from sapwood.reference.settings import J48_TOLERANCE, Settings


def masses(rows: Sequence[Row], settings: Settings) -> Iterator[float]:
    """The mass of each prefix of the rows. It is infinite for a branch that the criterion forbids."""
    if settings.algorithm == "j48":
        return _of_classes(rows, j48_information)
    match settings.criterion:
        case "gini":
            return _of_classes(rows, lambda weights: sum(weights) * gini(weights))
        case "entropy":
            return _of_classes(rows, lambda weights: sum(weights) * entropy(weights))
        case "squared_error":
            return _squared_errors(rows)
        case "absolute_error":
            return _absolute_errors(rows)
        case "poisson":
            return _poisson_losses(rows)


def j48_information(weights: Collection[float]) -> float:
    """Total weight times entropy, as J48 has it: f(sum) - sum of f, where f(x) = x log2 x, or 0 if tiny."""

    def f(x: float) -> float:
        return x * log2(x) if x >= J48_TOLERANCE else 0.0

    return f(sum(weights)) - sum(map(f, weights))


def _of_classes(rows: Sequence[Row], mass: Callable[[Collection[float]], float]) -> Iterator[float]:
    weights: dict[float, float] = defaultdict(float)
    for row in rows:
        weights[row.target] += row.weight
        yield mass(weights.values())


def _squared_errors(rows: Sequence[Row]) -> Iterator[float]:
    """A new row adds its squared distance from the old mean, times w W / (w + W)."""
    weight = mean = mass = 0.0
    for row in rows:
        distance = row.target - rows[0].target - mean
        share = row.weight / (weight + row.weight)
        mass += weight * share * distance**2
        mean += share * distance
        weight += row.weight
        yield mass


def _poisson_losses(rows: Sequence[Row]) -> Iterator[float]:
    """A new row adds its own loss, and the old rows' loss from the mean's move. A mean of 0 is forbidden."""
    weight = total = mean = offset = mass = 0.0  # the offset is the mean less the first target
    for row in rows:
        distance = row.target - rows[0].target - offset
        total += row.weight * row.target
        grown = weight + row.weight
        step, moved = distance * row.weight / grown, total / grown
        mass += weight * poisson_loss(mean, moved, -step)
        mass += row.weight * poisson_loss(row.target, moved, distance * weight / grown)
        weight, mean, offset = grown, moved, offset + step
        yield mass if mean > 0 else inf


def _absolute_errors(rows: Sequence[Row]) -> Iterator[float]:
    """Two heaps hold the targets up to the median and above it.

    A new row adds its distance from the median. The median then steps from target to target while more
    weight lies ahead than behind, and each step saves its length times that difference.
    """
    low: list[tuple[float, float]] = []  # (-target, weight), so that the median is on top
    high: list[tuple[float, float]] = []
    surplus = mass = 0.0  # the surplus is the weight in `low` less that in `high`
    for row in rows:
        median = -low[0][0] if low else row.target
        mass += row.weight * abs(row.target - median)
        if row.target <= median:
            heappush(low, (-row.target, row.weight))
            surplus += row.weight
        else:
            heappush(high, (row.target, row.weight))
            surplus -= row.weight

        while high and surplus < 0:
            target, weight = heappop(high)
            mass += (target + low[0][0]) * surplus
            heappush(low, (-target, weight))
            surplus += 2 * weight
        while len(low) > 1 and surplus > 2 * low[0][1]:
            negated, weight = heappop(low)
            heappush(high, (-negated, weight))
            surplus -= 2 * weight
            mass -= (low[0][0] - negated) * surplus
        yield mass
