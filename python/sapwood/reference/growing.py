"""Growing a tree: start from one leaf, and keep splitting leaves until a stopping rule holds at each."""

from collections.abc import Sequence
from typing import NamedTuple

from sapwood.reference import choosing, j48
from sapwood.reference.candidates import Candidate, Cut
from sapwood.reference.impurity import answer, impurity
from sapwood.reference.rows import TOLERANCE, Row, first_best
from sapwood.reference.settings import Settings
from sapwood.reference.surrogates import surrogates
from sapwood.reference.thresholds import midpoint, training_value
from sapwood.reference.training import Training
from sapwood.reference.tree import Node, Route, Split, Test, Threshold

CHOOSE = {
    "id3": choosing.by_gain,
    "cart": choosing.by_gain,
    "textbook": choosing.by_gain_ratio,
    "gain_ratio": choosing.by_gain_ratio,
    "j48": j48.choose,
}


class Bud(NamedTuple):
    """A leaf that may be split, and the split that it would take."""

    node: Node
    depth: int
    split: Split


def grow(rows: Sequence[Row], settings: Settings) -> Node:
    """Grow a tree, with no pruning of any kind, and give its root."""
    training = Training(rows, settings)
    root = leaf(training.rows, settings)
    buds = _buds([root], 0, training)
    leaves = 1
    while buds and leaves != settings.max_leaf_nodes:
        # The order matters only if the leaves are rationed.
        node, depth, split = buds.pop(_most_useful(buds) if settings.max_leaf_nodes else -1)
        node.split = split
        node.children = [leaf(branch, settings) for branch in split.send(node.rows)]
        buds += _buds(node.children, depth + 1, training)
        leaves += split.branches - 1
    return root


def leaf(rows: Sequence[Row], settings: Settings) -> Node:
    """The leaf that holds some rows."""
    return Node(rows, impurity(rows, settings.criterion), answer(rows, settings.criterion, settings.classes))


def _buds(nodes: list[Node], depth: int, training: Training) -> list[Bud]:
    settings = training.settings
    buds = []
    for node in nodes:
        best = None if _must_stop(node, depth, training) else CHOOSE[settings.algorithm](node, training)
        if best is not None:
            decrease = (best.gain + TOLERANCE * node.impurity) * node.weight / training.weight
            if decrease >= settings.min_impurity_decrease:
                buds.append(Bud(node, depth, _split(best, node, training)))
    return buds


def _must_stop(node: Node, depth: int, training: Training) -> bool:
    """The stopping rules that need no test to be tried."""
    settings = training.settings
    count = settings.count(node.rows)
    # ID3 has no other limit on size, so with this its whole-number weights are exactly repeated rows.
    rows = node.weight if settings.algorithm == "id3" and training.whole_weights else count
    return (
        depth == settings.max_depth
        or len({row.target for row in node.rows}) == 1
        or not settings.reaches(rows, 1)
        or not settings.reaches(count, max(settings.min_samples_split, 2 * settings.min_samples_leaf))
        or node.impurity < settings.min_impurity * (1 - TOLERANCE)
    )


def _most_useful(buds: list[Bud]) -> int:
    """The oldest of the buds whose split lowers the whole tree's impurity most."""
    falls = [bud.split.gain * bud.node.weight for bud in buds]
    best = buds[first_best(falls, 0)].node
    return first_best(falls, TOLERANCE * best.impurity * best.weight)


def _split(best: Candidate, node: Node, training: Training) -> Split:
    """Turn the winner into a split: fix its threshold, and say where missing values go."""
    settings = training.settings
    test = _threshold(best.test, training) if isinstance(best.test, Cut) else best.test
    mimics = surrogates(node.rows, test, settings) if settings.missing == "surrogate" else []
    return Split(test, len(best.branches), best.gain, _gap(best, test, training), mimics)


def _threshold(cut: Cut, training: Training) -> Threshold:
    if training.settings.algorithm == "j48":
        return Threshold(cut.column, training_value(cut.low, cut.high, training.values[cut.column]))
    return Threshold(cut.column, midpoint(cut.low, cut.high))


def _gap(best: Candidate, test: Test, training: Training) -> Route:
    """Where a row goes that lacks the tested value, and that no surrogate can place."""
    strategy, fill = training.settings.missing, training.fills[test.column]
    if best.gap is not None:
        return best.gap
    if strategy == "fractional":
        return "divide"
    if strategy in ("stop", "branch"):
        return "stop"
    if fill is not None and (route := test.route(fill)) is not None:
        return route
    left, right = (branch.weight for branch in best.branches)
    return 0 if left - right > TOLERANCE * (left + right) else 1
