"""`synthesize`: read the sample, fit on either backend, and present the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Output
from pybridge.core.errors import EstimationError, InputError, warn
from pybridge.core.method import public_method
from pybridge.core.options import fraction, one_of
from pybridge.core.types import Backend
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
)
from pybridge.model.model import Model
from pybridge.model.model_set import Models, ModelSet, align, as_models, model_on
from pybridge.model.target import shared_target
from pybridge.model.withheld_levels import common_levels, terms_of_rare_levels, withhold_levels
from pybridge.sample.cohort import Cohort, CohortData, Missing, describes_study, read_cohort
from pybridge.sample.imputation.completed import Completed
from pybridge.sample.reader import read_samples, with_codings
from pybridge.sample.sample import Sample
from pybridge.synthesis.effects import contrasts
from pybridge.synthesis.kernel import DELTAS, METHODS, Delta, Method, synthesis, twin
from pybridge.synthesis.local import Local
from pybridge.synthesis.points import convert_points
from pybridge.synthesis.pooled import MIN_WITHIN
from pybridge.synthesis.result import Synthesis
from pybridge.synthesis.selection import MissingTerms, Selection, named, require_summaries, select
from pybridge.synthesis.shift import LARGE_SHIFT, Shift

MAX_TERMS = 1000
# Only the moments of the imputed rows are used, and this many rows fix them closely enough.
STACKED_ROWS = 100_000
# Beyond these sizes the squares of values, or the odds, lose all precision.
MAX_VALUE, MAX_LOG_ODDS_PER_SD = 1e100, 1e3


class Settings(NamedTuple):
    """The options of `synthesize` that do not describe the cohort."""

    method: str = "pooled"
    delta: str = "fixed"
    prevalence: float | None = None
    missing_terms: str = "error"
    check_units: bool = True


DEFAULTS = Settings()


@public_method
@describes_study
def synthesize(
    models: Models,
    data: CohortData,
    method: Method = "pooled",
    delta: Delta = "fixed",
    prevalence: float | None = None,
    *,
    missing_terms: MissingTerms = "error",
    check_units: bool = True,
    seed: int | None = 0,
    missing: Missing = "impute",
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Synthesis:
    """Combine published models into one for a cohort that has no outcomes.

    Parameters
    ----------
    models : Model, or a sequence or mapping of Model
        The published logistic models. Survival models are refused.
    data : DataFrame or mapping of columns
        The local patients.
    method : {"pooled", "auc", "mean", "best"}
        "pooled" is generalised least squares with empirical Bayes shrinkage, and needs only
        coefficients. "auc" is equation 3 of Yoneoka et al. "mean" averages each coefficient, and
        "best" takes the model with the best reported AUC.
    delta : {"fixed", "random", "mean"}
        How "auc" pools each term's difference of class means: by a fixed effect, by random effects
        (DerSimonian and Laird), or by the plain mean.
    prevalence : float, optional
        The share of local patients expected to have the event. With it the model gives risks, and
        without it scores.
    missing_terms : {"error", "project", "drop"}
        What to do with a model that has a term which the data lack: refuse it, project it onto its
        other terms, or leave it out.
    check_units : bool
        Whether to refuse covariates that look as if they were in other units than a study's.
        `accept` does the same for single columns.
    seed : int or None, default 0
        The seed of the imputations, if any value is missing.
    backend : {"python", "r"}, optional
        Where to compute. By default, as set by `use_backend` or PYBRIDGE_BACKEND, else Python.

    Returns
    -------
    Synthesis
        The combined `model`, with intervals, its weights and checks of covariate shift.

    Notes
    -----
    B (p × K) holds the published slopes, 0 where a study lacks a term. S is the covariance of the
    local terms, π a share of events and q = π(1 − π). Calibrated log odds with total variance v
    have variance D² within a class, where v = D² + qD⁴; write c = 1 + qD².

    "auc" has the weights w = (BᵀSB)⁻¹Bᵀδ and the slopes Bw. δ is each term's difference of class
    means, pooled with weights 1/(sd₁²/n₁ + sd₀²/n₀), with τ² added, or equally. So it needs class
    means, and also SDs and counts unless `delta="mean"`.

    "pooled" is ours. It works on standardised terms, and on the slopes γ = β/c of a linear
    probability model, for which omitting terms follows an exact rule. q is the studies' mean, or
    1/6 without counts. Log hazard ratios, for `aggregate`, have q = 0 and m the number of events,
    as risk sets have boundless non-events.

    1. R is the local correlation matrix, shrunk towards the identity by Σ(1 − r²)²/(nΣr²). No
       eigenvalue grows by more than (1 − √(p/n))⁻², so collinear terms stay collinear.
    2. A study on the terms J estimates R_JJ⁻¹R_J·γ, with covariance (1/(mc) + τ²)R_JJ⁻¹. τ² is the
       moment estimate from the studies' disagreement Q, on f degrees of freedom. m = n₁n₀/n.
       Without counts it comes from the standard errors, else from the smallest other study, else
       from the local cohort, and is at least 10 per term. A standard error also adjusts its own
       term's precision, as far as the term is not collinear with others.
    3. An odds ratio that is a multiple of 0.001 is taken as rounded, and its slope gains the
       variance (step/OR)²/12. The step is 0.01, or 0.001 if the study needs three decimals.
    4. Generalised least squares gives the estimate g, with information H.
    5. g is shrunk towards 0 under 52 normal priors, averaged by their marginal likelihood. The 4
       shapes are ΛLᵃΛ for γ (a = 0, 2, 6) and ΛR²Λ for Rγ. L is R with 0 for pairs of terms whose
       product is always 0, such as levels. Λ² is diagonal: each term's expected square, for γ with
       mean (H + I)⁻¹Hg and variances 1/Hⱼⱼ, plus a tenth of the mean of these. The 13 sizes give
       the score the SD s = 2⁻⁴, 2^−3.5 … 2², with weights in proportion to s.
    6. β = cγ, for c = 1/max(1 − qγᵀSγ, 0.05). One model, or several equal ones, stays as it is.

    For risks, a score with variance v and a gap d between the classes is multiplied by d/(v − qd²).
    For "auc", d = v = δᵀBw; for "mean", d comes from the implied class means Sb/c; "pooled" and
    "best" are log odds already. The intercept makes the mean risk π. The expected AUC weights pairs
    of patients by pᵢ(1 − pⱼ), or under "auc" is Φ(D/√2). A single model's is the binormal AUC that
    follows from its correlation with the combined score.

    Projection replaces a model's slopes by Sₖ⁻¹δ/(1 − qδᵀSₖ⁻¹δ) on its remaining terms, where Sₖ
    has the study's SDs and the local correlations. Without class means and SDs, "pooled" takes
    those slopes as they are, and the other methods leave the model out.

    References
    ----------
    Yoneoka, Omae, Henmi and Eguchi (2023). Area under the curve-optimized synthesis of prediction
    models from a meta-analytical perspective. Research Synthesis Methods.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> model = pb.synthesize(models, cohort, prevalence=0.2).model
    >>> round(float(model.predict(cohort).mean()), 6)
    0.2
    """
    one_of("method", method, METHODS)
    one_of("delta", delta, DELTAS)
    one_of("missing_terms", missing_terms, get_args(MissingTerms))
    prevalence = None if prevalence is None else fraction("prevalence", prevalence)
    cohort = read_cohort(data, missing_codes, levels, accept, missing=missing, seed=seed)
    given = as_models(models)
    if all(model.is_survival for model in given):
        raise InputError(
            "synthesize refuses survival models (Cox and Fine–Gray): without "
            "outcomes, pooling their hazard ratios did not reliably beat their plain mean. With "
            "local follow-up, use aggregate(method='pooled', time=...)."
        )
    return synthesize_cohort(
        given, cohort, backend, Settings(method, delta, prevalence, missing_terms, check_units)
    )


def synthesize_cohort(
    models: Sequence[Model], cohort: Cohort, backend: Backend | None, settings: Settings = DEFAULTS
) -> Synthesis:
    """`synthesize`, for a cohort that has been read."""
    aligned = align(models, cohort.frame)
    return _fit(aligned, models, cohort, settings, backend, "combine_lp_with_uncertainty")


def default_synthesis(
    models: ModelSet,
    frame: pd.DataFrame,
    backend: Backend | None,
    missing: Missing = "impute",
    supplied: Completed | None = None,
) -> Synthesis:
    """The default synthesis, without intervals. `models` are aligned on `frame`, and their units
    have been checked. Survival models give scores, for local outcomes to move."""
    cohort, settings = Cohort(frame, supplied, missing), Settings(check_units=False)
    return _fit(models, models.models, cohort, settings, backend, "combine_lp_model")


def _fit(
    aligned: ModelSet,
    given: Sequence[Model],
    cohort: Cohort,
    settings: Settings,
    backend: Backend | None,
    r_function: str,
) -> Synthesis:
    method, delta, prevalence, missing_terms, check_units = settings
    chosen = select(aligned, cohort.frame, missing_terms, method)
    terms = chosen.design.terms
    if len(terms) > MAX_TERMS:
        raise InputError(f"The models have {len(terms):,} terms; the limit is {MAX_TERMS:,}.")
    require_summaries(chosen, method, delta)
    chosen = convert_points(chosen, method, risks=prevalence is not None)
    entering = [model for model in given if model.name in chosen.listed]
    copies = int(np.clip(STACKED_ROWS // max(len(cohort.frame), 1), 2, cohort.imputations))
    samples = read_samples(
        replace(cohort, imputations=copies),
        design=chosen.design,
        # No outcome is read, so the reader must not ask survival models for follow-up.
        published=[m._changed(kind="logistic") if m.is_survival else m for m in entering],
        # Only these need R's check against the published ones, and no score is used.
        rewritten=[m for m, own in zip(aligned.models, given, strict=True) if m is not own],
        check_units=check_units,
        backend=backend,
    )
    sample, n = samples.stacked(), len(samples.observed)
    if n < 2:
        raise InputError(f"A synthesis needs at least two complete rows. {sample.rows}")
    _require_usable_sizes(sample, chosen)

    out = twin(synthesis, r_function, method)(
        backend,
        columns=list(sample.columns.values()),
        studies=chosen.studies._asdict(),
        method=method,
        delta=delta,
        prevalence=prevalence,
        reduced=chosen.reduced,
        copies=len(samples),
    )

    local = Local(n, out["mean"], out["covariance"])
    shift = Shift.of(chosen, local, prevalence, aligned)
    _require_fit(out, chosen, method, prevalence)
    if "within" in out.values and out.number("within") < MIN_WITHIN:
        warn(
            "Together the models claim to separate the classes perfectly, so they cannot all hold "
            "in these data. The ranking may serve, but not the size of the coefficients or risks."
        )

    # "best" is one published model, which must not need the columns of the others.
    used = chosen.studies.reported[:, out["weights"].argmax()] | (method != "best")
    design = chosen.design.subset([t for t, is_used in zip(terms, used, strict=True) if is_used])
    intercept = None if prevalence is None else out.number("intercept")
    target = shared_target(entering).arguments()
    if aligned.models[0].is_survival:
        target["kind"] = aligned.models[0].kind
    design = with_codings(design, sample)
    model = model_on(design, out["coef"][used], intercept, f"synthesis ({method})", **target)
    common = common_levels(aligned.models)
    imputed = [samples.imputed.headline(), *samples.imputed.notes()] if samples.imputed else []
    return Synthesis(
        provenance=out.provenance,
        rows=sample.rows,
        seed=samples.seed,
        notes=(*imputed, *chosen.notes, *_notes(out, chosen, shift, method)),
        model=withhold_levels(model, common, cohort.frame),
        method=method,
        delta=delta,
        prevalence=prevalence,
        contrasts=contrasts(design, cohort.frame),
        selection=chosen,
        covariates=shift,
        output=out,
        _rare_terms=terms_of_rare_levels(chosen.design, common, cohort.frame),
    )


def _require_fit(out: Output, chosen: Selection, method: str, prevalence: float | None) -> None:
    if (failed := np.isnan(out["slopes"]).any(axis=0)).any():
        raise EstimationError(
            f"{named(chosen.names, failed)} cannot be projected, as the class means contradict "
            "the local correlations. Check them, or use missing_terms='drop'."
        )
    if method == "auc" and not out["independent"].any():
        raise EstimationError(
            "No model's score varies between the rows of the data, so there are no weights to "
            "estimate. Check the data's columns."
        )
    if np.isnan(out.number("scale")):
        raise EstimationError(
            f"There are no calibrated risks at prevalence={prevalence}: the studies imply a gap "
            "between events and non-events that the spread of the local data cannot hold. Check "
            "the prevalence and the studies, use method='pooled', or leave out prevalence "
            "for scores."
        )


def _require_usable_sizes(sample: Sample, chosen: Selection) -> None:
    largest = np.abs(chosen.studies.slopes).max(axis=1)
    for (term, values), slope in zip(sample.columns.items(), largest.tolist(), strict=True):
        low, high = float(values.min()), float(values.max())
        size = max(-low, high)
        is_in_range = size == 0 or 1 / MAX_VALUE < size < MAX_VALUE
        if not is_in_range or slope * (high - low) > MAX_LOG_ODDS_PER_SD * len(values) ** 0.5:
            raise InputError(
                f"The term {term!r} has values of about {size:.0e} and a coefficient of "
                f"{slope:.3g}, which is too extreme to compute with. Correct the values, or "
                "convert the column and its coefficients to another unit."
            )


def _notes(out: Output, chosen: Selection, shift: Shift, method: str) -> Iterator[str]:
    names, terms = chosen.names, chosen.design.terms
    flat = out["score_sd"] == 0
    if (constant := shift.local.sd == 0).any():
        yield f"Constant in the data, so of no effect on the ranking: {named(terms, constant)}."
    if flat.any():
        yield f"The same score for every row, and so no weight: {named(names, flat)}."
    if (collinear := ~out["independent"] & ~flat).any() and method != "best":
        yield (
            "Collinear with earlier models in these data, which take the weight: "
            f"{named(names, collinear)}."
        )
    is_logistic = ~np.isinf(chosen.studies.n_nonevents)
    scores = np.isnan(chosen.studies.intercept) & ~chosen.is_points & is_logistic
    if method != "auc" and scores.any():
        yield (
            f"No intercept is given for {named(names, scores)}. The coefficients were taken as "
            "log odds ratios; if they are points, mark the model with points=True."
        )
    if method == "best" and (unrated := np.isnan(chosen.studies.auc)).any():
        yield f"No reported AUC, and so not a candidate: {named(names, unrated)}."
    if (far := np.abs(shift.gap) > LARGE_SHIFT).any():
        yield (
            f"The case mix of {named(names, far.any(axis=0))} is more than {LARGE_SHIFT:.0f} SD "
            f"from the local one in {named(terms, far.any(axis=1))}; the synthesis assumes that "
            "they are alike."
        )
    if method == "mean" and abs(out.number("scale") - 1) > 1e-9:
        yield f"The mean coefficients were multiplied by {out.number('scale'):.3g} to give risks."
