"""The public view of a tree's nodes, which serves every tree and every exporter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Route = int | Literal["divide", "stop"]
"""Where a row goes: down one branch, down all of them in fractions, or nowhere."""


@dataclass(frozen=True, slots=True)
class Threshold:
    """Branch 0 takes values up to and including `threshold`, and branch 1 those above it.

    Attributes
    ----------
    column : int
        The column's position in the schema.
    threshold : float
        As the core compares it. The column's `decode` gives the date or ordered category that it stands for.
    between : tuple of float or None
        The node's training values on either side of the threshold, if they are known.
    """

    column: int
    threshold: float
    between: tuple[float, float] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class IsKnown:
    """Branch 0 takes every known value, and branch 1 the missing ones.

    Attributes
    ----------
    column : int
        The column's position in the schema.
    """

    column: int


@dataclass(frozen=True, slots=True)
class Categories:
    """Each category takes its own branch, or that of its group.

    Attributes
    ----------
    column : int
        The column's position in the schema.
    grouping : {"per_value", "subset", "one_vs_rest"}
        A training category that `branches` does not list gets the node's own answer under ``"per_value"``,
        counts as missing under ``"subset"``, and takes branch 1 under ``"one_vs_rest"``.
    branches : mapping of int to int
        The branch of each category, by its position in the column's `categories`.
    """

    column: int
    grouping: Literal["per_value", "subset", "one_vs_rest"]
    branches: Mapping[int, int]


Test = Threshold | IsKnown | Categories


@dataclass(frozen=True, slots=True)
class Surrogate:
    """A stand-in for a two-way test.

    Attributes
    ----------
    test : Threshold or Categories
        What it asks of another column.
    reversed : bool
        Whether its branch 0 leads to the node's branch 1.
    agreement : float
        The share of the weight placed by the node's own test that it sends the same way.
    """

    test: Threshold | Categories
    reversed: bool
    agreement: float


@dataclass(frozen=True, slots=True)
class Node:
    """One node of a fitted tree.

    Attributes
    ----------
    id, parent, depth : int
        Its number in preorder, its parent's (None at the root), and its distance from the root.
    children : tuple of int
        The child on each branch; empty at a leaf.
    test : Threshold, IsKnown, Categories or None
        What it asks; None at a leaf.
    surrogates : tuple of Surrogate
        Asked in order when `test` cannot place a row.
    gap : int, "divide", "stop" or None
        Where a row goes that no test could place. A divided row is shared in proportion to the children's
        `weight`.
    rows, weight, impurity : float
        Of the training rows that reached it. A divided row counts as its fraction.
    gain : float
        The fall in impurity that chose the test, times the known share.
    """

    id: int
    parent: int | None
    depth: int
    children: tuple[int, ...]
    test: Test | None
    surrogates: tuple[Surrogate, ...]
    gap: Route | None
    rows: float
    weight: float
    impurity: float
    gain: float

    @property
    def is_leaf(self) -> bool:
        """Whether the node has no test."""
        return self.test is None
