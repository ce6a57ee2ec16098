"""What a set of rows predicts, and how impure it is, by each criterion's definition."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import fsum, log, log1p

from sapwood.reference.rows import TOLERANCE, Row, class_weights, weight_of
from sapwood.reference.settings import Criterion


def impurity(rows: Sequence[Row], criterion: Criterion) -> float:
    """The impurity of some rows: for regression, the mean loss of the best single prediction."""
    if criterion == "gini":
        return gini(class_weights(rows).values())
    if criterion == "entropy":
        return entropy(class_weights(rows).values())

    if criterion == "absolute_error":
        centre = median(rows)
        losses = [abs(row.target - centre) for row in rows]
    else:
        # Measured from one of the targets, so that a large common offset costs no precision.
        origin = rows[0].target
        centre, offset = mean(rows), mean(rows, origin)
        errors = [row.target - origin - offset for row in rows]
        losses = [
            error**2 if criterion == "squared_error" else poisson_loss(row.target, centre, error)
            for row, error in zip(rows, errors, strict=True)
        ]
    return fsum(row.weight * loss for row, loss in zip(rows, losses, strict=True)) / weight_of(rows)


def answer(rows: Sequence[Row], criterion: Criterion, classes: int) -> list[float]:
    """What a leaf with these rows predicts: each class's share, the median or the mean."""
    if classes:
        weights, total = class_weights(rows), weight_of(rows)
        return [weights.get(label, 0.0) / total for label in range(classes)]
    if len({row.target for row in rows}) == 1:
        return [rows[0].target]
    return [median(rows) if criterion == "absolute_error" else mean(rows)]


def gini(weights: Iterable[float]) -> float:
    """The sum of p (1 - p) over the classes' shares p."""
    *others, _ = shares = _shares(weights)
    # For the commonest class, 1 - p is the sum of the other shares. Subtracting would lose a tiny one.
    return sum(p * (1 - p) for p in others) + shares[-1] * sum(others)


def entropy(weights: Iterable[float]) -> float:
    """The sum of -p log2 p over the classes' shares p."""
    *others, _ = shares = _shares(weights)
    # As in `gini`, the commonest class's term is worked out from the other shares.
    return (sum(-p * log(p) for p in others) - shares[-1] * log1p(-sum(others))) / log(2)


def _shares(weights: Iterable[float]) -> list[float]:
    rising = sorted(weights)
    total = sum(rising)
    return [weight / total for weight in rising if weight > 0]


def mean(rows: Sequence[Row], origin: float = 0.0) -> float:
    """The weighted mean of the targets, less `origin`."""
    return fsum(row.weight * (row.target - origin) for row in rows) / weight_of(rows)


def median(rows: Sequence[Row]) -> float:
    """The target with half of the weight on each side, or the midpoint of two if it falls between them."""
    rising = sorted(rows, key=lambda row: row.target)
    total = weight_of(rows)
    below = 0.0
    for row, following in pairwise(rising):
        below += row.weight
        if abs(below - total / 2) <= TOLERANCE * total:
            return row.target / 2 + following.target / 2
        if below > total / 2:
            return row.target
    return rising[-1].target


def poisson_loss(target: float, predicted: float, error: float) -> float:
    """Half the Poisson deviance, y log(y / m) - (y - m). The caller knows y - m more exactly than y and m."""
    if target == 0:
        return predicted
    u = error / predicted
    if abs(u) < 0.01:
        # The two terms all but cancel, so take the series of their difference.
        return predicted * sum((-u) ** power / (power * (power - 1)) for power in range(2, 9))
    return target * log(target / predicted) - error
