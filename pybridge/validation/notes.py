"""Notes that say why a measure of a validation is missing, or must be read with care."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pybridge.core import disclosure
from pybridge.core.errors import listing
from pybridge.model.model import Model
from pybridge.validation.options import Settings
from pybridge.validation.performance import Performance

_SCORES_ONLY = (
    "A model with no intercept gives scores and not risks, so only its AUC is given. To fit an "
    "intercept, use update."
)
_NO_BASELINE = (
    "A model with no baseline gives scores and not risks, so only its discrimination is given. To "
    "fit a baseline, use update."
)


def explain(models: Sequence[Sequence[Performance]], shared: bool = False) -> list[str]:
    """The notes, each with the models and groups that it is about if there are several.

    Notes that are to be `shared` do not count a small cell.
    """
    about: dict[str, list[str]] = {}
    settings, sampling = models[0][0].settings, models[0][0].sampling
    curve = settings.curve
    for groups in models:
        for performance in groups:
            for note in (_at_horizon if settings.horizon else _notes)(performance, curve, shared):
                if performance is groups[0] or note not in (_SCORES_ONLY, _NO_BASELINE):
                    about.setdefault(note, []).append(performance.label)
    several = len(models) * len(models[0]) > 1
    notes = [f"{listing(labels)}: {note}" if several else note for note, labels in about.items()]
    if settings.horizon:
        notes.append(_on_censoring(settings, any(one.scale != "score" for one, *_ in models)))
    if curve == "isotonic":
        notes.append(
            "The isotonic curve has no band, and its ICI, E50 and E90 no intervals. It follows "
            "the noise more closely than the spline does, so they tend to be larger."
        )
    elif curve != "spline":
        notes.append(f"The {curve} curve has no band, and its distances no intervals.")
    if any(groups[0].has("profile") for groups in models):
        notes.append("Both intercepts and the slope have profile-likelihood intervals.")
    if settings.imputations > 1 and settings.interval == "profile":
        notes.append(
            "Rubin's rules cannot pool profile likelihoods, so the intervals are Wald's. For "
            "profile intervals, pass missing='complete' (--missing complete)."
        )
    if settings.imputations > 1 and settings.val_prob:
        notes.append("The statistics of val.prob are medians over the imputations.")
    if sampling.patient is not None:
        notes.append("Standard errors are robust, and allow for several rows of one patient.")
    if sampling.weights is not None:
        notes.append(
            "The estimates are weighted, with sandwich standard errors that do not depend on the "
            "scale of the weights. The counts n and events are those of the rows."
        )
    if harms := [f"{one.harm:g} for {one.label}" for one, *_ in models if one.harm]:
        notes.append(f"Net benefit is less a harm of {', '.join(harms)}.")
    return notes


def _notes(performance: Performance, curve: str, shared: bool) -> Iterator[str]:
    n, events, _ = performance.counts
    impossible = performance.each("impossible", 0).max()
    value = dict(
        zip(performance.settings.measures.scales, performance.estimates.values, strict=True)
    )
    if events in (0, n):
        yield "Only one class occurs, so the AUC and the fitted measures do not exist."
        return
    if math.isnan(performance.row("auc")[2]):
        yield "The AUC has no interval: the risks are all equal, or one class has one patient."
    if performance.scale == "score":
        yield _SCORES_ONLY
        return
    if impossible:
        yield _proved_wrong(impossible, shared, ", and both R² are minus infinity")
    elif math.isnan(value["calibration_slope"]):
        yield (
            "The calibration slope does not exist: the risks are all equal, or the events and the "
            "non-events do not overlap on them (separation). The other measures shown hold."
        )
    if not impossible and math.isnan(value["calibration_intercept"]):
        yield (
            "The risks are too near 0 and 1 for a calibration intercept. Check that the data have "
            "the units that the model expects."
        )
    if performance.has("val_prob") and ((performance.risks % 1) == 0).any():
        yield (
            "As in rms, risks of exactly 0 or 1 count only in the Brier score, Emax, E90 and Eavg "
            "of val.prob's statistics."
        )
    yield from _on_curve(performance, curve, "logit")


def _proved_wrong(rows: float, shared: bool, more: str = "") -> str:
    some = "some" if shared and disclosure.is_small(rows) else f"{rows:,.0f}"
    return (
        f"In {some} of the rows a risk of exactly 0 or 1 proved wrong. They count in every "
        "measure, and make the likelihood 0: no calibration intercept or slope "
        f"exists{more}. If the risks were rounded, use unrounded ones."
    )


def _on_curve(performance: Performance, curve: str, scale: str) -> Iterator[str]:
    knots = performance.each("knots", 0).min()
    if curve == "loess" and not performance.has("emax"):
        yield "There are too few distinct risks for a loess curve; the lowess one always exists."
    if curve == "spline" and knots == 2:
        yield (
            "The data cannot support a spline, so the calibration curve, and with it ICI, E50 and "
            f"E90, is a straight line on the {scale} scale."
        )
    elif curve == "spline" and not knots:
        yield "No smooth calibration curve exists here; the isotonic one always does."


def _at_horizon(performance: Performance, curve: str, shared: bool) -> Iterator[str]:
    if not performance.has("observed"):
        yield "Nobody is followed to the horizon, so no measure exists."
        return
    if not all(rows.any() for rows in performance.classes):
        yield "By the horizon all or none have the event, so some measures do not exist."
        return
    if performance.scale == "score":
        yield _NO_BASELINE
        return
    if impossible := performance.each("impossible", 0).max():
        yield _proved_wrong(impossible, shared)
    elif not (performance.has("calibration_intercept") and performance.has("calibration_slope")):
        yield (
            "The calibration intercept or slope does not exist: the risks are all equal or "
            "extreme, or they separate the events from the others."
        )
    if np.isnan(performance.net_benefit[performance.settings.tabled, 0]).any():
        yield "Net benefit does not exist where nobody who is treated is followed to the horizon."
    yield from _on_curve(performance, curve, "complementary log-log")


def _on_censoring(settings: Settings, has_risks: bool) -> str:
    note = (
        f"The measures are those at {settings.when}, and both C indices run up to it. "
        "Censoring is taken to be unrelated to risk."
    )
    if has_risks and settings.has_competing:
        return (
            f"{note} The observed risk is Aalen–Johansen's, and the calibration intercept and "
            "slope are fitted to its pseudo-values."
        )
    return note + " The observed risk is Kaplan–Meier's, and the slope Cox's." * has_risks


def on_competition(models: Sequence[Model], settings: Settings) -> list[str]:
    """Name the models that treat competing events otherwise than the data do."""
    names = [
        model.name
        for model in models
        if model.is_survival and model.gives_risks and _competes(model) != settings.has_competing
    ]
    if settings.has_competing:
        fault = "A Cox model that takes competing events for censoring overstates the risk."
    else:
        fault = (
            "The model allows for competing events, but none is named with competing= "
            "(--competing). If they are coded as censored, the observed risk is overstated."
        )
    return [f"{listing(names)}: {fault}"] * bool(names)


def _competes(model: Model) -> bool:
    parts = model.equations.values() if model.equations else [model]
    return model.kind == "fine_gray" or any(part.competing is not None for part in parts)
