"""The trees again, in plain Python, by brute force from the definitions.

It shares no logic with the Rust core, so each checks the other, and it is meant to be read beside a textbook:

==============  ==========================================================================
`impurity`      entropy, Gini and the regression losses
`measures`      information gain, gain ratio and the Gini index of a column
`tree`          tests and nodes, and how a row travels through them
`candidates`    every test that a column offers
`choosing`      the test that ID3, C4.5 and CART each take; `j48` has Weka's further rules
`growing`       the stopping rules, and where missing values go; see also `surrogates`
`pruning`       the pruning methods
==============  ==========================================================================

It leaves out sparse input, several outputs, monotonic constraints, and random columns and thresholds.
"""

from sapwood.reference import measures
from sapwood.reference.algorithms import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from sapwood.reference.checking import CrossCheck, cross_check
from sapwood.reference.measures import (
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
from sapwood.reference.settings import OutsideReferenceError

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CrossCheck",
    "ID3Classifier",
    "OutsideReferenceError",
    "conditional_entropy",
    "cross_check",
    "entropy",
    "gain_ratio",
    "gini",
    "gini_index",
    "information_gain",
    "measures",
    "split_information",
    "variance",
    "variance_reduction",
]
