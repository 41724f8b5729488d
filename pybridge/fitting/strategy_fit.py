"""Fitting one strategy to a sample, and multiplying the fit out into one model on the terms."""

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Output
from pybridge.core.errors import EstimationError, InputError, listing
from pybridge.core.types import Backend, Floats, Mask
from pybridge.fitting.binomial.separation import separation_error
from pybridge.fitting.closed_test import STEPS
from pybridge.fitting.options import Options
from pybridge.fitting.pooled_fit import (
    centre_intercepts,
    design_effect,
    fit_pooled,
    informative_centres,
)
from pybridge.fitting.rare_levels import without_rare_levels
from pybridge.fitting.solvers import FAMILIES
from pybridge.fitting.stack import Stack, stack_of
from pybridge.fitting.strategies import Strategy
from pybridge.fitting.survival.baseline import fit_baseline
from pybridge.fitting.survival.monotone import monotone_error
from pybridge.model.baseline import Baseline, Intercept
from pybridge.model.design import Design
from pybridge.model.hazard import Hazard
from pybridge.model.model import Model
from pybridge.model.model_set import ModelSet, model_on
from pybridge.model.target import shared_target, yes_no
from pybridge.model.withheld_levels import common_levels, terms_of_rare_levels, withhold_levels
from pybridge.sample.folds import classes_of
from pybridge.sample.reader import with_codings
from pybridge.sample.sample import Sample
from pybridge.sample.samples import Samples
from pybridge.stats.estimates import Estimates

MAX_TERMS = 1000
_WAYS_OUT_OF_SEPARATION = {
    "score": "Use method='intercept', or add rows.",
    "own_terms": "Use method='recalibrate', or redevelop with method='ridge'.",
    "scores": "Use fewer models or components, update one model's intercept, or redevelop with "
    "method='ridge'.",
    "terms": "Use method='ridge', leave such a term out, or merge its rare levels.",
}


class StrategyFit(NamedTuple):
    """The solver estimated `parameters` from its `arguments`, and returned all of `output`. The
    model's `coefficients` have variances only if each was fitted freely. The models that are
    `left_out` had no weight, and the fit was repeated on the rows that they lacked too. The
    `rare_terms` are candidates that name a level of fewer than five patients. With
    `centres`, that table has each one's rows, events and intercept."""

    strategy: Strategy
    model: Model
    parameters: Estimates
    coefficients: Estimates
    arguments: dict[str, Any]
    seed: int | None
    output: Output
    left_out: tuple[str, ...] = ()
    rare_terms: frozenset[str] = frozenset()
    centres: pd.DataFrame | None = None


def solver_inputs(
    inputs: str, x: Floats, eta: Floats, member: int = 0, own: Mask | slice = slice(None)
) -> tuple[Floats, Floats | None]:
    """The columns whose coefficients are fitted, and the offset, from the terms `x` and the linear
    predictors `eta`. The model numbered `member` has the terms that `own` marks."""
    if inputs == "offset":
        return x[:, :0], eta[:, member]
    if inputs == "score":
        return eta[:, [member]], None
    return (eta if inputs == "scores" else x[:, own] if inputs == "own_terms" else x), None


def _inputs_of(
    strategy: Strategy, source: ModelSet | Design, sample: Sample
) -> tuple[Floats, Floats | None]:
    if strategy.inputs in ("own_terms", "terms"):
        return sample.x, None
    assert isinstance(source, ModelSet)
    if sample.scores:  # R has computed them.
        eta = sample.eta
    else:
        eta = (source.slopes.T @ sample.x.T + source.intercepts[:, None]).T
    x, offset = solver_inputs(strategy.inputs, sample.x, eta)
    return np.hstack([x, sample.x[:, source.added_columns]]) if source.added else x, offset


