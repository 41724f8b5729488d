"""The descriptions of the arguments that the four logic functions share."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

from pybridge.model.cohort_checks.declarations import describes_declarations

Function = TypeVar("Function", bound=Callable[..., Any])

SHARED = """
X : table or array-like
    The predictors: yes/no columns, genotypes (AA/AG/GG or 0/1/2) and categories. An array's
    columns are called x1, x2, …
y : str or array-like
    The outcome: the name of a column of `X`, or its values. Given a name, the other
    columns are the predictors, but for identifiers; one that gives the outcome away is refused.
family : {"classification", "linear", "logistic"}, default "classification"
    The model. In classification a single tree is itself the prediction.
weights : str or array-like, optional
    Case weights: the name of a column of `X`, or their values.
n_trees : int, default 1
    The maximum number of trees.
max_leaves : int, default 8
    The maximum number of leaves, in all trees together.
penalty : float, default 0
    The cost of each leaf. For a logistic model, 2 resembles AIC.
iterations : int, optional
    The number of models that each restart scores. By default it suits the problem.
restarts : int, optional
    The number of independent searches. By default they go on until enough agree.
seed : int or None, default 0
    The seed of all random choices. None draws one, which the result records.
covariates : str, sequence of str, table or array-like, optional
    Terms that enter a linear or logistic model beside the trees: names in `X`, or values.
operators : {"both", "and", "or"}, default "both"
    The operators that trees may use. Leaves can always be negated.
min_mass : int, default 0
    A tree must be true in at least this many rows, and false in as many. 0 keeps rare rules.
temperature : (float, float), optional
    The first and last annealing temperatures, in score units. By default a short run sets them.
event : str, number or bool, optional
    The value of a binary `y` that marks the event, unless it is 0/1, TRUE/FALSE or yes/no.
n_jobs : int, default -1
    The number of threads, or -1 for all cores. It does not change the result.
backend : {"python", "r"}, optional
    Where to compute. By default, the backend that `use_backend` or PYBRIDGE_BACKEND sets, or
    else Python. R searches with LogicReg.
"""
_ENTRY = re.compile(r"(?m)^(\w+) : (.*(?:\n    .*)*)")


def describes_search(function: Function) -> Function:
    """Complete a function's Parameters section, in the order of its signature."""
    text = inspect.cleandoc(function.__doc__ or "")
    before, own, after = re.split(r"(?s)(?<=Parameters\n-{10}\n)(.*?)(?=\n\nReturns\n)", text)
    entries = dict(_ENTRY.findall(SHARED + own))
    names = [name for name in inspect.signature(function).parameters if name in entries]
    function.__doc__ = before + "\n".join(f"{name} : {entries[name]}" for name in names) + after
    return describes_declarations(function)
