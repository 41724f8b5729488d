"""`validate` and `validate_risks`: how well models do on patients whose outcomes are known."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybridge.core.errors import EstimationError, InputError
from pybridge.core.method import public_method
from pybridge.core.numbers import numbers
from pybridge.core.tables import name_of, per_row, vectors
from pybridge.core.types import Backend, Data, Floats, Level, Variable
from pybridge.model.cohort_checks.declarations import Accept, Levels, MissingCodes
from pybridge.model.compound import shared_horizon
from pybridge.model.model_set import Models, as_models
from pybridge.sample.cohort import CohortData, Missing, describes_study, read_cohort
from pybridge.sample.follow_up import Competing, check_follow_up, check_horizon, read_follow_up
from pybridge.sample.imputation.account import Imputed
from pybridge.sample.outcome import read_outcome
from pybridge.sample.patients import across_centres
from pybridge.sample.reader import read_samples
from pybridge.sample.sample import Groups, make_sample, read_centres, read_patients, read_weights
from pybridge.validation.characteristics import Characteristics
from pybridge.validation.groups import absences, by_columns, for_imputation, read_subgroups
from pybridge.validation.options import Curve, Harm, Interval, read_settings
from pybridge.validation.result import Validation
from pybridge.validation.study import run_study


@public_method
@describes_study
def validate(
    model: Models,
    data: CohortData,
    outcome: Variable,
    *,
    event: Level | None = None,
    by: Variable | Sequence[Variable] | Data | None = None,
    curve: Curve = "spline",
    thresholds: ArrayLike | None = None,
    harm: Harm = 0.0,
    interval: Interval = "wald",
    val_prob: bool = False,
    level: float = 0.95,
    seed: int | None = 0,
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
) -> Validation:
    """The discrimination, calibration and net benefit of one model, or of several side by side.

    All models are judged on the same rows. Missing predictors are imputed, and the results pooled
    by Rubin's rules. With `time`, survival models are judged at the `horizon`, which defaults to
    their only one.

    Parameters
    ----------
    model : Model, or a list or mapping of them
        The models, which are not refitted. One that gives only scores gets only an AUC.
    data : DataFrame or mapping of columns, or a list of imputed ones
        The patients, one in each row unless `patient` is given.
    outcome : str or array-like
        The binary outcome, or with `time` the status: a column's name, or a value for each row.
    event : str, number or bool, optional
        The value of the outcome that marks the event. Needed unless the outcome is 0/1,
        TRUE/FALSE or yes/no.
    by : str or array-like, or a list of them, optional
        Columns, or terms such as "age >= 65". Each in turn divides the rows into subgroups, which
        get results of their own and are compared. Rows without one are the group "(missing)".
    curve : {"spline", "isotonic", "lowess", "loess"}
        The calibration curve: a logistic fit on a natural cubic spline, an isotonic fit, or one of
        R's two local regressions, which add Emax.
    thresholds : array-like, optional
        The risks at which net benefit is computed. The default is 0.01, 0.02 … 0.99, with finer
        steps at the low end if the observed risk is under 2%.
    harm : float or mapping
        What using a model costs each patient, in true positives; one number, or one for each name.
    interval : {"wald", "profile"}
        The intervals of the calibration intercepts and slope: Wald's, or by profile likelihood.
    val_prob : bool
        Adds the statistics of `rms::val.prob`, Spiegelhalter's z among them.
    level : float
        The confidence level.
    seed : int or None
        The seed of the imputations.
    backend : {"python", "r"}, optional
        Where to compute. The default is the current backend.

    Returns
    -------
    Validation
        The AUC, O:E, calibration intercept and slope, Brier score, R², ICI, calibration curve and
        net benefit, with their intervals. At a horizon, Harrell's and Uno's C take the place of R².

    Notes
    -----
    Imputations are pooled by Rubin's rules, with his degrees of freedom, as in `mice::pool.scalar`.
    A measure that any imputation lacks is NaN.

    - The AUC is pooled on the logit scale, O:E on the log scale, and the scaled Brier score and R²
      on the log of 1 less the value. With few events the AUC's interval is widened to the score
      interval. Other intervals are Wald's, even with `interval="profile"`.
    - The spline is pooled on the log odds, at the risks that every imputation spans. Other curves
      and Emax are averaged, and `val_prob` takes medians.
    - For ICI, E50 and E90, each side of the mean interval grows as a Wald interval would, and the
      lower limit is 0 if it is so in any imputation.
    - The ROC curve, the histogram and the groups by risk show the first imputation.

    With `patient` or `weights`, every variance is a sandwich: the rows' weighted influences are
    summed by patient, and the squares are summed, times G/(G − 1) for G patients. For the fits that
    is `sandwich::vcovCL(type = "HC0")`; for the AUC, G counts each class, which extends DeLong's
    variance. O:E takes the expected events as fixed, unless there are weights. Weights give the
    estimates of repeated rows, whatever their scale, and quantiles repeat each row by its weight
    over the smallest.

    References
    ----------
    Steyerberg EW et al. (2010). Assessing the performance of prediction models: a framework for
    traditional and novel measures. Epidemiology 21:128–138.

    Examples
    --------
    >>> from pybridge import Model
    >>> data = {"age": [30, 40, 50, 60, 70, 80], "died": [0, 0, 1, 0, 1, 1]}
    >>> result = validate(Model({"age": 0.05}, intercept=-2.75), data, "died")
    >>> result.tidy()["estimate"][["auc", "oe_ratio"]].round(3).tolist()
    [0.889, 1.0]
    """
    if outcome is None:
        raise InputError("validate needs an outcome: a column's name, or a value for each row.")
    models = as_models(model)
    names = [str(one.name) for one in models]
    settings = read_settings(names, curve, thresholds, harm, interval, val_prob, level, backend)
    if time is not None:
        horizon = shared_horizon(models, None) if horizon is None else horizon
    cohort = read_cohort(
        data, missing_codes, levels, accept, missing=missing, imputations=imputations, seed=seed,
        cluster=cluster, patient=patient, weights=weights, time=time, horizon=horizon,
        competing=competing, entry=entry,
    )  # fmt: skip
    subgroups = read_subgroups(by_columns(by, cohort.frame))
    samples = read_samples(
        cohort, outcome, event=event, models=models, by=for_imputation(subgroups), backend=backend
    )
    centres = None if cluster is None else _centres(per_row(cohort.frame, cluster, "cluster"))
    result = run_study(samples, models, settings, centres, subgroups)
    result = replace(result, _cohort=Characteristics(cohort.frame, samples.observed, models))
    if not (imputed := samples.imputed):
        return result
    complete = None
    with suppress(EstimationError):  # The complete rows may all be of one class.
        if samples.complete:
            complete = run_study([samples.complete], models, settings)
    others = [one for one in subgroups if not centres or one.name != centres.name]
    lacking = absences(cohort.frame.filter(list(imputed.values)), samples.observed.keep, others)
    notes = (*imputed.notes(), *lacking, *result.notes)
    return replace(result, imputed=imputed, complete=complete, seed=samples.seed, notes=notes)


@public_method
def validate_risks(
    y: ArrayLike,
    risk: ArrayLike | Data | Sequence[Data],
    *,
    event: Level | None = None,
    by: ArrayLike | Data | None = None,
    curve: Curve = "spline",
    thresholds: ArrayLike | None = None,
    harm: Harm = 0.0,
    interval: Interval = "wald",
    val_prob: bool = False,
    level: float = 0.95,
    cluster: ArrayLike | None = None,
    patient: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: float | None = None,
    competing: Competing | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Validation:
    """The discrimination, calibration and net benefit of risks from any source.

    Parameters
    ----------
    y : array-like
        The binary outcome, or with `time` the status: 0 censored, and 1 (or `event`) the event.
    risk : array-like, DataFrame or mapping of columns
        Predicted risks from 0 to 1. Several columns are judged side by side, on the rows that have
        all of them. A list of tables holds the risks in each of several imputed data sets.
    event : str, number or bool, optional
        The value of the outcome that marks the event. Needed unless the outcome is 0/1,
        TRUE/FALSE or yes/no.
    by : array-like, DataFrame or mapping of columns, optional
        Each column in turn divides the rows into subgroups, which get results of their own and are
        compared. Rows without one are the group "(missing)".
    curve : {"spline", "isotonic", "lowess", "loess"}
        The calibration curve: a logistic fit on a natural cubic spline, an isotonic fit, or one of
        R's two local regressions, which add Emax.
    thresholds : array-like, optional
        The risks at which net benefit is computed. The default is 0.01, 0.02 … 0.99, with finer
        steps at the low end if the observed risk is under 2%.
    harm : float or mapping
        What using a model costs each patient, in true positives; one number, or one for each name.
    interval : {"wald", "profile"}
        The intervals of the calibration intercepts and slope: Wald's, or by profile likelihood.
    val_prob : bool
        Adds the statistics of `rms::val.prob`, Spiegelhalter's z among them.
    level : float
        The confidence level.
    cluster, patient, weights : array-like, optional
        Each row's centre, its patient if patients have several rows, and its sampling weight.
    time : array-like, optional
        Each row's follow-up, for the time to an event.
    horizon : float, optional
        The time by which the risks are meant, in the unit of `time`.
    competing : str, number or a list of them, optional
        The statuses that mark competing events.
    accept : bool
        Takes the times as they are, although they look like another unit than the horizon's, and
        an identifier in `patient` for one patient in whichever centre it occurs.
    backend : {"python", "r"}, optional
        Where to compute. The default is the current backend.

    Returns
    -------
    Validation
        The AUC, O:E, calibration intercept and slope, Brier score, R², ICI, calibration curve and
        net benefit, with their intervals. At a horizon, Harrell's and Uno's C take the place of R².

    References
    ----------
    Steyerberg EW et al. (2010). Assessing the performance of prediction models: a framework for
    traditional and novel measures. Epidemiology 21:128–138.

    Examples
    --------
    >>> y, risk = [0, 0, 1, 0, 1], [0.1, 0.2, 0.3, 0.6, 0.8]
    >>> float(validate_risks(y, risk).tidy().loc["brier", "estimate"].round(3))
    0.188
    """
    sets: Any = risk if isinstance(risk, list | tuple) and risk and _is_table(risk[0]) else [risk]
    given = [_risk_columns(one) for one in sets]
    if any(list(one) != list(given[0]) for one in given):
        raise InputError("The imputed tables of risks must all have the same columns.")
    names, subgroups = list(given[0]), by_columns(by)
    settings = read_settings(names, curve, thresholds, harm, interval, val_prob, level, backend)
    roles = {"y": y, "cluster": cluster, "patient": patient, "weights": weights, "time": time}
    roles |= {f"by {name!r}" if len(subgroups) > 1 else "by": v for name, v in subgroups.items()}
    read = [vectors(roles | {repr(name): v for name, v in one.items()}) for one in given]
    status, sites, patients, sampled, times, *labels = read[0][: len(roles)]
    risks = np.array([list(map(_risks, one[len(roles) :], names)) for one in read])
    centres = None if cluster is None else _centres(sites)
    check_follow_up(time, horizon, competing, None)
    if time is None:
        outcome = read_outcome(status, name_of(y, "y"), event)
    else:
        outcome = read_follow_up(
            status, name_of(y, "y"), times, event=event, horizon=horizon, competing=competing
        )
    if patient is not None:
        patients = read_patients(patients)
        if not accept:
            patients = across_centres(patients, name_of(patient, "patient"), centres)
    first = make_sample(
        [],
        outcome,
        weights=None if weights is None else read_weights(sampled),
        centres=centres,
        patients=patients,
        required=zip(names, np.isnan(risks).any(axis=0), strict=True),
    )
    risks = risks[..., first.keep]
    if first.outcome and time is not None:
        check_horizon(first.outcome, bool(accept), expected=lambda: risks[0].mean(axis=1))
    samples = [replace(first, scores=dict(zip(names, one, strict=True))) for one in risks]
    groups = read_subgroups(dict(zip(subgroups, labels, strict=True)))
    result = run_study(samples, [], settings, centres, groups)
    if len(samples) == 1:
        return result
    varies = (risks != risks[0]).any(axis=0)
    counts = dict(zip(names, varies.sum(axis=1).tolist(), strict=True))
    imputed = Imputed(
        len(samples), len(first), int(varies.any(axis=0).sum()), counts, supplied=True
    )
    return replace(result, imputed=imputed)


def _centres(values: Any) -> Groups:
    return read_centres(values, name_of(values, "centre"))


def _is_table(given: Any) -> bool:
    return isinstance(given, Mapping) or hasattr(given, "columns")


def _risk_columns(risk: Any) -> dict[str, Any]:
    pairs = [(name_of(risk, "risk"), risk)]
    if _is_table(risk):
        pairs = list((risk if hasattr(risk, "items") else risk.to_dict()).items())
    given = {str(name): values for name, values in pairs}
    if not given or len(given) < len(pairs):
        raise InputError("risk must have one or more columns, each with a name of its own.")
    return given


def _risks(values: Any, name: str) -> Floats:
    risk = numbers(values, name)
    if (outside := (risk < 0) | (risk > 1)).any():
        row = int(outside.argmax())
        raise InputError(
            f"{name!r} must hold risks from 0 to 1, but is {risk[row]:g} in row {row + 1}. Divide "
            "percentages by 100; for a score that is not a risk, use roc."
        )
    return risk
