"""`roc_power` and its result: the power or sample size of a test of one or two areas."""

import math
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Output
from pybridge.core.errors import EstimationError, InputError
from pybridge.core.method import public_method
from pybridge.core.options import fraction, one_of, whole_number
from pybridge.core.result import Result
from pybridge.core.types import Backend
from pybridge.roc_curves.comparison_result import RocTest
from pybridge.roc_curves.power_kernel import ONE_CURVE, TWO_CURVES
from pybridge.roc_curves.result import RocCurve
from pybridge.roc_curves.scores import sizes

_SIDES = {"one-sided": 1, "two-sided": 2}


class RocPower(Result):
    """A power calculation, as `roc_power` returns it.

    Attributes
    ----------
    aucs : tuple of float
        The area that is tested against 0.5, or the two that are tested against each other.
    n_events, n_nonevents : float
        The size of each class, not rounded.
    alpha, power : float
        The significance level and the power.
    alternative : {"two-sided", "one-sided"}
        The kind of test.

    Examples
    --------
    >>> from pybridge import roc_power
    >>> round(roc_power(auc=0.73, n_events=41, n_nonevents=72).power, 3)
    0.99
    """

    aucs: tuple[float, ...]
    n_events: float
    n_nonevents: float
    alpha: float
    power: float
    alternative: str

    key = "roc_power"

    @property
    def title(self) -> str:
        return f"Power of a test of {'one ROC curve' if len(self.aucs) == 1 else 'two ROC curves'}"

    def headline(self) -> str:
        events, nonevents = (math.ceil(round(n, 6)) for n in (self.n_events, self.n_nonevents))
        other = "0.5" if len(self.aucs) == 1 else f"{self.aucs[1]:.3f} in the same patients"
        return (
            f"With {events:,} events and {nonevents:,} non-events, a {self.alternative} test at "
            f"the {100 * self.alpha:.3g}% level has {self.power:.1%} power to tell an AUC of "
            f"{self.aucs[0]:.3f} from {other}."
        )

    def tidy(self) -> pd.DataFrame:
        """What was given and what was solved for.

        Returns
        -------
        DataFrame
            One row: auc, for two curves auc_b, n_events, n_nonevents, alpha and power.
        """
        row = dict(zip(("auc", "auc_b"), self.aucs, strict=False))
        names = "n_events", "n_nonevents", "alpha", "power"
        return pd.DataFrame([row | {name: getattr(self, name) for name in names}])

    def details(self) -> dict[str, Any]:
        return {"alternative": self.alternative}

    def quantities(self) -> dict[str, Any]:
        design = [self.n_events, self.n_nonevents, self.alpha, self.power]
        return {"auc": np.array(self.aucs), "design": np.array(design)}


