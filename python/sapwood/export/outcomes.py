"""What a node predicts and from how many rows, as figures and in words."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sapwood.export.results import batches, likeliest
from sapwood.export.wording import amount, counted, literal, percent, rounded

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree
    from sapwood.tree.nodes import Node

_CLASSES_IN_WORDS = 4


class Rate(NamedTuple):
    """A class, by its place in `classes_`, with its probability and its share before class weights."""

    label: int
    probability: float
    observed: float


class Vote(NamedTuple):
    """One output's predicted class, the likeliest classes in class order, and how many others have weight."""

    winner: Rate
    rates: list[Rate]
    others: int


Outcome = tuple[Vote | float, ...]
"""A vote or a value for each output."""


class Outcomes:
    """Reads a tree's answers and words them. Only the `limit` likeliest classes of an answer are kept."""

    def __init__(self, tree: Tree, limit: int = _CLASSES_IN_WORDS, digits: int = 6) -> None:
        self._tree = tree
        self._limit = limit
        self._digits = min(15, digits + _digits_of_offset(tree))
        self._classes = [classes.tolist() for classes in tree.classes or ()]
        self.labels = [[literal(label) for label in classes] for classes in self._classes]
        # With several outputs a row's weight is a product over its classes, which a node's sums cannot undo.
        self.reweighted = tree.class_weight is not None and tree.n_outputs == 1

    def of_nodes(self, nodes: NDArray[np.intp]) -> Iterator[Outcome]:
        """Give each node's outcome."""
        core = self._tree.core
        for some in batches(self._tree, nodes):
            weights = np.array([core.class_weights(at) for at in some.tolist()]) if self.reweighted else None
            yield from self.of_answers(core.answers(some), weights)

    def of_answers(
        self, answers: NDArray[np.float64], weights: NDArray[np.float64] | None = None
    ) -> list[Outcome]:
        """Give the outcome of each row of answers, with observed rates from the classes' `weights`."""
        if not self._classes:
            return [tuple(values) for values in answers.tolist()]
        outputs = []
        start = 0
        for output, classes in enumerate(self._classes):
            block = slice(start, start + len(classes))
            observed = answers[:, block]
            if weights is not None and self._tree.class_weight is not None:
                factors = self._tree.class_weight[output]
                observed = weights[:, block] / np.where(factors > 0, factors, 1)
                observed /= observed.sum(axis=1, keepdims=True)
            outputs.append(self._votes(answers[:, block], observed))
            start = block.stop
        return list(zip(*outputs, strict=True))

    def _votes(self, probabilities: NDArray[np.float64], observed: NDArray[np.float64]) -> list[Vote]:
        # Neighbouring nodes hold few of many classes, and only those are searched.
        present = np.flatnonzero(probabilities.any(axis=0))
        probabilities, observed = probabilities[:, present], observed[:, present]
        rows = np.arange(len(probabilities))
        picks = [likeliest(probabilities, self._tree.class_tolerance)]
        unpicked = probabilities.copy()
        for _ in range(min(self._limit, probabilities.shape[1]) - 1):
            unpicked[rows, picks[-1]] = -1
            picks.append(unpicked.argmax(axis=1))
        unpicked[rows, picks[-1]] = -1
        picked = np.stack(picks, axis=1)
        columns = (present[picked], probabilities[rows[:, None], picked], observed[rows[:, None], picked])
        votes = []
        for others, *fields in zip(
            (unpicked > 0).sum(axis=1).tolist(), *(c.tolist() for c in columns), strict=True
        ):
            rates = list(map(Rate, *fields))
            votes.append(Vote(rates[0], sorted(rate for rate in rates if rate.probability > 0), others))
        return votes

    def prediction(self, outcome: Outcome) -> Any:
        """Give what `predict` would: a class or a value, or a tuple of them for several outputs."""
        values = tuple(
            self._classes[output][part.winner.label] if isinstance(part, Vote) else part
            for output, part in enumerate(outcome)
        )
        return values[0] if len(values) == 1 else values

    def answer(self, outcome: Outcome) -> str:
        """Write the prediction."""
        texts = [
            self.labels[output][part.winner.label] if isinstance(part, Vote) else self.value(part)
            for output, part in enumerate(outcome)
        ]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"

    def value(self, value: float) -> str:
        """Write a regression's value."""
        return rounded(value, self._digits)

    def rate_lists(self, outcome: Outcome, *, observed: bool = False) -> list[list[str]]:
        """Write, for each output, its classes' probabilities or observed shares. Regression has none."""
        outputs = []
        for labels, vote in zip(self.labels, outcome, strict=False):
            assert isinstance(vote, Vote)
            texts = [
                f"{labels[rate.label]}: {percent(rate.observed if observed else rate.probability)}"
                for rate in vote.rates
            ]
            outputs.append([*texts, f"{vote.others:,} more"] if vote.others else texts)
        return outputs

    def rates(self, outcome: Outcome, *, observed: bool = False) -> str:
        """Write the rates of all the outputs on one line."""
        return " / ".join(map(", ".join, self.rate_lists(outcome, observed=observed)))

    def size(self, node: Node) -> list[str]:
        """Write a node's rows, and its weight where that differs."""
        rows = counted(node.rows, "row", "rows")
        return [rows] if math.isclose(node.rows, node.weight) else [rows, f"weight {amount(node.weight)}"]

    def centre(self, outcome: Outcome) -> str:
        """Write the value of a regression's inner node."""
        return f"{'median' if self._tree.criterion == 'absolute_error' else 'mean'} {self.answer(outcome)}"

    def spread(self, node: Node) -> str:
        """Write how far a regression's targets lie from a node's value."""
        if self._tree.criterion == "squared_error":
            return f"sd {rounded(math.sqrt(max(node.impurity, 0)), 3)}"
        name = "mean error" if self._tree.criterion == "absolute_error" else "half deviance"
        return f"{name} {rounded(node.impurity, 3)}"

    def evidence(self, node: Node, outcome: Outcome) -> list[str]:
        """Write a node's size, and its rates or spread."""
        parts = [", ".join(self.size(node)), self.rates(outcome) if self.labels else self.spread(node)]
        return [*parts, f"observed {self.rates(outcome, observed=True)}"] if self.reweighted else parts


def _digits_of_offset(tree: Tree) -> int:
    """Count the leading digits that a regression's values share, which tell a reader nothing."""
    if tree.criterion not in ("squared_error", "absolute_error"):
        return 0
    impurity = tree.nodes[0].impurity
    spread = math.sqrt(max(impurity, 0)) if tree.criterion == "squared_error" else impurity
    ratio = float(np.abs(tree.answer(0)).max()) / spread if spread > 0 else 1
    return int(math.log10(min(ratio, 1e11))) if ratio > 1 else 0
