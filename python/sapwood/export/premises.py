"""The "if" of each rule: the conditions on the way to a node, merged into one for each column."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from sapwood.export.conditions import Condition
from sapwood.export.outline import down_to, outline
from sapwood.export.wording import Wording

if TYPE_CHECKING:
    from sapwood.tree import Tree

type _Known = tuple[Condition | None, float, float]
"""The merged condition on one column, with its lower and its upper cut."""

_ANYTHING: _Known = (None, -math.inf, math.inf)

type _Path = tuple[dict[int, _Known], dict[int, str], dict[int, str]]
"""For each column, in the order of their first tests: what is known, its words, and those beside "and".

Each node has its own copy, which costs no more than to write one of the rules below it.
"""


class Premises(NamedTuple):
    """Some nodes, each one's conditions, and those as one text."""

    nodes: list[int]
    conditions: list[tuple[str, ...]]
    texts: list[str]


def premises(tree: Tree) -> tuple[Premises, Premises, list[str]]:
    """Give the premises of the leaves and of the nodes where rows can stop, and a note on each surrogate."""
    wording = Wording(tree.schema)

    @lru_cache(maxsize=4096)
    def merge(condition: Condition, earlier: Condition | None) -> tuple[Condition, Condition, bool]:
        """Give both conditions as one, its shortest form, and whether that has an "or"."""
        merged = condition.merge(earlier)
        categories = len(tree.schema.columns[merged.column].categories)
        shortest = merged.listed(categories) if 0 < categories <= 2 * len(merged.codes) else merged
        return merged, shortest, merged.missing and merged.has_known

    def extended(path: _Path, condition: Condition, cut: float) -> _Path:
        known, words, terms = path
        column = condition.column
        earlier, low, high = known.get(column, _ANYTHING)
        if condition.above and cut > low:
            low = cut
        if condition.up_to and cut < high:
            high = cut
        merged, shortest, has_or = merge(condition, earlier)
        text = wording.condition(shortest, low if merged.above else high, high)
        known, words, terms = known.copy(), words.copy(), terms.copy()
        known[column], words[column], terms[column] = (
            (merged, low, high),
            text,
            f"({text})" if has_or else text,
        )
        return known, words, terms

    leaves, stops, surrogates = Premises([], [], []), Premises([], [], []), []
    ahead: list[_Path] = [({}, {}, {})]  # the parent's path, for each branch that is still to come
    fields = (tree.arrays[name].tolist() for name in ("branches", "surrogates"))
    for node, (condition, cut, stop, branches, has_surrogates) in enumerate(
        zip(*outline(tree, down_to(tree, None)), *fields, strict=True)
    ):
        path = ahead.pop() if condition is None else extended(ahead.pop(), condition, cut)
        if not branches:
            _add(leaves, node, path)
            continue
        ahead += [path] * branches
        if has_surrogates:
            place = f"Where {_text(path)}" if node else "At the root"
            surrogates.append(f"{place}: {wording.surrogates(tree.nodes[node])}")
        if stop is not None:
            _, possible, _ = merge(stop, path[0].get(stop.column, _ANYTHING)[0])
            if possible.missing or possible.has_known:
                _add(stops, node, extended(path, stop, cut))
    return leaves, stops, surrogates


def _add(premises: Premises, node: int, path: _Path) -> None:
    premises.nodes.append(node)
    premises.conditions.append(tuple(path[1].values()))
    premises.texts.append(_text(path))


def _text(path: _Path) -> str:
    """Write all the conditions together, in brackets wherever "or" meets "and"."""
    _, words, terms = path
    return " and ".join((terms if len(terms) > 1 else words).values()) or "always"
