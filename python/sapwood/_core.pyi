"""The Rust extension. Bad input raises ValueError; long calls release the GIL and answer Ctrl-C."""

from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "DEBUG_BUILD",
    "MAX_CATEGORIES",
    "MAX_CLASSES",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "Examples",
    "Frontier",
    "Part",
    "Report",
    "Table",
    "Tree",
    "__version__",
    "choose_subtree",
    "code_objects",
    "code_records",
    "code_strings",
    "collapse",
    "conclude",
    "cross_validate",
    "grow",
    "grow_holding_out",
    "mark_held",
    "measure",
    "node_losses",
    "place_ticks",
    "prune_cost_complexity",
    "prune_error_based",
    "prune_min_gain",
    "prune_reduced_error",
    "read_numbers",
    "recode",
    "sort_strings",
    "stop_early",
    "stop_hoarding",
    "weakest_links",
]

__version__: str
DEBUG_BUILD: bool

# Input

MAX_ROWS: int
MAX_COLUMNS: int
MAX_CATEGORIES: int
MAX_CLASSES: int

@final
class Table:
    """Columns read in place. NaN is missing, and so is a category code outside its range."""

    def __new__(
        cls,
        rows: int,
        blocks: Sequence[NDArray[Any] | None],
        categories: Sequence[int | None] | None = None,
    ) -> Self:
        """Lay blocks side by side: a vector, a matrix, or None for a column that is wholly missing.

        Arrays are aligned native float32, float64 or integers, with any strides. `categories` gives each
        column's number of categories, or None where it is ordered.
        """
    @staticmethod
    def sparse(
        rows: int,
        starts: NDArray[np.int64],
        indices: NDArray[np.uint32],
        values: NDArray[np.float64],
        categories: Sequence[int | None] | None = None,
    ) -> Table:
        """Wrap a CSC matrix with sorted indices and no duplicates."""
    @property
    def shape(self) -> tuple[int, int]: ...

@final
class Examples:
    """A table with a C-contiguous (rows, outputs) target: class numbers if `classes` counts them."""

    def __new__(
        cls,
        table: Table,
        target: NDArray[np.uint32] | NDArray[np.float64],
        classes: Sequence[int] | None = None,
        weights: NDArray[np.float64] | None = None,
    ) -> Self: ...

# Raw cells. Codes number the distinct values in order of first appearance, and -1 is a gap.

def code_strings(column: object) -> tuple[NDArray[np.int32], list[str]]:
    """Code the strings of anything with `__arrow_c_stream__`."""

def sort_strings(
    columns: Sequence[object], threads: int
) -> list[tuple[NDArray[np.signedinteger[Any]], list[str]]]:
    """Code several such columns by their sorted strings, each in the narrowest type."""

def code_records(bytes: NDArray[np.uint8], width: int) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Code records of `width` bytes, and give the distinct ones end to end."""

def code_objects(cells: NDArray[np.object_]) -> tuple[NDArray[np.int32], list[Any]]:
    """Code hashable objects by equality. A float NaN is a gap."""

def read_numbers(cells: NDArray[np.object_], family_of: Callable[[type], str]) -> NDArray[np.float64] | None:
    """The objects as floats, or None unless the family of each one's type is "number" or "gap"."""

def recode(codes: NDArray[np.int32], table: NDArray[np.unsignedinteger[Any]]) -> NDArray[Any]:
    """`table[codes]`, where a code outside the table takes its last entry."""

def mark_held(codes: NDArray[np.int32], values: int) -> NDArray[np.bool_]:
    """Which of the codes below `values` occur."""

def place_ticks(ticks: NDArray[np.int64], step: int, unit: int, origin: int) -> NDArray[np.float64]:
    """The least whole float at or above `tick * step / unit - origin`, and NaN for NaT."""

# Trees

