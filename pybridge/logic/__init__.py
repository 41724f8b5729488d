"""Logic regression: Boolean combinations of yes/no predictors, found by simulated annealing."""

from pybridge.logic.regression import logic_regression
from pybridge.logic.result import LogicFit
from pybridge.logic.tree import Tree

__all__ = ["LogicFit", "Tree", "logic_regression"]
