"""What the reference estimators call: grow and prune, prune a fitted tree, or list its weakest links."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from sapwood.pruning.methods import CostComplexity, ErrorBased, HoldOut, MinGain, ReducedError, resolve
from sapwood.reference.growing import grow
from sapwood.reference.pruning.cost_complexity import CostComplexityPruner, Table, choose
from sapwood.reference.pruning.error_based import ErrorBasedPruner, collapse
from sapwood.reference.pruning.hold_out import hold_out, reduced_error, shuffled, stop_early
from sapwood.reference.pruning.losses import choose_scoring
from sapwood.reference.rows import TOLERANCE, Row
from sapwood.reference.settings import OutsideReferenceError, Settings
from sapwood.reference.tree import Node


def fit(
    rows: Sequence[Row],
    settings: Settings,
    pruning: object,
    ccp_alpha: float = 0.0,
    validation: Sequence[Row] | None = None,
    X: Any = None,
    y: Any = None,
    random_state: Any = None,
) -> tuple[Node, Table | None]:
    """Grow a tree, and prune it by `pruning` and then by `ccp_alpha`. `X` and `y` are for a splitter."""
    method = resolve(pruning)
    if validation is None and isinstance(method, HoldOut):
        rows, validation = hold_out(rows, settings, method.validation_fraction, seed_of(random_state))
    tree, table = grow_collapsed(rows, settings), None
    if validation is None and isinstance(method, CostComplexity) and method.alpha is None:
        if isinstance(method.cv, Integral):
            pairs = dealt_folds(shuffled(rows, settings, seed_of(random_state)), int(method.cv))
        else:
            pairs = method.cv.split(X, y) if hasattr(method.cv, "split") else method.cv
        folds = [
            (grow_collapsed([rows[place] for place in train], settings), [rows[place] for place in test])
            for train, test in pairs
        ]
        tree, table = choose(tree, settings, method, folds)
    else:
        tree, table = prune(tree, settings, method, validation)
    if ccp_alpha > 0:
        tree = CostComplexityPruner(tree, "impurity", settings).prune(ccp_alpha)
    return tree, table


def prune(
    tree: Node, settings: Settings, pruning: object, validation: Sequence[Row] | None = None
) -> tuple[Node, Table | None]:
    """Prune a fitted tree, whose nodes still hold their training rows."""
    method = resolve(pruning)
    if method is None:
        return tree, None
    if isinstance(method, ErrorBased):
        return ErrorBasedPruner(tree, method.confidence, method.subtree_raising, settings).prune(tree), None
    if isinstance(method, MinGain):
        return merge_weak_splits(tree, method.threshold), None
    if isinstance(method, CostComplexity) and method.alpha is not None:
        return CostComplexityPruner(tree, method.cost_in_force, settings).prune(method.alpha), None
    if validation is None:
        raise ValueError(f"{method!r} needs validation rows to prune a fitted tree.")
    if isinstance(method, HoldOut):
        judge = reduced_error if isinstance(method, ReducedError) else stop_early
        return judge(tree, validation, choose_scoring(method.scoring, settings), settings), None
    return choose(tree, settings, method, [(tree, validation)])


def path(rows: Sequence[Row], settings: Settings, pruning: object) -> tuple[list[float], list[float]]:
    """Each ``ccp_alpha`` at which the tree left by `pruning` shrinks, and the impurity that remains."""
    pruner = CostComplexityPruner(fit(rows, settings, pruning)[0], "impurity", settings)
    alphas, trees = pruner.sequence()
    return alphas, [pruner.cost(tree) for tree in trees]


def merge_weak_splits(node: Node, threshold: float) -> Node:
    """From the leaves upwards, merge sibling leaves whose split gains less than the threshold."""
    node = replace(node, children=[merge_weak_splits(child, threshold) for child in node.children])
    if node.split is None or any(child.children for child in node.children):
        return node
    return node.as_leaf() if node.split.gain < threshold - TOLERANCE * node.impurity else node


def grow_collapsed(rows: Sequence[Row], settings: Settings) -> Node:
    """The tree that every pruning method starts from."""
    tree = grow(rows, settings)
    return collapse(tree, settings) if settings.algorithm == "j48" else tree


def dealt_folds(order: Sequence[int], count: int) -> list[tuple[list[int], list[int]]]:
    """Deal the rows out in turn. Each hand is held out once, if that leaves any rows."""
    hands = [set(order[fold::count]) for fold in range(min(count, len(order)))]
    return [(sorted(set(order) - hand), sorted(hand)) for hand in hands if len(hand) < len(order)]


def seed_of(random_state: Any) -> int:
    """The seed of the shuffle."""
    if random_state is not None and not isinstance(random_state, Integral):
        raise OutsideReferenceError("A generator as random_state shuffles the rows differently every time.")
    return int(random_state or 0)
