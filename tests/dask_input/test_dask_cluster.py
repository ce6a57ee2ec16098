"""Fits on a cluster of worker processes on loopback."""

import logging
import os
import signal

import pytest
from dask_tables import assert_same_fit, assert_same_tree, cut_at, in_parts, limit, mixed_table
from distributed import Client, LocalCluster

from sapwood import CARTClassifier, CARTRegressor

TABLE, COLUMNS = mixed_table(3000)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as running:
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
