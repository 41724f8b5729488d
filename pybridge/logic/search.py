"""The Python search, from arrays to the best fitted model."""

from dataclasses import replace

import numpy as np

from pybridge.logic.fit import Fit, design, fit_trees, fit_without_trees, independent
from pybridge.logic.layout import covariate_patterns
from pybridge.logic.problem import Arrays, Settings
from pybridge.logic.restarts import MAX_WORK, Restarts
from pybridge.logic.tree import Tree
from pybridge.stats.link import expit

# With more cells than EXACT_CELLS, a logistic fit for every move would leave too few moves, and
# with more than MAX_CELLS next to none.
EXACT_CELLS, MAX_CELLS = 8, 5000
# A small problem gets less than MAX_WORK, as more would go on near ties in which spare leaves fit
# noise. These amounts are scaled by the rows, the predictors, the leaves and the cells.
WORK = {"classification": 4.2e3, "linear": 18e3, "logistic": 12e3}


def search(sample: Arrays, settings: Settings, n_jobs: int, effort: float = 1.0) -> tuple[Fit, int]:
    """The best model found, and the number of models scored on the way."""
    best, done, n_cells = fit_without_trees(sample, settings), 0, 1
    if not settings.max_leaves or best.score < _rounding(sample, settings):
        return best, done
    if settings.family == "logistic":
        n_cells = len(covariate_patterns(sample)[0]) * 2 ** (settings.n_trees - 1)
    size = (len(sample.y) + 100) * sample.x.shape[1] ** 0.5 * max(settings.max_leaves / 8, 1) ** 2
    size *= min(max(n_cells / EXACT_CELLS, 1), 16)
    work = min(MAX_WORK * effort, WORK[settings.family] * size)
    if n_cells <= EXACT_CELLS:
        runs = Restarts(sample, settings, n_jobs)
        runs.explore((), work, effort)
        return _better(best, runs.best_trees(), sample, settings), runs.iterations
    for share in (0.4, 0.3, 0.1):
        runs = Restarts(*_linearised(sample, best, settings), n_jobs)
        runs.explore(best.trees, work * share, effort * share)
        best, previous = _better(best, runs.best_trees(), sample, settings), best
        done += runs.iterations
        if best is previous:
            break
    if n_cells <= MAX_CELLS:  # The approximation can rank models wrongly, above all on few rows.
        work = runs.iterations * runs.cost / share if settings.iterations else work
        runs = Restarts(sample, settings, n_jobs)
        if not settings.iterations:
            runs.explore_briefly(best.trees, effort)
        runs.refine(best.trees, 0.2 * work / runs.cost)
        best, done = _better(best, runs.best_trees(), sample, settings), done + runs.iterations
    return best, done


def _better(known: Fit, trees: list[Tree], sample: Arrays, settings: Settings) -> Fit:
    if settings.family != "classification":
        trees = [tree for tree in trees if tree.n_leaves]
        trees = independent(sample, trees) if len(trees) > 1 else trees
        if settings.operators == "both":  # A tree and its negation fit alike.
            trees = [min(tree, ~tree, key=_reading_cost) for tree in trees]
        trees.sort(key=lambda tree: tree.columns)
    if tuple(trees) == known.trees:
        return known
    fit = fit_trees(sample, trees, settings)
    tie = 1e-12 * known.score + _rounding(sample, settings)
    is_shorter = sum(tree.n_leaves for tree in trees) < sum(tree.n_leaves for tree in known.trees)
    return fit if fit.score < known.score + (tie if is_shorter else -tie) else known


def _rounding(sample: Arrays, settings: Settings) -> float:
    """A bound on the score of a perfect fit, which is seldom exactly 0."""
    if settings.family == "linear":
        return 1e-13 * float(np.sqrt(np.mean(sample.weights * sample.y**2)))
    return 1e-12 * float(sample.weights.sum()) if settings.family == "logistic" else 0.0


def _reading_cost(tree: Tree) -> tuple[int, bool]:
    """Trees with fewer negations, and then conjunctions, are easier to read."""
    return sum(leaf.negated for leaf in tree.leaves()), tree.operator == "or"


def _linearised(sample: Arrays, fit: Fit, settings: Settings) -> tuple[Arrays, Settings]:
    """The least squares problem of one Newton step from `fit`. Its sum of squares changes from
    tree to tree nearly as the deviance does."""
    eta = (design(sample, fit.trees) @ fit.coefficients).clip(-7, 7)
    risk = expit(eta)
    variance = risk * (1 - risk)
    residual = (sample.y - risk) / variance
    working = replace(sample, y=eta + residual, weights=sample.weights * variance)
    # A change in the sum of squares, over n times this, is the change in the linear score.
    slope = 2 * float(np.sqrt(np.mean(working.weights * residual**2)))
    linear = replace(settings, family="linear", penalty=settings.penalty / slope)
    if settings.temperature:
        hot, cold = (t / slope / len(eta) for t in settings.temperature)
        linear = replace(linear, temperature=(hot, cold))
    return working, linear
