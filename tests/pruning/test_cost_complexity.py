"""The weakest-link sequence is exact, and the choice from it follows its definition."""

from itertools import product

import numpy as np
import pytest
from noisy_tables import noisy_table
from sklearn import tree as sklearn_tree
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, _core
from sapwood.pruning import CostComplexity, fitting


def leaf_cost(tree, node, cost):
    weights = tree.class_weights(node.id)
    weights = weights[weights > 0]
    bits = -(weights * np.log2(weights / node.weight)).sum()
    return {"impurity": node.weight * node.impurity, "error": node.weight - weights.max(), "entropy": bits}[
        cost
    ]


def all_subtrees(tree, node, cost):
    """The cost and the leaves of every subtree."""
    below = product(*(all_subtrees(tree, tree.nodes[child], cost) for child in node.children))
    return [(leaf_cost(tree, node, cost), 1), *(np.sum(choice, axis=0) for choice in below if choice)]


@pytest.mark.parametrize("cost", ["impurity", "error", "entropy"])
@pytest.mark.parametrize("model", [CARTClassifier(max_depth=4), ID3Classifier(max_depth=3)], ids=repr)
def test_the_pruned_tree_is_the_smallest_minimiser(model, cost):
    for seed in range(6):
        X, y = noisy_table(seed, 30)
        tree = model.fit(X, y).tree_
        costs, leaves = np.transpose(all_subtrees(tree, tree.nodes[0], cost))
        steps = model.prune(CostComplexity(cost=cost), X, y).pruning_table_["alpha"]
        for alpha in [*steps, *steps * 0.999, *steps * 1.001]:
            totals = costs / 30 + alpha * leaves
            pruned = model.prune(CostComplexity(alpha, cost=cost)).tree_
            kept = [leaf_cost(pruned, node, cost) / 30 + alpha for node in pruned.nodes if node.is_leaf]
            assert sum(kept) == pytest.approx(totals.min())
            assert len(kept) == leaves[totals < totals.min() + 1e-12].min()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"])
def test_the_path_is_scikit_learns_without_its_repeats(criterion, seed):
    rng = np.random.default_rng(seed)
    x = rng.permutation(120)[:, None]
    if criterion in ("gini", "entropy"):
        models, y = (CARTClassifier, sklearn_tree.DecisionTreeClassifier), rng.integers(0, 3, 120)
    else:
        models, y = (CARTRegressor, sklearn_tree.DecisionTreeRegressor), rng.random(120) + 1
    # Weights part the splits that would tie, on which the two libraries may differ.
    weights = rng.random(120) + 0.5
    ours, theirs = (
        model(criterion=criterion).cost_complexity_pruning_path(x, y, weights) for model in models
    )
    is_last_of_its_kind = np.diff(theirs.ccp_alphas, append=np.inf) > 1e-13
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas[is_last_of_its_kind], atol=1e-12)
    np.testing.assert_allclose(ours.impurities, theirs.impurities[is_last_of_its_kind], atol=1e-12)


@pytest.mark.parametrize(
    "model", [CARTClassifier(), C45Classifier(), ID3Classifier(), CARTRegressor()], ids=repr
)
def test_each_alpha_of_the_path_gives_its_own_tree(model):
    X, y = noisy_table(0, 150)
    path = model.cost_complexity_pruning_path(X, y)
    assert path.ccp_alphas[0] == 0
    assert (np.diff(path.ccp_alphas) > 0).all()
    trees = [clone(model).set_params(ccp_alpha=alpha).fit(X, y).tree_ for alpha in path.ccp_alphas]
    leaves = [[node for node in tree.nodes if node.is_leaf] for tree in trees]
    assert (np.diff([len(each) for each in leaves]) < 0).all()
    assert len(leaves[-1]) == 1
    impurities = [sum(leaf.weight * leaf.impurity for leaf in each) / 150 for each in leaves]
    assert impurities == pytest.approx(path.impurities)


