"""Reading a table of published validations, and restoring the standard errors that it lacks."""

import math
import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.numbers import numbers
from pybridge.core.options import one_of
from pybridge.core.tables import column
from pybridge.core.types import Floats, Mask
from pybridge.stats.estimates import SCALES, Estimates, normal_quantile

# The names that mark each column, in lower case and without punctuation.
_NAMES = {
    "study": "study(name|id)?|(first)?author(year)?|cohort|centre|center|site|label|name",
    "auc": "auc|auroc|c|cindex|cstat|cstatistic",
    "oe_ratio": "oe|oeratio",
    "se": "se|stderr|stderror|standarderror",
    "lower": "(95)?(ci)?(lower|low|lb)(95)?(ci)?|(95)?(cil|lci|lcl)",
    "upper": "(95)?(ci)?(upper|high|ub)(95)?(ci)?|(95)?(ciu|uci|ucl)",
    "n": "n|total|patients|samplesize",
    "events": "events|nevents|o|observed|observedevents",
    "expected": "expected|eevents|e|expectedevents",
    "observed_risk": "observedrisk|po",
    "expected_risk": "expectedrisk|pe",
}
_PRECISION = ("se", "lower", "upper")


def find_columns(frame: pd.DataFrame, measure: str, given: Mapping[str, str]) -> dict[str, str]:
    """The column for each role that `measure` can use."""

    free = (str(c) for c in frame.columns.tolist() if c not in given.values())
    plain = {c: re.sub(r"[\W_]", "", c.lower()) for c in free}

    def named(role: str, pattern: str) -> str | None:
        if role in given:
            return str(column(frame, given[role]).name)
        matches = re.compile(pattern).fullmatch
        found = [c for c, key in plain.items() if matches(key)]
        if len(found) > 1 and role not in found and role != "study":
            raise InputError(f"{listing(found)} could each be {role}. {way_out(role)}")
        return role if role in found else next(iter(found), None)

    for role in given:
        one_of("Each role in columns", role, _NAMES)
    roles = [role for role in _NAMES if measure != "auc" or not role.startswith("expected")]
    found = {role: named(role, _NAMES[role]) for role in roles if role not in _PRECISION}
    other = found.pop("oe_ratio" if measure == "auc" else "auc")
    for role in _PRECISION if found[measure] else ():
        own, bare = f"({_NAMES[measure]})", f"({_NAMES[role]})"
        found[role] = named(role, f"{own}{bare}|{bare}{own}")
        if not found[role] and (unmarked := named(role, bare)):
            if other:
                raise InputError(
                    f"The column {unmarked!r} could belong to {found[measure]!r} or to {other!r}. "
                    f"Call it auc_{role} or oe_ratio_{role}."
                )
            found[role] = unmarked
    return {role: name for role, name in found.items() if name}


def way_out(role: str) -> str:
    return f"Name the column with columns={{'{role}': 'NAME'}}, or --column {role}=NAME."


def study_names(frame: pd.DataFrame, name: str | None) -> list[str]:
    """A distinct name for each row."""
    if name is None and frame.index.dtype.kind in "iu":
        return [f"Study {j}" for j in range(1, len(frame) + 1)]
    labels = (column(frame, name) if name else frame.index).tolist()
    names = [f"Study {j}" if pd.isna(x) else str(x) for j, x in enumerate(labels, 1)]
    counts = Counter(names)
    return [f"{x} (row {j})" if counts[x] > 1 else x for j, x in enumerate(names, 1)]


