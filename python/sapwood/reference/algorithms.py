"""The four estimators, each a few defaults and a choice of settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from sapwood.reference.estimator import Classifier, Estimator
from sapwood.reference.settings import Missing


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Classifier(Classifier):
    """`sapwood.ID3Classifier` by brute force: the test of greatest information gain.

    Examples
    --------
    >>> ID3Classifier().fit([["sun"], ["rain"], ["fog"]], ["go", "stay", "stay"]).get_n_leaves()
    3
    """

    min_samples_split: float | None = None
    min_samples_leaf: float | None = None

    def _policy(self) -> dict[str, Any]:
        return {"algorithm": "id3", "criterion": "entropy"}


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(Classifier):
    """`sapwood.C45Classifier` by brute force: the best gain ratio among tests of at least average gain."""

    variant: str = "j48"
    min_samples_leaf: float | None = 2
    pruning: Any = "error_based"

    def _policy(self) -> dict[str, Any]:
        return {"algorithm": self.variant, "criterion": "entropy"}


@dataclass(kw_only=True, eq=False, repr=False)
class CART(Estimator):
    """What the CART classifier and regressor share."""

    criterion: str
    missing: Missing = "learned"
    splitter: str = "best"
    categorical_split: str = "subset"
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    monotonic_cst: Any = None

    def _policy(self) -> dict[str, Any]:
        if self.splitter != "best":
            raise self._outside("splitter", "draws thresholds at random")
        if self.monotonic_cst is not None:
            raise self._outside("monotonic_cst", "constrains the predictions")
        synonyms = {"log_loss": "entropy", "friedman_mse": "squared_error"}
        return {
            "algorithm": "cart",
            "criterion": synonyms.get(self.criterion, self.criterion),
            "categorical_split": self.categorical_split,
            "max_leaf_nodes": self.max_leaf_nodes,
            "min_impurity_decrease": self.min_impurity_decrease,
        }


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassifier(Classifier, CART):
    """`sapwood.CARTClassifier` by brute force: the two-way test that lowers impurity most."""

    criterion: str = "gini"
    missing: Missing = "learned"


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressor(RegressorMixin, CART):  # type: ignore[misc]
    """`sapwood.CARTRegressor` by brute force: the two-way test that lowers the error most."""

    criterion: str = "squared_error"

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Give each row's predicted value.

        Parameters
        ----------
        X : table
            The rows.

        Returns
        -------
        ndarray of shape (rows,)
        """
        return self._answers(X)[:, 0]
