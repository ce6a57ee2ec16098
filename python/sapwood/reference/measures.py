"""The measures of `sapwood.measures`, each written as its formula. Information is in bits.

In all of them `x` is a column, `y` the target, and `sample_weight` the weight of each row. A numeric `x` is
cut at its best threshold unless `categorical` is true.
"""

from collections.abc import Sequence
from itertools import chain
from math import fsum
from typing import Any

from sapwood.reference import impurity as definitions
from sapwood.reference import table
from sapwood.reference.candidates import ColumnAtNode
from sapwood.reference.growing import leaf
from sapwood.reference.impurity import impurity
from sapwood.reference.rows import TOLERANCE, Row, by_value, first_best, weight_of
from sapwood.reference.settings import Criterion, Settings
from sapwood.reference.training import Training
from sapwood.reference.weights import sample_weights


def entropy(y: Any, *, sample_weight: Any = None) -> float:
    """H(y) = -sum of p log2 p over the classes."""
    return impurity(_Division(None, y, sample_weight, "entropy").rows, "entropy")


def gini(y: Any, *, sample_weight: Any = None) -> float:
    """Gini(y) = 1 - sum of p squared over the classes."""
    return impurity(_Division(None, y, sample_weight, "gini").rows, "gini")


def variance(y: Any, *, sample_weight: Any = None) -> float:
    """The mean squared distance of y from its mean."""
    return impurity(_Division(None, y, sample_weight, "squared_error").rows, "squared_error")


def conditional_entropy(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """H(y | x): the mean entropy of the branches, over the rows where x is known."""
    return _Division(x, y, sample_weight, "entropy", categorical).remaining()


def information_gain(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """H(y) - H(y | x) over the rows where x is known, times their share."""
    return _Division(x, y, sample_weight, "entropy", categorical).gain()


def split_information(x: Any, *, sample_weight: Any = None) -> float:
    """The entropy of x itself, with the missing rows as one more value."""
    return _Division(x, None, sample_weight, "entropy", categorical=True).information()


def gain_ratio(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """The information gain over the split information of the same branches, or 0 if there is none."""
    division = _Division(x, y, sample_weight, "entropy", categorical)
    return division.gain() / division.information() if division.information() > 0 else 0.0


def gini_index(
    x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False, value: Any = None
) -> float:
    """The mean Gini impurity of the branches, where x is known. With `value`, they are "x = value or not"."""
    if value is not None:
        x = [None if cell is None else bool(cell == value) for cell in table.cells_of(x).values]
    return _Division(x, y, sample_weight, "gini", categorical).remaining()


def variance_reduction(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """The variance of y less the mean variance of the branches, where x is known, times that share."""
    return _Division(x, y, sample_weight, "squared_error", categorical).gain()


class _Division:
    """Rows, divided into `branches` by x, and the `gaps` where x is missing."""

    def __init__(
        self, x: Any, y: Any, sample_weight: Any, criterion: Criterion, categorical: bool = False
    ) -> None:
        cells = table.cells_of(y if x is None else x)
        targets = [0] * len(cells.values) if y is None else table.cells_of(y).values
        weights = sample_weights(sample_weight, len(targets))
        column = table.learn_column(cells, categorical or x is None, weights)
        if criterion != "squared_error":
            places = {label: place for place, label in enumerate(set(targets))}
            targets = [places[label] for label in targets]

        self.criterion = criterion
        triples = zip(cells.values, targets, weights, strict=True)
        self.rows = [
            Row([column.encode(cell)], target, weight) for cell, target, weight in triples if weight > 0
        ]
        groups, self.gaps = by_value(self.rows, 0)
        self.branches = list(groups.values())
        self.known = _joined(self.branches)
        if column.kind != "category" and len(groups) > 1:
            left = self._values_left_of_best_cut()
            self.branches = [_joined(self.branches[:left]), _joined(self.branches[left:])]

    def remaining(self) -> float:
        """The impurity that is left once x is known."""
        masses = [weight_of(branch) * impurity(branch, self.criterion) for branch in self.branches]
        return fsum(masses) / weight_of(self.known) if self.known else 0.0

    def gain(self) -> float:
        """The fall in impurity among the known rows, times their share."""
        if not self.known:
            return 0.0
        share = weight_of(self.known) / weight_of(self.rows)
        return max(0.0, share * (impurity(self.known, self.criterion) - self.remaining()))

    def information(self) -> float:
        """The entropy of the branches' weights."""
        return definitions.entropy(weight_of(rows) for rows in (*self.branches, self.gaps))

    def _values_left_of_best_cut(self) -> int:
        settings = Settings("cart", self.criterion, "stop", categories=[None], classes=0)
        node = leaf(self.rows, settings)
        cuts = ColumnAtNode(node, 0, Training(self.rows, settings)).candidates()
        return 1 + first_best([cut.gain for cut in cuts], TOLERANCE * node.impurity)


def _joined(groups: Sequence[list[Row]]) -> list[Row]:
    return list(chain.from_iterable(groups))
