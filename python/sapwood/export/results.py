"""What a shipped tree hands back: the names of its result columns, and the answers that a row can get."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, count, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sapwood.tree.listing import DIVIDE, LEAF, PER_VALUE, STOP

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from sapwood.tree import Tree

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
    return [ids[start : start + step] for start in range(0, max(len(ids), 1), step)]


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


def with_kept(kept: Sequence[str], results: Sequence[str], fold: Callable[[str], str]) -> list[str]:
    """Name the kept columns and then the results. In a clash the result keeps its documented name."""
    names = told_apart([*results, *kept], fold)
    return names[len(results) :] + names[: len(results)]


def divides_rows(tree: Tree) -> bool:
    """Tell whether some row could go down several branches."""
    return bool(((tree.arrays["rule"] != LEAF) & (tree.arrays["gap"] == DIVIDE)).any())


def endings(tree: Tree) -> NDArray[np.intp]:
    """Give the nodes where a row may end."""
    rule = tree.arrays["rule"]
    return np.flatnonzero((rule == LEAF) | (rule == PER_VALUE) | (tree.arrays["gap"] == STOP))


def sparse_answers(tree: Tree, nodes: NDArray[np.intp]) -> csr_array:
    """Give a row per node, which holds the numbers of its answer that are not 0."""
    width = int(tree.n_classes.sum())
    cells, values, done = [], [], 0
    for some in batches(tree, nodes):
        answers = tree.answers(some).ravel()
        held = np.flatnonzero(answers != 0)
        cells.append(held + done)
        values.append(answers[held])
        done += len(answers)
    return csr_array((np.concatenate(values), np.divmod(np.concatenate(cells), width)), (len(nodes), width))


def distinct_answers(tree: Tree) -> tuple[NDArray[np.intp], list[int]]:
    """Give a node for each different answer that a whole row can get, and every node's place among them."""
    ends = endings(tree)
    answers = sparse_answers(tree, ends)
    pairs = np.column_stack([answers.indices, answers.data])
    packed, starts = pairs.tobytes(), answers.indptr.astype(np.intp) * 2 * pairs.itemsize
    places: dict[bytes, int] = {}
    of_node = np.zeros(tree.node_count, np.intp)
    of_node[ends] = [places.setdefault(packed[a:b], len(places)) for a, b in pairwise(starts.tolist())]
    return ends[np.unique(of_node[ends], return_index=True)[1]], of_node.tolist()
