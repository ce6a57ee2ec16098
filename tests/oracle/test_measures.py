"""`sapwood.measures` gives what the definitions give, on any kind of column."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from random_tables import recipes

from sapwood import measures, rank_features, reference


def assert_same(name, *arguments, scale=1, **options):
    ours, theirs = (getattr(library, name)(*arguments, **options) for library in (measures, reference))
    assert type(ours) is float
    assert ours == pytest.approx(theirs, rel=1e-9, abs=1e-9 * scale), (name, options)


@given(recipes())
def test_measures_of_classes_are_the_references(recipe):
    X, y, weights = recipe.make()
    x = X.iloc[:, -1]
    assert_same("entropy", y, sample_weight=weights)
    assert_same("gini", y, sample_weight=weights)
    assert_same("split_information", x, sample_weight=weights)
    for name in ["conditional_entropy", "information_gain", "gain_ratio", "gini_index"]:
        for categorical in [False, True]:
            assert_same(name, x, y, sample_weight=weights, categorical=categorical)
    for value in x.dropna()[:2]:
        assert_same("gini_index", x, y, sample_weight=weights, value=value)


@given(recipes(regression=True))
def test_measures_of_values_are_the_references(recipe):
    X, y, weights = recipe.make()
    assert_same("variance", y, scale=0, sample_weight=weights)
    scale = measures.variance(y, sample_weight=weights)
    for categorical in [False, True]:
        assert_same(
            "variance_reduction", X["x0"], y, scale=scale, sample_weight=weights, categorical=categorical
        )


@given(recipes())
def test_the_ranking_holds_each_columns_measures_best_first(recipe):
    X, y, weights = recipe.make()
    ranking = pd.DataFrame(rank_features(X, y, sample_weight=weights)).set_index("feature")
    assert sorted(ranking.index) == list(X)
    assert (np.diff(ranking["information_gain"]) <= 1e-9).all()
    for name in ["information_gain", "conditional_entropy", "gain_ratio", "gini_index", "variance_reduction"]:
        expected = [getattr(measures, name)(X[column], y, sample_weight=weights) for column in ranking.index]
        assert ranking[name].tolist() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("container", [list, tuple, pd.Series, pl.Series, pa.array, pd.Categorical])
def test_the_container_does_not_matter(container):
    x, y = container(["a", "a", "b", "b", None]), container(["yes", "yes", "no", "no", "no"])
    assert measures.information_gain(x, y) == pytest.approx(0.8)
    assert measures.gini_index(x, y, value="b") == 0


def test_an_id_has_the_best_gain_and_a_poor_ratio():
    X = pd.DataFrame({"id": [f"row {at}" for at in range(256)], "size": np.arange(256) % 2})
    y = np.where(X["size"] == 1, "large", "small")
    assert measures.split_information(X["id"]) == pytest.approx(8)
    for categorical_features in [None, [False, True], ["size"], {"size"}]:
        ranking = rank_features(X, y, by="gain_ratio", categorical_features=categorical_features)
        assert ranking["feature"].tolist() == ["size", "id"]
        assert ranking["information_gain"] == pytest.approx([1, 1])
        assert ranking["gain_ratio"] == pytest.approx([1, 1 / 8])


def test_a_numeric_target_is_ranked_by_variance_and_thresholds_keep_their_type():
    X = pd.DataFrame(
        {
            "shop": list("abab"),
            "day": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-04", "2024-01-05"]),
        }
    )
    assert repr(rank_features(X, [0.5, 0.5, 2.5, 2.5])).splitlines() == [
        "variance_reduction            threshold  feature",
        "                 1  2024-01-03 00:00:00  day",
        "                 0                       shop",
    ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: measures.entropy([]), "at least one row"),
        (lambda: measures.entropy(["a", None]), "missing"),
        (lambda: measures.variance(["a", "b"]), "must hold numbers"),
        (lambda: measures.gini([0, 1], sample_weight=[1, -1]), "negative"),
        (lambda: measures.information_gain([1, 2, 3], [0, 1]), "3 rows but y has 2"),
        (lambda: measures.information_gain([[1, 2], [3, 4]], [0, 1]), "x must be one column"),
        (lambda: measures.gini_index(["a", "b"], [0, 1], value="c"), "not among the values"),
        (lambda: rank_features([[1], [2]], [0, 1], by="luck"), "by must be"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
