"""The check of a cohort against the models that are applied to it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing, warn
from pybridge.core.levels import spelling
from pybridge.core.tables import value_labels
from pybridge.core.types import Floats
from pybridge.model.cohort_checks import missing_codes, units
from pybridge.model.cohort_checks.reading import Reading
from pybridge.model.cohort_checks.spread import Spread, thinned
from pybridge.model.cohort_checks.ways_out import declarations, way_out
from pybridge.model.compound import Adjusted, Equations, equations_in
from pybridge.model.design import Design
from pybridge.model.hazard import Hazard
from pybridge.model.terms.binding import Table
from pybridge.model.terms.parser import column_term

MAX_FINDINGS = 5
MAX_SIZE = 1e140
MIN_ROWS_FOR_CODING = 30


class Published(Protocol):
    """What the check reads of a `Model`, which calls it and so cannot be imported here."""

    @property
    def name(self) -> str | None: ...
    @property
    def intercept(self) -> float | None: ...
    @property
    def n_events(self) -> int | None: ...
    @property
    def n_nonevents(self) -> int | None: ...
    @property
    def design(self) -> Design: ...
    @property
    def baseline(self) -> Any: ...
    def per_term(self, key: str) -> Floats: ...
    @property
    def _by_term(self) -> Mapping[str, Mapping[str, float]]: ...


def check_cohort(
    frame: pd.DataFrame,
    models: Sequence[Published] = (),
    design: Design | None = None,
    *,
    check_units: bool | None = None,
) -> Table:
    """Refuse a cohort that does not mean what the models, and the other terms of `design`, mean.
    The table that comes back keeps the columns that were read. `check_units` is None for a
    verb that has no such argument."""
    check = _Check(Table(frame))
    for model in filter(_is_compound, models):
        # Each equation is checked on the rows that take it.
        for _, equation, table in equations_in(model, check.table):
            check_cohort(table.frame, _plain_parts(equation), check_units=check_units)
    models = [model for model in models if not _is_compound(model)]
    designs = [model.design for model in models] or ([design] if design else [])
    readings = [Reading.of(each, check.table) for each in designs]
    terms = {term for each in designs for term in each.terms}
    added = [Reading.of(design, check.table)] if design and not terms >= {*design.terms} else []
    # In this order, because a missing code would also look like another coding or unit.
    _refuse(found for reading in readings + added for found in check.codes(reading))
    pairs = list(zip(models, readings, map(_study_moments, models), strict=False))
    _refuse(found for pair in pairs for found in check.codings(*pair))
    if check_units is not False:
        switch = (
            ["To check no unit, pass check_units=False (--no-check-units)."] if check_units else []
        )
        _refuse((found for pair in pairs for found in check.units(*pair)), *switch)
    _refuse(check.magnitudes() if design else ())
    return check.table


def _is_compound(model: Published) -> bool:
    return isinstance(model.baseline, Adjusted | Equations)


def _plain_parts(equation: Any) -> list[Published]:
    if not _is_compound(equation):
        return [equation]
    own = equation._changed(baseline=equation.baseline.hazard, design=equation.own_design)
    return [own, *equation.baseline.parts().values()]


def check_columns(frame: pd.DataFrame, labels: Sequence[Any]) -> None:
    """Refuse missing codes in those of the columns that are numeric."""
    numeric = [label for label in labels if frame[label].dtype.kind in "fiu"]
    _refuse(_Check(Table(frame)).codes(Reading({"": numeric}, set())))


def _refuse(findings: Iterable[tuple[Any, str]], *closing: str) -> None:
    """Stop with the first finding about each column."""
    first: dict[Any, str] = {}
    for label, text in findings:
        first.setdefault(label, text)
    if first:
        rest = list(first)[MAX_FINDINGS:]
        more = [f"The same goes for {listing(rest, 30)}."] if rest else []
        raise InputError(" ".join([*list(first.values())[:MAX_FINDINGS], *more, *closing]))


Study = dict[str, units.Moments]
Findings = Iterator[tuple[Any, str]]


class _Check:
    def __init__(self, table: Table) -> None:
        self.table, self.accepted = table, declarations(table.frame).accepted
        self.spreads: dict[Any, Spread] = {}
        self._codes: dict[Any, dict[str, int]] = {}

    def codes(self, reading: Reading) -> Findings:
        labels = dict.fromkeys(label for read in reading.columns.values() for label in read)
        self.table.prefetch(labels)
        for label in labels:
            if label not in self.spreads:
                self.spreads[label] = Spread(self.table.stored(label))
                self._codes[label] = {} if label in self.accepted else self._count_codes(label)
            if not self._codes[label]:
                continue
            known = reading.known.get(label, ())
            counts = {code: n for code, n in self._codes[label].items() if code not in known}
            least = max(2, missing_codes.MIN_SHARE_OF_ZEROS * len(self.table.frame))
            if counts.keys() == {"0"} and counts["0"] < least:
                warn(
                    f"The lowest value of {label!r} is far below the others. If it means missing, "
                    "declare it with missing_codes= (--missing-codes)."
                )
            elif counts:
                rows = " and ".join(f"{c} in {n:,} row{'s' * (n > 1)}" for c, n in counts.items())
                yield label, (
                    f"The column {label!r} has {rows}, which looks like a code for missing. If it "
                    f"is, pass {way_out('missing_codes', label, list(counts))}. {_if_real(label)}"
                )  # fmt: skip

    def _count_codes(self, label: Any) -> dict[str, int]:
        spread, found = self.spreads[label], {}
        labels = value_labels(self.table.frame, label) if self.table.frame.attrs else {}
        if labels or missing_codes.may_have_codes(spread):
            values, counts = np.unique(spread.values[~np.isnan(spread.values)], return_counts=True)
            values = values.astype(np.float64)
            is_code = missing_codes.find_codes(values, counts, labels)
            found = dict(zip(map(spelling, values[is_code]), counts[is_code].tolist(), strict=True))
            if found:
                spread = Spread(spread.values[~np.isin(spread.values, values[is_code])])
        if spread.low == 0 and missing_codes.zero_is_code(str(label), spread):
            found["0"] = int(np.count_nonzero(spread.values == 0))
        return found

    def magnitudes(self) -> Findings:
        """Columns whose squares overflow or vanish, which a fit would take for constants."""
        for label, spread in self.spreads.items():
            size = max(-spread.low, spread.high)
            if size > MAX_SIZE or 0 < size < 1 / MAX_SIZE:
                yield label, (
                    f"The values of {label!r} reach {size:.3g}, a size at which no model can be "
                    "fitted. Correct them, or change their unit."
                )  # fmt: skip

    def codings(self, model: Published, reading: Reading, study: Study) -> Findings:
        """A yes/no term on a column that is not 0/1, and the reverse."""
        for label, (mean, sd) in study.items():
            spread = self.spreads.get(label)
            if not (spread and spread.high >= 2 and spread.low >= 0) or label in self.accepted:
                continue
            is_yes_no = 0 < mean < 1 and abs(sd * sd / (mean * (1 - mean)) - 1) < 0.03
            if is_yes_no and not (spread.ordered % 1).any():
                yield label, self._not_yes_no(model, label)
        for label in reading.plain - self.accepted if self.accepted else reading.plain:
            spread, known = self.spreads[label], reading.known.get(label)
            if spread.high > 2:
                continue
            if known == {"1", "2"} and (spread.low, spread.high) in ((0, 0), (0, 1)):
                yield label, (
                    f"The column {label!r} is coded 0 and 1, but {_named(model)} takes it as 1 and "
                    f"2. Recode it. {_if_real(label)}"
                )  # fmt: skip
            elif (spread.low, spread.high) == (1, 2) and spread.n >= MIN_ROWS_FOR_CODING:
                is_meant = "2" in (known or ()) or study.get(label, (0,))[0] > 1
                if not is_meant and not (spread.ordered % 1).any():
                    yield label, self._not_yes_no(model, label)

    def _not_yes_no(self, model: Published, label: Any) -> str:
        values, name = np.unique(self.spreads[label].ordered), column_term(str(label))
        labels = value_labels(self.table.frame, label)
        shown = [spelling(v) + (f" ({labels[v]})" if v in labels else "") for v in values[:8]]
        return (
            f"The column {label!r} has the values {', '.join(shown)}, but {_named(model)} seems to "
            f"take it as 0 for no and 1 for yes. Recode it, or write the term with the value that "
            f"means yes: {name} == 1 or {name} == 2. {_if_real(label)}"
        )

    def units(self, model: Published, reading: Reading, study: Study) -> Findings:
        design = model.design if reading.is_whole else model.design.subset(list(reading.columns))
        if design.is_plain(self.table):
            terms = {term: self.spreads[term].values for term in design.terms}
        else:
            terms = design.columns(self.table)
        coef = model._by_term["coef"]
        local = {t: self.spreads[t] if t in self.spreads else Spread(x) for t, x in terms.items()}
        compared: set[Any] = set()
        for term, moments in study.items():
            labels = reading.columns.get(term)
            if not labels or not self.accepted.isdisjoint(labels):
                continue
            ours = local[term]
            compared.update(labels if labels == [term] and ours.n >= units.MIN_ROWS else ())
            if units.is_other_unit(term, moments, (ours.mean, ours.sd), ours.n):
                yield labels[0], _other_unit(
                    labels[0],
                    f"{term!r} has {_described(*moments)} in {_named(model)} but "
                    f"{_described(ours.mean, ours.sd)} in the data",
                )  # fmt: skip
        for label, least_sd in _least_sds(model).items():
            is_open = label in self.spreads and label not in compared | self.accepted
            if is_open and units.is_below_study(label, self.spreads[label], least_sd):
                yield label, _other_unit(
                    label,
                    f"the standard error of {label!r} in {_named(model)} implies an SD of over "
                    f"{least_sd:.2g} in its study, but the mean in the data is "
                    f"{self.spreads[label].mean:.3g}",
                )  # fmt: skip
        for label, cuts in reading.cuts.items():
            if label in self.accepted or label in compared:
                continue
            if units.is_far_from_thresholds(str(label), self.spreads[label], cuts):
                yield label, _other_unit(
                    label,
                    f"{_named(model)} cuts {label!r} at {listing(map(float, sorted(set(cuts))))}, "
                    f"but its median is {self.spreads[label].quantile(0.5):.3g} and every row is "
                    "on the same side",
                )  # fmt: skip
        centre = (_constant(model) or 0) + sum(coef[t] * ours.mean for t, ours in local.items())
        reach = sum(abs(coef[t]) * ours.sd for t, ours in local.items())
        # A median lies within one SD of its mean, so most cohorts need no closer look.
        if reading.is_whole and not (reach < 4 and -11.5 < centre - reach <= centre + reach < 4.6):
            yield from (f for f in self._risks(model, reading, terms, coef) if f[0] not in compared)

    def _risks(
        self, model: Published, reading: Reading, terms: Mapping[str, Floats], coef: Any
    ) -> Findings:
        """Risks of nearly 0 or 1 for most patients, which one measurement brings about."""
        parts: dict[Any, Floats] = {}
        with np.errstate(all="ignore"):
            total = np.zeros(len(thinned(next(iter(terms.values()), np.empty(0)))))
            for term, values in terms.items():
                total += (part := coef[term] * thinned(values))
                for label in reading.columns[term]:
                    if self.spreads[label].is_measurement and self.spreads[label].quantile(0.25):
                        parts[label] = parts.get(label, 0) + part
        if not parts or not (whole := Spread(np.where(np.isinf(total), np.nan, total))).n:
            return
        shares = {label: Spread(part[np.isfinite(total)]) for label, part in parts.items()}
        low, high = units.plausible_log_odds(whole.n)
        median = whole.quantile(0.5) + ((constant := _constant(model)) or 0)
        if constant is not None and not low <= median <= high:
            sign = math.copysign(1, median)
            label = max(shares, key=lambda each: sign * shares[each].quantile(0.5))
            is_cause = sign * shares[label].quantile(0.5) > abs(median) - 4.6 * (median < 0)
            if is_cause and label not in self.accepted:
                yield label, _other_unit(
                    label,
                    f"{_named(model)} gives {'most patients' if whole.n > 1 else 'the patient'} a "
                    f"risk of nearly {int(median > 0)}, because {label!r} is about "
                    f"{self.spreads[label].quantile(0.5):.3g}",
                    may_be_code=whole.n < missing_codes.MIN_ROWS,
                )  # fmt: skip
        # Whole and half numbers are points, and a single term is a marker: neither has a scale.
        elif whole.n >= 20 and len(terms) > 1 and any(b % 0.5 for b in coef.values()):
            for label, share in shares.items():
                effect = min(_robust_sd(share), _robust_sd(whole))
                if effect > units.MAX_LOG_ODDS_PER_SD and label not in self.accepted:
                    yield label, _other_unit(
                        label,
                        f"one SD of {label!r}, whose median is "
                        f"{self.spreads[label].quantile(0.5):.3g}, moves the log odds of "
                        f"{_named(model)} by {effect:.3g}",
                    )  # fmt: skip


def _constant(model: Published) -> float | None:
    """What turns the sum of the terms into the log odds, or else into the log of the cumulative
    hazard at the model's last time, which is nearly the same for low risks."""
    if isinstance(baseline := model.baseline, Hazard):
        return math.log(baseline.cumulative[-1]) - baseline.reference_lp
    return model.intercept if baseline.is_linear else None


