"""A tree as a set of rules, of which a row meets at most one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, Literal, overload

import narwhals as nw

from sapwood.export.conditions import Condition, PathConditions
from sapwood.export.outcomes import Outcome, Outcomes, Vote
from sapwood.export.outline import down_to, notes, outline
from sapwood.export.wording import Wording, percent

if TYPE_CHECKING:
    from sapwood.tree import Tree
    from sapwood.tree.nodes import Node

_RULES_IN_A_NOTEBOOK = 200


@dataclass(frozen=True, slots=True)
class Rule:
    """If all the conditions hold, then the prediction.

    Attributes
    ----------
    node : int
        The node where such rows end, as `apply` numbers it.
    conditions : tuple of str
        One for each column tested on the way.
    prediction : object
        The class or value; a tuple of them for several outputs.
    rows : float
        The training rows at the node. A divided row counts as its fraction.
    support : float
        The node's share of the training weight.
    confidence, observed : float, tuple of float or None
        The probability of the predicted class, and its share before class weights. None for regression.
    """

    node: int
    conditions: tuple[str, ...]
    prediction: Any
    rows: float
    support: float
    confidence: Any
    observed: Any
    _premise: str = field(repr=False)
    _conclusion: str = field(repr=False)

    def __str__(self) -> str:
        return (
            f"if {self._premise} then {self._conclusion}" if self.conditions else f"always {self._conclusion}"
        )


class Rules(Sequence[Rule]):
    """One rule per leaf, in the order of the tree. Print it, index it, or make a table of it.

    Parameters
    ----------
    leaves, stops : list of Rule
        The rules that end at leaves, and at inner nodes.
    remarks : list of str
        The `notes`.
    reweighted : bool
        Whether class weights make the observed rates differ from the predicted ones.

    Attributes
    ----------
    stops : tuple of Rule
        Rules for rows that reach no leaf and get an inner node's answer, such as those with a category
        that has no branch there. Their figures are that node's.
    notes : tuple of str
        What becomes of a row that meets no rule: it is divided, or placed by surrogate tests.
    """

    def __init__(
        self, leaves: list[Rule], stops: list[Rule], remarks: list[str], *, reweighted: bool
    ) -> None:
        self._leaves = leaves
        self._reweighted = reweighted
        self.stops = tuple(stops)
        self.notes = tuple(remarks)

    def __len__(self) -> int:
        return len(self._leaves)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rule]: ...
    def __getitem__(self, index: int | slice) -> Rule | list[Rule]:
        return self._leaves[index]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._leaves)

    def __repr__(self) -> str:
        return "\n".join([*map(str, self), *self._afterword()])

    def to_dict(self) -> dict[str, list[Any]]:
        """Give the table of rules as a list per column, which needs no table library.

        Returns
        -------
        dict
            ``node``, ``conditions``, ``prediction``, ``rows`` and ``support``; for a classifier
            ``confidence``, and under class weights ``observed``. With several outputs the prediction and
            its rates are repeated, as ``prediction_0``, ``prediction_1`` and so on.
        """
        names = ["prediction", "rows", "support"]
        if self[0].confidence is not None:
            names += ["confidence", "observed"] if self._reweighted else ["confidence"]
        columns: dict[str, list[Any]] = {"node": [rule.node for rule in self]}
        columns["conditions"] = [rule._premise for rule in self]
        for name in names:
            values = [getattr(rule, name) for rule in self]
            if isinstance(values[0], tuple):
                columns |= {f"{name}_{at}": list(part) for at, part in enumerate(zip(*values, strict=True))}
            else:
                columns[name] = values
        return columns

    def to_frame(self, backend: Literal["pandas", "polars", "pyarrow"] = "pandas") -> Any:
        """Give the rules as a table, with the columns of `to_dict`.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library whose table is made.

        Returns
        -------
        DataFrame or Table
        """
        return nw.from_dict(self.to_dict(), backend=backend).to_native()

    def _afterword(self) -> list[str]:
        lines = ["", "Rows that reach no leaf:", *map(str, self.stops)] if self.stops else []
        return [*lines, "", *self.notes] if self.notes else lines

    def _repr_html_(self) -> str:
        # The classes keep a notebook from reading the text between two dollar signs as mathematics.
        cell = '<td style="text-align:left">{}</td>'.format
        shown = self[:_RULES_IN_A_NOTEBOOK]
        body = "".join(f"<tr>{cell(escape(r._premise))}{cell(escape(r._conclusion))}</tr>" for r in shown)
        after = [f"... and {len(self) - len(shown):,} more rules"] if len(shown) < len(self) else []
        after += self._afterword()[:_RULES_IN_A_NOTEBOOK]
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table>'
            f"<thead><tr>{cell('<b>if</b>')}{cell('<b>then</b>')}</tr></thead><tbody>{body}</tbody></table>"
            f"<p>{'<br>'.join(map(escape, after))}</p></div>"
        )


def rules(tree: Tree) -> Rules:
    """Merge the conditions on the way to each leaf, and to each node where rows can stop."""
    writer = _Writer(tree)
    nodes = down_to(tree, None)
    path = PathConditions()
    leaves, stops, remarks = [], [], notes(tree)
    for (node, condition, stop), outcome in zip(
        outline(tree, nodes), writer.outcomes.of_nodes(nodes), strict=True
    ):
        if condition is not None:
            path.enter(node.depth, condition)
        if node.is_leaf:
            leaves.append(writer.rule(node, outcome, path))
        if node.surrogates:
            place = f"Where {writer.premise(path)[1]}" if node.depth else "At the root"
            remarks.append(f"{place}: {writer.wording.surrogates(node)}")
        if stop is not None:
            path.enter(node.depth + 1, stop)
            if writer.is_possible(path.narrow(stop)):
                stops.append(writer.rule(node, outcome, path))
    return Rules(leaves, stops, remarks, reweighted=writer.outcomes.reweighted)


class _Writer:
    """Words the rules of one tree."""

    def __init__(self, tree: Tree) -> None:
        self.wording = Wording(tree.schema)
        self.outcomes = Outcomes(tree)
        self._categories = [len(column.categories or ()) for column in tree.schema.columns]
        self._total_weight = tree.nodes[0].weight
        # Neighbouring rules share all but their last conditions, so each column's latest words are kept.
        self._latest: dict[int, tuple[Condition, str]] = {}

    def is_possible(self, condition: Condition) -> bool:
        return condition.missing or self._shortest(condition).has_known

    def premise(self, path: PathConditions) -> tuple[tuple[str, ...], str]:
        """Write each condition, and all of them together, in brackets wherever "or" meets "and"."""
        texts, terms = [], []
        for condition in path.conditions():
            known = self._latest.get(condition.column)
            if known is None or known[0] is not condition:
                known = condition, self.wording.condition(self._shortest(condition))
                self._latest[condition.column] = known
            texts.append(known[1])
            terms.append(f"({known[1]})" if condition.missing and condition.has_known else known[1])
        return tuple(texts), " and ".join(terms if len(terms) > 1 else texts) or "always"

    def rule(self, node: Node, outcome: Outcome, path: PathConditions) -> Rule:
        conditions, premise = self.premise(path)
        support = node.weight / self._total_weight
        figures = [", ".join(self.outcomes.size(node)), f"support {percent(support)}"]
        winners = [part.winner for part in outcome if isinstance(part, Vote)]
        confidence = tuple(winner.probability for winner in winners)
        observed = tuple(winner.observed for winner in winners)
        figures.append(
            f"confidence {' / '.join(map(percent, confidence))}" if winners else self.outcomes.spread(node)
        )
        if self.outcomes.reweighted:
            figures.append(f"observed {self.outcomes.rates(outcome, observed=True)}")
        return Rule(
            node.id,
            conditions,
            self.outcomes.prediction(outcome),
            node.rows,
            support,
            confidence[0] if len(winners) == 1 else confidence or None,
            observed[0] if len(winners) == 1 else observed or None,
            premise,
            f"{self.outcomes.answer(outcome)}  [{'; '.join(figures)}]",
        )

    def _shortest(self, condition: Condition) -> Condition:
        categories = self._categories[condition.column]
        return condition.listed(categories) if 0 < categories <= 2 * len(condition.codes) else condition
