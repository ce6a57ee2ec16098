"""A tree as a Matplotlib figure that is sized to it.

Each level has a band for its cards and their edge labels. Edges bend only between the bands, so no edge
crosses text, and the tidy layout keeps the cards of a level apart.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

from sapwood.export.explain import reached
from sapwood.export.picture import colours
from sapwood.export.picture.cards import Card, Deck
from sapwood.export.picture.fonts import families_for
from sapwood.export.picture.layout import tidy
from sapwood.export.picture.legend import draw_heading, draw_notes
from sapwood.export.picture.selection import nodes_to_draw
from sapwood.export.picture.sheet import Box, Point, Sheet, Style
from sapwood.export.wording import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from sapwood.tree import Tree

_WHOLE_UP_TO, _TIPS_OF_A_LARGER_TREE = 64, 24  # leaves

_TITLE = Style(10, colours.INK, "bold")
_FIGURE = Style(8, colours.FAINT_INK)
_EDGE = Style(9, colours.INK)
_EDGE_ASIDE = Style(7.5, colours.FAINT_INK)

# Lengths are in points.
_MARGIN = 16
_PADDING = 6
_NARROWEST_CARD = 62
_BAR, _BAR_GAP = 6, 2.5
_LABEL_GAP = 3
_THINNEST_EDGE, _THICKEST_EDGE = 1.0, 16
_NARROWEST_SHEET = 300
_PAGE_SHAPE = 1.3  # width over height

type Line = tuple[str, Style]


class _Size(NamedTuple):
    width: float
    height: float


class _Band(NamedTuple):
    """Where a level's labels start, where its cards start, and where it ends."""

    labels: float
    cards: float
    end: float


class _Arrangement(NamedTuple):
    """Where everything lies: `across` runs within a level, and "along" from the root to the leaves."""

    down: bool
    across: list[float]
    bands: list[_Band]
    size: _Size
    origin: Point = (0, 0)

    @property
    def crowding(self) -> float:
        """How far it must shrink to fit a page. Readers expect down, so right has to be clearly better."""
        return max(self.size.width / _PAGE_SHAPE, self.size.height) * (1 if self.down else 1.25)

    def point(self, across: float, along: float) -> Point:
        x, y = (across, along) if self.down else (along, across)
        return self.origin[0] + x, self.origin[1] + y

    def box(self, at: int, along: float, size: _Size) -> Box:
        breadth = size.width if self.down else size.height
        return Box(*self.point(self.across[at] - breadth / 2, along), *size)


def plot(
    tree: Tree,
    *,
    max_depth: int | None = None,
    highlight: Any = None,
    direction: str = "auto",
    title: str | None = None,
    ax: Axes | None = None,
    tips: int | None = None,
) -> Figure:
    """Draw a tree, or as much of it as has so many `tips`."""
    if direction not in ("auto", "down", "right"):
        raise ValueError(f"direction must be 'auto', 'down' or 'right', not {direction!r}.")
    shares = {} if highlight is None else reached(tree, highlight)
    tips = tips or (_WHOLE_UP_TO if tree.n_leaves <= _WHOLE_UP_TO else _TIPS_OF_A_LARGER_TREE)
    deck = Deck(tree, nodes_to_draw(tree, max_depth, tips, shares))
    texts = [text.replace("\n", " ") for text in (*deck.edges, *deck.titles, *deck.figures)]
    sheet = Sheet(
        families_for([*texts, *(name for key in deck.keys for name, _ in key.classes), title or ""])
    )
    drawing = _Drawing(sheet, list(deck.cards()), shares)

    choices = [drawing.arrange(down=way == "down") for way in ("down", "right") if direction in (way, "auto")]
    best = min(choices, key=lambda choice: choice.crowding)
    width = max(best.size.width, _NARROWEST_SHEET)
    top = draw_heading(sheet, Box(_MARGIN, _MARGIN, width, 0), title, deck.keys)
    drawing.draw(best._replace(origin=(_MARGIN + (width - best.size.width) / 2, top)))
    bottom = draw_notes(sheet, Box(_MARGIN, top + best.size.height, width, 0), deck.notes)
    return sheet.figure(width + 2 * _MARGIN, bottom + _MARGIN, ax)


def _lines(text: str, style: Style) -> list[Line]:
    return [(line, style) for line in text.splitlines()]


