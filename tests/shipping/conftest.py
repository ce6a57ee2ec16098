"""Each engine, started once."""

from contextlib import closing

import engines
import pytest


@pytest.fixture(scope="session")
def duck():
    return engines.DuckDB()


@pytest.fixture(scope="session")
def sqlite():
    return engines.SQLite()


@pytest.fixture(scope="session")
def postgres():
    with engines.postgres_server() as address:
        engine = engines.Postgres(*address)
        with closing(engine.connection):
            yield engine


@pytest.fixture(scope="session")
def runtime():
    return engines.OnnxRuntime()


@pytest.fixture(params=["duck", "sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["duck", "sqlite", "postgres", "runtime"])
def engine(request):
    return request.getfixturevalue(request.param)
