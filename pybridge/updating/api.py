"""`update`, `aggregate` and `redevelop`: their options, and the way of fitting that each picks."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.method import public_method
from pybridge.core.options import one_of, resolve_seed
from pybridge.core.tables import per_row
from pybridge.core.types import Backend, Floats, Level, Variable
from pybridge.fitting.options import Options
from pybridge.fitting.predictors import (
    numbered,
)
from pybridge.fitting.strategies import (
    BASELINE,
    AggregateMethod,
    RedevelopMethod,
    Strategy,
    UpdateMethod,
    methods_of,
)
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
)
from pybridge.model.model_set import Models, as_models
from pybridge.sample.cohort import CohortData, Missing, describes_study, read_cohort
from pybridge.sample.follow_up import Competing
from pybridge.synthesis.result import Synthesis
from pybridge.updating.aggregation import (
    pooled_aggregation,
    pooled_without_outcomes,
    weighted_aggregation,
)
from pybridge.updating.local_study import LocalStudy
from pybridge.updating.one_model import update_risks, update_terms
from pybridge.updating.redevelopment import new_model
from pybridge.updating.result import Aggregation, Redevelopment, Update
from pybridge.updating.second_stage import takes_second_stage


@public_method
@describes_study
def update(
    model: Models,
    data: CohortData,
    outcome: Variable,
    method: UpdateMethod = "recalibrate",
    *,
    add: Sequence[str] | None = None,
    seed: int | None = 0,
    event: Level | None = None,
    missing: Missing = "impute",
    imputations: int = 20,
    cluster: Variable | None = None,
    patient: Variable | None = None,
    weights: Variable | None = None,
    time: Variable | None = None,
    horizon: float | None = None,
    competing: Competing | None = None,
    entry: Variable | None = None,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Update:
    """Fit part of one published model to local outcomes.

    Parameters
    ----------
    model : Model
        The published model. It needs no intercept.
    data : DataFrame or dict
        The local patients, one to a row.
    outcome : str or array_like
        The column of the yes/no outcome (with `time`, of the status), or its value in each row.
    method : {"intercept", "baseline", "recalibrate", "refit", "extend", "closed_test"}
        What to estimate afresh: the intercept or the baseline hazard (either word serves for both);
        that and an overall slope; every coefficient; or the intercept, the slope and the terms of
        `add`. The closed test takes the least of no update, "intercept", "recalibrate" and "refit"
        that the data do not reject.
    add : list of str, optional
        For "extend", the new predictors: columns, or terms such as `log(crp)`.
    seed : int or None
        The seed of imputations. None draws a fresh one, which the result records.
    event : str or number, optional
        The value that marks the event, unless the outcome is 0/1, TRUE/FALSE or yes/no.
    backend : {"python", "r"}, optional
        Where to compute. The default is that of `use_backend`, else Python.

    Returns
    -------
    Update
        The updated `model`, and the `parameters` that were fitted.

    References
    ----------
    Steyerberg's methods of updating, as the R package predRupdate defines them.

    Vergouwe Y, Nieboer D, Oostenbrink R, et al. (2017). A closed testing procedure to select an
    appropriate method for updating prediction models. Statistics in Medicine.

    Examples
    --------
    >>> import pybridge as pb
    >>> data = {"age": [30, 40, 50, 60, 70, 80], "died": [0, 0, 1, 0, 1, 1]}
    >>> round(pb.update(pb.Model({"age": 0.05}), data, "died", "intercept").model.intercept, 3)
    -2.75
    """
    strategy, new = _strategy("update", method), _new_predictors(add, method, "extend")
    if method == "extend" and not new:
        raise InputError("method='extend' needs new predictors. Name them with add= (--add).")
    cohort = read_cohort(
        data, missing_codes, levels, accept, missing=missing, imputations=imputations, seed=seed,
        cluster=cluster, patient=patient, weights=weights, time=time, horizon=horizon,
        competing=competing, entry=entry,
    )  # fmt: skip
    if len(given := as_models(model)) > 1:
        raise InputError(
            f"update takes one model, not {listing(m.name for m in given)}. Choose one "
            "(--model NAME on the command line), or combine them with aggregate."
        )
    study = LocalStudy(given, cohort, outcome, event, backend)
    keeps_terms = strategy.inputs != "own_terms" and not new
    if cohort.is_timed and keeps_terms and takes_second_stage(given[0]):
        return update_risks(strategy, study)
    return update_terms(strategy, study, new)


@public_method
@describes_study
def aggregate(
    models: Models,
    data: CohortData,
    outcome: Variable | None,
    method: AggregateMethod = "stacked",
    *,
    add: Sequence[str] | None = None,
    nonnegative: bool = True,
    n_components: int | Literal["aic", "cv"] | None = None,
    p_stop: float | None = None,
    sparse: bool = False,
    folds: int | Variable = 10,
    seed: int | None = 0,
    event: Level | None = None,
    missing: Missing = "impute",
    imputations: int = 20,
    cluster: Variable | None = None,
    patient: Variable | None = None,
    weights: Variable | None = None,
    time: Variable | None = None,
    horizon: float | None = None,
    competing: Competing | None = None,
    entry: Variable | None = None,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Aggregation | Synthesis:
    """Combine published models into one, with the help of local outcomes.

    Parameters
    ----------
    models : list or dict of Model
        The published models. They need no intercepts.
    data : DataFrame or dict
        The local patients, one to a row.
    outcome : str or array_like
        The column of the yes/no outcome (with `time`, of the status), or its value in each row.
        For "pooled" it may be None, or missing in every row: the result is then `synthesize`'s.
    method : {"stacked", "pooled", "pca", "pls"}
        "pooled" takes the synthesis of the models as a prior, and lets the outcomes move each
        coefficient, which suits any sample size. The others regress the outcomes on
        the models' linear predictors, or on their principal or partial least squares components.
    add : list of str, optional
        For "pooled", new predictors: columns, or terms such as `log(crp)`.
    nonnegative : bool
        Whether stacking keeps every weight at 0 or above.
    n_components : int, "aic" or "cv", optional
        How many components to use, or how to choose their number. The default is "aic".
    p_stop : float, optional
        PLS stops adding components once no column has a p-value under this.
    sparse : bool
        Whether a PLS component gives no weight to columns that are not significant.
    folds : int, str or array_like
        For cross-validation: a number of folds, a column of fold labels, or a label for each row.
    seed : int or None
        The seed of folds and imputations. None draws a fresh one, which the result records.
    event : str or number, optional
        The value that marks the event, unless the outcome is 0/1, TRUE/FALSE or yes/no.
    backend : {"python", "r"}, optional
        Where to compute. The default is that of `use_backend`, else Python.

    Returns
    -------
    Aggregation or Synthesis
        The combined `model`, on the original terms, and the `weights` of the published ones. It is
        a `Synthesis` only for "pooled" with no outcomes.

    Notes
    -----
    Stacking maximises the likelihood of γ₀ + Σγₘηₘ, where ηₘ is model m's linear predictor with its
    intercept. The weights need not sum to 1. PCA regresses the outcome on the first h principal
    components of the ηₘ, centred but not scaled.

    PLS, as in plsRglm, standardises the columns. For component h, aⱼ is the slope of column j in a
    logistic fit beside the earlier components, and the component is the columns times a/‖a‖. The
    columns are then replaced by their residuals on it. `sparse` sets `p_stop` to 0.05 unless you
    do. The AIC of PCA and PLS is the deviance + 2(h + 1), with h ≥ 1, and "cv" minimises the
    held-out deviance. The paper does not say how it chose h.

    "pooled" is ours. On standardised terms, the slopes have the prior N(ρm, C + h²(W + diag m²) +
    τ²I). m is the synthesis, and C its covariance plus half the variance between its studies. W is
    the mean outer product of the models' slopes, each scaled to a score as wide as m's; points
    alone start from a score with an SD of 1. Intercepts are free. A new predictor adds a variance
    of ν² along what the other terms leave of it. The posterior is averaged over ρ ∈ {1, ¾, ½, 0}, h
    ∈ {0.1, 0.25, 0.6}, τ ∈ {2⁻⁶, …, 2²} and ν ∈ {0.1, 0.3, 1}. Each step of ρ halves its prior
    odds, and given ρ a cell's are (hτ)^−ρ/(1 + 2τ). The likelihood is replaced by its quadratic
    expansion at the mode under the prior that a first such pass favours. With `patient` or
    `weights` it counts for less, by the design effect. Its `tidy()` has posterior means and
    intervals, which rest on the published models too; with `cluster` the intercept has none. Its
    `weights` are those of the nearest weighted sum of the models.

    References
    ----------
    Martin GP, Mamas MA, Peek N, Buchan I, Sperrin M (2017). Clinical prediction in defined
    populations: a simulation study investigating when and how to aggregate existing models.

    Examples
    --------
    >>> import pybridge as pb
    >>> data = {"age": [30, 40, 50, 60, 70, 80], "bmi": [30, 22, 24, 31, 23, 29]}
    >>> models = {"A": pb.Model({"age": 0.05}, -3.0), "B": pb.Model({"bmi": 0.1}, -3.0)}
    >>> pb.aggregate(models, data, [0, 1, 0, 0, 1, 1]).weights.round(2).to_dict()
    {'A': 1.35, 'B': 0.0}
    """
    strategy, seed = _strategy("aggregate", method), resolve_seed(seed)
    cohort = read_cohort(
        data, missing_codes, levels, accept, missing=missing, imputations=imputations, seed=seed,
        cluster=cluster, patient=patient, weights=weights, time=time, horizon=horizon,
        competing=competing, entry=entry,
    )  # fmt: skip
    options = Options(
        seed, folds, nonnegative, n_components=n_components, p_stop=p_stop, sparse=sparse or None
    )
    options.warn_of_unused(strategy)
    given, new = as_models(models), _new_predictors(add, method, "pooled")
    if method == "pooled" and (
        outcome is None or pd.isna(per_row(cohort.frame, outcome, "outcome")).all()
    ):
        return pooled_without_outcomes(given, cohort, new, backend)
    if outcome is None:
        raise InputError(f"method={method!r} needs outcomes. Without them, use synthesize.")
    study = LocalStudy(given, cohort, outcome, event, backend)
    if method == "pooled":
        return pooled_aggregation(strategy, study, new)
    return weighted_aggregation(strategy, study, options)


@public_method
@describes_study
def redevelop(
    data: CohortData | Floats,
    outcome: Variable,
    predictors: Sequence[str] | None = None,
    method: RedevelopMethod = "ridge",
    *,
    penalty: float | Literal["min", "1se"] = "min",
    l1_ratio: float | None = None,
    n_components: int | Literal["aic", "cv"] | None = None,
    p_stop: float | None = None,
    sparse: bool = False,
    folds: int | Variable = 10,
    seed: int | None = 0,
    event: Level | None = None,
    missing: Missing = "impute",
    imputations: int = 20,
    cluster: Variable | None = None,
    patient: Variable | None = None,
    weights: Variable | None = None,
    time: Variable | None = None,
    horizon: float | None = None,
    competing: Competing | None = None,
    entry: Variable | None = None,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Redevelopment:
    """Develop a new logistic, Cox or Fine–Gray model from local data alone.

    Parameters
    ----------
    data : DataFrame, dict or ndarray
        The local patients, one to a row. The columns of an array are called x1, x2, and so on.
    outcome : str or array_like
        The column of the yes/no outcome (with `time`, of the status), or its value in each row.
    predictors : list of str, optional
        Columns or terms, such as `log(crp)` or `factor(race)`. The default is every other column
        but identifiers; one that gives the outcome away is then refused.
    method : {"ridge", "lasso", "elastic_net", "full", "aic", "pls"}
        A penalised fit as by `cv.glmnet`, maximum likelihood, backward elimination as by R's
        `step`, or partial least squares.
    penalty : float, "min" or "1se"
        The penalty λ, or the rule by which cross-validation chooses it.
    l1_ratio : float, optional
        The elastic net's share of the lasso penalty, which is glmnet's α. The default is 0.5.
    n_components : int, "aic" or "cv", optional
        How many components to use, or how to choose their number. The default is "aic".
    p_stop : float, optional
        PLS stops adding components once no column has a p-value under this.
    sparse : bool
        Whether a PLS component gives no weight to columns that are not significant.
    folds : int, str or array_like
        For cross-validation: a number of folds, a column of fold labels, or a label for each row.
    seed : int or None
        The seed of folds and imputations. None draws a fresh one, which the result records.
    event : str or number, optional
        The value that marks the event, unless the outcome is 0/1, TRUE/FALSE or yes/no.
    backend : {"python", "r"}, optional
        Where to compute. The default is that of `use_backend`, else Python.

    Returns
    -------
    Redevelopment
        The new `model`, and the `path` by which it was chosen.

    Notes
    -----
    Penalised fits, as in glmnet, minimise D/(2n) + λΣ[α|b| + (1 − α)b²/2], where D is the deviance
    and b the coefficient of a term z scaled by its population SD. The 100 penalties fall
    geometrically from max |zᵀ(y − ȳ)|/(n·max(α, 0.001)) to 10⁻⁴ of that (10⁻² with more terms than
    rows), and end once the share of deviance explained grows by under 10⁻⁵ or passes 0.999. Each
    fold has its own sequence, interpolated linearly to that of all rows. While the least held-out
    deviance is the last, and fell by 10⁻⁶ over the last five, the sequence goes on by eight values,
    down to a tenth, at most four times. A survival model's held-out deviance is that of all rows
    less that of the training rows, with Breslow's ties.

    Backward elimination removes the term that lowers D + 2k most, until none does. The levels of a
    category, and the columns of a spline, leave together, and a term stays while an interaction
    with it does. Only candidates that can win are refitted: if the Newton step that sets a term to
    0 has the Wald statistic W and changes no log odds by more than m, removing the term raises D by
    at least 2W(m − 1 + exp(−m))/m².

    Separation is proved from a Newton step that changes each row's log odds of its own class by Δ.
    If every Δ < 1 the estimate exists, and if no Δ is negative the data are separated. Classes that
    overlap by less than 10⁻¹⁰ of a term's range count as separated.

    References
    ----------
    Martin GP, Mamas MA, Peek N, Buchan I, Sperrin M (2017). Clinical prediction in defined
    populations: a simulation study investigating when and how to aggregate existing models.

    Examples
    --------
    >>> import pybridge as pb
    >>> data = {"age": [30, 40, 50, 60, 70, 80], "died": [0, 0, 1, 0, 1, 1]}
    >>> pb.redevelop(data, "died", penalty=0.1).model.coef.round(3).to_dict()
    {'age': 0.063}
    """
    strategy, rule = _strategy("redevelop", method), None if penalty == "min" else penalty
    seed = resolve_seed(seed)
    options = Options(seed, folds, True, rule, l1_ratio, n_components, p_stop, sparse or None)
    options.warn_of_unused(strategy)
    _refuse_formula(predictors)
    table: Any = numbered(data) if isinstance(data, np.ndarray) and data.ndim == 2 else data
    cohort = read_cohort(
        table, missing_codes, levels, accept, missing=missing, imputations=imputations, seed=seed,
        cluster=cluster, patient=patient, weights=weights, time=time, horizon=horizon,
        competing=competing, entry=entry,
    )  # fmt: skip
    return new_model(strategy, cohort, outcome, event, predictors, options, backend)


def _new_predictors(add: Sequence[str] | None, method: str, with_add: str) -> list[str]:
    _refuse_formula(add)
    names = [] if add is None else [add] if isinstance(add, str) else list(map(str, add))
    if names and method != with_add:
        raise InputError(f"method={method!r} takes no new predictors. For add=, use {with_add!r}.")
    return names


def _refuse_formula(terms: Sequence[str] | None) -> None:
    """One text is one term, so the right side of R's formula would be fitted as a single sum."""
    if isinstance(terms, str) and re.search(r"~| \+ |\w\+\w", re.sub(r"\(.*?\)|`.*?`", "_", terms)):
        raise InputError(
            f"{terms!r} looks like a formula. Give a list of terms, as in ['age', 'sbp'], or "
            "['I(age + sbp)'] for their sum."
        )


def _strategy(verb: str, method: str) -> Strategy:
    methods = methods_of(verb) | ({BASELINE.name: BASELINE} if verb == "update" else {})
    return methods[one_of("method", method, methods)]