def _robust_sd(spread: Spread) -> float:
    return (spread.quantile(0.75) - spread.quantile(0.25)) / 1.349


def _study_moments(model: Published) -> Study:
    """The mean and SD over all of the study's patients, of each term that has a mean."""
    keys = ("mean", "sd", "mean0", "mean1", "sd0", "sd1")
    if not any(map(model._by_term.get, keys)):
        return {}
    mean, sd, mean0, mean1, sd0, sd1 = map(model.per_term, keys)
    events, others = model.n_events, model.n_nonevents
    share = events / (events + others) if events and others else 0.5
    mixed, mixed_sd = units.mix_classes(mean0, mean1, sd0, sd1, share)
    mean, sd = np.where(np.isnan(mean), mixed, mean), np.where(np.isnan(sd), mixed_sd, sd)
    rows = zip(model.design.terms, mean.tolist(), sd.tolist(), strict=True)
    return {term: (mean, sd) for term, mean, sd in rows if not math.isnan(mean)}


def _least_sds(model: Published) -> dict[str, float]:
    """The least SD that each term had in the study. A coefficient's variance is at least
    1 / (events × SD²): correlated terms and strong effects only add to it."""
    errors, events = model._by_term.get("se", {}).items(), model.n_events
    return {term: 1 / (se * math.sqrt(events)) for term, se in errors if events and se > 0}


def _named(model: Published) -> str:
    return repr(model.name) if model.name else "the model"


def _described(mean: float, sd: float) -> str:
    return f"mean {mean:.3g}" + ("" if math.isnan(sd) else f" (SD {sd:.3g})")


def _if_real(label: Any) -> str:
    return f"If the values are real and meant as they are, pass {way_out('accept', label)}."


def _other_unit(label: Any, sign: str, may_be_code: bool = False) -> str:
    code = ", or declare a code for missing with missing_codes= (--missing-codes)" * may_be_code
    return (
        f"The units seem to differ: {sign}. Convert the column or the term to one unit{code}. "
        f"{_if_real(label)}"
    )
