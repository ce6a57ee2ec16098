"""The one walk over a tree that its descriptions share: each node with the condition that leads to it."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sapwood.export.conditions import Condition, PathConditions, ways_out
from sapwood.tree.listing import DIVIDE, SUBSET
from sapwood.tree.nodes import Categories, Node

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree

_SHORT_LIST = 6


class Entry(NamedTuple):
    """A node in its place. The conditions leave out values that the tests above it have ruled out.

    Attributes
    ----------
    node : Node
    condition : Condition or None
        The values that take its branch whole; None at the root.
    stop : Condition or None
        The values that end at this inner node, if any can.
    """

    node: Node
    condition: Condition | None
    stop: Condition | None


def down_to(tree: Tree, max_depth: int | None) -> NDArray[np.intp]:
    """Give the numbers of the nodes that lie no deeper than `max_depth`."""
    if max_depth is None:
        return np.arange(tree.core.node_count, dtype=np.intp)
    if not isinstance(max_depth, Integral) or max_depth < 0:
        raise ValueError(f"max_depth must be None or a whole number of at least 0, not {max_depth!r}.")
    return np.flatnonzero(tree.arrays["depth"] <= max_depth)


def outline(tree: Tree, nodes: NDArray[np.intp]) -> Iterator[Entry]:
    """Walk some nodes, given in rising order and with all their ancestors."""
    path = PathConditions()
    ahead: dict[int, tuple[Condition | None, Condition | None]] = {0: (None, None)}
    every_node = tree.nodes
    for at in nodes.tolist():
        node = every_node[at]
        condition, reaching = ahead.pop(at)
        if reaching is not None:
            path.enter(node.depth, reaching)
        stop = None
        if node.test is not None:
            ways = ways_out(node)
            categories = len(tree.schema.columns[node.test.column].categories or ())
            # "A = a or not" keeps its form; other tests name a short list of the categories that they take.
            one_vs_rest = isinstance(node.test, Categories) and node.test.grouping == "one_vs_rest"
            short = 1 if one_vs_rest else _SHORT_LIST
            for child, branch, reach in zip(node.children, ways.branches, ways.reaching, strict=True):
                ahead[child] = (_trimmed(branch, path, categories, short), reach)
            if ways.stop is not None:
                stop = _trimmed(ways.stop, path, categories, short)
                stop = stop if stop.has_known or stop.missing else None
        yield Entry(node, condition, stop)


def _trimmed(condition: Condition, path: PathConditions, categories: int, short: int) -> Condition:
    """Leave out of a condition the values that cannot reach it, unless that makes it longer to read."""
    if not condition.missing and not (condition.negated and condition.codes):
        return condition
    possible = path.narrow(condition)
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
