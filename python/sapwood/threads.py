"""How many threads `n_jobs` offers the core, which uses no more of them than the work pays for."""

import os
from functools import cache

import joblib

MAX_THREADS = 1024


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs`: a number of threads, None or -1 for every available core, -2 for all but one."""
    if n_jobs is not None and n_jobs > 0:
        return min(int(n_jobs), MAX_THREADS)
    # joblib sets this in each worker process, to that worker's share of the cores.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    available = min(_cores(), int(limit)) if limit.isdecimal() else _cores()
    return max(1, available + 1 + int(n_jobs or -1))


@cache
def _cores() -> int:
    """Cached, since reading a container's quota takes longer than a small fit."""
    return int(joblib.cpu_count())
