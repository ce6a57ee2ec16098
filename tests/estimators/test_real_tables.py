"""Every benchmark table fits and predicts as it is loaded, with no encoding or imputing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sapwood import CARTClassifier, CARTRegressor

CLASSIFICATION = [
    *("adult", "credit_a", "fashion_mnist_30k", "hypothyroid", "letter", "magic"),
    *("mushroom", "shuttle", "skin", "soybean", "titanic", "vote"),
]
REGRESSION = ["california_housing", "diamonds", "flights"]
MOST_CELLS = 600_000


def train_and_test(X, y):
    """Two thirds and one third of the rows, or of as many as keep the test quick."""
    rows = np.random.default_rng(0).permutation(len(X))[: max(1500, MOST_CELLS // X.shape[1])]
    test, train = np.split(rows, [len(rows) // 3])
    return (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])


@pytest.mark.parametrize("name", CLASSIFICATION)
def test_a_classifier_beats_the_commonest_class(real, classifier_class, name):
    train, (X, y) = train_and_test(*real(name))
    model = classifier_class().fit(*train)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.score(X, y) > y.value_counts(normalize=True).max()


@pytest.mark.parametrize("name", REGRESSION)
def test_the_regressor_explains_half_of_the_variance(real, name):
    train, test = train_and_test(*real(name))
    assert CARTRegressor().fit(*train).score(*test) > 0.5


@pytest.mark.parametrize("library", ["polars", "pyarrow.parquet"])
@pytest.mark.parametrize("name", ["credit_a", "hypothyroid", "titanic"])
def test_another_library_reads_the_file_to_the_same_model(shared, real, library, name):
    module = pytest.importorskip(library)
    read = module.read_parquet if library == "polars" else module.read_table
    X, y = real(name)
    table = read(shared / "data" / "real" / f"{name}.parquet")
    model, expected = CARTClassifier().fit(table.drop([y.name]), table[y.name]), CARTClassifier().fit(X, y)
    assert model.export_text() == expected.export_text()
    assert_array_equal(model.predict(table), expected.predict(X))
    assert model.score(table, table[y.name]) == expected.score(X, y)
