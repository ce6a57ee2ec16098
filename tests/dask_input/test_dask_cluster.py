"""Fits on a cluster of worker processes on loopback."""

import logging
import os
import signal
import time
from contextlib import contextmanager

import dask
import pytest
from dask_tables import assert_same_fit, assert_same_tree, cut_at, in_parts, limit, mixed_table
from distributed import Client, LocalCluster

from sapwood import CARTClassifier, CARTRegressor, _core

TABLE, COLUMNS = mixed_table(3000)


def on_loopback(workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    return LocalCluster(n_workers=workers, **options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"})


@pytest.fixture(scope="module")
def cluster():
    with on_loopback(2) as running:
        yield running


@pytest.fixture(autouse=True)
def client(cluster, monkeypatch):
    limit(monkeypatch, gather_bytes=20_000, batch_bytes=60_000)
    with Client(cluster) as connected:
        yield connected


@pytest.mark.parametrize("partitions", [1, 7, 50])
def test_the_tree_does_not_depend_on_the_partitions(partitions):
    assert_same_fit(CARTClassifier(), TABLE, in_parts(TABLE, partitions), COLUMNS, "three")


def test_empty_partitions_change_nothing():
    lazy = cut_at(TABLE, [0, 0, 1000, 1000, 1001, 3000])
    assert_same_fit(CARTRegressor(missing="fractional"), TABLE, lazy, COLUMNS, "value", "weight")


def test_rows_sorted_by_class_change_nothing():
    lazy = in_parts(TABLE.sort_values("three"), 7).persist()
    assert_same_fit(CARTClassifier(criterion="entropy"), TABLE, lazy, COLUMNS, "three")


def test_a_shuffle_keeps_each_row_beside_its_target():
    lazy = in_parts(TABLE, 5).shuffle("few")
    model = CARTRegressor(max_depth=3)
    assert_same_tree(
        model.fit(lazy[COLUMNS], lazy["value"]),
        CARTRegressor(max_depth=3).fit(TABLE[COLUMNS], TABLE["value"]),
    )


def test_validation_and_prediction_run_on_the_workers():
    held, _ = mixed_table(500, seed=1)
    lazy, lazy_held = in_parts(TABLE, 3), in_parts(held, 2)
    model, expected = (
        CARTClassifier(pruning="cv").fit(
            rows[COLUMNS], rows["two"], X_val=others[COLUMNS], y_val=others["two"]
        )
        for rows, others in ((lazy, lazy_held), (TABLE, held))
    )
    assert_same_tree(model, expected)
    assert (model.predict_proba(lazy_held).compute() == model.predict_proba(held)).all()


@contextmanager
def workers_paused(client, can_be_freed):
    """Make every worker seem to hold 85% of its memory, perhaps only until the core gives back its own."""

    def fill(dask_worker):
        monitor, real = dask_worker.monitor, _core.stop_hoarding
        monitor.get_process_memory = lambda: int(0.85 * dask_worker.memory_manager.memory_limit)

        def free():
            vars(monitor).pop("get_process_memory", None)
            _core.stop_hoarding = real

        dask_worker.free = free
        if can_be_freed:
            _core.stop_hoarding = free

    def wait_until_all_are(status):
        deadline = time.monotonic() + 30
        while {worker["status"] for worker in client.scheduler_info()["workers"].values()} != {status}:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    client.run(fill)
    try:
        wait_until_all_are("paused")
        yield
    finally:
        client.run(lambda dask_worker: dask_worker.free())
        wait_until_all_are("running")


def test_workers_that_are_paused_for_freed_memory_give_it_back_and_go_on(client):
    with workers_paused(client, can_be_freed=True):
        assert_same_fit(CARTClassifier(max_depth=2), TABLE, in_parts(TABLE, 3), COLUMNS, "two")


def test_workers_that_stay_paused_end_the_fit_with_a_message_and_the_next_fit_works(client):
    lazy, model = in_parts(TABLE, 3), CARTClassifier(max_depth=2)
    with (
        workers_paused(client, can_be_freed=False),
        dask.config.set({"sapwood.stall-timeout": "1s"}),
        pytest.raises(MemoryError, match=r"paused 2 of its workers .* Give the workers more memory"),
    ):
        model.fit(lazy[COLUMNS], lazy["two"])
    assert_same_fit(model, TABLE, lazy, COLUMNS, "two")


def test_a_slow_task_is_not_a_stall():
    lazy = in_parts(TABLE, 1).map_partitions(lambda rows: time.sleep(1) or rows, meta=TABLE.iloc[:0])
    model = CARTClassifier(max_depth=2).fit(TABLE[COLUMNS], TABLE["two"])
    with dask.config.set({"sapwood.stall-timeout": "200ms"}):
        assert model.score(lazy[COLUMNS], lazy["two"]) == pytest.approx(model.score(TABLE, TABLE["two"]))


def test_a_cluster_with_no_worker_ends_the_fit_with_a_message():
    lazy = in_parts(TABLE, 3)
    with (
        on_loopback(0) as empty,
        Client(empty),
        dask.config.set({"sapwood.stall-timeout": "200ms"}),
        pytest.raises(RuntimeError, match="has had no worker"),
    ):
        CARTClassifier().fit(lazy[COLUMNS], lazy["two"])


def test_a_worker_that_is_killed_mid_fit_changes_no_bit_of_the_tree(client, caplog):
    lazy = in_parts(TABLE, 7)
    undisturbed = CARTRegressor().fit(lazy[COLUMNS], lazy["value"])
    processes, killed = client.run(os.getpid), []

    def kill_once(record):
        if record.args[0] == 1 and not killed:
            holdings = client.has_what()
            killed.append(processes[max(holdings, key=lambda worker: len(holdings[worker]))])
            os.kill(killed[0], signal.SIGTERM)
        return True

    log = logging.getLogger("sapwood.distributed")
    log.addFilter(kill_once)
    try:
        with caplog.at_level(logging.DEBUG, log.name):
            model = CARTRegressor().fit(lazy[COLUMNS], lazy["value"])
    finally:
        log.removeFilter(kill_once)
    assert killed[0] not in client.run(os.getpid).values()
    assert model.tree_.core.to_json() == undisturbed.tree_.core.to_json()
