"""The fast paths give the plain path's tree on wide tables, where bundles fill up and small types run out."""

import json

import numpy as np
import pandas as pd
import pytest
from random_tables import EFFORT
from sklearn.base import clone, is_regressor

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

MODELS = [
    CARTClassifier(),
    CARTClassifier(criterion="entropy", missing="fractional"),
    CARTClassifier(pruning="cv", min_samples_leaf=5),
    CARTRegressor(),
    C45Classifier(),
    ID3Classifier(),
]
# A type and its number of values, on both sides of each limit.
KINDS = [
    ("uint8", 256),
    ("int8", 256),
    *[("int16", count) for count in (255, 256, 257)],
    *[("float32", count) for count in (2, 254, 255, 256, 1024, 10**6)],
    *[("category", count) for count in (2, 16, 17, 32, 33, 255, 256)],
]


def assert_same_tests(model, *data):
    trees = []
    for path in ["sorted", "auto", "binned"]:
        model._search_path = path
        nodes = json.loads(model.fit(*data).tree_.core.to_json())["nodes"]
        trees.append(
            [[node.get("split", {}).get(key) for key in ("column", "test", "gap")] for node in nodes]
        )
    assert trees[0] == trees[1] == trees[2], model


def column(levels, kind, gaps):
    dtype, count = kind
    codes = (levels * count).astype(int)
    if dtype == "category":
        return pd.Categorical.from_codes(np.where(gaps, -1, codes), range(count))
    return np.where(gaps, np.nan, codes).astype(dtype) if dtype == "float32" else codes.astype(dtype)


@pytest.mark.parametrize("kind", [*KINDS, None], ids=str)
def test_a_table_full_of_one_kind_or_of_all(kind):
    for seed in range(len(MODELS) * EFFORT):
        rng = np.random.default_rng([seed, [*KINDS, None].index(kind)])
        shape = rng.choice([33, 1023, 1024, 4000, 9000]), rng.choice([8, 9, 16, 17, 25])
        levels, gaps = rng.random(shape), rng.random(shape) < rng.choice([0, 0.1])
        kinds = [kind or KINDS[rng.integers(len(KINDS))] for _ in range(shape[1])]
        X = pd.DataFrame({f"x{at}": column(levels[:, at], own, gaps[:, at]) for at, own in enumerate(kinds)})
        # The last column of a bundle matters most.
        y = levels @ rng.random(shape[1]) + 2 * levels[:, 7] + rng.normal(size=shape[0]) / 2
        model = clone(MODELS[seed % len(MODELS)]).set_params(max_depth=int(rng.choice([3, 9])))
        if not is_regressor(model):
            y = y.argsort().argsort() * rng.choice([2, 2, 3, 7]) // len(y)
        assert_same_tests(model, X, y, rng.random(len(y)) + 0.5 if rng.random() < 0.2 else None)


@pytest.mark.parametrize("classes", [2, 3, 32, 33])
@pytest.mark.parametrize("values", [1, 3, 4, 7, 8, 15, 16])
def test_few_categories_of_which_one_holds_most_rows(values, classes):
    # With its gaps, a bundle has up to 32, 64 or 128 bins, or a few more. The fullest outgrows a byte.
    for seed in range(4 * EFFORT):
        rng = np.random.default_rng([seed, values, classes])
        shape = rng.choice([255, 256, 511, 3000]), rng.choice([1, 8, 11])
        is_usual = rng.random(shape) < rng.choice([0, 0.9, 0.98], shape[1])
        codes = np.where(is_usual, rng.integers(-1, values, shape[1]), rng.integers(-1, values, shape))
        X = pd.DataFrame(
            {at: pd.Categorical.from_codes(own, range(values)) for at, own in enumerate(codes.T)}
        )
        y = np.where(rng.random(shape[0]) < 0.7, codes[:, -1] % classes, rng.integers(0, classes, shape[0]))
        missing = ["learned", "fractional", "impute", "stop"][seed % 4]
        model = CARTClassifier(missing=missing, min_samples_leaf=int(rng.choice([1, 5, 20])), max_depth=5)
        assert_same_tests(model, X, y)


@pytest.mark.parametrize("name", ["adult", "diamonds", "fashion_mnist_30k", "letter", "mushroom", "shuttle"])
def test_a_real_table(real, name):
    X, y = real(name)
    model = CARTRegressor(max_depth=8) if name == "diamonds" else CARTClassifier(max_depth=8)
    assert_same_tests(model, X[:20_000], y[:20_000])


def test_one_whole_row_is_a_branch_beside_thousands_of_divided_ones(real):
    assert_same_tests(CARTClassifier(missing="fractional", max_depth=10), *real("adult"))


@pytest.mark.parametrize("model", [C45Classifier(), CARTClassifier(criterion="entropy")], ids=repr)
def test_weights_that_leave_in_two_steps_leave_nothing_behind(model):
    # The first split takes all but one row of class 4 and of category 16, and the second takes that row.
    for seed in range(6):
        rng = np.random.default_rng(seed)
        step, codes = np.repeat([1, 2, 0], [30_000, 15_000, 40_000]), rng.integers(0, 16, 85_000)
        y = np.where(
            step > 0, 3 + step, np.where(rng.random(85_000) < 0.5, codes // 4, rng.integers(0, 4, 85_000))
        )
        weights, order = rng.uniform(0.5, 1.5, len(y)), rng.permutation(len(y))
        codes[:15_000], codes[30_000], y[30_000], weights[30_000] = 16, 16, 4, 0.05
        X = pd.DataFrame({"z": 0, "a": step == 1, "b": step == 2}, dtype=float).assign(
            c=pd.Categorical(codes)
        )
        assert_same_tests(clone(model).set_params(max_depth=4), X.iloc[order], y[order], weights[order])
