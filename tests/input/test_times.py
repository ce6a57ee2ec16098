"""Dates, times and durations are ordered exactly, in any unit or zone."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapwood import CARTClassifier
from sapwood.table import ColumnError, learn

PARIS = ZoneInfo("Europe/Paris")
CONTAINERS = {
    "pandas": lambda x: pd.DataFrame({"x": x}),
    "pandas objects": lambda x: pd.DataFrame({"x": x}, dtype=object),
    "pandas arrow": lambda x: pa.table({"x": x}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda x: pl.DataFrame({"x": x}),
    "arrow": lambda x: pa.table({"x": x}),
    "rows": lambda x: [[value] for value in x],
}
PAIRS = {
    "2020-01-02": ("date", date(2020, 1, 1), date(2020, 1, 4)),
    "1960-01-01 12:00:00": ("datetime", datetime(1960, 1, 1), datetime(1960, 1, 2)),
    "2020-07-01 09:00:00+02:00": ("datetime", *(datetime(2020, 7, 1, h, tzinfo=PARIS) for h in (8, 10))),
    "09:00:00.5": ("time", time(9), time(9, 0, 1)),
    "1 day 12:00:00": ("duration", timedelta(1), timedelta(2)),
    "-00:30:00": ("duration", timedelta(hours=-1), timedelta(0)),
}


def root(model):
    return model.tree_.schema.columns[0], model.tree_.nodes[0].test.threshold


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("shown", PAIRS)
def test_a_threshold_is_shown_as_the_columns_own_kind(container, shown):
    kind, low, high = PAIRS[shown]
    model = CARTClassifier().fit(container([low, high, None]), [0, 1, 1])
    column, threshold = root(model)
    assert (column.kind, column.text(threshold)) == (kind, shown)
    assert type(column.decode(threshold)) is type(low)
    assert model.predict([[low], [column.decode(threshold)], [high], [None]]).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "-03:30"])
def test_unit_and_zone_change_no_encoding(unit, zone):
    x = pd.date_range("2021-03-27", periods=4, freq="13h", tz=PARIS)
    other = pd.DataFrame({"x": x.tz_convert(zone).as_unit(unit)})
    model, expected = (CARTClassifier().fit(X, [0, 1, 0, 1]) for X in (other, pd.DataFrame({"x": x})))
    assert list(model.tree_.nodes) == list(expected.tree_.nodes)
    assert expected.predict(other).tolist() == expected.predict(pa.table(other)).tolist() == [0, 1, 0, 1]
    column, threshold = root(model)
    assert column.decode(threshold).utcoffset() == other["x"][0].utcoffset()


@pytest.mark.parametrize("others", [[], ["1700-01-01"], ["1700-01-01", "2250-01-01"]])
def test_instants_a_nanosecond_apart_are_told_apart(others):
    x = np.array(["2025-03-15T00:00:00.000000001", "2025-03-15T00:00:00.000000002", *others], "M8[ns]")
    y = np.arange(len(x))
    model = CARTClassifier().fit(x[:, None], y)
    assert (model.predict(x[:, None]) == y).all()
    assert (model.predict([[pd.Timestamp(value)] for value in x]) == y).all()
    column = model.tree_.schema.columns[0]
    assert column.text(column.encode(x[0])) == "2025-03-15 00:00:00.000000001"


def test_instants_that_no_float_could_tell_apart_are_refused():
    x = np.array([0, 1, 2, 2**61, 2**61 + 1, 2**61 + 2], "M8[ns]")
    with pytest.raises(ColumnError, match="Round it to microseconds"):
        learn(x[:, None])


def test_the_first_and_last_datetimes_are_ordinary_values():
    X = [[datetime.min], [datetime(2020, 1, 1)], [datetime(2020, 1, 1, microsecond=1)], [datetime.max]]
    assert CARTClassifier().fit(X, range(4)).predict(X).tolist() == [0, 1, 2, 3]


COUNTS = st.integers(-(2**62), 2**62)


@given(COUNTS, COUNTS, st.sampled_from([1, 1000, 10**9]), st.integers(-2, 2))
def test_the_shown_threshold_is_the_applied_one_to_the_nanosecond(first, second, step, offset):
    low, high = sorted([first // step * step, second // step * step])
    model = CARTClassifier().fit(np.array([[low], [high + step]], "M8[ns]"), [0, 1])
    column, threshold = root(model)
    near = np.datetime64(column.text(threshold), "ns") + np.timedelta64(offset, "ns")
    assert model.predict(np.array([[near]])).tolist() == [offset > 0]


def test_dates_and_their_midnights_are_interchangeable():
    days = np.array([["2020-01-01"], ["2020-01-02"]], "M8[D]")
    forms = [
        days,
        days.astype(">M8[ns]"),
        days.tolist(),
        pa.table({"x": pa.array(days[:, 0]).cast(pa.date64())}),
    ]
    for X in forms:
        model = CARTClassifier().fit(X, [0, 1])
        assert all(model.predict(later).tolist() == [0, 1] for later in forms)


def test_months_and_periods_are_their_first_days():
    model = CARTClassifier().fit(np.array([["2020-01"], ["2020-02"]], "M8[M]"), [0, 1])
    assert model.predict(pd.DataFrame({"x": pd.period_range("2020-01", periods=2, freq="M")})).tolist() == [
        0,
        1,
    ]


def test_the_repeated_hour_of_autumn_holds_distinct_instants():
    X = [[datetime(2020, 10, 25, 2, 30, tzinfo=PARIS, fold=fold)] for fold in (0, 1)]
    assert CARTClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


def test_times_chosen_as_categories_match_in_any_unit():
    days = np.array([["2020-01-01"], ["2020-01-02"]], "M8[D]")
    model = CARTClassifier(categorical_features=[0]).fit(days, [0, 1])
    assert model.tree_.schema.columns[0].categories == ("2020-01-01", "2020-01-02")
    assert model.predict(days.astype("M8[ns]")).tolist() == model.predict(days.tolist()).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[datetime(2020, 1, 1)], [datetime(2020, 1, 1, tzinfo=UTC)]], "with and without a zone"),
        (np.array([[1]], "m8[M]"), "no fixed length"),
    ],
)
def test_times_with_no_one_order_are_refused(X, cause):
    with pytest.raises(ValueError, match=f"'x0'.*{cause}"):
        learn(X)
