"""The core's tree together with what gives its numbers a meaning: the columns and the classes."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

from sapwood import _core
from sapwood.tree.compatibility import NodeArrays
from sapwood.tree.listing import Nodes

if TYPE_CHECKING:
    from sapwood.table import Schema


class Tree(NodeArrays):
    """A fitted tree. It cannot be changed, so any number of threads may use it.

    `nodes` describes every tree. A binary tree of numeric tests also has scikit-learn's arrays:
    `children_left`, `children_right`, `feature`, `threshold`, `missing_go_to_left`, `impurity`,
    `n_node_samples`, `weighted_n_node_samples` and `value`.

    Attributes
    ----------
    core : sapwood._core.Tree
        The nodes.
    schema : sapwood.table.Schema
        The columns.
    classes : list of ndarray or None
        The classes of each output; None for regression.
    class_weight : list of ndarray or None
        What each class's weight was multiplied by in training. Dividing by it gives observed rates.
    """

    def __init__(
        self,
        core: _core.Tree,
        schema: Schema,
        classes: list[NDArray[Any]] | None = None,
        class_weight: list[NDArray[np.float64]] | None = None,
    ) -> None:
        self.core = core
        self.schema = schema
        self.classes = classes
        self.class_weight = class_weight

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.core, self.schema, self.classes, self.class_weight)

    def __repr__(self) -> str:
        return f"Tree(nodes={self.node_count}, leaves={self.n_leaves}, depth={self.max_depth})"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Any:
        from sapwood.export.picture.notebook import mimebundle

        return mimebundle(self)

    @cached_property
    def nodes(self) -> Nodes:
        """Every `Node`, in preorder."""
        return Nodes(self.core, self.arrays)

    @cached_property
    def used_columns(self) -> Collection[int]:
        """The columns that a test or a surrogate asks about, as a set in rising order."""
        return dict.fromkeys(self.core.used_columns()).keys()

    @property
    def criterion(self) -> str:
        """What the impurities measure."""
        return self.core.criterion

    @property
    def class_tolerance(self) -> float:
        """The predicted class is the first whose probability is this close to the highest."""
        return self.core.class_tolerance

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return self.core.node_count

    capacity = node_count

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return self.core.leaf_count

    @cached_property
    def max_depth(self) -> int:
        """The depth of the deepest leaf; the root's is 0."""
        return self.core.depth

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return self.schema.width

    @property
    def n_outputs(self) -> int:
        """The number of outputs."""
        return self.core.outputs

    @property
    def max_n_classes(self) -> int:
        """The most classes of any output."""
        return int(self.n_classes.max())

    def answers(self, nodes: ArrayLike) -> NDArray[np.float64]:
        """What several nodes predict.

        Parameters
        ----------
        nodes : array-like of int
            Their ids.

        Returns
        -------
        ndarray
            A row per node, as `answer` gives it.
        """
        return self.core.answers(np.asarray(nodes, dtype=np.intp))

    def answer(self, node: int) -> NDArray[np.float64]:
        """What a node predicts.

        Parameters
        ----------
        node : int
            Its id.

        Returns
        -------
        ndarray
            The probabilities of all outputs' classes side by side, or a value for each output.
        """
        return self.answers([node]).ravel()

    def class_weights(self, node: int) -> NDArray[np.float64]:
        """The training weight of each class at a node.

        Parameters
        ----------
        node : int
            Its id.

        Returns
        -------
        ndarray
            Laid out as in `answer`; empty for regression.
        """
        return self.core.class_weights(np.array([node], dtype=np.intp)).ravel()

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Find the node where each row, or the heaviest part of it, ends.

        Parameters
        ----------
        X : table
            The rows.

        Returns
        -------
        ndarray of shape (rows,)
        """
        return self.core.apply(self._read(X), 1)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict class fractions or values, laid out as in `value`.

        Parameters
        ----------
        X : table
            The rows.

        Returns
        -------
        ndarray of shape (rows, classes), or (rows, outputs, classes) with several outputs
        """
        answers = self.core.predict(self._read(X), 1)
        return answers if self.n_outputs == 1 else self._by_output(answers)

    def decision_path(self, X: Any, *, threads: int = 1) -> csr_matrix:
        """Find each row's share at every node.

        Parameters
        ----------
        X : table
            The rows.
        threads : int, default=1
            How many threads may work.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (rows, nodes)
            1 along a row's path, and fractions below a node that divides it.
        """
        starts, nodes, shares = self.core.paths(self._read(X), threads)
        return csr_matrix((shares, nodes, starts), shape=(len(starts) - 1, self.node_count))

    def compute_node_depths(self) -> NDArray[np.int64]:
        """Count the nodes from the root to each node.

        Returns
        -------
        ndarray of shape (nodes,)
            1 at the root, as in scikit-learn.
        """
        return self.arrays["depth"].astype(np.int64) + 1

    def compute_feature_importances(self, normalize: bool = True) -> NDArray[np.float64]:
        """Add up, per column, the gain of its tests times their nodes' share of the weight.

        Parameters
        ----------
        normalize : bool, default=True
            Whether to scale them to sum to 1, unless all are 0.

        Returns
        -------
        ndarray of shape (columns,)
        """
        importances = self.core.importances()
        total = float(importances.sum())
        return importances / total if normalize and total > 0 else importances

    def compute_partial_dependence(
        self, X: ArrayLike, target_features: ArrayLike, out: NDArray[np.float64]
    ) -> None:
        """Average the prediction over all other columns, by dividing a point at each test on one.

        Parameters
        ----------
        X : array-like of shape (points, targets)
            The values of the target columns, as the tests compare them.
        target_features : array-like of int
            The positions of those columns.
        out : ndarray of shape (points,)
            The mean prediction for the first output is added to it.
        """
        points = np.asarray(X, dtype=np.float64)
        blocks: list[NDArray[Any] | None] = [None] * self.n_features
        for column, values in zip(np.asarray(target_features), points.T, strict=True):
            blocks[column] = values
        table = _core.Table(len(points), blocks, self.core.category_counts)
        out += self.core.partial_dependence(table)[:, 0]

    def _read(self, X: Any) -> _core.Table:
        return self.schema.read(X, self.used_columns)
