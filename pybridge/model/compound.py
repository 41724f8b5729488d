"""Survival models with several parts: equations chosen by a condition, a second-stage
recalibration, and the cause-specific model of a competing event."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.options import one_of
from pybridge.core.types import Floats, Mask
from pybridge.model.arguments import by_term, real
from pybridge.model.baseline import Baseline
from pybridge.model.design import Design, LevelPairs, as_table, merge_levels
from pybridge.model.hazard import Hazard, HazardSteps, read_curve, survival_risk
from pybridge.model.terms.binding import Table
from pybridge.model.terms.parser import check_limits

# The keywords of `Model` that only a survival model has.
SURVIVAL = (
    "baseline_survival", "baseline_hazard", "reference_lp", "time_unit", "recalibration",
    "competing", "equations",
)  # fmt: skip
TIME_UNITS = ("hours", "days", "weeks", "months", "years")
# A `Model`, which is made of these classes and so cannot be imported here.
Part = Any


@dataclass(frozen=True, kw_only=True)
class Adjusted(Baseline):
    """A baseline hazard with a `competing` cause, a recalibration, or both.

    `lines` has an intercept and a slope for each of `conditions`, or one pair for everyone.
    """

    hazard: Hazard
    competing: Part = None
    conditions: Design = Design(())  # noqa: RUF009 (it is frozen)
    lines: tuple[tuple[float, float], ...] = ()
    gives_risks = True
    is_linear = False
    file_version = 3

    @property
    def description(self) -> str:  # type: ignore[override]
        competing = ", allowing for a competing event" * (self.competing is not None)
        return self.hazard.description + competing + ", recalibrated" * bool(self.lines)

    def risk_at(self, linear_predictor: Floats, table: Table, horizon: float | None) -> Floats:
        return survival_risk(linear_predictor, **self.inputs(table, horizon))["risk"]

    def inputs(self, table: Table, horizon: float | None, score: Any = None) -> dict[str, Any]:
        """The arguments of `survival_risk`, but for the linear predictor. `score` may compute
        that of the competing model on another backend."""
        inputs = self.hazard.inputs(table, horizon)
        if self.competing is not None:
            assert isinstance(self.hazard, HazardSteps)
            other, end = self.competing.baseline, self.hazard.horizon(horizon)
            other.at(end)
            times = np.union1d(self.hazard.times, other.times)
            times = np.append(times[times < end], end)
            lp = score(self.competing) if score else self.competing.linear_predictor(table)
            inputs |= {
                "hazard": self.hazard.through(times),
                "competing_hazard": other.through(times),
                "competing_score": lp - other.reference_lp,
            }
        if self.lines:
            lines = np.full((2, len(table.frame)), np.nan)
            groups: list[Any] = (
                choose(self.conditions, table) if self.conditions.terms else [slice(None)]
            )
            for rows, line in zip(groups, self.lines, strict=True):
                lines[0, rows], lines[1, rows] = line
            inputs |= {"intercept": lines[0], "slope": lines[1]}
        return inputs

    def design(self, own: Design) -> Design:
        others = [] if self.competing is None else [self.competing.design]
        return _union([own, self.conditions, *others])

    def shifted(self, amount: float) -> Baseline:
        return replace(self, hazard=self.hazard.shifted(amount))

    def shareable(self) -> Baseline:
        if self.competing is None:
            return replace(self, hazard=self.hazard.shareable())
        assert isinstance(self.hazard, HazardSteps)
        other = self.competing._in_both_forms(lambda m: m._changed(baseline=m.baseline.merged()))
        return replace(self, hazard=self.hazard.merged(), competing=other.shareable())

    def arguments(self) -> dict[str, Any]:
        stated = self.hazard.arguments()
        if lines := [{"intercept": a, "slope": b} for a, b in self.lines]:
            stated["recalibration"] = dict(zip(self.conditions.terms, lines)) or lines[0]  # noqa: B905
        return stated | ({} if self.competing is None else {"competing": self.competing.to_dict()})

    def equation(self, linear_predictor: str) -> str:
        text = self.hazard.equation(linear_predictor)
        if self.competing is not None:
            text += f"; joined by the product limit with [{self.competing.equation()}]"
        for group, (a, b) in zip(self.conditions.terms or [""], self.lines, strict=False):
            text += f"; then{group and f' if {group},'} cloglog(risk) becomes {a!r} + {b!r} × it"
        return text

    def tables(self) -> list[pd.DataFrame]:
        if not self.lines:
            return self.hazard.tables()
        groups = pd.Index(self.conditions.terms or ["everyone"], name="recalibration")
        return [*self.hazard.tables(), pd.DataFrame(self.lines, groups, ["intercept", "slope"])]

    def parts(self) -> dict[str, Part]:
        return {} if self.competing is None else {"The competing event": self.competing}


@dataclass(frozen=True, kw_only=True)
class Equations(Baseline):
    """A whole model for each of the `conditions`, of which a patient meets exactly one."""

    conditions: Design
    models: tuple[Part, ...]
    gives_risks = True
    is_linear = False
    file_version = 3
    description = "risks, by one of several equations"

    @property
    def by_condition(self) -> dict[str, Part]:
        return dict(zip(self.conditions.terms, self.models, strict=True))

    def design(self, own: Design) -> Design:
        return _union([self.conditions, *(model.design for model in self.models)])

    def shareable(self) -> Baseline:
        return replace(self, models=tuple(model.shareable() for model in self.models))

    def arguments(self) -> dict[str, Any]:
        equations, first = self.by_condition.items(), self.models[0]
        stated = {"kind": first.kind, "equations": {k: model.to_dict() for k, model in equations}}
        return stated | ({"time_unit": first.time_unit} if first.time_unit else {})

    def equation(self, linear_predictor: str) -> str:
        return ". ".join(f"{when}: {model.equation()}" for when, model in self.parts().items())

    def parts(self) -> dict[str, Part]:
        return {f"If {condition}": model for condition, model in self.by_condition.items()}


def _union(designs: Sequence[Design]) -> Design:
    terms = tuple(dict.fromkeys(term for design in designs for term in design.terms))
    zeros = tuple(dict.fromkeys(term for design in designs for term in design.zeros))
    return Design(terms, merge_levels(pair for each in designs for pair in each.levels), zeros)


def choose(conditions: Design, table: Table) -> list[Mask]:
    """The rows that meet each condition. A row that lacks a value to tell by may meet none."""
    values = np.array(list(conditions.columns(table).values()))
    is_met, is_unknown = values == 1, np.isnan(values)
    if (is_odd := ~(is_met | is_unknown | (values == 0)).all(axis=1)).any():
        raise InputError(
            f"{conditions.terms[is_odd.argmax()]!r} is not a condition, as it has values other "
            "than 0 and 1. Write one such as sex == 'male' or age >= 70."
        )
    count = is_met.sum(axis=0)
    if (wrong := (count > 1) | ((count == 0) & ~is_unknown.any(axis=0))).any():
        first = int(wrong.argmax())
        found = table.frame[conditions.variables(table.frame)].iloc[[first]].to_dict("records")[0]
        raise InputError(
            f"Each row must meet exactly one of the model's conditions, "
            f"{listing(conditions.terms)}, but {wrong.sum():,} of {len(wrong):,} do not. One with "
            f"{', '.join(f'{k} = {listing([v])}' for k, v in found.items())} meets "
            f"{count[first] or 'none'}. Recode the data, or leave out those the model is not for."
        )
    return list(is_met)


def equations_in(model: Part, table: Table) -> Iterator[tuple[Any, Part, Table]]:
    """For each equation that some rows take: their positions, the equation, and their table."""
    if not isinstance(model.baseline, Equations):
        yield slice(None), model, table
        return
    chosen = choose(model.baseline.conditions, table)
    for rows, part in zip(map(np.flatnonzero, chosen), model.baseline.models, strict=True):
        if len(rows):
            for within, equation, own in equations_in(part, Table(table.frame.iloc[rows])):
                yield rows[within], equation, own


def by_equation(model: Part, table: Table, compute: Callable[[Part, Table], Floats]) -> Floats:
    """`compute(equation, its rows)` for every row; NaN where the equation cannot be told."""
    if not isinstance(model.baseline, Equations):
        return compute(model, table)
    values = np.full(len(table.frame), np.nan)
    for rows, equation, own in equations_in(model, table):
        values[rows] = compute(equation, own)
    return values


def hazards(model: Part) -> list[Hazard]:
    """The baseline hazard of each of a model's equations."""
    if isinstance(baseline := model.baseline, Equations):
        return [hazard for part in baseline.models for hazard in hazards(part)]
    hazard = baseline.hazard if isinstance(baseline, Adjusted) else baseline
    return [hazard] if isinstance(hazard, Hazard) else []


