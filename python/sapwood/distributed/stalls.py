"""Ends a wait for a cluster that will never answer.

Dask pauses a worker that is short of memory, and leaves it the tasks that it was given. If spilling frees too
little, it waits for that worker for ever, as it does for a cluster whose workers have all gone.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Future

from sapwood.distributed import memory

_SETTING = "sapwood.stall-timeout"
_WORKING = frozenset({"executing", "flight"})
_QUEUED = frozenset({"ready", "constrained", "waiting", "fetch"})

type Workers = dict[str, dict[str, Any]]
"""What the scheduler knows of each worker, by its address."""


@contextmanager
def watching(client: Any, keys: list[Any]) -> Iterator[None]:
    """Watch the workers while the block waits for some keys. If they stall, cancel those and say why."""
    patience = float(parse_timedelta(dask.config.get(_SETTING, "60s")))
    done, errors = threading.Event(), list[Exception]()

    def watch() -> None:
        if error := _wait_for_stall(client, patience, done):
            errors.append(error)
            client.cancel([Future(key, client) for key in keys])

    threading.Thread(target=watch, name="sapwood-stalls", daemon=True).start()
    try:
        yield
    except Exception:
        if errors:
            raise errors[0] from None
        raise
    finally:
        done.set()


def _wait_for_stall(client: Any, patience: float, done: threading.Event) -> Exception | None:
    """The error for workers that have been stuck for `patience` seconds, or None once `done` is set."""
    before, since = None, time.monotonic()
    while not done.wait(min(1.0, patience / 10)):
        workers: Workers = client.scheduler_info(n_workers=-1)["workers"]
        paused = _blocking(workers)
        # Workers that are on their way may take long, as in a job queue.
        is_stuck = bool(paused) if workers else not getattr(client.cluster, "requested", None)
        now = _state(workers) if is_stuck else None
        if now is None or now != before:
            before, since = now, time.monotonic()
        elif time.monotonic() - since >= patience:
            return _error(paused, patience)
        if paused:
            client.run(memory.release, workers=list(paused), on_error="ignore")
    return None


def _blocking(workers: Workers) -> Workers:
    """The paused workers, if nothing is running and the work waits for them."""
    paused = {address: worker for address, worker in workers.items() if worker["status"] == "paused"}
    if _holds(workers, _WORKING) or not (len(paused) == len(workers) or _holds(paused, _QUEUED)):
        return {}
    return paused


def _holds(workers: Workers, states: frozenset[str]) -> bool:
    return any(states & worker["metrics"].get("task_counts", {}).keys() for worker in workers.values())


def _state(workers: Workers) -> object:
    """What changes while tasks run between two looks, or while a worker is still spilling."""
    return {
        address: [worker["metrics"].get(name) for name in ("task_counts", "managed_bytes", "spilled_bytes")]
        for address, worker in workers.items()
    }


def _error(paused: Workers, patience: float) -> Exception:
    longer = f"To wait longer, set Dask's {_SETTING!r}."
    if not paused:
        return RuntimeError(
            f"The Dask cluster has had no worker for {patience:g} s. Start some, with more memory if the "
            f"last ones were killed for lack of it. {longer}"
        )
    address, worker = next(iter(paused.items()))
    used, limit = worker["metrics"]["memory"], worker["memory_limit"]
    return MemoryError(
        f"No task has run for {patience:g} s, since Dask has paused {len(paused)} of its workers for lack of "
        f"memory: {address} holds {used / 1e6:,.0f} MB of its {limit / 1e6:,.0f} MB, and cannot spill "
        f"enough. Give the workers more memory, or the table smaller partitions. {longer}"
    )
