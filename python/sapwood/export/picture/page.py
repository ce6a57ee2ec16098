"""A tree as one web page that needs nothing else. `page.js` draws it from the data that is written here."""

from __future__ import annotations

import html
import json
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

from sapwood.export.outline import down_to
from sapwood.export.picture import colours
from sapwood.export.picture.cards import Card, Deck

if TYPE_CHECKING:
    from sapwood.tree import Tree


def to_html(tree: Tree, *, title: str = "Decision tree") -> str:
    """Write the page. Users' text stands only in escaped JSON, never in a script."""
    deck = Deck(tree, down_to(tree, None))
    data = {
        "nodes": [_node(deck, card) for card in deck.cards],
        "keys": [key._asdict() for key in deck.keys],
        "scale": colours.SCALE,
        "notes": deck.notes,
    }
    folder = files(__package__)
    page = Template((folder / "page.html").read_text("ascii")).substitute(
        title=html.escape(title),
        style=(folder / "page.css").read_text("ascii"),
        script=(folder / "page.js").read_text("ascii"),
        data=html.escape(json.dumps(data, ensure_ascii=False, separators=(",", ":")), quote=False),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode("ascii")


def _node(deck: Deck, card: Card) -> list[Any]:
    """List a node's fields in the order in which `page.js` reads them."""
    node, condition, stop = card.entry
    remarks = [deck.wording.surrogates(node)] if node.surrogates else []
    if stop is not None:
        remarks.append(f"A row stops here if {deck.wording.condition(stop)}.")
    return [
        node.parent,
        round(node.weight / deck.total_weight, 4),
        card.colour,
        " ".join(card.edge),
        int(card.takes_gaps),
        " ".join(card.title),
        [[(round(share, 3), colour) for share, colour in bar] for bar in card.bars],
        "; ".join(card.figures),
        None if condition is None else deck.wording.condition(condition),
        deck.outcomes.answer(card.outcome),
        [*deck.outcomes.evidence(node, card.outcome), f"impurity {node.impurity:.4g}"],
        remarks,
    ]