def only_horizon(models: Sequence[Part]) -> float | None:
    """The time at which the models give risks, if they have just one between them."""
    times = {time for model in models for hazard in hazards(model) for time in hazard.times}
    return times.pop() if len(times) == 1 else None


def shared_horizon(models: Sequence[Part], horizon: float | None) -> float | None:
    """The horizon as a number, if the models give risks. None stands for their only one."""
    times = {hazard.horizon(horizon) for model in models for hazard in hazards(model)}
    if len(times) > 1:
        raise InputError(
            f"The risks are at different times, {listing(sorted(times))}. Choose one that every "
            "model has with horizon= (--horizon)."
        )
    return times.pop() if times else None


def risks(model: Part, data: Any, horizon: float | None) -> Floats:
    """Each row's risk, with no check of the cohort; NaN where a needed value is missing."""

    horizon = shared_horizon([model], horizon) if model.is_survival else horizon

    def risk(equation: Part, table: Table) -> Floats:
        return equation.baseline.risk_at(equation.linear_predictor(table), table, horizon)

    return by_equation(model, as_table(data), risk)


def survival_baseline(
    given: dict[str, Any],
    kind: str | None,
    coef: Mapping[str, float],
    levels: LevelPairs,
    as_model: Callable[[Any], Part],
) -> Baseline:
    """The baseline that the `given` keywords of SURVIVAL describe."""
    unit = given.pop("time_unit", None)
    unit = unit and one_of("time_unit", f"{str(unit).lower().removesuffix('s')}s", TIME_UNITS)
    if "equations" in given:
        if coef or len(given) > 1:
            raise InputError(
                "Each of the equations has its own coef, baseline and recalibration, so the model "
                "that holds them has none."
            )
        conditions = _conditions(given["equations"], "equations", levels)
        models = [_with_levels(as_model(each), levels) for each in given["equations"].values()]
        return Equations(conditions=conditions, models=_alike(models, kind, unit))
    scales: list[Any] = [key for key in SURVIVAL[:2] if key in given]
    if len(scales) != 1:
        raise InputError(
            f"{listing(given or ['time_unit'])} needs one baseline: give either baseline_survival "
            "or baseline_hazard, as in baseline_survival={5: 0.804}."
        )
    reference = _reference(given.get("reference_lp", 0.0), coef)
    more = {"reference_lp": reference, "kind": kind or "cox", "time_unit": unit}
    hazard = read_curve(given[scales[0]], scales[0], **more)
    adjusted: dict[str, Any] = {}
    if "competing" in given:
        other = adjusted["competing"] = _alike([as_model(given["competing"])], "cox", unit)[0]
        if kind == "fine_gray" or {type(hazard), type(other.baseline)} != {HazardSteps}:
            raise InputError(
                "A pair of cause-specific models needs two Cox models, each with its whole "
                "baseline as a step table: {'times': [...], 'values': [...]}. The values at the "
                "horizon alone do not give the risk, and a Fine–Gray model needs no partner."
            )
    if "recalibration" in given:
        lines = given["recalibration"]
        if isinstance(lines, Mapping) and not {"intercept", "slope"} & set(lines):
            adjusted["conditions"] = _conditions(lines, "recalibration", levels)
        groups = lines.values() if "conditions" in adjusted else [lines]
        adjusted["lines"] = tuple(map(_line, groups))
    return Adjusted(hazard=hazard, **adjusted) if adjusted else hazard


