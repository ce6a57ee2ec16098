"""Small, ordinary inputs that tree libraries get wrong, for every estimator and both searches."""

import multiprocessing
import os
import pickle
import re
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

import sapwood
from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.pruning import CostComplexity
from sapwood.tree.nodes import IsKnown

pytestmark = pytest.mark.usefixtures("search_path")

Y = [0, 0, 1, 1]
IRIS = load_iris(return_X_y=True)
UNLIMITED_C45 = partial(C45Classifier, min_samples_leaf=1, pruning=None)
MIDPOINT_TREES = {
    "id3": ID3Classifier,
    "textbook": partial(UNLIMITED_C45, variant="textbook"),
    "gini": CARTClassifier,
    "entropy": partial(CARTClassifier, criterion="entropy"),
    "squared": CARTRegressor,
    "absolute": partial(CARTRegressor, criterion="absolute_error"),
}
TREES = {**MIDPOINT_TREES, "j48": UNLIMITED_C45}
every_tree = pytest.mark.parametrize("tree", TREES.values(), ids=TREES)
midpoint_trees = pytest.mark.parametrize("tree", MIDPOINT_TREES.values(), ids=MIDPOINT_TREES)
every_regression = pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])


def column(values, dtype=None):
    return np.array(values, dtype=dtype)[:, None]


@every_tree
def test_close_values_are_told_apart(tree):
    pairs = [
        column([20250315, 20250316]),
        column([2**53 - 1, 2**53]),
        column([2**32 - 2, 2**32 - 1], np.uint32),
        column([1 + 2**-52, 1 + 2**-51]),
        column([1, 1 + 2**-23], np.float32),
        column([1e-9, 2e-9]),
        column([0, 5e-324]),
        column([1.7e308, 1.79e308]),
        column([-1.79e308, 1.79e308]),
        column([-np.inf, np.inf]),
        column([1, np.inf]),
        column([-np.inf, 1]),
    ]
    for X in pairs:
        model = tree().fit(X, [0, 1])
        assert (model.get_n_leaves(), model.predict(X).tolist()) == (2, [0, 1]), X


@pytest.mark.parametrize("scale", [1e-6, 1e-200, 1e200])
def test_the_scale_of_the_features_leaves_the_tree_the_same(estimator_class, scale):
    X, y = IRIS
    scaled, plain = estimator_class().fit(X * scale, y), estimator_class().fit(X, y)
    assert_array_equal(scaled.apply(X * scale), plain.apply(X))


@every_regression
@pytest.mark.parametrize("scale", [1e-9, 1e-100, 1e100])
def test_tiny_and_huge_targets_are_split(criterion, scale):
    X, y = column([1, 2, 3, 4]), np.array([1, 1, 3, 3]) * scale
    model = CARTRegressor(criterion=criterion).fit(X, y)
    assert model.get_n_leaves() == 2
    assert_array_equal(model.predict(X), y)


@every_regression
@pytest.mark.parametrize("offset", [1e9, 1e14])
def test_a_small_step_on_a_large_offset_is_found(criterion, offset):
    X, y = column([1, 2, 3, 4]), offset + np.array(Y)
    model = CARTRegressor(criterion=criterion).fit(X, y)
    assert model.get_n_leaves() == 2
    assert_array_equal(model.predict(X), y)


def best_fall_in_squared_error(X, y):
    y, sizes = y - y.mean(), np.arange(1, len(y))
    sums = np.cumsum(y[np.argsort(X, axis=0)] - y.mean(), axis=0)[:-1]
    return (sums**2 * (len(y) / (sizes * (len(y) - sizes)))[:, None]).max()


def test_one_wild_target_does_not_blur_the_other_nodes():
    random = np.random.default_rng(0)
    X = random.random((200_000, 2))
    y = 1 + 1e-3 * (X[:, 0] > 0.3) + 1e-3 * X[:, 1] + random.normal(0, 1e-4, len(X))
    y[777] = 1e12
    model = CARTRegressor(max_depth=4).fit(X, y)
    rows = model.decision_path(X).tocsc()
    for node in model.tree_.nodes:
        if not node.is_leaf:
            at, left, right = (rows[:, [number]].indices for number in (node.id, *node.children))
            centred = y - y[at].mean()
            fall = len(left) * len(right) / len(at) * (centred[left].mean() - centred[right].mean()) ** 2
            assert fall == pytest.approx(best_fall_in_squared_error(X[at], y[at]), rel=1e-8)
    assert model.get_n_leaves() > 8


