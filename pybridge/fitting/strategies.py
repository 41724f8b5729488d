"""The one table of the ways to use published models and local outcomes.

The verbs, `compare`, the simulation study, the commands and the R twins all take their lists from
it. It imports nothing heavy, as `pybridge --help` reads it.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

_ComparedUpdate = Literal["intercept", "baseline", "recalibrate", "refit"]
UpdateMethod = Literal[_ComparedUpdate, "extend", "closed_test"]
AggregateMethod = Literal["pooled", "stacked", "pca", "pls"]
RedevelopMethod = Literal["full", "aic", "ridge", "lasso", "elastic_net", "pls"]
Rule = Literal["log_loss", "martin"]
StrategyName = Literal[
    "published", _ComparedUpdate, "synthesis", AggregateMethod, RedevelopMethod, "redevelop_pls"
]


@dataclass(frozen=True)
class Solver:
    """A function of this `name` is in the `module` of this folder, and in r_reference/."""

    name: str
    module: str
    options: tuple[str, ...] = ()
    r_packages: tuple[str, ...] = ()
    python_packages: tuple[str, ...] = ("numpy",)


REGRESSION = Solver("fit_regression", "regression", ("offset", "patients"))
STACKING = Solver("fit_stacked", "stacking", ("nonnegative",))
PCA = Solver("fit_pca", "components", ("n_components", "folds", "coef_only"))
PLS = Solver("fit_pls", "components", (*PCA.options, "p_stop", "sparse"), ("plsRglm",))
STEPWISE = Solver("fit_stepwise", "stepwise", ("groups", "within"))
BAYES = Solver(
    "fit_bayes",
    "bayes",
    ("prior_mean", "prior_covariance", "published", "added", "patients"),
    ("glmnet",),
)
CLOSED_TEST = Solver("fit_closed_test", "closed_test", ("published", "first", "design_effect"))
RIDGE = Solver(
    "fit_ridge", "penalised", ("penalty", "folds", "coef_only"), ("glmnet",), ("numpy", "numba")
)
ELASTIC_NET = Solver(
    "fit_elastic_net", "penalised", (*RIDGE.options, "l1_ratio"), ("glmnet",), ("numpy", "numba")
)


@dataclass(frozen=True)
class Strategy:
    """`solver` is fitted to the `inputs`, which are: one model's linear predictor, as an "offset"
    or as a "score" with a slope and any added terms; "own_terms", that model's terms; all the
    models' "scores"; or all their "terms". `verb` is the public function that offers it, and
    `words` describe it."""

    name: str
    verb: Literal["validate", "update", "synthesize", "aggregate", "redevelop"]
    inputs: Literal["offset", "score", "own_terms", "scores", "terms"]
    solver: Solver | None
    words: str
    defaults: dict[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> str:
        """What its verb calls it."""
        return self.name.removeprefix(f"{self.verb}_")

    @property
    def is_per_model(self) -> bool:
        return self.verb in ("validate", "update")

    def takes(self, option: str) -> bool:
        return self.solver is not None and option in self.solver.options


_PLS_WORDS = "Partial least squares regression"
_TABLE = (
    Strategy("published", "validate", "offset", None, "as published"),
    Strategy("intercept", "update", "offset", REGRESSION, "intercept updated"),
    Strategy("recalibrate", "update", "score", REGRESSION, "recalibrated"),
    Strategy("refit", "update", "own_terms", REGRESSION, "refitted"),
    Strategy("synthesis", "synthesize", "offset", REGRESSION, "intercept updated"),
    Strategy("pooled", "aggregate", "terms", BAYES, "The synthesis, moved by local outcomes"),
    Strategy("stacked", "aggregate", "scores", STACKING, "Stacked regression"),
    Strategy("pca", "aggregate", "scores", PCA, "Principal component regression"),
    Strategy("pls", "aggregate", "scores", PLS, _PLS_WORDS),
    Strategy("full", "redevelop", "terms", REGRESSION, "Maximum likelihood"),
    Strategy("aic", "redevelop", "terms", STEPWISE, "Backward elimination by AIC"),
    Strategy("ridge", "redevelop", "terms", RIDGE, "Ridge regression"),
    Strategy("lasso", "redevelop", "terms", ELASTIC_NET, "The lasso"),
    Strategy(
        "elastic_net", "redevelop", "terms", ELASTIC_NET, "The elastic net", {"l1_ratio": 0.5}
    ),
    Strategy("redevelop_pls", "redevelop", "terms", PLS, _PLS_WORDS),
)
STRATEGIES = {strategy.name: strategy for strategy in _TABLE}
# A survival model's intercept is its baseline hazard. Either word serves for both.
BASELINE = replace(STRATEGIES["intercept"], name="baseline", words="baseline updated")
BY_NAME = {s.name: s for s in (*_TABLE[:2], BASELINE, *_TABLE[2:])}
# `compare` has no use for these: one needs new predictors, and the other is itself a choice.
_NOT_COMPARED = (
    Strategy("extend", "update", "score", REGRESSION, "extended"),
    Strategy("closed_test", "update", "own_terms", CLOSED_TEST, "after the closed test"),
)


@cache
def methods_of(verb: str) -> dict[str, Strategy]:
    return {s.method: s for s in (*_TABLE, *_NOT_COMPARED) if s.verb == verb}


def as_entry(strategy: Strategy, member: int) -> dict[str, Any]:
    """A row of the table of strategies in a form that can go to R. `member` is the column of `eta`
    that the strategy takes, from 0, or −1 if that score could not be made."""
    solver = strategy.solver.name if strategy.solver else ""
    entry = {"name": strategy.name, "solver": solver, "inputs": strategy.inputs, "member": member}
    return entry | strategy.defaults