@public_method
def roc_power(
    pilot: RocCurve | RocTest | None = None,
    *,
    auc: float | None = None,
    n_events: int | None = None,
    n_nonevents: int | None = None,
    ratio: float | None = None,
    power: float | None = None,
    alpha: float | None = None,
    alternative: Literal["two-sided", "one-sided"] = "two-sided",
    backend: Backend | None = None,
) -> RocPower:
    """The power, sample size or detectable AUC of a test of one area against 0.5, or of two areas.

    Give two of `auc`, `n_events` and `power` to get the third, or all three to get `alpha`.

    Parameters
    ----------
    pilot : RocCurve or RocTest, optional
        A curve, or DeLong's test of two paired curves, whose areas and sizes are used. With
        `power`, the sizes are solved for, in the pilot's ratio.
    auc : float, optional
        The true area of one curve, above 0.5.
    n_events, n_nonevents : int, optional
        The size of each class.
    ratio : float, optional
        The non-events for each event, in place of `n_nonevents`. The default is 1.
    power : float, optional
        The chance of a significant result.
    alpha : float, optional
        The significance level. The default is 0.05, unless it is solved for.
    alternative : {"two-sided", "one-sided"}
        The kind of test.
    backend : {"python", "r"}, optional
        Where to compute. The default is the current backend.

    Returns
    -------
    RocPower
        The areas, the sizes, the significance level and the power.

    Notes
    -----
    With m events and n non-events, δ√m = z(α)√V₀ + z(β)√V₁ is solved for what is not given. For one
    curve δ = θ − ½, V₀ = V(½) and V₁ = V(θ), where V(θ) = 0.0099·exp(−A²/2)(5A² + 8 + (A² + 8)m/n)
    and A = 1.414Φ⁻¹(θ).

    For two curves δ = θ₁ − θ₂, V₀ = 2(Σ₁₁ − Σ₁₂) and V₁ = Σ₁₁ + Σ₂₂ − 2Σ₁₂, where Σ is the pilot's
    DeLong covariance times its events. So the first curve is the reference, as in pROC. The pilot
    must be unweighted, and of whole areas; its estimates are taken as the truth.

    References
    ----------
    Obuchowski NA, Lieber ML, Wians FH (2004). ROC curves in Clinical Chemistry: uses, misuses, and
    possible solutions. Clinical Chemistry 50:1118–1125.

    Obuchowski NA, McClish DK (1997). Sample size determination for diagnostic accuracy studies
    involving binormal ROC curve indices. Statistics in Medicine 16:1529–1542.

    Examples
    --------
    >>> round(roc_power(auc=0.73, power=0.9, ratio=1.7).n_events, 2)
    24.12
    """
    sides = _SIDES[one_of("alternative", alternative, _SIDES)]
    if pilot is not None:
        if any(value is not None for value in (auc, n_events, n_nonevents, ratio)):
            raise InputError("A pilot gives the AUC and the sizes. Give it or them, not both.")
        n_events, n_nonevents = _pilot_sizes(pilot)
        auc = pilot.auc if isinstance(pilot, RocCurve) else None
    ratio = _ratio(n_events, n_nonevents, ratio)
    if pilot is not None and power is not None:
        n_events = None
    n_given = 2 if pilot is not None else sum(x is not None for x in (auc, n_events, power))
    if n_given < 2 or (n_given == 3 and alpha is not None):
        raise InputError(
            "Give two of auc, n_events and power to get the third, or all three and no alpha."
        )
    alpha = None if n_given == 3 else fraction("alpha", 0.05 if alpha is None else alpha)
    if power is not None and not fraction("power", power) > (alpha or 0):
        raise InputError(f"power must be above alpha, which is {alpha}, not {power}.")
    settings = {"alpha": alpha, "power": power, "sides": sides}
    if isinstance(pilot, RocTest):
        found = _from_two_curves(pilot, settings, backend)
    elif auc is not None and not (isinstance(auc, Real) and 0.5 < auc < 1):
        raise InputError(f"The AUC must lie strictly between 0.5 and 1, not {auc!r}.")
    else:
        found = ONE_CURVE(backend, auc=auc, events=n_events, ratio=ratio, **settings)
    if np.isnan(found["auc"]).any() or not found.number("alpha") < 1:
        raise EstimationError(
            f"These sizes cannot give a power of {power}. To get the sizes that do, leave them out."
        )
    return RocPower(
        provenance=found.provenance,
        rows=None if pilot is None else pilot.rows,
        notes=() if pilot is None else ("The pilot's estimates are taken as the truth.",),
        aucs=tuple(found["auc"].tolist()),
        n_events=found.number("events"),
        n_nonevents=ratio * found.number("events"),
        alpha=found.number("alpha"),
        power=found.number("power"),
        alternative=alternative,
    )


def _pilot_sizes(pilot: Any) -> tuple[int, int]:
    if isinstance(pilot, RocCurve):
        return pilot.n_events, pilot.n_nonevents
    if not isinstance(pilot, RocTest):
        raise InputError("pilot must be a result of roc or roc_test. For a number, say auc=.")
    is_weighted = pilot._samples[0]["case_weights"] is not None
    if not pilot.paired or len(pilot.names) > 2 or pilot.method != "delong" or is_weighted:
        raise InputError(
            "The pilot must be DeLong's test of two scores on the same patients, without weights."
        )
    return sizes(pilot._samples[0])


def _ratio(n_events: Any, n_nonevents: Any, ratio: Any) -> float:
    """The non-events for each event."""
    if n_events is not None:
        whole_number("n_events", n_events)
    if n_nonevents is not None:
        if n_events is None or ratio is not None:
            raise InputError("n_nonevents goes with n_events, in place of ratio.")
        return whole_number("n_nonevents", n_nonevents) / int(n_events)
    if ratio is not None and not (isinstance(ratio, Real) and 0 < float(ratio) < math.inf):
        raise InputError(f"ratio must be a number above 0, not {ratio!r}.")
    return float(ratio or 1)


def _from_two_curves(pilot: RocTest, settings: dict[str, Any], backend: Backend | None) -> Output:
    (first, shared), _ = pilot.covariance.to_numpy()
    if math.isnan(pilot.ci()[0]) or abs(pilot.difference) < 1e-12:
        raise EstimationError("The pilot shows no difference with a variance to plan for.")
    if first <= shared:
        raise EstimationError(
            f"The AUC of {pilot.names[0]!r} varies too little to stand for both under the null "
            f"hypothesis. Put {pilot.names[1]!r} first."
        )
    return TWO_CURVES(backend, sample=pilot._samples[0], **settings)
