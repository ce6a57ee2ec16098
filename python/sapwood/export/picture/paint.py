"""How answers are coloured: for each output, a key, and a bar and a colour for each node."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sapwood.export.outcomes import Outcomes, Votes, spans
from sapwood.export.picture import colours
from sapwood.export.picture.labels import wrapped
from sapwood.export.wording import counted, each

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SHORTEST_BAR = 0.05

type Bar = tuple[tuple[float, str], ...]
"""Pieces from left to right, each with its share of the length and its colour."""


class Key(NamedTuple):
    """One output's legend: its classes with their colours, or the two ends of its scale of values."""

    heading: str
    classes: list[tuple[str, str]]
    ends: tuple[str, str] | None


class Paint(NamedTuple):
    """One output's key, the colour of each node's answer, and the pieces of one node's bar after another."""

    key: Key
    answers: list[str]
    piece_counts: NDArray[np.intp]
    piece_shares: NDArray[np.float64]
    piece_colours: list[str]

    def bars(self, decimals: int | None = None) -> list[Bar]:
        """Give each node's bar."""
        shares = self.piece_shares.tolist() if decimals is None else to_decimals(self.piece_shares, decimals)
        pieces = tuple(zip(shares, self.piece_colours, strict=True))
        return [pieces[start:end] for start, end in spans(self.piece_counts)]


def paint(outcomes: Outcomes, output: int, heading: str, tip_weights: NDArray[np.float64]) -> Paint:
    """Colour one output. `tip_weights` has the weight of each node that nothing is drawn below, else 0."""
    if outcomes.votes:
        return _by_class(outcomes.votes[output], outcomes.labels[output], heading, tip_weights)
    values = outcomes.values[output]
    low, high = float(values.min()), float(values.max())
    span = high / 2 - low / 2
    positions = (values / 2 - low / 2) / span if span > 0 else np.full(len(values), 0.5)
    shades = each(colours.on_scale, np.array(to_decimals(positions, 2)))
    key = Key(heading, [], (outcomes.value(low), outcomes.value(high)))
    lengths = _SHORTEST_BAR + (1 - _SHORTEST_BAR) * positions
    return Paint(key, shades, np.ones(len(values), np.intp), lengths, shades)


def to_decimals(shares: NDArray[np.float64], decimals: int) -> list[float]:
    """Round shares as `round` does. NumPy's rounding is quicker, but may go the other way at a near tie."""
    rounded = shares.round(decimals)
    close = np.abs(shares * 10**decimals % 1 - 0.5) < 1e-6
    rounded[close] = each(lambda share: round(share, decimals), shares[close])
    return list(rounded.tolist())


def _by_class(votes: Votes, labels: list[str], heading: str, tip_weights: NDArray[np.float64]) -> Paint:
    # If there are too few colours, they go to the classes that the drawn tips predict for most rows.
    won = np.bincount(votes.winners.label, tip_weights * votes.winners.probability, len(labels))
    coloured = np.sort(np.argsort(-won, kind="stable")[: len(colours.CLASSES)])
    palette = np.full(len(labels), colours.OTHER_CLASSES, object)
    palette[coloured] = colours.CLASSES[: len(coloured)]
    classes = [(wrapped(labels[at]).replace("\n", " "), palette[at]) for at in coloured.tolist()]
    if others := len(labels) - len(coloured):
        classes.append((counted(others, "other class", "other classes"), colours.OTHER_CLASSES))

    # A bar has a piece for each coloured class, and then a grey one for whatever is left.
    size, shown = len(votes.counts), np.isin(votes.rates.label, coloured)
    nodes, shares = np.repeat(np.arange(size), votes.counts)[shown], votes.rates.probability[shown]
    rests = 1.0 - np.bincount(nodes, shares, size)
    with_rest = np.flatnonzero(rests > 1e-9)
    places = np.searchsorted(nodes, with_rest, side="right")
    return Paint(
        Key(heading, classes, None),
        palette[votes.winners.label].tolist(),
        np.bincount(np.append(nodes, with_rest), minlength=size),
        np.insert(shares, places, rests[with_rest]),
        np.insert(palette[votes.rates.label[shown]], places, colours.OTHER_CLASSES).tolist(),
    )
