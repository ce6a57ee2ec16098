"""Targets and weights are read from any container, and bad ones are refused with their cause."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sapwood import _core
from sapwood.table import match_classes, read_classes, read_values, read_weights

VECTORS = {
    "list": list,
    "array": np.array,
    "objects": lambda y: np.array(y, object),
    "pandas": pd.Series,
    "pandas nullable": pd.array,
    "pandas category": lambda y: pd.Series(y, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "frame": lambda y: pl.DataFrame({"y": y}),
}
each_vector = pytest.mark.parametrize("vector", VECTORS.values(), ids=VECTORS)


@each_vector
@pytest.mark.parametrize(
    "classes", [[-5, 2**60 + 1], [0.0, 2.0], ["10", "9"], [False, True], [date(2020, 1, 1), date(2021, 1, 1)]]
)
def test_classes_are_sorted_and_keep_their_type(vector, classes):
    y = vector([classes[1], classes[0], classes[1]])
    labels, [found] = read_classes(y, 3)
    assert labels.tolist() == match_classes(y, 3, [found]).tolist() == [[1], [0], [1]]
    assert [(type(label), label) for label in found.tolist()] == [(type(label), label) for label in classes]


def test_numpy_labels_keep_their_dtype():
    for dtype in ("u1", ">i4", "f4", "U3", "S1", "M8[D]"):
        assert read_classes(np.array([3, 1]).astype(dtype), 2)[1][0].dtype == dtype


def test_unused_categories_and_negative_zero_are_no_classes():
    assert read_classes(pd.Categorical(["b", "a"], ["z", "b", "a"]), 2)[1][0].tolist() == ["a", "b"]
    assert read_classes(np.array([0.0, -0.0]), 2)[0].tolist() == [[0], [0]]


@pytest.mark.parametrize("table", [list, pd.DataFrame])
def test_each_output_has_its_own_classes(table):
    labels, classes = read_classes(table([["b", 1], ["a", 1], ["b", 7]]), 3)
    assert labels.tolist() == [[1, 0], [0, 0], [1, 1]]
    assert [found.tolist() for found in classes] == [["a", "b"], [1, 7]]


def test_a_class_unseen_in_training_gets_the_next_number():
    assert match_classes([7.0, 3.0, 1.0], 3, [np.array([1, 7])]).tolist() == [[1], [2], [0]]
    with pytest.raises(ValueError, match="classes in training were 1, 7"):
        match_classes(["1"], 1, [np.array([1, 7])])


@each_vector
@pytest.mark.parametrize("y", [[1, 0, 1], [True, False, True]])
def test_values_and_weights_are_floats(vector, y):
    assert read_values(vector(y), 3).tolist() == [[1.0], [0.0], [1.0]]
    if vector is not VECTORS["frame"]:
        assert read_weights(vector(y), 3).tolist() == [1.0, 0.0, 1.0]


@each_vector
@pytest.mark.parametrize(("read", "value"), [(read_classes, "a"), (read_classes, 1), (read_values, 1.5)])
def test_a_missing_target_is_refused_with_its_row(vector, read, value):
    with pytest.raises(ValueError, match=r"y contains NaN or another missing value.*row 1"):
        read(vector([value, None, value]), 3)


@pytest.mark.parametrize(
    ("read", "y", "cause"),
    [
        (read_classes, None, "y is None"),
        (read_classes, [1, 2, 3], "X has 2 rows but y has 3"),
        (read_classes, [0.5, 1], "continuous"),
        (read_classes, np.array([0.5, 1]), "continuous"),
        (read_classes, np.array([np.inf, 1]), "infinity"),
        (read_classes, np.ma.masked_equal([1, 2], 2), "missing"),
        (read_classes, np.ones((2, 1, 1)), "1d array"),
        (read_classes, "label", "not 'label'"),
        (read_values, np.ones((2, 0)), "no columns"),
        (read_values, ["1.5", "high"], "'high'. Use a classifier"),
        (read_values, [1, np.inf], "infinity"),
        (read_values, [1j, 2], "Complex"),
        (read_values, np.array([1, 2], "m8[s]"), "count of days"),
        (read_weights, [1, -1], "row 1 is negative"),
        (read_weights, [1, np.nan], "NaN"),
        (read_weights, [0, 0], "all weights are zero"),
        (read_weights, [1], "sample_weight has 1"),
        (read_weights, np.ones((2, 2)), "1D"),
    ],
)
def test_bad_targets_and_weights_are_refused_with_their_cause(read, y, cause):
    with pytest.raises(ValueError, match=cause):
        read(y, 2)


def test_one_number_weighs_every_row():
    assert read_weights(2, 3).tolist() == [2, 2, 2]


def test_classes_past_the_limit_are_refused():
    with pytest.raises(ValueError, match="limit"):
        read_classes(np.arange(_core.MAX_CLASSES + 1), _core.MAX_CLASSES + 1)
