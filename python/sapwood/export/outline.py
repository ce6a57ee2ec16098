"""The one walk over a tree that its descriptions share: each node with the condition that leads to it."""

from __future__ import annotations

from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sapwood.export.conditions import Condition, WaysOut, ways_out
from sapwood.tree.listing import DIVIDE, SUBSET
from sapwood.tree.nodes import Categories

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree

_SHORT_LIST = 6

type _Fork = tuple[list[tuple[Condition, Condition]], Condition | None]
"""Each branch's condition with the values that may reach it, and the values that stop at the node."""


class Outline(NamedTuple):
    """Some nodes in their places. The conditions leave out values that the tests above have ruled out.

    Attributes
    ----------
    conditions : list of Condition or None
        The values that take each node's branch whole; None at the root.
    cuts : list of float
        The threshold that each of those goes by, which is the parent's.
    stops : list of Condition or None
        The values that end at each inner node, if any can.
    """

    conditions: list[Condition | None]
    cuts: list[float]
    stops: list[Condition | None]


def down_to(tree: Tree, max_depth: int | None) -> NDArray[np.intp]:
    """Give the numbers of the nodes that lie no deeper than `max_depth`."""
    if max_depth is None:
        return np.arange(tree.core.node_count, dtype=np.intp)
    if not isinstance(max_depth, Integral) or max_depth < 0:
        raise ValueError(f"max_depth must be None or a whole number of at least 0, not {max_depth!r}.")
    return np.flatnonzero(tree.arrays["depth"] <= max_depth)


def outline(tree: Tree, nodes: NDArray[np.intp]) -> Outline:
    """Walk some nodes, given in rising order and with all their ancestors."""
    arrays = tree.arrays
    ends = arrays["end"].data
    found = Outline([], arrays["threshold"][arrays["parent"][nodes]].tolist(), [])

    @lru_cache(maxsize=4096)
    def fork(ways: WaysOut, possible: Condition | None) -> _Fork:
        return _fork(ways, possible, len(tree.schema.columns[ways.test.column].categories))

    # The values of each column that can reach the current node, and what each step to it has replaced.
    path: dict[int, Condition | None] = {}
    replaced: list[tuple[int, Condition | None]] = []
    ahead: dict[int, tuple[Condition | None, Condition | None]] = {0: (None, None)}
    for node, depth, ways in zip(
        nodes.tolist(), arrays["depth"][nodes].tolist(), ways_out(tree, nodes), strict=True
    ):
        condition, reaching = ahead.pop(node)
        stop = None
        if ways is not None:
            if reaching is not None:
                while len(replaced) >= depth:
                    column, path[column] = replaced.pop()
                replaced.append((reaching.column, path.get(reaching.column)))
                path[reaching.column] = reaching
            branches, stop = fork(ways, path.get(ways.test.column))
            child = node + 1
            for branch in branches:
                ahead[child] = branch
                child = ends[child]
        found.conditions.append(condition)
        found.stops.append(stop)
    return found


def _fork(ways: WaysOut, possible: Condition | None, categories: int) -> _Fork:
    """Narrow a node's ways out to the values that are `possible` there."""
    # "A = a or not" keeps its form; other tests name a short list of the categories that they take.
    short = 1 if isinstance(ways.test, Categories) and ways.test.grouping == "one_vs_rest" else _SHORT_LIST
    branches = [
        (_trimmed(branch, possible, categories, short), reaching.merge(possible))
        for branch, reaching in zip(ways.branches, ways.reaching, strict=True)
    ]
    stop = ways.stop and _trimmed(ways.stop, possible, categories, short)
    return branches, stop if stop and (stop.has_known or stop.missing) else None


def _trimmed(condition: Condition, arriving: Condition | None, categories: int, short: int) -> Condition:
    """Leave out of a condition the values that cannot reach it, unless that makes it longer to read."""
    if not condition.missing and not (condition.negated and condition.codes):
        return condition
    possible = condition.merge(arriving)
    if condition.negated and condition.codes:
        left = categories - len(possible.codes) if possible.negated else len(possible.codes)
        if left <= max(len(condition.codes), short):
            return possible.listed(categories)
    return condition if possible.missing == condition.missing else condition._replace(missing=False)


def notes(tree: Tree) -> list[str]:
    """Say what holds for the whole tree and no condition shows."""
    arrays = tree.arrays
    inner = arrays["column"] >= 0
    divides = inner & (arrays["gap"] == DIVIDE)
    columns = tree.schema.columns
    found = []
    if divides.any():
        found.append(
            "A row whose value is missing is divided among the branches in proportion to their weight."
        )
    if (arrays["rule"][divides] == SUBSET).any():
        found.append("A category that neither branch names counts as missing.")
    elif any(columns[column].categories for column in np.unique(arrays["column"][inner]).tolist()):
        found.append("A category not seen in training counts as missing.")
    if tree.class_weight is not None:
        observed = " Observed rates are those of the data." if tree.n_outputs == 1 else ""
        found.append(f"Rates are class-weighted, as the predictions are.{observed}")
    return found
