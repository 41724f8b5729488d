"""Logistic regression as a family."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pybridge.core.types import Floats, Integers
from pybridge.fitting.binomial.irls import fit_logistic, with_intercept
from pybridge.fitting.binomial.newton import fit_from, fit_many
from pybridge.fitting.family import Family, Fit, Refit
from pybridge.stats.deviance import binomial_deviances
from pybridge.stats.link import expit, logit

# glmnet scores held-out risks within 0.00001 and 0.99999.
MAX_HELD_OUT_LOG_ODDS = float(np.log(99_999))
# As many terms × patients as stay in the processor's cache.
MAX_AT_ONCE = 50_000


class Binomial(Family):
    """`y` is 1 for an event and 0 otherwise."""

    def fit(self, x: Floats, offset: Floats | None = None) -> Fit:
        return fit_logistic(with_intercept(x), self.y, offset, self.weights)

    def deviance(self, eta: Floats) -> Floats:
        return self.weighted(binomial_deviances(self.y, eta)).sum(axis=-1)

    def residuals(self, eta: Floats) -> Floats:
        return self.weighted(self.y - expit(eta))

    def information(self, rows: Floats, eta: Floats) -> Floats:
        risk = expit(eta)
        scaled = rows * np.sqrt(self.weighted(risk * (1 - risk)))
        return scaled @ scaled.T

    def at(self, eta: Floats) -> "_Likelihood":
        return _Likelihood(self, eta)

    def null_coef(self, n_terms: int) -> Floats:
        return np.append(logit(self.weighted(self.y).sum() / self.size), np.zeros(n_terms))

    def refit(self, rows: Floats, terms: Integers, start: Floats | None = None) -> Refit | None:
        signed, shares = rows.take(terms, axis=0) * self._sign, self._shares
        if start is None:
            fit = fit_many(signed[None], shares, None)[0]
        else:
            fit = fit_from(signed, shares, start)
        return fit or super().refit(rows, terms)

    def fit_each(
        self, base: Floats, added: Floats, start: Floats | None = None
    ) -> Iterator[Refit | None]:
        size, whole = len(base) + 1, None if start is None else np.append(start, 0.0)
        count = min(max(MAX_AT_ONCE // (size * len(self.y)), 1), len(added))
        signed = np.empty((count, size, len(self.y)))
        signed[:, :-1] = base * self._sign
        for first in range(0, len(added), count):
            part = added[first : first + count]
            np.multiply(part, self._sign, out=signed[: len(part), -1])
            for k, fit in enumerate(fit_many(signed[: len(part)], self._shares, whole)):
                yield fit or Family.refit(self, np.vstack([base, part[k]]), np.arange(size))

    def held_out_deviance(self, x: Floats, held: Integers, coefs: Floats) -> Floats:
        eta = coefs[:, 1:] @ x[held].T
        eta += coefs[:, :1]
        eta *= -self._sign[held]
        odds = np.exp(eta.clip(-MAX_HELD_OUT_LOG_ODDS, MAX_HELD_OUT_LOG_ODDS, out=eta), out=eta)
        return 2 * (np.log1p(odds, out=odds) @ self._shares[held])

    def least_rise(self, rows: Floats, steps: Floats, wald: Floats) -> Floats:
        """Moving the fitted risks along a step keeps them feasible for the dual of the smaller fit.
        If the step changes no log odds by more than m, the dual's value gives the bound
        2W(m − 1 + exp(−m))/m²."""
        largest = np.full(len(steps), 1e-3)
        for first in range(0, rows.shape[1], 1024):
            change = steps @ rows[:, first : first + 1024]
            np.maximum(largest, np.abs(change, out=change).max(axis=1), out=largest)
        return 0.999 * 2 * wald * (largest + np.expm1(-largest)) / largest**2 - 1e-6

    @cached_property
    def _sign(self) -> Floats:
        return 2.0 * self.y - 1.0

    @cached_property
    def _shares(self) -> Floats:
        return self.weighted(np.ones(len(self.y)))


class _Likelihood:
    def __init__(self, family: Binomial, eta: Floats) -> None:
        self.family, self.eta, self.deviance = family, eta, float(family.deviance(eta))

    def residuals(self) -> Floats:
        return self.family.residuals(self.eta)

    def information(self, rows: Floats) -> Floats:
        return self.family.information(rows, self.eta)
