"""Runs graphs on whichever scheduler Dask is set to, and sizes the work to its memory."""

from collections.abc import Callable, Iterable
from typing import Any
from uuid import uuid4

import dask
import dask.threaded
from dask.base import get_scheduler
from dask.system import CPU_COUNT
from dask.task_spec import DataNode, List, Task, TaskRef
from dask.utils import parse_bytes

from sapwood.distributed.memory import frugally

type Graph = dict[Any, Any]

_MIB = 2**20
_FAN_IN = 4
_LIBRARIES = 256 * _MIB
"""About what a worker takes once it has loaded pandas and read some Parquet."""


class Tasks:
    """A graph under construction, on top of the user's."""

    def __init__(self, base: Graph) -> None:
        self.graph = dict(base)
        self._token = uuid4().hex

    def add(self, name: str, function: Callable[..., Any], *inputs: Any) -> TaskRef:
        """Add a call, and refer to its result."""
        key = self._key(name)
        self.graph[key] = Task(key, frugally, function, *inputs)
        return TaskRef(key)

    def share(self, name: str, value: Any) -> TaskRef:
        """Add a value that many tasks need, so that each worker is sent it once."""
        key = self._key(name)
        self.graph[key] = DataNode(key, value)
        return TaskRef(key)

    def reduce(self, name: str, combine: Callable[[list[Any]], Any], parts: list[TaskRef]) -> TaskRef:
        """Combine results a few at a time. The order is fixed, so float sums are the same in every run."""
        while len(parts) > 1:
            groups = [parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN)]
            parts = [self.add(name, combine, List(*group)) if group[1:] else group[0] for group in groups]
        return parts[0]

    def _key(self, name: str) -> tuple[str, int]:
        return f"sapwood_{name}-{self._token}", len(self.graph)


class Cluster:
    """The current client's workers, or else the local scheduler.

    Attributes
    ----------
    threads : int
        How many tasks run at once.
    memory : int
        The bytes that each of them may use.
    room : int
        The bytes of partitions that may be kept between passes.
    """

    def __init__(self) -> None:
        self._get: Any = get_scheduler() or dask.threaded.get  # type: ignore[no-untyped-call]
        self._client = getattr(self._get, "__self__", None)
        self.threads, self.memory = int(dask.config.get("num_workers", None) or CPU_COUNT), 512 * _MIB
        libraries = 0
        if self._client and (workers := self._client.scheduler_info(n_workers=-1)["workers"].values()):
            self.threads = sum(worker["nthreads"] for worker in workers)
            limits = [each["memory_limit"] // each["nthreads"] for each in workers if each["memory_limit"]]
            self.memory = min(limits, default=self.memory)
            libraries = len(workers) * _LIBRARIES
        self.memory = parse_bytes(dask.config.get("sapwood.memory-per-thread", self.memory))
        total = self.threads * self.memory
        self.room = min(total // 3, total // 2 - libraries)

    def capacity(self, rows: int, parts: int, table_bytes: int) -> dict[str, int]:
        """The core's `Capacity` for a table.

        Growing a gathered node takes several times its size, and a worker holds several reports at once.
        """
        small = max(self.memory // 32, 1)
        return {
            "rows": rows,
            "parts": parts,
            "threads": self.threads,
            "tally_bytes": min(small, 64 * _MIB),
            "batch_bytes": min(2 * small, 512 * _MIB),
            # Workers can spill what waits for its batch, which is cheaper than another pass.
            "pass_bytes": self.threads * small * (16 if self._client else 8),
            # Every thread should have a subtree to grow.
            "gather_bytes": min(small, 256 * _MIB, max(table_bytes // self.threads, 16 * _MIB)),
        }

    def compute(self, tasks: Tasks, results: Iterable[TaskRef]) -> list[Any]:
        """Run the tasks that some results need. On a cluster that stalls, raise an error that says why."""
        keys = [result.key for result in results]
        if not self._client:
            return self._submit(tasks, keys)
        # The local scheduler does not need the `distributed` package.
        from sapwood.distributed.stalls import watching

        with watching(self._client, keys):
            return self._submit(tasks, keys)

    def keep(self, tasks: Tasks, results: list[TaskRef]) -> list[Any]:
        """Hold results for later graphs. A cluster remembers how they were made, and remakes any it loses."""
        if not results:
            return []
        if self._client:
            return self._submit(tasks, [result.key for result in results], sync=False)
        return [DataNode(None, value) for value in self.compute(tasks, results)]

    def _submit(self, tasks: Tasks, keys: list[Any], **options: Any) -> list[Any]:
        # Dask's warning about a large graph is advice on writing one, which is not the user's to follow.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
            return list(self._get(tasks.graph, keys, **options))
