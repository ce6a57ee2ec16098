"""A tree as a set of rules, of which a row meets at most one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Literal, overload

import narwhals as nw
import numpy as np

from sapwood.export.evidence import observed, sizes, spreads
from sapwood.export.outcomes import Outcomes, per_answer
from sapwood.export.outline import notes
from sapwood.export.premises import Premises, premises
from sapwood.export.wording import each, joined, percent

if TYPE_CHECKING:
    from sapwood.tree import Tree

_RULES_IN_A_NOTEBOOK = 200

type _Fields = dict[str, list[Any]]
"""Many rules as a list for each field of `Rule`, in its order. A rule becomes an object when asked for."""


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
        return _sentence(self.conditions, self._premise, self._conclusion)


class Rules(Sequence[Rule]):
    """One rule per leaf, in the order of the tree. Print it, index it, or make a table of it.

    Parameters
    ----------
    leaves, stops : dict of list
        The fields of the rules that end at leaves, and at inner nodes.
    remarks : list of str
        The `notes`.
    reweighted : bool
        Whether class weights make the observed rates differ from the predicted ones.

    Attributes
    ----------
    notes : tuple of str
        What becomes of a row that meets no rule: it is divided, or placed by surrogate tests.
    """

    def __init__(self, leaves: _Fields, stops: _Fields, remarks: list[str], *, reweighted: bool) -> None:
        self._leaves = leaves
        self._stops = stops
        self._reweighted = reweighted
        self.notes = tuple(remarks)

    @cached_property
    def stops(self) -> tuple[Rule, ...]:
        """Rules for rows that reach no leaf, such as those with a category that has no branch at a node.

        Such rows get that inner node's answer, and the rule's figures are that node's.
        """
        return tuple(map(Rule, *self._stops.values(), strict=True))

    def __len__(self) -> int:
        return len(self._leaves["node"])

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rule]: ...
    def __getitem__(self, index: int | slice) -> Rule | list[Rule]:
        fields: list[Any] = [values[index] for values in self._leaves.values()]
        return list(map(Rule, *fields, strict=True)) if isinstance(index, slice) else Rule(*fields)

    def __iter__(self) -> Iterator[Rule]:
        return map(Rule, *self._leaves.values(), strict=True)

    def __repr__(self) -> str:
        return "\n".join([*_sentences(self._leaves), *self._afterword()])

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
        columns = {"node": list(self._leaves["node"]), "conditions": list(self._leaves["premise"])}
        for name in names:
            values = list(self._leaves[name])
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
        lines = ["", "Rows that reach no leaf:", *_sentences(self._stops)] if self._stops["node"] else []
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
    """Write a rule for each leaf, and for each node where rows can stop."""
    leaves, stops, surrogates = premises(tree)
    outcomes = Outcomes(tree, leaves.nodes)
    return Rules(
        _fields(tree, leaves, outcomes),
        _fields(tree, stops, Outcomes(tree, stops.nodes)),
        notes(tree) + surrogates,
        reweighted=outcomes.reweighted,
    )


def _fields(tree: Tree, premises: Premises, outcomes: Outcomes) -> _Fields:
    nodes = np.array(premises.nodes, np.intp)
    supports = tree.arrays["weight"][nodes] / tree.arrays["weight"][0]
    winners = [votes.winners for votes in outcomes.votes]
    figures = [
        sizes(tree, nodes),
        each(lambda share: f"support {percent(share)}", supports),
        [f"confidence {share}" for share in outcomes.confidences()] if winners else spreads(tree, nodes),
        *observed(outcomes),
    ]
    nothing = [None] * len(nodes)
    return {
        "node": premises.nodes,
        "conditions": premises.conditions,
        "prediction": outcomes.predictions(),
        "rows": tree.arrays["rows"][nodes].tolist(),
        "support": supports.tolist(),
        "confidence": per_answer([winner.probability for winner in winners]) if winners else nothing,
        "observed": per_answer([winner.observed for winner in winners]) if winners else nothing,
        "premise": premises.texts,
        "conclusion": list(map("{}  [{}]".format, outcomes.answers(), joined("; ", figures), strict=True)),
    }


def _sentence(conditions: tuple[str, ...], premise: str, conclusion: str) -> str:
    return f"if {premise} then {conclusion}" if conditions else f"always {conclusion}"


def _sentences(fields: _Fields) -> Iterator[str]:
    return map(_sentence, fields["conditions"], fields["premise"], fields["conclusion"], strict=True)
