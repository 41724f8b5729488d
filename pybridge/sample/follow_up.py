"""A time-to-event outcome: reading the follow-up and the status, and checking their unit."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.levels import TRUTH, level_key, spelling
from pybridge.core.numbers import numbers
from pybridge.core.tables import name_of, value_labels
from pybridge.core.types import Floats, Level
from pybridge.model.cohort_checks.ways_out import way_out
from pybridge.sample.outcome import Outcome, read_outcome
from pybridge.stats.censoring import FollowUp

Competing = Level | Sequence[Level]
# Times this close, for their mean, differ only by rounding. R's survival merges them too.
SAME_TIME = math.sqrt(np.finfo(float).eps)
MAX_STATUSES = 12
_DAYS = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_MIX_UPS = (("days", "years"), ("weeks", "years"), ("days", "months"), ("months", "years"))


def check_follow_up(time: Any, horizon: Any, competing: Any, entry: Any) -> None:
    """Refuse options that do not go together."""
    others = {"horizon": horizon, "competing": competing, "entry": entry}
    if time is None and (given := [name for name, value in others.items() if value is not None]):
        raise InputError(
            f"{given[0]}= is for the time to an event. Name the follow-up with time= (--time)."
        )
    is_number = isinstance(horizon, Real) and not isinstance(horizon, bool)
    if horizon is not None and not (is_number and 0 < horizon < math.inf):
        raise InputError(f"horizon must be one positive time, not {horizon!r}.")
    if competing is not None and entry is not None:
        raise InputError("Delayed entry is not offered with competing events: leave out entry=.")


def read_follow_up(
    status: Any,
    name: str,
    time: Any,
    *,
    event: Level | None = None,
    horizon: float | None = None,
    competing: Competing | None = None,
    entry: Any = None,
) -> Outcome:
    """The arguments hold values, and not names of columns. `name` is that of the status."""
    # Wrapping a Series again would drop its value labels.
    status = status if isinstance(status, pd.Series) else pd.Series(status)
    outcome = _read_status(status, name, event, competing)
    given = {name_of(time, "time"): time}
    if entry is not None:
        if name_of(entry, "entry") in given:
            raise InputError("time and entry must be different columns.")
        given[name_of(entry, "entry")] = entry
    times = _without_near_ties(np.array([_times(v, label) for label, v in given.items()]), horizon)
    if entry is not None and (is_empty := times[1] >= times[0]).any():
        row, (exit_name, entry_name) = int(is_empty.argmax()), given
        raise InputError(
            f"{entry_name!r} must come before {exit_name!r}, but in row {row + 1} they are "
            f"{times[1, row]:g} and {times[0, row]:g}. Measure both from the same origin, and "
            "leave out rows with no time at risk."
        )
    return replace(
        outcome,
        values=np.array([times[0], outcome.values, *times[1:]]).T,
        kind="survival",
        time_names=tuple(given),
        horizon=None if horizon is None else float(horizon),
        has_competing=competing is not None,
    )


def _read_status(status: pd.Series, name: str, event: Level | None, competing: Any) -> Outcome:
    """1 for the event, 2 for a competing one, and 0 for the one value that is neither."""
    labels = value_labels(status, status.name)
    codes = {level_key(label): level_key(code) for code, label in labels.items()}
    positions, found = pd.factorize(status)
    keys = [level_key(value) for value in found]

    def key_of(value: Level) -> str:
        return key if (key := level_key(value)) in keys else codes.get(key, key)

    listed = [] if competing is None else np.ravel(np.array(competing, dtype=object)).tolist()
    causes = set(map(key_of, listed))
    if key_of(1 if event is None else event) in causes:
        raise InputError(
            f"{1 if event is None else event!r} cannot be both the event and a competing one. Name "
            "the event with event= (--event)."
        )
    rest = set(keys) - causes - {""}
    shown = listing(f"{spelling(v)} = {labels[v]}" if v in labels else v for v in found)
    if len(rest) > MAX_STATUSES:
        raise InputError(
            f"{name!r} has {len(rest):,} different values, so it is no status. The outcome is the "
            "status at the end of follow-up, and time= (--time) its length: are they swapped?"
        )
    if len(rest) > 2:
        raise InputError(
            f"The status {name!r} has the values {shown}. One is the event and one means censored: "
            "name every other with competing= (--competing), or declare it in missing_codes= "
            "(--missing-codes). A competing event taken for censoring would overstate the risk."
        )
    # A cohort may happen to have no competing event, but other words may hide a misspelt one.
    if (absent := sorted(causes - set(keys))) and not rest <= TRUTH.keys():
        raise InputError(
            f"competing={listing(absent)} does not occur in the status {name!r}, which has {shown}."
        )
    competes = np.array([*(key in causes for key in keys), False])[positions]
    if not competes.any():
        return read_outcome(status, name, event)
    outcome = read_outcome(status[~competes], name, event)
    values = np.full(len(status), 2.0)
    values[~competes] = outcome.values
    return replace(outcome, values=values)


def _times(values: Any, name: str) -> Floats:
    if getattr(getattr(values, "dtype", None), "kind", "") in ("m", "M"):
        raise InputError(
            f"{name!r} holds dates or durations. Give the time since the start as a number in the "
            "unit of the horizon, such as (end - start).dt.days / 365.25."
        )
    times = numbers(values, name)
    if (is_negative := times < 0).any():
        row = int(is_negative.argmax())
        raise InputError(
            f"The time {name!r} must not be negative, but row {row + 1} has {times[row]:g}. "
            "Correct it, or declare it in missing_codes= (--missing-codes)."
        )
    return times


def _without_near_ties(times: Floats, horizon: float | None) -> Floats:
    """Times that differ only by rounding become the earliest of them, or the horizon."""
    distinct = np.unique(times[~np.isnan(times)])
    tolerance = SAME_TIME * distinct.mean() if len(distinct) else 0
    if len(near := np.flatnonzero(np.diff(distinct) <= tolerance) + 1):
        kept, moves = np.delete(distinct, near), np.isin(times, distinct[near])
        times[moves] = kept[kept.searchsorted(times[moves]) - 1]
    if horizon is not None:
        times[np.abs(times - horizon) <= SAME_TIME * horizon] = horizon
    return times


def check_horizon(
    outcome: Outcome,
    is_accepted: bool,
    units: Sequence[str | None] = (),
    expected: Callable[[], Sequence[float]] = tuple,
) -> None:
    """Refuse a horizon past the follow-up of these complete rows and, unless the times are
    accepted, a likely mix-up of units. `units` and the mean risks `expected` are the models'."""
    name, horizon, last = outcome.time_names[0], outcome.horizon, outcome.values[:, 0].max()
    if horizon is not None and horizon > last:
        raise InputError(
            f"The horizon, {horizon:g}, is past the follow-up: the longest {name!r} is {last:.6g}. "
            "Choose a horizon within it, and give both in the same unit."
        )
    if not is_accepted and (sign := _mix_up(outcome, units, expected)):
        raise InputError(
            f"{name!r} seems to be in another unit: {sign} If it is right as it is, pass "
            f"{way_out('accept', name)}."
        )


