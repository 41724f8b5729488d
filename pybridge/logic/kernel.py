"""The computations on arrays, each with its twin in r_reference/logic.R.

They take the fields of `Arrays` and `Settings` as keywords, unchecked. Only x and y are required.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybridge.bridge.twin import Output, Twin
from pybridge.core.types import Floats, Integers
from pybridge.logic.fit import Fit, design, fit_trees, fit_without_trees, loss
from pybridge.logic.importance import importances
from pybridge.logic.problem import Arrays, Settings
from pybridge.logic.simplify import simplify
from pybridge.logic.threads import in_threads
from pybridge.logic.tree import Tree


def as_tokens(trees: Iterable[Tree]) -> list[Integers]:
    return [np.array(tree.tokens(), dtype=np.int64) for tree in trees]


def trees_of(output: Output) -> list[Tree]:
    """The trees that SEARCH returned. Classification has exactly one, which may be constant."""
    return [simplify(Tree.from_tokens(tokens)) for tokens in output.values["trees"]]


def _problem(
    x: NDArray[Any],
    y: Floats,
    weights: Floats | None = None,
    covariates: Floats | None = None,
    n_jobs: int = 1,
    **settings: Any,
) -> tuple[Arrays, Settings, int]:
    if n_jobs == -1:
        from joblib import cpu_count

        n_jobs = cpu_count()
    sample = Arrays(
        x,
        np.asarray(y, dtype=float),
        np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float),
        np.empty((len(y), 0)) if covariates is None else covariates,
    )
    return sample, Settings(**settings), n_jobs


def _values(fit: Fit, sample: Arrays, settings: Settings) -> dict[str, Any]:
    return vars(fit) | {
        "trees": as_tokens(fit.trees),
        "leaves": sum(tree.n_leaves for tree in fit.trees),
        "null_score": fit_without_trees(sample, settings).score,
    }


def _fit(trees: list[Integers], **problem: Any) -> dict[str, Any]:
    sample, settings, _ = _problem(**problem)
    given = [Tree.from_tokens(tokens) for tokens in trees]
    return _values(fit_trees(sample, given, settings), sample, settings)


def _search(**problem: Any) -> dict[str, Any]:
    from pybridge.logic.search import search

    sample, settings, n_jobs = _problem(**problem)
    fit, iterations = search(sample, settings, n_jobs)
    return _values(fit, sample, settings) | {"iterations": iterations}


def _resampled_search(sample: Arrays, settings: Settings) -> Fit:
    """Resampling makes about a hundred searches, so automatic ones are shorter."""
    from pybridge.logic.search import search

    return search(sample, settings, 1, 1.0 if settings.iterations else 0.1)[0]


def _cross_validate(folds: Integers, sizes: Integers, **problem: Any) -> dict[str, Any]:
    """For each fold and size (trees, leaves): the training score and the summed held-out loss."""
    sample, settings, n_jobs = _problem(**problem)

    def scores_of(job: tuple[int, list[int]]) -> tuple[float, float]:
        fold, (n_trees, leaves) = job
        train, test = sample.take(folds != fold), sample.take(folds == fold)
        fit = _resampled_search(train, replace(settings, n_trees=n_trees, max_leaves=leaves))
        eta = design(test, fit.trees) @ fit.coefficients
        if fit.separated:  # One held-out row would otherwise have an unbounded deviance.
            eta = eta.clip(-np.log(2 * len(train.y)), np.log(2 * len(train.y)))
        return fit.score, float(test.weights @ loss(settings.family, test.y, eta))

    jobs = list(product(range(folds.max() + 1), sizes.tolist()))
    scores = np.reshape(
        in_threads(scores_of, jobs, n_jobs, "Cross-validating"), (-1, len(sizes), 2)
    )
    return {"training": scores[:, :, 0], "held_out": scores[:, :, 1]}


def _permute(orders: Integers, **problem: Any) -> dict[str, Any]:
    """The best score with the rows of x in each order, a column of `orders`."""
    sample, settings, n_jobs = _problem(**problem)

    def best_score(order: Integers) -> float:
        return _resampled_search(replace(sample, x=sample.x[order]), settings).score

    scores = in_threads(best_score, orders.T, n_jobs, "Permuting")
    return {"scores": scores, "null_score": fit_without_trees(sample, settings).score}


def _bag(draws: Integers, **problem: Any) -> dict[str, Any]:
    """The best model for each bootstrap sample, a column of `draws`. All their trees are in one
    list, each with its coefficient and the number of its sample."""
    sample, settings, n_jobs = _problem(**problem)

    def best_fit(rows: Integers) -> Fit:
        return _resampled_search(sample.take(rows), settings)

    fits = in_threads(best_fit, draws.T, n_jobs, "Bagging")
    return {
        "trees": as_tokens(tree for fit in fits for tree in fit.trees),
        "slopes": [b for fit in fits for b in fit.coefficients[1 + sample.covariates.shape[1] :]],
        "samples": [number for number, fit in enumerate(fits) for _ in fit.trees],
        "scores": [fit.score for fit in fits],
    }


def _importance(
    draws: Integers, primes: list[Integers], members: Integers, **problem: Any
) -> dict[str, Any]:
    sample, settings, _ = _problem(**problem)
    trees = [Tree.from_tokens(tokens) for tokens in primes]
    return {"importance": importances(sample, settings.family, draws, trees, members).mean(axis=0)}


FIT = Twin(_fit, "logic_fit")
SEARCH = Twin(_search, "logic_search", ("LogicReg",), ("numpy", "numba"))
CROSS_VALIDATE = Twin(_cross_validate, "logic_cross_validate", ("LogicReg",), ("numpy", "numba"))
BAG = Twin(_bag, "logic_bag", ("LogicReg",), ("numpy", "numba"))
IMPORTANCE = Twin(_importance, "logic_importance")
PERMUTE = Twin(_permute, "logic_permute", ("LogicReg",), ("numpy", "numba"))
