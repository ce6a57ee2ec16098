"""What stands behind some nodes' answers, in words: their rows, and their rates or spread."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from sapwood.export.wording import amount, counted, each, rounded

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.export.outcomes import Outcomes
    from sapwood.tree import Tree


def evidence(tree: Tree, nodes: NDArray[np.intp], outcomes: Outcomes) -> list[list[str]]:
    """Write the nodes' sizes, their rates or spreads, and their observed rates where those differ."""
    parts = [sizes(tree, nodes), outcomes.rates() if outcomes.votes else spreads(tree, nodes)]
    return parts + observed(outcomes)


def observed(outcomes: Outcomes) -> list[list[str]]:
    """Write the rates before class weights, as one more part of the evidence, or as none."""
    return [[f"observed {rates}" for rates in outcomes.rates(observed=True)]] if outcomes.reweighted else []


def row_counts(tree: Tree, nodes: NDArray[np.intp]) -> list[str]:
    """Write each node's rows."""
    return each(lambda rows: counted(rows, "row", "rows"), tree.arrays["rows"][nodes])


def sizes(tree: Tree, nodes: NDArray[np.intp], separator: str = ", ") -> list[str]:
    """Write each node's rows, and its weight where that differs."""
    texts = row_counts(tree, nodes)
    rows, weights = tree.arrays["rows"][nodes], tree.arrays["weight"][nodes]
    differing = np.flatnonzero(np.abs(rows - weights) > 1e-9 * np.maximum(rows, weights))
    for at, weight in zip(differing.tolist(), each(amount, weights[differing]), strict=True):
        texts[at] += f"{separator}weight {weight}"
    return texts


def spreads(tree: Tree, nodes: NDArray[np.intp]) -> list[str]:
    """Write how far a regression's targets lie from each node's value."""
    impurities = tree.arrays["impurity"][nodes]
    if tree.criterion == "squared_error":
        return each(lambda variance: f"sd {rounded(math.sqrt(variance), 3)}", np.maximum(impurities, 0))
    name = "mean error" if tree.criterion == "absolute_error" else "half deviance"
    return each(lambda impurity: f"{name} {rounded(impurity, 3)}", impurities)


def centre(tree: Tree) -> str:
    """Name what a regression's value is of its node's targets."""
    return "median" if tree.criterion == "absolute_error" else "mean"
