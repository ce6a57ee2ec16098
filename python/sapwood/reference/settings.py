"""Everything that shapes a tree, as the estimators hand it to the grower."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Literal

from sapwood.reference.rows import TOLERANCE, Row

J48_TOLERANCE = 1e-6
"""J48 calls two figures equal if they are closer than this, whatever their scale."""

type Algorithm = Literal["id3", "j48", "textbook", "gain_ratio", "cart"]
type Criterion = Literal["gini", "entropy", "squared_error", "absolute_error", "poisson"]
type Missing = Literal["fractional", "learned", "branch", "surrogate", "impute", "stop"]


class OutsideReferenceError(ValueError):
    """The reference leaves this out on purpose, so it cannot say what the tree should be."""


@dataclass(frozen=True)
class Settings:
    """The algorithm, the shape of the table and the limits, which mean what the estimators' do.

    Attributes
    ----------
    categories : sequence of int or None
        For each column, its number of categories, or None if its values are ordered.
    classes : int
        The number of classes; 0 for regression.
    """

    algorithm: Algorithm
    criterion: Criterion
    missing: Missing
    categories: Sequence[int | None]
    classes: int
    categorical_split: Literal["subset", "one_vs_rest"] = "subset"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: float = 0
    min_samples_leaf: float = 0
    min_weight_fraction_leaf: float = 0
    min_gain: float = 0
    min_impurity_decrease: float = 0
    min_impurity: float = 0

    @property
    def is_c45(self) -> bool:
        """Whether the algorithm is one of the three variants of C4.5."""
        return self.algorithm not in ("id3", "cart")

    @property
    def class_tolerance(self) -> float:
        """The first class whose probability is this close to the highest is predicted."""
        return J48_TOLERANCE if self.algorithm == "j48" else TOLERANCE

    def count(self, rows: Iterable[Row]) -> float:
        """How many rows these are: a divided row counts as its fraction, and C4.5 counts weight."""
        return fsum(row.weight if self.is_c45 else row.fraction for row in rows)

    def reaches(self, figure: float, limit: float, whole: float = 0) -> bool:
        """Whether a count or a weight is at least a limit, but for its rounding or that of its `whole`."""
        if self.algorithm == "j48":
            return limit - figure < J48_TOLERANCE
        return figure >= limit - min(TOLERANCE * max(limit, whole), limit / 1000)
