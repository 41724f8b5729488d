"""The fields that the results of `update`, `aggregate` and `redevelop` share."""

from collections.abc import Sequence
from typing import Any, cast

from pybridge.core.types import Backend
from pybridge.fitting.stack import Stack
from pybridge.fitting.strategy_fit import StrategyFit
from pybridge.fitting.survival.proportional_hazards import check_hazards
from pybridge.model.model import Model
from pybridge.sample.samples import Samples
from pybridge.updating.methods import methods_of_fit
from pybridge.updating.notes import notes_on, on_competing, on_hazards
from pybridge.updating.optimism import Refitting


def result_fields(
    fit: StrategyFit,
    stack: Stack,
    samples: Samples,
    inputs: Sequence[str],
    published: Sequence[Model] = (),
    notes: Sequence[str] = (),
) -> dict[str, Any]:
    """`inputs` name the terms or the models that the solver was given."""
    assert fit.strategy.solver is not None
    sample, coef = samples.observed, fit.parameters.values
    if fit.left_out:
        coef = coef[[True, *(name not in fit.left_out for name in inputs)]]
    hazards = None
    if stack.is_timed:
        is_free = "se" in fit.output.values and "prior_mean" not in fit.arguments
        is_free &= fit.strategy.inputs in ("own_terms", "terms")
        backend = cast(Backend, fit.output.provenance.backend)
        hazards = check_hazards(stack, coef, inputs if is_free else None, backend)
    return {
        "provenance": fit.output.provenance,
        "rows": sample.rows,
        "seed": fit.seed,
        "notes": (
            *notes,
            *notes_on(fit, sample, inputs),
            *on_hazards(hazards),
            *on_competing(published, fit),
        ),
        "_hazards": hazards,
        "_methods": " ".join(methods_of_fit(fit, samples, len(inputs))),
        "model": fit.model,
        "n_events": sample.events,
        "horizon": stack.horizon,
        "_fit": fit,
        "_refitting": Refitting(fit.strategy.solver, stack, fit.arguments, coef),
    }
