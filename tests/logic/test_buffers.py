"""The compiled search checks no bounds, so here it runs between guard words, on awkward shapes."""

import ctypes
from contextlib import suppress

import numpy as np
import pytest

import pybridge as pb
from pybridge.core.errors import EstimationError, InputError
from pybridge.logic import layout, restarts
from pybridge.logic.fit import fit_trees, independent
from pybridge.logic.prepare import MAX_TREES
from pybridge.logic.problem import FAMILIES
from pybridge.logic.tree import MAX_LEAVES, Tree

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# It is not a number as a real, and far out of range as an index, so reading one shows too.
GUARD, GAP = 0x7FFA_5555_5555_5555, 64


def aligned_between_guards(values, aligned=layout._aligned):
    space = aligned(np.full(values.size + 2 * GAP, GUARD))
    inner = space[GAP:-GAP].view(values.dtype).reshape(values.shape)
    inner[...] = values
    return inner


@pytest.fixture
def checked(monkeypatch):
    """Check the buffers and the score after every annealing run, and list those scores."""
    scores, problems, anneal = [], {}, restarts._anneal

    def pack(sample, settings):
        data = layout.pack(sample, settings)
        spaced = {name: start + GAP * i for i, (name, start) in enumerate(data.scratch.items())}
        before = [array.base.copy() for array in data.arrays.values()]
        problems[data.state.bits] = sample, settings, before
        return data._replace(scratch=spaced)

    def start_restart(data, seed, stop):
        state, best = layout.start_restart(data, seed, stop)
        space = np.ctypeslib.as_array(
            (ctypes.c_int64 * data.scratch["end"]).from_address(state.masks)
        )
        guards = [space[start - GAP : start] for start in [*data.scratch.values()][1:]]
        for guard in guards:
            guard[:] = GUARD
        state.watched = data, guards, best
        return state, best

    def anneal_and_check(state, *schedule):
        score, (data, guards, best) = anneal(state, *schedule), state.watched
        sample, settings, before = problems[state.bits]
        assert (np.array(guards) == GUARD).all()
        assert all(map(np.array_equal, (a.base for a in data.arrays.values()), before))
        trees = [Tree.from_tokens(row[1 : 1 + row[0]]) for row in best]
        leaves = ((best[:, 0] + 1) // 2).sum()
        assert leaves <= settings.max_leaves
        if state.iterations > 0:
            kept = trees if settings.family == "classification" else independent(sample, trees)
            fit = fit_trees(sample, kept, settings)
            cost = settings.leaf_cost(len(sample.y))
            expected = fit.score - cost * sum(tree.n_leaves for tree in kept)
            # An exact fit, or one that separates, is followed only so far towards 0.
            near = 1e-5 * (state.weight if settings.family == "logistic" else state.baseline**0.5)
            assert score - leaves * (cost + state.tie) == pytest.approx(expected, 1e-8, near)
            scores.append(score)
        return score

    monkeypatch.setattr(layout, "_aligned", aligned_between_guards)
    monkeypatch.setattr(restarts, "pack", pack)
    monkeypatch.setattr(restarts, "start_restart", start_restart)
    monkeypatch.setattr(restarts, "_anneal", anneal_and_check)
    return scores


def awkward_problem(rng, family):
    def one_of(*options):
        return options[rng.integers(len(options))]

    n = one_of(rng.integers(1, 9), rng.integers(9, 63), 63, 64, 65, 128, 511, 512, 513, 1024)
    p = one_of(1, 2, 7, 8, 9, 31, 32, 33, 2000 if n < 66 else 16)
    x = rng.random((n, p)) < one_of(0.05, 0.5, 0.5)
    x[:, rng.integers(p)] = one_of(False, True, x[:, 0], ~x[:, 0], rng.random(n) < 0.5)
    y = (x[:, 0] | x[:, -1]) ^ (rng.random(n) < one_of(0, 0.2, 0.5))
    weights = one_of(np.ones(n), rng.integers(0, 3, n), rng.random(n) * (rng.random(n) < 0.8))
    given = {
        "X": x,
        "y": y + one_of(0, 1) * rng.normal(size=n) if family == "linear" else y,
        "family": family,
        "weights": weights * one_of(1, 1, 1e-6, 1e6),
        "max_leaves": one_of(1, 2, 4, 5, 8, MAX_LEAVES),
        "penalty": one_of(0, 0, 1),
        "operators": one_of("both", "both", "and", "or"),
        "min_mass": one_of(0, 0, 1, n // 4, n // 2),
        "temperature": one_of(None, None, (1e9, 1e9)),  # At random, trees grow to their limit.
        "iterations": one_of(1, 30, 3000, 3000),
        "restarts": 2,
        "seed": rng.integers(1000),
    }
    if family != "classification":
        z = rng.normal(size=(n, one_of(1, 2, 12)))
        given["n_trees"] = one_of(1, 1, 2, 3, 4, 6, MAX_TREES)
        given["covariates"] = one_of(None, None, z, 1.0 * (z > 0))
    return given


@pytest.mark.parametrize("family", FAMILIES)
def test_awkward_shapes(checked, family):
    for seed in range(20):
        given = awkward_problem(np.random.default_rng(seed), family)
        with suppress(InputError, EstimationError):
            one, three = (pb.logic_regression(**given, n_jobs=n_jobs) for n_jobs in (1, 3))
            assert (one.trees, one.score) == (three.trees, three.score)
    assert len(checked) > 50
