"""A fitted tree, as every estimator holds it in ``tree_``."""

from sapwood.tree.compatibility import NotBinaryNumericError
from sapwood.tree.fitted import Tree
from sapwood.tree.nodes import Categories, IsKnown, Node, Surrogate, Threshold

__all__ = ["Categories", "IsKnown", "Node", "NotBinaryNumericError", "Surrogate", "Threshold", "Tree"]
