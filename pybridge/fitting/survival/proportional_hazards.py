"""Grambsch and Therneau's score test of proportional hazards, as in survival's `cox.zph`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Twin
from pybridge.core.types import Backend, Floats, Integers
from pybridge.fitting.pooled_fit import within_centres
from pybridge.fitting.stack import Stack
from pybridge.fitting.survival.family import R_PACKAGES, SURVIVAL_FAMILIES
from pybridge.fitting.survival.risk_sets import RiskSets

GLOBAL = "(Global)"


def check_hazards(
    stack: Stack, coef: Floats, terms: Sequence[str] | None, backend: Backend | None
) -> pd.DataFrame:
    """The test of each of the `terms`, whose `coef` were fitted freely, and if there are several
    of them all; without terms, that of the linear predictor. Over imputed sets the median statistic
    is taken."""
    from scipy.special import chdtrc

    used, given = np.flatnonzero(coef[1:]), {}
    if terms is None:
        names, x = ["linear predictor"], stack.linear_predictor(coef)[:, None]
    else:
        names = [terms[j] for j in used.tolist()]
        x = stack.x if len(used) == len(terms) else stack.x[:, used]
        if stack.m == 1 and stack.centres is None:
            given = {"slopes": coef[1:][used]}
    twin, found = Twin(_statistics, "hazard_statistics", R_PACKAGES[stack.family]), []
    for one in map(replace(stack, x=x).one_set, range(stack.m if names else 0)):
        rows = one if one.centres is None else within_centres(one, is_centred=False)
        study = {k: v for k in ("weights", "centres") if (v := getattr(rows, k)) is not None}
        found.append(
            twin(backend, x=rows.x, y=rows.y, family=rows.family, **study, **given)["chisq"]
        )
    chisq = np.median(found, axis=0) if found else np.array([np.nan])
    df = np.append(np.ones(len(names), dtype=np.int64), len(names))
    columns = {"chisq": chisq, "df": df, "p_value": chdtrc(df, chisq)}
    table = pd.DataFrame(columns, pd.Index([*names, GLOBAL], name="term"))
    return table.iloc[:1] if len(names) == 1 else table


def _statistics(
    x: Floats,
    y: Floats,
    family: str,
    weights: Floats | None = None,
    centres: Integers | None = None,
    slopes: Floats | None = None,
) -> dict[str, Floats]:
    """The χ² for a slope that changes with time, of each column and then of all; NaN if there is
    nothing to test. `slopes` are the estimates, if they are at hand."""
    outcomes, p = SURVIVAL_FAMILIES[family](y, weights), x.shape[1]
    untestable = {"chisq": np.full(p + 1, np.nan)}
    if centres is not None:
        x = np.hstack([x, centres[:, None] == np.arange(1, centres.max() + 1)])
    if slopes is None:
        fit = outcomes.fit(x)
        if not fit.exists or fit.aliased.any():
            return untestable
        slopes = fit.coef[1:]
    rows = np.subtract(x.T, x.mean(axis=0)[:, None], order="C")
    here, time = outcomes.at(slopes @ rows), _transformed_times(outcomes.sets)
    plain, mixed, timed = here.informations(rows, [1.0, time, time**2])
    # In shares of each column's information, so that its unit does not matter.
    units = np.sqrt(plain.diagonal()[:p])
    score = rows[:p] @ here.residuals(time) / units
    variance = (timed - mixed @ np.linalg.solve(plain, mixed))[:p, :p] / np.outer(units, units)
    if not np.linalg.eigvalsh(variance)[0] > 1e-12:
        return untestable
    whole = score @ np.linalg.solve(variance, score)
    return {"chisq": np.append(score**2 / variance.diagonal(), whole)}


def _transformed_times(sets: RiskSets) -> Floats:
    """The unweighted Kaplan–Meier risk just before each event, centred."""
    leaving = np.bincount(sets.rank, minlength=len(sets.times))
    if sets.entry_rank is not None:
        leaving -= np.bincount(sets.entry_rank + 1, minlength=len(leaving) + 1)[1:]
    followed = np.maximum(leaving[::-1].cumsum()[::-1], 1)
    before = np.append(1.0, np.cumprod(1 - sets.counts / followed))[sets.event_rank]
    return before.mean() - before
