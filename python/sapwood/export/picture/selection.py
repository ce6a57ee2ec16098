"""Which nodes of a large tree a figure has room for."""

from __future__ import annotations

import heapq
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from sapwood.export.outline import down_to

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree

_MOST_NODES = 1000
_DEEPEST_PATH = 64


def nodes_to_draw(
    tree: Tree, max_depth: int | None, tips: int, wanted: Collection[int] = ()
) -> NDArray[np.intp]:
    """Give the nodes down to `max_depth`, or else open the heaviest until there are so many `tips`.

    Nodes in `wanted` are opened before any others, and even when there is no room left.
    """
    if max_depth is not None:
        nodes = down_to(tree, max_depth)
        if len(nodes) > _MOST_NODES:
            raise ValueError(
                f"max_depth={max_depth} leaves {len(nodes):,} nodes, and a figure holds {_MOST_NODES:,}. "
                "Lower it, leave it out to draw the heaviest parts, or use to_html()."
            )
        return nodes

    def rank(node: int) -> tuple[bool, float, int]:
        return node not in wanted, -tree.nodes[node].weight, node

    drawn = [0]
    closed = [rank(0)]
    room = tips - 1
    while closed:
        is_plain, _, node = heapq.heappop(closed)
        children = tree.nodes[node].children
        # A node with more branches than there is room for stays closed, unless it is the root or wanted.
        needed = node == 0 or (
            not is_plain and tree.nodes[node].depth < _DEEPEST_PATH and len(drawn) < _MOST_NODES
        )
        if not children or (len(children) - 1 > room and not needed):
            continue
        for child in heapq.nsmallest(tips, map(rank, children)):
            drawn.append(child[-1])
            heapq.heappush(closed, child)
        room = max(0, room + 1 - len(children))
    return np.array(sorted(drawn), dtype=np.intp)
