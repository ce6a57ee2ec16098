"""Fits on Dask: their time beside xgboost.dask and a fit in memory, the bytes that they move, and the memory
that they need on a table far larger than the cluster. `python -m benches.distributed` rewrites the figures in
docs/dask.md.
"""

import argparse
import logging
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import pandas as pd
import psutil
from distributed import Client, LocalCluster, wait

from benches import generators
from benches.data import Data, Draw
from benches.report import BUSY, TIMES, markdown_table, splice
from benches.results import hardware
from benches.timing import machine_is_busy

PAGE = Path(__file__).resolve().parents[1] / "docs" / "dask.md"
WORKERS = 2
ROWS, PARTITIONS, DEPTH = 8_000_000, 16, 8
WORKER_MEMORY, FILE_ROWS, DEEP = 700 * 10**6, 200_000, 10
MANY_ROWS, MANY_WORKERS = 10**9, 64


@dataclass
class Traffic:
    """By the depth of the highest node that a pass asks about."""

    passes: Counter[int] = field(default_factory=Counter)
    between_workers: Counter[int] = field(default_factory=Counter)
    with_driver: Counter[int] = field(default_factory=Counter)


@contextmanager
def cluster(memory_limit: int | str) -> Iterator[Client]:
    """Worker processes of one thread each, on loopback, that have imported what they will need."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(WORKERS, memory_limit=memory_limit, silence_logs=logging.ERROR, **options) as running,
        Client(running) as client,
    ):
        client.run(
            lambda: __import__("sapwood.distributed.growing") and __import__("dask.dataframe") and None
        )
        yield client


@contextmanager
def watch_traffic(client: Client) -> Iterator[Traffic]:
    """After each pass, read the workers' own counts of the bytes that they have fetched from each other."""
    traffic, log = Traffic(), logging.getLogger("sapwood.distributed")

    def fetched() -> int:
        return sum(
            client.run(
                lambda dask_worker: sum(t["total"] for t in dask_worker.transfer_incoming_log)
            ).values()
        )

    def note(record: Any) -> bool:
        depth, sent, received = record.args
        print(f"{time.strftime('%X')} a pass at depth {depth}", file=sys.stderr)
        traffic.passes[depth] += 1
        traffic.between_workers[depth] += fetched()
        traffic.with_driver[depth] += sent + received
        forget()
        return False

    def forget() -> None:
        client.run(lambda dask_worker: dask_worker.transfer_incoming_log.clear())

    forget()
    log.setLevel(logging.DEBUG)
    log.addFilter(note)
    yield traffic
    log.removeFilter(note)


