"""What is particular to the SQL export: its result's shape, and each engine's limits and ways."""

import datetime as dt
import re

import numpy as np
import pyarrow as pa
import pytest
from engines import assert_reproduces
from sklearn.exceptions import NotFittedError

from sapwood import CARTClassifier, CARTRegressor, ID3Classifier

SMALL = pa.table({"id": ["k1", "k2"], "x": [1.0, 2.0]})


def small(labels=("no", "yes")):
    return CARTClassifier().fit(SMALL.select(["x"]), list(labels))


def staircase(rows, missing):
    """A tree that peels off one row at each level."""
    return CARTClassifier(missing=missing).fit(pa.table({"x": np.arange(rows)}), np.arange(rows) % 2)


def test_the_result_is_the_kept_columns_the_prediction_and_the_probabilities(database):
    names, rows = database.results(small(), SMALL, keep="id")
    assert names == ["id", "prediction", "probability_no", "probability_yes"]
    assert rows == [("k1", "no", 1, 0), ("k2", "yes", 0, 1)]


@pytest.mark.parametrize("labels", [("a", "A"), ("x" * 70 + "1", "x" * 70 + "2")])
def test_the_result_can_be_stored_whatever_the_classes_are_called(database, labels):
    database.results(small(labels), SMALL)
    query = small(labels).to_sql("rows", database.dialect)
    database.connection.execute("DROP TABLE IF EXISTS stored")
    database.connection.execute(f"CREATE TABLE stored AS {query}")
    assert len(set(database.query("SELECT * FROM stored")[0])) == 3


@pytest.mark.parametrize("name", ["step0", "Step1", "t", 'my "odd" table; --', "a.b"])
def test_a_table_is_named_literally(database, name):
    assert [row[0] for row in database.results(small(), SMALL, name)[1]] == ["no", "yes"]


def test_a_name_in_parts_reaches_into_a_schema(database):
    database.results(small(), SMALL)
    schema = "public" if database.dialect == "postgres" else "main"
    assert len(database.query(small().to_sql((schema, "rows"), database.dialect))[1]) == 2


def test_an_absent_column_is_an_error_and_not_a_string(database):
    with pytest.raises(Exception, match=r"(?i)column"):
        database.results(small(), SMALL.select(["id"]))


@pytest.mark.parametrize(("missing", "depth"), [("learned", 1500), ("fractional", 300)])
def test_a_very_deep_tree_runs(database, missing, depth):
    model = staircase(depth + 1, missing)
    assert model.get_depth() == depth
    assert_reproduces(database, model, pa.table({"x": [None, *range(0, depth + 2, 37), depth]}))


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_a_bushy_tree_runs_inside_another_query(database, missing):
    values = np.arange(1024) * np.pi * 1e-30
    table = pa.table({"x": values, "z": -values})
    model = CARTRegressor(missing=missing).fit(table, np.arange(1024))
    assert (model.get_depth(), model.get_n_leaves()) == (10, 1024)
    rows = pa.table({"x": [None, None, *values[::50]], "z": [None, -values[7], *-values[::50]]})
    assert_reproduces(database, model, rows)
    query = model.to_sql("rows", database.dialect)
    assert database.query(f"SELECT count(prediction) FROM ({query}) AS scored")[1] == [(len(rows),)]


def test_a_test_with_over_a_thousand_branches_runs(database):
    shops = [f"shop {number}" for number in range(1100)]
    table = pa.table({"shop": shops * 2, "open": [True] * 1100 + [False] * 1100})
    labels = [number % 3 for number in range(1100)] + [(number + 1) % 3 for number in range(1100)]
    model = ID3Classifier(categorical_features=["shop"]).fit(table, labels)
    assert len(model.tree_.nodes[0].children) == 1100
    assert_reproduces(
        database, model, pa.table({"shop": ["shop 7", None, "new"], "open": [None, True, False]})
    )


def test_postgres_does_not_compile_a_long_query_over_a_large_table(postgres):
    postgres.connection.execute("CREATE VIEW many AS SELECT x FROM generate_series(1, 100000000) AS x")
    plan = postgres.query("EXPLAIN " + staircase(200, "fractional").to_sql("many", "postgres"))[1]
    assert "JIT" not in str(plan)


