"""A target means the same to `fit` and to `score`, whatever holds it."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

from sapwood import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier

X = [[1], [2], [8], [9]]


@pytest.mark.parametrize("estimator", [CARTClassifier, ID3Classifier, C45Classifier])
@pytest.mark.parametrize(
    "y",
    [
        pd.Series(pd.cut([1, 2, 8, 9], 2)),
        pd.Series([0.5, 0.5, 1.5, 1.5], dtype="category"),
        pd.Series([0, 0, 1, 1], dtype=object),
        pd.Series([date(2020, 1, day) for day in (1, 1, 2, 2)]),
        pd.Series(pd.to_datetime([0, 0, 1, 1], unit="D", utc=True)),
    ],
    ids=["intervals", "fractions", "objects", "dates", "instants"],
)
def test_any_classes_that_can_be_fitted_can_be_scored(estimator, y):
    model = estimator().fit(X, y)
    assert model.score(X, y) == 1
    assert model.score([[1], [9], [9], [9]], y, sample_weight=[1, 5, 1, 1]) == 3 / 8


def test_a_class_that_training_lacked_is_scored_as_wrong():
    assert CARTClassifier().fit(X, list("aabb")).score(X, list("aabz")) == 0.75


def test_a_row_with_several_outputs_is_right_only_if_all_of_them_are():
    y, other = np.array([[0, 1], [0, 0], [1, 1], [1, 0]]), np.array([[0, 1], [0, 1], [0, 0], [1, 0]])
    assert CARTClassifier().fit(X, y).score(X, other) == accuracy_score(other, y) == 0.5


def test_poisson_regression_takes_a_sample_that_drew_no_positive_target():
    model = CARTRegressor(criterion="poisson").fit(X, [0, 0, 0, 3], sample_weight=[2, 1, 1, 0])
    assert model.predict(X).tolist() == [0, 0, 0, 0]
