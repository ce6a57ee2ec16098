"""The estimators keep scikit-learn's conventions, and work inside its tools."""

import inspect

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree as theirs
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_classification, make_friedman1
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier, BaggingRegressor
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from sapwood import CARTClassifier, CARTRegressor
from sapwood.pruning import CostComplexity
from sapwood.reference import cross_check

TWINS = [(CARTClassifier, theirs.DecisionTreeClassifier), (CARTRegressor, theirs.DecisionTreeRegressor)]
IRIS = load_iris(return_X_y=True)


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.uniform(18, 80, 300), "city": random.choice(list("abcd"), 300)})
    y = ((X.age > 50) | (X.city == "b")).astype(int)
    return X.mask(random.random(X.shape) < 0.03), y


def test_the_poisson_criterion_declares_that_it_needs_a_positive_target():
    models = [CARTRegressor(criterion="poisson"), CARTRegressor()]
    assert [get_tags(model).target_tags.positive_only for model in models] == [True, False]


def test_scikit_learn_finds_no_fault(estimator_class):
    results = check_estimator(estimator_class(), on_fail=None, on_skip=None)
    faults = {r["check_name"]: r["exception"] for r in results if r["status"] not in ("passed", "skipped")}
    assert faults == {}
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize(("ours", "twin"), TWINS)
def test_cart_has_every_parameter_of_its_twin_with_the_same_default(ours, twin):
    assert twin().get_params().items() <= ours().get_params().items()


@pytest.mark.parametrize(("ours", "twin"), TWINS)
def test_cart_has_every_public_name_of_its_twin(ours, twin):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model, other = ours().fit(X, y), twin().fit(X, y)
    names = {name for name in dir(other) if not name.startswith("_")}
    assert {name for name in names if not hasattr(model, name)} == set()
    for name in names & {"n_features_in_", "n_outputs_", "max_features_", "n_classes_", "feature_names_in_"}:
        assert_array_equal(getattr(model, name), getattr(other, name))


def test_from_dtype_asks_for_what_is_done_anyway(estimator_class, shop):
    X, y = shop[0][["age", "city"]].astype({"city": "category"}), shop[1]
    model = estimator_class(categorical_features="from_dtype").fit(X, y)
    assert list(model.tree_.nodes) == list(estimator_class().fit(X, y).tree_.nodes)
    assert model.is_categorical_.tolist() == [False, True]
    assert cross_check(model, X, y).ok
    assert model.fit(X[["age"]], y).is_categorical_ is None


@pytest.mark.parametrize("ours", [CARTClassifier, CARTRegressor])
def test_check_input_is_taken_where_scikit_learn_takes_it(ours):
    X, y = IRIS
    model = ours().fit(X, y, None, False).fit(X, y, check_input=False)
    assert_array_equal(model.predict(X, False), y)
    assert_array_equal(model.apply(X, check_input=False), model.apply(X))
    assert model.decision_path(X, check_input=False).shape == (150, model.tree_.node_count)


def test_parameters_are_keyword_only(estimator_class):
    for parameter in inspect.signature(estimator_class).parameters.values():
        assert parameter.kind is parameter.KEYWORD_ONLY


def test_a_pipeline_routes_weights_to_the_tree(estimator_class):
    X, y = IRIS
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(scaler, estimator_class().set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=y < 2)
    assert set(pipeline.predict(X)) == {0, 1}


def test_grid_search_reaches_the_parameters_of_a_pruning_method(estimator_class, shop):
    search = GridSearchCV(estimator_class(pruning=CostComplexity(alpha=0)), {"pruning__alpha": [10, 0.01]})
    search.fit(*shop)
    assert search.best_params_ == {"pruning__alpha": 0.01}
    assert search.best_score_ > 0.8


@pytest.mark.parametrize("ensemble", [BaggingClassifier, AdaBoostClassifier])
def test_an_ensemble_of_classifiers_beats_one_of_them(classifier_class, ensemble):
    X, y = make_classification(400, 8, n_informative=6, random_state=0)
    one = classifier_class(max_depth=2 if ensemble is AdaBoostClassifier else None)
    many = ensemble(one, n_estimators=20, random_state=0)
    assert cross_val_score(many, X, y, cv=3).mean() > cross_val_score(one, X, y, cv=3).mean()


@pytest.mark.parametrize("ensemble", [BaggingRegressor, AdaBoostRegressor])
def test_an_ensemble_of_regressors_beats_one_of_them(ensemble):
    X, y = make_friedman1(300, random_state=0)
    one = CARTRegressor(max_depth=4)
    many = ensemble(one, n_estimators=15, random_state=0)
    assert cross_val_score(many, X, y, cv=3).mean() > cross_val_score(one, X, y, cv=3).mean() + 0.1


def test_calibration_takes_a_table_with_strings_and_gaps(classifier_class, shop):
    model = CalibratedClassifierCV(classifier_class(max_depth=3), cv=3).fit(*shop)
    assert_allclose(model.predict_proba(shop[0]).sum(axis=1), 1)
    assert model.score(*shop) > 0.9


def test_partial_dependence_follows_categories_and_matches_columns_by_name(estimator_class, shop):
    X, y = shop
    model, X = estimator_class().fit(X, y), X.dropna()
    result = partial_dependence(model, X[["city", "age"]], ["city"], categorical_features=["city"])
    respond = getattr(model, "predict_proba", model.predict)
    means = [respond(X.assign(city=city)).reshape(len(X), -1)[:, -1].mean() for city in "abcd"]
    assert_allclose(result.average[0], means)
    assert result.average[0].argmax() == 1


@pytest.mark.parametrize(("ours", "twin"), TWINS)
def test_export_graphviz_draws_what_it_draws_for_the_twin(ours, twin):
    X, y = np.arange(12.0)[:, None], [0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2]
    drawn = [theirs.export_graphviz(tree().fit(X, y), filled=True) for tree in (ours, twin)]
    assert drawn[0] == drawn[1]


def test_scikit_learn_prints_and_plots_a_numeric_classifier():
    figures = pytest.importorskip("matplotlib.figure")
    canvases = pytest.importorskip("matplotlib.backends.backend_agg")
    X, y = IRIS[0][:, 3:], IRIS[1]
    model = CARTClassifier(max_depth=2).fit(X, y)
    assert theirs.export_text(model) == theirs.export_text(
        theirs.DecisionTreeClassifier(max_depth=2).fit(X, y)
    )
    axes = canvases.FigureCanvasAgg(figures.Figure()).figure.subplots()
    assert "x[0] <= 0.8" in theirs.plot_tree(model, ax=axes)[0].get_text()


def test_scikit_learn_prints_a_regressor_once_its_check_of_the_type_is_off():
    with sklearn.config_context(skip_parameter_validation=True):
        assert "feature_0 <= 1.50" in theirs.export_text(CARTRegressor().fit([[1], [2]], [3, 4]))


def test_a_notebook_can_show_an_estimator_before_and_after_fitting(estimator_class, shop):
    model = estimator_class(max_depth=2)
    for shown in (clone(model), model.fit(*shop)):
        assert repr(shown) == f"{estimator_class.__name__}(max_depth=2)"
        assert "max_depth" in shown._repr_html_()