@np.errstate(all="ignore")
def read_numbers(
    frame: pd.DataFrame, found: Mapping[str, str], names: list[str], measure: str
) -> dict[str, Floats]:
    """The checked values of each role, NaN where a study does not give one."""
    x = {role: np.full(len(frame), math.nan) for role in _NAMES}
    x |= {r: numbers(column(frame, name), name) for r, name in found.items() if r != "study"}

    def refuse(role: str, is_wrong: Mask, reason: str) -> None:
        if np.count_nonzero(is_wrong):
            j = int(is_wrong.argmax())
            raise InputError(f"{found[role]!r} is {x[role][j]:g} for {names[j]!r}, {reason}.")

    for role in found:
        if role != "lower":
            refuse(role, x[role] < 0, "but cannot be negative. Leave unknown values blank")
    # The upper limit of an AUC near 1 is sometimes printed a little above 1.
    limits = {"auc": 1, "se": 0.3, "lower": 1, "upper": 1.5} if measure == "auc" else {}
    for role, limit in (limits | {"observed_risk": 1, "expected_risk": 1}).items():
        refuse(role, x[role] > limit, "which is too high. If it is a percentage, divide it by 100")
    for role, is_outside in (("lower", np.greater), ("upper", np.less)):
        refuse(role, is_outside(x[role], x[measure]), "so the interval does not hold the estimate")
    is_share = {"events": (x["events"] > 0) & (x["events"] < 1)}
    is_share["expected"] = (x["expected"] < 1) & (x["events"] >= 10)
    for role in is_share:
        refuse(role, x[role] > x["n"], "which is more than its number of patients")
        refuse(role, is_share[role], "which looks like a risk. Give a number of events")
    # With censoring, a risk at a horizon is not events / n, and only one fits the expected risk.
    gap = abs(x["events"] / x["n"] - x["observed_risk"]) - 0.1 * x["observed_risk"]
    is_unclear = (gap > 0.005) & np.isnan(x["expected"]) & (x["expected_risk"] > 0)
    refuse(
        "observed_risk", is_unclear, "unlike events / n. Keep the one that fits the expected risk"
    )
    for count, risk in (("events", "observed_risk"), ("expected", "expected_risk")):
        x[count] = np.where(np.isnan(x[count]), x[risk] * x["n"], x[count])
    x["n"] = np.where(np.isnan(x["n"]), x["events"] / x["observed_risk"], x["n"])
    return x


@np.errstate(all="ignore")
def restore(x: Mapping[str, Floats], measure: str) -> tuple[Estimates, list[str]]:
    """Each study's estimate, with the first variance that its figures allow, and the source of
    that, or "" for none (Debray et al. 2019)."""
    name = "logit" if measure == "auc" else "log"
    scale, value, n, events = SCALES[name], x[measure], x["n"], x["events"]
    below, above = (abs(scale.forward(x[end]) - scale.forward(value)) for end in _PRECISION[1:])
    z = normal_quantile(0.95)
    sources = {
        "reported": (value, (x["se"] / scale.slope(value)) ** 2),
        "the confidence interval": (value, ((below + above) / (2 * z)) ** 2),
    }
    if measure == "auc":
        spread = 1 + (n / 2 - 1) * ((1 - value) / (2 - value) + value / (1 + value))
        variance = spread / (value * (1 - value) * events * (n - events))
        sources["the counts (Newcombe's method)"] = (value, variance)
    else:
        ratio = np.where(np.isnan(x["expected"]), value, events / x["expected"])
        sources["the counts"] = (ratio, 1 / events - 1 / n)
        sources["the counts (Poisson)"] = (ratio, 1 / events)
        corrected = np.where(events == 0, 0.5 / (x["expected"] + 0.5), math.nan)
        variance = 2 - np.nan_to_num(1 / (n + 0.5))
        sources["the counts (0.5 added for no events)"] = (corrected, variance)
    sources["one confidence limit"] = (value, (np.fmin(below, above) / z) ** 2)
    values, variances = np.array(list(sources.values())).swapaxes(0, 1)
    is_usable = np.isfinite(scale.forward(values) + variances) & (variances > 0)
    first, has_any = (is_usable.argmax(axis=0), np.arange(len(n))), is_usable.any(axis=0)
    chosen = Estimates(values[first], np.where(has_any, variances[first], math.nan), name)
    return chosen, np.where(has_any, np.array(list(sources))[first[0]], "").tolist()
