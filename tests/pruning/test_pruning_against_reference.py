"""Every method prunes as the brute-force reference does, for every estimator and missing-value strategy."""

import os

import numpy as np
import pytest
from noisy_tables import noisy_table, weights_for
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, cross_check, reference
from sapwood.pruning import CostComplexity, EarlyStopping, ErrorBased, MinGain, ReducedError

MANY_WAY = ["fractional", "branch", "impute", "stop"]
TWO_WAY = ["learned", "fractional", "surrogate", "impute", "stop"]
CLASSIFIERS = [
    *(C45Classifier(missing=missing) for missing in MANY_WAY),
    *(ID3Classifier(missing=missing, min_samples_leaf=1) for missing in MANY_WAY),
    *(CARTClassifier(missing=missing) for missing in TWO_WAY),
    C45Classifier(variant="textbook"),
    CARTClassifier(criterion="entropy", missing="stop", categorical_split="one_vs_rest"),
]
REGRESSORS = [
    *(CARTRegressor(missing=missing) for missing in TWO_WAY),
    CARTRegressor(criterion="absolute_error", missing="stop"),
    CARTRegressor(criterion="poisson", missing="stop"),
]


def seeds(start, stop):
    """A few seeds; set SAPWOOD_MORE_SEEDS for a longer search."""
    return range(start, stop + int(os.environ.get("SAPWOOD_MORE_SEEDS", 0)))


def table_for(model, seed, rows):
    return noisy_table(seed, rows, classes=(2 + seed % 2) * is_classifier(model), gaps=0.15 * (seed % 4 > 0))


def assert_agrees(model, pruning, X, y, sample_weight=None, **validation):
    model = clone(model).set_params(pruning=pruning).fit(X, y, sample_weight, **validation)
    outcome = cross_check(model, X, y, sample_weight, **validation)
    assert outcome.ok, f"{model}: {outcome}"
    for name, column in getattr(model, "pruning_table_", {}).items():
        expected = np.array(outcome.reference.pruning_table_[name], float)
        np.testing.assert_allclose(column, expected, rtol=1e-8, atol=1e-7, err_msg=f"{model}: {name}")


def scorings(model):
    return (
        ["error", "log_loss", "brier"] if is_classifier(model) else [None, "squared_error", "absolute_error"]
    )


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_error_based(model):
    for seed in seeds(0, 6):
        method = ErrorBased([0.25, 0.05, 0.4, 0.25, 0.6][seed % 5], subtree_raising=seed % 6 < 5)
        assert_agrees(model, method, *table_for(model, seed, 90), weights_for(seed, 90))


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
def test_fixed_prices_and_thresholds(model):
    for seed in seeds(1, 4):
        cost = ["impurity", "error", "entropy"][seed % (2 + is_classifier(model))]
        for method in CostComplexity([0, 0.005, 0.025][seed % 3], cost=cost), MinGain(0.15):
            assert_agrees(model, method, *table_for(model, seed, 40), weights_for(seed, 40))


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
def test_choices_on_validation_rows(model):
    for seed in seeds(1, 4):
        X, y = table_for(model, seed, 60)
        scoring, rule = scorings(model)[seed % 3], ["min", "1se"][seed % 2]
        methods = ReducedError(scoring=scoring), EarlyStopping(0.4, scoring=scoring)
        assert_agrees(model, methods[seed % 2], X, y, weights_for(seed, 60))
        for method in methods[1 - seed % 2], CostComplexity(rule=rule, scoring=scoring):
            assert_agrees(model, method, X[:35], y[:35], weights_for(seed, 35), X_val=X[35:], y_val=y[35:])


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
def test_cross_validation(model):
    for seed in seeds(1, 3):
        cost, scoring = ["impurity", "error"][seed // 2 % 2], scorings(model)[seed % 3]
        method = CostComplexity(cv=[3, KFold(3)][seed % 2], cost=cost, scoring=scoring, rule="1se")
        model = clone(model).set_params(random_state=seed)
        assert_agrees(model, method, *table_for(model, seed, 36), weights_for(seed, 36))


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
def test_the_path(model):
    for seed in seeds(5, 6):
        X, y = table_for(model, seed, 50)
        twin = getattr(reference, type(model).__name__)()
        twin.set_params(**{name: getattr(model, name) for name in twin.get_params()})
        ours, theirs = (
            each.cost_complexity_pruning_path(X, y, weights_for(seed, 50)) for each in (model, twin)
        )
        np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, rtol=1e-7, atol=1e-14)
        np.testing.assert_allclose(ours.impurities, theirs.impurities, rtol=1e-7, atol=1e-14)
