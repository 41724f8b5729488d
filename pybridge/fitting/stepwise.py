"""Backward elimination by AIC on arrays, along the path of R's `step`.

`step` refits every candidate at every stage. Here a candidate is refitted only if a lower bound on
its AIC leaves it a chance, which gives the same path from one or two fits a stage.
"""

import numpy as np

from pybridge.core.progress import track
from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.family import NO_ESTIMATE, Family, Refit, Solution
from pybridge.fitting.regression import fit_regression
from pybridge.fitting.scaling import standardize


def fit_stepwise(
    x: Floats, family: Family, groups: Integers | None = None, within: Mask | None = None
) -> Solution:
    """Columns with the same number (from 0) in `groups` leave together, as a factor's levels do.
    Where `within[a, b]`, group a is part of the interaction b and stays as long as b does."""
    full = fit_regression(x, family)
    if not full["exists"]:
        return NO_ESTIMATE
    rows, scaling = standardize(x, family.weights)
    group = np.append(-1, np.arange(x.shape[1]) if groups is None else groups)
    terms = np.flatnonzero(np.append(True, ~full["aliased"]))
    start = scaling.apply(full["coef"])
    fit = family.refit(rows, terms, start[terms])
    assert fit is not None
    held = not family.has_intercept
    removed, aic = [], [fit.deviance + 2 * (len(terms) - held)]
    for _ in track(range(len(terms)), len(terms), "Eliminating terms"):
        if not (best := _best_removal(family, rows, terms, group[terms], within, fit)):
            break
        leaving, fit = best
        terms = terms[group[terms] != leaving]
        removed.append(leaving)
        aic.append(fit.deviance + 2 * (len(terms) - held))
    final = fit_regression(x[:, terms[1:] - 1], family)
    coef, se = np.zeros(len(group)), np.full(len(group), np.nan)
    coef[terms], se[terms] = final["coef"], final["se"]
    kept = np.isin(np.arange(1, len(group)), terms)
    path = {"kept": kept, "removed": np.array(removed, dtype=np.int64), "aic": np.array(aic)}
    return full | {"coef": coef, "se": se, "deviance": final["deviance"]} | path


def _best_removal(
    family: Family, rows: Floats, terms: Integers, group: Integers, within: Mask | None, fit: Refit
) -> tuple[int, Refit] | None:
    """The group whose removal lowers the AIC most, and the fit without it; None if none does."""
    present = np.unique(group[1:])
    if within is not None:
        present = present[~within[np.ix_(present, present)].any(axis=1)]
    member = present[:, None] == group
    sizes = member.sum(axis=1)
    moves, wald = _removal_steps(fit, member, sizes)
    steps = np.zeros((len(moves), len(rows)))
    steps[:, terms] = moves
    # A fit that needed the general solver is too ill-conditioned for the bound.
    least = family.least_rise(rows, steps, wald) if fit.is_plain else np.zeros(len(wald))
    bounds = least - 2 * sizes
    best, lowest = None, 0.0
    for k in np.argsort(bounds, kind="stable"):
        if bounds[k] > lowest:
            break
        stays = ~member[k]
        smaller = family.refit(rows, terms[stays], (fit.coef + moves[k])[stays])
        assert smaller is not None  # If a model's estimate exists, so does a submodel's.
        change = smaller.deviance - fit.deviance - 2 * sizes[k]
        tied = best is not None and abs(change - lowest) < 1e-9
        if present[k] < best[0] if best and tied else change < lowest:
            best, lowest = (int(present[k]), smaller), change
    return best


def _removal_steps(fit: Refit, member: Mask, sizes: Integers) -> tuple[Floats, Floats]:
    """For each group, the Newton step that takes its coefficients to 0, and its Wald statistic."""
    covariance = fit.covariance
    multipliers = np.zeros(member.shape)  # No group holds the intercept, whose variance may be 0.
    multipliers[:, 1:] = member[:, 1:] * (fit.coef[1:] / covariance.diagonal()[1:])
    for k in np.flatnonzero(sizes > 1):
        own = member[k]
        multipliers[k, own] = np.linalg.solve(covariance[np.ix_(own, own)], fit.coef[own])
    return -multipliers @ covariance, multipliers @ fit.coef
