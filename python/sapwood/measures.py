"""The textbook measures of a target and of a column, from the code that grows trees. Entropy is in bits."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.estimators.threads import thread_count
from sapwood.table import IdColumnError, Schema, learn, read_classes, read_values, read_weights
from sapwood.table.cells import Cells, Ticks, as_coded, find_gaps
from sapwood.table.outputs import read_output, split_outputs
from sapwood.table.values import as_category

__all__ = [
    "conditional_entropy",
    "entropy",
    "gain_ratio",
    "gini",
    "gini_index",
    "information_gain",
    "rank_features",
    "split_information",
    "variance",
    "variance_reduction",
]

_MOST_NUMBERS_AS_CLASSES = 30
_RANKED_BY = ("information_gain", "gain_ratio", "variance_reduction")


def entropy(y: Any, *, sample_weight: Any = None) -> float:
    """The entropy of the classes: the sum of -p log2 p over their shares p.

    Parameters
    ----------
    y : array-like
        The classes.
    sample_weight : array-like, optional
        The weight of each row.

    Returns
    -------
    float

    Examples
    --------
    >>> entropy(["a", "a", "b", "c"])
    1.5
    """
    return _impurity(y, sample_weight, "entropy")


def gini(y: Any, *, sample_weight: Any = None) -> float:
    """The Gini impurity of the classes: the sum of p (1 - p) over their shares p.

    Parameters
    ----------
    y : array-like
        The classes.
    sample_weight : array-like, optional
        The weight of each row.

    Returns
    -------
    float
    """
    return _impurity(y, sample_weight, "gini")


def variance(y: Any, *, sample_weight: Any = None) -> float:
    """The mean squared distance of the values from their mean.

    Parameters
    ----------
    y : array-like
        The values.
    sample_weight : array-like, optional
        The weight of each row.

    Returns
    -------
    float
    """
    return _impurity(y, sample_weight, "squared_error")


def conditional_entropy(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """The mean entropy of `y` in the branches of `x`, over the rows where `x` is known.

    Parameters
    ----------
    x : array-like
        A column of any kind. It may have gaps.
    y : array-like
        The classes.
    sample_weight : array-like, optional
        The weight of each row.
    categorical : bool, default=False
        Give each value of an ordered `x` a branch, in place of cutting it at its best threshold.

    Returns
    -------
    float
    """
    return _of_column(_column(x, categorical), y, sample_weight, "entropy").remainder


def information_gain(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """The fall in entropy from dividing the rows where `x` is known, times their share of the weight.

    Parameters
    ----------
    x : array-like
        A column of any kind. It may have gaps.
    y : array-like
        The classes.
    sample_weight : array-like, optional
        The weight of each row.
    categorical : bool, default=False
        Give each value of an ordered `x` a branch, in place of cutting it at its best threshold.

    Returns
    -------
    float

    Examples
    --------
    >>> information_gain([1, 2, 8, 9, None], ["a", "a", "b", "b", "a"])
    0.8
    """
    return _of_column(_column(x, categorical), y, sample_weight, "entropy").gain


def split_information(x: Any, *, sample_weight: Any = None) -> float:
    """The entropy of the sizes of the branches: one for each distinct value of `x`, and one for its gaps.

    Parameters
    ----------
    x : array-like
        A column of any kind. It may have gaps.
    sample_weight : array-like, optional
        The weight of each row.

    Returns
    -------
    float
    """
    table = _column(x, categorical=True)
    return _of_column(table, np.zeros(table.shape[0], np.uint8), sample_weight, "entropy").split_information


def gain_ratio(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """The information gain over the split information of the same branches, or 0 if there is none.

    Parameters
    ----------
    x : array-like
        A column of any kind. It may have gaps.
    y : array-like
        The classes.
    sample_weight : array-like, optional
        The weight of each row.
    categorical : bool, default=False
        Give each value of an ordered `x` a branch, in place of cutting it at its best threshold.

    Returns
    -------
    float
    """
    return _of_column(_column(x, categorical), y, sample_weight, "entropy").ratio


def gini_index(
    x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False, value: Any = None
) -> float:
    """The mean Gini impurity of `y` in the branches of `x`, over the rows where `x` is known.

    Parameters
    ----------
    x : array-like
        A column of any kind. It may have gaps.
    y : array-like
        The classes.
    sample_weight : array-like, optional
        The weight of each row.
    categorical : bool, default=False
        Give each value of an ordered `x` a branch, in place of cutting it at its best threshold.
    value : object, optional
        Make the two branches "`x` is this value" and "it is another".

    Returns
    -------
    float
    """
    table = _column(x, categorical) if value is None else _value_or_not(x, value)
    return _of_column(table, y, sample_weight, "gini").remainder


def variance_reduction(x: Any, y: Any, *, sample_weight: Any = None, categorical: bool = False) -> float:
    """The fall in variance from dividing the rows where `x` is known, times their share of the weight.

    Parameters
    ----------
    x : array-like
        A column of any kind. It may have gaps.
    y : array-like
        The values.
    sample_weight : array-like, optional
        The weight of each row.
    categorical : bool, default=False
        Give each value of an ordered `x` a branch, in place of cutting it at its best threshold.

    Returns
    -------
    float
    """
    return _of_column(_column(x, categorical), y, sample_weight, "squared_error").gain


class Ranking(dict[str, NDArray[Any]]):
    """A table with a row per column of X, as a dict of arrays. A data frame's constructor takes it."""

    def __repr__(self) -> str:
        from sapwood.export.wording import printable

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
    target = read_output(_only_column(y, "y"), "y")
    by = by or ("information_gain" if _holds_classes(target) else "variance_reduction")

    def under(criterion: str) -> list[_Figures]:
        return _measure(table, y, sample_weight, criterion)[1]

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


