"""Remarks on a fit to local outcomes."""

from collections.abc import Iterator, Sequence
from itertools import compress

import pandas as pd

from pybridge.core.errors import listing
from pybridge.fitting.strategy_fit import StrategyFit
from pybridge.model.model import Model
from pybridge.sample.sample import Sample

EVENTS_PER_COEFFICIENT = 10


def notes_on(fit: StrategyFit, sample: Sample, inputs: Sequence[str]) -> Iterator[str]:
    """`inputs` are the names of the terms or the models that the solver was given."""
    strategy, output, slopes = fit.strategy, fit.output, fit.parameters.values[1:]
    on_scores, is_selected = strategy.inputs == "scores", "kept" in output.values
    has_prior = strategy.takes("prior_mean")
    if has_prior:
        yield "Intervals are posterior ones: they rest on the published models as well as the data."
    if fit.left_out:
        yield (
            f"{listing(fit.left_out)} had no weight in the rows that have its terms, so the "
            "weights were fitted again without it, on the rows that the others need."
        )
    if "aliased" in output.values and output["aliased"].any():
        effect = f"given the {'weight' if on_scores else 'coefficient'} 0"
        effect = "left out" if is_selected else effect
        aliased = listing(compress(inputs, output["aliased"]))
        constant = "constant" if fit.centres is None else "constant within centres"
        yield f"Aliased ({constant}, or collinear with others) and so {effect}: {aliased}."
    if (centres := fit.centres) is not None and fit.model.is_survival:
        yield (
            f"Each of the {len(centres):,} centres had its own level of the baseline hazard in the "
            "fit. The model's baseline is that of all together. .model_for(centre) gives each "
            "centre's."
        )
        if lone := (centres["events"] == 0).sum():
            yield (
                f"Centres with no events ({lone:,}) say nothing about the slopes. For its level, "
                "each was given half an event."
            )
    elif centres is not None:
        yield (
            f"Each of the {len(centres):,} centres had its own intercept in the fit. The model's "
            "own intercept expects as many events as the centres have together. .model_for(centre) "
            "gives each centre's."
        )
        if lone := ((centres["events"] == 0) | (centres["events"] == centres["rows"])).sum():
            yield (
                f"Centres with only events or none ({lone:,}) say nothing about the slopes. For "
                "its intercept, each was given half a patient of the other class."
            )
    if "se" in output.values and (sample.patients is not None or sample.weights is not None):
        given = {"rows of one patient": sample.patients, "sampling weights": sample.weights}
        allowed = " and ".join(words for words, values in given.items() if values is not None)
        robust = "" if has_prior else " are robust, and"
        yield f"Any standard errors{robust} allow for {allowed}."
    if sample.y.shape[1:] == (3,):
        yield (
            "With delayed entry, a predicted risk runs from the origin of the time scale, not from "
            "a patient's entry."
        )
    count, kind = sample.smaller_class
    is_unpenalised = "se" in output.values and not on_scores and not has_prior
    if is_unpenalised and len(slopes) > 1 and count < EVENTS_PER_COEFFICIENT * len(slopes):
        yield (
            f"There are {count} {kind} for {len(slopes)} unpenalised coefficients, so the model "
            "may be overfitted. compare measures by how much."
        )
    if is_selected:
        yield "Standard errors and intervals ignore the selection, so are too narrow."
    if strategy.takes("n_components"):
        yield from _on_components(fit)
    if on_scores and not slopes.any():
        yield "Every weight is 0: no model predicts this outcome. Check its coding."
    if strategy.takes("penalty") and not slopes.any():
        yield "Every coefficient is 0: all rows get the same risk."
    if strategy.inputs == "score" and slopes[0] < 0:
        yield "The slope is negative, which reverses every effect: check the coding."


def on_competing(published: Sequence[Model], fit: StrategyFit) -> Iterator[str]:
    names = [model.name for model in published if model.kind == "fine_gray"]
    if names and fit.model.kind == "cox":
        yield (
            f"{listing(names)} allows for competing events, but none is named with competing= "
            "(--competing), so the result is a Cox model. If they are coded as censored, its "
            "risks are overstated."
        )


def on_hazards(tests: pd.DataFrame | None) -> Iterator[str]:
    """Single terms are named only if the global test rejects, as one in twenty would by chance."""
    if tests is not None and (p := tests["p_value"].to_numpy())[-1] < 0.05:
        terms = tests.index[:-1][(p[:-1] < 0.05) & (len(p) > 2)]
        which = f", above all for {listing(terms)}" if len(terms) else ""
        yield (
            f"The hazards may not be proportional (global test, p = {p[-1]:.2g}){which}. Each "
            "ratio is then a mean over the follow-up: check the calibration at your horizon, or "
            "censor the follow-up there."
        )


def _on_components(fit: StrategyFit) -> Iterator[str]:
    asked, used = fit.arguments["n_components"], int(fit.output.number("n_components"))
    if not isinstance(asked, str) and used < asked:
        stops_on_p = "p_stop" in fit.arguments
        why = "no further column was significant" if stops_on_p else "the columns hold no more"
        yield f"Of the {asked} components asked for, {used} could be extracted: {why}."
    if fit.output.number("separated"):
        yield (
            f"With more than {len(fit.output['aic'])} components the estimate does not exist "
            "(separation), so more were not considered."
        )
    if failed := int(fit.output.number("failed_folds")):
        yield (
            f"In {failed} of the folds some fit did not exist (separation). A number of components "
            "that failed was not considered; a fold with no fit was left out."
        )
