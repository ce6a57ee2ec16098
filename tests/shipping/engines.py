"""Real engines that run an exported tree on an Arrow table, loaded as their users would load it."""

import glob
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np
import onnx
import psycopg
import pyarrow as pa
import pytest


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def plain(cells):
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


class Database:
    def query(self, sql):
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def results(self, model, table, name="rows", **settings):
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.load(name, table)
        return self.query(model.to_sql(name, dialect=self.dialect, duration_unit="ns", **settings))

    def columns(self, model, table):
        return [list(column) for column in zip(*self.results(model, table)[1], strict=True)]


class DuckDB(Database):
    dialect = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 1})
        self.connection.execute("SET TimeZone = 'Asia/Tokyo'")

    def load(self, name, table):
        self.connection.register("arrow_source", table)
        self.connection.execute(f"CREATE TABLE {quoted(name)} AS FROM arrow_source")


class SQLite(Database):
    dialect = "sqlite"

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def load(self, name, table):
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(map(quoted, table.column_names))})")
        rows = zip(*map(self.stored, table.columns), strict=True)
        self.connection.executemany(
            f"INSERT INTO {quoted(name)} VALUES ({','.join('?' * table.num_columns)})", rows
        )

    @staticmethod
    def stored(cells):
        if pa.types.is_duration(cells.type):
            return cells.cast(pa.duration("ns")).cast(pa.int64()).to_pylist()
        if pa.types.is_temporal(cells.type):
            return [value and value.isoformat() for value in cells.to_pylist()]
        return cells.to_pylist()


class Postgres(Database):
    dialect = "postgres"

    def __init__(self, port, password):
        self.connection = psycopg.connect(
            host="127.0.0.1", port=port, user="sapwood", password=password, dbname="postgres", autocommit=True
        )
        self.connection.execute("SET TimeZone = 'Asia/Tokyo'")

    def load(self, name, table):
        columns = [plain(cells) for cells in table.columns]
        declared = [
            f"{quoted(n)} {self.type(c.type)}" for n, c in zip(table.column_names, columns, strict=True)
        ]
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(declared)})")
        with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in zip(*(cells.to_pylist() for cells in columns), strict=True):
                copy.write_row(row)

    def columns(self, model, table):
        """PostgreSQL stores a row wherever it fits, so a key restores the order."""
        keyed = table.append_column("row key", pa.array(range(len(table))))
        rows = sorted(self.results(model, keyed, keep="row key")[1])
        return [list(column) for column in zip(*rows, strict=True)][1:]

    @staticmethod
    def type(kind):
        if pa.types.is_timestamp(kind):
            return "timestamptz" if kind.tz else "timestamp"
        stem = str(kind).partition("[")[0].removeprefix("large_").rstrip("0123456789")
        names = {"float": "real", "double": "float8", "string": "text", "duration": "interval"}
        return "bigint" if pa.types.is_integer(kind) else names.get(stem, stem)


@contextmanager
def postgres_server():
    """Start a private PostgreSQL on loopback, and give its port and password."""
    initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if initdb is None or os.name != "posix":
        pytest.skip("PostgreSQL's server programs are not installed")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True, timeout=120)

        # Only the tests know the password, so nobody else on the machine can use the server.
        password = os.urandom(16).hex()
        Path(folder, "password").write_text(password)
        run(
            "initdb",
            "-U",
            "sapwood",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        with closing(socket.create_server(("127.0.0.1", 0))) as free:
            port = free.getsockname()[1]
        settings = f"-p {port} -h 127.0.0.1 -k '' -F"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", settings)
        try:
            yield port, password
        finally:
            run("pg_ctl", "stop", "--wait", "-m", "immediate")


class OnnxRuntime:
    dialect = "onnx"

    @staticmethod
    def session(model):
        exported = model.to_onnx()
        onnx.checker.check_model(exported, full_check=True)
        onnxruntime = pytest.importorskip("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(exported.SerializeToString(), options)

    def columns(self, model, table):
        session = self.session(model)
        meanings = {given.name: given.doc_string for given in model.to_onnx().graph.input}
        feed = {
            given.name: self.fed(plain(table[given.name]), given.type, meanings[given.name]).reshape(-1, 1)
            for given in session.get_inputs()
        }
        results = session.run(None, feed)
        return [column.tolist() for result in results for column in result.reshape(len(table), -1).T]

    @staticmethod
    def fed(cells, kind, meaning):
        if kind == "tensor(string)":
            return np.array(cells.fill_null("<missing>").to_pylist(), dtype=object)
        if kind == "tensor(double)":
            return cells.cast(pa.float64(), safe=False).to_numpy()
        if pa.types.is_integer(cells.type):
            return cells.fill_null(-(2**63)).to_numpy()
        if pa.types.is_time(cells.type):
            cells = cells.cast(pa.int64()).cast(pa.duration(cells.type.unit))
        unit = {"days": "D", "microseconds": "us", "nanoseconds": "ns"}[meaning.split()[1].rstrip(".")]
        values = cells.to_numpy()
        return values.astype(f"{values.dtype.char}8[{unit}]").view(np.int64)


def assert_reproduces(engine, model, table):
    """The engine gives `predict`'s classes, and its numbers: exactly, unless rows are divided."""
    found = engine.columns(model, table)
    tolerance = 1e-12 if model.missing == "fractional" else 0
    predictions = model.predict(table).reshape(len(table), -1).T
    if not hasattr(model, "predict_proba"):
        np.testing.assert_allclose(np.array(found, float), predictions, rtol=tolerance, atol=tolerance)
        return
    probabilities = model.predict_proba(table)
    for predicted, shares in zip(
        predictions, probabilities if model.n_outputs_ > 1 else [probabilities], strict=True
    ):
        width = 1 + shares.shape[1]
        assert found[0] == predicted.tolist()
        np.testing.assert_allclose(np.array(found[1:width], float).T, shares, rtol=0, atol=tolerance)
        found = found[width:]
    assert not found
