"""A tree in Graphviz's DOT language."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from sapwood.export.outline import down_to
from sapwood.export.picture import colours
from sapwood.export.picture.cards import Bar, Card, Deck, Key

if TYPE_CHECKING:
    from sapwood.tree import Tree

_BAR_LENGTH = 72
_THICKEST_EDGE = 12
_TABLE = '<table border="0" cellborder="0" cellspacing="0" cellpadding="{}">{}</table>'


def to_dot(tree: Tree, *, max_depth: int | None = None) -> str:
    """Write a graph whose nodes have the numbers of the tree's nodes."""
    deck = Deck(tree, down_to(tree, max_depth))
    footer = [_key(key) for key in deck.keys] + [_small([note]) for note in deck.notes]
    lines = [
        "digraph tree {",
        f'  graph [ordering=out, ranksep=0.35, nodesep=0.25, pad=0.2, fontname="Helvetica", fontsize=10, '
        f"label=<{_column([' ', *footer])}>];",
        f'  node [shape=box, style="rounded,filled", margin="0.12,0.07", fontname="Helvetica", fontsize=11, '
        f'fontcolor="{colours.INK}"];',
        f'  edge [arrowhead=none, tailport=s, headport=n, fontname="Helvetica", fontsize=10, fontcolor="{colours.INK}"];',
    ]
    for card in deck.cards:
        node = card.entry.node
        lines.append(f"  {node.id} [{_node(card)}];")
        if node.parent is not None:
            label = [_text(card.edge), *([_small(["or missing"])] if card.takes_gaps else [])]
            width = max(1, _THICKEST_EDGE * node.weight / deck.total_weight)
            look = f'color="{colours.of_edge(card.colour)}", penwidth={width:.1f}'
            padded = _TABLE.format(
                0, "".join(f'<tr><td width="{width + 4:.0f}"></td><td>{cell}</td></tr>' for cell in label)
            )
            lines.append(f"  {node.parent} -> {node.id} [label=<{padded}>, {look}];")
    return "\n".join([*lines, "}", ""])


def _node(card: Card) -> str:
    label = _column([f"<b>{_text(card.title)}</b>", *map(_bar, card.bars), _small(card.figures)])
    if not card.is_tip:
        return f'label=<{label}>, color="{colours.OUTLINE}", fillcolor="white"'
    border = ", peripheries=2" if card.is_folded else ""
    return f'label=<{label}>, color="{card.colour}", fillcolor="{colours.tint(card.colour, 0.13)}"{border}'


def _bar(bar: Bar) -> str:
    pieces = [(round(share * _BAR_LENGTH), colour) for share, colour in bar]
    pieces.append((_BAR_LENGTH - sum(width for width, _ in pieces), colours.TRACK))
    cells = "".join(_swatch(colour, width, 6) for width, colour in pieces if width > 0)
    return _row(cells)


def _key(key: Key) -> str:
    cells = [f"<td>{key.heading} </td>"] if key.heading else []
    cells += [f"{_swatch(colour, 10, 10)}<td> {_text([name])}   </td>" for name, colour in key.classes]
    if key.ends is not None:
        scale = "".join(_swatch(colours.on_scale(step / 19), 5, 10) for step in range(20))
        cells.append(f"<td>{key.ends[0]} </td>{scale}<td> {key.ends[1]}</td>")
    return _row("".join(cells))


def _swatch(colour: str, width: int, height: int) -> str:
    return f'<td bgcolor="{colour}" width="{width}" height="{height}" fixedsize="true"></td>'


def _row(cells: str) -> str:
    # A table fills the cell that holds it, so empty cells at both ends take up what it does not need.
    return _TABLE.format(0, f"<tr><td></td>{cells}<td></td></tr>")


def _column(cells: list[str]) -> str:
    return _TABLE.format(1, "".join(f"<tr><td>{cell}</td></tr>" for cell in cells))


def _small(lines: list[str]) -> str:
    return f'<font point-size="9" color="{colours.FAINT_INK}">{_text(lines)}</font>'


def _text(lines: list[str]) -> str:
    # Graphviz reads \N and the like as the names of graph objects, even in these labels.
    return "<br/>".join(html.escape(line, quote=False).replace("\\", "\\\\") for line in lines)
