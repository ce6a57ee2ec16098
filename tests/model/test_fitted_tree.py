"""`tree_`: its nodes, scikit-learn's arrays and methods, and how it predicts."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sapwood import CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.tree import Categories, IsKnown, Threshold

ARRAYS = ["children_left", "children_right", "feature", "threshold", "impurity", "value"]
ARRAYS += ["n_node_samples", "weighted_n_node_samples", "missing_go_to_left"]
NUMBERS = ["node_count", "n_leaves", "max_depth", "n_features", "n_outputs", "n_classes", "max_n_classes"]


def twins(task):
    """The same tree from both libraries, on rows with gaps and no tied splits."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4)).astype(np.float32)
    score = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=len(X))
    X[rng.random(len(X)) < 0.2, 0] = np.nan
    bands = np.digitize(score, [-1, 1])
    y = {"value": score, "values": np.c_[score, X[:, 3]], "class": bands, "classes": np.c_[bands, score > 0]}
    pair = (
        (CARTRegressor, DecisionTreeRegressor)
        if "value" in task
        else (CARTClassifier, DecisionTreeClassifier)
    )
    return X, *(cls(max_depth=3, min_samples_leaf=40).fit(X, y[task]).tree_ for cls in pair)


@pytest.mark.parametrize("task", ["value", "values", "class", "classes"])
def test_a_binary_numeric_tree_answers_as_scikit_learns_does(task):
    X, ours, theirs = twins(task)
    inner = theirs.children_left >= 0
    for name in ARRAYS:
        mine, wanted = getattr(ours, name), getattr(theirs, name)
        assert (mine.dtype, mine.shape) == (wanted.dtype, wanted.shape), name
        compared = inner if name == "missing_go_to_left" else slice(None)
        np.testing.assert_allclose(mine[compared], wanted[compared], atol=1e-9, err_msg=name)
    for name in NUMBERS:
        np.testing.assert_equal(getattr(ours, name), getattr(theirs, name), name)
    np.testing.assert_equal(ours.apply(X), theirs.apply(X))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), strict=True)
    np.testing.assert_equal(ours.decision_path(X).toarray(), theirs.decision_path(X).toarray())
    np.testing.assert_equal(ours.compute_node_depths(), theirs.compute_node_depths())
    for normalize in True, False:
        np.testing.assert_allclose(*(tree.compute_feature_importances(normalize) for tree in (ours, theirs)))
    assert ours.capacity == ours.node_count


def test_partial_dependence_is_scikit_learns():
    X, *trees = twins("value")
    points, outs = np.nan_to_num(X[:30, [2, 0]]).copy(), np.zeros((2, 30))
    for tree, out in zip(trees, outs, strict=True):
        tree.compute_partial_dependence(points, np.array([2, 0]), out)
    assert len(set(outs[0])) > 2
    np.testing.assert_allclose(*outs)


@pytest.mark.parametrize("name", ARRAYS)
def test_the_arrays_of_a_tree_on_categories_point_to_its_nodes(name):
    tree = ID3Classifier().fit([["a"], ["b"], ["c"]], [0, 1, 0]).tree_
    with pytest.raises(AttributeError, match=r"node 0 has 3 branches\. Use tree_\.nodes"):
        getattr(tree, name)


def test_nodes_describe_any_tree():
    tree = ID3Classifier().fit([["a"], ["b"], ["b"], ["c"]], [0, 1, 1, 0]).tree_
    root, *leaves = tree.nodes
    assert root.test == Categories(0, "per_value", {0: 0, 1: 1, 2: 2})
    assert (root.parent, root.children, root.gap, root.rows, root.gain) == (None, (1, 2, 3), "divide", 4, 1)
    assert [(leaf.is_leaf, leaf.parent, leaf.weight) for leaf in leaves] == [(True, 0, w) for w in (1, 2, 1)]
    assert tree.nodes[-1].id == 3
    assert tree.nodes[1:] == leaves
    assert (tree.answer(0).tolist(), tree.class_weights(2).tolist()) == ([0.5, 0.5], [0, 2])
    with pytest.raises(IndexError):
        tree.answer(4)


def test_a_threshold_knows_its_neighbours_and_missing_or_not_has_none():
    test = CARTClassifier().fit([[0.1], [0.7]], [0, 1]).tree_.nodes[0].test
    assert (test, test.between) == (Threshold(0, 0.4), (0.1, 0.7))
    tree = CARTClassifier().fit([[1], [2], [np.nan], [np.nan]], [0, 0, 1, 1]).tree_
    assert (tree.nodes[0].test, tree.threshold[0], tree.missing_go_to_left[0]) == (IsKnown(0), np.inf, 0)


def test_writing_to_an_array_fails_since_it_would_change_nothing():
    with pytest.raises(ValueError, match="read-only"):
        CARTClassifier().fit([[0], [1]], [0, 1]).tree_.threshold[0] = 5


def test_float32_cells_are_compared_as_the_float64_that_they_equal():
    model = CARTClassifier().fit([[0.1], [0.7]], [0, 1])
    cells = np.array([[0.4], [np.nextafter(np.float32(0.4), 0)]] * 20, np.float32)
    assert model.predict(cells).tolist() == [1, 0] * 20


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "stop"])
def test_every_container_and_thread_count_gives_the_same_bits(missing):
    rng = np.random.default_rng(1)
    X = rng.integers(0, 4, (60_000, 6)).astype(float)
    X[:, 3:][rng.random((len(X), 3)) < 0.2] = np.nan
    model = CARTRegressor(missing=missing, n_jobs=1).fit(X[:500], rng.normal(size=500))
    expected = model.predict(X)
    mixed = pd.DataFrame(X).astype({0: "int8", 1: "int64", 4: "float32"})
    model.set_params(n_jobs=2)
    for table in X.astype(np.float32), np.asfortranarray(X), mixed, scipy.sparse.csr_array(X):
        np.testing.assert_array_equal(model.predict(table), expected)
    np.testing.assert_array_equal(model.predict(X[::-7]), expected[::-7])
    paths, leaves = model.decision_path(X[:200]), [node.id for node in model.tree_.nodes if node.is_leaf]
    if missing != "stop":
        np.testing.assert_allclose(paths[:, leaves] @ model.tree_.answers(leaves).ravel(), expected[:200])


def test_thousands_of_classes_are_predicted_without_a_table_of_nodes_by_classes():
    psutil = pytest.importorskip("psutil")
    X, y = np.arange(10_000.0)[:, None], np.arange(10_000) // 2
    model = CARTClassifier(criterion="entropy", n_jobs=1).fit(X, y)
    before = psutil.Process().memory_info().vms
    assert model.predict(X).tolist() == y.tolist()
    assert model.predict_proba(X[:4]).argmax(axis=1).tolist() == [0, 0, 1, 1]
    assert psutil.Process().memory_info().vms - before < model.tree_.node_count * 5000


def test_the_answers_of_many_nodes_are_those_of_each():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 2)), rng.integers(0, 4, 3000)
    tree = CARTClassifier().fit(X, y, rng.random(3000)).tree_
    nodes = rng.integers(0, tree.node_count, 2 * tree.node_count)
    np.testing.assert_allclose(tree.answers(nodes), [tree.answer(node) for node in nodes], rtol=1e-12)