@midpoint_trees
@pytest.mark.parametrize(
    ("low", "high", "middle"), [(0.1, 0.7, 0.4), (0.002, 0.003, 0.0025), (-2.3, 0.1, -1.1)]
)
def test_a_value_on_the_printed_threshold_goes_left(tree, low, high, middle):
    model = tree().fit(column([low, high]), [0, 1])
    assert model.predict(column([middle, np.nextafter(middle, 9)])).tolist() == [0, 1]
    assert f"<= {middle}" in model.export_text()


@every_tree
def test_infinity_is_an_ordinary_value(tree):
    assert tree().fit(column([1, 2, 3, 4]), Y).predict(column([np.inf, -np.inf])).tolist() == [1, 0]


@every_regression
@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 50)], ids=["plain", "weighted"])
def test_a_constant_target_is_one_pure_leaf(criterion, weights):
    model = CARTRegressor(criterion=criterion).fit(column(range(50)), np.full(50, 7.7), weights)
    assert (model.get_n_leaves(), model.tree_.impurity[0], model.predict([[3]])[0]) == (1, 0, 7.7)


@every_tree
def test_the_first_of_tied_columns_wins(tree):
    for seed in (None, 0, 1, 2):
        assert tree(random_state=seed).fit([[0, 0], [1, 1]], [0, 1]).tree_.feature[0] == 0
    X = np.c_[IRIS[0], -IRIS[0]]
    assert tree(max_depth=2).fit(X, IRIS[1], np.linspace(0.1, 1, 150)).tree_.feature.max() < 4


@every_tree
@pytest.mark.parametrize("weight", [0.3, 1e-30, 1e30 / 7])
def test_equal_weights_are_no_weights(tree, weight):
    model = tree().fit(column([1, 2, 3, 4, 5]), [0, 0, 0, 1, 1], np.full(5, weight))
    assert model.apply(column([1, 2, 3, 4, 5])).tolist() == [1, 1, 1, 2, 2]


@pytest.mark.parametrize("weights", [[1, -1, 1, 1], [1, np.nan, 1, 1], [1, np.inf, 1, 1], [0, 0, 0, 0]])
def test_bad_weights_are_refused(estimator_class, weights):
    with pytest.raises(ValueError, match="weight"):
        estimator_class().fit(column([1, 2, 3, 4]), Y, weights)


def test_weights_that_sum_to_one_give_the_unweighted_tree(estimator_class):
    X, y = IRIS
    boosted, plain = estimator_class().fit(X, y, np.full(150, 1 / 150)), estimator_class().fit(X, y)
    assert_array_equal(boosted.apply(X), plain.apply(X))


def test_balanced_class_weights_give_even_odds_and_show_the_observed_rate(classifier_class):
    model = classifier_class(class_weight="balanced").fit(np.zeros((10, 1)), [0] * 9 + [1])
    assert_allclose(model.predict_proba([[0]]), 0.5)
    assert model.predict([[0]]) == [0]
    assert "10%" in model.export_text()


@pytest.mark.parametrize(
    "model",
    [CARTClassifier(), CARTRegressor(), ID3Classifier(missing="branch"), C45Classifier(missing="branch")],
    ids=repr,
)
def test_missing_or_not_is_a_test_of_its_own(model):
    X = column([1, 1 if model.missing == "branch" else 2, np.nan, np.nan])
    assert model.fit(X, Y).tree_.nodes[0].test == IsKnown(0)
    assert model.predict(column([np.inf, np.nan])).tolist() == [0, 1]
    assert "x0 is missing" in model.export_text()
    assert "inf" not in model.export_text()


@pytest.mark.parametrize("tree", [CARTClassifier, CARTRegressor])
def test_a_gap_goes_to_the_side_that_it_learned(tree):
    assert tree().fit(column([1, 2, 8, 9, np.nan]), [0, 0, 1, 1, 0]).predict([[np.nan]]) == [0]


@every_tree
def test_every_kind_of_gap_is_missing(tree):
    plain = column([1, 2, np.nan, 9])
    expected = tree().fit(plain, Y).decision_path(plain).toarray()
    for values in (
        pd.array([1, 2, pd.NA, 9], dtype="Int64"),
        pd.Series([1, 2, pd.NA, 9], dtype=object),
        pd.Series([1, 2, None, 9], dtype=object),
        pd.to_datetime(["2024-01-01", "2024-01-02", None, "2024-01-09"]),
        pd.to_timedelta([1, 2, None, 9], unit="s"),
    ):
        X = pd.DataFrame({"x": values})
        assert_array_equal(tree().fit(X, Y).decision_path(X).toarray(), expected)


@every_tree
def test_an_unseen_category_is_missing(tree):
    model = tree().fit([["a"], ["a"], ["b"], ["b"]], Y)
    unseen, missing = model.decision_path([["z"], [None]]).toarray()
    assert_array_equal(unseen, missing)