class _Figures(NamedTuple):
    gain: float
    remainder: float
    split_information: float
    threshold: float | None

    @property
    def ratio(self) -> float:
        return self.gain / self.split_information if self.split_information > 0 else 0.0


def _measure(table: _core.Table, y: Any, sample_weight: Any, criterion: str) -> tuple[float, list[_Figures]]:
    rows = table.shape[0]
    y, weights = _only_column(y, "y"), read_weights(sample_weight, rows)
    if criterion == "squared_error":
        examples = _core.Examples(table, read_values(y, rows), None, weights)
    else:
        labels, (classes,) = read_classes(y, rows)
        examples = _core.Examples(table, labels, [len(classes)], weights)
    impurity, columns = _core.measure(examples, criterion, thread_count(None))
    return impurity, [_Figures(*column) for column in columns]


def _impurity(y: Any, sample_weight: Any, criterion: str) -> float:
    blank = _core.Table(len(_only_column(y, "y")), [None])
    return _measure(blank, y, sample_weight, criterion)[0]


def _of_column(table: _core.Table, y: Any, sample_weight: Any, criterion: str) -> _Figures:
    return _measure(table, y, sample_weight, criterion)[1][0]


def _only_column(data: Any, name: str) -> Any:
    if not hasattr(data, "__len__") or isinstance(data, str) or len(data) == 0:
        raise ValueError(f"{name} must be a column with at least one row, not {data!r}.")
    column, *others = split_outputs(data, len(data), name)
    if others:
        raise ValueError(f"{name} must be one column, but it has {len(others) + 1}.")
    return column


def _column(x: Any, categorical: bool) -> _core.Table:
    """A table of one column. Unlike a fit it accepts an id, the textbook case for the gain ratio."""
    cells = read_output(_only_column(x, "x"), "x", exact=categorical)
    if isinstance(cells, Ticks) and not categorical:
        ranks = np.where(find_gaps(cells), np.nan, np.unique(cells.counts, return_inverse=True)[1])
        return _core.Table(len(ranks), [ranks])
    if isinstance(cells, np.ndarray) and not categorical:
        return _core.Table(len(cells), [cells])
    coded = as_coded(cells)
    places = {value: at for at, value in enumerate(coded.values) if value is not None}
    codes = coded.recode([places.get(value, np.nan) for value in coded.values], np.nan, np.float64)
    return _core.Table(
        len(codes), [codes], [None if coded.ordered and not categorical else len(coded.values)]
    )


def _value_or_not(x: Any, value: Any) -> _core.Table:
    coded = as_coded(read_output(_only_column(x, "x"), "x", exact=True))
    if as_category(value) not in coded.present():
        raise ValueError(f"value={value!r} is not among the values of x.")
    answers = [np.nan if other is None else other == as_category(value) for other in coded.values]
    return _core.Table(len(coded.codes), [coded.recode(answers, np.nan, np.float64)])


def _learn_with_ids(X: Any, categorical_features: Any) -> tuple[Schema, _core.Table]:
    """Read a table as a fit would, but keep the ids that it would refuse."""
    while True:
        try:
            return learn(X, categorical_features)
        except IdColumnError as error:
            chosen = np.array([] if categorical_features is None else categorical_features, object, ndmin=1)
            if chosen.size and isinstance(chosen[0], bool | np.bool_):
                chosen = np.flatnonzero(chosen)
            categorical_features = [*chosen, error.column]


def _holds_classes(target: Cells) -> bool:
    if not isinstance(target, np.ndarray):
        return True
    distinct = np.unique(target)
    return len(distinct) <= _MOST_NUMBERS_AS_CLASSES and bool((distinct == np.floor(distinct)).all())
