"""What a shipped tree hands back: the names of its result columns, and the answers that a row can get."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from sapwood.tree import Tree
    from sapwood.tree.nodes import Node

_CELLS_AT_ONCE = 1 << 18


class Output(NamedTuple):
    """One of a tree's outputs. Its numbers are the `block` of an answer; regression has no `classes`."""

    suffix: str
    block: slice
    classes: NDArray[Any] | None

    def names(self) -> list[str]:
        """Name the prediction, and then each class's probability."""
        classes: Iterable[object] = () if self.classes is None else self.classes
        return [f"prediction{self.suffix}", *(f"probability{self.suffix}_{label}" for label in classes)]

    def winners(self, answers: NDArray[np.float64], tolerance: float) -> NDArray[np.intp]:
        """Give the place in `classes` of each answer's predicted class."""
        return likeliest(answers[:, self.block], tolerance)


def likeliest(probabilities: NDArray[np.float64], tolerance: float) -> NDArray[np.intp]:
    """Give the first place in each row whose probability is within the tolerance of the highest."""
    return np.asarray((probabilities >= probabilities.max(axis=1, keepdims=True) - tolerance).argmax(axis=1))


def batches(tree: Tree, nodes: ArrayLike) -> list[NDArray[np.intp]]:
    """Divide nodes into batches so small that their answers never take memory as nodes times classes."""
    ids, step = np.asarray(nodes, np.intp), max(1, _CELLS_AT_ONCE // int(tree.n_classes.sum()))
    return [ids[start : start + step] for start in range(0, len(ids), step)]


def outputs(tree: Tree) -> list[Output]:
    """Describe a tree's outputs. They are numbered in their names only if there are several."""
    widths = tree.n_classes.tolist()
    return [
        Output(
            f"_{at}" if len(widths) > 1 else "",
            slice(end - width, end),
            tree.classes[at] if tree.classes else None,
        )
        for at, (width, end) in enumerate(zip(widths, accumulate(widths), strict=True))
    ]


def told_apart(names: Iterable[str], fold: Callable[[str], str] = str) -> list[str]:
    """Put a number before each name that `fold` would make the same as an earlier one."""
    taken: set[str] = set()
    distinct = []
    for name in names:
        numbered = (f"{number}_{name}" if number > 1 else name for number in count(1))
        distinct.append(next(choice for choice in numbered if fold(choice) not in taken))
        taken.add(fold(distinct[-1]))
    return distinct


def divides_rows(nodes: Sequence[Node]) -> bool:
    """Tell whether some row could go down several branches."""
    return any(node.gap == "divide" for node in nodes)


def ending_answers(tree: Tree, nodes: Sequence[Node]) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Give the id and the answer of each node where a row may end, never holding all of them at once."""
    ends = [
        node.id
        for node in nodes
        if node.is_leaf or node.gap == "stop" or getattr(node.test, "grouping", None) == "per_value"
    ]
    for some in batches(tree, ends):
        yield from zip(some.tolist(), tree.answers(some), strict=True)


def distinct_answers(tree: Tree, nodes: Sequence[Node]) -> tuple[NDArray[np.float64], list[int]]:
    """Give the different answers that a whole row can get, and each node's place among them (0 if none)."""
    places: dict[bytes, int] = {}
    of_node = [0] * len(nodes)
    for node, answer in ending_answers(tree, nodes):
        of_node[node] = places.setdefault(answer.tobytes(), len(places))
    return np.frombuffer(b"".join(places)).reshape(len(places), -1), of_node