def _conditions(given: Any, argument: str, levels: LevelPairs) -> Design:
    if not (isinstance(given, Mapping) and given and all(isinstance(k, str) for k in given)):
        raise InputError(f"{argument} must be by condition, as in {{\"sex == 'male'\": ...}}.")
    for condition in given:
        check_limits(condition)
    return Design((), levels).subset(list(given))


def _with_levels(model: Part, levels: LevelPairs) -> Part:
    """An equation, with the levels that the whole model states for its categories."""
    stated = dict(Design((), levels).subset(model.design.terms).levels)
    if stated.keys() <= model.levels.keys():
        return model
    return model._in_both_forms(lambda one: replace(one, levels=stated | dict(one.levels)))


def _alike(models: list[Part], kind: str | None, unit: str | None) -> tuple[Part, ...]:
    """The parts of one model, each with the unit of time that any of them states."""
    if not all(model.is_survival and model.gives_risks for model in models):
        raise InputError(
            "Each equation, and a competing model, needs its own baseline_survival or "
            "baseline_hazard. For a logistic model by group, write interactions."
        )
    units = {unit, *(model.time_unit for model in models)} - {None}
    for stated in ({kind, *(model.kind for model in models)} - {None}, units):
        if len(stated) > 1:
            raise InputError(
                f"The parts of a model must agree, but have {listing(sorted(map(str, stated)))}."
            )
    unit = next(iter(units), None)
    in_unit = partial(replace, time_unit=unit)
    return tuple(m if m.time_unit == unit else m._in_both_forms(in_unit) for m in models)


def _reference(given: Any, coef: Mapping[str, float]) -> float:
    """A linear predictor, or that of the value at which each term was centred."""
    if isinstance(given, Mapping | pd.Series):
        if odd := sorted((centres := by_term(given, "reference_lp")).keys() ^ coef.keys()):
            raise InputError(
                f"reference_lp and coef must name the same terms, but differ in {listing(odd)}. "
                "Give 0 for a term that was not centred."
            )
        given = math.fsum(coef[term] * centre for term, centre in centres.items())
    if not math.isfinite(reference := real(given, "reference_lp")):
        raise InputError("reference_lp must be finite. It is 0 for a model that is not centred.")
    return reference


def _line(given: Any) -> tuple[float, float]:
    if isinstance(given, Mapping) and set(given) == {"intercept", "slope"}:
        a, b = (real(given[key], f"The recalibration's {key}") for key in ("intercept", "slope"))
        if math.isfinite(a) and 0 < b < math.inf:
            return a, b
    raise InputError(
        "recalibration must be like {'intercept': -0.57, 'slope': 0.75}, with a positive slope, "
        "or give such a pair for each of several conditions."
    )
