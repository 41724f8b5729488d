"""Ridge with more terms than patients, as a fit on as many terms as patients.

Its slopes lie in the span of the patients' rows, and rotating them into that span leaves the
penalty as it is. If the rows' inner products are LLᵀ, the rotated terms are Lᵀ.
"""

import numpy as np

from pybridge.core.types import Floats


class RowSpan:
    """`terms` are terms × patients, and each fit has its own `sd` of them. Slopes are by fit,
    penalty and term, and `rows` are by fit, rotated term and patient, after a row of ones."""

    def __init__(self, terms: Floats, sd: Floats) -> None:
        n, self.terms = terms.shape[1], terms
        self.units = ((sd > 0) / (sd + (sd == 0)))[:, None]
        self.rows, self.inverse = np.ones((len(sd), n + 1, n)), np.empty((len(sd), n, n))
        for f, units in enumerate(self.units):
            scaled = terms * units.T
            products = scaled.T @ scaled
            # Centred rows are collinear. What is added is no more than rounding error.
            products.flat[:: n + 1] += 1e-14 * (products.trace() + 1)
            lower = np.linalg.cholesky(products)
            self.rows[f, 1:], self.inverse[f] = lower.T, np.linalg.inv(lower)

    def rotated(self, slopes: Floats) -> Floats:
        """From slopes on the terms, each divided by the fit's SD."""
        return slopes * self.units @ self.terms @ self.inverse.mT

    def unrotated(self, slopes: Floats) -> Floats:
        """The reverse of `rotated`."""
        return slopes @ self.inverse @ self.terms.T * self.units
