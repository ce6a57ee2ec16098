"""The whole query: the table's columns in, and the prediction and the probabilities out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sapwood.export.results import distinct_answers, divides_rows, ending_answers, outputs, told_apart
from sapwood.export.sql import dialects
from sapwood.export.sql.conditions import Conditions
from sapwood.export.sql.inputs import Input
from sapwood.export.sql.routing import Blend, lookup, whole
from sapwood.export.sql.stages import Expression, Stages, case

if TYPE_CHECKING:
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
    # The results keep their documented names, and a kept column gives way.
    names = told_apart([*results, *kept], engine.fold)
    names = names[len(results) :] + names[: len(results)]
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


class _Results:
    """Writes the result columns, in the order of their names."""

    def __init__(self, tree: Tree, engine: dialects.Dialect, conditions: Conditions, stages: Stages) -> None:
        self._tree = tree
        self._nodes = list(tree.nodes)
        self._engine = engine
        self._conditions = conditions
        self._stages = stages

    def expressions(self) -> list[Expression]:
        return self._blended() if divides_rows(self._nodes) else self._looked_up()

    def _looked_up(self) -> list[Expression]:
        tree, engine = self._tree, self._engine
        answers, places = distinct_answers(tree, self._nodes)
        if tree.classes is None and tree.n_outputs == 1:
            values = [engine.number(value) for value in answers[:, 0].tolist()]
            return [whole(self._nodes, self._conditions, [values[at] for at in places], self._stages)]
        found = whole(self._nodes, self._conditions, [str(at) for at in places], self._stages)
        key = self._stages.column(found, "answer")
        results = []
        for output in outputs(tree):
            if output.classes is not None:
                labels = [engine.literal(label) for label in output.classes]
                results.append(lookup(key, output.winners(answers, tree.class_tolerance), labels.__getitem__))
            results += [lookup(key, numbers, engine.number) for numbers in answers[:, output.block].T]
        return results

    def _blended(self) -> list[Expression]:
        tree = self._tree
        values: list[dict[int, float]] = [{} for _ in range(int(tree.n_classes.sum()))]
        for node, answer in ending_answers(tree, self._nodes):
            for at in answer.nonzero()[0].tolist():
                values[at][node] = float(answer[at])
        blend = Blend(self._nodes, self._conditions, self._engine.number, self._stages)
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
