"""A small builder of ONNX graphs, which names the values between operators."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

ML = "ai.onnx.ml"


def tensor(values: ArrayLike, dtype: DTypeLike, name: str = "") -> TensorProto:
    """Values as a tensor. Strings take the dtype ``object``."""
    return numpy_helper.from_array(np.asarray(values, dtype=dtype), name)


def declared(name: str, dtype: DTypeLike, shape: list[int | str], meaning: str = "") -> ValueInfoProto:
    """The declaration of an input or an output."""
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape, meaning
    )


class Graph:
    """Collects operators and constants. `taken` are the names that it must not make up."""

    def __init__(self, taken: set[str], numbers: Iterator[int] | None = None) -> None:
        self._taken = taken
        self._numbers = count() if numbers is None else numbers
        self._operators: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def inner(self) -> Graph:
        """A graph for the body of a loop. It sees this one's values, so it must not reuse their names."""
        return Graph(self._taken, self._numbers)

    def name(self, stem: str) -> str:
        """A name that no other value has."""
        return next(name for number in self._numbers if (name := f"{stem}_{number}") not in self._taken)

    def constant(self, values: ArrayLike, dtype: DTypeLike) -> str:
        """Store a constant, and return its name."""
        self._constants.append(tensor(values, dtype, self.name("constant")))
        return self._constants[-1].name

    def apply(self, operator: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        """Add an operator, and return the name of its result."""
        output = output or self.name(operator.lower())
        self._operators.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def encode(self, values: str, keys: TensorProto, codes: TensorProto, default: TensorProto) -> str:
        """Look each value up among the keys."""
        return self.apply(
            "LabelEncoder", values, domain=ML, keys_tensor=keys, values_tensor=codes, default_tensor=default
        )

    def finished(self, name: str, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]) -> GraphProto:
        """The graph, with these inputs and outputs."""
        return helper.make_graph(self._operators, name, inputs, outputs, self._constants)
