"""Isotonic regression, whose level sets group patients along a trend."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from pybridge.bridge.twin import Output, Twin
from pybridge.core.errors import InputError
from pybridge.core.method import public_method
from pybridge.core.options import fraction, one_of, resolve_seed, whole_number
from pybridge.core.types import Backend, Level
from pybridge.isotonic_groups.codes import without_codes
from pybridge.isotonic_groups.families import Distribution
from pybridge.isotonic_groups.kernel import fit_groups
from pybridge.isotonic_groups.observations import (
    MAX_TRIALS,
    Observations,
    read_observations,
)
from pybridge.isotonic_groups.partition import MAX_CUTS
from pybridge.isotonic_groups.result import IsotonicFit
from pybridge.isotonic_groups.trend import Method
from pybridge.model.cohort_checks.declarations import (
    Accept,
    MissingCodes,
    describes_declarations,
)
from pybridge.sample.folds import draw_folds

MaxGroups = int | Literal["cv"] | None
MAX_GROUPS, MAX_CV_GROUPS, FOLDS = 100, 10, 10
# Fewer rows of counts than this are a summary table, whose events are split among the folds.
TABLE_ROWS = 50
_GROUPS = Twin(fit_groups, "isotonic_groups", ("isotone",), ("numpy", "scipy"))


@public_method
@describes_declarations
def isotonic(
    x: ArrayLike,
    y: ArrayLike,
    family: Distribution | None = None,
    weights: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    increasing: bool | Literal["auto"] = True,
    *,
    trials: ArrayLike | None = None,
    variances: ArrayLike | Mapping[Level, float] | None = None,
    event: Level | None = None,
    order: Sequence[Level] | None = None,
    min_size: int | None = None,
    max_groups: MaxGroups = None,
    level: float = 0.95,
    test: Method | None = None,
    seed: int | None = 0,
    missing_codes: MissingCodes | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> IsotonicFit:
    """Fit a monotone step function of `x`, whose steps group the patients.

    The fit is the weighted pool-adjacent-violators solution, which is the maximum likelihood
    estimate in all three families. Rows with the same x share one fitted value, and rows with a
    missing value are left out.

    Parameters
    ----------
    x : array-like
        The ordered covariate: numbers, an ordered Categorical, or labels with their `order`.
    y : array-like
        The outcome. For "normal", measurements. For "binomial", 0/1 values, events with `trials`,
        or shares with the trials as `weights`. For "poisson", counts.
    family : {"normal", "binomial", "poisson"}, optional
        The distribution of `y`. The fit is a mean, a share or a rate. By default "binomial" for a
        binary outcome or with `trials`, "poisson" with an `exposure` or for 40 or more whole
        numbers that start at 0, and otherwise "normal".
    weights : array-like, optional
        For "normal", inverse relative variances. For counts, how many rows each row stands for.
    exposure : array-like, optional
        The time at risk of each count. For "binomial" it means the same as `trials`.
    increasing : bool or "auto", default True
        The direction of the trend. With "auto" the data choose it, and the tests and intervals
        allow for that choice. The result says so if the data go the other way, or both ways.
    trials : array-like, optional
        The number of trials in each row, for "binomial".
    variances : array-like or dict, optional
        The known variance of each measurement, by row or by level of `x`.
    event : str, number or bool, optional
        The value of a binary `y` that marks the event, unless it is 0/1, TRUE/FALSE or yes/no.
    order : sequence, optional
        The levels of a categorical `x`, from first to last.
    min_size : int, optional
        The minimum number of rows (for "binomial", trials) in a group.
    max_groups : int or "cv", optional
        The maximum number of groups, or "cv" to choose it by 10-fold cross-validation.
    level : float, default 0.95
        The simultaneous confidence level of the groups' intervals.
    test : {"auto", "lrt", "permutation"}, optional
        Add this test of trend to the result; see `IsotonicFit.test`.
    seed : int or None, default 0
        The seed of the folds and of the test. None draws one, which the result records.
    backend : {"python", "r"}, optional
        Where to compute. By default, the backend that `use_backend` or PYBRIDGE_BACKEND sets, or
        else Python.

    Returns
    -------
    IsotonicFit
        The groups with their intervals, and the fitted value of each row.

    Notes
    -----
    A level j of x has the total Sⱼ (Σwy, or the events) and the weight Wⱼ (Σw, the trials or the
    exposure). The fit minimises ΣWⱼ(Sⱼ/Wⱼ − μⱼ)² over monotone μ. For fewer groups, dynamic
    programming finds the partition with strictly monotone means and the least deviance. "cv" takes
    the fewest groups, from 1 to 10, whose held-out squared error is within a standard error of the
    least; a table of counts with under 50 rows has its events dealt out among the folds.

    Intervals are Student's, Clopper and Pearson's or Garwood's, at the level 1 − α/M. For K groups
    on m levels, M is K; times 2(1 + ln m) if steps were merged; times 2 if the data chose the
    direction; and at most m(m + 1)/2. The variance is the greater of the pooled one and the group's
    own, and each cut that the data placed costs half a degree of freedom (Meyer and Woodroofe
    2000). If Pearson's statistic is 3.5 standard errors too high, counts are divided by the
    dispersion.

    For lack of fit, the rows are cut into K = 1.2∛n bins of similar weight, within 3 to 20, where n
    counts rows or the rarer events. The deviance D of the bins about their monotone fit, in the
    better direction and scaled by the dispersion within bins, has p = ΣP(l)·Pr(χ²ₖ₋ₗ ≥ D), with
    P(l) as in `IsotonicFit.test`, and F for χ² if the dispersion is estimated. It is named if p <
    0.025, and the other direction if its trend in the bins has a two-sided p < 0.05.

    References
    ----------
    Robertson T, Wright FT, Dykstra RL (1988). Order Restricted Statistical Inference. Wiley.

    Examples
    --------
    >>> isotonic([1, 2, 3, 4], [1.0, 3.0, 2.0, 6.0]).fitted
    array([1. , 2.5, 2.5, 6. ])
    """
    direction, seed = _direction(increasing), resolve_seed(seed)
    extras = {"weights": weights, "exposure": exposure, "trials": trials, "variances": variances}
    x, y = without_codes(x, y, trials is not None or exposure is not None, missing_codes, accept)
    data = read_observations(x, y, family, order, event, **extras)
    group_limit, cross_validated = check_max_groups(max_groups), max_groups == "cv"
    output = _GROUPS(
        backend,
        **{name: getattr(data, name) for name in ("x", "total", "weight", "family", "dispersion")},
        direction=direction,
        level=fraction("level", level),
        min_size=_check_min_size(min_size, data),
        max_groups=group_limit,
        pieces=_rows_by_fold(data, np.random.default_rng(seed)) if cross_validated else None,
    )
    fit = IsotonicFit(
        provenance=output.provenance,
        rows=data.rows,
        seed=seed if cross_validated else None,
        notes=_notes(data, output, level),
        data=data,
        output=_on_given_scale(output, data.origin, data.unit),
        direction=direction,
        level=level,
    )
    if test is None:
        return fit
    trend = fit.test(test, seed=seed)
    used_seed = fit.seed if trend.seed is None else seed
    return replace(fit, trend=trend, seed=used_seed, notes=fit.notes + trend.notes)


def check_max_groups(max_groups: Any) -> int:
    """The maximum number of groups to consider, or 0 for any number."""
    if isinstance(max_groups, str):
        one_of("max_groups", max_groups, ["cv"])
        return MAX_CV_GROUPS
    return 0 if max_groups is None else whole_number("max_groups", max_groups, most=MAX_GROUPS)


def _direction(increasing: Any) -> int:
    if isinstance(increasing, bool | np.bool_):
        return 1 if increasing else -1
    if isinstance(increasing, str) and increasing == "auto":
        return 0
    raise InputError(f"increasing must be True, False or 'auto', not {increasing!r}.")


def _on_given_scale(output: Output, origin: float, unit: float) -> Output:
    if (origin, unit) == (0, 1):
        return output
    with np.errstate(over="ignore"):  # A sum or a variance can be beyond the range of floats.
        values = {k: origin + unit * output[k] for k in ("fitted", "estimate", "lower", "upper")}
        values["total"] = origin * output["weight"] + unit * output["total"]
        squares = {"dispersion", "cv_error", "cv_se"} & output.values.keys()
        values |= {k: output[k] * unit * unit for k in squares}
    return Output({**output.values, **values}, output.provenance)


def _check_min_size(min_size: int | None, data: Observations) -> int:
    if min_size is None:
        return 0
    available = data.weight.sum() if data.family == "binomial" else len(data.x)
    if whole_number("min_size", min_size) > available:
        raise InputError(f"min_size is {min_size}, but the data hold only {available:g}. Lower it.")
    return int(min_size)


def _rows_by_fold(data: Observations, rng: np.random.Generator) -> dict[str, Any]:
    """The rows, or the parts of a summary table's rows, in order of x and with their folds."""
    x, total, weight = data.in_order()
    is_binomial = data.family == "binomial"
    if data.are_counts and len(x) < TABLE_ROWS and not (is_binomial and (weight == 1).all()):
        total, weight = _split_events(total, weight, is_binomial, rng)
        x, fold = np.repeat(x, FOLDS), np.tile(np.arange(FOLDS), len(x))
        size = weight if is_binomial else np.full(len(x), 1 / FOLDS)
    elif len(x) < 4:
        raise InputError(f"max_groups='cv' needs 4 rows or more, not {len(x)}. Give a number.")
    else:
        fold = draw_folds(len(x), min(FOLDS, len(x)), rng)
        size = weight if is_binomial else np.ones(len(x))
    pieces = {"x": x, "total": total, "weight": weight, "size": size, "fold": fold}
    return {name: values[weight > 0] for name, values in pieces.items()}


