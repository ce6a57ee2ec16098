"""What makes an estimator a regressor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from sapwood.estimators.base import TreeEstimator

if TYPE_CHECKING:
    from sapwood import _core
    from sapwood.tree import Tree


class TreeRegressor(RegressorMixin, TreeEstimator):  # type: ignore[misc]
    """The base of Sapwood's regressor."""

    def predict(self, X: Any, check_input: bool = True) -> NDArray[np.float64]:
        """Predict the value of the leaf where each row ends, or a blend of them for a divided row.

        Parameters
        ----------
        X : table, array, sparse matrix or list of rows
            Columns with names are matched by name.
        check_input : bool, default=True
            Ignored.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
        """
        return self._route(X, _values)


def _values(tree: Tree, table: _core.Table, threads: int) -> NDArray[np.float64]:
    values = tree.core.predict(table, threads)
    return values.ravel() if values.shape[1] == 1 else values
