"""The penalised solver against glmnet, and against the conditions that define its minimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pybridge.fitting.binomial.family import Binomial
from pybridge.fitting.penalised import fit_elastic_net
from pybridge.fitting.penalty_paths import PenalisedFits
from pybridge.fitting.proximal_newton import ProximalNewton
from pybridge.fitting.solvers import FAMILIES, solver_twin
from pybridge.fitting.strategies import ELASTIC_NET
from pybridge.fitting.trainings import Trainings
from pybridge.stats.link import expit


def problem(family, n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    eta = x[:, :3] @ [2, -1.5, 1]
    if family == "binomial":
        return x, (rng.random(n) < expit(eta)) * 1.0, np.arange(n) % 5
    status = rng.choice([0, 1, 1, 1 if family == "cox" else 2], n)
    y = np.column_stack([np.ceil(9 * rng.exponential(np.exp(-eta / 2))), status])
    return x, y, np.arange(n) % 5


@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize(
    ("family", "n", "p"),
    [("binomial", 2000, 3), ("binomial", 40, 60), ("cox", 150, 5), ("fine_gray", 80, 4)],
)
def test_the_curve_and_the_fit_are_glmnets(family, n, p, l1_ratio):
    x, y, folds = problem(family, n, p)
    given = {"x": x, "y": y, "folds": folds, "weights": 1 + np.arange(n) % 3 / 2}
    twin = solver_twin(ELASTIC_NET, family)
    ours, theirs = (twin(b, **given, family=family, l1_ratio=l1_ratio) for b in ("python", "r"))
    for name in ("lambdas", "cv_deviance", "cv_se", "penalty", "lambda_1se", "coef"):
        assert_allclose(ours[name], theirs[name], rtol=1e-6, atol=1e-6, err_msg=name)


def test_ridge_goes_on_beyond_glmnets_sequence_to_the_minimum():
    x, y, folds = problem("binomial", 5000, 3)
    found = fit_elastic_net(x, Binomial(y), folds, "min", 0.0)
    assert found["lambdas"][-1] < found["penalty"] < 1e-4 * found["lambdas"][0] / 5
    assert_allclose(found["coef"], Binomial(y).fit(x).coef, rtol=0.03, atol=0.01)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("seed", range(4))
def test_the_lasso_reaches_its_minimum_with_collinear_and_rare_columns(name, seed):
    x, y, folds = problem(name, 90, 4, seed)
    levels = np.eye(3)[np.arange(90) % 3]
    x = np.column_stack([x, x[:, 0] + x[:, 1], levels, np.arange(90) == 7, -3 * x[:, 2]])
    family = FAMILIES[name](y)
    found = fit_elastic_net(x, family, folds)
    coef = found["coef"]
    pull = family.residuals(coef[0] + x @ coef[1:]) @ x / x.std(axis=0) / 90 / found["penalty"]
    is_kept = coef[1:] != 0
    assert is_kept.any() and not is_kept[-1] and np.abs(pull).max() < 1 + 1e-6
    assert_allclose(pull[is_kept], np.sign(coef[1:][is_kept]), atol=1e-6)


@pytest.mark.parametrize("name", [*FAMILIES, "delayed entry"])
def test_the_compiled_passes_give_the_familys_own_scores(name):
    x, y, folds = problem("cox" if name == "delayed entry" else name, 400, 9)
    rng = np.random.default_rng(1)
    if name == "delayed entry":
        name, y = "cox", np.column_stack([y, np.floor(y[:, 0] * rng.random(400))])
    family, used = FAMILIES[name](y, rng.uniform(0.5, 2, 400)), folds != np.arange(6)[:, None]
    rows, coefs = np.vstack([np.ones(400), x.T]), rng.normal(size=(6, 10))
    coefs[-1] *= 10 if name == "binomial" else 1
    fits = PenalisedFits(x, family, 1.0, used)
    pair = type(fits.trainings)(rows, used, family), Trainings(rows, used, family)
    assert type(pair[0]) is not Trainings
    for is_exact, tolerance in ((True, 1e-11), (False, 1e-7)):
        scores, deviances = np.empty((2, 6, 10)), np.empty((2, 6))
        for k, trainings in enumerate(pair):
            trainings.evaluate(coefs, np.ones(6), scores[k], deviances[k], is_exact)
        assert_allclose(*scores, rtol=0, atol=tolerance)
        assert_allclose(*deviances, rtol=tolerance / 10)
        coefs += rng.normal(size=coefs.shape) * 5e-4


@pytest.mark.parametrize("seed", range(30))
def test_a_path_goes_on_where_its_minimum_is_not_unique(seed):
    """Few patients and rare flags leave flat directions, in which rounding makes long steps."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(25, 12)) + rng.normal(size=(25, 1))
    x[:, :6] = x[:, :6] > np.quantile(x[:, :6], 0.9, axis=0)
    y, used = 1.0 * (np.arange(25) < 10), np.arange(25) % 10 != np.arange(11)[:, None]
    for path, rows in zip(PenalisedFits(x, Binomial(y), 1.0, used).paths(), used, strict=True):
        deviances = Binomial(y[rows]).deviance(path.coefs[:, 1:] @ x[rows].T + path.coefs[:, :1])
        assert len(deviances) == 100 or Binomial(y).ends_path(1 - deviances / deviances[0])[-1]


@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
def test_separated_folds_go_on_from_where_their_paths_ended(l1_ratio):
    """They end far apart, so the information of one will not do for the others."""
    used = np.arange(40) % 10 != np.arange(11)[:, None]
    for seed in range(20):
        x = np.random.default_rng(seed).standard_cauchy((40, 3))
        fits = PenalisedFits(x, Binomial(1.0 * (x @ [1, -1, 0.5] > 0)), l1_ratio, used)
        assert len(fits.go_on(fits.paths()[-1].lambdas[-1] / 10 ** (np.arange(1, 9) / 8))) == 11


@pytest.mark.parametrize("seed", [28, 73, 84, 172])
def test_steps_do_not_cycle_on_a_flag_that_two_patients_have(seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.arange(100) < 2, rng.normal(size=(100, 2))])
    y = np.column_stack([rng.exponential(size=100), rng.integers(2, size=100)])
    family = FAMILIES["cox"](y, rng.exponential(size=100))
    path = PenalisedFits(x, family, 1.0, np.arange(100) % 5 != np.arange(6)[:, None]).paths()[-1]
    alone = PenalisedFits(x, family, 1.0, np.ones((1, 100), dtype=bool))
    assert_allclose(path.coefs[-1], alone.solve(path.lambdas[-1], None), atol=1e-6)


def test_a_path_that_fails_midway_gives_no_penalty(monkeypatch):
    x, y, folds = problem("binomial", 200, 5)
    assert fit_elastic_net(x, Binomial(y), folds)["exists"]
    converge = ProximalNewton._converge

    def fail_at_the_tenth(self, k, *given):
        return 0 if k == 9 else converge(self, k, *given)

    monkeypatch.setattr(ProximalNewton, "_converge", fail_at_the_tenth)
    assert not fit_elastic_net(x, Binomial(y), folds)["exists"]
