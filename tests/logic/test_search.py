"""The Python search: optima, constraints and invariants."""

from itertools import combinations

import numpy as np
import pytest
from numba import njit

import pybridge as pb
from pybridge.logic import lanes
from pybridge.logic.anneal import anneal
from pybridge.logic.battery import PROBLEMS, planted
from pybridge.logic.compiled import run
from pybridge.logic.fit import fit_trees, fit_without_trees, independent
from pybridge.logic.layout import pack, start_restart
from pybridge.logic.problem import FAMILIES, Arrays, Settings
from pybridge.logic.tree import Tree
from pybridge.stats.link import expit
from tests.logic.cases import table

pytestmark = pytest.mark.filterwarnings("ignore:The model separates")


def all_trees(x, most):
    """One shortest tree for each set of rows that up to `most` leaves can pick."""
    found = {}
    by_size = {1: [Tree.leaf(j, negated) for j in range(x.shape[1]) for negated in (False, True)]}
    for size in range(1, most + 1):
        grown = by_size.get(size) or (
            Tree.join(operator, [a, b])
            for left in range(1, size // 2 + 1)
            for a in by_size[left]
            for b in by_size[size - left]
            for operator in ("and", "or")
        )
        by_size[size] = [t for t in grown if found.setdefault(t.evaluate(x).tobytes(), t) is t]
    return list(found.values())


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("family", "n_trees", "p", "max_leaves", "n_covariates"),
    [
        ("classification", 1, 5, 4, 0),
        ("linear", 1, 5, 3, 1),
        ("logistic", 1, 4, 3, 0),
        ("logistic", 1, 4, 3, 1),
        ("linear", 2, 4, 3, 0),
        ("logistic", 2, 4, 3, 0),
    ],
)
def test_the_optimum_of_an_enumerated_problem(family, n_trees, p, max_leaves, n_covariates, seed):
    rng = np.random.default_rng(seed)
    given, _ = planted(rng, family, 150, p, [p])
    weights, z = rng.uniform(0.5, 2, 150) ** seed, rng.normal(size=(150, n_covariates))
    sample = Arrays(given["X"], given["y"], weights, z)
    settings = Settings(family, n_trees, max_leaves, penalty=float(seed))
    trees = all_trees(sample.x, max_leaves)
    models = [[tree] for tree in trees]
    if n_trees == 2:
        short = [tree for tree in trees if tree.n_leaves < max_leaves]
        models += [
            [a, b] for a, b in combinations(short, 2) if a.n_leaves + b.n_leaves <= max_leaves
        ]
    best = min(fit_trees(sample, model, settings).score for model in models)
    best = min(best, fit_without_trees(sample, settings).score)
    fit = pb.logic_regression(**given | vars(settings), weights=weights, covariates=z)
    assert fit.score == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize(
    ("family", "n_trees", "n_covariates"),
    [("classification", 1, 0), ("linear", 3, 2), ("logistic", 3, 0), ("logistic", 2, 1)],
)
@pytest.mark.parametrize("n_weights", [1, 3, 1000])
def test_the_compiled_score_is_the_plain_one(family, n_trees, n_covariates, n_weights):
    rng = np.random.default_rng(n_weights)
    given, _ = planted(rng, family, 333, 9, [2] * n_trees)
    weights = rng.choice(rng.uniform(0.1, 3, n_weights), 333)
    sample = Arrays(given["X"], given["y"], weights, rng.normal(size=(333, n_covariates)))
    settings = Settings(family, n_trees)
    data = pack(sample, settings)
    stop = np.zeros(1, dtype=np.int64)
    state, best = start_restart(data, 1, stop)
    state.hot, state.cold, state.iterations, state.tie = 1e-3, 1e-4, 1000, 1e-12
    run(anneal, state)
    score, count = state.lowest, state.done
    trees = [Tree.from_tokens(row[1 : 1 + row[0]]) for row in best if row[0]]
    trees = independent(sample, trees)
    assert trees
    assert score == pytest.approx(fit_trees(sample, trees, settings).score, rel=1e-8)
    assert count in (1000, 1001)


@pytest.mark.parametrize("family", FAMILIES)
def test_cores_do_not_change_the_answer(family):
    given, _ = planted(np.random.default_rng(1), family, 200, 40, [6])
    fits = [pb.logic_regression(**given, iterations=500, restarts=7, n_jobs=j) for j in (1, 2, 5)]
    automatic = [pb.logic_regression(**given, n_jobs=j) for j in (1, 2)]
    for same in (fits, automatic):
        assert len({(fit.score, *fit.expressions, fit.iterations) for fit in same}) == 1


def test_a_conjunction_whose_parts_all_do_harm_is_found():
    rng = np.random.default_rng(0)
    x = rng.random((3000, 60)) < 0.4
    y = x[:, [3, 17, 29, 50]].all(axis=1) ^ (rng.random(3000) < 0.03)
    assert pb.logic_regression(x, y, penalty=3).expressions == ["x4 & x18 & x30 & x51"]


