"""A tree that sends rows whole, as SQL: one ``CASE`` finds a row's answer, and others look its numbers up."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood.export.sql.conditions import Routes
from sapwood.export.sql.stages import Expression, Stages, case, groups
from sapwood.export.wording import each

# The arms of one CASE in a lookup.
_FAN_OUT = 16


@dataclass(slots=True)
class _OpenCase:
    """A ``CASE`` that can still take arms at its front. They are held last first."""

    otherwise: str
    arms: list[str]
    needs: list[int]
    nesting: int = 1

    def closed(self) -> Expression:
        return Expression(case(reversed(self.arms), self.otherwise), self.nesting, tuple(self.needs))


def whole(
    bottom_up: Iterable[tuple[int, Routes]], answers: Mapping[int, str] | Sequence[str], stages: Stages
) -> Expression:
    """The literal in `answers` of the node where a row ends.

    The most deeply nested child continues its parent's list of arms. Nesting then grows only where two
    children tie, so it is at most log2(leaves) however deep the tree is.
    """
    finished: dict[int, _OpenCase] = {}
    for node, routes in bottom_up:
        deepest, most = node, 0
        for place in routes:
            nesting = finished[place].nesting if place in finished else 0
            if nesting >= most:
                deepest, most = place, nesting
        continued = finished.pop(deepest) if most else _OpenCase(answers[deepest], [], [])
        for place in reversed(routes):
            if place in finished:
                result = stages.nestable(finished.pop(place).closed())
                continued.arms.append(f"WHEN {routes[place]} THEN {result.text}")
                continued.needs += result.needs
                continued.nesting = max(continued.nesting, result.nesting + 1)
            elif place != deepest:
                continued.arms.append(f"WHEN {routes[place]} THEN {answers[place]}")
        finished[node] = continued
    return finished[0].closed() if finished else Expression(answers[0])


def lookup(key: Expression, values: NDArray[Any], literal: Callable[[Any], str]) -> Expression:
    """``values[key]``, as a search that lists all but the commonest value."""
    distinct, counts = np.unique(values, return_counts=True)
    commonest = distinct[counts.argmax()]
    keys = np.flatnonzero(values != commonest)
    return _search(key, keys, each(literal, values[keys]), literal(commonest.item()))


def sparse_lookup(
    key: Expression,
    size: int,
    keys: NDArray[np.intp],
    values: NDArray[np.float64],
    literal: Callable[[float], str],
) -> Expression:
    """The same for `size` numbers that are 0 except at `keys`, at a cost that the zeros do not add to."""
    if 2 * len(keys) < size:
        return _search(key, keys, each(literal, values), literal(0.0))
    return lookup(key, np.bincount(keys, values, size), literal)


def _search(key: Expression, keys: NDArray[np.intp], literals: list[str], usual: str) -> Expression:
    """Find a key's literal among rising `keys`, at logarithmic depth."""
    level = [
        (group[-1][0], case((f"WHEN {at} THEN {literal}" for at, literal in group), usual, key.text))
        for group in groups(list(zip(keys.tolist(), literals, strict=True)), _FAN_OUT)
    ]
    while len(level) > 1:
        level = [
            (group[-1][0], case((f"WHEN {key.text} <= {top} THEN {text}" for top, text in group), usual))
            for group in groups(level, _FAN_OUT)
        ]
    return Expression(level[0][1], 1, key.needs) if level else Expression(usual)
