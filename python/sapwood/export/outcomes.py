"""What some nodes predict, as figures and in words. Everything is a list with an entry per node."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sapwood.export.results import batches, likeliest, outputs
from sapwood.export.wording import each, joined, literal, percent, rounded

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from sapwood.tree import Tree

_CLASSES_IN_WORDS = 4


class Rates(NamedTuple):
    """Classes, by their places in `classes_`, with their probabilities and shares before class weights."""

    label: NDArray[np.intp]
    probability: NDArray[np.float64]
    observed: NDArray[np.float64]


class Votes(NamedTuple):
    """One output of a classifier's answers.

    Attributes
    ----------
    winners : Rates
        Each answer's predicted class.
    rates : Rates
        The likeliest classes of one answer after another, each answer's in class order.
    counts, others : ndarray
        How many of `rates` each answer has, and how many more of its classes have weight.
    """

    winners: Rates
    rates: Rates
    counts: NDArray[np.intp]
    others: NDArray[np.intp]


class Outcomes:
    """Reads answers and words them. Only the `limit` likeliest classes of an answer are kept.

    `nodes` are the nodes that give the answers, unless the `answers` themselves are given.
    """

    def __init__(
        self,
        tree: Tree,
        nodes: ArrayLike = (),
        *,
        answers: NDArray[np.float64] | None = None,
        limit: int = _CLASSES_IN_WORDS,
        digits: int = 6,
    ) -> None:
        self._tree = tree
        self._digits = min(15, digits + _digits_of_offset(tree))
        self.labels = [[literal(label) for label in classes.tolist()] for classes in tree.classes or ()]
        # With several outputs a row's weight is a product over its classes, which a node's sums cannot undo.
        self.reweighted = tree.class_weight is not None and tree.n_outputs == 1
        given = [(answers, answers)] if answers is not None else map(self._read, batches(tree, nodes))
        self.values: list[NDArray[np.float64]] = []
        self.votes: list[Votes] = []
        if tree.classes is None:
            self.values = list(np.concatenate([values for values, _ in given]).T)
            return
        blocks = [output.block for output in outputs(tree)]
        parts = [
            [_votes(shares[:, at], observed[:, at], limit, tree.class_tolerance) for at in blocks]
            for shares, observed in given
        ]
        self.votes = [_end_to_end(of_output) for of_output in zip(*parts, strict=True)]

    def _read(self, nodes: NDArray[np.intp]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give the nodes' answers, and what they would be without class weights."""
        tree = self._tree
        answers = tree.answers(nodes)
        if tree.class_weight is None or not self.reweighted:
            return answers, answers
        (factors,) = tree.class_weight
        weights = tree.core.class_weights(nodes)
        weights /= np.where(factors > 0, factors, 1)
        return answers, weights / weights.sum(axis=1, keepdims=True)

    def predictions(self) -> list[Any]:
        """Give what `predict` would: classes or values, or tuples of them for several outputs."""
        classes = zip(self._tree.classes or (), self.votes, strict=True)
        return per_answer(self.values or [labels[votes.winners.label] for labels, votes in classes])

    def answers(self, most_outputs: int | None = None) -> list[str]:
        """Write the predictions."""
        texts = self._answers_by_output[:most_outputs]
        return texts[0] if len(texts) == 1 else [f"({text})" for text in joined(", ", texts)]

    @cached_property
    def _answers_by_output(self) -> list[list[str]]:
        return [each(self.value, values) for values in self.values] or [
            each(labels.__getitem__, votes.winners.label)
            for labels, votes in zip(self.labels, self.votes, strict=True)
        ]

    def value(self, value: float) -> str:
        """Write a regression's value."""
        return rounded(value, self._digits)

    def confidences(self, most_outputs: int | None = None) -> list[str]:
        """Write the probabilities of the predicted classes."""
        return joined(
            " / ", [each(percent, votes.winners.probability) for votes in self.votes[:most_outputs]]
        )

    def rate_lists(self, output: int, *, observed: bool = False) -> Iterable[list[str]]:
        """Write the probabilities, or the observed shares, of one output's classes."""
        labels, (_, rates, counts, others) = self.labels[output], self.votes[output]
        shares = each(percent, rates.observed if observed else rates.probability)
        texts = [f"{labels[at]}: {share}" for at, share in zip(rates.label.tolist(), shares, strict=True)]
        for (start, end), more in zip(spans(counts), others.tolist(), strict=True):
            yield [*texts[start:end], f"{more:,} more"] if more else texts[start:end]

    def rates(self, *, observed: bool = False) -> list[str]:
        """Write the rates of all the outputs on one line."""
        lists = [self.rate_lists(output, observed=observed) for output in range(len(self.votes))]
        return joined(" / ", [list(map(", ".join, of_output)) for of_output in lists])


def per_answer(of_outputs: Sequence[NDArray[Any]]) -> list[Any]:
    """Turn an array per output into a plain value per answer, or a tuple of them for several outputs."""
    lists = [values.tolist() for values in of_outputs]
    return lists[0] if len(lists) == 1 else list(zip(*lists, strict=True))


def spans(counts: NDArray[np.intp]) -> Iterable[tuple[int, int]]:
    """Give the start and the end of each of some runs that lie end to end."""
    return pairwise([0, *np.cumsum(counts).tolist()])


def _votes(shares: NDArray[np.float64], observed: NDArray[np.float64], limit: int, tolerance: float) -> Votes:
    # Neighbouring nodes hold few of many classes, and only those are searched.
    present = np.flatnonzero(shares.max(axis=0) > 0) if len(shares) else np.arange(1)
    unpicked = shares.take(present, axis=1)
    rows = np.arange(len(shares))
    picks = [likeliest(unpicked, tolerance)]
    unpicked[rows, picks[-1]] = -1
    for _ in range(min(limit, len(present)) - 1):
        picks.append(unpicked.argmax(axis=1))
        unpicked[rows, picks[-1]] = -1
    picked = present[np.sort(np.stack(picks, axis=1))]
    held = shares[rows[:, None], picked] > 0

    def rates(rows: NDArray[np.intp], labels: NDArray[np.intp]) -> Rates:
        return Rates(labels, shares[rows, labels], observed[rows, labels])

    listed = rates(held.nonzero()[0], picked[held])
    return Votes(rates(rows, present[picks[0]]), listed, held.sum(axis=1), (unpicked > 0).sum(axis=1))


def _end_to_end(parts: Sequence[Votes]) -> Votes:
    winners, rates, counts, others = zip(*parts, strict=True)
    return Votes(
        Rates(*map(np.concatenate, zip(*winners, strict=True))),
        Rates(*map(np.concatenate, zip(*rates, strict=True))),
        np.concatenate(counts),
        np.concatenate(others),
    )


def _digits_of_offset(tree: Tree) -> int:
    """Count the leading digits that a regression's values share, which tell a reader nothing."""
    if tree.criterion not in ("squared_error", "absolute_error"):
        return 0
    impurity = tree.nodes[0].impurity
    spread = math.sqrt(max(impurity, 0)) if tree.criterion == "squared_error" else impurity
    ratio = float(np.abs(tree.answer(0)).max()) / spread if spread > 0 else 1
    return int(math.log10(min(ratio, 1e11))) if ratio > 1 else 0