@contextmanager
def watch_memory() -> Iterator[list[int]]:
    """Sample this process's resident size, twenty times a second."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def sample() -> None:
        while not done.wait(0.05):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    yield sizes
    done.set()


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start, result = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return min(times), result


def as_frame(X: Any, y: Any) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def write(rows: pd.DataFrame, path: Path) -> int:
    """Write a Parquet file, and give its size. Random floats do not compress."""
    rows.to_parquet(path, compression=None, use_dictionary=False, index=False)
    return path.stat().st_size


def fit_sapwood(X: Any, y: Any, depth: int) -> Any:
    import sapwood

    return (sapwood.CARTRegressor if y.dtype.kind == "f" else sapwood.CARTClassifier)(max_depth=depth).fit(
        X, y
    )


def fit_xgboost(client: Client, X: Any, y: Any) -> Any:
    """One unregularised tree. Squared error on two classes coded 0 and 1 grows the Gini tree."""
    from xgboost import collective
    from xgboost import dask as xgboost

    settings = {"tree_method": "hist", "max_depth": DEPTH, "eta": 1, "lambda": 0, "min_child_weight": 0}
    loopback = collective.Config(tracker_host_ip="127.0.0.1")
    matrix = xgboost.DaskQuantileDMatrix(client, X, y)
    return xgboost.train(client, settings, matrix, 1, coll_cfg=loopback)["booster"]


def race(client: Client, data: Data, folder: Path) -> tuple[list[str], Traffic]:
    """A row of the table of times, and the traffic of Sapwood's fit."""
    whole, size = as_frame(data.X, data.y), -(-len(data.y) // PARTITIONS)
    for part in range(PARTITIONS):
        write(whole[part * size : (part + 1) * size], folder / f"{part:03}.parquet")
    lazy, test = dd.read_parquet(folder), as_frame(data.X_test, data.y_test).drop(columns="y")
    X, y = client.persist([lazy.drop(columns="y"), lazy["y"]])
    wait([X, y])
    with watch_traffic(client) as traffic:
        fit_sapwood(X, y, DEPTH)
    ours, model = timed(lambda: fit_sapwood(X, y, DEPTH), 2)
    theirs, booster = timed(lambda: fit_xgboost(client, X, y), 2)
    alone, expected = timed(lambda: fit_sapwood(data.X, data.y, DEPTH), 2)
    for name in ("column", "threshold", "rows"):
        if model.tree_.arrays[name].tobytes() != expected.tree_.arrays[name].tobytes():
            raise SystemExit(f"The trees on Dask and in memory differ in {name}.")
    scores = booster.inplace_predict(test)
    errors = data.error(model.predict(test)), data.error(scores if data.regression else scores > 0.5)
    row = [
        f"{ours:.2f} s",
        f"{theirs:.2f} s",
        f"{theirs / ours:.1f}{TIMES}",
        f"{alone:.2f} s",
        f"{model.get_n_leaves()} / {booster.get_dump()[0].count('leaf=')}",
        "{:.4f} / {:.4f}".format(*errors),
    ]
    return row, traffic


def in_cluster(folder: Path, scale: float) -> list[str]:
    """Time and traffic on tables that the workers hold."""
    draw, times, traffics = Draw(0, scale), [], []
    with cluster("auto") as client:
        for name, source in (
            ("2 classes", generators.clusters(ROWS)),
            ("regression", generators.friedman(ROWS)),
        ):
            (own := folder / name).mkdir()
            row, traffic = race(client, source.make(draw), own)
            times.append([name + BUSY * machine_is_busy(), *row])
            traffics.append(traffic)
    levels = [
        [
            str(depth),
            *(" / ".join(show(getattr(each, name)[depth]) for each in traffics) for name, show in _TRAFFIC),
        ]
        for depth in sorted({depth for each in traffics for depth in each.passes})
    ]
    rows = draw.rows(ROWS)
    return [
        "### Time",
        f"{rows:,} rows of 20 float32 columns ({megabytes(80 * rows)}), persisted in {PARTITIONS} "
        f"partitions, at depth {DEPTH}; the better of two runs. XGBoost grows one approximate, "
        "unregularised tree, and its time includes its quantile matrix. The fit in memory has the same "
        "cores, and gave the same tree. Pairs read Sapwood / XGBoost.",
        markdown_table(
            ["target", "Sapwood on Dask", "xgboost.dask", "ratio", "in memory", "leaves", "test error"], times
        ),
        "### Bytes moved",
        "In those fits, by the workers' own counts and the sizes of the driver's messages. Pairs read 2 "
        "classes / regression.",
        markdown_table(["depth", "passes", "between workers", "to and from the driver"], levels),
    ]


def out_of_core(folder: Path, scale: float) -> list[str]:
    """Time and memory on Parquet files four times the size of the workers' memory."""
    size = files = 0
    while size < 4 * WORKERS * WORKER_MEMORY * scale:
        data = generators.friedman(FILE_ROWS).make(Draw(files, 1))
        size += write(as_frame(data.X.astype("float64"), data.y), folder / f"{files:04}.parquet")
        files += 1
    lazy, rows = dd.read_parquet(folder), files * FILE_ROWS
    with cluster(WORKER_MEMORY) as client:
        fit_sapwood(lazy.partitions[0].drop(columns="y"), lazy.partitions[0]["y"], 1)
        before = set(client.nthreads())
        with watch_traffic(client) as traffic, watch_memory() as sizes:
            seconds, model = timed(lambda: fit_sapwood(lazy.drop(columns="y"), lazy["y"], DEEP))
        restarts = len(before - set(client.nthreads()))
    quarters = [max(sizes[len(sizes) * at // 4 : len(sizes) * (at + 1) // 4]) for at in range(4)]
    passes, moved, factor = traffic.passes.total(), traffic.between_workers.total(), MANY_ROWS / rows
    figures = [
        ["table", f"{rows:,} rows of 20 float64 columns, {megabytes(size)} in {files} files"],
        ["workers' memory limit", f"{WORKERS} {TIMES} {megabytes(WORKER_MEMORY)}"],
        ["table / memory", f"{size / WORKERS / WORKER_MEMORY:.2f}{TIMES}"],
        [
            "fit",
            f"{seconds:.0f} s, {passes} passes, {model.get_n_leaves():,} leaves{BUSY * machine_is_busy()}",
        ],
        ["workers restarted", str(restarts)],
        ["moved between workers", megabytes(moved)],
        ["driver's memory before", megabytes(sizes[0])],
        ["its peak in each quarter of the fit", ", ".join(map(megabytes, quarters))],
    ]
    hours = seconds * factor / 3600
    return [
        "### A table larger than the cluster",
        f"Regression at depth {DEEP}, from Parquet files that the operating system may have cached. The "
        "driver's process also holds Dask's scheduler.",
        markdown_table(["", "measured"], figures),
        "### A billion rows: an estimate",
        "This was not run. Scaling that last fit in proportion to its rows, a billion rows of 20 columns "
        f"({size * factor / 1e9:.0f} GB) at depth {DEEP} would take about {hours * WORKERS:.1f} core-hours "
        f"and move about {moved * factor / 1e9:.0f} GB between workers. On {MANY_WORKERS} cores that is "
        f"{60 * hours * WORKERS / MANY_WORKERS:.0f} minutes, if storage and the network keep up and each "
        "core has enough memory that the passes do not grow in number. With many workers nearly every "
        "report crosses the network, where here about half do.",
    ]


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.{0 if size >= 1e7 else 2}f} MB"


_TRAFFIC = (("passes", str), ("between_workers", megabytes), ("with_driver", megabytes))


def main() -> None:
    from sapwood import _core

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scale", type=float, default=1.0, help="this share of the rows; only 1 writes the page"
    )
    scale = parser.parse_args().scale
    if _core.DEBUG_BUILD:
        raise SystemExit("This is a debug build of Sapwood. Install a release build.")
    # The driver's memory is measured first, before it has held any table.
    with tempfile.TemporaryDirectory() as folder:
        large = out_of_core(Path(folder), scale)
    print(*large, sep="\n\n", end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        held = in_cluster(Path(folder), scale)
    import xgboost

    opening = (
        f"Measured by `python -m benches.distributed` on {hardware()}, with {WORKERS} worker processes of "
        f"one thread on loopback, Dask {metadata.version('dask')} and XGBoost {xgboost.__version__}."
    )
    print(*held, opening, sep="\n\n")
    if scale == 1:
        splice(PAGE, "\n\n".join([opening, *held, *large]))


if __name__ == "__main__":
    main()
