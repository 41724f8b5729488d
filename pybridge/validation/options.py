"""The settings of a validation, and their checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from numbers import Real
from typing import Any, Literal, Self, get_args

import numpy as np

from pybridge.bridge.twin import Output, Twin
from pybridge.core.errors import EstimationError, InputError, listing
from pybridge.core.numbers import numbers
from pybridge.core.options import fraction, one_of
from pybridge.core.types import Backend, Floats, Mask
from pybridge.model.model import Model
from pybridge.sample.outcome import Outcome
from pybridge.stats.censoring import FollowUp
from pybridge.stats.sampling import Sampling
from pybridge.validation.calibration_curve import SMOOTHERS
from pybridge.validation.kernel import BINARY, VALIDATION, Measures, with_rms
from pybridge.validation.survival.kernel import AT_HORIZON, VALIDATION_AT_HORIZON

Curve = Literal["spline", "isotonic", "lowess", "loess"]
Interval = Literal["wald", "profile"]
Harm = float | Mapping[str, float]
_SHOWN_PERCENTAGES = np.array([5, 10, 20, 30, 50])
# An outcome is rare below this risk, which is twice the lowest of the usual thresholds.
RARE = 0.02


@dataclass(frozen=True, eq=False)
class Settings:
    """The kernel, what it returns, and its options. `tabled` marks the summary's thresholds, and
    `when` is the horizon in words."""

    twin: Twin
    measures: Measures
    curve: str
    thresholds: Floats
    tabled: Mask
    harms: dict[str, float]
    interval: str
    val_prob: bool
    level: float
    backend: Backend | None
    imputations: int = 1
    horizon: float | None = None
    has_competing: bool = False
    when: str = ""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The rows of `tidy()`."""
        has_emax = self.curve in SMOOTHERS or (self.curve == "spline" and self.horizon is not None)
        return (*self.measures.scales, "ici", "e50", "e90", *["emax"] * has_emax)

    def for_outcome(self, outcome: Outcome, models: Sequence[Model]) -> Self:
        """The time to an event has its own kernel, and is judged at a horizon."""
        if outcome.kind != "survival":
            return self
        if outcome.horizon is None:
            raise InputError("Say by which time the risks are meant, with horizon= (--horizon).")
        if outcome.values[:, 2:].any():
            raise InputError(
                "The measures do not allow for delayed entry. Count time from when the risks were "
                "predicted, and leave out entry= (--entry)."
            )
        if self.val_prob or self.interval == "profile":
            asked = "val_prob" if self.val_prob else "interval='profile'"
            raise InputError(f"{asked} is for a yes/no outcome. With time=, leave it out.")
        if not (outcome.values[outcome.is_event, 0] <= outcome.horizon).any():
            raise EstimationError(
                f"No event comes by the horizon, {outcome.horizon:g}. Check that it is in the unit "
                f"of {outcome.time_names[0]!r}, or choose a later one."
            )
        return replace(
            self,
            twin=VALIDATION_AT_HORIZON[self.curve],
            measures=AT_HORIZON,
            horizon=outcome.horizon,
            has_competing=outcome.has_competing,
            when=time_in_words(outcome.horizon, models),
        )

    def suited_to(self, sampling: Sampling, imputations: int) -> Self:
        """Refuse the options that hold only for independent rows of equal weight."""
        asked = {"interval='profile'": self.interval == "profile", "val_prob": self.val_prob}
        asked[f"curve={self.curve!r}"] = self.curve in SMOOTHERS and sampling.weights is not None
        if not sampling.is_simple and (refused := [name for name in asked if asked[name]]):
            given = "patient" if sampling.weights is None else "weights"
            raise InputError(
                f"With {given}=, leave out {' and '.join(refused)}, which would take the rows as "
                "independent and of equal weight. The defaults give robust intervals."
            )
        return replace(self, imputations=imputations)

    def for_frequency(self, y: Floats, sampling: Sampling) -> Self:
        """For a rare outcome, the default thresholds gain steps of 0.001, or finer ones still."""
        if self.tabled.all():
            return self
        is_case = y if self.horizon is None else (y[:, 1] == 1) & (y[:, 0] <= self.horizon)
        if (risk := sampling.mean(is_case)) < RARE and self.horizon is not None:
            risk = FollowUp(y, self.horizon, sampling.weights).risk
        if not 0 < risk < RARE:
            return self
        divisors = 100 * 10.0 ** np.arange(np.ceil(np.log10(RARE / risk)) + 1)
        cuts = np.unique(np.arange(1, 100) / divisors[:, None])
        tabled = np.isin(cuts, _SHOWN_PERCENTAGES / divisors[-1])
        return replace(self, thresholds=cuts, tabled=tabled)

    def compute(self, rows: Mapping[str, Any], sampling: Sampling, is_paired: bool) -> Output:
        """Run the kernel. Rubin's rules need variances, so imputed sets are not profiled."""
        optional: dict[str, Any] = {"weights": sampling.weights, "patient": sampling.patient}
        optional["paired"] = self.thresholds[self.tabled] if is_paired else None
        if self.horizon is None:
            interval = self.interval if self.imputations == 1 else "wald"
            own = {"normals": _normals(4), "interval": interval, "val_prob": self.val_prob}
        else:
            own = {
                "normals": _normals(7),
                "horizon": self.horizon,
                "has_competing": self.has_competing,
            }
        return self.twin(
            self.backend,
            **rows,
            thresholds=self.thresholds,
            level=self.level,
            curve=self.curve,
            **own,
            **{name: value for name, value in optional.items() if value is not None},
        )


