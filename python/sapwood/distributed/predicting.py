"""Lazy predictions for a Dask table."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import dask.array as da
from dask.task_spec import Task
from numpy.typing import NDArray

from sapwood import _core
from sapwood.distributed.cluster import Tasks
from sapwood.distributed.partitions import by_rows, references

if TYPE_CHECKING:
    from sapwood.tree import Tree

type Answer = Callable[[Tree, _core.Table, int], Any]


def route_lazily(tree: Tree, X: Any, answer: Answer, owner: str) -> Any:
    """What `answer` gives for a table in memory, but with Dask Arrays of a chunk per partition."""
    X, schema = by_rows(X), tree.schema
    schema.locate(X.columns.tolist() if hasattr(X, "columns") else None, X.shape[1], owner)
    tasks = Tasks({})
    partitions, shared = references(X, tasks.graph), tasks.share("tree", tree)
    lengths = X.chunks[0] if isinstance(X, da.Array) else (math.nan,) * len(partitions)

    def lazy(output: int | None, sample: NDArray[Any]) -> Any:
        name, graph, empty = f"sapwood_predict-{uuid4().hex}", dict(tasks.graph), sample[:0]
        for number, partition in enumerate(partitions):
            key = (name, number, *[0] * (empty.ndim - 1))
            graph[key] = Task(key, _answer, partition, shared, answer, output, empty, owner)
        chunks = (lengths, *((size,) for size in empty.shape[1:]))
        return da.Array(graph, name, chunks, meta=empty)  # type: ignore[no-untyped-call]

    # A row of gaps shows the type and the width of the answers.
    sample = answer(tree, _core.Table(1, [None] * schema.width, schema.category_counts), 1)
    return [lazy(*each) for each in enumerate(sample)] if isinstance(sample, list) else lazy(None, sample)


def _answer(X: Any, tree: Tree, answer: Answer, output: int | None, empty: NDArray[Any], owner: str) -> Any:
    if not X.shape[0]:
        return empty
    answers = answer(tree, tree.schema.read(X, tree.used_columns, owner), 1)
    return answers if output is None else answers[output]
