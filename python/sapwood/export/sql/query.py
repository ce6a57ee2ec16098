"""The whole query: the table's columns in, and the prediction and the probabilities out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from sapwood.export.results import (
    batches,
    distinct_answers,
    divides_rows,
    endings,
    outputs,
    sparse_answers,
    with_kept,
)
from sapwood.export.sql import dialects
from sapwood.export.sql.blend import Blend
from sapwood.export.sql.conditions import Conditions
from sapwood.export.sql.inputs import Input
from sapwood.export.sql.stages import Expression, Stages, case
from sapwood.export.sql.whole import lookup, sparse_lookup, whole

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sapwood.tree import Tree


def to_sql(
    tree: Tree,
    table: str | Sequence[str],
    dialect: str = "duckdb",
    *,
    keep: str | Sequence[str] = (),
    duration_unit: str | None = None,
) -> str:
    """Write a tree as one ``SELECT``. The estimators' method of this name describes the parameters."""
    engine = dialects.named(dialect, duration_unit)
    source, kept = _names(table, "table"), _names(keep, "keep")
    if not source:
        raise ValueError("table must name a table.")
    results = [name for output in outputs(tree) for name in output.names()]
    engine.check_width(len(kept) + len(results))
    _check_names(tree, engine)

    inputs = {number: Input(engine, tree.schema.columns[number], number) for number in tree.used_columns}
    copies = {f"kept{at}": f"t.{engine.identifier(name)}" for at, name in enumerate(kept)}
    stages = Stages(engine, source, copies | {column.alias: column.sql for column in inputs.values()})
    writer = _Results(tree, engine, Conditions(engine, inputs), stages)
    names = with_kept(kept, results, engine.fold)
    return stages.select(dict(zip(names, [*map(Expression, copies), *writer.expressions()], strict=True)))


def _names(given: object, parameter: str) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"{parameter} must be a name or a list of names, not {given!r}.")
    return list(names)


def _check_names(tree: Tree, engine: dialects.Dialect) -> None:
    """Refuse to read a column that the engine could take for another."""
    names = [column.name for column in tree.schema.columns]
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(engine.fold(name), []).append(name)
    for number in tree.used_columns:
        first, *others = alike[engine.fold(names[number])]
        if others:
            raise ValueError(
                f"{engine.title} cannot tell the columns {first!r} and {others[0]!r} apart. "
                "Rename one, and fit again."
            )


def _columns(tree: Tree, nodes: NDArray[np.intp]) -> list[tuple[NDArray[np.intp], NDArray[np.float64]]]:
    """Give, for each number of an answer, the places among `nodes` where it is not 0, and its values."""
    answers = sparse_answers(tree, nodes).tocsc()
    return [(answers.indices[a:b], answers.data[a:b]) for a, b in pairwise(answers.indptr.tolist())]


class _Results:
    """Writes the result columns, in the order of their names."""

    def __init__(self, tree: Tree, engine: dialects.Dialect, conditions: Conditions, stages: Stages) -> None:
        self._tree = tree
        self._engine = engine
        self._conditions = conditions
        self._stages = stages

    def expressions(self) -> list[Expression]:
        return self._blended() if divides_rows(self._tree) else self._looked_up()

    def _looked_up(self) -> list[Expression]:
        tree, engine = self._tree, self._engine
        routes = self._conditions.bottom_up(tree)
        if tree.classes is None and tree.n_outputs == 1:
            ends = endings(tree)
            values = map(engine.number, tree.answers(ends)[:, 0].tolist())
            return [whole(routes, dict(zip(ends.tolist(), values, strict=True)), self._stages)]
        givers, places = distinct_answers(tree)
        key = self._stages.column(whole(routes, list(map(str, places)), self._stages), "answer")
        numbers = _columns(tree, givers)
        results = []
        for output in outputs(tree):
            if output.classes is not None:
                labels = [engine.literal(label) for label in output.classes]
                winners = [
                    output.winners(tree.answers(some), tree.class_tolerance) for some in batches(tree, givers)
                ]
                results.append(lookup(key, np.concatenate(winners), labels.__getitem__))
            results += [
                sparse_lookup(key, len(givers), *held, engine.number) for held in numbers[output.block]
            ]
        return results

    def _blended(self) -> list[Expression]:
        tree, ends = self._tree, endings(self._tree)
        values = [
            dict(zip(ends[places].tolist(), numbers.tolist(), strict=True))
            for places, numbers in _columns(tree, ends)
        ]
        blend = Blend(tree, dict(self._conditions.bottom_up(tree)), self._engine.number, self._stages)
        results = []
        for output in outputs(tree):
            if output.classes is None:
                results.append(blend.of(values[output.block.start]))
            else:
                shares = [self._stages.column(blend.of(of_class)) for of_class in values[output.block]]
                results += [
                    self._winner(shares, [self._engine.literal(label) for label in output.classes]),
                    *shares,
                ]
        return results

    def _winner(self, shares: list[Expression], labels: list[str]) -> Expression:
        """The first class whose probability is within the tree's tolerance of the highest."""
        if len(labels) == 1:
            return Expression(labels[0])
        highest = self._engine.greatest([share.text for share in shares])
        tolerance = self._engine.number(self._tree.class_tolerance)
        enough = self._stages.column(Expression.around(f"{highest} - {tolerance}", shares))
        arms = [
            f"WHEN {share.text} >= {enough.text} THEN {label}"
            for share, label in zip(shares, labels, strict=True)
        ]
        return Expression.around(case(arms[:-1], labels[-1]), [enough, *shares])
