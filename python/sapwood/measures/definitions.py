"""Each measure as a function of a target, or of one column and a target."""

from typing import Any

import numpy as np

from sapwood import _core
from sapwood.measures.figures import Figures, measure, only_column
from sapwood.table.cells import Ticks, as_coded, find_gaps
from sapwood.table.outputs import read_output
from sapwood.table.values import as_category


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


def _impurity(y: Any, sample_weight: Any, criterion: str) -> float:
    blank = _core.Table(len(only_column(y, "y")), [None])
    return measure(blank, y, sample_weight, criterion)[0]


def _of_column(table: _core.Table, y: Any, sample_weight: Any, criterion: str) -> Figures:
    return measure(table, y, sample_weight, criterion)[1][0]


def _column(x: Any, categorical: bool) -> _core.Table:
    """A table of one column. Unlike a fit it accepts an id, the textbook case for the gain ratio."""
    cells = read_output(only_column(x, "x"), "x", exact=categorical)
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
    coded = as_coded(read_output(only_column(x, "x"), "x", exact=True))
    if as_category(value) not in coded.present():
        raise ValueError(f"value={value!r} is not among the values of x.")
    answers = [np.nan if other is None else other == as_category(value) for other in coded.values]
    return _core.Table(len(coded.codes), [coded.recode(answers, np.nan, np.float64)])
