"""What the estimators call: grow and prune, prune a fitted tree, or list its weakest links."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.pruning.methods import (
    CostComplexity,
    ErrorBased,
    HoldOut,
    Method,
    MinGain,
    ReducedError,
    resolve,
)
from sapwood.seeds import seed_of

type PruningTable = dict[str, NDArray[Any]]
"""A row per subtree: alpha, leaves, training_error, validation_error, standard_error and chosen."""

type Pruned = tuple[_core.Tree, PruningTable | None]


@dataclass(slots=True)
class Job:
    """One call of an estimator's ``fit``.

    Attributes
    ----------
    examples : _core.Examples
        The training rows, with their final weights.
    settings : str
        The grower's settings as JSON.
    threads : int
        The most threads to use.
    validation : _core.Examples or None
        ``X_val`` and ``y_val``. A class that training did not have is numbered after those that it had.
    random_state : int, RandomState or None
        Shuffles folds and held-out rows; None is 0.
    X, y : object
        As the user gave them, for a splitter to look at.
    progress : callable or None
        Gets the share of the work that is done.
    """

    examples: _core.Examples
    settings: str
    threads: int
    validation: _core.Examples | None = None
    random_state: Any = None
    X: Any = None
    y: Any = None
    progress: Callable[[float], object] | None = None


def fit(job: Job, pruning: object, ccp_alpha: float = 0.0) -> Pruned:
    """Grow a tree, collapse it if it is J48's, and prune it by `pruning` and then by `ccp_alpha`."""
    method = resolve(pruning)
    table = None
    if job.validation is None and isinstance(method, CostComplexity) and method.alpha is None:
        tree, table = _cross_validate(job, method)
    elif job.validation is None and isinstance(method, HoldOut):
        held_out = (method.validation_fraction, _seed(job))
        tree, losses = _core.grow_holding_out(
            job.examples, job.settings, method.scoring, held_out, job.threads, job.progress
        )
        tree, table = prune_by_losses(tree, method, losses)
    else:
        tree = _core.collapse(_core.grow(job.examples, job.settings, job.threads, job.progress), job.settings)
        if method is not None:
            tree, table = _apply(tree, method, job.settings, job.examples, job.validation, job.threads)
    if ccp_alpha > 0:
        tree = _core.prune_cost_complexity(tree, "impurity", ccp_alpha)
    return tree, table


def path(job: Job, pruning: object) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give each ``ccp_alpha`` at which the tree left by `pruning` shrinks, and the impurity that remains."""
    return _core.weakest_links(fit(job, pruning)[0], "impurity")


def prune(
    tree: _core.Tree, pruning: object, settings: str, rows: _core.Examples | None, threads: int
) -> Pruned:
    """Prune a fitted tree. `rows` are the training rows for `ErrorBased`, and validation rows otherwise."""
    method = resolve(pruning)
    if method is None:
        return tree, None
    if isinstance(method, ErrorBased):
        return _apply(tree, method, settings, rows, None, threads)
    return _apply(tree, method, settings, None, rows, threads)


def prune_by_losses(
    tree: _core.Tree,
    method: CostComplexity | HoldOut,
    losses: NDArray[np.float64],
    training: _core.Examples | None = None,
    threads: int = 1,
) -> Pruned:
    """Prune by the sum of `_core.node_losses` over any batches of validation rows.

    `training` serves only the training error of a regression that is scored by another loss than its
    criterion, which is otherwise NaN.
    """
    if isinstance(method, CostComplexity):
        return _core.choose_subtree(
            tree, (method.cost_in_force, method.scoring, method.rule), losses, training, threads
        )
    judge = _core.prune_reduced_error if isinstance(method, ReducedError) else _core.stop_early
    return judge(tree, losses), None


def _apply(
    tree: _core.Tree,
    method: Method,
    settings: str,
    training: _core.Examples | None,
    validation: _core.Examples | None,
    threads: int,
) -> Pruned:
    if isinstance(method, ErrorBased):
        raising = bool(method.subtree_raising)
        return _core.prune_error_based(tree, settings, training, method.confidence, raising, threads), None
    if isinstance(method, MinGain):
        return _core.prune_min_gain(tree, method.threshold), None
    if isinstance(method, CostComplexity) and method.alpha is not None:
        return _core.prune_cost_complexity(tree, method.cost_in_force, method.alpha), None
    assert isinstance(method, CostComplexity | HoldOut)
    if validation is None:
        raise ValueError(f"{method!r} needs validation rows to prune a fitted tree: pass them as X and y.")
    losses = _core.node_losses(tree, validation, method.scoring, threads)
    return prune_by_losses(tree, method, losses, training, threads)


def _cross_validate(job: Job, method: CostComplexity) -> Pruned:
    is_count = isinstance(method.cv, int | Integral)
    folds = (min(int(method.cv), _core.MAX_ROWS), _seed(job)) if is_count else _index_pairs(method.cv, job)
    trees, report = 1 + (folds[0] if isinstance(folds, tuple) else len(folds)), job.progress
    progress = None if report is None else lambda grown: report(grown / trees)
    choice = (method.cost_in_force, method.scoring, method.rule)
    return _core.cross_validate(job.examples, job.settings, choice, folds, job.threads, progress)


def _seed(job: Job) -> int:
    return 0 if job.random_state is None else seed_of(job.random_state)


def _index_pairs(cv: Any, job: Job) -> list[tuple[NDArray[np.uint32], NDArray[np.uint32]]]:
    """Each fold's row numbers. Indexing a range gives masks and negative numbers their usual meaning."""
    rows = np.arange(len(np.asarray(job.y)), dtype=np.uint32)

    def numbers(index: Any) -> NDArray[np.uint32]:
        return rows[np.asarray(index)] if len(index) else rows[:0]

    folds = list(cv.split(job.X, job.y) if hasattr(cv, "split") else cv)
    try:
        return [(numbers(train), numbers(test)) for train, test in folds]
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(
            f"cv must give pairs of train and test indices into {len(rows)} rows: {error}"
        ) from error
