"""What all the tests share: the optional data folder, and a seeded Hypothesis profile."""

import os
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import sapwood

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets: `SAPWOOD_SHARED`, or `shared` beside the checkout."""
    folder = Path(os.environ.get("SAPWOOD_SHARED", Path(__file__).resolve().parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"the optional data folder {folder} is absent")
    return folder


@pytest.fixture(scope="session")
def real(shared):
    """`real("titanic")` gives a benchmark table's columns and its target, in pandas."""

    @cache
    def read(name):
        return pd.read_parquet(shared / "data" / "real" / f"{name}.parquet")

    return lambda name: columns_and_target(read(name))


@pytest.fixture(scope="session")
def textbook(shared):
    """`textbook("lihang_loan")` gives a teaching table's columns, without its ids, and its target."""

    def read(name):
        table = pd.read_csv(shared / "data" / "textbook" / f"{name}.csv")
        return columns_and_target(table.drop(columns=["编号", "ID", "User ID"], errors="ignore"))

    return read


def columns_and_target(table):
    return table.iloc[:, :-1], table.iloc[:, -1]


@pytest.fixture(params=["binned", "sorted"])
def search_path(request, monkeypatch):
    """Runs a test once with each of the core's two searches forced on every estimator."""
    monkeypatch.setattr("sapwood.estimators.base.TreeEstimator._search_path", request.param)
    return request.param


@pytest.fixture(params=["ID3Classifier", "C45Classifier", "CARTClassifier", "CARTRegressor"])
def estimator_class(request):
    """Runs a test once with each of the four estimators."""
    return getattr(sapwood, request.param)


@pytest.fixture(params=["ID3Classifier", "C45Classifier", "CARTClassifier"])
def classifier_class(request):
    """Runs a test once with each of the three classifiers."""
    return getattr(sapwood, request.param)