@every_tree
def test_awkward_names_are_fitted_and_shown_literally(tree):
    for name in ("P&L <1y", "fee_$_net_$", "年収"):
        X = pd.DataFrame({name: ["a,b", "o'neil", "", ""]})
        model = tree().fit(X, [0, 1, 2, 2])
        assert model.predict(X).tolist() == [0, 1, 2, 2]
        assert all(text in model.export_text() for text in (name, "a,b", "o'neil"))


def test_an_id_column_is_refused_by_name_unless_it_is_asked_for(estimator_class):
    X, y = pd.DataFrame({"useful": np.arange(500) % 2, "customer": [f"c{i}" for i in range(500)]}), Y * 125
    with pytest.raises(ValueError, match="customer"):
        estimator_class().fit(X, y)
    assert estimator_class(categorical_features=["customer"]).fit(X, y).n_features_in_ == 2


def test_numbers_read_as_text_are_refused_with_the_stray(estimator_class):
    X = pd.DataFrame({"price": ["?" if i % 97 == 0 else f"{i * 1.25}" for i in range(500)]})
    with pytest.raises(ValueError, match=r"(?s)price.*\?"):
        estimator_class().fit(X, Y * 125)


@every_tree
def test_digit_strings_are_categories(tree):
    X = column(["01", "01", "1", "1"])
    assert tree().fit(X, Y).predict(X).tolist() == Y


@every_tree
def test_the_pruning_path_rises_strictly_from_zero_and_fit_takes_each_alpha(tree):
    for X, y in [(column([0] * 5 + [1] * 10), [1, 1, 0, 0, 0] * 3), (IRIS[0][:, :2], IRIS[1])]:
        alphas = tree().cost_complexity_pruning_path(X, y).ccp_alphas
        leaves = [tree(ccp_alpha=alpha).fit(X, y).get_n_leaves() for alpha in alphas]
        assert alphas[0] == 0
        assert (np.diff(alphas) > 0).all()
        assert (np.diff(leaves) < 0).all()


@pytest.mark.parametrize("tree", [CARTClassifier, CARTRegressor])
def test_a_very_deep_tree_does_everything(tree, tmp_path):
    X, y = column(range(5000)), np.arange(5000) % 2
    model = tree().fit(X, y)
    assert model.get_depth() == 4999
    model.save(tmp_path / "deep.json")
    for copy in (model, pickle.loads(pickle.dumps(model)), sapwood.load(tmp_path / "deep.json")):
        assert_array_equal(copy.predict(X), y)
    assert model.prune(CostComplexity(alpha=0.1)).get_n_leaves() == 1
    assert model.export_text().count("\n") >= 9997


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_fits_and_predicts_on_threads(estimator_class):
    X = np.random.default_rng(0).random((20_000, 4))
    y = (X.sum(axis=1) > 2).astype(int)
    model = estimator_class(max_depth=5, n_jobs=2).fit(X, y)
    expected = model.predict(X)

    def work():
        assert_array_equal(model.predict(X), expected)
        assert_array_equal(model.fit(X, y).predict(X), expected)

    assert passes_in_a_fork(work)


def passes_in_a_fork(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    child.join(60)
    return child.exitcode == 0


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_memory_does_not_grow_as_nodes_times_classes():
    X = np.random.default_rng(0).random((20_000, 2))
    y = X[:, 0].argsort().argsort() // 4

    def work():
        before = peak_megabytes()
        model = ID3Classifier().fit(X, y)
        assert model.tree_.node_count == 9999
        assert_array_equal(model.predict(X), y)
        assert peak_megabytes() - before < 9999 * 5000 * 8 / 2**20 / 4

    # A child's peak starts afresh, whatever earlier tests used.
    assert passes_in_a_fork(work)


@pytest.mark.parametrize("huge", [1e17, 3.4e38, 1e300, 1.7e308])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_imputed_mean_survives_huge_values_that_cancel(huge, weighted):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        sizes, weights = huge * rng.uniform(0.5, 1, 40), rng.uniform(0.5, 2, 40) if weighted else np.ones(40)
        # The known values have the mean 0, and the gaps would part from it if theirs were any other.
        x = np.concatenate([sizes, -sizes, [-3, -1, 0, 1.5, 2.5], np.full(5, np.nan)])
        weights, order = np.concatenate([weights, weights, np.ones(10)]), rng.permutation(len(x))
        y = np.isnan(x)
        model = CARTClassifier(missing="impute").fit(x[order, None], y[order], weights[order])
        assert model.predict([[-1], [0], [1.5], [np.nan]]).tolist() == [False, True, False, True]
