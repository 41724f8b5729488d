"""Estimating the imputer that a model carries."""

from dataclasses import replace

import numpy as np

from pybridge.core.disclosure import MIN_CELL_SIZE, REASON
from pybridge.core.errors import InputError
from pybridge.core.types import Floats, Level, Mask, Variable
from pybridge.model.cohort_checks.check import check_cohort
from pybridge.model.cohort_checks.declarations import Accept, Levels, MissingCodes
from pybridge.model.imputer import Imputer, pooled_moments
from pybridge.model.model import Model
from pybridge.sample.cohort import CohortData, describes_study, read_cohort
from pybridge.sample.reader import read_samples
from pybridge.sample.samples import Samples

MIN_SHARE_KEPT = 0.8


@describes_study
def add_imputer(
    model: Model,
    data: CohortData,
    outcome: Variable | None = None,
    *,
    event: Level | None = None,
    seed: int | None = 0,
    imputations: int = 20,
    cluster: Variable | None = None,
    patient: Variable | None = None,
    weights: Variable | None = None,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
) -> Model:
    """Give a model an imputer, with which it can predict for patients who lack a value.

    The imputer is the means and covariances of the model's terms. It needs no outcome, holds no
    patient's row, and is saved with the model in a .json file.

    Parameters
    ----------
    model : Model
        The model.
    data : DataFrame, mapping of columns, or imputations
        Patients like those for whom the model will be used. They may lack values too.
    outcome : str or array-like, optional
        Their outcome, which serves only to impute their own missing values.
    event : str, number or bool, optional
        The event's value, unless it is 1, TRUE or yes.
    seed : int or None, default 0
        The seed of those imputations.

    Returns
    -------
    Model
        The same model, whose `predict` takes `impute=True`.

    References
    ----------
    Hoogland J et al. (2020). Handling missing predictor values when validating and applying a
    prediction model to new patients. Statistics in Medicine 39:3591–3607.

    Examples
    --------
    >>> import pybridge as pb
    >>> study = {"age": list(range(40, 80)), "smoker": [0, 1] * 20}
    >>> model = pb.add_imputer(pb.Model({"age": 0.04, "smoker": 1.0}, -3.0), study)
    >>> model.predict({"age": [60], "smoker": [None]}, impute=True).round(2)
    array([0.48])
    """
    if not isinstance(model, Model):
        raise InputError(f"model must be one Model, not {type(model).__name__}.")
    if not model.terms or model.design != model.own_design:
        raise InputError(
            "An imputer serves a model with one equation of terms, and no competing model or "
            "recalibration by group. For another, fill in the data with pb.impute."
        )
    cohort = read_cohort(
        data, missing_codes, levels, accept, imputations=imputations, seed=seed, cluster=cluster,
        patient=patient, weights=weights,
    )  # fmt: skip
    check_cohort(cohort.frame, [model])
    samples = read_samples(cohort, outcome, event=event, design=model.design)
    kept = samples.take(_ordinary_rows(samples))
    mean, covariance = pooled_moments((sample.x for sample in kept), kept.observed.weights)
    imputer = Imputer.read({"terms": model.terms, "mean": mean, "covariance": covariance})
    return model._in_both_forms(
        lambda one: replace(one, imputer=imputer.of_terms(one.terms, one.own_design.zeros))
    )


def _ordinary_rows(samples: Samples) -> Mask:
    """The rows whose values the moments cannot give away.

    The covariances with a level that one patient has are that patient's row. Whenever some sum of
    terms picks out k patients, each has a leverage of at least 1 / k, and so is left out.
    """
    keep, count = np.ones(len(samples.observed), dtype=bool), -1
    while count != (count := int(keep.sum())):
        for sample in samples:
            keep[keep] = _leverages(sample.x[keep]) < 1 / (MIN_CELL_SIZE - 1) - 1e-6
            if keep.sum() < max(MIN_SHARE_KEPT * len(keep), MIN_CELL_SIZE):
                raise InputError(
                    f"{REASON}, and the covariances of {sample.x.shape[1]} terms in {len(keep):,} "
                    "rows would describe single patients. Estimate the imputer from more rows."
                )
    return keep


def _leverages(x: Floats) -> Floats:
    spread = np.ptp(x, axis=0)
    z = (x - x.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    inverse = np.linalg.pinv(z.T @ z, 1e-12, hermitian=True)
    return 1 / len(x) + ((z @ inverse) * z).sum(axis=1)
