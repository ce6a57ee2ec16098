"""Spreads expressions over a chain of common table expressions, within an engine's limits.

An expression that would nest too deeply becomes a column of an earlier stage, and its parent reads that
column. Every stage maps a row to a row, so the query has no join or aggregate to reorder the table.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sapwood.export.sql.dialects import Dialect

# Columns are scheduled in batches, so that a large tree costs more stages and not wider ones.
_BATCH = 400


class Expression(NamedTuple):
    """SQL text, how many ``CASE`` levels it nests, and the numbers of the computed columns that it reads."""

    text: str
    nesting: int = 0
    needs: tuple[int, ...] = ()

    @staticmethod
    def around(text: str, parts: Sequence[Expression]) -> Expression:
        """An expression one level above the parts that its text holds."""
        nesting = 0
        needs: list[int] = []
        for part in parts:
            nesting = max(nesting, part.nesting)
            needs += part.needs
        return Expression(text, nesting + 1, tuple(needs))


def case(arms: Iterable[str], otherwise: str, operand: str = "") -> str:
    """Lay out a ``CASE`` from its ``WHEN ... THEN ...`` arms. Literals and aliases hold no line break."""
    lines = "\n".join([f"CASE {operand}" if operand else "CASE", *arms, f"ELSE {otherwise}"])
    return lines.replace("\n", "\n  ") + "\nEND"


def groups[T](items: list[T], size: int) -> list[list[T]]:
    """Divide the terms of a sum, or the arms of a search, into groups that an engine can take."""
    return [items[start : start + size] for start in range(0, len(items), size)]


@dataclass(slots=True)
class _Computed:
    name: str
    text: str
    stage: int
    last_read: int


class Stages:
    """A query under construction. Stage 0 reads the table, and `inputs` maps its aliases to their SQL."""

    def __init__(self, dialect: Dialect, table: Sequence[str], inputs: dict[str, str]) -> None:
        self._dialect = dialect
        self._table = table
        self._inputs = inputs
        self._computed: list[_Computed] = []
        self._first_open = 1
        self._last = 0

    def column(self, expression: Expression, name: str | None = None) -> Expression:
        """Compute an expression once, as early as its needs allow, and return a reference to it."""
        number = len(self._computed)
        if number % _BATCH == 0:
            self._first_open = self._last + 1
        stage = max([self._first_open, *(self._computed[need].stage + 1 for need in expression.needs)])
        self._read(expression, stage)
        self._last = max(self._last, stage)
        name = name or f"part{number}"
        self._computed.append(_Computed(name, expression.text, stage, stage))
        return Expression(name, 0, (number,))

    def nestable(self, expression: Expression) -> Expression:
        """The expression, or a column that holds it if one more level would be too many."""
        return self.column(expression) if expression.nesting >= self._dialect.max_nesting else expression

    def select(self, results: dict[str, Expression]) -> str:
        """The whole query, ending in the results under their names."""
        dialect = self._dialect
        if self._last > dialect.max_stages:
            raise ValueError(
                f"The tree is too deep for {dialect.title}: its query needs {self._last:,} chained steps, "
                f"and {dialect.max_stages:,} are safe. Prune the tree or set max_depth."
            )
        for expression in results.values():
            self._read(expression, self._last + 1)
        new: list[list[_Computed]] = [[] for _ in range(self._last + 1)]
        for column in self._computed:
            new[column.stage].append(column)

        # A stage that shared the table's name would hide it.
        step = "stage" if self._table[-1].lower().startswith("step") else "step"
        source = ".".join(map(dialect.identifier, self._table)) + " AS t"
        items = [f"{text} AS {alias}" for alias, text in self._inputs.items()] or ["1 AS one"]
        steps: list[str] = []
        live: list[_Computed] = []
        for stage, columns in enumerate(new):
            if stage:
                live = [column for column in live if column.last_read > stage]
                items = [*self._inputs, *(column.name for column in live)]
                items += [f"{column.text} AS {column.name}" for column in columns]
                live += columns
            steps.append(self._select(items, source))
            source = f"{step}{stage}"
        items = [f"{result.text} AS {dialect.identifier(name)}" for name, result in results.items()]
        last = self._select(items, source)
        steps[0] = dialect.for_size(steps[0], len(last) + sum(map(len, steps)))
        named = [f"{step}{stage} AS (\n{select}{dialect.fence}\n)" for stage, select in enumerate(steps)]
        return "WITH " + ",\n".join(named) + "\n" + last

    def _read(self, expression: Expression, stage: int) -> None:
        for need in expression.needs:
            self._computed[need].last_read = max(self._computed[need].last_read, stage)

    def _select(self, items: list[str], source: str) -> str:
        self._dialect.check_width(len(items))
        return "SELECT\n" + ",\n".join(items) + f"\nFROM {source}"
