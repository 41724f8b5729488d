"""What the studies published, as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.fitting.binomial.irls import fit_logistic, with_intercept
from pybridge.model.model import PER_STUDY, PER_TERM, Model
from pybridge.model.model_set import ModelSet
from pybridge.stats.auc import auc


class Studies(NamedTuple):
    """K studies on p terms. The first seven fields are p × K and the rest have length K.

    `slopes` is 0 where `reported` is False. Every other field is NaN where it was not published.
    """

    slopes: Floats
    reported: Mask
    se: Floats
    mean0: Floats
    mean1: Floats
    sd0: Floats
    sd1: Floats
    auc: Floats
    n_events: Floats
    n_nonevents: Floats
    intercept: Floats

    @classmethod
    def of(cls, models: ModelSet) -> "Studies":
        by_term = {key: models.per_term(key) for key in PER_TERM}
        by_study = {key: models.per_study(key) for key in (*PER_STUDY, "intercept")}
        # Papers print a small standard error as 0.00, which does not give its size.
        for values in (by_term["se"], by_study["n_events"], by_study["n_nonevents"]):
            values[values <= 0] = np.nan
        # A Cox model is a logistic one on its risk sets, which have boundless non-events.
        if any(model.is_survival for model in models.models):
            by_study["n_nonevents"][:] = np.inf
        return cls(models.slopes, models.reported, **by_term, **by_study)

    @property
    def share(self) -> Floats:
        """Each study's share of events."""
        total = self.n_events + self.n_nonevents
        return np.where(np.isinf(self.n_nonevents), 0.0, self.n_events / total)

    @property
    def share_or_half(self) -> Floats:
        """`share`, or a half where it is unknown."""
        return np.where(np.isnan(self.share), 0.5, self.share)

    @property
    def size(self) -> Floats:
        """n₁n₀/(n₁ + n₀), to which a study's precision is proportional."""
        return 1 / (1 / self.n_events + 1 / self.n_nonevents)

    @property
    def outcome_variance(self) -> float:
        """π(1 − π) in the studies; without counts, its mean over all π."""
        known = self.share[~np.isnan(self.share)]
        return float(np.mean(known * (1 - known))) if len(known) else 1 / 6

    @property
    def rounding(self) -> Floats:
        """The variance that a slope has from being printed as an odds ratio of 2 or 3 decimals."""
        ratios = np.exp(np.clip(self.slopes, -10, 10))
        two, three = (np.abs(ratios - ratios.round(n)) < 1e-12 * ratios for n in (2, 3))
        step = np.where((three & ~two).any(axis=0), 0.001, 0.01)
        return np.where(three, (step / ratios) ** 2 / 12, 0.0)

    def variance(self, share: Floats | float) -> Floats:
        """Each term's variance in each study, were `share` of its patients events."""
        between = share * (1 - share) * (self.mean1 - self.mean0) ** 2
        return share * self.sd1**2 + (1 - share) * self.sd0**2 + between

    def select(self, terms: Any = slice(None), studies: Any = slice(None)) -> "Studies":
        return Studies._make((a[terms] if a.ndim == 2 else a)[..., studies] for a in self)

    def models(self, terms: Sequence[str], names: Sequence[str]) -> list[Model]:
        """One model per study, from studies that published everything."""
        fields, labels, models = self._asdict(), np.array(terms, dtype=object), []
        for k, has in enumerate(self.reported.T):
            given: dict[str, Any] = {key: fields[key][k].item() for key in PER_STUDY}
            for key in ("slopes", *PER_TERM):
                given[key] = dict(zip(labels[has], fields[key][has, k], strict=True))
            given |= {key: int(given[key]) for key in ("n_events", "n_nonevents")}
            models.append(Model(given.pop("slopes"), self.intercept[k], names[k], **given))
        return models


def publish(samples: Sequence[tuple[Floats, Floats]], reported: Mask) -> Studies:
    """Fit a logistic model to each sample (x, y) on its column of `reported`, and summarise it."""
    by_term = np.full((6, *reported.shape), np.nan)
    by_study = np.empty((4, len(samples)))
    for k, (every_term, y) in enumerate(samples):
        x = every_term.T[reported[:, k]]  # A row per term, which makes its sums quick.
        fit = fit_logistic(with_intercept(x.T), y)
        x0, x1 = x.compress(y == 0, axis=1), x.compress(y == 1, axis=1)
        (mean0, sd0), (mean1, sd1) = _moments(x0), _moments(x1)
        se = np.sqrt(fit.covariance.diagonal()[1:])
        by_term[:, reported[:, k], k] = fit.coef[1:], se, mean0, mean1, sd0, sd1
        by_study[:, k] = auc(y, fit.coef[1:] @ x), x1.shape[1], x0.shape[1], fit.coef[0]
    slopes = np.where(np.isnan(by_term[0]), 0.0, by_term[0])
    return Studies(slopes, reported, *by_term[1:], *by_study)


def _moments(rows: Floats) -> tuple[Floats, Floats]:
    """Each row's mean and SD. On small samples this is several times quicker than `np.std`."""
    mean = rows.sum(axis=1) / (n := rows.shape[1])
    return mean, np.sqrt(np.square(rows - mean[:, None]).sum(axis=1) / (n - 1))
