"""Error-based, hold-out and minimum-gain pruning, pruning a fitted model, and bad requests."""

import numpy as np
import pandas as pd
import pytest
from noisy_tables import noisy_table
from sklearn.base import clone

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.pruning import CostComplexity, EarlyStopping, ErrorBased, MinGain, ReducedError

J48_TABLES = [
    "adult",
    "credit_a",
    "hypothyroid",
    "letter",
    "magic",
    "mushroom",
    "shuttle",
    "skin",
    "soybean",
    "titanic",
    "vote",
]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


@pytest.mark.parametrize("name", J48_TABLES)
def test_c45_gives_the_probabilities_of_j48(shared, real, name):
    X, y = real(name)
    is_test = np.arange(len(y)) % 3 == 0
    expected = pd.read_parquet(shared / "expected" / "j48" / f"{name}.parquet")
    model = C45Classifier().fit(X[~is_test], y[~is_test])
    np.testing.assert_allclose(model.predict_proba(X[is_test][:1500]), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(("pruning", "right"), [(None, 3), ("early_stopping", 5), ("reduced_error", 5)])
def test_the_watermelon_hold_out_example(textbook, pruning, right):
    X, y = textbook("watermelon_2.0")
    X = X[["脐部", *X.columns.drop("脐部")]]
    trains = np.isin(np.arange(1, 18), [1, 2, 3, 6, 7, 10, 14, 15, 16, 17])
    model = ID3Classifier(pruning=pruning).fit(X[trains], y[trains], X_val=X[~trains], y_val=y[~trains])
    assert (model.predict(X[~trains]) == y[~trains]).sum() == right


def test_the_manuals_error_based_example():
    X, y = pd.DataFrame({"x": [*"a" * 6, *"b" * 9, "c"]}), [0] * 15 + [1]
    assert C45Classifier(pruning=None).fit(X, y).get_n_leaves() == 3
    assert C45Classifier().fit(X, y).get_n_leaves() == 1


@pytest.mark.parametrize("missing", ["fractional", "branch", "impute", "stop"])
def test_a_raised_subtree_holds_the_rows_that_now_reach_it(missing):
    changed = 0
    for seed in range(10):
        X, y = noisy_table(seed, 300)
        model = C45Classifier(missing=missing).fit(X, y)
        plain = C45Classifier(missing=missing, pruning=ErrorBased(subtree_raising=False)).fit(X, y)
        changed += model.export_text() != plain.export_text()
        reached = np.ravel(model.decision_path(X).sum(axis=0))
        assert reached == pytest.approx([node.weight for node in model.tree_.nodes])
    assert changed


def test_imputing_prunes_as_a_filled_table_does():
    for seed in range(10):
        X, y = noisy_table(seed, 300)
        filled = X.fillna({"a": X["a"].mean(), "b": X["b"].mean(), "d": X["d"].mode()[0]})
        expected = C45Classifier().fit(filled, y).predict_proba(filled)
        assert C45Classifier(missing="impute").fit(X, y).predict_proba(X) == pytest.approx(expected)


@pytest.mark.parametrize("raising", [True, False])
def test_error_based_pruning_reads_small_weights_as_relative(raising):
    X, y = noisy_table(0, 300)
    model = CARTClassifier(pruning=ErrorBased(subtree_raising=raising))
    expected = model.fit(X, y).predict_proba(X)
    assert model.fit(X, y, np.full(300, 1 / 300)).predict_proba(X) == pytest.approx(expected)
    assert model.get_n_leaves() > 1


@pytest.mark.parametrize(
    "pruning", ["error_based", "reduced_error", "early_stopping", "cv", MinGain(0.2)], ids=str
)
def test_an_output_given_twice_is_pruned_as_if_given_once(pruning):
    X, y = noisy_table(0, 200)
    model = CARTClassifier(pruning=pruning, categorical_split="one_vs_rest", missing="fractional")
    once, twice = model.fit(X, y).predict_proba(X), model.fit(X, np.column_stack([y, y])).predict_proba(X)
    assert twice[1] == pytest.approx(once)


def test_only_pruning_upwards_sees_past_a_useless_split():
    def leaves(**params):
        return CARTClassifier(**params).fit(*XOR, X_val=XOR[0], y_val=XOR[1]).get_n_leaves()

    assert (leaves(pruning="reduced_error"), leaves(pruning="early_stopping")) == (4, 1)
    assert (leaves(pruning=MinGain(0.1)), leaves(min_gain=0.1), leaves(pruning=MinGain(0.6))) == (4, 1, 1)


def test_the_hold_out_is_stratified_and_spares_a_one_row_class():
    y = np.repeat([0, 1, 2], [3, 1, 96])
    model = CARTClassifier(pruning=ReducedError(0.5)).fit(np.arange(100)[:, None], y)
    assert model.tree_.class_weights(0).tolist() == [2, 1, 47]


def test_a_validation_class_that_training_lacked_is_always_wrong():
    x = [[0], [1]]
    model = CARTClassifier(pruning="cv").fit(x, ["a", "b"], X_val=x * 2, y_val=["a", "b", "new", "new"])
    assert model.pruning_table_["validation_error"].tolist() == [0.5, 0.75]


@pytest.mark.parametrize(
    "method", ["error_based", "reduced_error", "cv_1se", MinGain(0.3), CostComplexity(0.01)], ids=str
)
def test_pruning_a_fitted_model_equals_pruning_in_fit(method):
    X, y = noisy_table(0, 300)
    train, validation = (X[:200], y[:200]), (X[200:], y[200:])
    grown = C45Classifier(pruning=None).fit(*train)
    before = grown.export_text()
    pruned = grown.prune(method, *(train if method == "error_based" else validation))
    expected = C45Classifier(pruning=method).fit(*train, None, *validation)
    assert pruned.export_text() == expected.export_text() != before == grown.export_text()


def test_pruning_keeps_monotonic_constraints():
    x = np.arange(300.0)[:, None]
    y = np.random.default_rng(0).random(300) < x[:, 0] / 300
    for pruning in "cv", "reduced_error", ErrorBased(subtree_raising=False):
        rates = CARTClassifier(monotonic_cst=[1], pruning=pruning).fit(x, y).predict_proba(x)[:, 1]
        assert (np.diff(rates) >= 0).all()
        assert rates[0] < rates[-1]


@pytest.mark.parametrize(
    "method", ["error_based", "reduced_error", "cv", MinGain(0.6), CostComplexity(1e-3)], ids=str
)
def test_a_very_deep_tree_can_be_pruned(method):
    x, y = np.arange(5000)[:, None], np.arange(5000) % 2
    grown = CARTClassifier().fit(x, y)
    assert grown.get_depth() == 4999
    assert grown.prune(method, x, y).get_n_leaves() in (
        [5000] if method in ("reduced_error", "cv") else range(5000)
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CARTClassifier(pruning="best"), "'cv', 'cv_1se', 'error_based'"),
        (CARTClassifier(pruning=CostComplexity), "an object from sapwood.pruning"),
        (CARTClassifier(pruning=CostComplexity(-1)), "'alpha' .* not -1"),
        (CARTClassifier(pruning=CostComplexity(np.nan)), "'alpha' .* not nan"),
        (CARTClassifier(pruning=CostComplexity(cost="gini")), "'cost' .* 'impurity'"),
        (CARTClassifier(pruning=CostComplexity(rule="2se")), "'rule' .* '1se'"),
        (CARTClassifier(pruning=CostComplexity(cv=1)), "'cv' .* from 2"),
        (CARTClassifier(pruning=CostComplexity(cv="ten")), "'cv' .* from 2"),
        (CARTClassifier(pruning=CostComplexity(cv=[])), "no folds"),
        (CARTClassifier(pruning=CostComplexity(cv=[([0], [9])])), "indices into 4 rows"),
        (CARTClassifier(pruning=CostComplexity(cv=[([], [1])])), "no training rows"),
        (CARTClassifier(pruning=CostComplexity(cv=[([0, 1], [])])), "hold out no rows"),
        (CARTClassifier(pruning=CostComplexity(scoring="accuracy")), "'scoring' .* 'brier'"),
        (CARTClassifier(pruning=CostComplexity(scoring="squared_error")), "for regression"),
        (CARTRegressor(pruning=CostComplexity(scoring="brier")), "for classes"),
        (CARTRegressor(pruning=CostComplexity(cost="entropy")), "for classes"),
        (CARTRegressor(pruning="error_based"), "for classes"),
        (CARTClassifier(pruning=ErrorBased(0)), "'confidence' .* between 0 and 1"),
        (CARTClassifier(pruning="error_based", monotonic_cst=[1, 0]), "subtree_raising=False"),
        (CARTClassifier(pruning=EarlyStopping(1)), "'validation_fraction' .* between 0 and 1"),
        (CARTClassifier(pruning=ReducedError(0.1)), "holds out no row"),
        (CARTClassifier(pruning=MinGain("0.1")), "'threshold' .* a number"),
    ],
    ids=str,
)
def test_a_bad_request_names_its_cause(model, message):
    with pytest.raises(ValueError, match=message):
        clone(model, safe=False).fit(*XOR)


def test_pruning_a_fitted_model_says_which_rows_it_needs():
    X, y = noisy_table(0, 100)
    model = C45Classifier(pruning=None).fit(X, y)
    with pytest.raises(ValueError, match="needs validation rows"):
        model.prune("cv")
    with pytest.raises(ValueError, match="needs the training rows"):
        model.prune("error_based")
    for rows in (X[:50], y[:50]), (X[::-1], y):
        with pytest.raises(ValueError, match="very rows and weights"):
            model.prune("error_based", *rows)
    assert model.prune(ErrorBased(subtree_raising=False)).get_n_leaves() < model.get_n_leaves()