@pytest.mark.parametrize("family", FAMILIES)
def test_operators_and_minimum_mass_hold(family):
    x, _, y = table()
    shared = {"family": family, "n_trees": 1 + (family != "classification"), "iterations": 20_000}
    for operators, absent in [("and", "|"), ("or", "&")]:
        fit = pb.logic_regression(x, y, operators=operators, **shared)
        assert fit.n_leaves
        assert absent not in "".join(fit.expressions)
    counts = pb.logic_regression(x, y, min_mass=140, **shared).true_in
    assert counts
    assert all(140 <= count <= 160 for count in counts)


@pytest.mark.parametrize("family", ["classification", "logistic"])
def test_order_and_weights_as_repeats(family):
    x, _, y = table()
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    rows = np.random.default_rng(1).permutation(np.repeat(np.arange(len(y)), weights))
    weighted = pb.logic_regression(x, y, family, weights, max_leaves=3)
    repeated = pb.logic_regression(x.iloc[rows, ::-1], y.iloc[rows], family, max_leaves=3)
    assert weighted.score == pytest.approx(repeated.score)
    np.testing.assert_allclose(weighted.predict(x), repeated.predict(x))


def test_units_of_the_outcome_and_covariates():
    x, rule, _ = table()
    z, noise = np.random.default_rng(2).normal(size=(2, len(x)))
    y = rule + z + noise / 2
    plain = pb.logic_regression(x, y, "linear", covariates=z, max_leaves=3)
    scaled = pb.logic_regression(x, 1e-6 * y + 5, "linear", covariates=1e5 * z + 1e9, max_leaves=3)
    assert scaled.expressions == plain.expressions == ["(a & ~b) | c"]
    assert scaled.score == pytest.approx(1e-6 * plain.score)


def test_more_trees_and_predictors_than_logicreg_takes():
    rng = np.random.default_rng(0)
    x = rng.random((400, 2100)) < 0.5
    y = x[:, 2093:] @ np.arange(2.0, 9) + rng.normal(size=400)
    fit = pb.logic_regression(x, y, "linear", n_trees=7, max_leaves=7, iterations=2_000_000)
    assert fit.expressions == [f"x{j}" for j in range(2094, 2101)]


def test_no_tree_when_none_is_worth_its_penalty():
    x, _, y = table()
    assert pb.logic_regression(x, y, "logistic", penalty=1e3).expressions == []
    always = pb.logic_regression(x, y, penalty=1e3)
    assert (always.expressions, always.score) == (["True"], (~y).sum())
    assert always.predict(x).min() == 1


@pytest.mark.parametrize("seed", range(4))
def test_no_tree_fits_rounding_error(seed):
    rng = np.random.default_rng(seed)
    x, z = rng.random((150, 8)) < 0.5, rng.normal(size=(150, 12))
    for family, y in ("logistic", z[:, 0] > 0), ("linear", 2.3 * z[:, 0] + 1):
        assert pb.logic_regression(x, y, family, covariates=z[:, 0]).expressions == []
    saturated = pb.logic_regression(x[:13], np.arange(13) % 2, "logistic", covariates=z[:13])
    assert saturated.expressions == []


@pytest.mark.parametrize("number", [40, 306])
def test_with_covariates_the_deviance_has_the_last_word(number, monkeypatch):
    # The least squares approximation prefers another model in these two problems.
    (problem,) = [p for p in PROBLEMS if p.name == "logic_regression.logistic"]
    given = problem.draw(2027, number)
    thorough = pb.logic_regression(**given, iterations=100_000, restarts=4)
    # The path of one seed depends on the processor's rounding, so several are tried.
    scores = [pb.logic_regression(**given | {"seed": seed}).score for seed in range(9)]
    assert min(scores) <= thorough.score + 1e-9
    monkeypatch.setattr("pybridge.logic.search.MAX_CELLS", 0)
    approximate = [pb.logic_regression(**given | {"seed": seed}).score for seed in range(9)]
    assert np.median(scores) < np.median(approximate) - 0.4


def test_the_vector_logarithm_and_exponential_are_numpys():
    @njit
    def both(x):
        return lanes.lane(lanes.log(lanes.fill(x)), 3), lanes.lane(lanes.exp(lanes.fill(-x)), 3)

    x = np.append(np.geomspace(1e-200, 300, 500), np.linspace(0.5, 2, 500))
    expected = np.column_stack([np.log(x), np.exp(-x)])
    np.testing.assert_allclose([*map(both, x)], expected, rtol=1e-13)


@pytest.mark.parametrize(("n", "n_trees"), [(6000, 1), (300, 6), (300, 20)])
def test_many_cells(n, n_trees):
    rng = np.random.default_rng(0)
    x, z = rng.random((n, 6)) < 0.5, rng.normal(size=n)
    y = rng.random(n) < expit(4 * (x[:, 0] & x[:, 1]) + z - 2)
    options = {"n_trees": n_trees, "max_leaves": 2, "covariates": z if n_trees == 1 else None}
    assert pb.logic_regression(x, y, "logistic", **options).expressions == ["x1 & x2"]
