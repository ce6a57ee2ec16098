"""Sample weights and class weights, and C4.5's reading of them as counts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from sapwood import C45Classifier, CARTClassifier

X, y = make_classification(200, 5, weights=[0.8], flip_y=0.1, random_state=0)
UNEVEN = np.random.default_rng(0).uniform(0.2, 2, 200)


def root_weight(model):
    return model.tree_.nodes[0].weight


def test_c45_keeps_whole_weights_and_scales_others_to_average_one():
    assert root_weight(C45Classifier().fit(X, y, np.full(200, 3.0))) == 600
    assert root_weight(C45Classifier().fit(X, y, UNEVEN * (np.arange(200) < 150))) == pytest.approx(150)


@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1e3])
def test_c45_ignores_the_scale_of_relative_weights(scale):
    probabilities = [C45Classifier().fit(X, y, UNEVEN * factor).predict_proba(X) for factor in (1, scale)]
    assert_allclose(*probabilities)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 10, 1: 50}, {1: 0.001}])
@pytest.mark.parametrize(("weights", "total"), [(None, 200), (np.full(200, 2), 400), (UNEVEN, 200)])
def test_class_weight_never_changes_the_total_of_c45(class_weight, weights, total):
    assert root_weight(C45Classifier(class_weight=class_weight).fit(X, y, weights)) == pytest.approx(total)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 7}, {1: 3}, {0: 1, 1: 2, 5: 9}])
@pytest.mark.parametrize("weights", [None, UNEVEN])
def test_cart_weighs_classes_as_scikit_learn_does(class_weight, weights):
    ours, theirs = (
        tree(class_weight=class_weight, max_depth=1).fit(X, y, weights).tree_
        for tree in (CARTClassifier, DecisionTreeClassifier)
    )
    assert_allclose(ours.weighted_n_node_samples, theirs.weighted_n_node_samples)
    assert_allclose(ours.value, theirs.value)


@pytest.mark.parametrize(
    "labels", [["01", "1"], [False, True], np.array(["2024-01-01", "2024-06-01"], "datetime64[D]")]
)
def test_class_weight_is_matched_to_labels_by_value(classifier_class, labels):
    model = classifier_class(class_weight={labels[0]: 3}).fit([[0], [0]], labels)
    assert_allclose(model.predict_proba([[0]]), [[0.75, 0.25]])


@pytest.mark.parametrize(
    ("class_weight", "cause"),
    [
        ({0: -1}, "not negative"),
        ({0: np.nan}, "finite"),
        ({0: "2"}, "finite"),
        ({0: 0, 1: 0}, "zero"),
        ({0: 1e308}, "total weight inf"),
        ({0: 1, "1": 2}, r"\[1\], are not in class_weight.*'1'"),
        ([1, 2], "number of outputs"),
        ([2], "a dict per output"),
    ],
)
def test_a_bad_class_weight_is_refused(classifier_class, class_weight, cause):
    with pytest.raises(ValueError, match=cause):
        classifier_class(class_weight=class_weight).fit(X, y)


@pytest.mark.parametrize("by_class", [False, True])
def test_rows_of_weight_zero_take_no_part(classifier_class, by_class):
    table = pd.DataFrame(X).add_prefix("x").assign(kind=np.where(y == 1, "a", "b"))
    table.loc[::3, "kind"], labels = "c", np.where(np.arange(200) % 3 == 0, 2, y)
    kept = labels != 2
    if by_class:
        weighted = classifier_class(class_weight={2: 0}).fit(table, labels)
        dropped = classifier_class().fit(table[kept], labels[kept])
    else:
        weighted = classifier_class(class_weight="balanced").fit(table, labels, kept)
        dropped = classifier_class(class_weight="balanced").fit(table[kept], labels[kept])
    assert_allclose(weighted.predict_proba(table), np.c_[dropped.predict_proba(table), np.zeros(200)])


def test_the_weights_given_are_left_as_they_were(classifier_class):
    weights = UNEVEN.copy()
    classifier_class(class_weight="balanced").fit(X, y, weights)
    assert (weights == UNEVEN).all()


@pytest.mark.parametrize("faint", [1e-30, 1e-90, 1e-200])
def test_rows_far_lighter_than_another_still_get_their_best_split(faint):
    x, labels = np.arange(-1.0, 8)[:, None], [0, 1, 1, 1, 1, 0, 0, 0, 0]
    model = CARTClassifier().fit(x, labels, [1] + [faint] * 8)
    assert model.get_n_leaves() == 3
    assert model.tree_.nodes[-1].weight == pytest.approx(4 * faint, rel=1e-12, abs=0)


def test_no_weight_is_divided_down_to_zero(estimator_class):
    random = np.random.default_rng(0)
    gappy = np.where(random.random(X.shape) < 0.4, np.nan, X)
    model = estimator_class(missing="fractional").fit(gappy, y, 10 ** random.uniform(-320, 0, len(y)))
    assert min(node.weight for node in pickle.loads(pickle.dumps(model)).tree_.nodes) > 0


def test_weights_too_small_to_store_are_refused():
    with pytest.raises(ValueError, match="largest weight"):
        CARTClassifier().fit(X, y, UNEVEN * 1e-310)
