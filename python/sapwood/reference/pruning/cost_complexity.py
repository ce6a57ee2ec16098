"""Cost-complexity pruning: the smallest subtree that minimises cost + alpha * leaves."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import fsum, inf, log, nan, sqrt
from typing import Any

from sapwood.reference.pruning.losses import charges, choose_scoring, ending_at, is_lower, loss, training_loss
from sapwood.reference.rows import TOLERANCE, Row, weight_of
from sapwood.reference.settings import Settings
from sapwood.reference.tree import Node

type Table = dict[str, list[Any]]
"""The columns of ``pruning_table_``."""


class CostComplexityPruner:
    """Prunes one tree by one cost, which is per unit of its training weight."""

    def __init__(self, tree: Node, cost: str, settings: Settings) -> None:
        if cost == "entropy" and not settings.classes:
            raise ValueError('cost="entropy" is for classes.')
        self.tree = tree
        self.settings = settings
        self.measure = settings.criterion if cost == "impurity" or not settings.classes else cost
        # Every subtree shares its nodes' rows with the tree, so each node's costs are worked out once.
        self.known: dict[tuple[int, bool], float] = {}

    def cost(self, tree: Node) -> float:
        """The cost of a subtree: that of the training rows where they end."""
        for node, _ in tree.walk():
            if (id(node.rows), not node.children) not in self.known:
                self.known[id(node.rows), not node.children] = self.own_cost(node) / self.tree.weight
        return fsum(self.known[id(node.rows), not node.children] for node, _ in tree.walk())

    def own_cost(self, node: Node) -> float:
        """An impurity is the mean loss of a node's answer: Gini is Brier's, and entropy the log loss."""
        rows = ending_at(node)
        if self.measure == "absolute_error" and node.split is not None and rows:
            # A median cannot be derived from its parts, so a split that stops rows is credited its gain.
            below = fsum(child.weight * child.impurity for child in node.children)
            return node.weight * (node.impurity - node.split.gain) - below
        scoring = {"gini": "brier", "entropy": "log_loss"}.get(self.measure, self.measure)
        total = fsum(row.weight * loss(node, row.target, scoring, self.settings) for row in rows)
        return total / log(2) if self.measure == "entropy" else total

    def strength(self, node: Node) -> float:
        """The cost that a subtree saves for each leaf that it adds."""
        as_leaf, as_subtree = self.cost(node.as_leaf()), self.cost(node)
        return (as_leaf - as_subtree) / (len(node.leaves()) - 1) if is_lower(as_subtree, as_leaf) else 0.0

    def prune(self, alpha: float, node: Node | None = None) -> Node:
        """The best subtree has the best subtrees below its root, unless a leaf is as good."""
        node = node or self.tree
        subtree = replace(node, children=[self.prune(alpha, child) for child in node.children])
        pays = subtree.children and self.strength(subtree) > alpha * (1 + TOLERANCE)
        return subtree if pays else node.as_leaf()

    def sequence(self) -> tuple[list[float], list[Node]]:
        """Cut the weakest links again and again, until only the root is left."""
        alphas, trees = [0.0], [self.prune(0)]
        while trees[-1].children:
            alphas.append(min(self.strength(node) for node, _ in trees[-1].walk() if node.children))
            trees.append(self.prune(alphas[-1], trees[-1]))
        return alphas, trees


def choose(
    tree: Node,
    settings: Settings,
    method: Any,
    folds: Sequence[tuple[Node, Sequence[Row]]],
) -> tuple[Node, Table]:
    """Choose from the weakest-link sequence. Each fold is a tree and the rows that it has not seen."""
    scoring = choose_scoring(method.scoring, settings)
    alphas, trees = CostComplexityPruner(tree, method.cost_in_force, settings).sequence()
    # A subtree is best over a range of alphas, and the geometric middle of that range stands for it.
    middles = [sqrt(low * high) for low, high in pairwise(alphas)] + [inf]
    charged: list[list[tuple[float, float]]] = [[] for _ in alphas]
    for fold_tree, rows in folds:
        pruner, pruned = CostComplexityPruner(fold_tree, method.cost_in_force, settings), fold_tree
        for step, middle in enumerate(middles):
            pruned = trees[step] if fold_tree is tree else pruner.prune(middle, pruned)
            charged[step] += charges(pruned, rows, scoring, settings)

    held_out = [row for _, rows in folds for row in rows]
    errors, standard_errors = zip(*(mean_and_standard_error(step, held_out) for step in charged), strict=True)

    def smallest_within(limit: float) -> int:
        return max(step for step, error in enumerate(errors) if not is_lower(limit, error))

    chosen = smallest_within(min(errors))
    if method.rule == "1se":
        chosen = smallest_within(min(errors) + standard_errors[chosen])
    return trees[chosen], {
        "alpha": alphas,
        "leaves": [len(subtree.leaves()) for subtree in trees],
        "training_error": [training_loss(subtree, scoring, settings) / tree.weight for subtree in trees],
        "validation_error": list(errors),
        "standard_error": list(standard_errors),
        "chosen": [step == chosen for step in range(len(trees))],
    }


def mean_and_standard_error(
    charged: Sequence[tuple[float, float]], rows: Sequence[Row]
) -> tuple[float, float]:
    """The weighted mean loss, and its standard error over Kish's effective number of rows."""
    total = weight_of(rows)
    if total == 0:
        return nan, nan
    mean = fsum(weight * loss for weight, loss in charged) / total
    variance = fsum(weight * (loss - mean) ** 2 for weight, loss in charged) / total
    return mean, sqrt(variance * fsum((row.weight / total) ** 2 for row in rows))
