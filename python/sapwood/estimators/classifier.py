"""What the three classifiers share: classes and their probabilities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, metadata_routing

from sapwood.estimators.base import TreeEstimator
from sapwood.table import match_classes, read_weights

if TYPE_CHECKING:
    from sapwood import _core
    from sapwood.tree import Tree

type Probabilities = NDArray[np.float64] | list[NDArray[np.float64]]


class TreeClassifier(ClassifierMixin, TreeEstimator):  # type: ignore[misc]
    """The base of Sapwood's classifiers."""

    _classifies = True

    __metadata_request__predict_proba: ClassVar = {"check_input": metadata_routing.UNUSED}

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        """Predict each row's likeliest class, or the first of `classes_` among equals.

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
        return self._route(X, _likeliest)

    def predict_proba(self, X: Any, check_input: bool = True) -> Probabilities:
        """Predict each class's share of the training weight where each row ends.

        Parameters
        ----------
        X : table, array, sparse matrix or list of rows
            Columns with names are matched by name.
        check_input : bool, default=True
            Ignored.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or a list with one per output
            In the order of `classes_`.
        """
        return self._route(X, _probabilities)

    def predict_log_proba(self, X: Any) -> Probabilities:
        """Predict the natural logarithm of `predict_proba`, which is minus infinity where that is 0.

        Parameters
        ----------
        X : table, array, sparse matrix or list of rows
            Columns with names are matched by name.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or a list with one per output
        """
        shares = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return [np.log(output) for output in shares] if isinstance(shares, list) else np.log(shares)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy: the share of the rows whose every output is predicted right.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`. A class that training did not have is never right.

        Returns
        -------
        float
        """
        # scikit-learn's accuracy_score refuses many classes that `fit` takes, such as dates and intervals.
        predicted, classes = self.predict(X), _classes(self._fitted())
        rows = len(predicted)
        outputs = zip(classes, match_classes(y, rows, classes).T, predicted.reshape(rows, -1).T, strict=True)
        right = [
            (truth < len(labels)) & (labels.take(truth, mode="clip") == answers)
            for labels, truth, answers in outputs
        ]
        return float(np.average(np.all(right, axis=0), weights=read_weights(sample_weight, rows)))

    @property
    def classes_(self) -> Any:
        """The class labels, sorted; with several outputs, a list with an array for each."""
        classes = _classes(self._fitted())
        return classes[0] if len(classes) == 1 else list(classes)

    @property
    def n_classes_(self) -> Any:
        """How many classes there are; with several outputs, an array with a count for each."""
        counts = np.array([len(labels) for labels in _classes(self._fitted())], dtype=np.intp)
        return counts[0] if len(counts) == 1 else counts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._several_outputs
        return tags


def _classes(tree: Tree) -> list[NDArray[Any]]:
    assert tree.classes is not None
    return tree.classes


def _likeliest(tree: Tree, table: _core.Table, threads: int) -> NDArray[Any]:
    classes = _classes(tree)
    if len(classes) == 1 and (dtype := classes[0].dtype).itemsize == 8 and not dtype.hasobject:
        # The core's threads write the labels' own bytes, which saves a pass over the result.
        return tree.core.classify(table, threads, classes[0].view(np.int64)).ravel().view(dtype)
    numbers = tree.core.classify(table, threads)
    if len(classes) == 1:
        return classes[0].take(numbers.ravel())
    outputs = [labels.take(column) for labels, column in zip(classes, numbers.T, strict=True)]
    # Stacking numbers beside strings would turn them into strings.
    mixed = len({labels.dtype.kind for labels in classes}) > 1
    return np.stack(outputs, axis=1, dtype=object if mixed else None)


def _probabilities(tree: Tree, table: _core.Table, threads: int) -> Probabilities:
    classes, shares = _classes(tree), tree.core.predict(table, threads)
    if len(classes) == 1:
        return shares
    return np.split(shares, np.cumsum([len(labels) for labels in classes[:-1]]), axis=1)
