"""Each parameter does what it says, and a mistake gets an error that names its cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import NotFittedError

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.pruning import CostComplexity, ErrorBased

X, y = load_iris(return_X_y=True)
NOISY = make_classification(300, 6, flip_y=0.3, random_state=0)


def test_every_parameter_refuses_a_value_of_the_wrong_type(estimator_class):
    for name in estimator_class().get_params():
        with pytest.raises(ValueError, match=name):
            estimator_class(**{name: object()}).fit(X, y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_depth", 0),
        ("max_depth", 2.5),
        ("min_samples_split", 1),
        ("min_samples_split", 2.0),
        ("min_samples_leaf", 0),
        ("min_samples_leaf", 1.0),
        ("min_weight_fraction_leaf", 0.6),
        ("min_gain", -1),
        ("min_impurity", np.nan),
        ("ccp_alpha", -0.1),
        ("ccp_alpha", np.inf),
        ("max_features", "auto"),
        ("max_features", 0.0),
        ("random_state", -1),
        ("n_jobs", 0),
        ("verbose", -1),
        ("missing", "drop"),
        ("missing", np.array(["stop", "stop"])),
    ],
)
def test_a_value_out_of_range_is_named_with_what_is_allowed(estimator_class, name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter of {estimator_class.__name__} must be .* Got"):
        estimator_class(**{name: value}).fit(X, y)


@pytest.mark.parametrize(
    ("model", "working"),
    [
        (ID3Classifier(missing="learned"), "'fractional', 'branch', 'impute', 'stop'"),
        (C45Classifier(missing="surrogate"), "'fractional', 'branch', 'impute', 'stop'"),
        (CARTClassifier(missing="branch"), "'learned', 'fractional', 'surrogate', 'impute', 'stop'"),
        (CARTClassifier(criterion="poisson"), "'gini', 'entropy', 'log_loss'"),
        (CARTRegressor(criterion="gini"), "'squared_error', 'absolute_error', 'poisson'"),
        (CARTRegressor(pruning="error_based"), "cv"),
        (CARTRegressor(missing="surrogate", monotonic_cst=[1, 0, 0, 0]), "'learned', 'fractional'"),
    ],
)
def test_a_meaningless_combination_is_refused_naming_those_that_work(model, working):
    with pytest.raises(ValueError, match=working):
        model.fit(X, y)


def test_numpy_scalars_and_huge_limits_are_taken(estimator_class):
    model = estimator_class(
        max_depth=2**70,
        min_samples_leaf=np.int64(10),
        min_gain=np.float32(0.01),
        max_features=np.int8(3),
        random_state=np.uint32(1),
        n_jobs=np.int64(2),
    )
    assert model.fit(X, y).tree_.n_node_samples.min() >= 10
    assert estimator_class(min_samples_leaf=10**400).fit(X, y).get_n_leaves() == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X[:0], y[:0]), "no rows|0 sample"),
        ((X[:, :0], y), "no columns|0 feature"),
        ((X, y[1:]), "150.*149|149.*150"),
        ((X, y, np.ones(3)), "weight"),
        ((X, None), "target y is None"),
        ((X, [None, *y[1:]]), "missing|NaN"),
        ((X, [np.nan, *y[1:]]), "missing|NaN"),
        ((X, y, None, X), "X_val and y_val"),
    ],
)
def test_bad_training_data_gets_an_error_that_names_the_cause(estimator_class, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        estimator_class().fit(*arguments)


def test_a_wrong_column_count_is_named(estimator_class):
    model = estimator_class().fit(X, y)
    for method in (model.predict, model.apply, model.decision_path):
        with pytest.raises(ValueError, match=r"3 features.*4 features"):
            method(X[:, :3])


def test_an_unfitted_estimator_says_so(estimator_class, tmp_path):
    model = estimator_class()
    for call in (model.get_depth, model.export_text, lambda: model.prune("cv"), lambda: model.save(tmp_path)):
        with pytest.raises(NotFittedError):
            call()


@pytest.mark.parametrize("one_output", [ID3Classifier, C45Classifier])
def test_only_cart_takes_several_outputs(one_output):
    with pytest.raises(ValueError, match="CARTClassifier takes several"):
        one_output().fit(X, np.c_[y, y])


def test_outputs_of_different_types_keep_their_types():
    target = pd.DataFrame({"size": [1, 2, 2], "name": ["a", "a", "b"]})
    model = CARTClassifier().fit([[0], [1], [2]], target)
    assert model.predict([[0], [2]]).tolist() == [[1, "a"], [2, "b"]]
    assert [shares.tolist() for shares in model.predict_proba([[1]])] == [[[0, 1]], [[1, 0]]]


def test_a_fractional_size_limit_is_a_share_of_the_rows_that_have_weight(estimator_class):
    weights = np.arange(300) < 95
    by_share = estimator_class(min_samples_leaf=0.1, pruning=None).fit(*NOISY, weights)
    by_count = estimator_class(min_samples_leaf=10, pruning=None).fit(*NOISY, weights)
    assert by_share.export_text() == by_count.export_text()
    assert by_share.get_n_leaves() > 2


def test_min_gain_and_min_impurity_bound_the_nodes_that_are_split(estimator_class):
    def splits(**limits):
        nodes = estimator_class(pruning=None, **limits).fit(*NOISY).tree_.nodes
        return [node for node in nodes if not node.is_leaf]

    for name, measure in [("min_gain", "gain"), ("min_impurity", "impurity")]:
        free = [getattr(node, measure) for node in splits()]
        limit = (min(free) + free[0]) / 2
        kept = [getattr(node, measure) for node in splits(**{name: limit})]
        assert 0 < len(kept) < len(free)
        assert min(kept) >= limit


def test_random_state_matters_only_for_random_choices(estimator_class):
    def trees(seeds, **parameters):
        return {estimator_class(random_state=seed, **parameters).fit(*NOISY).export_text() for seed in seeds}

    assert len(trees([None, 0, 1])) == len(trees([None, None], pruning="cv")) == 1
    assert len(trees([0, 0, 1, 1], max_features=1, pruning=None)) == 2
    assert len(trees([np.random.RandomState(0) for _ in range(2)], max_features=1)) == 1
    assert len(trees([None] * 3, max_features=1, pruning=None)) > 1


@pytest.mark.parametrize("missing", ["learned", "fractional", "impute", "stop"])
@pytest.mark.parametrize("pruning", [None, "cv", "reduced_error", ErrorBased(subtree_raising=False)], ids=str)
def test_a_constrained_prediction_never_falls_along_its_column(missing, pruning):
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {"a": random.random(600), "b": random.random(600), "c": random.choice(list("xyz"), 600)}
    )
    target = table.a + np.sin(9 * table.a) / 2 + table.b * (table.c == "x") + random.normal(0, 0.3, 600) > 0.7
    table = table.mask(random.random(table.shape) < 0.1)
    model = CARTClassifier(monotonic_cst={"a": 1}, missing=missing, pruning=pruning).fit(table, target)
    curves = np.array([model.predict_proba(table[:60].assign(a=a))[:, 1] for a in np.linspace(0, 1, 25)])
    assert np.diff(curves, axis=0).min() >= -1e-12
    assert np.ptp(curves, axis=0).max() > 0.1


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [([1], "2 features"), ([2, 0], "-1, 0 or 1"), ([0, 1], "'b'.*no order"), ({"c": 1}, "lacks.*'c'")],
)
def test_a_constraint_that_does_not_suit_the_table_is_refused(constraints, cause):
    with pytest.raises(ValueError, match=cause):
        CARTRegressor(monotonic_cst=constraints).fit(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), [1, 2])


def test_prune_returns_a_copy_that_equals_fitting_with_the_method(estimator_class):
    full = estimator_class(pruning=None).fit(*NOISY)
    leaves = full.get_n_leaves()
    pruned = full.prune(CostComplexity(alpha=0.1))
    assert pruned.get_n_leaves() < full.get_n_leaves() == leaves
    assert full.pruning is None
    assert pruned.export_text() == clone(pruned).fit(*NOISY).export_text()


def test_error_based_pruning_afterwards_weighs_the_rows_as_fit_did():
    weights = np.random.default_rng(0).random(300)
    model = C45Classifier(class_weight={0: 3})
    later = clone(model).set_params(pruning=None).fit(*NOISY, weights).prune(ErrorBased(), *NOISY, weights)
    assert_allclose(later.predict_proba(NOISY[0]), model.fit(*NOISY, weights).predict_proba(NOISY[0]))


def test_a_validation_class_unseen_in_training_is_always_an_error(classifier_class):
    model = classifier_class(pruning="cv").fit(X[:100], y[:100], X_val=X, y_val=y)
    assert_allclose(model.pruning_table_["validation_error"], [1 / 3, 2 / 3])
    assert_array_equal(model.classes_, [0, 1])
    with pytest.raises(ValueError, match="seen in training"):
        model.fit(X, y, X_val=X, y_val=y + 10)


def test_fitting_again_forgets_the_last_fit(estimator_class):
    model = estimator_class(pruning="cv").fit(*load_iris(return_X_y=True, as_frame=True))
    assert {"pruning_table_", "feature_names_in_"} <= set(dir(model))
    model.set_params(pruning=None).fit(X, y)
    assert not hasattr(model, "pruning_table_")
    assert not hasattr(model, "feature_names_in_")


def test_a_limit_beyond_every_float_allows_no_split():
    assert CARTClassifier(min_gain=10**400).fit([[0], [1]], [0, 1]).get_n_leaves() == 1


def test_pruning_parameters_beyond_every_float_are_taken_or_named():
    X, y = load_iris(return_X_y=True)
    assert CARTClassifier(ccp_alpha=10**400).fit(X, y).get_n_leaves() == 1
    many, each_row = (CARTClassifier(pruning=CostComplexity(cv=cv)).fit(X, y) for cv in (10**30, len(y)))
    assert_array_equal(many.pruning_table_["validation_error"], each_row.pruning_table_["validation_error"])
    with pytest.raises(ValueError, match="'alpha' parameter"):
        CARTClassifier(pruning=CostComplexity(10**400)).fit(X, y)


def test_categorical_features_that_one_reading_would_use_up_are_refused():
    with pytest.raises(ValueError, match="categorical_features is an iterator"):
        CARTClassifier(categorical_features=iter([0])).fit([[0], [1]], [0, 1])
