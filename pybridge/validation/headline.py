"""The finding of a validation, in words."""

import math
from collections.abc import Sequence

import pandas as pd

from pybridge.core.wording import joined, span
from pybridge.stats.estimates import with_interval
from pybridge.validation.performance import Performance

MAX_MODELS_DESCRIBED = 3
_WORDS = {"auc": "an AUC", "oe_ratio": "an O:E", "calibration_slope": "a calibration slope"}


def headline(models: Sequence[Performance]) -> str:
    """`models` has the performance of each model in all the rows."""
    ranked = sorted(models, key=lambda one: -one.row("auc")[0])
    best, (n, events, expected) = ranked[0], ranked[0].counts
    patients = f"In {best.sampling.patients:,} patients with {events:,} events"
    patients += f" in {n:,} rows" * (best.sampling.patients < n)
    if horizon := best.settings.horizon:
        patients += f" by {best.settings.when}"
    if len(models) > 1:
        discrimination = (
            f"{patients}, {best.label} has the highest AUC: {_shown(best, 'auc')}. The lowest is "
            f"{ranked[-1].row('auc')[0]:.3f}."
        )
        return " ".join([discrimination, *_calibration(ranked)])
    text = f"{patients}, the AUC is {_shown(best, 'auc')}."
    if horizon:
        text += f" Harrell's C is {_shown(best, 'harrell_c')}."
    if horizon and best.scale != "score":
        text += (
            f" The observed risk is {best.mean('observed'):.1%} and the mean predicted risk "
            f"{expected / n:.1%}, so O:E is {_shown(best, 'oe_ratio')}."
        )
    elif best.scale != "score" and best.sampling.weights is not None:
        text += f" The weighted O:E is {_shown(best, 'oe_ratio')}."
    elif best.scale != "score":
        text += f" {expected:,.1f} events were expected, so O:E is {_shown(best, 'oe_ratio')}."
    if math.isfinite(best.row("calibration_slope")[0]):
        text += f" The calibration slope is {_shown(best, 'calibration_slope')}."
    return text


def in_a_new_centre(pooled: pd.DataFrame, level: float, name: str) -> str:
    """What the table of `RandomEffects` says. `name` is the model's, if there are several."""
    rows = pooled.loc[list(_WORDS)].dropna(subset="prediction_lower")
    if rows.empty:
        return "Fewer than three centres have estimates: too few to say what a new one may expect."
    ranges = [
        f"{_WORDS[str(measure)]} of {span(row['prediction_lower'], row['prediction_upper'])}"
        for measure, row in rows.iterrows()
    ]
    return (
        f"Judging by {rows['k'].max()} centres, a new centre {f'using {name} ' * bool(name)}may "
        f"expect {joined(ranges)} ({100 * level:g}% prediction interval{'s' * (len(ranges) > 1)})."
    )


def in_complete_rows(model: Performance, name: str) -> str:
    values = {words: model.row(measure)[0] for measure, words in _WORDS.items()}
    found = [f"{words} of {value:.3f}" for words, value in values.items() if math.isfinite(value)]
    return (
        f"The {len(model.y):,} complete rows alone give {f'{name} ' * bool(name)}{joined(found)}."
    )


def _shown(model: Performance, measure: str) -> str:
    estimate, _, lower, upper = model.row(measure)
    return with_interval(estimate, lower, upper, f"{100 * model.settings.level:g}%")


def _calibration(ranked: Sequence[Performance]) -> list[str]:
    """Sentences on the model with the highest AUC, and then on the worst calibrated."""
    with_risks = [one for one in ranked if one.scale != "score"]
    with_risks.sort(key=lambda one: (one is not ranked[0], -_departure(one)))
    off = [(one.label, faults) for one in with_risks if (faults := _faults(one))]
    sentences = [f"{label} {faults}." for label, faults in off[:MAX_MODELS_DESCRIBED]]
    if (more := len(off) - MAX_MODELS_DESCRIBED) > 0:
        sentences.append(f"{more} more {'is' if more == 1 else 'are'} miscalibrated.")
    if rest := [one for one in with_risks if not _faults(one)]:
        ratios = [one.row("oe_ratio")[0] for one in rest]
        ends = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (min(ratios), max(ratios))))
        few = len(rest) <= MAX_MODELS_DESCRIBED
        who = " or ".join(one.label for one in rest) if few else f"{len(rest)} models"
        sentences.append(f"There is no clear miscalibration in {who} (O:E {ends}).")
    return sentences


def _departure(model: Performance) -> float:
    """The larger of the factors by which O:E and the slope differ from 1."""
    values = (model.row(measure)[0] for measure in ("oe_ratio", "calibration_slope"))
    return max(max(x, 1 / x) if x > 0 else math.inf for x in values if not math.isnan(x))


def _faults(model: Performance) -> str:
    """What the intervals of O:E and of the slope show to be wrong; empty if nothing."""
    faults = []
    _, _, lower, upper = model.row("oe_ratio")
    if lower > 1 or upper < 1:
        way = "underestimates" if lower > 1 else "overestimates"
        faults.append(f"{way} the risk, with O:E {_shown(model, 'oe_ratio')}")
    _, _, lower, upper = model.row("calibration_slope")
    if lower > 1 or upper < 1:
        way = (
            "vary too little" if lower > 1 else "are too extreme" if upper > 0 else "run backwards"
        )
        slope = _shown(model, "calibration_slope")
        faults.append(f"gives risks that {way}, with a calibration slope of {slope}")
    if not faults and model.each("impossible", 0).any():
        return "gives risks of exactly 0 or 1 that proved wrong"
    return ", and ".join(faults)
