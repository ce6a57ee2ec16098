"""The ways to prune a tree. Give one as an estimator's ``pruning``, or to its ``prune`` method."""

from sapwood.pruning.methods import CostComplexity, EarlyStopping, ErrorBased, MinGain, ReducedError

__all__ = ["CostComplexity", "EarlyStopping", "ErrorBased", "MinGain", "ReducedError"]