def test_a_split_that_saves_nothing_falls_at_zero_but_not_by_ccp_alpha():
    x, y = np.repeat([[0], [1]], [5, 10], axis=0), [1, 1, 0, 0, 0] * 3
    assert CARTClassifier().cost_complexity_pruning_path(x, y).ccp_alphas.tolist() == [0]
    assert CARTClassifier(ccp_alpha=0).fit(x, y).get_n_leaves() == 2
    assert CARTClassifier(pruning=CostComplexity(0)).fit(x, y).get_n_leaves() == 1


@pytest.mark.parametrize("scale", [1, 1e-9, 1e9])
def test_the_manuals_example_at_any_scale(scale):
    path = CARTRegressor().cost_complexity_pruning_path(
        [[1], [2], [3], [4]], np.array([0, 2, 10, 14]) * scale
    )
    assert path.ccp_alphas / scale**2 == pytest.approx([0, 0.5, 2, 30.25])
    assert path.impurities / scale**2 == pytest.approx([0, 0.5, 2.5, 32.75])


@pytest.mark.parametrize(("outputs", "folds"), [(1, 3), (2, 3), (1, 20)])
def test_cross_validation_is_refitting_at_every_alpha(outputs, folds):
    X, y = make_friedman1(60, noise=2, random_state=0)
    y = np.column_stack([y, X[:, 0] * 9])[:, :outputs]
    cv = ShuffleSplit(folds, test_size=0.3, random_state=0)
    table = CARTRegressor(pruning=CostComplexity(cv=cv), n_jobs=1).fit(X, y).pruning_table_

    def losses(alpha, train, test):
        predicted = CARTRegressor(ccp_alpha=alpha).fit(X[train], y[train]).predict(X[test])
        return (predicted.reshape(y[test].shape) - y[test]) ** 2

    middles = [*np.sqrt(table["alpha"][1:] * table["alpha"][:-1]), 1e9]
    held_out = np.array([[losses(alpha, *fold) for fold in cv.split(X)] for alpha in middles])
    assert table["validation_error"] == pytest.approx(held_out.mean(axis=(1, 2, 3)))
    assert table["standard_error"] == pytest.approx(held_out.std(axis=(1, 2, 3)) / np.sqrt(folds * 18))
    everything = np.arange(60)
    assert table["training_error"] == pytest.approx(
        [losses(alpha, everything, everything).mean() for alpha in table["alpha"]]
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("least", [2, 5, 6])
def test_cross_validation_with_large_leaves_is_pruning_whole_trees(classes, least):
    X, y = noisy_table(least, 400, classes)
    cv, model = KFold(4), CARTClassifier(min_samples_leaf=least)
    table = clone(model).set_params(pruning=CostComplexity(cv=cv)).fit(X, y).pruning_table_

    def pruned(alpha, rows):
        return clone(model).fit(X.iloc[rows], y[rows]).prune(CostComplexity(alpha, cost="error"))

    middles = [*np.sqrt(table["alpha"][1:] * table["alpha"][:-1]), 1e9]
    errors = [
        np.mean([pruned(alpha, train).predict(X.iloc[test]) != y[test] for train, test in cv.split(X)])
        for alpha in middles
    ]
    assert table["validation_error"] == pytest.approx(errors)
    assert table["leaves"].tolist() == [pruned(alpha, slice(None)).get_n_leaves() for alpha in table["alpha"]]


def test_several_outputs_are_scored_by_their_mean_error():
    X, y = noisy_table(0, 200, gaps=0)
    y = np.column_stack([y, noisy_table(0, 200, classes=2, gaps=0)[1]])
    model = CARTClassifier().fit(X[:120], y[:120])
    table = model.prune("cv", X[120:], y[120:]).pruning_table_
    errors = [
        (model.prune(CostComplexity(alpha, cost="error")).predict(X[120:]) != y[120:]).mean()
        for alpha in table["alpha"]
    ]
    assert table["validation_error"] == pytest.approx(errors)


def test_the_rules_choose_the_least_error_or_the_smallest_tree_near_it():
    X, y = make_classification(1000, n_informative=8, flip_y=0.1, random_state=1)
    least, near = (CARTClassifier(pruning=name).fit(X, y) for name in ("cv", "cv_1se"))
    table = least.pruning_table_
    errors, (best,) = table["validation_error"], np.flatnonzero(table["chosen"])
    assert errors[best] == errors.min()
    assert least.get_n_leaves() == table["leaves"][best]
    assert (
        near.get_n_leaves() == table["leaves"][errors <= errors[best] + table["standard_error"][best]].min()
    )
    assert near.get_n_leaves() < least.get_n_leaves() < table["leaves"][0]


def test_folds_are_shuffled_and_fixed_by_random_state():
    X, y = make_classification(300, flip_y=0.1, random_state=0)
    X, y = X[np.argsort(y)], np.sort(y)

    def errors(**params):
        return (
            CARTClassifier(pruning=CostComplexity(cv=2), **params)
            .fit(X, y)
            .pruning_table_["validation_error"]
        )

    assert errors().min() < 0.25
    assert errors().tolist() == errors(n_jobs=2).tolist() != errors(random_state=1).tolist()


@pytest.mark.parametrize("y", [[0], [0, 1], [0, 0, 0, 1, 1, 1, 2]])
def test_few_rows_and_one_row_classes_do_not_break_the_folds(y):
    model = CARTClassifier(pruning="cv").fit(np.arange(len(y))[:, None], y)
    assert model.pruning_table_["chosen"].sum() == 1
    assert model.predict([[0]]) == [0]


def test_index_pairs_may_be_masks_in_any_order_or_repeated():
    X, y = noisy_table(1, 60)

    def errors(cv, **fit):
        return (
            CARTClassifier(pruning=CostComplexity(cv=cv)).fit(X, y, **fit).pruning_table_["validation_error"]
        )

    pairs = list(KFold(3).split(X))
    expected = errors(KFold(3))
    assert errors([(train[::-1], list(test)) for train, test in pairs]) == pytest.approx(expected)
    assert errors([[np.isin(range(60), part) for part in pair] for pair in pairs]) == pytest.approx(expected)
    assert errors([(np.tile(train, 2), test) for train, test in pairs]) == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-3, 1e-200, 1e200])