def fit_strategy(
    strategy: Strategy,
    samples: Samples,
    source: ModelSet | Design,
    options: Options,
    backend: Backend | None,
) -> tuple[StrategyFit, Stack]:
    """`samples` hold the terms of `source`: published models, or the candidates of a new one. The
    stack holds patients' rows, and so comes apart from the fit."""
    assert strategy.solver is not None
    sample, frame = samples[0], samples.frame
    sample.require_events(2, "A fit")
    design = source.design if isinstance(source, ModelSet) else source
    arguments, seed = options.arguments(strategy, sample, design, frame)
    on_scores = strategy.inputs not in ("own_terms", "terms")
    if strategy.inputs == "terms":
        _require_candidates(sample)
    stack = stack_of(samples, partial(_inputs_of, strategy, source))
    if stack.centres is not None and not informative_centres(stack.y, stack.centres).any():
        raise EstimationError(
            "No centre has both events and non-events, so nothing can be learnt within centres. "
            "Check that cluster names the centres, or leave it out."
        )
    if strategy.takes("design_effect"):
        arguments["design_effect"] = design_effect(stack, backend)
    output, parameters = fit_pooled(strategy.solver, stack, arguments, backend)
    if parameters is None:
        raise _failure(strategy, stack, source)

    coef = parameters.values
    has_se = "se" in output.values
    name = strategy.method
    reported: dict[str, Any] = {}
    if isinstance(source, ModelSet) and strategy.inputs not in ("scores", "terms"):
        name = f"{source.names[0]} ({strategy.words})"
    if isinstance(source, ModelSet) and on_scores:
        if strategy.inputs == "score" and output["aliased"][0]:
            raise EstimationError(
                f"The model {source.names[0]!r} gives every row the same risk, so it has no slope "
                f"to estimate. Check its terms {listing(design.terms)}, or use method='intercept'."
            )
        weights = np.ones(1) if strategy.inputs == "offset" else coef[1:][: len(source.models)]
        values = np.append(coef[0] + source.intercepts @ weights, source.slopes @ weights)
        variances, places = values * np.nan, np.array(source.added_columns, int)
        values[1 + places] += coef[len(coef) - len(places) :]
        is_new = ~source.reported[places].any(axis=1)
        variances[1 + places[is_new]] = parameters.variances[len(coef) - len(places) :][is_new]
        df = None if parameters.df is None else np.full(len(values), np.inf)
        if df is not None and parameters.df is not None:
            df[1 + places] = parameters.df[len(coef) - len(places) :]
        coefficients = Estimates(values, variances, df=df)
    else:
        coefficients = parameters
    baseline: Baseline = Intercept(float(coefficients.values[0]))
    shifts = None
    if stack.is_timed:
        baseline, shifts = fit_baseline(stack, coef, _time_unit(source, stack.horizon), backend)
    kept = output["kept"] if "kept" in output.values else None
    if isinstance(source, ModelSet) and strategy.inputs == "scores":
        kept = source.reported @ (coef[1:] != 0)
    if kept is not None and not kept.all():
        design = design.subset(np.array(design.terms, dtype=object)[kept].tolist())
        kept = np.append(True, kept)
        df = None if coefficients.df is None else coefficients.df[kept]
        coefficients = Estimates(coefficients.values[kept], coefficients.variances[kept], df=df)
    if has_se and not on_scores:
        reported = {"n_events": sample.events, "n_nonevents": len(sample) - sample.events or None}
        reported |= {"se": np.sqrt(coefficients.variances[1:])}
    assert sample.outcome is not None
    target = sample.outcome.target
    if target.outcome is None and isinstance(source, ModelSet) and yes_no(target.event):
        # Unnamed zeros and ones say less than the published models do.
        target = shared_target(source.models) or target
    reported |= target.arguments()
    model = model_on(
        with_codings(design, sample), coefficients.values[1:], baseline, name, **reported
    )
    seed = samples.seed if seed is None else seed
    common = without_rare_levels(_fitted_terms(strategy, source, output), frame, sample)
    if isinstance(source, ModelSet):
        common, source = (*common_levels(source.models), *common), source.design
    fit = StrategyFit(
        strategy, withhold_levels(model, common, frame), parameters, coefficients, arguments, seed,
        output, rare_terms=terms_of_rare_levels(source, common, frame),
    )  # fmt: skip
    if sample.centres:
        intercepts = centre_intercepts(stack, coef, backend) if shifts is None else shifts
        intercepts = intercepts - coef[0] + coefficients.values[0]
        fit = fit._replace(centres=centre_table(sample, intercepts))
    return fit, stack


def _fitted_terms(strategy: Strategy, source: ModelSet | Design, output: Output) -> Design:
    """The terms that were given coefficients of their own, and not just a common factor."""
    if isinstance(source, Design):
        return source
    is_free = strategy.inputs in ("own_terms", "terms")
    if strategy.name == "closed_test":
        is_free = STEPS[int(output.number("chosen"))] == "refit"
    return source.design if is_free else source.design.subset(source.added)


def centre_table(sample: Sample, intercepts: Floats) -> pd.DataFrame:
    centres, numbers = sample.centres, sample.centre_numbers
    assert centres is not None and numbers is not None
    events = np.bincount(numbers, classes_of(sample.y)[0]).astype(int)
    columns = {"rows": np.bincount(numbers), "events": events, "intercept": intercepts}
    return pd.DataFrame(columns, pd.Index(centres.labels, name=centres.name))


def _time_unit(source: ModelSet | Design, horizon: float | None) -> str | None:
    """The published models' unit, if the horizon is one of theirs and so shows the data's."""
    for model in source.models if isinstance(source, ModelSet) and horizon else ():
        if isinstance(model.baseline, Hazard) and model.time_unit:
            with suppress(InputError):
                model.baseline.at(horizon)
                return model.time_unit
    return None


def _require_candidates(sample: Sample) -> None:
    if len(sample.columns) > MAX_TERMS:
        raise InputError(f"There are {len(sample.columns):,} terms; the limit is {MAX_TERMS:,}.")
    if not np.ptp(sample.x, axis=0).any():
        raise EstimationError(
            f"None of the terms {listing(sample.columns)} varies in the usable rows. Add some "
            "that do."
        )


def _failure(strategy: Strategy, stack: Stack, source: ModelSet | Design) -> EstimationError:
    """Why the solver found that there is no estimate."""
    names = list(source.design.terms if isinstance(source, ModelSet) else source.terms)
    if isinstance(source, ModelSet) and strategy.inputs in ("score", "scores"):
        names = [f"the linear predictor of {m.name} ({', '.join(m.terms)})" for m in source.models]
        names += source.added
    if strategy.takes("penalty"):
        return EstimationError(
            f"The penalised fit on {listing(names)} failed: the penalty is too small for data that "
            "are separated, or no term varies outside one fold. Give penalty a larger number."
        )
    way_out = _WAYS_OUT_OF_SEPARATION.get(strategy.inputs, "")
    if strategy.name in ("extend", "closed_test"):
        way_out = "Use aggregate with method='pooled', whose estimates are always finite."
    for one in map(stack.one_set, range(stack.m)):
        if not (family := FAMILIES[one.family](one.y)).fit(one.x).exists:
            if one.is_timed:
                return monotone_error(one.x, family, names, way_out)
            return separation_error(one.x, one.y, names, way_out)
    if stack.centres is None:
        return EstimationError(
            "The estimate does not exist in any fold of the cross-validation, because of "
            "separation. Give n_components a number, or 'aic'."
        )
    return EstimationError(
        f"The estimate does not exist, because within centres {listing(names)} separate the events "
        f"from the non-events. Leave out cluster, or merge small centres. {way_out}"
    )
