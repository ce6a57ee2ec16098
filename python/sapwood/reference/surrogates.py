"""Surrogate tests: the questions on other columns that best mimic a two-way test."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import fsum

from sapwood.reference.rows import TOLERANCE, Row, by_value, first_best, ranked, weight_of
from sapwood.reference.settings import Settings
from sapwood.reference.thresholds import midpoint
from sapwood.reference.tree import Categories, Surrogate, Test, Threshold, ask

MOST_SURROGATES = 5
FEWEST_ROWS_A_SIDE = 2


def surrogates(rows: Sequence[Row], primary: Test, settings: Settings) -> list[Surrogate]:
    """Each other column's best mimic, if it beats sending every row to the heavier side; best first."""
    sides = [[row for row in rows if ask(primary, row.values) == branch] for branch in (0, 1)]
    total = weight_of(sides[0] + sides[1])
    majority = max(map(weight_of, sides)) / total

    found: dict[int, Surrogate] = {}
    for column, categories in enumerate(settings.categories):
        if column != primary.column:
            best = (
                _on_order(rows, sides, column, settings)
                if categories is None
                else _on_categories(sides, column)
            )
            if best is not None and best.agreement > majority + TOLERANCE:
                found[column] = best
    order = ranked({column: -surrogate.agreement for column, surrogate in found.items()}, TOLERANCE)
    return [found[column] for column in order[:MOST_SURROGATES]]


def _on_order(
    rows: Sequence[Row], sides: list[list[Row]], column: int, settings: Settings
) -> Surrogate | None:
    """The first cut and direction that send the most weight the same way as the primary test."""
    values = list(by_value(rows, column)[0])
    left, right = (by_value(side, column)[0] for side in sides)
    total = weight_of(sides[0] + sides[1])

    # Each list has a running sum over the values, so its last entry is the sum over all of them.
    lefts = list(accumulate(weight_of(left.get(value, [])) for value in values))
    rights = list(accumulate(weight_of(right.get(value, [])) for value in values))
    counts = list(accumulate(settings.count(left.get(value, []) + right.get(value, [])) for value in values))

    options = []
    for at, cut in enumerate(pairwise(values)):
        if min(counts[at], counts[-1] - counts[at]) >= FEWEST_ROWS_A_SIDE:
            options.append((cut, False, (lefts[at] + rights[-1] - rights[at]) / total))
            options.append((cut, True, (rights[at] + lefts[-1] - lefts[at]) / total))
    if not options:
        return None
    cut, is_reversed, agreement = options[first_best([agreement for _, _, agreement in options], TOLERANCE)]
    return Surrogate(Threshold(column, midpoint(*cut)), is_reversed, agreement)


def _on_categories(sides: list[list[Row]], column: int) -> Surrogate:
    """Each category goes where most of its weight went, or on a tie where most of all the weight went."""
    groups = [by_value(side, column)[0] for side in sides]
    weights = {
        value: [weight_of(group.get(value, [])) for group in groups]
        for value in sorted({*groups[0], *groups[1]})
    }
    total = weight_of(sides[0] + sides[1])

    def heavier(left: float, right: float, on_a_tie: int) -> int:
        return on_a_tie if abs(left - right) <= TOLERANCE * total else int(right > left)

    left, right = (fsum(pair[branch] for pair in weights.values()) for branch in (0, 1))
    overall = heavier(left, right, on_a_tie=1)
    branches = {value: heavier(pair[0], pair[1], overall) for value, pair in weights.items()}
    agreement = fsum(weights[value][branch] for value, branch in branches.items()) / total
    return Surrogate(Categories(column, "subset", branches), False, agreement)