def test_the_scale_of_the_weights_changes_nothing(scale):
    X, y = noisy_table(2, 200)
    plain, scaled = (
        CARTClassifier(pruning="cv_1se").fit(X, y, np.full(200, w)).pruning_table_ for w in (1, scale)
    )
    for name in plain:
        assert scaled[name] == pytest.approx(plain[name])


def test_a_grid_search_reaches_alpha():
    search = GridSearchCV(CARTClassifier(pruning=CostComplexity()), {"pruning__alpha": [0, 0.02, 1]}, cv=3)
    assert search.fit(*make_classification(300, flip_y=0.2, random_state=0)).best_params_ == {
        "pruning__alpha": 0.02
    }


def test_losses_summed_over_batches_choose_as_all_rows_do():
    X, y = make_friedman1(300, noise=2, random_state=0)
    model = CARTRegressor().fit(X[:150], y[:150])

    def losses(rows):
        examples = _core.Examples(_core.Table(len(y[rows]), [X[rows]]), y[rows, None])
        return _core.node_losses(model.tree_.core, examples, None, 1)

    total = losses(slice(150, 170)) + losses(slice(170, 300))
    tree, table = fitting.prune_by_losses(model.tree_.core, CostComplexity(rule="1se"), total)
    expected = CARTRegressor(pruning="cv_1se").fit(X[:150], y[:150], X_val=X[150:], y_val=y[150:])
    assert tree.leaf_count == expected.get_n_leaves()
    for name in table:
        assert table[name] == pytest.approx(expected.pruning_table_[name])
