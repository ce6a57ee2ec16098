"""The core grows the reference's tree, node for node, whichever search it uses.

`SAPWOOD_ORACLE_EFFORT=50` tries fifty times as many tables.
"""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from random_tables import COLUMNS, EFFORT, VALUES, WEIGHTS, Recipe, limits, recipes
from sklearn.base import clone, is_regressor

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.reference import cross_check
from sapwood.reference.comparing import Comparison

MANY_WAY = ["fractional", "branch", "impute", "stop"]
TWO_WAY = ["learned", "fractional", "surrogate", "impute", "stop"]
MODELS = {
    **{f"id3-{missing}": ID3Classifier(missing=missing) for missing in MANY_WAY},
    **{
        f"{variant}-{missing}": C45Classifier(variant=variant, missing=missing, pruning=None)
        for variant in ["j48", "textbook", "gain_ratio"]
        for missing in MANY_WAY
    },
    **{
        f"{criterion}-{missing}": cart(criterion=criterion, missing=missing)
        for cart, criteria in [
            (CARTClassifier, ["gini", "entropy"]),
            (CARTRegressor, ["squared_error", "absolute_error", "poisson"]),
        ]
        for criterion in criteria
        for missing in TWO_WAY
    },
}


def assert_same_tree(model, recipe):
    X, y, weights = recipe.make()
    if getattr(model, "criterion", None) == "poisson" and not y.any():
        y = y + 1
    if isinstance(model.get_params().get("class_weight"), dict):
        model.class_weight = dict.fromkeys(y.tolist(), 1) | model.class_weight
    note(f"{model!r} on {recipe}")

    model._search_path = "sorted"
    check = cross_check(model.fit(X, y, weights), X, y, weights)
    assert check.ok, f"sorted: {check}"

    # Shuffling each column by itself sends gaps and categories to nodes that met none in training.
    rng = np.random.default_rng(recipe.seed)
    shuffled = X.apply(lambda column: column.iloc[rng.permutation(len(X))].reset_index(drop=True))
    for path in ["binned", "auto"]:
        model._search_path = path
        comparison = Comparison(model.fit(X, y, weights), check.reference)
        difference = next(comparison.differences({"the shuffled table": shuffled}), None)
        assert difference is None, f"{path}: {difference}"


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=12 * EFFORT)
@given(data=st.data())
def test_small_tables(name, data):
    model = clone(MODELS[name])
    model.set_params(**data.draw(limits(model)))
    assert_same_tree(model, data.draw(recipes(is_regressor(model))))


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=3 * EFFORT)
@given(data=st.data())
def test_tables_of_hundreds_of_rows(name, data):
    # Gaps multiply the rows of a deep tree, and the binned search serves the nodes near the root.
    model = clone(MODELS[name]).set_params(max_depth=4)
    model.set_params(**data.draw(limits(model)))
    assert_same_tree(model, data.draw(recipes(is_regressor(model), rows=(150, 400))))


@pytest.mark.parametrize("name", MODELS)
def test_tables_too_large_for_the_reference_get_the_sorted_searchs_tree(name):
    for seed in range(EFFORT):
        rng = np.random.default_rng([seed, list(MODELS).index(name)])
        model = clone(MODELS[name]).set_params(max_depth=6, min_samples_leaf=int(rng.choice([1, 2, 40])))
        columns = [(str(kind), rng.choice([0, 0, 0.2])) for kind in rng.choice(list(COLUMNS), 4)]
        target = str(rng.choice(list(VALUES))) if is_regressor(model) else rng.choice([2, 2, 3, 12])
        weighing = str(rng.choice(["none", "none", *WEIGHTS]))
        X, y, weights = Recipe(seed, rng.integers(4_000, 20_000), columns, target, weighing).make()
        ranks = np.argsort(np.argsort(y + rng.normal(scale=2 * y.std(), size=len(y)))) / len(y)
        for dtype, span in [("uint8", 255), ("int16", -3000), ("int64", 40)]:
            X[dtype] = (span * ((ranks + rng.random(len(y)) / 2) % 1)).astype(dtype)

        trees = {}
        for path in ["sorted", "binned", "auto"]:
            model._search_path = path
            nodes = model.fit(X, y, weights).tree_.nodes
            trees[path] = [(node.test, node.gap, node.children) for node in nodes]
        assert trees["auto"] == trees["binned"] == trees["sorted"], (seed, columns, target, weighing)


def full_trees():
    """Trees of thousands of small nodes, as saved."""
    for seed in range(8 * EFFORT):
        rng = np.random.default_rng(seed)
        columns = [(str(kind), rng.choice([0, 0, 0.2])) for kind in rng.choice(list(COLUMNS), 7)]
        model, target = (CARTRegressor, str(rng.choice(list(VALUES)))) if seed % 2 else (CARTClassifier, 2)
        X, y, _ = Recipe(seed, rng.integers(500, 3000), columns, target, "none").make()
        yield model(min_samples_leaf=int(rng.choice([1, 1, 3]))).fit(X, y).tree_.core.to_json()


def test_vector_instructions_change_no_bit_of_a_full_tree():
    program = f"import {__name__} as tests; print(*tests.full_trees())"
    environment = os.environ | {"SAPWOOD_PORTABLE": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == " ".join(full_trees()).split()


def test_without_vector_instructions():
    # The switch is read once per process.
    chosen = "hundreds and (learned or j48-fractional or id3-branch)"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", chosen]
    run = subprocess.run(command, env=os.environ | {"SAPWOOD_PORTABLE": "1"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize(
    ("table", "model"),
    [
        ("titanic", CARTClassifier(missing="surrogate")),
        ("credit_a", C45Classifier()),
        ("soybean", CARTClassifier()),
        ("vote", ID3Classifier()),
        ("flights", CARTRegressor(max_depth=4)),
        ("diamonds", CARTRegressor(criterion="absolute_error", max_depth=3)),
    ],
    ids=str,
)
def test_real_tables(real, table, model):
    X, y = real(table)
    X = X.drop(columns="tailnum", errors="ignore").sample(min(len(X), 700), random_state=0)
    check = cross_check(model, X, y[X.index])
    assert check.ok, check
