"""The reference as a product: its parameters, its tables, its one shortcut, and `cross_check`."""

import datetime as dt
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import sapwood
from sapwood import CARTClassifier, CARTRegressor, reference
from sapwood.reference import OutsideReferenceError, cross_check
from sapwood.reference.impurity import impurity
from sapwood.reference.rows import Row, weight_of
from sapwood.reference.running import masses
from sapwood.reference.settings import Settings

X = pd.DataFrame({"age": [20, 30, 40, 50, 60, 70], "home": ["rent", "own", "rent", "own", "rent", None]})
Y = ["no", "no", "no", "yes", "no", "yes"]


@pytest.mark.parametrize("name", ["ID3Classifier", "C45Classifier", "CARTClassifier", "CARTRegressor"])
def test_it_has_the_same_parameters_and_defaults(name):
    assert getattr(reference, name)().get_params() == getattr(sapwood, name)().get_params()


def test_it_works_without_the_extension():
    program = (
        "import sys; sys.modules['sapwood._core'] = None; from sapwood import reference;"
        "print(reference.C45Classifier().fit([[1], [2], [8], [9]], list('aabb')).predict([[9]])[0])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "b\n"


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"])
@given(st.lists(st.tuples(st.integers(1, 9), st.sampled_from([1, 0.1, 2, 25])), min_size=1, max_size=15))
def test_the_running_sums_are_the_definitions(criterion, pairs):
    rows = [Row((), target, weight) for target, weight in pairs]
    prefixes = [rows[: end + 1] for end in range(len(rows))]
    expected = [weight_of(prefix) * impurity(prefix, criterion) for prefix in prefixes]
    assert list(masses(rows, Settings("cart", criterion, "learned", [], 0))) == pytest.approx(expected)


DAYS = [3, 1, 40, None, 8, 21, 34, 13]
KINDS = {
    "date": lambda day: dt.date(2024, 1, 1) + dt.timedelta(day),
    "zoned": lambda day: (
        pd.Timestamp("2024-03-20", tz="Europe/Paris") + pd.Timedelta(days=day)
    ).to_pydatetime(),
    "time": lambda day: dt.time(day // 2, day),
    "duration": lambda day: dt.timedelta(seconds=day),
    "text": lambda day: "abc"[day % 3],
    "boolean": lambda day: day > 10,
    "whole": lambda day: day,
}
CONTAINERS = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "rows": lambda columns: [[value] for value in columns["x"]],
    "records": lambda columns: [{"x": value} for value in columns["x"]],
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_it_reads_tables_as_the_core_does(container):
    for kind, make in KINDS.items():
        table = CONTAINERS[container]({"x": [None if day is None else make(day) for day in DAYS]})
        for model in [CARTClassifier(), sapwood.ID3Classifier(categorical_features=[0])]:
            check = cross_check(model, table, [0, 1, 1, 0, 0, 1, 0, 1])
            assert check.ok, (kind, check)
            assert check.reference.get_n_leaves() > 1


@pytest.mark.parametrize(
    "table",
    [
        np.ma.masked_equal([[3], [1], [0], [9]], 0),
        np.array([[3], [1], ["NaT"], [9]], "m8[ns]"),
        np.array([(3, "a"), (1, "b"), (0, "b"), (9, "a")], [("n", int), ("s", "U1")]),
        pl.DataFrame({"x": pl.Series(["m", "s", None, "l"], dtype=pl.Enum(["s", "m", "l", "xl"]))}),
        pa.Table.from_pandas(pd.DataFrame({"x": pd.Categorical(["m", "s", None, "l"], list("sml"), True)})),
        [["a"], [2], [None], [10]],
    ],
    ids=["masked", "nanoseconds", "structured", "enum", "ordered_dictionary", "mixed"],
)
def test_it_reads_the_rarer_tables_too(table):
    check = cross_check(CARTClassifier(), table, [0, 1, 1, 0])
    assert check.ok, check


def test_agreement_says_what_was_compared():
    check = cross_check(CARTClassifier(pruning="reduced_error"), X, Y, X_val=X, y_val=Y)
    assert check
    assert str(check) == "The model agrees with the reference at all 5 nodes and on all 12 rows."


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"max_depth": 1}, "on branch 1 of [age <= 45.0]) differs: the model asks [home in ['own']]"),
        ({"max_depth": 1}, "and the reference makes it a leaf"),
        ({"criterion": "entropy"}, "Node 0 (the root) differs: the impurity is 0.44"),
        ({"class_weight": {"no": 2, "yes": 2}}, "the weight is 6.0 in the model, and 12.0 in the reference"),
        ({"missing": "stop"}, "differs: the"),
    ],
)
def test_a_difference_is_placed_and_explained(change, words):
    check = cross_check(CARTClassifier().fit(X, Y).set_params(**change), X, Y)
    assert not check.ok
    assert words in str(check)


def test_a_threshold_that_is_off_by_one_float_is_found():
    model = CARTClassifier().fit([[0.1], [0.7]], [0, 1])
    assert "<= 0.4]" in str(cross_check(model, [[0.1], [np.nextafter(0.7, 0)]], [0, 1]))


def test_a_wrong_prediction_from_the_right_tree_is_found():
    class Biased(CARTRegressor):
        def predict(self, X):
            return super().predict(X) + (np.arange(len(X)) == 4)

    assert "for row 4 of X the model predicts 6.0" in str(cross_check(Biased(), X, [1, 2, 3, 4, 5, 6]))


def test_other_rows_are_pointed_out():
    check = cross_check(CARTClassifier().fit(X, Y), X.replace("own", "lease"), Y)
    assert "Was the model fitted on these rows?" in str(check)


def test_a_pruned_copy_is_checked_with_the_rows_that_pruned_it():
    pruned = CARTClassifier().fit(X, Y).prune("reduced_error", X[2:], Y[2:])
    assert cross_check(pruned, X, Y, X_val=X[2:], y_val=Y[2:])
    assert "with these weights and validation rows?" in str(cross_check(pruned, X, Y))


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_columns_are_matched_by_name_as_in_predict(container):
    check = cross_check(CARTClassifier().fit(X, Y), container(X.assign(y=Y)[["y", "home", "age"]]), Y)
    assert check.ok, check


def test_a_dask_table_keeps_its_names_and_types():
    sizes = pd.Categorical(list("smslll"), list("sml"), ordered=True)
    lazy = dd.from_pandas(X.assign(size=sizes, y=Y), npartitions=2)
    check = cross_check(CARTClassifier(), lazy[["size", "home", "age"]], lazy["y"])
    assert check.ok, check


def test_a_bad_parameter_gets_the_error_that_fit_gives():
    with pytest.raises(ValueError, match="The 'criterion' parameter of CARTClassifier must be"):
        cross_check(CARTClassifier(criterion="gain"), X, Y)


@pytest.mark.parametrize(
    ("parameters", "table", "target", "cause"),
    [
        ({"max_features": 1}, X, Y, "max_features=1 draws columns at random"),
        ({"splitter": "random"}, X, Y, "splitter='random' draws thresholds"),
        ({"monotonic_cst": [1, 0]}, X, Y, "monotonic_cst"),
        ({}, X, np.column_stack([Y, Y]), "one output"),
        ({}, sparse.eye(6).tocsr(), Y, "Sparse input"),
    ],
)
def test_what_it_leaves_out_is_named(parameters, table, target, cause):
    with pytest.raises(OutsideReferenceError, match=cause):
        cross_check(CARTClassifier(**parameters), table, target)
