"""CART: two branches at every node, chosen by the fall in impurity. The pair stands in for scikit-learn's."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from sapwood.estimators import monotonic
from sapwood.estimators.base import TreeEstimator
from sapwood.estimators.classifier import TreeClassifier
from sapwood.estimators.docstrings import with_shared_docs
from sapwood.estimators.parameters import (
    CLASS_WEIGHT,
    LIST,
    NONE,
    NOT_NEGATIVE,
    SHARED,
    Allowed,
    one_of,
    whole,
)
from sapwood.estimators.regressor import TreeRegressor
from sapwood.table.sources import is_dask

if TYPE_CHECKING:
    from collections.abc import Callable

    from sklearn.utils import Tags

    from sapwood import _core
    from sapwood.estimators import hints
    from sapwood.estimators.examples import Problem
    from sapwood.pruning.fitting import PruningTable
    from sapwood.tree import Tree

_SYNONYMS = {"log_loss": "entropy", "friedman_mse": "squared_error"}


class CART(TreeEstimator):
    """What the CART classifier and regressor share."""

    _allowed: ClassVar[Allowed] = {
        **SHARED,
        "splitter": (one_of("best", "random"),),
        "categorical_split": (one_of("subset", "one_vs_rest"),),
        "missing": (one_of("learned", "fractional", "surrogate", "impute", "stop"),),
        "max_leaf_nodes": (whole(2), NONE),
        "min_impurity_decrease": (NOT_NEGATIVE,),
        "monotonic_cst": (LIST, NONE),
    }
    _several_outputs = True

    criterion: str
    splitter: str
    categorical_split: str
    max_leaf_nodes: int | None
    min_impurity_decrease: float
    monotonic_cst: hints.Directions

    def _policy(self, problem: Problem) -> dict[str, Any]:
        policy: dict[str, Any] = {
            "algorithm": "cart",
            "criterion": _SYNONYMS.get(self.criterion, self.criterion),
            "splitter": self.splitter,
            "categorical_split": self.categorical_split,
        }
        if self.monotonic_cst is not None:
            policy["monotonic"] = monotonic.directions(self.monotonic_cst, problem, self.missing)
        return policy

    def _learn(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        X_val: Any,
        y_val: Any,
        progress: Callable[[float], object] | None,
    ) -> tuple[Tree, PruningTable | None]:
        if not is_dask(X):
            return TreeEstimator._learn(self, X, y, sample_weight, X_val, y_val, progress)
        from sapwood.distributed.fitting import learn

        return learn(self, (X, y, sample_weight), None if X_val is None else (X_val, y_val, None), progress)

    def _route[Answer](self, X: Any, answer: Callable[[Tree, _core.Table, int], Answer]) -> Answer:
        if type(X) is np.ndarray or not is_dask(X):
            return TreeEstimator._route(self, X, answer)
        from sapwood.distributed.predicting import route_lazily

        return cast("Answer", route_lazily(self._fitted(), X, answer, type(self).__name__))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return a classifier's accuracy, or a regressor's coefficient of determination, R².

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`. A Dask table is scored partition by partition.

        Returns
        -------
        float
        """
        if not is_dask(X):
            return float(super().score(X, y, sample_weight))
        from sapwood.distributed.scoring import score

        return score(self._fitted(), (X, y, sample_weight))


@with_shared_docs
class CARTClassifier(CART, TreeClassifier):
    """The CART classification tree. It replaces scikit-learn's ``DecisionTreeClassifier``.

    Each node takes the two-way test that lowers impurity most. Strings, dates and gaps are read as they are.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity. The last two are the same.
    %(cart)s
    %(stopping)s
    %(class_weight)s
    pruning : str or method from `sapwood.pruning`, optional
        How the grown tree is cut back. ``"cv"`` sizes it by cross-validation.
    %(common)s

    Attributes
    ----------
    %(classes)s
    %(attributes)s

    Examples
    --------
    >>> rows = [[23, "rent"], [31, "own"], [45, "rent"], [None, "own"]]
    >>> CARTClassifier().fit(rows, ["no", "yes", "no", "yes"]).predict([[50, "own"]]).tolist()
    ['yes']
    """

    _allowed: ClassVar[Allowed] = {
        **CART._allowed,
        "criterion": (one_of("gini", "entropy", "log_loss"),),
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        categorical_split: str = "subset",
        missing: str = "learned",
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        monotonic_cst: hints.Directions = None,
        max_depth: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        min_gain: float = 0.0,
        min_impurity: float = 0.0,
        class_weight: hints.ClassWeight = None,
        pruning: hints.Pruning = None,
        ccp_alpha: float = 0.0,
        categorical_features: hints.Columns = None,
        max_features: float | str | None = None,
        random_state: hints.Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())


# scikit-learn's plot_tree and export_text ask for this. The regressor is not registered with its twin, since
# partial_dependence would then skip `predict`, and with it the matching of columns by name.
DecisionTreeClassifier.register(CARTClassifier)


@with_shared_docs
class CARTRegressor(CART, TreeRegressor):
    """The CART regression tree. It replaces scikit-learn's ``DecisionTreeRegressor``.

    Each node takes the two-way test that lowers the error most. Strings, dates and gaps are read as they are.

    Parameters
    ----------
    criterion : {"squared_error", "absolute_error", "poisson"}, default="squared_error"
        The impurity. A leaf predicts the median under absolute error, and otherwise the mean.
    %(cart)s
    %(stopping)s
    pruning : str or method from `sapwood.pruning`, optional
        How the grown tree is cut back. ``"cv"`` sizes it by cross-validation.
    %(common)s

    Attributes
    ----------
    %(attributes)s

    Examples
    --------
    >>> CARTRegressor(max_depth=1).fit([[1], [2], [8], [9]], [1, 2, 10, 12]).predict([[7]]).tolist()
    [11.0]
    """

    _allowed: ClassVar[Allowed] = {
        **CART._allowed,
        "criterion": (one_of("squared_error", "absolute_error", "poisson", "friedman_mse"),),
    }
    class_weight = None
    """Not a parameter, but scikit-learn's regressor has the attribute and its tools read it."""

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        categorical_split: str = "subset",
        missing: str = "learned",
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        monotonic_cst: hints.Directions = None,
        max_depth: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        min_gain: float = 0.0,
        min_impurity: float = 0.0,
        pruning: hints.Pruning = None,
        ccp_alpha: float = 0.0,
        categorical_features: hints.Columns = None,
        max_features: float | str | None = None,
        random_state: hints.Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())
        if isinstance(criterion, str) and criterion == "friedman_mse":
            message = "criterion='friedman_mse' is 'squared_error', and scikit-learn is retiring the name."
            warnings.warn(message, FutureWarning, stacklevel=2)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.criterion == "poisson"
        return tags