def _mix_up(
    outcome: Outcome, units: Sequence[str | None], expected: Callable[[], Sequence[float]]
) -> str:
    words = re.findall(r"[a-z]+", re.sub(r"(?=[A-Z][a-z])", " ", outcome.time_names[0]).lower())
    named = [unit for unit in _DAYS if unit in words]
    if len(named) == 1 and (others := [unit for unit in units if unit not in (None, named[0])]):
        return f"its name says {named[0]}, but the model's times are {others[0]}. Convert it."
    y, horizon = outcome.values[:, :2], outcome.horizon
    if horizon is None or outcome.values.shape[1] > 2 or not outcome.is_event.any():
        return ""
    last, event_times = y[:, 0].max(), y[outcome.is_event, 0]
    if last < 3 * horizon or (early := np.mean(event_times <= horizon)) > 0.5:
        return ""
    facts = (
        f"follow-up runs to {last:.6g}, and {early:.1%} of the events come by the horizon, "
        f"{horizon:g}."
    )
    if last > 100 * horizon and early < 0.02:
        return f"{facts} If it is in days and the horizon in years, divide it by 365.25."
    # The models' risks tell a long follow-up from one in a smaller unit.
    risks = np.array(expected())
    if not len(risks) or not FollowUp(y, horizon).risk < risks.min() / 6:
        return ""

    def misfit(pair: tuple[str, str]) -> float:
        later = horizon * _DAYS[pair[1]] / _DAYS[pair[0]]
        seen = min(later, np.quantile(y[:, 0], 0.95))  # The same hazard is assumed from there on.
        risk = 1 - max(1 - FollowUp(y, seen).risk, 0) ** (later / seen if seen else 1)
        return np.abs(np.log((risk / risks).clip(1e-9))).min()

    short, long = best = min(_MIX_UPS, key=misfit)
    if misfit(best) > math.log(3):
        return ""
    return (
        f"{facts} That is far fewer than predicted. If it is in {short} and the horizon in {long}, "
        f"divide it by {_DAYS[long] / _DAYS[short]:.5g}."
    )
