"""Estimates with their variances: Wald intervals, and Rubin's rules."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import pos
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.types import Floats
from pybridge.stats.link import expit, logit

COLUMNS = ["estimate", "se", "lower", "upper"]
_SIDES = np.array([-1.0, 1.0])


@lru_cache(maxsize=16)
def normal_quantile(level: float) -> float:
    """The multiple of a standard error that gives a two-sided interval."""
    return NormalDist().inv_cdf((1 + level) / 2)


@dataclass(frozen=True)
class Scale:
    """An increasing transformation on which an estimate is taken to be normal, and its inverse.

    `slope(x)` is 1 / forward′(x), which the delta method needs.
    """

    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats | float]


_SHARE = Scale(pos, lambda x: np.minimum(np.maximum(x, 0), 1), lambda _: 1.0)
SCALES = {
    "identity": Scale(pos, pos, lambda _: 1.0),
    "log": Scale(np.log, np.exp, pos),
    "logit": Scale(logit, expit, lambda x: x * (1 - x)),
    # A proportion that is normal as it is, with its interval cut at 0 and 1.
    "share": _SHARE,
    # An AUC has its variance on its own scale, but several are pooled on the logit scale.
    "auc": _SHARE,
    # An R² or a scaled Brier score, which is normal as the log of the unexplained share.
    "explained": Scale(lambda x: -np.log1p(-x), lambda x: -np.expm1(-x), lambda x: 1 - x),
}


@dataclass(frozen=True, eq=False)
class Estimates:
    """`values` are on their own scale, and `variances` on the normal one that `scale` names.

    The arrays may have any one shape. `scale` is one name, or one for each entry of the first axis.
    With `df`, which has that shape too, intervals come from Student's t.

    >>> Estimates(np.array([2.0]), np.array([0.01]), "log").wald().round(3).tolist()
    [[2.0, 0.2, 1.644, 2.433]]
    """

    values: Floats
    variances: Floats
    scale: str | Sequence[str] = "identity"
    df: Floats | None = None

    def __getitem__(self, k: Any) -> "Estimates":
        """One entry of the first axis, or several if they have one scale."""
        scale = self.scale if isinstance(self.scale, str) else self.scale[k]
        df = None if self.df is None else self.df[k]
        return Estimates(self.values[k], self.variances[k], scale, df)

    @np.errstate(all="ignore")  # An estimate may be infinite or undefined.
    def wald(self, level: float = 0.95) -> Floats:
        """The `COLUMNS`, along a new last axis. The standard error is on the value's own scale, by
        the delta method, and an interval of no width is withheld."""
        quantile = normal_quantile(level)
        if self.df is not None:
            from scipy.special import stdtrit

            quantile = stdtrit(self.df, (1 + level) / 2)
        se, table = np.sqrt(self.variances), np.empty((*self.values.shape, 4))
        margins = np.multiply.outer(quantile * np.where(se > 0, se, math.nan), _SIDES)
        table[..., 0] = self.values
        for name, rows in _runs(self.scale):
            scale, values, part = SCALES[name], self.values[rows], table[rows]
            part[..., 1] = se[rows] * scale.slope(values)
            part[..., 2:] = scale.back(scale.forward(values)[..., None] + margins[rows])
        return table

    @np.errstate(all="ignore")
    def p_values(self) -> Floats:
        """Two-sided, against 0 on the normal scale. `scale` must be one name."""
        se = np.sqrt(np.where(self.variances > 0, self.variances, math.nan))
        z = np.abs(SCALES[str(self.scale)].forward(self.values)) / se
        if self.df is None:
            return np.vectorize(math.erfc, [float])(z / math.sqrt(2))
        from scipy.special import stdtr

        return 2 * stdtr(self.df, -z)

    def table(self, names: Sequence[str], label: str, level: float = 0.95) -> pd.DataFrame:
        """The Wald table of a list of estimates, with `names` as an index called `label`."""
        return pd.DataFrame(self.wald(level), pd.Index(names, name=label), COLUMNS)


def _runs(scale: str | Sequence[str]) -> Iterator[tuple[str, Any]]:
    """Each scale, with the neighbouring entries that have it."""
    if isinstance(scale, str):
        yield scale, ...
        return
    end = 0
    for name, run in groupby(scale):
        yield name, slice(end, end := end + len(list(run)))


def pool(sets: Sequence[Estimates], complete_df: float = math.inf) -> Estimates:
    """Combine the estimates from imputed data sets by Rubin's rules. One set comes back unchanged.

    `complete_df`, the degrees of freedom that complete data would have, gives the small-sample
    correction of Barnard and Rubin (1999). An estimate that any set lacks is NaN. One that is at
    the end of its scale in any set, such as an AUC of 1, is the plain mean, with no interval.

    >>> sets = [Estimates(np.array([value]), np.array([1.0])) for value in (1.0, 2.0, 3.0)]
    >>> pool(sets).wald().round(3).tolist()
    [[2.0, 1.528, -1.719, 5.719]]
    """
    m, name = len(sets), sets[0].scale
    if m == 1:
        return sets[0]
    if not isinstance(name, str):
        rows = [pool([one[k] for one in sets], complete_df) for k in range(len(name))]
        centre, total, df = np.array([[r.values, r.variances, r.df] for r in rows]).swapaxes(0, 1)
        return Estimates(centre, total, [str(row.scale) for row in rows], df)
    values, variances = np.stack([[one.values, one.variances] for one in sets], axis=1)
    with np.errstate(all="ignore"):
        if name == "auc":
            name, variances = "logit", variances / SCALES["logit"].slope(values) ** 2
        normal = SCALES[name].forward(values)
        centre, between = normal.mean(axis=0), (1 + 1 / m) * normal.var(axis=0, ddof=1)
        total = variances.mean(axis=0) + between
        missing_share = between / total
        observed_df = complete_df * (1 - 2 / (complete_df + 3)) * (1 - missing_share)
        df = 1 / (missing_share**2 / (m - 1) + (1 / observed_df if complete_df < math.inf else 0))
        pooled = np.where(np.isfinite(centre), SCALES[name].back(centre), values.mean(axis=0))
    return Estimates(pooled, total, name, df)


def with_interval(estimate: float, lower: float, upper: float, label: str) -> str:
    """Text such as "0.712 (95% CI 0.681 to 0.743)", where `label` is "95%"."""
    interval = "" if math.isnan(lower) else f" ({label} CI {lower:.3f} to {upper:.3f})"
    return f"{estimate:.3f}{interval}"
