"""Asks the core for the figures of each column of a table, from which every measure is read."""

from typing import Any, NamedTuple

from sapwood import _core
from sapwood.table import read_classes, read_values, read_weights
from sapwood.table.outputs import split_outputs
from sapwood.threads import thread_count


class Figures(NamedTuple):
    """A column's best test: what it gains, the impurity that it leaves, and where it cuts."""

    gain: float
    remainder: float
    split_information: float
    threshold: float | None

    @property
    def ratio(self) -> float:
        """The gain ratio, or 0 if there is one branch."""
        return self.gain / self.split_information if self.split_information > 0 else 0.0


def measure(table: _core.Table, y: Any, sample_weight: Any, criterion: str) -> tuple[float, list[Figures]]:
    """Give the impurity of the target, and the figures of each column."""
    rows = table.shape[0]
    y, weights = only_column(y, "y"), read_weights(sample_weight, rows)
    if criterion == "squared_error":
        examples = _core.Examples(table, read_values(y, rows), None, weights)
    else:
        labels, (classes,) = read_classes(y, rows)
        examples = _core.Examples(table, labels, [len(classes)], weights)
    impurity, columns = _core.measure(examples, criterion, thread_count(None))
    return impurity, [Figures(*column) for column in columns]


def only_column(data: Any, name: str) -> Any:
    """The raw column of a vector, or of a table that has just one."""
    if not hasattr(data, "__len__") or isinstance(data, str) or len(data) == 0:
        raise ValueError(f"{name} must be a column with at least one row, not {data!r}.")
    column, *others = split_outputs(data, len(data), name)
    if others:
        raise ValueError(f"{name} must be one column, but it has {len(others) + 1}.")
    return column
