"""Cross-validated size and the permutation test."""

import numpy as np
import pytest

import pybridge as pb
from pybridge.logic import logic_cv, logic_test
from pybridge.logic.problem import FAMILIES
from tests.logic.cases import table

X, RULE, Y = table(500)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_planted_size_is_chosen(family):
    chosen = logic_cv(X, Y, family, max_leaves=4, folds=5)
    assert (chosen.n_leaves, chosen.fit.expressions) == (3, ["(a & ~b) | c"])


def test_held_out_loss_by_hand():
    labels, weights, y = np.arange(500) % 3, 1.0 + np.arange(500) % 2, Y.astype(float)
    total = 0
    for label in range(3):
        out = labels == label
        fit = pb.logic_regression(X[~out], y[~out], "linear", weights[~out], max_leaves=2)
        total += weights[out] @ (y[out] - fit.predict(X[out])) ** 2
    sizes = logic_cv(X, y, "linear", weights, max_leaves=2, folds=labels).tidy()
    assert sizes.loc[(1, 2), "held_out_loss"] == pytest.approx(total / weights.sum())


def test_noise_gets_no_tree():
    chosen = logic_cv(X, np.random.default_rng(3).normal(size=500), "linear", max_leaves=2)
    assert (chosen.n_leaves, chosen.fit.expressions) == (0, [])


def test_a_fold_that_holds_all_events_is_named():
    with pytest.raises(pb.EstimationError, match="Without fold"):
        logic_cv(X, np.arange(500) == 0)


def test_signal_gets_the_least_p_value_on_any_number_of_cores():
    one, two = (
        logic_test(X, Y, "logistic", max_leaves=2, permutations=19, n_jobs=j) for j in (1, 2)
    )
    assert one.p_value == 0.05
    np.testing.assert_array_equal(one.permuted_scores, two.permuted_scores)


def test_p_values_are_uniform_without_signal():
    rng = np.random.default_rng(0)
    options = {"max_leaves": 2, "permutations": 9, "iterations": 200, "restarts": 1, "n_jobs": 1}
    p = [
        logic_test(X[:80], rng.normal(size=80), "linear", seed=s, **options).p_value
        for s in range(100)
    ]
    # 0.55 is the mean of 0.1, 0.2, … 1, and its standard error here is 0.029.
    assert np.mean(p) == pytest.approx(0.55, abs=0.09)


def test_ties_count_against_the_data():
    assert logic_test(X, Y, penalty=1e3, permutations=5, max_leaves=1).p_value == 1
