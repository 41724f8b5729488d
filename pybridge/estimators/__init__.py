"""Thin scikit-learn estimators, for use in `Pipeline` and `GridSearchCV`."""

from pybridge.estimators.aggregation import AggregationClassifier, PLSLogisticRegression
from pybridge.estimators.logic import LogicClassifier, LogicRegressor
from pybridge.estimators.monotone import IsotonicGroups

__all__ = [
    "AggregationClassifier",
    "IsotonicGroups",
    "LogicClassifier",
    "LogicRegressor",
    "PLSLogisticRegression",
]
