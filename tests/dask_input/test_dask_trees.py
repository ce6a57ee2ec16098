"""A fit on Dask's local scheduler gives the tree that a fit in memory does."""

import logging

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_tables import assert_same_fit, assert_same_tree, cut_at, from_pieces, in_parts, limit, mixed_table
from sklearn.base import clone

from sapwood import CARTClassifier, CARTRegressor
from sapwood.pruning import CostComplexity

TABLE, COLUMNS = mixed_table()


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    """Only nodes of under about a hundred rows are gathered."""
    limit(monkeypatch, gather_bytes=5000)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (CARTClassifier(), "two"),
        (CARTClassifier(), "three"),
        (CARTClassifier(criterion="entropy"), "three"),
        (CARTRegressor(), "value"),
    ],
)
def test_each_criterion_gives_the_same_full_tree(model, target, weight, missing):
    model = clone(model).set_params(missing=missing)
    assert assert_same_fit(model, TABLE, in_parts(TABLE, 3), COLUMNS, target, weight).get_depth() > 6


@pytest.mark.parametrize(
    "setting",
    [
        {"max_depth": 6},
        {"min_samples_split": 40},
        {"min_samples_leaf": 0.01},
        {"min_weight_fraction_leaf": 0.01},
        {"min_impurity_decrease": 0.002},
        {"min_gain": 0.05},
        {"min_impurity": 0.3},
        {"ccp_alpha": 0.003},
        {"pruning": CostComplexity(alpha=0.002, cost="error")},
        {"categorical_split": "one_vs_rest"},
        {"categorical_features": ["few", "size"]},
        {"class_weight": "balanced"},
        {"class_weight": {"low": 0, "middle": 3.5}},
    ],
    ids=str,
)
def test_each_covered_setting_acts_as_in_memory(setting):
    model = assert_same_fit(CARTClassifier(**setting), TABLE, in_parts(TABLE, 3), COLUMNS, "three", "weight")
    plain = CARTClassifier().fit(TABLE[COLUMNS], TABLE["three"], TABLE["weight"])
    assert model.tree_.core.to_json() != plain.tree_.core.to_json()


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(("model", "target"), [(CARTClassifier, "three"), (CARTRegressor, "value")])
def test_the_tree_is_the_same_if_nothing_is_gathered_and_every_pass_is_cut_up(
    monkeypatch, model, target, missing
):
    limit(monkeypatch, gather_bytes=0, tally_bytes=30_000, batch_bytes=1000, pass_bytes=40_000)
    table = TABLE.assign(copy=TABLE["wide"])
    assert_same_fit(
        model(max_depth=5, missing=missing), table, in_parts(table, 2), [*COLUMNS, "copy"], target
    )


