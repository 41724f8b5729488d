"""The likelihoods of several fits on the same terms, such as those of a cross-validation."""

from typing import Generic, TypeVar

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.family import Family

Kind = TypeVar("Kind", bound=Family)


class Trainings(Generic[Kind]):
    """Each fit has `used` some patients of a `family`. `rows` are terms × patients, the first all
    ones, or have one such matrix for each fit. `null` has the coefficients without slopes."""

    def __init__(self, rows: Floats, used: Mask, family: Kind) -> None:
        self.rows, self.used, self.family = rows, used, family
        self.parts = [family.subset(patients) for patients in used]
        self.saturated = np.array([part.saturated_deviance() for part in self.parts])
        self.null = np.array([part.null_coef(rows.shape[-2] - 1) for part in self.parts])

    def evaluate(
        self, coefs: Floats, live: Floats, scores: Floats, deviances: Floats, is_exact: bool = True
    ) -> None:
        """Fill in the `live` fits' scores, and their deviances less the saturated model's. Unless
        `is_exact`, nine digits will do."""
        etas = products(coefs, self.rows)
        residuals, fits = np.zeros(etas.shape), np.flatnonzero(live)
        for f in fits:
            here = self.parts[f].at(etas[f].compress(self.used[f]))
            residuals[f][self.used[f]] = here.residuals()
            deviances[f] = here.deviance - self.saturated[f]
        scores[fits] = products(residuals, self.rows.mT)[fits]

    def informations(self, coefs: Floats, members: Integers, out: Floats) -> None:
        """Each fit's information on its own `members`."""
        for f, eta in enumerate(products(coefs, self.rows)):
            rows = (self.rows if self.rows.ndim == 2 else self.rows[f])[members[f]]
            here = self.parts[f].at(eta.compress(self.used[f]))
            out[f] = here.information(rows.compress(self.used[f], axis=1))

    def shared_informations(self, coef: Floats, members: Integers, out: Floats) -> None:
        """Nearly each fit's information, for the work of one, where all are near `coef`."""
        whole = self.family.at(coef @ self.rows).information(self.rows[members])
        np.multiply(whole, self.used.mean(axis=1)[:, None, None], out=out)


def products(vectors: Floats, rows: Floats) -> Floats:
    """Each fit's vector times the rows, which may be its own."""
    return np.dot(vectors, rows) if rows.ndim == 2 else (vectors[:, None] @ rows)[:, 0]