def _split_events(
    events: Any, at_risk: Any, is_binomial: bool, rng: np.random.Generator
) -> tuple[Any, Any]:
    """Split each row's trials or exposure evenly among the folds, and its events at random."""
    events = np.rint(events).astype(np.int64)
    if not is_binomial:
        split = rng.multinomial(events, np.full(FOLDS, 1 / FOLDS))
        return split.ravel().astype(float), np.repeat(at_risk / FOLDS, FOLDS)
    if at_risk.sum() >= MAX_TRIALS:
        raise InputError("A billion trials or more cannot be cross-validated. Give max_groups=k.")
    cumulative = np.concatenate([[0], np.cumsum(np.rint(at_risk).astype(np.int64))])
    trials = np.diff((cumulative[:, None] + np.arange(FOLDS)[::-1]) // FOLDS, axis=0)
    split = np.array(list(map(rng.multivariate_hypergeometric, trials, events)))
    return split.ravel().astype(float), trials.ravel().astype(float)


def _notes(data: Observations, output: Output, level: float) -> tuple[str, ...]:
    notes = [
        f"The intervals hold together with {100 * level:.4g}% confidence, allowing for the data "
        "having chosen the groups."
    ]
    if np.isnan(output["lower"]).any():
        notes = ["There are no intervals: too little scatter is left to estimate the variance."]
    if data.family != "normal" and (dispersion := output.number("dispersion")) != 1:
        notes.append(
            f"The rows vary {dispersion:,.1f} times as much as {data.family} counts would, and the "
            "intervals are widened to match."
        )
    elif data.family != "normal" and not data.are_counts:
        notes.append(
            "The weighted events or trials are not whole numbers. Intervals and tests read them "
            "as counts all the same, and do not hold for sampling weights or for rates."
        )
    if not output.number("exhaustive"):
        notes.append(f"The groups are the best among some {MAX_CUTS} cut points, not among all.")
    if len(data.weightless):
        notes.append(f"Rows without weight do not affect the fit: {len(data.weightless):,}.")
    return tuple(notes)
