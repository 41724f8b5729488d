"""The methods paragraph of a validation. Every sentence depends on what the result holds."""

from collections.abc import Iterator

import numpy as np

from pybridge.core.rows import Rows
from pybridge.core.wording import joined
from pybridge.sample.imputation.account import Imputed
from pybridge.stats.auc_interval import is_large_sample
from pybridge.validation.findings import Findings

_CURVES = {"isotonic": "isotonic regression", "lowess": "lowess", "loess": "loess"}


def design(
    found: Findings, has_models: bool, rows: Rows, imputed: Imputed | None, has_complete: bool
) -> Iterator[str]:
    first, settings = found.overall[0], found.settings
    what = joined(found.names) if has_models else f"the predicted risks in {joined(found.names)}"
    where = f"{first.sampling.patients:,} patients"
    where += f" ({len(first.y):,} rows)" * (first.sampling.patients < len(first.y))
    if centres := sum(group.is_centre for group in found.groups):
        where += f" from {centres} centres" * (centres > 1 and not found.hidden)
    when = f", at {settings.when}" if settings.horizon else ""
    yield f"We validated {what}{', without refitting,' * has_models} in {where}{when}."
    if rows.dropped:
        yield f"We left out {rows.dropped:,} of {rows.total:,} rows for missing values."
    if imputed:
        others = ["the outcome" + " (its indicator and cumulative hazard)" * bool(settings.horizon)]
        others += ["the centre"] * bool(centres)
        others += ["the weight"] * (first.sampling.weights is not None)
        yield imputed.methods(others)
        yield "Each measure was computed in each imputed set, and pooled by Rubin's rules."
    if has_complete:
        yield "The analysis was repeated in the complete rows."
    if first.sampling.weights is not None:
        yield "Estimates were weighted by the sampling weights, with sandwich standard errors."
    if first.sampling.patient is not None:
        yield "Standard errors were robust to the several rows of one patient."


def measures(found: Findings) -> Iterator[str]:
    settings, first = found.settings, found.overall[0]
    if settings.horizon:
        yield (
            "Discrimination was measured by the time-dependent AUC, with inverse probability of "
            "censoring weights, and by Harrell's and Uno's C up to that time."
        )
    else:
        sizes = [first.sampling.effective_size(rows) for rows in first.classes]
        is_small = not all(is_large_sample(one.row("auc")[0], *sizes) for one in found.overall)
        how = ", with DeLong's variance" * first.sampling.is_simple
        how += " (its interval widened for the small sample by Newcombe's method)" * is_small
        yield f"Discrimination was measured by the area under the ROC curve (AUC){how}."
    if not found.has("expected"):
        return
    if settings.horizon:
        estimator = "Aalen–Johansen" if settings.has_competing else "Kaplan–Meier"
        yield f"The observed risk was the {estimator} estimate."
    kind = "risk" if settings.horizon else "events"
    used = [f"the ratio of observed to expected {kind} (O:E)"]
    fitted = [name for name in ("intercept", "slope") if _exists(found, f"calibration_{name}")]
    profile = " (with a profile-likelihood interval)" * found.has("profile")
    used += [f"the calibration {name}{profile}" for name in fitted]
    if _exists(found, "ici"):
        used.append(
            f"a calibration curve ({_curve(found)}), whose mean distance from the predicted risks "
            "is the integrated calibration index (ICI)"
        )
    yield f"Calibration was assessed by {joined(used)}."
    yield "Overall accuracy was measured by the Brier score."
    if found.has("net_benefit"):
        harms = [f"{one.harm:g} for {one.label}" for one in found.overall if one.harm]
        less = f", less a harm of {joined(harms)}," * bool(harms)
        yield f"Net benefit{less} was compared with that of treating all and of treating none."


def comparisons(found: Findings) -> Iterator[str]:
    if len(found.overall) > 1:
        yield "Differences between models were estimated in the same patients."
    if by := list(dict.fromkeys(group.variable for group in found.groups if not group.is_centre)):
        compared = ", and each was compared with the largest" * bool(found.between_groups)
        yield f"Subgroups were formed by {joined(by)}{compared}."
    if any((fit.table["k"] > 1).any() for fit in found.pooled):
        scales = "the AUC on the logit scale" + " and O:E on the log scale" * found.has("expected")
        yield (
            "The centres' results were pooled by random-effects meta-analysis (REML, with "
            f"Hartung–Knapp intervals), {scales}."
        )
    if any(fit.table["prediction_lower"].notna().any() for fit in found.pooled):
        yield "Prediction intervals for a new centre used t on k − 2 degrees of freedom."
    yield f"Intervals are at the {100 * found.settings.level:g}% level."


def _exists(found: Findings, measure: str) -> bool:
    return any(not np.isnan(one.row(measure)[0]) for one in found.overall)


def _curve(found: Findings) -> str:
    settings = found.settings
    if settings.curve != "spline":
        return _CURVES[settings.curve] + " of pseudo-values" * bool(settings.horizon)
    knots = {int(k) for one in found.overall for k in one.each("knots", 0) if k}
    shapes = [
        "a straight line" if k == 2 else f"a natural cubic spline with {k} knots"
        for k in sorted(knots, reverse=True)
    ]
    model, scale = "logistic", "logit"
    if settings.horizon:
        model, scale = "Fine–Gray" if settings.has_competing else "Cox", "complementary log-log"
    return f"{model} regression on {' or else '.join(shapes)} in the {scale} of the risk"
