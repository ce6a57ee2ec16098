"""What the four estimators share: fitting, pruning, following rows, and the fitted attributes.

All that a fit learns is `tree_`, and perhaps `pruning_table_`; the other attributes are read from the tree.
So a fit that fails or is interrupted changes nothing, and threads that share a model only read it.
"""

from __future__ import annotations

import copy
import os
from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, Tags, metadata_routing

from sapwood import _core
from sapwood.estimators.examples import Problem, read_against, read_training
from sapwood.estimators.parameters import Allowed, check_parameters
from sapwood.estimators.progress import progress_bar
from sapwood.estimators.settings import as_float, columns_drawn, settings_json
from sapwood.export.methods import ExportMethods
from sapwood.export.shipping import ShippingMethods
from sapwood.pruning import fitting
from sapwood.threads import thread_count
from sapwood.tree import Tree

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from sapwood.estimators import hints


_ROWS_FOR_THREADS = 1024
"""Fewer rows than this are predicted sooner than the cores can be counted and started."""


class TreeEstimator(ExportMethods, ShippingMethods, BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    """The base of Sapwood's estimators."""

    _allowed: ClassVar[Allowed]
    _classifies: ClassVar[bool] = False
    _several_outputs: ClassVar[bool] = False
    _weights_are_counts: ClassVar[bool] = False
    _search_path = "auto"
    """Tests set this to "binned" or "sorted", to show that both searches give the same tree."""

    # A switch is not metadata for a pipeline to route.
    __metadata_request__fit: ClassVar = {"check_input": metadata_routing.UNUSED}
    __metadata_request__predict: ClassVar = {"check_input": metadata_routing.UNUSED}

    missing: str
    min_samples_split: float | None
    min_samples_leaf: float | None
    min_weight_fraction_leaf: float
    max_features: float | str | None
    categorical_features: hints.Columns
    class_weight: hints.ClassWeight
    pruning: hints.Pruning
    ccp_alpha: float
    random_state: hints.Seed
    n_jobs: int | None
    verbose: int

    tree_: Tree
    pruning_table_: fitting.PruningTable

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep the arguments of ``__init__`` as they are, which is scikit-learn's convention."""
        del arguments["self"]
        self.__dict__.update(arguments)

    @abstractmethod
    def _policy(self, problem: Problem) -> dict[str, Any]:
        """The core's settings that are particular to this algorithm."""

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        check_input: bool = True,
    ) -> Self:
        """Grow a tree and prune it. If this fails or Ctrl-C stops it, the estimator stays as it was.

        Parameters
        ----------
        X : table, array, sparse matrix or list of rows
            The columns, with strings, dates and gaps as they are.
        y : array-like of shape (n_rows,), or (n_rows, n_outputs) for CART
            The target, with no gaps.
        sample_weight : array-like of shape (n_rows,), optional
            Finite and not negative. A row of weight 0 takes no part.
        X_val, y_val : like `X` and `y`, optional
            Validation rows, which `pruning` then uses in place of folds or held-out rows.
        check_input : bool, default=True
            Ignored, since checking is cheap. As in scikit-learn, it may be the fourth argument.

        Returns
        -------
        self
        """
        if y_val is None and isinstance(X_val, bool):
            X_val = None
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        check_parameters(self, self._allowed)
        if self.verbose:
            with progress_bar(f"Fitting {type(self).__name__}") as progress:
                tree, table = self._learn(X, y, sample_weight, X_val, y_val, progress)
        else:
            tree, table = self._learn(X, y, sample_weight, X_val, y_val, None)
        return self._adopt(tree, table)

    def _learn(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        X_val: Any,
        y_val: Any,
        progress: Callable[[float], object] | None,
    ) -> tuple[Tree, fitting.PruningTable | None]:
        """Learn from a table in memory. An estimator that takes other input overrides this and `_route`."""
        problem, job = self._prepare(X, y, sample_weight)
        job.progress = progress
        if X_val is not None:
            job.validation = read_against(problem, X_val, y_val)
        core, table = fitting.fit(job, self.pruning, as_float(self.ccp_alpha))
        return problem.tree(core), table

    def _prepare(self, X: Any, y: Any, sample_weight: Any) -> tuple[Problem, fitting.Job]:
        threads = thread_count(self.n_jobs)
        problem, examples = read_training(self, X, y, sample_weight, threads)
        settings = settings_json(self, problem)
        return problem, fitting.Job(examples, settings, threads, None, self.random_state, X, y)

    def _adopt(self, tree: Tree, table: fitting.PruningTable | None) -> Self:
        self.__dict__.pop("pruning_table_", None)
        self.__dict__.update({"tree_": tree} if table is None else {"tree_": tree, "pruning_table_": table})
        return self

    def prune(self, method: hints.Pruning, X: Any = None, y: Any = None, sample_weight: Any = None) -> Self:
        """Return a pruned copy, without growing again.

        Parameters
        ----------
        method : str or method from `sapwood.pruning`
            How to prune. It becomes the copy's `pruning`.
        X, y, sample_weight : as in `fit`, optional
            Validation rows, for a method that needs them; the training rows, for subtree raising.

        Returns
        -------
        estimator
            A fitted estimator of the same class. This one is unchanged.
        """
        tree = self._fitted()
        if (X is None) != (y is None):
            raise ValueError("X and y must be given together.")
        check_parameters(self, self._allowed)
        problem = Problem.of(tree, self._weights_are_counts)
        rows = None if X is None else read_against(problem, X, y, sample_weight, self._weights_are_counts)
        settings, threads = settings_json(self, problem), thread_count(self.n_jobs)
        core, table = fitting.prune(tree.core, method, settings, rows, threads)
        pruned = copy.copy(self)
        pruned.pruning = method
        return pruned._adopt(problem.tree(core), table)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow a tree, and list the values of `ccp_alpha` at which it shrinks. The estimator is unchanged.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        sklearn.utils.Bunch
            ``ccp_alphas``, strictly rising from 0, and ``impurities``, the total impurity of the leaves that
            each leaves behind.
        """
        check_parameters(self, self._allowed)
        alphas, impurities = fitting.path(self._prepare(X, y, sample_weight)[1], self.pruning)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _fitted(self) -> Tree:
        try:
            return self.tree_
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"This {name} instance is not fitted yet. Call 'fit' first.") from None

    def _route[Answer](self, X: Any, answer: Callable[[Tree, _core.Table, int], Answer]) -> Answer:
        """Read a table in memory and give it to `answer`, with the tree and a number of threads."""
        tree = self._fitted()
        table = tree.schema.read(X, tree.used_columns, type(self).__name__)
        return answer(tree, table, 1 if table.shape[0] < _ROWS_FOR_THREADS else thread_count(self.n_jobs))

    def apply(self, X: Any, check_input: bool = True) -> NDArray[np.intp]:
        """Find the node where each row ends: a leaf, unless a test had no branch for it.

        Parameters
        ----------
        X : table, array, sparse matrix or list of rows
            Columns with names are matched by name.
        check_input : bool, default=True
            Ignored.

        Returns
        -------
        ndarray of shape (n_rows,)
            Node numbers. A row that was divided gets the one where its heaviest part ends.
        """
        return self._route(X, lambda tree, table, threads: tree.core.apply(table, threads))

    def decision_path(self, X: Any, check_input: bool = True) -> csr_matrix:
        """Find the nodes that each row passes.

        Parameters
        ----------
        X : table, array, sparse matrix or list of rows
            Columns with names are matched by name.
        check_input : bool, default=True
            Ignored.

        Returns
        -------
        sparse matrix of shape (n_rows, n_nodes)
            Each row's share at each node, which is 1 along the path of a row that was not divided.
        """
        return self._fitted().decision_path(X, threads=thread_count(self.n_jobs))

    def get_depth(self) -> int:
        """Return the depth of the deepest leaf; the root's is 0."""
        return self._fitted().core.depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves. A branch that no training row took is not one."""
        return self._fitted().core.leaf_count

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the parameters, the columns and the tree as JSON, for `sapwood.load`.

        Parameters
        ----------
        path : str or path
            The file, which is replaced in one step.
        """
        from sapwood.saving import save

        self._fitted()
        save(self, path)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the weighted gain of all splits; all 0 if there is none."""
        return self._fitted().compute_feature_importances()

    @property
    def n_features_in_(self) -> int:
        """How many columns the training table had."""
        return self._fitted().schema.width

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the training columns. It is absent if they had none."""
        schema = self._fitted().schema
        if not schema.named:
            raise AttributeError("feature_names_in_ is absent, since the training columns had no names.")
        return np.array(schema.names, dtype=object)

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Which columns were read as unordered categories; None if none was."""
        mask = np.array([column.kind == "category" for column in self._fitted().schema.columns])
        return mask if mask.any() else None

    @property
    def n_outputs_(self) -> int:
        """How many columns the target had."""
        return self._fitted().core.outputs

    @property
    def max_features_(self) -> int:
        """`max_features` as a number of columns."""
        return columns_drawn(self.max_features, self.n_features_in_)

    def __sklearn_is_fitted__(self) -> bool:
        return "tree_" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._several_outputs
        return tags