@final
class Tree:
    """An immutable fitted tree, with nodes numbered in preorder."""

    def __new__(cls, text: str) -> Self:
        """Read the saved format, which is what a pickle holds."""
    def __getnewargs__(self) -> tuple[str]: ...
    def __deepcopy__(self, memo: object, /) -> Self: ...
    @property
    def node_count(self) -> int: ...
    @property
    def leaf_count(self) -> int: ...
    @property
    def depth(self) -> int: ...
    @property
    def class_tolerance(self) -> float: ...
    @property
    def criterion(self) -> str: ...
    @property
    def outputs(self) -> int: ...
    @property
    def class_counts(self) -> list[int]:
        """How many classes each output has; empty for a regression."""
    @property
    def category_counts(self) -> list[int | None]:
        """How many categories each column has, or None where it is ordered."""
    def used_columns(self) -> list[int]:
        """The columns that a test or a surrogate asks about, rising."""
    def arrays(self) -> dict[str, NDArray[Any]]:
        """One entry per node under each name.

        parent (-1 at the root), end (one past the subtree), depth, column (-1 at a leaf) and branches are
        intp. rows, weight, impurity, gain and threshold (NaN unless the test has one) are float64. rule is
        uint8: 0 leaf, 1 threshold, 2 missing or not, 3 per value, 4 subset, 5 one against the rest. gap is
        intp: the branch of a missing value, -1 if it is divided, -2 if it stops. surrogates counts them.
        below and above are the training values next to the threshold, or NaN.
        """
    def categories(self, node: int) -> list[tuple[int, int]]:
        """(code, branch) for a test on categories."""
    def surrogates(self, node: int) -> list[tuple[int, float | None, list[tuple[int, int]], bool, float]]:
        """(column, threshold, categories, reversed, agreement), best first."""
    def answers(self, nodes: NDArray[np.intp]) -> NDArray[np.float64]:
        """A row per node: the probabilities of all outputs' classes side by side, or the values."""
    def class_weights(self, nodes: NDArray[np.intp]) -> NDArray[np.float64]:
        """The training weight of each class at a node."""
    def importances(self) -> NDArray[np.float64]:
        """Per column, the sum of gain times the node's share of the total weight."""
    def predict(self, table: Table, threads: int) -> NDArray[np.float64]:
        """A row per row, laid out as in `answers`."""
    def classify(
        self, table: Table, threads: int, labels: NDArray[np.int64] | None = None
    ) -> NDArray[np.int64]:
        """(rows, outputs) class numbers, or their entries in `labels`, which is laid out as in `answers`."""
    def partial_dependence(self, table: Table) -> NDArray[np.float64]:
        """As `predict`, but a test on a column given as None always divides the row."""
    def apply(self, table: Table, threads: int) -> NDArray[np.intp]:
        """The node where each row, or the heaviest part of it, ends."""
    def paths(
        self, table: Table, threads: int
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
        """Each row's share at every node that it reaches, as CSR starts, nodes and shares."""
    def to_json(self, model: str = "null") -> str:
        """The saved format, with the JSON `model` beside the tree."""
    def write_json(self, file: BinaryIO, model: str, threads: int) -> None:
        """Write what `to_json` gives."""

    @staticmethod
    def from_json(text: str) -> tuple[Tree, str]:
        """Check the saved format, and give the tree and `model`."""

# Growing

def grow(
    examples: Examples, settings: str, threads: int, progress: Callable[[float], object] | None = None
) -> Tree:
    """Grow a tree, unpruned. `settings` is the core's `Settings` as JSON; `progress` gets the share done."""

def measure(
    examples: Examples, criterion: str, threads: int
) -> tuple[float, list[tuple[float, float, float, float | None]]]:
    """The target's impurity, and each column's gain, remaining impurity, split information and threshold."""

# Pruning

type _Choice = tuple[str, str | None, str]  # cost, scoring, rule
type _Chosen = tuple[Tree, dict[str, NDArray[Any]]]  # the subtree and the pruning table

def collapse(tree: Tree, settings: str) -> Tree:
    """J48's collapse if `settings` ask for that algorithm; otherwise the tree itself."""

def prune_error_based(
    tree: Tree, settings: str, training: Examples | None, confidence: float, raising: bool, threads: int
) -> Tree: ...
def prune_min_gain(tree: Tree, threshold: float) -> Tree: ...
def prune_cost_complexity(tree: Tree, cost: str, alpha: float) -> Tree: ...
def weakest_links(tree: Tree, cost: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Strictly rising alphas from 0, and the cost of the subtree that each leaves."""

def node_losses(tree: Tree, examples: Examples, scoring: str | None, threads: int) -> NDArray[np.float64]:
    """The losses of validation rows at each node. The arrays of several batches may be added."""

def prune_reduced_error(tree: Tree, losses: NDArray[np.float64]) -> Tree: ...
def stop_early(tree: Tree, losses: NDArray[np.float64]) -> Tree: ...
def choose_subtree(
    tree: Tree,
    choice: _Choice,
    losses: NDArray[np.float64],
    training: Examples | None = None,
    threads: int = 1,
) -> _Chosen:
    """Choose from the weakest-link sequence by validation losses."""

def cross_validate(
    examples: Examples,
    settings: str,
    choice: _Choice,
    folds: tuple[int, int] | Sequence[tuple[NDArray[np.uint32], NDArray[np.uint32]]],
    threads: int,
    progress: Callable[[float], object] | None = None,
) -> _Chosen:
    """Grow a tree and choose its subtree.

    `folds` is a count and a seed, or train and test rows. `progress` gets the number of trees grown.
    """

def grow_holding_out(
    examples: Examples,
    settings: str,
    scoring: str | None,
    held_out: tuple[float, int],
    threads: int,
    progress: Callable[[float], object] | None = None,
) -> tuple[Tree, NDArray[np.float64]]:
    """Grow a tree without some rows, given as a share and a seed, and give their `node_losses`."""

# Growing level by level. Messages are bytes that only the same version of the extension can read.

@final
class Frontier:
    """The top of a tree that grows in passes over the parts of a table."""

    def __new__(
        cls,
        samples: Sequence[Table],
        classes: int | None,
        values: tuple[float, float],
        weights: tuple[float, float],
        settings: str,
        capacity: str,
    ) -> Self:
        """`values` and `weights` are the ranges of the target and the positive weights. The rest is JSON."""
    def recipe(self) -> bytes: ...
    def progress(self) -> float: ...
    def next_pass(self) -> tuple[bytes, list[bytes], bool, int] | None:
        """The order for every part, the batches, whether the first is of tallies, and the least depth."""
    def take_in(self, conclusion: bytes) -> None: ...
    def finish(self) -> Tree: ...

@final
class Part:
    """Some rows of the table, binned."""

    def __new__(cls, examples: Examples, recipe: bytes) -> Self: ...
    def answer(self, order: bytes) -> list[Report]:
        """A report for each batch."""

@final
class Report:
    """Some parts' replies to one batch. With no argument, that of a part with no rows."""

    def __new__(cls, pickled: bytes | None = None) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @staticmethod
    def sum(reports: Sequence[Report]) -> Report: ...

def stop_hoarding() -> None:
    """Give the memory that the extension has freed back to the system, now and from now on."""

def conclude(batch: bytes, reports: Sequence[Report]) -> bytes:
    """Bound, refine or grow, from the reports of all the parts."""
