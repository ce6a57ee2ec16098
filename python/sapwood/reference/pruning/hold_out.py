"""Reduced-error pruning and early stopping, and the shuffle that holds rows out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sapwood.reference.pruning.losses import is_lower, total_loss
from sapwood.reference.rows import Row
from sapwood.reference.settings import Settings
from sapwood.reference.tree import Node


def reduced_error(node: Node, rows: Sequence[Row], scoring: str, settings: Settings) -> Node:
    """Prune the children first, then keep the subtree only if it beats a leaf on the validation rows."""
    children = [
        reduced_error(child, reaching(child, node, rows), scoring, settings) for child in node.children
    ]
    subtree = replace(node, children=children)
    return subtree if beats_leaf(subtree, rows, scoring, settings) else node.as_leaf()


def stop_early(node: Node, rows: Sequence[Row], scoring: str, settings: Settings) -> Node:
    """Go on below a node only if its split alone beats a leaf on the validation rows."""
    stump = replace(node, children=[child.as_leaf() for child in node.children])
    if not beats_leaf(stump, rows, scoring, settings):
        return node.as_leaf()
    children = [stop_early(child, reaching(child, node, rows), scoring, settings) for child in node.children]
    return replace(node, children=children)


def beats_leaf(tree: Node, rows: Sequence[Row], scoring: str, settings: Settings) -> bool:
    """Whether a tree loses strictly less than its root alone."""
    return is_lower(
        total_loss(tree, rows, scoring, settings), total_loss(tree.as_leaf(), rows, scoring, settings)
    )


def reaching(child: Node, parent: Node, rows: Sequence[Row]) -> list[Row]:
    """The validation rows, or parts of them, that go on from a node to one of its children."""
    return [row.part(share) for row in rows for node, share in parent.next_nodes(row.values) if node is child]


def shuffled(rows: Sequence[Row], settings: Settings, seed: int) -> list[int]:
    """The places of the rows that have weight: class by class, and within a class by Fisher and Yates."""
    order = [place for place, row in enumerate(rows) if row.weight > 0]
    for last, number in zip(range(len(order) - 1, 0, -1), split_mix(seed), strict=False):
        pick = number * (last + 1) // 2**64
        order[last], order[pick] = order[pick], order[last]
    return sorted(order, key=lambda place: rows[place].target) if settings.classes else order


def split_mix(state: int) -> Iterator[int]:
    """The random 64-bit numbers of SplitMix64."""
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        number = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        number = (number ^ number >> 27) * 0x94D049BB133111EB % 2**64
        yield number ^ number >> 31


def hold_out(
    rows: Sequence[Row], settings: Settings, fraction: float, seed: int
) -> tuple[list[Row], list[Row]]:
    """The training rows and the validation rows. The only row of a class always trains."""
    order = shuffled(rows, settings, seed)
    sizes = Counter(rows[place].target for place in order)
    held: set[int] = set()
    for seen, place in enumerate(order, start=1):
        if len(held) < int(seen * fraction) and not (settings.classes and sizes[rows[place].target] == 1):
            held.add(place)
    if not held:
        raise ValueError(f"validation_fraction={fraction} of {len(order)} sample(s) holds out no row.")
    return [row for place, row in enumerate(rows) if place not in held], [
        rows[place] for place in sorted(held)
    ]
