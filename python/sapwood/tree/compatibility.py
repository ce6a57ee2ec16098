"""scikit-learn's per-node arrays, which can describe a tree only if it is binary and numeric."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.tree.listing import IS_KNOWN, LEAF, THRESHOLD

# scikit-learn's marks for a leaf's children, and for its feature and threshold.
_NO_CHILD, _UNDEFINED = -1, -2


class NotBinaryNumericError(AttributeError, ValueError):
    """One of scikit-learn's arrays was asked of a tree that they cannot describe."""


def frozen[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Make an array read-only, since writing to it would not change the tree."""
    array.flags.writeable = False
    return array


class NodeArrays:
    """The arrays of ``tree_``, with one entry per node. Each is made when first asked for."""

    core: _core.Tree

    @cached_property
    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """The fields of `nodes` as arrays, for every tree."""
        return {name: frozen(array) for name, array in self.core.arrays().items()}

    @property
    def n_classes(self) -> NDArray[np.intp]:
        """The number of classes of each output; ones for regression."""
        return np.array(self.core.class_counts or [1] * self.core.outputs, dtype=np.intp)

    @property
    def _binary(self) -> Mapping[str, NDArray[Any]]:
        unfit = (self.arrays["rule"] > IS_KNOWN) | (self.arrays["branches"] > 2)
        if unfit.any():
            node = int(unfit.argmax())
            branches = self.arrays["branches"][node]
            cause = f"has {branches} branches" if branches > 2 else "tests categories"
            raise NotBinaryNumericError(
                f"scikit-learn's arrays describe only binary numeric trees, and node {node} {cause}. "
                "Use tree_.nodes, which serves every tree."
            )
        return self.arrays

    @property
    def _is_leaf(self) -> NDArray[np.bool_]:
        return np.asarray(self._binary["rule"] == LEAF)

    @cached_property
    def children_left(self) -> NDArray[np.intp]:
        """The child that takes values up to the threshold; -1 at a leaf."""
        return frozen(np.where(self._is_leaf, _NO_CHILD, np.arange(1, self.core.node_count + 1)))

    @cached_property
    def children_right(self) -> NDArray[np.intp]:
        """The child that takes values above the threshold; -1 at a leaf."""
        return frozen(np.where(self._is_leaf, _NO_CHILD, self._binary["end"][self.children_left]))

    @cached_property
    def feature(self) -> NDArray[np.intp]:
        """The column tested; -2 at a leaf."""
        return frozen(np.where(self._is_leaf, _UNDEFINED, self._binary["column"]))

    @cached_property
    def threshold(self) -> NDArray[np.float64]:
        """The highest value that goes left: infinity for "missing or not", and -2 at a leaf."""
        rule, thresholds = self._binary["rule"], self._binary["threshold"]
        return frozen(np.select([rule == THRESHOLD, rule == IS_KNOWN], [thresholds, np.inf], _UNDEFINED))

    @cached_property
    def missing_go_to_left(self) -> NDArray[np.uint8]:
        """1 where a missing value goes left. Where it is divided or stops, 1 if the left is heavier."""
        gap, weight = self._binary["gap"], self._binary["weight"]
        left_is_heavier = weight[self.children_left] > weight[self.children_right]
        return frozen(np.where(gap < 0, left_is_heavier, gap == 0).astype(np.uint8))

    @cached_property
    def impurity(self) -> NDArray[np.float64]:
        """The impurity of the training rows."""
        return self._binary["impurity"]

    @cached_property
    def n_node_samples(self) -> NDArray[np.intp]:
        """The number of training rows, rounded if some were divided."""
        return frozen(np.rint(self._binary["rows"]).astype(np.intp))

    @cached_property
    def weighted_n_node_samples(self) -> NDArray[np.float64]:
        """The weight of the training rows."""
        return self._binary["weight"]

    @cached_property
    def value(self) -> NDArray[np.float64]:
        """Class fractions or predicted values, of shape (nodes, outputs, classes)."""
        return frozen(self._by_output(self.core.answers(np.arange(len(self._is_leaf)))))

    def _by_output(self, answers: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give each output its own row, padded with zeros to the most classes."""
        counts = self.n_classes
        shape = len(answers), len(counts), counts.max()
        if counts.min() == counts.max():
            return answers.reshape(shape)
        padded = np.zeros(shape)
        padded[:, np.arange(counts.max()) < counts[:, None]] = answers
        return padded