def read_settings(
    names: Sequence[str],
    curve: str,
    thresholds: Any,
    harm: Harm,
    interval: str,
    val_prob: bool,
    level: float,
    backend: Backend | None,
) -> Settings:
    twin, cuts = VALIDATION[one_of("curve", curve, VALIDATION)], _thresholds(thresholds)
    return Settings(
        twin=with_rms(twin) if val_prob else twin,
        measures=BINARY,
        curve=curve,
        thresholds=cuts,
        tabled=(cuts[:, None] == _SHOWN_PERCENTAGES / 100).any(axis=1) | (thresholds is not None),
        harms=_harms(harm, names),
        interval=one_of("interval", interval, get_args(Interval)),
        val_prob=val_prob,
        level=fraction("level", level),
        backend=backend,
    )


def time_in_words(time: float, models: Sequence[Model]) -> str:
    """Such as "5 years" if the models state their unit, and otherwise "time 5"."""
    if len(units := {model.time_unit for model in models} - {None}) != 1:
        return f"time {time:g}"
    return f"{time:g} {units.pop()}".removesuffix("s" * (time == 1))


def _thresholds(given: Any) -> Floats:
    if given is None:
        return np.arange(1, 100) / 100
    values = np.unique(numbers(np.ravel(given), "thresholds"))
    if not len(values) or not ((values >= 0) & (values < 1)).all():
        raise InputError(f"thresholds must be risks of at least 0 and below 1, not {given!r}.")
    return values


@cache
def _normals(size: int) -> Floats:
    """The same antithetic draws for every call, so that complete data need no seed."""
    half = np.random.default_rng(0).standard_normal((200, size))
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half])


def _harms(harm: Harm, names: Sequence[str]) -> dict[str, float]:
    """The harm of using each model. A mapping gives 0 to the models that it does not name."""
    given = harm if isinstance(harm, Mapping) else dict.fromkeys(names, harm)
    if unknown := [name for name in given if name not in names]:
        raise InputError(f"harm names {listing(unknown)}, but the models are {listing(names)}.")
    if not all(isinstance(value, Real) and 0 <= value < 1 for value in given.values()):
        raise InputError(
            f"harm must be at least 0 and below 1, not {harm!r}. If finding one event is worth "
            "using the model on 30 patients, it is 1/30."
        )
    return {name: float(given.get(name, 0)) for name in names}
