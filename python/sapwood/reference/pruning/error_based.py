"""C4.5's two steps after growth, as J48 takes them: collapse, and error-based pruning."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from math import fsum, sqrt
from statistics import NormalDist

from sapwood.reference.growing import leaf
from sapwood.reference.pruning.losses import ending_at, loss, training_loss
from sapwood.reference.rows import TOLERANCE, Row, by_value, first_best, weight_of
from sapwood.reference.settings import J48_TOLERANCE, Settings
from sapwood.reference.tree import Categories, Node, Split


def collapse(node: Node, settings: Settings) -> Node:
    """From the root downwards, make a leaf of every subtree that saves no training errors."""
    if training_loss(node, "error", settings) >= training_loss(node.as_leaf(), "error", settings) - 0.001:
        return node.as_leaf()
    return replace(node, children=[collapse(child, settings) for child in node.children])


def estimated_errors(count: float, errors: float, confidence: float) -> float:
    """The top of a confidence interval for the errors of a leaf, given its training errors."""
    if count < J48_TOLERANCE:
        return 0.0
    if confidence > 0.5:
        return errors
    if errors < 1:
        flawless = count * (1 - float(confidence ** (1 / count)))
        return (1 - errors) * flawless + errors * estimated_errors(count, 1, confidence)
    if errors + 0.5 >= count:
        return max(count, errors)
    z = -NormalDist().inv_cdf(confidence)
    rate = (errors + 0.5) / count
    spread = z * sqrt(rate * (1 - rate) / count + z**2 / (4 * count**2))
    return count * (rate + z**2 / (2 * count) + spread) / (1 + z**2 / count)


class ErrorBasedPruner:
    """Prunes one tree by its estimated errors."""

    def __init__(self, tree: Node, confidence: float, raising: bool, settings: Settings) -> None:
        if not settings.classes:
            raise ValueError("Error-based pruning is for classes.")
        self.tree = tree
        self.settings = settings
        self.raising = raising
        (self.confidence,) = struct.unpack("f", struct.pack("f", confidence))  # J48 holds it in 32 bits.
        are_counts = settings.is_c45 or all(float(row.weight).is_integer() for row in tree.rows)
        self.rows_per_weight = 1 if are_counts else len(tree.rows) / tree.weight

    def prune(self, node: Node) -> Node:
        """Prune the children; then take a leaf, the heaviest child or the subtree, in that order if close."""
        if not node.children:
            return node
        node = replace(node, children=[self.prune(child) for child in node.children])
        rivals = [node, self.regrown(self.heaviest(node.children), node.rows)] if self.raising else [node]
        if all(self.is_good_enough(node.as_leaf(), rival) for rival in rivals):
            return node.as_leaf()
        if self.raising and self.is_good_enough(rivals[1], node):
            return self.prune(rivals[1])
        return node

    def is_good_enough(self, smaller: Node, other: Node) -> bool:
        """Whether a tree is estimated to make at most a tenth of an error more than another."""
        return self.estimate(smaller) - (self.estimate(other) + 0.1) < J48_TOLERANCE

    def estimate(self, tree: Node) -> float:
        """The sum of the estimates wherever rows end."""
        total = 0.0
        for node, _ in tree.walk():
            rows, scale = ending_at(node), self.rows_per_weight
            errors = fsum(row.weight * loss(node, row.target, "error", self.settings) for row in rows)
            total += estimated_errors(scale * weight_of(rows), scale * errors, self.confidence)
        return total

    def heaviest(self, children: Sequence[Node]) -> Node:
        """The heaviest child; the last of those that tie."""
        best = children[0]
        for child in children:
            if (best.weight - child.weight) * self.rows_per_weight < J48_TOLERANCE:
                best = child
        return best

    def regrown(self, node: Node, rows: Sequence[Row]) -> Node:
        """A subtree with the same tests, whose weights and answers come from other rows."""
        if node.split is None:
            return leaf(rows, self.settings)
        split, children = self.with_empty_branches_filled(node.split, node, rows)
        branches = zip(children, split.send(rows), strict=True)
        children = [self.regrown(child, branch) for child, branch in branches]
        return replace(leaf(rows, self.settings), split=split, children=children)

    def with_empty_branches_filled(
        self, split: Split, node: Node, rows: Sequence[Row]
    ) -> tuple[Split, list[Node]]:
        """Empty branches are not stored, so one that now has rows is added, as a leaf."""
        test, children, gap = split.test, list(node.children), split.gap
        groups, gaps = by_value(rows, test.column)
        if isinstance(test, Categories) and test.grouping == "per_value":
            for_gaps = children[len(test.branches) :]
            children = [children[test.branches[v]] if v in test.branches else node.as_leaf() for v in groups]
            children += for_gaps
            test = replace(test, branches={value: branch for branch, value in enumerate(groups)})
            if for_gaps:
                gap = len(groups)
            elif self.settings.missing == "impute":
                gap = test.branches.get(self.fill(test.column), "stop")
        if self.settings.missing == "branch" and gap == "stop" and gaps:
            gap = len(children)
            children.append(node.as_leaf())
        return replace(split, test=test, branches=len(children), gap=gap), children

    def fill(self, column: int) -> float:
        """The category that filled a column's gaps, which is still its heaviest."""
        groups, _ = by_value(self.tree.rows, column)
        weights = [weight_of(rows) for rows in groups.values()]
        return list(groups)[first_best(weights, TOLERANCE * max(weights))]