class _Drawing:
    """The cards of a deck, measured. `shares` holds a highlighted row's share at the nodes it reaches."""

    def __init__(self, sheet: Sheet, cards: list[Card], shares: dict[int, float]) -> None:
        self._sheet, self._cards, self._shares = sheet, cards, shares
        places = {card.node: place for place, card in enumerate(cards)}
        self._parents = [None if card.parent is None else places[card.parent] for card in cards]
        self._depths = [card.depth for card in cards]
        self._thickness = [max(_THINNEST_EDGE, _THICKEST_EDGE * card.share) for card in cards]
        self._labels = [self._label(card) for card in cards]
        self._label_sizes = [self._measure(lines) for lines in self._labels]
        self._card_sizes = [self._card_size(card) for card in cards]

    def arrange(self, *, down: bool) -> _Arrangement:
        """Lay the tree out downwards or to the right."""
        broad, long = (0, 1) if down else (1, 0)
        breadths = [max(a[broad], b[broad]) for a, b in zip(self._label_sizes, self._card_sizes, strict=True)]
        across = tidy(self._parents, breadths, gap=12 if down else 8)
        levels = defaultdict(list)
        for place, depth in enumerate(self._depths):
            levels[depth].append(place)
        bands: list[_Band] = []
        end = 0.0
        for places in levels.values():
            start = cards = end
            if bands:
                sideways = max(abs(across[at] - across[self._parents[at] or 0]) for at in places)
                start += min(20 + 0.06 * sideways, 64) + max(self._thickness[at] for at in places)
                cards = start + max(self._label_sizes[at][long] for at in places) + 2 * _LABEL_GAP
            end = cards + max(self._card_sizes[at][long] for at in places)
            bands.append(_Band(start, cards, end))
        breadth = max(centre + each / 2 for centre, each in zip(across, breadths, strict=True))
        return _Arrangement(down, across, bands, _Size(breadth, end) if down else _Size(end, breadth))

    def draw(self, plan: _Arrangement) -> None:
        """Draw the edges with their labels, and then the cards."""
        long = 1 if plan.down else 0
        exits = self._exits(plan)
        for at, (card, parent) in enumerate(zip(self._cards, self._parents, strict=True)):
            if parent is None:
                continue
            above, band = plan.bands[self._depths[parent]], plan.bands[self._depths[at]]
            label = band.cards - _LABEL_GAP - self._label_sizes[at][long]
            # A thick edge runs straight for a while at each end, or its ends would look torn.
            bend, straight = above.end + self._thickness[at] / 3, band.labels - self._thickness[at] / 2
            pull = 0.75 * (straight - bend)
            exit_at, lane = exits[at]
            leaving = (above.cards + self._card_sizes[parent][long], bend, bend + pull + lane)
            arriving = (straight - pull + lane, straight, label - _LABEL_GAP)
            points = [plan.point(exit_at, along) for along in leaving]
            points += [plan.point(plan.across[at], along) for along in arriving]
            colour = colours.of_edge(card.colour)
            if self._shares:
                colour = card.colour if self._is_lit(card) else colours.tint(colour, 0.35)
            self._sheet.curve(points, colour, self._thickness[at])
            self._write(plan.box(at, label, self._label_sizes[at]), self._labels[at], card)
        for at, card in enumerate(self._cards):
            self._draw_card(card, plan.box(at, plan.bands[self._depths[at]].cards, self._card_sizes[at]))

    def _exits(self, arrangement: _Arrangement) -> dict[int, tuple[float, float]]:
        """Let a node's edges leave it side by side, as a stream divides.

        Each gets its place across, and how much later it turns, so that those which turn one way stay apart.
        """
        children = defaultdict(list)
        for at, parent in enumerate(self._parents):
            if parent is not None:
                children[parent].append(at)
        exits = {}
        for parent, places in children.items():
            total = sum(self._thickness[at] for at in places)
            squeeze = min(1, 1.5 * _THICKEST_EDGE / total)
            done = -total / 2
            centre = arrangement.across[parent]
            turning: dict[bool, dict[int, float]] = defaultdict(dict)
            for at in places:
                turning[arrangement.across[at] < centre][at] = squeeze * (done + self._thickness[at] / 2)
                done += self._thickness[at]
            for backwards, offsets in turning.items():
                middle = (min(offsets.values()) + max(offsets.values())) / 2
                for at, offset in offsets.items():
                    exits[at] = centre + offset, (offset - middle) * (1 if backwards else -1)
        return exits

    def _draw_card(self, card: Card, box: Box) -> None:
        lit = self._is_lit(card)
        strength = 1 if lit else 0.35
        fill = colours.tint(card.colour, 0.13 * strength) if card.is_tip else "#ffffff"
        outline = colours.tint(card.colour if card.is_tip else colours.OUTLINE, strength)
        if card.is_folded:
            self._sheet.panel(box._replace(x=box.x + 3, y=box.y + 3), "#ffffff", outline, 0.7)
        if self._shares and lit:
            self._sheet.panel(box, fill, colours.INK, 1.6)
        else:
            self._sheet.panel(box, fill, outline, 0.9)
        y = self._write(box._replace(y=box.y + _PADDING - 2), _lines(card.title, _TITLE), card)
        length = box.width - 2 * _PADDING
        for bar in card.bars:
            x, y = box.x + _PADDING, y + _BAR_GAP
            self._sheet.rectangle(
                Box(x, y, length, _BAR), colours.blend(fill, colours.OUTLINE, 0.4 * strength)
            )
            for share, colour in bar:
                self._sheet.rectangle(Box(x, y, share * length, _BAR), colours.tint(colour, strength))
                x += share * length
            y += _BAR
        self._write(box._replace(y=y + _BAR_GAP), _lines(card.figures, _FIGURE), card)

    def _write(self, box: Box, lines: list[Line], card: Card) -> float:
        y = box.y
        for text, style in lines:
            self._sheet.text(
                (box.x + box.width / 2, y), text, style, opacity=1 if self._is_lit(card) else 0.45
            )
            y += style.height
        return y

    def _is_lit(self, card: Card) -> bool:
        return not self._shares or card.node in self._shares

    def _label(self, card: Card) -> list[Line]:
        lines = _lines(card.edge, _EDGE)
        if card.takes_gaps:
            lines.append(("or missing", _EDGE_ASIDE))
        share = self._shares.get(card.node, 1)
        if share < 1:
            lines.append(
                (f"{percent(share)} of the row", _EDGE_ASIDE._replace(colour=colours.INK, weight="bold"))
            )
        return lines

    def _measure(self, lines: list[Line]) -> _Size:
        width = max((self._sheet.width(text, style) for text, style in lines), default=0)
        return _Size(width, sum(style.height for _, style in lines))

    def _card_size(self, card: Card) -> _Size:
        text = self._measure(_lines(card.title, _TITLE) + _lines(card.figures, _FIGURE))
        bars = len(card.bars) * (_BAR + _BAR_GAP) + _BAR_GAP
        return _Size(max(text.width + 2 * _PADDING, _NARROWEST_CARD), text.height + bars + 2 * _PADDING - 4)
