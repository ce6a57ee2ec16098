"""Makes `Node` objects from the core's arrays, one at a time as they are asked for."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, overload

from numpy.typing import NDArray

from sapwood import _core
from sapwood.tree.nodes import Categories, IsKnown, Node, Route, Surrogate, Test, Threshold

# The core's numbers for rules and gaps.
LEAF, THRESHOLD, IS_KNOWN, PER_VALUE, SUBSET, ONE_VS_REST = range(6)
DIVIDE, STOP = -1, -2
_GROUPINGS: dict[int, Literal["per_value", "subset", "one_vs_rest"]] = {
    PER_VALUE: "per_value",
    SUBSET: "subset",
    ONE_VS_REST: "one_vs_rest",
}
_GAPS: dict[int, Route] = {DIVIDE: "divide", STOP: "stop"}


class Nodes(Sequence[Node]):
    """The nodes of a tree in preorder. A node's `id` is its position."""

    def __init__(self, core: _core.Tree, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._core = core
        # A memoryview gives plain Python numbers, and faster than an array does.
        self._fields: dict[str, Any] = {name: array.data for name, array in arrays.items()}
        self._made: list[Node | None] = [None] * core.node_count

    def __len__(self) -> int:
        return len(self._made)

    def __iter__(self) -> Iterator[Node]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Node: ...
    @overload
    def __getitem__(self, index: slice) -> list[Node]: ...
    def __getitem__(self, index: int | slice) -> Node | list[Node]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        node = self._made[index]
        if node is None:
            node = self._made[index] = self._make(operator.index(index) % len(self))
        return node

    def __repr__(self) -> str:
        return f"<{len(self)} nodes, from {self[0]}>"

    def _make(self, at: int) -> Node:
        fields = self._fields
        children, child, ends = [], at + 1, fields["end"]
        while child < ends[at]:
            children.append(child)
            child = ends[child]
        gap = fields["gap"][at]
        return Node(
            id=at,
            parent=fields["parent"][at] if at else None,
            depth=fields["depth"][at],
            children=tuple(children),
            test=self._test(at) if children else None,
            surrogates=tuple(self._surrogates(at)) if fields["surrogates"][at] else (),
            gap=_GAPS.get(gap, gap) if children else None,
            rows=fields["rows"][at],
            weight=fields["weight"][at],
            impurity=fields["impurity"][at],
            gain=fields["gain"][at],
        )

    def _test(self, at: int) -> Test:
        rule, column = self._fields["rule"][at], self._fields["column"][at]
        if rule == THRESHOLD:
            between = self._fields["below"][at], self._fields["above"][at]
            return Threshold(
                column, self._fields["threshold"][at], None if math.isnan(between[0]) else between
            )
        if rule == IS_KNOWN:
            return IsKnown(column)
        return Categories(column, _GROUPINGS[rule], dict(self._core.categories(at)))

    def _surrogates(self, at: int) -> Iterator[Surrogate]:
        for column, threshold, categories, is_reversed, agreement in self._core.surrogates(at):
            if threshold is None:
                yield Surrogate(Categories(column, "subset", dict(categories)), is_reversed, agreement)
            else:
                yield Surrogate(Threshold(column, threshold), is_reversed, agreement)
