"""Every solver takes case weights, and needs no more of a family than its abstract methods."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pybridge.fitting.binomial.family import Binomial
from pybridge.fitting.family import Family
from pybridge.fitting.solvers import solve, solver_twin
from pybridge.fitting.strategies import (
    BY_NAME,
    STRATEGIES,
    AggregateMethod,
    RedevelopMethod,
    StrategyName,
    UpdateMethod,
    methods_of,
)
from pybridge.stats.link import expit

CASES = [
    ("full", {}),
    ("stacked", {}),
    ("aic", {}),
    ("pca", {"n_components": "cv"}),
    ("pls", {"n_components": "cv"}),
    ("pls", {"n_components": 3, "p_stop": 0.2, "sparse": True}),
    ("ridge", {}),
    ("ridge", {"penalty": "1se"}),
    ("lasso", {"penalty": 0.01}),
    ("elastic_net", {"l1_ratio": 0.5}),
]


def problem(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(300, 4)) @ np.triu(np.ones((4, 4))) * [1, 5, 1, 0.2]
    y = (rng.random(300) < expit(x @ [0.8, -0.1, 0, 1] - 1)) * 1.0
    return x, y, rng.integers(1, 5, 300), np.arange(300) % 5


def options_for(name, options, folds):
    return options | ({"folds": folds} if STRATEGIES[name].takes("folds") else {})


@pytest.mark.parametrize(("name", "options"), CASES)
@pytest.mark.parametrize("seed", range(2))
def test_a_weight_is_that_many_copies_of_the_row(name, options, seed):
    x, y, counts, folds = problem(seed)
    solver, rows = STRATEGIES[name].solver, np.arange(300).repeat(counts)
    weighted = solve(solver, x, Binomial(y, counts * 1.0), options_for(name, options, folds))
    repeated = solve(solver, x[rows], Binomial(y[rows]), options_for(name, options, folds[rows]))
    assert weighted["exists"] and weighted.keys() == repeated.keys()
    for quantity, values in repeated.items():
        assert_allclose(weighted[quantity], values, rtol=1e-7, atol=1e-9, err_msg=quantity)


@pytest.mark.parametrize(("name", "options"), CASES)
def test_r_agrees_under_fractional_weights(name, options):
    x, y, counts, folds = problem(2)
    twin = solver_twin(STRATEGIES[name].solver)
    twin = type(twin)(twin.python, twin.r, tuple(set(twin.r_packages) - {"plsRglm"}))
    given = {"x": x, "y": y, "weights": counts / 2.3} | options_for(name, options, folds)
    ours, theirs = (twin(backend, **given) for backend in ("python", "r"))
    assert_allclose(ours["coef"], theirs["coef"], rtol=1e-6, atol=1e-7)


class PlainBinomial(Binomial):
    """The binomial family without its fast paths."""

    null_coef, least_rise = Family.null_coef, Family.least_rise
    refit, fit_each = Family.refit, Family.fit_each


@pytest.mark.parametrize(("name", "options"), CASES)
def test_the_fast_paths_change_no_fit(name, options):
    x, y, _, folds = problem(3)
    fast, plain = (
        solve(STRATEGIES[name].solver, x, family(y), options_for(name, options, folds))
        for family in (Binomial, PlainBinomial)
    )
    assert_allclose(fast["coef"], plain["coef"], rtol=1e-7, atol=1e-9)


def test_the_annotations_list_the_strategies_of_the_table():
    assert set(get_args(StrategyName)) == set(BY_NAME)
    verbs = {"update": UpdateMethod, "aggregate": AggregateMethod, "redevelop": RedevelopMethod}
    for verb, methods in verbs.items():
        aliases = {s.method for s in BY_NAME.values() if s.verb == verb}
        assert set(get_args(methods)) == set(methods_of(verb)) | aliases


@pytest.mark.parametrize("name", ["pca", "pls", "ridge", "lasso"])
@pytest.mark.parametrize("seed", range(4))
def test_what_compare_skips_changes_no_coefficient(name, seed):
    x, y, _, folds = problem(seed)
    brief, whole = (
        solve(STRATEGIES[name].solver, x, Binomial(y), {"folds": folds, "coef_only": coef_only})
        for coef_only in (True, False)
    )
    assert_allclose(brief["coef"], whole["coef"], atol=1e-6)
