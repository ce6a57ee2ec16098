"""The textbook measures of a target and of a column, from the code that grows trees. Entropy is in bits."""

from sapwood.measures.definitions import (
    conditional_entropy,
    entropy,
    gain_ratio,
    gini,
    gini_index,
    information_gain,
    split_information,
    variance,
    variance_reduction,
)
from sapwood.measures.ranking import rank_features

__all__ = [
    "conditional_entropy",
    "entropy",
    "gain_ratio",
    "gini",
    "gini_index",
    "information_gain",
    "rank_features",
    "split_information",
    "variance",
    "variance_reduction",
]
