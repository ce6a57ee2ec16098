"""Reads what is to be predicted: classes of any type, or numbers, with one output or several."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sapwood import _core
from sapwood.table.arrays import as_objects
from sapwood.table.cells import Coded, Ticks, code_array, value_at
from sapwood.table.errors import quote
from sapwood.table.frames import arrow_strings
from sapwood.table.outputs import read_finite, read_output, refuse_gaps, split_outputs
from sapwood.table.values import as_categories, families_of, in_order


def read_values(y: Any, rows: int) -> NDArray[np.float64]:
    """Read a regression target as finite floats, with a row per row and a column per output."""
    return _side_by_side([read_finite(column, "y") for column in _split(y, rows)])


def read_classes(y: Any, rows: int) -> tuple[NDArray[np.uint32], list[NDArray[Any]]]:
    """Read a classification target.

    Returns
    -------
    labels : ndarray of shape (rows, outputs)
        Each row's position in `classes`.
    classes : list of ndarray
        The sorted classes of each output, in the type that they came in.
    """
    outputs = [_read_labels(column) for column in _split(y, rows)]
    classes = [found for _, found in outputs]
    _check_count(sum(map(len, classes)))
    return _side_by_side([labels for labels, _ in outputs]), classes


def match_classes(y: Any, rows: int, classes: Sequence[NDArray[Any]]) -> NDArray[np.uint32]:
    """Number labels by the classes of training. One that is not among them gets the next number."""
    columns = _split(y, rows)
    if len(columns) != len(classes):
        raise ValueError(f"y has {len(columns)} outputs, but the model was fitted on {len(classes)}.")
    outputs = []
    for column, known in zip(columns, classes, strict=True):
        labels, found = _read_labels(column)
        numbers = {label: number for number, label in enumerate(as_categories(list(known)))}
        given = as_categories(list(found))
        if ("text" in families_of(given)) != ("text" in families_of(numbers)) and numbers.keys().isdisjoint(
            given
        ):
            raise ValueError(f"y holds {quote(given)}, but the classes in training were {quote(numbers)}.")
        outputs.append(np.array([numbers.get(label, len(known)) for label in given], np.uint32).take(labels))
    return _side_by_side(outputs)


def _split(y: Any, rows: int) -> list[Any]:
    if y is None:
        raise ValueError("A tree requires y to be passed, but the target y is None.")
    return split_outputs(y, rows, "y")


def _side_by_side(outputs: list[NDArray[Any]]) -> NDArray[Any]:
    return outputs[0][:, None] if len(outputs) == 1 else np.stack(outputs, axis=1)


def _check_count(classes: int) -> None:
    if classes > _core.MAX_CLASSES:
        raise ValueError(f"y has {classes:,} classes, and the limit is {_core.MAX_CLASSES:,}.")


def _read_labels(column: Any) -> tuple[NDArray[np.uint32], NDArray[Any]]:
    if type(column) is np.ndarray and column.dtype.kind in "iubUS" and column.itemsize:
        return _sort_classes(*code_array(column))
    if (strings := arrow_strings(column)) is not None:
        ((codes, names),) = _core.sort_strings([strings], 1)
        if codes.min() < 0:
            refuse_gaps(Coded(codes, names), "y")
        _check_count(len(names))
        return codes.astype(np.uint32), as_objects(names)
    cells = read_output(column, "y", exact=True)
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind == "f":
            _refuse_fractions(read_finite(cells, "y"))
            cells = cells + 0  # -0.0 becomes 0.0
        return _sort_classes(*code_array(cells))
    if isinstance(cells, Ticks):
        refuse_gaps(cells, "y")
        if isinstance(column, np.ndarray) and column.dtype.kind in "Mm":
            return _sort_classes(*code_array(np.asarray(column)))
        codes, counts = code_array(cells.counts)
        distinct = Ticks(cells.kind, counts, cells.step, cells.zone)
        cells = Coded(codes, [value_at(distinct, at) for at in range(len(counts))])
    return _read_coded_labels(cells)


def _sort_classes(
    codes: NDArray[np.int32], distinct: NDArray[Any]
) -> tuple[NDArray[np.uint32], NDArray[Any]]:
    _check_count(len(distinct))
    order = distinct.argsort()
    return _core.recode(codes, order.argsort().astype(np.uint32)), distinct.take(order)


def _read_coded_labels(coded: Coded) -> tuple[NDArray[np.uint32], NDArray[Any]]:
    if coded.codes.min() < 0 or any(value is None for value in coded.values):
        refuse_gaps(coded, "y")
    present = set(coded.present())
    _check_count(len(present))
    ordered = in_order(present)
    families = families_of(ordered)
    classes = np.array(ordered) if families in ({"number"}, {"boolean"}) else as_objects(ordered)
    if classes.dtype.kind == "f" and classes.tolist() != ordered:
        classes = as_objects(ordered)  # Integers of both signs past 2**63 fit no one type.
    if families == {"number"} and not coded.declared:
        _refuse_fractions(read_finite(classes, "y"))
    numbers = {label: number for number, label in enumerate(ordered)}
    return coded.recode([numbers.get(value, 0) for value in coded.values], 0, np.uint32), classes


def _refuse_fractions(values: NDArray[np.float64]) -> None:
    fractional = values != np.floor(values)
    if fractional.any():
        raise ValueError(
            f"Unknown label type: continuous. y holds {values[fractional.argmax()]}, but a classifier needs "
            "discrete classes. Use CARTRegressor, or convert y to strings if these are classes."
        )
