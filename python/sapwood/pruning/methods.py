"""The pruning methods, as objects that hold and check their parameters, and the names that stand for them."""

import math
import sys
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Literal, get_args

from sklearn.base import BaseEstimator

Cost = Literal["impurity", "error", "entropy"]
Rule = Literal["min", "1se"]
Scoring = Literal["error", "log_loss", "brier", "squared_error", "absolute_error"]


class Method(BaseEstimator):  # type: ignore[misc]
    """A way to prune. A grid search reaches its parameters as ``pruning__name``."""

    def _check(self) -> None:
        """Raise ValueError for a bad parameter. As in scikit-learn, that waits until the object is used."""
        raise NotImplementedError

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            value = getattr(self, name)
            raise ValueError(
                f"The {name!r} parameter of {type(self).__name__} must be {wanted}, not {value!r}."
            )

    def _require_one_of(self, name: str, options: tuple[str | None, ...]) -> None:
        value = getattr(self, name)
        holds = isinstance(value, str | None) and value in options
        self._require(name, holds, "one of " + ", ".join(map(repr, options)))

    def _number(self, name: str) -> float:
        """The parameter as a float, or NaN, which lies in no range."""
        value = getattr(self, name)
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        fits = is_number and not (isinstance(value, int) and abs(value) > sys.float_info.max)
        return float(value) if fits else math.nan


class CostComplexity(Method):
    """Keep the smallest subtree that minimises ``cost + alpha * leaves``.

    Without `alpha`, one is chosen from the weakest-link sequence: on the validation rows if any are given,
    and otherwise by cross-validation. The estimator then has a ``pruning_table_``.

    Parameters
    ----------
    alpha : float, optional
        The price of a leaf. If it is given, `cv`, `rule` and `scoring` are not used.
    cost : {"impurity", "error", "entropy"}, optional
        Per unit of training weight: the tree's own criterion (scikit-learn), the share misclassified
        (Breiman), or entropy in bits (Li Hang). For regression, "error" is the impurity. The default is
        "impurity" if `alpha` is given, as for ``ccp_alpha``, and otherwise "error", which tests better. So an
        alpha from a classifier's ``pruning_table_`` goes with ``cost="error"``.
    cv : int, splitter or iterable of (train, test) indices, default=10
        A number gives folds that are shuffled, and stratified for classes. Others are used as given.
    rule : {"min", "1se"}, default="min"
        Take the smallest tree with the least validation error, or within one standard error of it.
    scoring : {"error", "log_loss", "brier", "squared_error", "absolute_error"}, optional
        The loss of a validation row. The default is "error" for classes, "absolute_error" for a tree grown
        by that criterion, and otherwise "squared_error".

    Examples
    --------
    >>> CostComplexity(cv=5, rule="1se")
    CostComplexity(cv=5, rule='1se')
    """

    def __init__(
        self,
        alpha: float | None = None,
        *,
        cost: Cost | None = None,
        cv: Any = 10,
        rule: Rule = "min",
        scoring: Scoring | None = None,
    ) -> None:
        self.alpha = alpha
        self.cost = cost
        self.cv = cv
        self.rule = rule
        self.scoring = scoring

    @property
    def cost_in_force(self) -> Cost:
        """`cost`, or its default."""
        return self.cost or ("error" if self.alpha is None else "impurity")

    def _check(self) -> None:
        self._require("alpha", self.alpha is None or self._number("alpha") >= 0, "None or a number from 0")
        self._require_one_of("cost", (None, *get_args(Cost)))
        self._require_one_of("rule", get_args(Rule))
        self._require_one_of("scoring", (None, *get_args(Scoring)))
        if isinstance(self.cv, Integral | str | bytes):
            usable = self._number("cv") >= 2
        else:
            usable = hasattr(self.cv, "split") or isinstance(self.cv, Iterable)
        self._require("cv", usable, "a whole number from 2, a splitter, or pairs of train and test indices")


class ErrorBased(Method):
    """C4.5's pruning, by a pessimistic estimate of each leaf's errors. For classification only.

    Parameters
    ----------
    confidence : float, default=0.25
        Between 0 and 1; lower prunes more. Above 0.5 the estimate is the training errors themselves.
    subtree_raising : bool, default=True
        Whether a node's heaviest branch may take its place. That needs the training rows.
    """

    def __init__(self, confidence: float = 0.25, *, subtree_raising: bool = True) -> None:
        self.confidence = confidence
        self.subtree_raising = subtree_raising

    def _check(self) -> None:
        self._require("confidence", 0 < self._number("confidence") < 1, "a number between 0 and 1")
        self._require("subtree_raising", self.subtree_raising in (True, False), "True or False")


class HoldOut(Method):
    """A method that judges each split on rows that the tree was not grown on."""

    def __init__(self, validation_fraction: float = 0.25, *, scoring: Scoring | None = None) -> None:
        self.validation_fraction = validation_fraction
        self.scoring = scoring

    def _check(self) -> None:
        fraction = self._number("validation_fraction")
        self._require("validation_fraction", 0 < fraction < 1, "a number between 0 and 1")
        self._require_one_of("scoring", (None, *get_args(Scoring)))


class ReducedError(HoldOut):
    """From the leaves upwards, keep a subtree only if it is strictly better on validation rows.

    Parameters
    ----------
    validation_fraction : float, default=0.25
        The share of the rows that is held out, shuffled and stratified, if no validation rows are given.
    scoring : str, optional
        The loss of a validation row, as for `CostComplexity`.
    """


class EarlyStopping(HoldOut):
    """From the root downwards, make a split only if it alone is strictly better on validation rows.

    Parameters
    ----------
    validation_fraction : float, default=0.25
        The share of the rows that is held out, shuffled and stratified, if no validation rows are given.
    scoring : str, optional
        The loss of a validation row, as for `CostComplexity`.
    """


class MinGain(Method):
    """From the leaves upwards, merge sibling leaves whose split gains less than a threshold.

    Unlike the estimators' ``min_gain``, it keeps a weak split that leads to a strong one.

    Parameters
    ----------
    threshold : float
        The least gain, which is the node's own and not weighted by its size.
    """

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def _check(self) -> None:
        self._require("threshold", self._number("threshold") >= 0, "a number from 0")


NAMED: dict[str, Method] = {
    "cv": CostComplexity(),
    "cv_1se": CostComplexity(rule="1se"),
    "error_based": ErrorBased(),
    "reduced_error": ReducedError(),
    "early_stopping": EarlyStopping(),
}


def resolve(pruning: object) -> Method | None:
    """Give the checked method that a ``pruning`` parameter stands for.

    Parameters
    ----------
    pruning : None, str or method
        As the user gave it.

    Returns
    -------
    method or None
        Shared between calls, so not to be changed.
    """
    if pruning is None:
        return None
    if isinstance(pruning, str) and pruning in NAMED:
        return NAMED[pruning]
    if not isinstance(pruning, Method):
        names = ", ".join(map(repr, NAMED))
        raise ValueError(
            f"The 'pruning' parameter must be None, one of {names}, or an object from sapwood.pruning, "
            f"not {pruning!r}."
        )
    pruning._check()
    return pruning
