"""A fit on a Dask table: refuse what is not covered, survey, grow, prune."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sapwood import _core
from sapwood.distributed.cluster import Cluster, Tasks
from sapwood.distributed.growing import grow
from sapwood.distributed.partitions import LinedUp, Rows, by_rows, line_up
from sapwood.distributed.reading import Reader
from sapwood.distributed.survey import Survey, add_surveys, survey
from sapwood.distributed.validating import node_losses
from sapwood.estimators.examples import Problem, read_against
from sapwood.estimators.settings import columns_drawn, settings_json
from sapwood.estimators.weights import class_multipliers
from sapwood.pruning import CostComplexity, fitting
from sapwood.pruning.methods import resolve
from sapwood.table.sources import is_dask
from sapwood.threads import thread_count

if TYPE_CHECKING:
    from sapwood.estimators.cart import CART
    from sapwood.tree import Tree


def learn(
    estimator: CART, training: Rows, validation: Rows | None, progress: Callable[[float], object] | None
) -> tuple[Tree, fitting.PruningTable | None]:
    """Grow and prune the estimator's tree on a Dask table."""
    method = _refuse_uncovered(estimator, training, validation is not None)
    cluster, table = Cluster(), line_up(training)
    found, reader = _study(estimator, cluster, table)
    classes, class_weight = (
        None if each is None else [each] for each in (reader.classes, reader.class_weight)
    )
    problem = Problem(reader.schema, 1, found.counted, classes, class_weight)
    settings, threads = settings_json(estimator, problem), thread_count(estimator.n_jobs)
    # What is wrong with validation rows should be said before the long work, where it can be.
    held = None if validation is None or is_dask(validation[0]) else read_against(problem, *validation)
    lazy = line_up(validation) if validation is not None and held is None else None

    core = grow(cluster, table, found, reader, settings, progress)
    if lazy is not None and method is not None and method.alpha is None:
        losses = node_losses(cluster, core, lazy, reader, method.scoring)
        core, pruning_table = fitting.prune_by_losses(core, method, losses)
    else:
        core, pruning_table = fitting.prune(core, method, settings, held, threads)
    if estimator.ccp_alpha > 0:
        core = _core.prune_cost_complexity(core, "impurity", float(estimator.ccp_alpha))
    return problem.tree(core), pruning_table


def _refuse_uncovered(estimator: CART, training: Rows, has_validation: bool) -> CostComplexity | None:
    """Refuse, before any row is read, what a fit on Dask does not do. Give the method of pruning."""
    X, y, _ = training
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    if (outputs := getattr(y, "shape", ())[1:]) and outputs[0] > 1:
        raise ValueError(f"A fit on Dask does not cover several outputs, and y has {outputs[0]}.")
    method, width = resolve(estimator.pruning), by_rows(X).shape[1]
    can_prune = isinstance(method, CostComplexity) and (method.alpha is not None or has_validation)
    covered = {
        "criterion": (estimator.criterion not in ("absolute_error", "poisson"), "'squared_error'"),
        "missing": (estimator.missing in ("learned", "fractional"), "'learned' or 'fractional'"),
        "splitter": (estimator.splitter == "best", "'best'"),
        "max_features": (columns_drawn(estimator.max_features, width) >= width, "None"),
        "max_leaf_nodes": (estimator.max_leaf_nodes is None, "None"),
        "monotonic_cst": (estimator.monotonic_cst is None, "None"),
        "pruning": (
            method is None or can_prune,
            "None, CostComplexity(alpha=...), or 'cv' with X_val and y_val",
        ),
    }
    for name, (is_covered, others) in covered.items():
        if not is_covered:
            raise ValueError(
                f"A fit on Dask does not cover {name}={getattr(estimator, name)!r}. Use {others}, or "
                "collect the table with .compute() if it fits in memory."
            )
    return method if isinstance(method, CostComplexity) else None


def _study(estimator: CART, cluster: Cluster, table: LinedUp) -> tuple[Survey, Reader]:
    found = _survey(estimator, cluster, table, None)
    if not found.counted:
        raise ValueError(
            "Sample weights must contain at least one non-zero number, but all weights are zero."
        )
    if not estimator._classifies:
        return found, Reader(found.schema(), None, None)
    reader = Reader(found.schema(), classes := found.classes(), None)
    if estimator.class_weight is None:
        return found, reader
    counts = np.array([found.class_rows[label] for label in classes], np.float64)
    labels = np.arange(len(classes), dtype=np.uint32)[:, None]
    reader = replace(
        reader, class_weight=class_multipliers(estimator.class_weight, [classes], labels, counts)[0]
    )
    # The final weights have their own range, and a class of weight 0 takes its categories with it.
    found = _survey(estimator, cluster, table, reader)
    if not found.counted:
        raise ValueError("class_weight leaves every row with a weight of zero.")
    return found, replace(reader, schema=found.schema())


def _survey(estimator: CART, cluster: Cluster, table: LinedUp, by: Reader | None) -> Survey:
    tasks = Tasks(table.graph)
    chosen, reader = tasks.share("features", estimator.categorical_features), tasks.share("reader", by)
    parts = [
        tasks.add("survey", survey, each, chosen, estimator._classifies, reader) for each in table.partitions
    ]
    found: Survey | None = cluster.compute(tasks, [tasks.reduce("sum", add_surveys, parts)])[0]
    if found is None:
        raise ValueError("X is empty: it has no rows.")
    return found
