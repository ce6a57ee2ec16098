"""What rows lose on a tree."""

import sys
from collections.abc import Iterable
from math import fsum, log

from sapwood.reference.rows import TOLERANCE, Row, first_best
from sapwood.reference.settings import Settings
from sapwood.reference.tree import Node


def choose_scoring(scoring: str | None, settings: Settings) -> str:
    """The scoring asked for, or the error that suits the tree."""
    if scoring not in (None, "error"):
        if (scoring in ("log_loss", "brier")) != (settings.classes > 0):
            raise ValueError(f"scoring={scoring!r} does not suit this kind of target.")
        return str(scoring)
    if settings.classes:
        return "error"
    return "absolute_error" if settings.criterion == "absolute_error" else "squared_error"


def loss(node: Node, target: float, scoring: str, settings: Settings) -> float:
    """The loss of a row with this target that is given a node's answer."""
    if scoring == "error":
        return float(first_best(node.answer, settings.class_tolerance) != target)
    if scoring in ("log_loss", "brier"):
        # A class that training did not have is numbered last, and has no probability.
        probabilities = [*node.answer, 0.0]
        if scoring == "log_loss":
            return -log(max(probabilities[int(target)], sys.float_info.epsilon))
        return fsum((probability - (k == target)) ** 2 for k, probability in enumerate(probabilities))
    (value,) = node.answer
    if scoring == "poisson":
        return value - target + (target * log(target / value) if target > 0 else 0)
    return abs(target - value) ** (1 if scoring == "absolute_error" else 2)


def charges(tree: Node, rows: Iterable[Row], scoring: str, settings: Settings) -> list[tuple[float, float]]:
    """The weight and the loss of each row, or of each part of it, where it ends."""
    return [
        (row.weight * share, loss(node, row.target, scoring, settings))
        for row in rows
        for node, share in tree.ends(row.values)
    ]


def total_loss(tree: Node, rows: Iterable[Row], scoring: str, settings: Settings) -> float:
    """The weighted sum of the rows' losses."""
    return fsum(weight * loss for weight, loss in charges(tree, rows, scoring, settings))


def ending_at(node: Node) -> list[Row]:
    """The training rows that take a node's own answer."""
    return [row for row in node.rows if not node.next_nodes(row.values)]


def training_loss(tree: Node, scoring: str, settings: Settings) -> float:
    """The weighted sum of the training rows' losses."""
    return fsum(
        row.weight * loss(node, row.target, scoring, settings)
        for node, _ in tree.walk()
        for row in ending_at(node)
    )


def is_lower(loss: float, other: float) -> bool:
    """Whether one loss is below another by more than rounding."""
    return loss < other * (1 - TOLERANCE)
