"""The whole model: read the columns, walk the tree, and look up the answer. All of it is in float64."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, ValueInfoProto, helper

from sapwood._core import __version__
from sapwood.export.onnx import inputs
from sapwood.export.onnx.graph import ML, Graph, declared, tensor
from sapwood.export.onnx.walk import walk
from sapwood.export.results import distinct_answers, divides_rows, outputs, told_apart

if TYPE_CHECKING:
    from sapwood.tree import Tree

# The oldest versions that have TreeEnsemble.
_OPSETS = {"": 21, ML: 5}
_IR_VERSION = 10
# Protocol Buffers hold 2 GiB.
_MOST_NUMBERS = 2 * 10**9 // 8


def to_onnx(tree: Tree) -> ModelProto:
    """Build the ONNX model of a tree that sends rows whole."""
    if divides_rows(tree):
        raise ValueError(
            "ONNX sends a row down one branch, and this tree divides a row with a gap among several "
            "(missing='fractional'). Fit with missing='branch' (ID3, C4.5), missing='learned' or 'surrogate' "
            "(CART), or missing='impute' or 'stop' (any), or use to_sql(), which divides rows."
        )
    givers, answer_of = distinct_answers(tree)
    width = int(tree.n_classes.sum())
    if len(givers) * width > _MOST_NUMBERS:
        raise ValueError(
            f"The tree's {len(givers):,} answers of {width:,} numbers each pass the 2 GB that an "
            "ONNX file holds. Prune the tree."
        )
    answers = tree.answers(givers)
    tables: dict[str, NDArray[Any]] = {}
    for output in outputs(tree):
        if output.classes is None:
            tables[f"prediction{output.suffix}"] = answers[:, output.block.start]
        else:
            winners = output.winners(answers, tree.class_tolerance)
            tables[f"prediction{output.suffix}"] = _labels(output.classes)[winners]
            tables[f"probabilities{output.suffix}"] = answers[:, output.block]

    columns = [column.name for column in tree.schema.columns]
    names = told_apart([*columns, *tables])[len(columns) :]
    graph = Graph({*columns, *names})
    declared_inputs, matrix, places = _read(graph, tree)
    answer = graph.apply(
        "Squeeze", walk(graph, matrix, places, list(tree.nodes), answer_of), graph.constant([1], np.int64)
    )
    declared_outputs = []
    for name, table in zip(names, tables.values(), strict=True):
        graph.apply("Gather", graph.constant(table, table.dtype), answer, output=name)
        declared_outputs.append(declared(name, table.dtype, ["rows", *table.shape[1:]]))
    return helper.make_model(
        graph.finished("decision_tree", declared_inputs, declared_outputs),
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="sapwood",
        producer_version=__version__,
    )


def _read(graph: Graph, tree: Tree) -> tuple[list[ValueInfoProto], str, dict[int, int]]:
    """The inputs, the matrix that the tree walks, and the place in it of each column that it reads."""
    columns = tree.schema.columns
    if not tree.schema.named and tree.schema.all_numbers:
        matrix = declared("X", np.float64, ["rows", len(columns)], "The rows. NaN is missing.")
        return [matrix], matrix.name, {number: number for number in tree.used_columns}
    if any(not column.name for column in columns):
        raise ValueError("An ONNX input needs a name, and one column's is empty. Rename it, and fit again.")
    read = [inputs.encoded(graph, columns[number]) for number in tree.used_columns]
    # A tree of one leaf reads no column, but must still learn how many rows there are.
    read = read or [
        graph.apply("ConstantOfShape", graph.apply("Shape", columns[0].name), value=tensor([0], np.float64))
    ]
    places = {number: place for place, number in enumerate(tree.used_columns)}
    return [inputs.declare(column) for column in columns], graph.apply("Concat", *read, axis=1), places


def _labels(classes: NDArray[Any]) -> NDArray[Any]:
    """The classes as booleans, numbers or strings."""
    if classes.dtype.kind == "O":
        classes = np.array(classes.tolist())
    return (
        classes if classes.dtype.kind in "biuf" else np.array([str(label) for label in classes], dtype=object)
    )
