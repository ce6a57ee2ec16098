"""Carries the core's passes between the frontier on the driver and the partitions on the workers."""

import json
import logging
import operator
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from dask.task_spec import List, Task

from sapwood import _core
from sapwood.distributed.cluster import Cluster, Tasks
from sapwood.distributed.partitions import LinedUp, Partition
from sapwood.distributed.reading import Reader
from sapwood.distributed.survey import Survey

_log = logging.getLogger("sapwood.distributed")


@dataclass(frozen=True)
class Binned:
    """A partition with its bins. Those are left out of a pickle, since making them again is quick."""

    partition: Partition
    rows: int
    reader: Reader
    recipe: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return Binned, (self.partition, self.rows, self.reader, self.recipe)

    def __sizeof__(self) -> int:
        return sys.getsizeof(self.partition) + self.rows * _added_bytes(self.reader)

    @cached_property
    def part(self) -> _core.Part:
        """The core's view of the rows."""
        examples = self.reader.examples(self.partition)
        if examples is None or self.partition.rows != self.rows:
            raise ValueError(
                f"Partition {self.partition.number} had {self.rows} rows and now has others. A fit on Dask "
                "reads the table many times: seed whatever draws its rows, or persist it."
            )
        return _core.Part(examples, self.recipe)


def grow(
    cluster: Cluster,
    table: LinedUp,
    found: Survey,
    reader: Reader,
    settings: str,
    progress: Callable[[float], object] | None,
) -> _core.Tree:
    """Grow a tree, unpruned, on the partitions of a surveyed table."""
    sizes = {number: size + rows * _added_bytes(reader) for number, (rows, size) in found.sizes.items()}
    frontier = _core.Frontier(
        [reader.schema.read(rows) for _, rows in found.samples],
        None if reader.classes is None else len(reader.classes),
        found.values,
        found.weights,
        settings,
        json.dumps(cluster.capacity(found.counted, len(sizes), sum(sizes.values()))),
    )
    base = Tasks(table.graph)
    shared = base.share("reader", reader), base.share("recipe", frontier.recipe())
    parts = [
        Task(None, Binned, table.partitions[number], rows, *shared)
        for number, (rows, _) in found.sizes.items()
    ]

    # The partitions that fit stay in memory. The others are computed again in each pass.
    count = sum(held <= cluster.room for held in accumulate(sizes.values()))
    graph = dict(base.graph) if count < len(parts) else {}
    inputs = cluster.keep(base, [base.add("keep", _itself, part) for part in parts[:count]]) + parts[count:]

    while next_pass := frontier.next_pass():
        order, batches, has_tallies, depth = next_pass
        conclusions = _run_pass(cluster, Tasks(graph), inputs, order, batches, has_tallies)
        for conclusion in conclusions:
            frontier.take_in(conclusion)
        sent = len(order) + sum(map(len, batches))
        _log.debug("Pass at depth %d: sent %d bytes, got %d", depth, sent, sum(map(len, conclusions)))
        if progress:
            progress(frontier.progress())
    return frontier.finish()


def _run_pass(
    cluster: Cluster, tasks: Tasks, parts: list[Any], order: bytes, batches: list[bytes], has_tallies: bool
) -> list[bytes]:
    shared, is_alone = tasks.share("order", order), len(batches) == 1
    answers = [tasks.add("answer", _only_report if is_alone else _reports, part, shared) for part in parts]
    conclusions = []
    for at, batch in enumerate(batches):
        reports = answers if is_alone else [tasks.add("deal", operator.getitem, each, at) for each in answers]
        if at == 0 and has_tallies:
            reports = [tasks.reduce("sum", _sum, reports)]
        conclusions.append(tasks.add("conclude", _conclude, batch, List(*reports)))
    return cluster.compute(tasks, conclusions)


def _added_bytes(reader: Reader) -> int:
    """What a row's bins, target and weight take, and the encoding of any cells that are not numbers."""
    schema = reader.schema
    encoded = 0 if schema.all_numbers else sum(column.kind != "number" for column in schema.columns)
    return 8 * (-(-schema.width // 8) + 2 + encoded)


def _itself(binned: Binned) -> Binned:
    return binned


def _reports(binned: Binned, order: bytes) -> list[bytes]:
    # Reports wait as bytes. In the core's memory, one that Dask had spilled would stay counted against the
    # worker until its next task, which a paused worker never starts.
    return [pickle.dumps(report) for report in binned.part.answer(order)]


def _only_report(binned: Binned, order: bytes) -> bytes:
    return _reports(binned, order)[0]


def _sum(reports: list[bytes]) -> bytes:
    return pickle.dumps(_core.Report.sum([pickle.loads(report) for report in reports]))


def _conclude(batch: bytes, reports: list[bytes]) -> bytes:
    return _core.conclude(batch, [pickle.loads(report) for report in reports])
