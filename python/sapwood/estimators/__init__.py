"""The four estimators. Each names its parameters and its policy; `base` does the rest."""

from sapwood.estimators.c45 import C45Classifier
from sapwood.estimators.cart import CARTClassifier, CARTRegressor
from sapwood.estimators.id3 import ID3Classifier

__all__ = ["C45Classifier", "CARTClassifier", "CARTRegressor", "ID3Classifier"]
