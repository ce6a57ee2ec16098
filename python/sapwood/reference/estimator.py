"""What the four estimators share: from the user's table to rows, and from a tree to predictions."""

from copy import copy
from dataclasses import dataclass, replace
from math import ceil, fsum
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from sapwood.reference import pruning, table, weights
from sapwood.reference.rows import Row, first_best
from sapwood.reference.settings import Missing, OutsideReferenceError, Settings


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    """A tree learner. The parameters mean what they do in the estimator of the same name in `sapwood`.

    Attributes
    ----------
    tree_ : sapwood.reference.tree.Node
        The root.
    columns_ : list of sapwood.reference.table.Column
        How each column was read.
    pruning_table_ : dict of list, or None
        The subtrees that were compared, if cost-complexity pruning chose alpha.
    """

    missing: Missing = "fractional"
    max_depth: int | None = None
    min_samples_split: float | None = 2
    min_samples_leaf: float | None = 1
    min_weight_fraction_leaf: float = 0.0
    min_gain: float = 0.0
    min_impurity: float = 0.0
    pruning: Any = None
    ccp_alpha: float = 0.0
    categorical_features: Any = None
    max_features: float | str | None = None
    random_state: Any = None
    n_jobs: int | None = None
    verbose: int = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None) -> Self:
        """Grow the tree and prune it.

        Parameters
        ----------
        X, y : table and column
            The training rows and their targets.
        sample_weight : array-like, optional
            The weight of each row.
        X_val, y_val : table and column, optional
            Validation rows for pruning.

        Returns
        -------
        self
        """
        rows = self._learn(X, y, sample_weight)
        validation = None if X_val is None else self._rows(X_val, y_val)
        self.tree_, self.pruning_table_ = pruning.fit(
            rows, self.settings_, self.pruning, self.ccp_alpha, validation, X, y, self.random_state
        )
        return self

    def prune(self, method: Any, X: Any = None, y: Any = None) -> Self:
        """Give a pruned copy.

        Parameters
        ----------
        method : str or method from `sapwood.pruning`
            How to prune.
        X, y : table and column, optional
            Validation rows, for the methods that need them.

        Returns
        -------
        estimator
        """
        check_is_fitted(self)
        pruned = copy(self)
        validation = None if X is None else self._rows(X, y)
        pruned.tree_, pruned.pruning_table_ = pruning.prune(self.tree_, self.settings_, method, validation)
        return pruned

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Find the weakest-link sequence.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        sklearn.utils.Bunch
            ``ccp_alphas``, rising from 0, and the ``impurities`` of the subtrees that they leave.
        """
        learner = copy(self)
        rows = learner._learn(X, y, sample_weight)
        alphas, impurities = pruning.path(rows, learner.settings_, self.pruning)
        return Bunch(ccp_alphas=np.array(alphas), impurities=np.array(impurities))

    def get_depth(self) -> int:
        """The depth of the deepest leaf; the root's is 0."""
        check_is_fitted(self)
        return max(depth for _, depth in self.tree_.walk())

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        check_is_fitted(self)
        return len(self.tree_.leaves())

    def _policy(self) -> dict[str, Any]:
        """The settings that make this estimator the algorithm that it is."""
        raise NotImplementedError

    def _target(self, value: Any) -> float:
        return float(value)

    def _weigh(self, targets: list[Any], given: list[float]) -> list[float]:
        return given

    def _learn(self, X: Any, y: Any, sample_weight: Any) -> list[Row]:
        """Fix the columns and the settings, and give the training rows."""
        targets = table.cells_of(y).values
        if None in targets:
            raise ValueError(f"y is missing in row {targets.index(None)}.")
        if (length := len(table.columns_of(X)[0].values)) != len(targets):
            raise ValueError(f"X has {length} rows, but y has {len(targets)}.")
        weighed = self._weigh(targets, weights.sample_weights(sample_weight, len(targets)))
        self.columns_ = table.learn(X, self.categorical_features, weighed)
        triples = zip(table.read(X, self.columns_), targets, weighed, strict=True)
        rows = [Row(values, self._target(target), weight) for values, target, weight in triples]
        self.settings_ = self._settings(rows)
        return rows

    def _rows(self, X: Any, y: Any) -> list[Row]:
        """Validation rows."""
        pairs = zip(table.read(X, self.columns_), table.cells_of(y).values, strict=True)
        return [Row(values, self._target(target), self._multiplier(target)) for values, target in pairs]

    def _multiplier(self, target: Any) -> float:
        return 1.0

    def _settings(self, rows: list[Row]) -> Settings:
        everything = len(self.columns_) if isinstance(self.max_features, Integral) else 1.0
        if self.max_features not in (None, everything):
            raise self._outside("max_features", "draws columns at random")
        settings = Settings(
            missing=self.missing,
            categories=[
                len(column.places) if column.kind == "category" else None for column in self.columns_
            ],
            classes=len(getattr(self, "classes_", ())),
            max_depth=self.max_depth,
            min_gain=self.min_gain,
            min_impurity=self.min_impurity,
            **self._policy(),
        )
        total = round(settings.count(row for row in rows if row.weight > 0))
        return replace(
            settings,
            min_samples_split=_rows_meant(self.min_samples_split, total),
            min_samples_leaf=_rows_meant(self.min_samples_leaf, total),
            min_weight_fraction_leaf=_share_meant(self.min_weight_fraction_leaf, total),
        )

    def _outside(self, name: str, reason: str) -> OutsideReferenceError:
        return OutsideReferenceError(
            f"{name}={getattr(self, name)!r} {reason}, which is outside the reference. "
            f"Leave {name} at its default to check everything else."
        )

    def _answers(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return np.array([self.tree_.predict(values) for values in table.read(X, self.columns_)])


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A tree learner for classes.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    class_weight: Any = None

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Give each row's probability of each class.

        Parameters
        ----------
        X : table
            The rows.

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        return self._answers(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Give each row's likeliest class, or the first of several.

        Parameters
        ----------
        X : table
            The rows.

        Returns
        -------
        ndarray of shape (rows,)
        """
        answers = self._answers(X).tolist()
        return self.classes_[[first_best(answer, self.settings_.class_tolerance) for answer in answers]]

    def _weigh(self, targets: list[Any], given: list[float]) -> list[float]:
        self.classes_ = np.array(sorted(set(targets)))
        self._places = {label: place for place, label in enumerate(sorted(set(targets)))}
        weights_are_counts = self._policy()["algorithm"] not in ("id3", "cart")
        if weights_are_counts:
            given = weights.as_counts(given)
        counts = given if weights_are_counts else [float(weight > 0) for weight in given]
        self._multipliers = weights.class_multipliers(self.class_weight, targets, counts)
        pairs = list(zip(targets, given, strict=True))
        if weights_are_counts:
            # Class weights only shift C4.5's count from class to class.
            growth = fsum(weight * self._multipliers[label] for label, weight in pairs) / fsum(given)
            self._multipliers = {label: factor / growth for label, factor in self._multipliers.items()}
        return [weight * self._multipliers[label] for label, weight in pairs]

    def _target(self, value: Any) -> float:
        """A class that training never met comes after all the others, and so is never predicted."""
        return self._places.get(value, len(self._places))

    def _multiplier(self, target: Any) -> float:
        return self._multipliers.get(target, 1.0)


def _rows_meant(limit: float | None, total: float) -> float:
    """An integer is a number of rows, and any other number a share of them."""
    if limit is None:
        return 0
    return limit if isinstance(limit, Integral) else ceil(limit * total)


def _share_meant(share: float, total: float) -> float:
    """As in scikit-learn, a share a hair above a whole number of rows asks for more than that number."""
    rows = share * total
    return share * (1 + 1e-9) if 0 < rows % 1 < 1e-9 * rows else share