def test_more_classes_than_a_function_takes_arguments(database):
    table = pa.table({"x": np.arange(140.0)})
    model = CARTClassifier(missing="fractional", max_depth=1).fit(table, np.arange(140))
    assert_reproduces(database, model, pa.table({"x": [None, 0.0, 139.0]}))


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_the_query_grows_in_proportion_to_the_tree(missing):
    short, long = (len(staircase(rows, missing).to_sql("rows")) for rows in (200, 800))
    assert long < 4.5 * short


def test_more_classes_than_columns_is_refused():
    model = CARTClassifier(max_depth=1).fit(np.arange(3400.0)[:, None], np.arange(3400) // 2)
    with pytest.raises(ValueError, match="1,701 columns at once, and PostgreSQL allows 1,664"):
        model.to_sql("rows", "postgres")


def test_a_chain_longer_than_the_engine_takes_is_refused(monkeypatch):
    monkeypatch.setattr("sapwood.export.sql.dialects.SQLite.max_stages", 5)
    with pytest.raises(ValueError, match=r"too deep for SQLite.*max_depth"):
        staircase(100, "fractional").to_sql("rows", "sqlite")


def test_columns_that_differ_only_in_case_need_postgres(postgres):
    table = pa.table({"x": [0, 0], "X": [1, 2]})
    model = CARTClassifier().fit(table, [0, 1])
    assert_reproduces(postgres, model, table)
    for dialect in "duckdb", "sqlite":
        with pytest.raises(ValueError, match="cannot tell the columns 'x' and 'X' apart"):
            model.to_sql("rows", dialect)


def test_sqlite_gets_plain_numbers_as_people_write_them():
    numbers = re.findall(r"(?:<=|THEN|ELSE) (\S*\d\.\d\S*)", small().to_sql("t", dialect="sqlite"))
    assert set(numbers) == {"0.0", "1.0", "1.5"}


def test_sqlite_is_told_what_a_duration_counts(sqlite):
    model = CARTClassifier().fit(
        pa.table({"wait": [dt.timedelta(seconds=1), dt.timedelta(seconds=2)]}), [0, 1]
    )
    with pytest.raises(ValueError, match=r'"wait".*duration_unit'):
        model.to_sql("waits", "sqlite")
    sqlite.load("waits", pa.table({"wait": [1.5, 1.500001]}))
    assert [row[0] for row in sqlite.query(model.to_sql("waits", "sqlite", duration_unit="s"))[1]] == [0, 1]


def test_sqlite_reads_imported_text_as_numbers_and_gaps(sqlite):
    model = CARTClassifier().fit(pa.table({"x": [1, 2, 30, None]}), ["low", "low", "high", "high"])
    found = sqlite.columns(model, pa.table({"x": ["2", "100", "", "NA", "1.5e0"]}))[0]
    assert found == ["low", "high", "high", "high", "low"]


@pytest.mark.parametrize("name", ["duck", "sqlite"])
def test_categories_are_matched_exactly_whatever_the_collation(request, name):
    database = request.getfixturevalue(name)
    model = CARTClassifier().fit(pa.table({"c": ["a", "A", "A"]}), [0, 1, 1])
    database.connection.execute("CREATE TABLE cased (c TEXT COLLATE NOCASE)")
    database.connection.execute("INSERT INTO cased VALUES ('a'), ('A')")
    assert [row[0] for row in database.query(model.to_sql("cased", database.dialect))[1]] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"table": "rows", "dialect": "mysql"}, "'duckdb', 'sqlite' or 'postgres', not 'mysql'"),
        ({"table": SMALL}, "table must be a name"),
        ({"table": ""}, "cannot be a name"),
        ({"table": "rows", "duration_unit": "weeks"}, "duration_unit must be"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        small().to_sql(**arguments)


def test_an_unfitted_model_has_no_query():
    with pytest.raises(NotFittedError):
        CARTClassifier().to_sql("rows")
