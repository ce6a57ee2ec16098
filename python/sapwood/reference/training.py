"""The facts about the whole training set that a node's choice depends on."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import isfinite

from sapwood.reference.rows import TOLERANCE, Row, by_value, class_weights, first_best, weight_of
from sapwood.reference.settings import Settings


class Training:
    """The rows of one fit.

    Attributes
    ----------
    rows : list of Row
        Without those of weight 0, and with the gaps filled if the strategy is ``"impute"``.
    fills : list of float or None
        What fills each column's gaps.
    values : list of list of float
        The distinct values of each column.
    weight : float
        The total weight.
    classes : int
        How many classes have any weight; 0 for regression.
    whole_weights : bool
        Whether every weight is a whole number, and so a number of repeats.
    """

    def __init__(self, rows: Sequence[Row], settings: Settings) -> None:
        columns = range(len(settings.categories))
        self.settings = settings
        self.rows = [row for row in rows if row.weight > 0]
        self.weight = weight_of(self.rows)
        self.classes = len(class_weights(self.rows)) if settings.classes else 0
        self.whole_weights = all(row.weight % 1 == 0 for row in self.rows)
        self.fills: list[float | None] = [None for _ in columns]
        if settings.missing == "impute":
            self.fills = [self._fill(column) for column in columns]
            self.rows = [self._filled(row) for row in self.rows]
        self.values = [list(by_value(self.rows, column)[0]) for column in columns]

    def _fill(self, column: int) -> float:
        """The heaviest category, or the weighted mean of the finite values."""
        groups, _ = by_value(self.rows, column)
        weights = {value: weight_of(rows) for value, rows in groups.items() if isfinite(value)}
        if not weights:
            return 0.0
        if self.settings.categories[column] is not None:
            return list(weights)[first_best(list(weights.values()), TOLERANCE * self.weight)]
        # In exact arithmetic, so that a mean which is one of the values on paper is that value here.
        exact = {value: sum(Fraction(row.weight) for row in groups[value]) for value in weights}
        return float(sum(Fraction(value) * weight for value, weight in exact.items()) / sum(exact.values()))

    def _filled(self, row: Row) -> Row:
        pairs = zip(row.values, self.fills, strict=True)
        return replace(row, values=[fill if value is None else value for value, fill in pairs])
