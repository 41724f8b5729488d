"""The course of a validation: every model, in every group, in every imputed data set; then Rubin's
rules, and then the pooling of centres. Nothing here depends on which measures the kernel gives."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from pybridge.bridge.twin import Output
from pybridge.core.errors import warn
from pybridge.core.progress import progress_bar
from pybridge.core.types import Floats
from pybridge.model.hazard import Hazard
from pybridge.model.model import Model
from pybridge.sample.sample import Groups, Sample
from pybridge.sample.samples import Samples
from pybridge.stats.estimates import Estimates, pool
from pybridge.validation.centres import pool_differences, pool_measures
from pybridge.validation.differences import Fitted, between_groups, between_models
from pybridge.validation.findings import Findings
from pybridge.validation.groups import Subset, divide, subset_of
from pybridge.validation.notes import on_competition
from pybridge.validation.options import Settings
from pybridge.validation.performance import Performance
from pybridge.validation.result import Validation

# With fewer patients a sandwich variance is known to be too small.
MIN_PATIENTS = 30


def run_study(
    samples: Samples | Sequence[Sample],
    models: Sequence[Model],
    settings: Settings,
    centres: Groups | None = None,
    by: Sequence[Groups] = (),
) -> Validation:
    """`samples` are completed copies of the same rows. Without `models` their scores are risks."""
    first = samples[0]
    first.require_events()
    assert first.outcome is not None
    settings = settings.for_outcome(first.outcome, models)
    groups, parts, notes = divide(first, centres, by)
    subsets, names = [subset_of(first, slice(None)), *parts], list(first.scores)
    settings = settings.suited_to(subsets[0].sampling, len(samples))
    if subsets[0].patients is not None and subsets[0].sampling.patients < MIN_PATIENTS:
        warn(
            f"With fewer than {MIN_PATIENTS} patients, robust standard errors are too small. If "
            "the column numbers centres, pass it as cluster= (--cluster) and not as patient=."
        )
    # The result keeps these for its figures. A column of times of entry holds only zeros.
    y, scores = (first.y if first.y.ndim == 1 else first.y[:, :2]).copy(), _judged(first, models)
    settings = settings.for_frequency(y, subsets[0].sampling)
    has_references = any(group.reference is not None for group in groups)
    is_paired = len(names) > 1 or (has_references and subsets[0].patients is not None)

    def fit(subset: Subset, score: Floats, scale: str) -> Fitted:
        rows = {"y": y[subset.rows], "score": score[subset.rows], "scale": scale}
        found = settings.compute(rows, subset.sampling, is_paired)
        values = dict(found.values)
        advance(subset.sampling.n)
        influence = values.pop("influence", {})
        return Fitted(Output(values, found.provenance), influence)

    def completed_sets() -> Iterable[list[list[Fitted]]]:
        """By model and subset. Where nothing was imputed, the first set's fit serves all."""
        yield (known := [[fit(subset, *score) for subset in subsets] for score in scores])
        for k in range(1, len(samples)):
            yield [
                [
                    done
                    if np.array_equal(new[part.rows], old[part.rows])
                    else fit(part, new, scale)
                    for part, done in zip(subsets, fits, strict=True)
                ]
                for (new, scale), (old, _), fits in zip(
                    _judged(samples[k], models), scores, known, strict=True
                )
            ]

    fits, of_models, of_groups = [], [], []
    work = len(samples) * len(names) * sum(subset.sampling.n for subset in subsets)
    with progress_bar(work, "Validating", None if work > len(y) else False) as advance:
        for fitted in completed_sets():
            fits.append([[one.fit for one in model] for model in fitted])
            in_subsets = zip(*fitted, strict=True) if len(names) > 1 else ()
            of_models.append([between_models(each, settings) for each in in_subsets])
            compared = fitted if has_references else []
            of_groups.append([between_groups(one[1:], groups, parts, settings) for one in compared])
    texts = ["", *(f", {group.text}" for group in groups)]
    performance = [
        [
            Performance(
                name + text, y[part.rows], score[part.rows], scale, part.sampling, settings,
                _distinct([each[j][k] for each in fits]), settings.harms[name],
            )
            for k, (text, part) in enumerate(zip(texts, subsets, strict=True))
        ]
        for j, (name, (score, scale)) in enumerate(zip(names, scores, strict=True))
    ]  # fmt: skip
    found = Findings(
        settings, groups, performance, _by_rubins_rules(of_models), _by_rubins_rules(of_groups)
    )
    provenance = fits[0][0][0].provenance
    if centres:
        found = _with_centres(found)
        provenance = replace(
            provenance, versions=provenance.versions | found.pooled[0].provenance.versions
        )
    return Validation(
        provenance=provenance,
        rows=first.rows,
        notes=(*found.notes(), *notes, *on_competition(models, settings)),
        names=tuple(names),
        by=", ".join(dict.fromkeys(one.name for one in (centres, *by) if one)) or "group",
        models=tuple(models),
        _found=found,
    )


def _judged(sample: Sample, models: Sequence[Model]) -> list[tuple[Floats, str]]:
    """What each model is judged on, and its scale. Log odds keep extreme risks apart."""
    if not models:
        return [(risk, "risk") for risk in sample.scores.values()]
    horizon = sample.outcome.horizon if sample.outcome else None

    def judged(model: Model, eta: Floats) -> tuple[Floats, str]:
        baseline = model.baseline
        if not model.gives_risks:
            return eta, "score"
        if isinstance(baseline, Hazard):
            with np.errstate(divide="ignore"):
                return eta + (np.log(baseline.at(horizon)) - baseline.reference_lp), "cloglog"
        if model.is_survival:
            return eta, "cloglog"
        return (eta, "logit") if baseline.is_linear else (baseline.risk(eta), "risk")

    return list(map(judged, models, sample.scores.values()))


def _distinct(fits: list[Output]) -> list[Output]:
    return fits[:1] if all(fit is fits[0] for fit in fits) else fits


def _by_rubins_rules(sets: Sequence[Sequence[Estimates]]) -> list[Estimates]:
    return [pool(each) for each in zip(*sets, strict=True)]


def _with_centres(found: Findings) -> Findings:
    groups, settings, differences = found.groups, found.settings, found.between_models[1:]
    return replace(
        found,
        pooled=[pool_measures(each[1:], groups, settings) for each in found.performance],
        pooled_differences=pool_differences(differences, groups, settings) if differences else None,
    )
