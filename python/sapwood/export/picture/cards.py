"""What every picture shows of a node: the words on its edge, a title, bars and a few figures."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sapwood.export.conditions import Condition
from sapwood.export.evidence import centre, row_counts, sizes, spreads
from sapwood.export.outcomes import Outcomes
from sapwood.export.outline import notes, outline
from sapwood.export.picture import colours
from sapwood.export.picture.labels import packed, shortened, wrapped
from sapwood.export.picture.paint import Bar, paint
from sapwood.export.wording import Wording, number
from sapwood.tree.listing import LEAF, THRESHOLD

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree

_OUTPUTS = 4


class Card(NamedTuple):
    """One node as it is drawn. Its texts may have several lines.

    Attributes
    ----------
    node, parent, depth : int
        The root's parent is None.
    share : float
        Of the root's weight.
    edge : str
        Its edge's label, without the column's name, which is the parent's title.
    takes_gaps : bool
        Whether "or missing" follows that.
    title, figures : str
        What stands above and below the bars.
    bars : tuple of Bar
        One per output.
    colour : str
        That of its answer.
    is_tip, is_folded : bool
        Whether nothing is drawn below it, and whether part of the tree below it is hidden.
    """

    node: int
    parent: int | None
    depth: int
    share: float
    edge: str
    takes_gaps: bool
    title: str
    figures: str
    bars: tuple[Bar, ...]
    colour: str
    is_tip: bool
    is_folded: bool


class Deck:
    """The cards of some of a tree's nodes, in preorder, with the legend and the notes that go with them.

    It holds a list for each field of `Card`, since a page may have 100,000 of them.
    """

    def __init__(self, tree: Tree, nodes: NDArray[np.intp]) -> None:
        self._tree, self._nodes, arrays = tree, nodes, tree.arrays
        self.wording = Wording(tree.schema)
        self.outline = outline(tree, nodes)
        self.outcomes = Outcomes(tree, nodes, limit=len(colours.CLASSES), digits=4)
        self._drawn = np.bincount(arrays["parent"][nodes[1:]], minlength=tree.node_count)[nodes]
        self._is_folded = self._drawn < arrays["branches"][nodes]
        tip_weights = np.where(self._drawn, 0, arrays["weight"][nodes])
        self._paints = [
            paint(self.outcomes, output, f"output {output}" if tree.n_outputs > 1 else "", tip_weights)
            for output in range(min(tree.n_outputs, _OUTPUTS))
        ]
        self.keys = [output.key for output in self._paints]
        self.colours = self._paints[0].answers
        self.parents = [None, *arrays["parent"][nodes[1:]].tolist()]
        self.shares = arrays["weight"][nodes] / arrays["weight"][0]
        self.edges = self._edges()
        self.takes_gaps = [bool(way and way.missing and way.has_known) for way in self.outline.conditions]
        answers = self.outcomes.answers(_OUTPUTS)
        self.titles = [
            wrapped(self.wording.name(column) if drawn else answer)
            for column, drawn, answer in zip(
                arrays["column"][nodes].tolist(), self._drawn.tolist(), answers, strict=True
            )
        ]
        self.figures = self._figures(answers)
        self._say_what_is_folded()
        self.notes = list(self._notes())

    def bars(self, decimals: int | None = None) -> Iterator[tuple[Bar, ...]]:
        """Give each node's bars."""
        return zip(*(output.bars(decimals) for output in self._paints), strict=True)

    def cards(self) -> Iterator[Card]:
        """Deal the cards."""
        place = self._nodes.tolist(), self.parents, self._tree.arrays["depth"][self._nodes].tolist()
        words = self.edges, self.takes_gaps, self.titles, self.figures
        looks = self.bars(), self.colours, (self._drawn == 0).tolist(), self._is_folded.tolist()
        return map(Card._make, zip(*place, self.shares.tolist(), *words, *looks, strict=True))

    def _edges(self) -> list[str]:
        arrays, wording, columns = self._tree.arrays, self.wording, self._tree.schema.columns
        cutting = self._nodes[(arrays["rule"][self._nodes] == THRESHOLD) & (self._drawn > 0)]
        fields = (arrays[name][cutting].tolist() for name in ("column", "threshold", "below", "above"))
        cuts: dict[int | None, str] = {
            node: number(shortened(cut, below, above))
            if columns[column].kind == "number"
            else wording.value(column, cut)
            for node, column, cut, below, above in zip(cutting.tolist(), *fields, strict=True)
        }

        @lru_cache(maxsize=4096)
        def without_cut(condition: Condition | None) -> str:
            if condition is None:
                return ""
            if not condition.codes:
                return wrapped(wording.condition(condition))
            names = wording.categories(condition)
            return packed([f"all but {names[0]}", *names[1:]] if condition.negated else names)

        return [
            wrapped(f"{'>' if way.above else '≤'} {cuts[parent]}")
            if way and (way.above or way.up_to)
            else without_cut(way)
            for way, parent in zip(self.outline.conditions, self.parents, strict=True)
        ]

    def _figures(self, answers: list[str]) -> list[str]:
        tree, nodes, outcomes = self._tree, self._nodes, self.outcomes
        tips = np.flatnonzero(self._drawn == 0)
        if not outcomes.votes:
            name = centre(tree)
            firsts = [f"{name} {answer}" for answer in answers]
            for at, spread in zip(tips.tolist(), spreads(tree, nodes[tips]), strict=True):
                firsts[at] = spread
            return list(map("{}\n{}".format, map(wrapped, firsts), sizes(tree, nodes, "\n"), strict=True))
        confidences = outcomes.confidences(_OUTPUTS)
        if outcomes.reweighted:
            observed = map(packed, outcomes.rate_lists(0, observed=True))
            figures = list(map("{}, observed:\n{}".format, row_counts(tree, nodes), observed, strict=True))
        else:
            figures = sizes(tree, nodes, "\n")
        for at in tips.tolist():
            fits_one_line = len(outcomes.votes) == 1 and "\n" not in figures[at]
            link = " weighted\n" if outcomes.reweighted else " of " if fits_one_line else "\n"
            figures[at] = confidences[at] + link + figures[at]
        return figures

    def _say_what_is_folded(self) -> None:
        arrays = self._tree.arrays
        leaves_before = np.concatenate([[0], np.cumsum(arrays["rule"] == LEAF)])
        for at in np.flatnonzero(self._is_folded).tolist():
            node = self._nodes[at]
            if self._drawn[at]:
                self.figures[at] += f"\n{self._drawn[at]:,} of {arrays['branches'][node]:,} branches drawn"
            else:
                leaves = leaves_before[arrays["end"][node]] - leaves_before[node]
                self.figures[at] += f"\n{leaves:,} leaves below"

    def _notes(self) -> Iterator[str]:
        tree, stops = self._tree, [stop for stop in self.outline.stops if stop]
        if tree.arrays["surrogates"][self._nodes].any():
            yield "A row whose value is missing is placed by surrogate tests on other columns."
        if any(stop.missing for stop in stops):
            yield "A row that fits no branch, as when its value is missing, gets the answer of that node."
        elif stops:
            yield "A category that has no branch at a node gets the answer of that node."
        yield from notes(tree)
        if tree.n_outputs > _OUTPUTS:
            yield f"The first {_OUTPUTS} of {tree.n_outputs:,} outputs are drawn."
