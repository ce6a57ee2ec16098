"""What every picture shows of a node: the words on its edge, a title, bars and a few figures."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sapwood.export.conditions import Condition
from sapwood.export.outcomes import Outcome, Outcomes, Vote
from sapwood.export.outline import Entry, notes, outline
from sapwood.export.picture import colours
from sapwood.export.wording import Wording, counted, percent, shortened
from sapwood.tree.nodes import Node, Threshold

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree

_LINE = 22  # characters
_LINES = 3
_OUTPUTS = 4
_SHORTEST_BAR = 0.05

Bar = list[tuple[float, str]]
"""Pieces from left to right, each with its share of the length and its colour."""


class Card(NamedTuple):
    """One node as it is drawn.

    Attributes
    ----------
    entry, outcome
        The node and its answer.
    edge : list of str
        The lines of its edge's label, without the column's name, which is the parent's title.
    takes_gaps : bool
        Whether "or missing" follows them.
    title, figures : list of str
        The lines above and below the bars.
    bars : list of Bar
        One per output.
    colour : str
        That of its answer.
    is_tip, is_folded : bool
        Whether nothing is drawn below it, and whether that hides part of the tree.
    """

    entry: Entry
    outcome: Outcome
    edge: list[str]
    takes_gaps: bool
    title: list[str]
    bars: list[Bar]
    figures: list[str]
    colour: str
    is_tip: bool
    is_folded: bool


class Key(NamedTuple):
    """One output's legend: its classes with their colours, or the two ends of its scale of values."""

    heading: str
    classes: list[tuple[str, str]]
    ends: tuple[str, str] | None


