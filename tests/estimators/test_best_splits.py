"""On large numeric tables, each node's split is as good as scikit-learn's best on the same rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sapwood import CARTClassifier, CARTRegressor

CRITERIA = ["gini", "entropy", "squared_error", "absolute_error", "poisson"]


def twins(criterion):
    if criterion in ("gini", "entropy"):
        return CARTClassifier, DecisionTreeClassifier
    return CARTRegressor, DecisionTreeRegressor


def table(criterion, rows, outputs=1, classes=2):
    """Continuous, heavy-tailed, few-valued and mostly zero columns, in values that float32 holds."""
    random = np.random.default_rng(rows)
    normal = random.normal(size=(rows, 5))
    X = np.c_[
        normal[:, :2], np.exp(2 * normal[:, 2]), normal[:, 3].round(), normal[:, 4] * (normal[:, 4] > 1)
    ]
    X = (X * 4096).round().astype(np.float32) / 4096
    signal = normal @ random.uniform(0.3, 1, (5, outputs)) + np.sin(3 * normal[:, :1])
    signal += random.normal(size=signal.shape)
    if criterion in ("gini", "entropy"):
        y = np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes))
    else:
        y = random.poisson(np.exp(signal / 3)) if criterion == "poisson" else signal
    return X, y[:, 0] if outputs == 1 else y


def mass_left(tree, children):
    return tree.impurity[children] @ tree.weighted_n_node_samples[children]


def assert_every_split_is_the_best(criterion, X, y, weights=None, container=np.asarray, **parameters):
    ours, theirs = twins(criterion)
    model = ours(criterion=criterion, max_depth=4, **parameters).fit(container(X), y, weights)
    tree, paths = model.tree_, model.decision_path(X).tocsc()
    for node in tree.nodes:
        if node.depth < 4:
            rows = paths[:, [node.id]].indices
            stump = theirs(criterion=criterion, max_depth=1, **parameters)
            stump = stump.fit(X[rows], y[rows], None if weights is None else weights[rows]).tree_
            assert node.impurity == pytest.approx(stump.impurity[0], rel=1e-9, abs=1e-12)
            assert node.is_leaf == (stump.node_count == 1)
            if not node.is_leaf:
                assert mass_left(tree, list(node.children)) == pytest.approx(
                    mass_left(stump, [1, 2]), rel=1e-9
                )
    assert model.get_n_leaves() > 10


@pytest.mark.parametrize("criterion", CRITERIA)
def test_plain_rows(criterion):
    assert_every_split_is_the_best(criterion, *table(criterion, 30_000))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_weights_many_classes_and_a_leaf_limit(criterion):
    weights = np.random.default_rng(0).exponential(size=12_000)
    X, y = table(criterion, 12_000, classes=7)
    assert_every_split_is_the_best(criterion, X, y, weights, min_samples_leaf=150)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_gaps(criterion):
    X, y = table(criterion, 12_000)
    X[np.random.default_rng(0).random(X.shape) < 0.1 + 0.1 * (y > np.median(y))[:, None]] = np.nan
    assert_every_split_is_the_best(criterion, X, y)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_several_outputs(criterion):
    assert_every_split_is_the_best(criterion, *table(criterion, 10_000, outputs=3, classes=3))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_sparse_input(criterion):
    X, y = table(criterion, 10_000)
    X[np.abs(X) < 1] = 0
    assert_every_split_is_the_best(criterion, X, y, container=sparse.csr_array)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "parameters",
    [
        {"monotonic_cst": [1, -1, 1, 0, 1], "max_depth": 5},
        {"max_leaf_nodes": 20},
        {"min_impurity_decrease": 1e-3},
    ],
    ids=["monotonic", "best first", "least decrease"],
)
def test_rules_that_span_nodes_give_the_predictions_of_scikit_learn(criterion, parameters):
    """A node cannot be checked alone here. Uneven weights and large leaves keep ties away."""
    X, y = table(criterion, 8_000)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    answers = []
    for tree in twins(criterion):
        model = tree(criterion=criterion, min_samples_leaf=60, **parameters).fit(X, y, weights)
        answers.append(getattr(model, "predict_proba", model.predict)(X))
    assert_allclose(*answers, rtol=1e-9)
    assert len(np.unique(answers[0])) > 8
