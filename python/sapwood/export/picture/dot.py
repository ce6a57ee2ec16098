"""A tree in Graphviz's DOT language."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from sapwood.export.outline import down_to
from sapwood.export.picture import colours
from sapwood.export.picture.cards import Card, Deck
from sapwood.export.picture.paint import Bar, Key

if TYPE_CHECKING:
    from sapwood.tree import Tree

_BAR_LENGTH = 72
_THICKEST_EDGE = 12
_TABLE = '<table border="0" cellborder="0" cellspacing="0" cellpadding="{}">{}</table>'


def to_dot(tree: Tree, *, max_depth: int | None = None) -> str:
    """Write a graph whose nodes have the numbers of the tree's nodes."""
    deck = Deck(tree, down_to(tree, max_depth))
    footer = [" ", *map(_key, deck.keys), *map(_small, deck.notes)]
    font = f'fontname="Helvetica", fontsize=10, fontcolor="{colours.INK}"'
    lines = [
        "digraph tree {",
        f"  graph [ordering=out, ranksep=0.55, nodesep=0.2, pad=0.2, {font}, label=<{_column(footer)}>];",
        f"  node [shape=plain, {font}];",
        "  edge [arrowhead=none, headport=n];",
    ]
    for card in deck.cards():
        lines.append(f"  {card.node} [label=<{_node(card)}>];")
        if card.parent is not None:
            width, colour = max(1, _THICKEST_EDGE * card.share), colours.of_edge(card.colour)
            lines.append(f'  {card.parent} -> {card.node} [color="{colour}", penwidth={width:.1f}];')
    return "\n".join([*lines, "}", ""])


def _node(card: Card) -> str:
    """Set an edge's words above its card: Graphviz would put an edge's own label beside the wrong edge."""
    words = [_text(card.edge)] if card.edge else []
    if card.takes_gaps:
        words.append(_small("or missing"))
    outline, fill = (
        (card.colour, colours.tint(card.colour, 0.13)) if card.is_tip else (colours.OUTLINE, "white")
    )
    inside = _column([f"<b>{_text(card.title)}</b>", *map(_bar, card.bars), _small(card.figures)])
    frame = f'<table style="rounded" color="{outline}" bgcolor="{fill}" cellborder="0" cellpadding="3">'
    return _column([*words, f"{frame}<tr><td>{inside}</td></tr></table>"])


def _bar(bar: Bar) -> str:
    pieces = [(round(share * _BAR_LENGTH), colour) for share, colour in bar]
    pieces.append((_BAR_LENGTH - sum(width for width, _ in pieces), colours.TRACK))
    cells = "".join(_swatch(colour, width, 6) for width, colour in pieces if width > 0)
    # Without a fixed size the table would be stretched to the card, and its pieces drawn apart.
    size = f'fixedsize="true" width="{sum(max(width, 0) for width, _ in pieces)}" height="6"'
    return f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{cells}</tr></table>'


def _key(key: Key) -> str:
    cells = [f"<td>{key.heading} </td>"] if key.heading else []
    cells += [f"{_swatch(colour, 10, 10)}<td> {_text(name)}   </td>" for name, colour in key.classes]
    if key.ends is not None:
        scale = "".join(_swatch(colours.on_scale(step / 8), 10, 10) for step in range(9))
        cells.append(f"<td>{key.ends[0]} </td>{scale}<td> {key.ends[1]}</td>")
    return _TABLE.format(0, f"<tr>{''.join(cells)}</tr>")


def _swatch(colour: str, width: int, height: int) -> str:
    return f'<td bgcolor="{colour}" width="{width}" height="{height}" fixedsize="true"></td>'


def _column(cells: list[str]) -> str:
    return _TABLE.format(1, "".join(f"<tr><td>{cell}</td></tr>" for cell in cells))


def _small(lines: str) -> str:
    return f'<font point-size="9" color="{colours.FAINT_INK}">{_text(lines)}</font>'


def _text(lines: str) -> str:
    # Graphviz reads \N and the like as the names of graph objects, even in these labels.
    return html.escape(lines, quote=False).replace("\\", "\\\\").replace("\n", "<br/>")