class Deck:
    """The cards of some of a tree's nodes, in preorder, with the legend and the notes that go with them."""

    def __init__(self, tree: Tree, nodes: NDArray[np.intp]) -> None:
        self.wording = Wording(tree.schema)
        self.outcomes = Outcomes(tree, limit=len(colours.CLASSES), digits=4)
        self.total_weight = tree.nodes[0].weight
        entries = list(outline(tree, nodes))
        answers = list(self.outcomes.of_nodes(nodes))
        self._branches_drawn = Counter(entry.node.parent for entry in entries)
        arrays = tree.arrays
        self._leaves_before = np.concatenate([[0], np.cumsum(arrays["column"] < 0)])
        self._ends = arrays["end"]
        self._palettes: list[dict[int, str]] = []
        self._ranges: list[tuple[float, float]] = []
        self.keys = [self._key(output, entries, answers) for output in range(min(len(answers[0]), _OUTPUTS))]
        self.cards = list(self._deal(entries, answers))
        self.notes = notes(tree)
        if any(entry.stop for entry in entries):
            self.notes.insert(0, _stop_note(entries))
        if any(entry.node.surrogates for entry in entries):
            self.notes.insert(
                0, "A row whose value is missing is placed by surrogate tests on other columns."
            )
        if len(answers[0]) > _OUTPUTS:
            self.notes.append(f"The first {_OUTPUTS} of {len(answers[0]):,} outputs are drawn.")

    def _key(self, output: int, entries: list[Entry], answers: list[Outcome]) -> Key:
        heading = f"output {output}" if len(answers[0]) > 1 else ""
        parts = [answer[output] for answer in answers]
        values = [part for part in parts if not isinstance(part, Vote)]
        if values:
            self._ranges.append((min(values), max(values)))
            return Key(heading, [], (self.outcomes.value(min(values)), self.outcomes.value(max(values))))
        labels = self.outcomes.labels[output]
        coloured = list(range(len(labels)))
        if len(labels) > len(colours.CLASSES):
            # There are too few colours, so they go to the classes that the drawn tips predict for most rows.
            won: dict[int, float] = dict.fromkeys(coloured, 0.0)
            for entry, vote in zip(entries, parts, strict=True):
                if isinstance(vote, Vote) and entry.node.id not in self._branches_drawn:
                    won[vote.winner.label] += entry.node.weight * vote.winner.probability
            coloured = sorted(sorted(won, key=lambda label: -won[label])[: len(colours.CLASSES)])
        palette = dict(zip(coloured, colours.CLASSES, strict=False))
        self._palettes.append(palette)
        classes = [(" ".join(_wrapped(labels[label])), colour) for label, colour in palette.items()]
        if others := len(labels) - len(palette):
            classes.append((counted(others, "other class", "other classes"), colours.OTHER_CLASSES))
        return Key(heading, classes, None)

    def _deal(self, entries: list[Entry], answers: list[Outcome]) -> Iterator[Card]:
        ancestors: list[Node] = []
        for entry, outcome in zip(entries, answers, strict=True):
            node, condition = entry.node, entry.condition
            del ancestors[node.depth :]
            edge = [] if condition is None else self._edge(condition, ancestors[-1])
            ancestors.append(node)
            takes_gaps = condition is not None and condition.missing and condition.has_known
            drawn = self._branches_drawn[node.id]
            shown = outcome[:_OUTPUTS]
            title = (
                self.wording.name(node.test.column) if node.test and drawn else self.outcomes.answer(shown)
            )
            figures = self._figures(node, shown, is_tip=not drawn)
            if not drawn and node.children:
                leaves = self._leaves_before[self._ends[node.id]] - self._leaves_before[node.id]
                figures.append(f"{leaves:,} leaves below")
            elif drawn < len(node.children):
                figures.append(f"{drawn:,} of {len(node.children):,} branches drawn")
            bars, colour = self._bars(shown)
            folded = drawn < len(node.children)
            yield Card(
                entry, outcome, edge, takes_gaps, _wrapped(title), bars, figures, colour, not drawn, folded
            )

    def _edge(self, condition: Condition, parent: Node) -> list[str]:
        if isinstance(parent.test, Threshold) and condition.has_known:
            column, cut = parent.test.column, parent.test.threshold
            if self.wording.is_number(column):
                cut = shortened(cut, parent.test.between)
            return _wrapped(f"{'≤' if condition.low is None else '>'} {self.wording.value(column, cut)}")
        if not condition.codes:
            return _wrapped(self.wording.condition(condition))
        names = self.wording.categories(condition)
        return _packed([f"all but {names[0]}", *names[1:]] if condition.negated else names)

    def _figures(self, node: Node, outcome: Outcome, *, is_tip: bool) -> list[str]:
        rows, *weight = self.outcomes.size(node)
        votes = [part for part in outcome if isinstance(part, Vote)]
        if not votes:
            answer = self.outcomes.spread(node) if is_tip else self.outcomes.centre(outcome)
            return [*_wrapped(answer), rows, *weight]
        confidence = " / ".join(percent(vote.winner.probability) for vote in votes)
        if self.outcomes.reweighted:
            lists = self.outcomes.rate_lists(outcome, observed=True)
            observed = [line for rates in lists for line in _packed(rates)]
            return [*([f"{confidence} weighted"] if is_tip else []), f"{rows}, observed:", *observed]
        if not is_tip:
            return [rows, *weight]
        return [f"{confidence} of {rows}"] if len(votes) == 1 and not weight else [confidence, rows, *weight]

    def _bars(self, outcome: Outcome) -> tuple[list[Bar], str]:
        bars, answers = [], []
        for output, part in enumerate(outcome):
            if isinstance(part, Vote):
                palette = self._palettes[output]
                bar = [
                    (rate.probability, palette[rate.label]) for rate in part.rates if rate.label in palette
                ]
                rest = 1 - sum(share for share, _ in bar)
                bars.append([*bar, (rest, colours.OTHER_CLASSES)] if rest > 1e-9 else bar)
                answers.append(palette.get(part.winner.label, colours.OTHER_CLASSES))
            else:
                low, high = self._ranges[output]
                position = (part / 2 - low / 2) / (high / 2 - low / 2) if high / 2 > low / 2 else 0.5
                answers.append(colours.on_scale(position))
                bars.append([(_SHORTEST_BAR + (1 - _SHORTEST_BAR) * position, answers[-1])])
        return bars, answers[0]


def _stop_note(entries: list[Entry]) -> str:
    if any(entry.stop and entry.stop.missing for entry in entries):
        return "A row that fits no branch, as when its value is missing, gets the answer of that node."
    return "A category that has no branch at a node gets the answer of that node."


def _wrapped(text: str) -> list[str]:
    """Break a long name between words, and cut one that would fill a picture."""
    if len(text) <= _LINE + 8:
        return [text]
    lines = textwrap.wrap(text, _LINE + 8, break_on_hyphens=False) or [text[:_LINE]]
    return lines if len(lines) <= _LINES else [*lines[: _LINES - 1], lines[_LINES - 1] + "…"]


def _packed(items: list[str]) -> list[str]:
    """Set a list in a few short lines, and count what does not fit."""
    lines = _wrapped(items[0])
    for done, item in enumerate(items[1:], start=1):
        if len(lines[-1]) + len(item) + 2 <= _LINE:
            lines[-1] += f", {item}"
        elif len(lines) < _LINES or done == len(items) - 1:
            lines[-1] += ","
            lines += _wrapped(item)
        else:
            return [*lines, f"and {len(items) - done:,} more"]
    return lines
