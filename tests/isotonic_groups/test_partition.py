"""Few or large groups."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import xlogy

import pybridge as pb
from pybridge.isotonic_groups import partition
from pybridge.isotonic_groups.battery import trend


def log_likelihood(family, total, weight, mean):
    if family == "normal":
        return np.sum(total * mean - weight * mean**2 / 2)
    rest = xlogy(weight - total, 1 - mean) if family == "binomial" else -weight * mean
    return np.sum(xlogy(total, mean) + rest)


def brute_force(family, x, total, weight, sign, most, least):
    best = -np.inf
    for k in range(most):
        for cuts in combinations(np.unique(x)[1:], k):
            group = np.searchsorted(cuts, x, side="right")
            totals, weights = np.bincount(group, total), np.bincount(group, weight)
            sizes = weights if family == "binomial" else np.bincount(group)
            if sizes.min() >= least and (sign * np.diff(totals / weights) >= 0).all():
                best = max(best, log_likelihood(family, totals, weights, totals / weights))
    return best


@pytest.mark.parametrize("family", ["normal", "binomial", "poisson"])
def test_equals_brute_force(family, backend):
    rng = np.random.default_rng(2)
    for _ in range(60 if backend == "python" else 20):
        x, weight = rng.integers(0, 9, 14), rng.integers(1, 5, 14) * 1.0
        sign, most, least = rng.choice([1, -1]), rng.integers(1, 7), rng.integers(1, 6)
        total = rng.binomial(weight.astype(int), 0.5 + sign * (x - 4) / 12) * 1.0
        total += rng.normal(size=14) * (family == "normal")
        fit = pb.isotonic(
            x,
            total / weight,
            family,
            weight,
            increasing=sign > 0,
            max_groups=most if most < 6 else None,
            min_size=least,
            backend=backend,
        )
        assert fit.groups["size"].min() >= least and (most == 6 or len(fit.groups) <= most)
        best = brute_force(family, x, total, weight, sign, most if most < 6 else 9, least)
        assert log_likelihood(family, total, weight, fit.fitted) == pytest.approx(best, abs=1e-9)


def test_a_least_size_can_cut_inside_a_block(backend):
    fit = pb.isotonic(range(6), [0, 0, 3, 2, 9, 9], min_size=3, backend=backend)
    assert_allclose(fit.fitted, [1] * 3 + [20 / 3] * 3)


@pytest.mark.parametrize("min_size", [2, 7, 40])
def test_leaving_out_runs_that_can_be_split_loses_nothing(min_size):
    # With a limit on the groups, even one that is never reached, every run is searched.
    rng = np.random.default_rng(min_size)
    for slope in (0, 1, -3):
        x, weights = rng.normal(size=150), rng.lognormal(0, 2, 150)
        given = x, slope * x + rng.normal(size=150), "normal", weights, None, slope >= 0
        free, limited = (pb.isotonic(*given, min_size=min_size, max_groups=k) for k in (None, 100))
        assert_array_equal(free.fitted, limited.fitted)


def test_many_levels_are_searched_on_a_grid_and_say_so(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.random(900)
    y = 2 * x + rng.normal(size=900)
    check = pb.crosscheck(pb.isotonic, x, y, min_size=100)
    assert check.ok and "not among all" in check.python.summary()
    monkeypatch.setattr(partition, "MAX_CUTS", 900)
    exact, coarse = (
        np.sum((y - f.fitted) ** 2) for f in (pb.isotonic(x, y, min_size=100), check.r)
    )
    assert exact * (1 - 1e-12) <= coarse < 1.001 * exact


def test_cross_validation_finds_the_steps_in_any_row_order():
    rng = np.random.default_rng(0)
    x = rng.random(600)
    y = 2 * np.floor(3 * x) + rng.normal(size=600)
    fit = pb.isotonic(x, y, max_groups="cv")
    assert_allclose(fit.groups["x_min"], [0, 1 / 3, 2 / 3], atol=0.02)
    assert fit.cross_validation["chosen"].idxmax() == 3
    reverse = pb.isotonic(x[::-1], y[::-1], max_groups="cv")
    assert_array_equal(reverse.cross_validation, fit.cross_validation)
    assert len(pb.isotonic(x, rng.normal(size=600), max_groups="cv").groups) == 1


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_cross_validation_of_a_table_of_counts(family, backend):
    events = [100, 103, 300, 304, 700]
    fit = pb.isotonic(range(5), events, family, None, [1000] * 5, max_groups="cv", backend=backend)
    assert fit.groups["x_min"].tolist() == [0, 2, 4]


def test_limits_that_the_fit_already_keeps_change_nothing():
    arguments = trend(np.random.default_rng(5), "normal")
    assert pb.isotonic(**arguments, max_groups=100, min_size=1).groups.equals(
        pb.isotonic(**arguments).groups
    )
