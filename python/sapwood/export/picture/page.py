"""A tree as one web page that needs nothing else. `page.js` draws it from the data that is written here."""

from __future__ import annotations

import html
import json
from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from string import Template
from typing import TYPE_CHECKING, Any

from sapwood.export.evidence import evidence
from sapwood.export.outline import down_to
from sapwood.export.picture import colours
from sapwood.export.picture.cards import Deck
from sapwood.export.picture.paint import to_decimals
from sapwood.export.wording import each

if TYPE_CHECKING:
    from sapwood.tree import Tree

_NODES_AT_ONCE = 500


def to_html(tree: Tree, *, title: str = "Decision tree") -> str:
    """Write the page. Users' text stands only in escaped JSON, never in a script."""
    deck = Deck(tree, down_to(tree, None))
    legend = {"keys": [key._asdict() for key in deck.keys], "scale": colours.SCALE, "notes": deck.notes}
    nodes = _nodes(tree, deck)
    # Escaping copies a text several times, so it takes pieces that stay in the processor's cache.
    pieces = [_members(some) for some in iter(lambda: list(islice(nodes, _NODES_AT_ONCE)), [])]
    folder = files(__package__)
    return Template((folder / "page.html").read_text("ascii")).substitute(
        title=_ascii(html.escape(title)),
        style=(folder / "page.css").read_text("ascii"),
        script=(folder / "page.js").read_text("ascii"),
        data=f'{{"nodes":[{",".join(pieces)}],{_members(legend)}}}',
    )


def _members(data: object) -> str:
    """Write a list or a mapping as escaped JSON, without its outer brackets."""
    text = json.dumps(data, ensure_ascii=False, check_circular=False, separators=(",", ":"))
    return _ascii(html.escape(text[1:-1], quote=False))


def _ascii(markup: str) -> str:
    return markup.encode("ascii", "xmlcharrefreplace").decode("ascii")


def _nodes(tree: Tree, deck: Deck) -> Iterator[tuple[Any, ...]]:
    """Give each node's fields in the order in which `page.js` reads them.

    They are tuples throughout, which the garbage collector stops watching, as it cannot lists.
    """
    wording, (conditions, cuts, stops) = deck.wording, deck.outline
    remarks: list[tuple[str, ...]] = [
        (f"A row stops here if {wording.condition(stop)}.",) if stop else () for stop in stops
    ]
    for node in tree.arrays["surrogates"].nonzero()[0].tolist():
        remarks[node] = (wording.surrogates(tree.nodes[node]), *remarks[node])
    impurities = each("impurity {:.4g}".format, tree.arrays["impurity"])
    return zip(
        deck.parents,
        to_decimals(deck.shares, 4),
        deck.colours,
        deck.edges,
        map(int, deck.takes_gaps),
        deck.titles,
        deck.bars(decimals=3),
        deck.figures,
        [way and wording.condition(way, cut) for way, cut in zip(conditions, cuts, strict=True)],
        deck.outcomes.answers(),
        zip(*evidence(tree, down_to(tree, None), deck.outcomes), impurities, strict=True),
        remarks,
        strict=True,
    )
