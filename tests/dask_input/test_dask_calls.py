"""What is refused on Dask input, and what is lazy."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_tables import cut_at, from_pieces, in_parts, mixed_table

from sapwood import C45Classifier, CARTClassifier, CARTRegressor
from sapwood.table import ColumnError, IdColumnError, NumbersAsTextError

TABLE, COLUMNS = mixed_table(600)


def never_read(_):
    raise AssertionError("a partition was read")


UNREAD = dd.from_map(never_read, range(2), meta=TABLE.iloc[:0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("criterion", "absolute_error"),
        ("criterion", "poisson"),
        ("missing", "surrogate"),
        ("missing", "impute"),
        ("missing", "stop"),
        ("splitter", "random"),
        ("max_features", "sqrt"),
        ("max_leaf_nodes", 8),
        ("monotonic_cst", [1, 0, 0, 0, 0, 0, 0]),
        ("pruning", "cv"),
        ("pruning", "reduced_error"),
    ],
)
def test_an_uncovered_setting_is_refused_by_name_before_any_row_is_read(name, value):
    with pytest.raises(ValueError, match=f"Dask does not cover {name}="):
        CARTRegressor(**{name: value}).fit(UNREAD[COLUMNS], UNREAD["value"])


def test_several_outputs_are_refused_before_any_row_is_read():
    with pytest.raises(ValueError, match="several outputs"):
        CARTRegressor().fit(UNREAD[COLUMNS], UNREAD[["value", "weight"]])


@pytest.mark.parametrize("X", [UNREAD[["wide"]], UNREAD[["wide"]].to_dask_array()])
def test_no_other_call_collects_the_table(X):
    model = CARTClassifier().fit(TABLE[["wide"]], TABLE["two"])
    for call in (
        lambda: C45Classifier().fit(X, UNREAD["two"]),
        lambda: model.cost_complexity_pruning_path(X, UNREAD["two"]),
        lambda: model.decision_path(X),
        lambda: model.prune("cv", X, UNREAD["two"]),
    ):
        with pytest.raises(TypeError, match="lazy Dask table"):
            call()


@pytest.mark.parametrize(
    ("values", "error"),
    [
        ([f"id {row}" for row in range(600)], IdColumnError),
        ([f"{row / 4}" for row in range(599)] + ["?"], NumbersAsTextError),
    ],
)
def test_a_mistaken_column_gets_the_message_that_it_gets_in_memory(values, error):
    table = TABLE.assign(bad=values)
    lazy = in_parts(table, 40)
    with pytest.raises(error) as in_memory:
        CARTClassifier().fit(table[["wide", "bad"]], table["two"])
    with pytest.raises(error) as on_dask:
        CARTClassifier().fit(lazy[["wide", "bad"]], lazy["two"])
    assert str(on_dask.value) == str(in_memory.value)


def test_values_that_are_distinct_only_within_each_partition_are_no_ids():
    lazy = in_parts(TABLE.assign(town=[f"town {row % 200}" for row in range(600)]), 3)
    model = CARTClassifier(max_depth=1).fit(lazy[["town"]], lazy["two"])
    assert len(model.tree_.schema.columns[0].categories) == 200


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([1, 2], ["a", "b"], "holds numbers in one partition and text"),
        (pd.Categorical([*"ab"], [*"ab"], True), pd.Categorical([*"ab"], [*"ba"], True), "is ordered as"),
        (np.array(["2020", "2021"], "M8[us]"), np.array(["2022", "9999"], "M8[us]"), "spans too long"),
    ],
)
def test_a_column_whose_partitions_do_not_fit_together_is_refused(first, second, message):
    lazy = from_pieces([pd.DataFrame({"x": values, "y": [0, 1]}) for values in (first, second)])
    with pytest.raises(ColumnError, match=f"'x' {message}"):
        CARTClassifier().fit(lazy[["x"]], lazy["y"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": in_parts(TABLE, 2)["value"]}, "3 partitions but y has 2"),
        ({"y": cut_at(TABLE, [200, 500])["value"]}, "Partition [12] has 200 rows in X but"),
        ({"y": np.zeros(5)}, "600 rows but y has 5"),
        ({"y": TABLE["value"].mask(TABLE.index == 450)}, "(?s)missing value.*partition 2"),
        ({"y": None}, "requires y"),
        ({"sample_weight": np.zeros(600)}, "all weights are zero"),
        ({"sample_weight": np.arange(600) - 1}, "negative"),
        ({"X": from_pieces([TABLE.iloc[:0]])[COLUMNS], "y": []}, "X is empty"),
        ({"X": in_parts(TABLE, 3)["wide"]}, "DataFrame or a 2D"),
    ],
)
def test_bad_input_is_named(change, message):
    lazy = in_parts(TABLE, 3)
    with pytest.raises(ValueError, match=message):
        CARTRegressor().fit(**{"X": lazy[COLUMNS], "y": lazy["value"], **change})


def test_a_table_that_changes_between_passes_is_refused():
    sizes = iter(range(300, 600))
    lazy = dd.from_map(lambda _: TABLE.iloc[: next(sizes)], [0], meta=TABLE.iloc[:0])
    with pytest.raises(ValueError, match="reads the table many times"):
        CARTRegressor().fit(lazy[COLUMNS], lazy["value"])


@pytest.mark.parametrize("method", ["predict", "predict_proba", "apply"])
def test_predictions_are_lazy_and_equal_those_in_memory(method):
    call = getattr(CARTClassifier(max_depth=4).fit(TABLE[COLUMNS], TABLE["three"]), method)
    assert isinstance(call(UNREAD), da.Array)
    np.testing.assert_array_equal(call(cut_at(TABLE, [0, 250])).compute(), call(TABLE), strict=True)


def test_predictions_for_an_array_keep_its_chunks():
    X = TABLE[["wide", "narrow"]].to_numpy()
    model = CARTRegressor(max_depth=4).fit(X, TABLE["value"])
    predicted = model.predict(da.from_array(X, (250, 1)))
    assert predicted.chunks == ((250, 250, 100),)
    np.testing.assert_array_equal(predicted.compute(), model.predict(X))


def test_a_model_of_several_outputs_gives_lazy_probabilities_for_each():
    model = CARTClassifier(max_depth=3).fit(TABLE[COLUMNS], TABLE[["two", "three"]])
    for lazy, expected in zip(
        model.predict_proba(in_parts(TABLE, 2)), model.predict_proba(TABLE), strict=True
    ):
        np.testing.assert_array_equal(lazy.compute(), expected)


def test_predictions_can_become_a_column():
    model, lazy = CARTClassifier(max_depth=4).fit(TABLE[COLUMNS], TABLE["two"]), in_parts(TABLE, 3)
    np.testing.assert_array_equal(
        lazy.assign(guess=model.predict(lazy))["guess"].compute(), model.predict(TABLE)
    )


@pytest.mark.parametrize(("estimator", "target"), [(CARTClassifier, "three"), (CARTRegressor, "value")])
def test_the_score_is_that_of_the_rows_in_memory(estimator, target):
    model, lazy = estimator(max_depth=4).fit(TABLE[COLUMNS], TABLE[target]), cut_at(TABLE, [0, 100, 450])
    assert model.score(lazy, lazy[target]) == pytest.approx(model.score(TABLE, TABLE[target]))
    weighted = model.score(TABLE, TABLE[target], TABLE["weight"])
    assert model.score(lazy, lazy[target], lazy["weight"]) == pytest.approx(weighted)


def test_a_missing_column_is_named_before_any_prediction_is_computed():
    with pytest.raises(ValueError, match="lacks 1 of the columns"):
        CARTClassifier().fit(TABLE[COLUMNS], TABLE["two"]).predict(UNREAD[COLUMNS[1:]])
