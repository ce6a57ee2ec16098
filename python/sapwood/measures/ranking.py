"""Every measure of every column of a table, with the most useful column first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.escaping import printable
from sapwood.measures.figures import Figures, measure, only_column
from sapwood.table import IdColumnError, Schema, learn
from sapwood.table.cells import Cells
from sapwood.table.learning import choose_categorical
from sapwood.table.outputs import read_output
from sapwood.table.sources import open_table

_MOST_NUMBERS_AS_CLASSES = 30
_RANKED_BY = ("information_gain", "gain_ratio", "variance_reduction")


class Ranking(dict[str, NDArray[Any]]):
    """A table with a row per column of X, as a dict of arrays. A data frame's constructor takes it."""

    def __repr__(self) -> str:
        def text(cell: object) -> str:
            return f"{cell:.6g}" if isinstance(cell, float) else "" if cell is None else printable(str(cell))

        # The names come last, since wide characters in them would shift whatever followed.
        figures = [[name, *map(text, self[name].tolist())] for name in self if name != "feature"]
        aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in figures]
        return "\n".join(map("  ".join, zip(*aligned, ["feature", *map(text, self["feature"])], strict=True)))


def rank_features(
    X: Any, y: Any, *, sample_weight: Any = None, categorical_features: Any = None, by: str | None = None
) -> Ranking:
    """Measure every column of a table, and put the most useful first.

    Parameters
    ----------
    X, y : table and array-like
        The rows and their target.
    sample_weight : array-like, optional
        The weight of each row.
    categorical_features : list of str, list of int or boolean mask, optional
        Columns to read as categories, beside those whose type says so.
    by : {"information_gain", "gain_ratio", "variance_reduction"}, optional
        The measure that orders the rows. The first two read `y` as classes. By default it is the first,
        unless `y` holds fractions or more than 30 distinct numbers.

    Returns
    -------
    Ranking
        A dict of arrays that prints as a table. It has ``feature``; for classes, ``information_gain``,
        ``conditional_entropy``, ``split_information``, ``gain_ratio`` and ``gini_index``; where `y` holds
        numbers, ``variance_reduction``; and the ``threshold`` at which `by` cuts an ordered column. The split
        information of an ordered column is that of its cut.

    Examples
    --------
    >>> ranking = rank_features([["red", 1], ["blue", 2], ["red", 8], ["blue", 9]], list("aabb"))
    >>> ranking["feature"].tolist(), ranking["gain_ratio"].tolist(), ranking["threshold"].tolist()
    (['x1', 'x0'], [1.0, 0.0], [5.0, None])
    """
    if by not in (None, *_RANKED_BY):
        raise ValueError(f"by must be None or one of {', '.join(map(repr, _RANKED_BY))}, not {by!r}.")
    schema, table = _learn_with_ids(X, categorical_features)
    target = read_output(only_column(y, "y"), "y")
    by = by or ("information_gain" if _holds_classes(target) else "variance_reduction")

    def under(criterion: str) -> list[Figures]:
        return measure(table, y, sample_weight, criterion)[1]

    ranking: dict[str, list[Any]] = {}
    if by != "variance_reduction":
        deciding = under("entropy")
        ranking["information_gain"] = [column.gain for column in deciding]
        ranking["conditional_entropy"] = [column.remainder for column in deciding]
        ranking["split_information"] = [column.split_information for column in deciding]
        ranking["gain_ratio"] = [column.ratio for column in deciding]
        ranking["gini_index"] = [column.remainder for column in under("gini")]
    if isinstance(target, np.ndarray) or by == "variance_reduction":
        by_variance = under("squared_error")
        ranking["variance_reduction"] = [column.gain for column in by_variance]
        deciding = by_variance if by == "variance_reduction" else deciding

    cuts = zip(schema.columns, deciding, strict=True)
    thresholds = [None if cut.threshold is None else column.decode(cut.threshold) for column, cut in cuts]
    order = np.argsort(np.negative(ranking[by]), kind="stable")
    return Ranking(
        feature=np.array(schema.names, object)[order],
        **{name: np.array(figures)[order] for name, figures in ranking.items()},
        threshold=np.array(thresholds, object)[order],
    )


def _learn_with_ids(X: Any, categorical_features: Any) -> tuple[Schema, _core.Table]:
    """Read a table as a fit would, but keep the ids that it would refuse."""
    while True:
        try:
            return learn(X, categorical_features)
        except IdColumnError as error:
            categorical_features = [*choose_categorical(categorical_features, open_table(X)), error.column]


def _holds_classes(target: Cells) -> bool:
    if not isinstance(target, np.ndarray):
        return True
    distinct = np.unique(target)
    return len(distinct) <= _MOST_NUMBERS_AS_CLASSES and bool((distinct == np.floor(distinct)).all())
