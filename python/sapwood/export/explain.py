"""How one row gets its prediction. The core walks the row; this says why it went as it did."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sapwood.export.conditions import cut_of, sides
from sapwood.export.evidence import evidence
from sapwood.export.outcomes import Outcomes
from sapwood.export.outline import outline
from sapwood.export.results import outputs
from sapwood.export.wording import Wording, joined, literal, percent

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree
    from sapwood.tree.nodes import Node, Test

_DEEPEST_INDENT = 20

type Way = Literal["value", "missing", "surrogate", "divided"]


@dataclass(frozen=True, slots=True)
class Step:
    """A branch that the row took.

    Attributes
    ----------
    node : int
        The node that it leads to.
    column : str
        The column tested.
    value : object
        The row's value there; None if it is missing.
    condition : str
        The branch's condition.
    by : {"value", "missing", "surrogate", "divided"}
        What sent the row this way: its value, the rule for gaps, another column, or a division.
    share : float
        How much of the row took it.
    """

    node: int
    column: str
    value: Any
    condition: str
    by: Way
    share: float


@dataclass(frozen=True, slots=True)
class Ending:
    """A leaf that the row reached, or an inner node that had no branch for it.

    Attributes
    ----------
    node : int
    share : float
        How much of the row ended here.
    prediction : object
        The node's own class or value.
    """

    node: int
    share: float
    prediction: Any


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Explanation:
    """The way of one row through a tree. Print it.

    Attributes
    ----------
    prediction : object
        What `predict` gives; a tuple for several outputs.
    probabilities : ndarray, list of ndarray or None
        What `predict_proba` gives; None for regression.
    steps : tuple of Step
        In the order of the tree.
    leaves : tuple of Ending
        One, unless the row was divided. Their shares add up to 1.
    """

    prediction: Any
    probabilities: NDArray[np.float64] | list[NDArray[np.float64]] | None
    steps: tuple[Step, ...]
    leaves: tuple[Ending, ...]
    _text: str = field(repr=False)

    def __repr__(self) -> str:
        return self._text


def reached(tree: Tree, row: Any) -> dict[int, float]:
    """Give a row's share at each node that it reaches, in preorder."""
    _, nodes, shares = tree.core.paths(tree.schema.read_row(row), 1)
    return dict(sorted(zip(nodes.tolist(), shares.tolist(), strict=True)))


def explain(tree: Tree, row: Any) -> Explanation:
    """Follow one row from the root."""
    shares = reached(tree, row)
    reader = _Row(tree, row)
    passed = {tree.nodes[at].parent for at in shares}
    last = np.array([at for at in shares if at not in passed], dtype=np.intp)
    outcomes = Outcomes(tree, last)
    figures = joined("; ", evidence(tree, last, outcomes))
    endings = {
        at: ending
        for at, *ending in zip(
            last.tolist(), outcomes.predictions(), outcomes.answers(), figures, strict=True
        )
    }

    steps, leaves, lines = [], [], []
    levels = {0: 0}  # only a division indents
    conditions, cuts, _ = outline(tree, np.fromiter(shares, dtype=np.intp))
    for (at, share), condition, cut in zip(shares.items(), conditions, cuts, strict=True):
        node = tree.nodes[at]
        if node.parent is not None and condition is not None:
            parent = tree.nodes[node.parent]
            by, reason = reader.way_from(parent)
            words = reader.wording.condition(condition, cut)
            name = tree.schema.columns[condition.column].name
            steps.append(Step(node.id, name, reader.given[condition.column], words, by, share))
            level = levels[node.parent]
            levels[node.id] = level + (by == "divided")
            if by != "divided":
                lines.append((level, f"{words}  ({reason})"))
            else:
                if node.id == parent.children[0]:
                    lines.append((level, f"{reason}, so the row is divided:"))
                lines.append((level, f"- {percent(share)} as if {words}"))
        if at in endings:
            prediction, said, grounds = endings[at]
            leaves.append(Ending(at, share, prediction))
            if node.test is not None:
                lines.append((levels[at], f"{reader.has(node.test.column)}, which has no branch here"))
            part = f" for {percent(share)} of the row" if len(endings) > 1 else ""
            lines.append(
                (levels[at], f"-> {said}{part}  [{'leaf' if node.is_leaf else 'node'} {at}; {grounds}]")
            )

    answer = tree.core.predict(tree.schema.read_row(row), 1)
    blended = Outcomes(tree, answers=answer)
    verdict = f"prediction: {blended.answers()[0]}"
    probabilities: Any = None
    if tree.classes is not None:
        verdict += f"  [{blended.rates()[0]}]"
        blocks = [answer[0, output.block] for output in outputs(tree)]
        probabilities = blocks[0] if len(blocks) == 1 else blocks
    text = "\n".join([*("  " * min(level, _DEEPEST_INDENT) + line for level, line in lines), verdict])
    return Explanation(blended.predictions()[0], probabilities, tuple(steps), tuple(leaves), text)


class _Row:
    """One row's values, as the user gave them and as the tests compare them."""

    def __init__(self, tree: Tree, row: Any) -> None:
        self.wording = Wording(tree.schema)
        self._columns = tree.schema.columns
        self.given = tree.schema.row_values(row)
        self._compared = tree.schema.encode_row(row)

    def has(self, column: int) -> str:
        """Say what the row's value is."""
        name, given, value = self.wording.name(column), self.given[column], self._compared[column]
        if not math.isnan(value):
            # A time is compared in its column's unit, which may be coarser than the row's.
            is_time = self._columns[column].unit is not None
            return f"{name} is {given if is_time else self.wording.value(column, value)}"
        return f"{name} is missing" if given is None else f"{name} is {literal(given)}, not seen in training"

    def way_from(self, node: Node) -> tuple[Way, str]:
        """Say what sent the row on from an inner node."""
        assert node.test is not None
        column = node.test.column
        reason = self.has(column)
        if self._side(node.test, len(node.children)):
            return "value", reason
        if not math.isnan(self._compared[column]):
            reason += ", which no training row had here"
        for surrogate in node.surrogates:
            if side := self._side(surrogate.test):
                return "surrogate", f"{reason}; by surrogate, {self.has(surrogate.test.column)}, so {side}"
        if node.gap == "divide":
            return "divided", reason
        return "missing", f"{reason}; no surrogate could place it" if node.surrogates else reason

    def _side(self, test: Test, branches: int = 2) -> str | None:
        """Write the side of a test that the row is on, if it is on one."""
        value, cut = self._compared[test.column], cut_of(test)
        taken = (side for side in sides(test, branches) if side.admits(value, cut))
        return next((self.wording.condition(side, cut) for side in taken), None)
