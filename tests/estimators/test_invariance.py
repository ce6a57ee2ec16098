"""What must not change a tree: threads, containers, layout, the form of weights, and scales."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

MANY_WAY_GAPS = st.sampled_from(["fractional", "branch", "impute", "stop"])
CLASS_CRITERIA = st.sampled_from(["gini", "entropy"])
VALUE_CRITERIA = st.sampled_from(["squared_error", "absolute_error", "poisson"])
VARIANTS = st.sampled_from(["j48", "textbook", "gain_ratio"])


def regressors(*gaps):
    return st.builds(CARTRegressor, criterion=VALUE_CRITERIA, missing=st.sampled_from(gaps))


def carts(*gaps):
    return regressors(*gaps) | st.builds(
        CARTClassifier, criterion=CLASS_CRITERIA, missing=st.sampled_from(gaps)
    )


MANY_WAY = st.builds(ID3Classifier, missing=MANY_WAY_GAPS) | st.builds(
    C45Classifier, variant=VARIANTS, missing=MANY_WAY_GAPS
)
CART_GAPS = ("learned", "fractional", "surrogate", "impute", "stop")
MODELS = MANY_WAY | carts(*CART_GAPS)
PATHS = st.sampled_from(["binned", "sorted"])


@st.composite
def tables(draw, rows=st.integers(5, 120)):  # noqa: B008
    """Two numeric columns and two of categories, with ties and perhaps gaps; a target; uneven weights."""
    random, rows = np.random.default_rng(draw(st.integers(0, 2**32))), draw(rows)
    codes = random.integers(0, [draw(st.sampled_from([4, 30, 3000])), 8, 3, 6], (rows, 4))
    y = (codes[:, 1] // 3 + (codes[:, 3] % 2) + (random.random(rows) < 0.3)) % draw(st.integers(2, 4))
    y[0] = 1
    X = pd.DataFrame({"a": codes[:, 0] / 4 - 1, "b": codes[:, 1] * 1.0})
    X["c"], X["d"] = np.array(list("pqr"))[codes[:, 2]], np.array(list("uvwxyz"))[codes[:, 3]]
    gaps = random.random(X.shape) < draw(st.sampled_from([0, 0.15]))
    gaps[0] = False
    return X.mask(gaps), y, random.uniform(0.1, 3, rows)


def fit(model, *data, path="auto"):
    model = clone(model)
    model._search_path = path
    return model.fit(*data)


def stored(model):
    return json.loads(model.tree_.core.to_json())


def assert_same_partition(model, X, other, other_X):
    assert model.tree_.node_count == other.tree_.node_count
    assert_allclose(model.decision_path(X).toarray(), other.decision_path(other_X).toarray(), atol=1e-9)


@settings(max_examples=15)
@given(MODELS, tables(st.integers(9_000, 30_000)), st.sampled_from([None, 2]), st.booleans())
def test_the_number_of_threads_changes_nothing(model, table, max_features, weighted):
    model.set_params(max_depth=7, max_features=max_features, random_state=0)
    one, *more = (stored(fit(model.set_params(n_jobs=n), *table[: 2 + weighted])) for n in (1, 2, 5))
    assert more == [one, one]


@given(MODELS, tables())
def test_the_container_and_the_declared_order_of_categories_change_nothing(model, table):
    X, y, _ = table
    expected = fit(model, X, y)
    declared = X.astype({"c": pd.CategoricalDtype(list("rsqp")), "d": pd.CategoricalDtype(list("zxyuwv"))})
    rows = X.astype(object).where(X.notna(), None)
    for other in (
        pl.from_pandas(X),
        pa.table(X),
        X.convert_dtypes(),
        declared,
        rows.values,
        rows.values.tolist(),
    ):
        fitted = fit(model, other, y)
        assert stored(fitted) == stored(expected)
        assert_array_equal(fitted.predict(other), expected.predict(X))


@given(MODELS, tables(), PATHS)
def test_the_memory_layout_changes_nothing(model, table, path):
    X, y = np.ascontiguousarray(table[0][["a", "b"]]), table[1]
    layouts = [
        np.asfortranarray(X),
        X.repeat(2, axis=1)[:, ::2],
        X[::-1].copy()[::-1],
        X.astype(np.float32),
        X.astype(">f8"),
    ]
    expected = fit(model, X, y, path=path)
    for other in layouts:
        fitted = fit(model, other, y, path=path)
        assert stored(fitted) == stored(expected)
        assert_array_equal(fitted.predict(other), expected.predict(X))


@given(MODELS, tables(), st.sampled_from([sparse.csc_array, sparse.csr_matrix, sparse.coo_array]), PATHS)
def test_a_sparse_matrix_gives_the_tree_of_the_dense_one(model, table, container, path):
    """Zeros are added up in one step, so the recorded figures may differ in their last bits."""
    X, y, weights = table
    X = (X[["a", "b"]] - [0, 2]).clip(lower=[-1, 0]).to_numpy()
    dense, fitted = fit(model, X, y, weights, path=path), fit(model, container(X), y, weights, path=path)
    assert [node.test for node in fitted.tree_.nodes] == [node.test for node in dense.tree_.nodes]
    assert_same_partition(dense, X, fitted, container(X))
    assert_allclose(fitted.predict(container(X)), dense.predict(X), rtol=1e-12)


@settings(max_examples=150)
@given(MANY_WAY | carts("learned", "impute", "stop"), tables(), PATHS)
def test_whole_number_weights_equal_repeated_rows(model, table, path):
    X, y, weights = table
    counts = weights.round().astype(int)
    counts[0] = 2
    repeated = np.repeat(np.arange(len(X)), counts)
    weighted, plain = (
        fit(model, X, y, counts, path=path),
        fit(model, X.iloc[repeated], y[repeated], path=path),
    )
    assert_same_partition(weighted, X, plain, X)
    assert_array_equal(weighted.predict(X).round(9), plain.predict(X).round(9))


@given(carts("learned", "stop"), tables(), st.sampled_from([np.cbrt, np.arcsinh, lambda x: x * 1e-9]), PATHS)
def test_a_rising_transform_of_a_column_keeps_the_partition(model, table, rising, path):
    X, y, weights = table
    other = X.assign(a=rising(X.a), b=rising(X.b))
    assert_same_partition(fit(model, X, y, weights, path=path), X, fit(model, other, y, weights), other)


@given(regressors(*CART_GAPS), tables(), st.sampled_from([1e-12, 0.3, 7, 1e15]), PATHS)
def test_rescaling_the_target_keeps_the_partition(model, table, scale, path):
    X, y, weights = table
    assert_same_partition(fit(model, X, y, weights), X, fit(model, X, y * scale, weights, path=path), X)


@given(carts(*CART_GAPS), tables(), st.sampled_from([1e-12, 0.3, 7, 1e15]), PATHS)
def test_rescaling_the_weights_keeps_the_partition(model, table, scale, path):
    X, y, weights = table
    assert_same_partition(fit(model, X, y, weights), X, fit(model, X, y, weights * scale, path=path), X)
