"""Calling a solver of the table of strategies, in Python or in R.

Each takes complete arrays `x` (linear predictors or terms) and `y`, with both classes in `y` and in
every training set, and perhaps case `weights`, `centres` and the name of a `family`. It returns
`exists` and, if that is true, `coef`: the intercept, then one value per column of `x`.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from importlib import import_module
from typing import Any

from pybridge.bridge.twin import Twin
from pybridge.core.types import Floats, Integers
from pybridge.fitting.binomial.family import Binomial
from pybridge.fitting.by_centre import ByCentre
from pybridge.fitting.family import Family, Solution
from pybridge.fitting.strategies import Solver, Strategy
from pybridge.fitting.survival.family import R_PACKAGES, SURVIVAL_FAMILIES

FAMILIES: dict[str, type[Family]] = {"binomial": Binomial, **SURVIVAL_FAMILIES}


def solve(solver: Solver, x: Floats, family: Family, options: Mapping[str, Any]) -> Solution:
    """The Python solver, with those of the options that it takes."""
    taken = {name: value for name, value in options.items() if name in solver.options}
    return _function(solver.module, solver.name)(x, family, **taken)


@cache
def _function(module: str, name: str) -> Callable[..., Solution]:
    return getattr(import_module(f"{__package__}.{module}"), name)


def solver_twin(solver: Solver, family: str = "binomial") -> Twin:
    return Twin(partial(_on_arrays, solver), solver.name, *packages_of(solver, family))


def packages_of(solver: Solver, family: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What it needs in R, and in Python. plsRglm is for yes/no outcomes."""
    if family == "binomial":
        return solver.r_packages, solver.python_packages
    return R_PACKAGES[family] + ("glmnet",) * ("penalty" in solver.options), solver.python_packages


def _on_arrays(
    solver: Solver,
    x: Floats,
    y: Floats,
    weights: Floats | None = None,
    family: str = "binomial",
    centres: Integers | None = None,
    **options: Any,
) -> Solution:
    outcomes = FAMILIES[family](y, weights)
    if centres is not None:
        outcomes = ByCentre(y, weights, plain=outcomes, centres=centres)
    return solve(solver, x, outcomes, options)


def twin_running(
    strategies: Iterable[Strategy], python: Callable[..., Any], r: str, family: str = "binomial"
) -> Twin:
    """A twin that fits these strategies and measures their AUCs. It needs only their packages."""
    needs = [packages_of(strategy.solver, family) for strategy in strategies if strategy.solver]
    in_r = [name for names, _ in needs for name in names]
    in_python = dict.fromkeys(name for _, names in needs for name in names)
    measures = (
        ("pROC",) if family == "binomial" else ("survival", "prodlim", "riskRegression", "geepack")
    )
    return Twin(python, r, tuple(dict.fromkeys([*measures, *in_r])), tuple(in_python) or ("numpy",))