def test_tied_cuts_in_different_pieces_go_to_the_lowest(monkeypatch):
    limit(monkeypatch, gather_bytes=0, batch_bytes=100)
    table = pd.DataFrame({"x": np.arange(600.0), "y": np.arange(600) // 200 == 1})
    assert (
        assert_same_fit(CARTClassifier(), table, in_parts(table, 3), ["x"], "y").tree_.threshold[0] == 199.5
    )


def test_a_small_table_is_gathered_at_the_root(monkeypatch, caplog):
    monkeypatch.undo()
    with caplog.at_level(logging.DEBUG, "sapwood.distributed"):
        assert_same_fit(CARTRegressor(), TABLE, in_parts(TABLE, 3), COLUMNS, "value")
    assert [record.args[0] for record in caplog.records] == [0, 0]


@pytest.mark.parametrize(
    "target",
    [
        lambda y: y + 1e9,
        lambda y: y * 1e-200,
        lambda y: y.mask(y.index == 777, 1e12),
        lambda y: y + 1e8 * (TABLE["few"] > 2),
        lambda y: (y > 2) * 7.7 + 0.1,
        lambda y: y * 0 + 7.7,
    ],
    ids=["offset", "tiny", "one wild", "distant groups", "pure nodes", "constant"],
)
def test_hard_targets_lose_no_precision(monkeypatch, target):
    limit(monkeypatch, gather_bytes=0)
    table = TABLE.assign(value=target(TABLE["value"]))
    assert_same_fit(CARTRegressor(max_depth=5), table, in_parts(table, 4), COLUMNS, "value")


def test_a_value_that_the_sample_missed_is_found_in_its_bin():
    table = pd.DataFrame({"x": np.arange(200_000) % 3 * 1.0, "y": False})
    table.loc[199_000] = (0.5, True)
    assert assert_same_fit(CARTClassifier(), table, in_parts(table, 4), ["x"], "y").get_n_leaves() == 3


def test_partitions_may_be_empty_weightless_or_blank_in_a_column():
    table = TABLE.copy()
    table.loc[:299, "weight"] = 0.0
    table.loc[:9, "town"] = "only weightless rows"
    table.loc[300:599, ["town", "gappy", "day"]] = None
    lazy = cut_at(table, [0, 300, 300, 600, 1500])
    model = assert_same_fit(CARTClassifier(), table, lazy, COLUMNS, "three", "weight")
    assert model.tree_.schema.columns[4].categories == tuple("abcdefg")


def test_each_partition_may_have_its_own_categories_and_classes():
    table = TABLE.sort_values(["three", "town"])
    pieces = [
        table.iloc[at : at + 250].astype({"town": "category", "three": "category"})
        for at in range(0, 1500, 250)
    ]
    assert len({tuple(piece["town"].cat.categories) for piece in pieces}) > 1
    assert_same_fit(CARTClassifier(), table, from_pieces(pieces), COLUMNS, "three")


def test_times_get_the_unit_and_origin_of_the_whole_column():
    table = TABLE.assign(
        day=pd.Timestamp("2024-01-01", tz="UTC").as_unit("ns") + pd.to_timedelta(TABLE.index, "s")
    )
    table.loc[700, "day"] += pd.Timedelta(5, "ns")
    model = assert_same_fit(CARTClassifier(max_depth=3), table, in_parts(table, 3), COLUMNS, "two")
    assert model.tree_.schema.columns[5].unit == "ns"


@pytest.mark.parametrize("target", [lambda y: da.from_array(y, 333), lambda y: y, list])
def test_an_array_may_be_chunked_any_way_and_its_target_another(target):
    X, y = (
        TABLE[["wide", "narrow", "few", "gappy"]].to_numpy(),
        TABLE["few"].to_numpy() * TABLE["two"].to_numpy(),
    )
    model = CARTClassifier().fit(da.from_array(X, (400, 3)), target(y), sample_weight=2.0)
    assert_same_tree(model, CARTClassifier().fit(X, y, sample_weight=2.0))


def test_arrays_of_unknown_length_and_a_series_in_memory_are_lined_up():
    columns, lazy = ["wide", "narrow", "gappy"], in_parts(TABLE, 3)
    expected = CARTRegressor(max_depth=4).fit(TABLE[columns].to_numpy(), TABLE["value"])
    for y in (lazy["value"].to_dask_array(), lazy["value"], TABLE["value"]):
        assert_same_tree(CARTRegressor(max_depth=4).fit(lazy[columns].to_dask_array(), y), expected)
    assert (
        CARTRegressor(max_depth=4).fit(lazy[columns], TABLE["value"]).get_n_leaves()
        == expected.get_n_leaves()
    )


def test_a_few_columns_of_parquet_line_up_though_dask_merges_their_partitions(tmp_path):
    in_parts(TABLE, 12).to_parquet(tmp_path)
    lazy, columns, model = dd.read_parquet(tmp_path), ["wide", "narrow", "gappy"], CARTRegressor(max_depth=3)
    assert lazy["value"].optimize().npartitions < 12
    apart = dd.read_parquet(tmp_path, columns=columns), dd.read_parquet(tmp_path, columns=["value"])["value"]
    for X in (lazy[columns], lazy[columns].to_dask_array(), apart[0]):
        expected = clone(model).fit(X.compute(), TABLE["value"])
        for y in (lazy["value"], lazy["value"].to_dask_array(), TABLE["value"], apart[1]):
            assert_same_tree(model.fit(X, y), expected)
        np.testing.assert_array_equal(model.predict(X).compute(), model.predict(X.compute()))


def test_parquet_that_does_not_fit_is_read_again_in_each_pass(tmp_path, monkeypatch):
    limit(monkeypatch, tally_bytes=2**24, batch_bytes=2**24, pass_bytes=2**24)
    in_parts(TABLE, 4).to_parquet(tmp_path)
    reads = []
    lazy = dd.read_parquet(tmp_path)
    lazy = lazy.map_partitions(lambda rows: reads.append(len(rows)) or rows, meta=lazy._meta)
    with dask.config.set({"sapwood.memory-per-thread": "150 kB", "num_workers": 1}):
        assert_same_fit(CARTRegressor(max_depth=4), TABLE, lazy, COLUMNS, "value")
    assert len(reads) > 4 * 4


@pytest.mark.parametrize("is_lazy", [True, False])
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (CARTClassifier(pruning="cv", class_weight="balanced"), "three"),
        (CARTRegressor(pruning="cv_1se"), "value"),
    ],
)
def test_alpha_is_chosen_on_validation_rows_as_in_memory(model, target, is_lazy):
    held, _ = mixed_table(600, seed=1)
    held.loc[:49, "three"] = "unseen"
    lazy, given = in_parts(TABLE, 3), cut_at(held, [50, 50, 300]) if is_lazy else held
    fitted = clone(model).fit(lazy[COLUMNS], lazy[target], X_val=given[COLUMNS], y_val=given[target])
    expected = clone(model).fit(TABLE[COLUMNS], TABLE[target], X_val=held[COLUMNS], y_val=held[target])
    assert_same_tree(fitted, expected)
    assert 1 < fitted.get_n_leaves() < expected.pruning_table_["leaves"][0]
    for name, values in expected.pruning_table_.items():
        np.testing.assert_allclose(fitted.pruning_table_[name], values, rtol=1e-7, atol=1e-12)
