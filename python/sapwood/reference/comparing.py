"""Comparing a fitted model with the reference, through the model's public nodes, and wording what differs."""

from __future__ import annotations

from collections.abc import Iterator
from math import isclose, isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier

from sapwood.reference.estimator import Estimator
from sapwood.reference.tree import Categories, IsKnown, Node, Split, Test, Threshold

if TYPE_CHECKING:
    from sapwood.tree import Tree, nodes

ROUNDING = 1e-9
"""How far two figures may differ, as a share of their scale. The two sides add up in different orders."""

_TICKS: dict[str | None, float] = {"D": 86_400e6, "us": 1.0, "ns": 0.001}


class Comparison:
    """Each method yields the ways in which the model ("ours") differs from the reference ("theirs")."""

    def __init__(self, model: Any, reference: Estimator) -> None:
        self.model, self.reference = model, reference
        self.tree: Tree = model.tree_
        self.columns = self.tree.schema.columns

    def differences(self, tables: dict[str, Any]) -> Iterator[str]:
        """Only the first is sure to make sense: after it, the two walks may be out of step."""
        for difference in self._in_reading():
            yield f"The tables differ: {difference}. Was the model fitted on these rows?"
        for difference in _apart("the weight", self.tree.nodes[0].weight, self.reference.tree_.weight):
            yield (
                f"Node 0 (the root) differs: {difference}. Was the model fitted on these rows, with these "
                "weights and validation rows?"
            )
        for ours, (theirs, _) in zip(self.tree.nodes, self.reference.tree_.walk(), strict=True):
            for difference in self._at_node(ours, theirs):
                yield f"Node {ours.id} ({self._place(ours)}) differs: {difference}."
        for name, rows in tables.items():
            yield from self._in_predictions(name, rows)

    def _in_reading(self) -> Iterator[str]:
        yield from _unequal("the number of columns", len(self.columns), len(self.reference.columns_))
        for ours, theirs in zip(self.columns, self.reference.columns_, strict=True):
            # The model keeps a category of a rare type as text, so it is asked where each one stands.
            places = [ours.encode(value) for value in theirs.places] if ours.categories else []
            if places != list(range(len(theirs.places))) or len(places) != len(ours.categories):
                yield from _unequal(
                    f"the list of {ours.name}'s categories", [*ours.categories], [*theirs.places]
                )
        if is_classifier(self.model):
            classes = (each.classes_.tolist() for each in (self.model, self.reference))
            yield from _unequal("the list of classes", *classes)

    def _at_node(self, ours: nodes.Node, theirs: Node) -> Iterator[str]:
        yield from _apart("the weight", ours.weight, theirs.weight)
        for figure, expected in zip(self.tree.answer(ours.id).tolist(), theirs.answer, strict=True):
            yield from _apart("the answer", figure, expected, self._scale(theirs))
        yield from _apart("the impurity", ours.impurity, theirs.impurity)

        split = theirs.split
        if ours.test is None and split is None:
            return
        if ours.test is None or split is None or not self._same(ours.test, split.test):
            first = self._choice(self._translated(ours.test) if ours.test else None, ours.gain)
            second = self._choice(split.test, split.gain) if split else self._choice(None, 0)
            yield f"the model {first}, and the reference {second}"
            return
        yield from _unequal("the number of branches", len(ours.children), split.branches)
        yield from _unequal("the route of a missing value", ours.gap, split.gap)
        yield from _apart("the gain", ours.gain, split.gain, theirs.impurity)
        yield from self._in_surrogates(ours, split)

    def _in_surrogates(self, node: nodes.Node, split: Split) -> Iterator[str]:
        for rank, (ours, theirs) in enumerate(zip(node.surrogates, split.surrogates, strict=False), 1):
            if not self._same(ours.test, theirs.test) or ours.reversed != theirs.reversed:
                first = self._words(self._translated(ours.test)) + " reversed" * ours.reversed
                second = self._words(theirs.test) + " reversed" * theirs.reversed
                yield f"surrogate {rank} is {first} in the model, and {second} in the reference"
            yield from _apart(f"the agreement of surrogate {rank}", ours.agreement, theirs.agreement)
        yield from _unequal("the number of surrogates", len(node.surrogates), len(split.surrogates))

    def _in_predictions(self, name: str, X: Any) -> Iterator[str]:
        both, classes = (self.model, self.reference), is_classifier(self.model)
        ours, theirs = (each.predict_proba(X) if classes else each.predict(X) for each in both)
        close = np.isclose(ours, theirs, ROUNDING, ROUNDING * self._scale(self.reference.tree_))
        agree = close.reshape(len(close), -1).all(axis=1)
        if classes and agree.all():
            ours, theirs = (each.predict(X) for each in both)
            agree = ours == theirs
        for row in np.flatnonzero(~agree):
            yield (
                f"The trees agree, but for row {row} of {name} the model predicts {ours[row]}, "
                f"and the reference {theirs[row]}."
            )

    def _scale(self, node: Node) -> float:
        """The size of the figures that a node's answer is an average of."""
        return 1.0 if is_classifier(self.model) else max(abs(row.target) for row in node.rows)

    def _translated(self, test: Any) -> Test:
        """One of the model's tests, as the reference would hold it."""
        if hasattr(test, "grouping"):
            return Categories(test.column, test.grouping, dict(test.branches))
        if not hasattr(test, "threshold"):
            return IsKnown(test.column)
        column, threshold = self.reference.columns_[test.column], test.threshold
        if column.kind == "time":
            threshold = column.encode(self.columns[test.column].decode(threshold))
        return Threshold(test.column, threshold)

    def _same(self, ours: nodes.Test, theirs: Test) -> bool:
        translated = self._translated(ours)
        if translated == theirs:
            return True
        if not (isinstance(translated, Threshold) and isinstance(theirs, Threshold)):
            return False
        # Thresholds must be the same float, with two exceptions.
        column, slack = self.reference.columns_[theirs.column], 0.0
        if ours.column == theirs.column and (self.reference.missing == "impute" or column.kind == "time"):
            # An imputed mean carries the rounding of its sum, and so does a time in another unit.
            values = (row.values[theirs.column] for row in self.reference.tree_.rows)
            slack = 1e-14 * max((abs(value) for value in values if value and isfinite(value)), default=0)
            if column.kind == "time":
                # The model's threshold reads as the last whole day or microsecond that goes left.
                slack += _TICKS[self.columns[ours.column].unit]
        return abs(translated.threshold - theirs.threshold) < slack

    def _choice(self, test: Test | None, gain: float) -> str:
        return "makes it a leaf" if test is None else f"asks {self._words(test)} and gains {gain!r}"

    def _words(self, test: Test) -> str:
        column = self.columns[test.column]
        if isinstance(test, IsKnown):
            return f"[{column.name} is known]"
        if isinstance(test, Threshold):
            return f"[{column.name} <= {self.reference.columns_[test.column].text(test.threshold)}]"
        if test.grouping == "per_value":
            return f"[the value of {column.name}]"
        left = [column.categories[int(place)] for place, branch in test.branches.items() if branch == 0]
        return f"[{column.name} in {left}]"

    def _place(self, node: nodes.Node) -> str:
        if node.parent is None:
            return "the root"
        parent = self.tree.nodes[node.parent]
        test = self._words(self._translated(parent.test))
        return f"at depth {node.depth}, on branch {parent.children.index(node.id)} of {test}"


def _unequal(what: str, ours: object, theirs: object) -> Iterator[str]:
    if ours != theirs:
        yield f"{what} is {ours!r} in the model, and {theirs!r} in the reference"


def _apart(what: str, ours: float, theirs: float, scale: float = 0.0) -> Iterator[str]:
    if not isclose(ours, theirs, rel_tol=ROUNDING, abs_tol=ROUNDING * scale):
        yield from _unequal(what, ours, theirs)
