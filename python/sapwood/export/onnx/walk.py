"""Operators that take each row of a float64 matrix to the number of its answer.

A tree of plain two-way thresholds is one ``TreeEnsemble``, which runtimes make fast. That operator cannot
share a subtree between several ways in, as surrogates and sets of categories need, so any other tree is a
table of questions that a ``Loop`` steps through.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from onnx import TensorProto

from sapwood.export.conditions import cut_of
from sapwood.export.onnx.graph import ML, Graph, declared, tensor
from sapwood.tree.nodes import Categories, Node, Route, Test

# ONNX Runtime loads a TreeEnsemble by recursion, which a deeper tree could take past a thread's stack.
_ENSEMBLE_DEPTH = 200


def walk(
    graph: Graph, matrix: str, places: Mapping[int, int], nodes: Sequence[Node], answers: Sequence[int]
) -> str:
    """The ``(rows, 1)`` entries of `answers` for the nodes where rows end.

    `places` gives the position in `matrix` of each column that the tree reads.
    """
    inner = [node for node in nodes if not node.is_leaf]
    if inner and all(map(_is_plain, inner)):
        return _ensemble(graph, matrix, places, inner, answers)
    return _Questions(places, nodes, answers).loop(graph, matrix)


def _is_plain(node: Node) -> bool:
    return (
        not isinstance(node.test, Categories)
        and len(node.children) == 2
        and isinstance(node.gap, int)
        and not node.surrogates
        and node.depth < _ENSEMBLE_DEPTH
    )


def _ensemble(
    graph: Graph, matrix: str, places: Mapping[int, int], inner: Sequence[Node], answers: Sequence[int]
) -> str:
    position = {node.id: at for at, node in enumerate(inner)}
    leaves = [child for node in inner for child in node.children if child not in position]
    leaf_position = {leaf: at for at, leaf in enumerate(leaves)}
    branches: dict[str, Any] = {}
    for branch, side in enumerate(("true", "false")):
        children = [node.children[branch] for node in inner]
        branches[f"nodes_{side}leafs"] = [int(child in leaf_position) for child in children]
        branches[f"nodes_{side}nodeids"] = [position.get(child) or leaf_position[child] for child in children]
    found = graph.apply(
        "TreeEnsemble",
        matrix,
        domain=ML,
        n_targets=1,
        tree_roots=[0],
        nodes_modes=tensor([0] * len(inner), np.uint8),  # "less or equal"
        nodes_featureids=[places[node.test.column] for node in inner if node.test],
        nodes_splits=tensor([cut_of(node.test) for node in inner if node.test], np.float64),
        nodes_missing_value_tracks_true=[int(node.gap == 0) for node in inner],
        leaf_targetids=[0] * len(leaves),
        leaf_weights=tensor([answers[leaf] for leaf in leaves], np.float64),
        **branches,
    )
    return graph.apply("Cast", found, to=TensorProto.INT64)


class _Questions:
    """The tree as numbered states: its answers, which lead to themselves, then every test and surrogate.

    A state reads one column and names the next state for a value up to its limit, above it, or missing.
    Categories that it lists by code override the first of these.
    """

    def __init__(self, places: Mapping[int, int], nodes: Sequence[Node], answers: Sequence[int]) -> None:
        self._answers = answers
        self._answer_count = max(answers) + 1
        asked = [0 if node.is_leaf else 1 + len(node.surrogates) for node in nodes]
        firsts = accumulate(asked, initial=self._answer_count)
        self._entries = [
            answers[node.id] if node.is_leaf else first for node, first in zip(nodes, firsts, strict=False)
        ]
        self._columns = [0] * self._answer_count
        self._limits = [math.inf] * self._answer_count
        self._next = [(state,) * 3 for state in range(self._answer_count)]
        self._listed: list[tuple[int, int, int]] = []
        for node in nodes:
            if node.test is None or node.gap is None:
                continue
            tests = [(node.test, False), *((other.test, other.reversed) for other in node.surrogates)]
            for rank, (test, swapped) in enumerate(tests, start=1):
                unplaced = self._after(node, node.gap) if rank == len(tests) else len(self._next) + 1
                self._add(node, test, swapped, unplaced)
                self._columns.append(places[test.column])

    def _after(self, node: Node, route: Route) -> int:
        return self._entries[node.children[route]] if isinstance(route, int) else self._answers[node.id]

    def _add(self, node: Node, test: Test, swapped: bool, unplaced: int) -> None:
        low, high = self._after(node, int(swapped)), self._after(node, 1 - swapped)
        if isinstance(test, Categories):
            low = {"per_value": self._after(node, "stop"), "subset": unplaced, "one_vs_rest": high}[
                test.grouping
            ]
            state = len(self._next)
            self._listed += [
                (state, code, self._after(node, to ^ swapped)) for code, to in test.branches.items()
            ]
        self._limits.append(cut_of(test))
        self._next.append((low, high, unplaced))

    def loop(self, graph: Graph, matrix: str) -> str:
        """Move all rows on by one question at a time, until every one has reached an answer."""
        body = graph.inner()
        turn, going, state = body.name("turn"), body.name("going"), body.name("state")
        moved = self._step(body, matrix, state)
        asking = body.apply("GreaterOrEqual", moved, body.constant(self._answer_count, np.int64))
        left = body.apply("ReduceSum", body.apply("Cast", asking, to=TensorProto.INT64), keepdims=0)
        again = body.apply("Greater", left, body.constant(0, np.int64))
        step = body.finished(
            "step",
            [declared(turn, np.int64, []), declared(going, bool, []), declared(state, np.int64, ["rows", 1])],
            [declared(again, bool, []), declared(moved, np.int64, ["rows", 1])],
        )
        rows = graph.apply("Shape", matrix, end=1)
        shape = graph.apply("Concat", rows, graph.constant([1], np.int64), axis=0)
        start = graph.apply("ConstantOfShape", shape, value=tensor([self._entries[0]], np.int64))
        most_turns = graph.constant(len(self._next), np.int64)
        return graph.apply("Loop", most_turns, graph.constant(True, bool), start, body=step)

    def _step(self, body: Graph, matrix: str, state: str) -> str:
        def of_state(entries: Sequence[float], dtype: type = np.int64) -> str:
            return body.apply("Gather", body.constant(entries, dtype), state)

        low, high, unplaced = map(of_state, zip(*self._next, strict=True))
        value = body.apply("GatherElements", matrix, of_state(self._columns), axis=1)
        above = body.apply("Greater", value, of_state(self._limits, np.float64))
        placed = body.apply("Where", above, high, low)
        missing = body.apply("IsNaN", value)
        if self._listed:
            # The key is state * span + code. Clipping keeps any other value among its own state's keys.
            span = max(code for _, code, _ in self._listed) + 2
            zero = body.constant(0, np.float64)
            code = body.apply("Where", missing, zero, value)
            code = body.apply("Clip", code, zero, body.constant(span - 1, np.float64))
            offset = body.apply("Mul", state, body.constant(span, np.int64))
            listed = body.encode(
                body.apply("Add", offset, body.apply("Cast", code, to=TensorProto.INT64)),
                tensor([state * span + code for state, code, _ in self._listed], np.int64),
                tensor([to for _, _, to in self._listed], np.int64),
                tensor([-1], np.int64),
            )
            placed = body.apply(
                "Where", body.apply("Less", listed, body.constant(0, np.int64)), placed, listed
            )
        return body.apply("Where", missing, unplaced, placed)
