"""The results of extending a model, and of the closed test for how far to update it."""

from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import listing
from pybridge.fitting.closed_test import ALPHA, STEPS
from pybridge.updating.fitted import Fitted
from pybridge.updating.result import Update


class Extension(Update):
    """The result of `update(method="extend")`: the model recalibrated, with new terms.

    Attributes
    ----------
    added : tuple of str
        The terms that were fitted beside the published linear predictor.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> pb.update(models[0], cohort, "y", "extend", add=["sbp"]).parameters.index.tolist()
    ['intercept', 'slope', 'sbp']
    """

    added: tuple[str, ...]

    @property
    def parameters(self) -> pd.DataFrame:
        """The intercept, the slope of the published linear predictor, and each added term."""
        table = self._table(self._fit.parameters, ["intercept", "slope", *self.added], "parameter")
        hidden = {*self.added} - {*self.model.terms}  # Rare levels, in a result that is shared.
        if not {*self.added}.isdisjoint(self._changed_terms):  # The intercept would tell of them.
            table.loc[table.index.isin(["intercept", *self._changed_terms])] = np.nan
        return table[~table.index.isin(hidden)]

    def _finding(self) -> str:
        shown = [term for term in self.added if term in self.model.terms]
        new = self.parameters.iloc[len(self.parameters) - len(shown) :]
        clear = new.index[(new["lower"] > 0) | (new["upper"] < 0)]
        return (
            f"On {self.n_events:,} local events, the linear predictor is multiplied by "
            f"{self._fit.parameters.values[1]:.3g} and joined by {listing(shown, 5)}. A clear "
            f"effect is shown for {listing(clear, 5) if len(clear) else 'none of them'}."
        )

    def _in_short(self) -> str:
        return Fitted._in_short(self)


class ClosedTest(Update):
    """The result of `update(method="closed_test")`: the least update that the data do not reject.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> pb.update(models[0], cohort, "y", "closed_test").tests().index.tolist()
    ['published', 'intercept', 'recalibrate']
    """

    @property
    def chosen(self) -> str:
        """One of "published", "intercept", "recalibrate" and "refit"."""
        return STEPS[int(self._fit.output.number("chosen"))]

    @property
    def parameters(self) -> pd.DataFrame:
        """The coefficients of the update that was chosen."""
        return self.tidy()

    def tests(self) -> pd.DataFrame:
        """The likelihood ratio test of each simpler update against the refit.

        Returns
        -------
        DataFrame
            `chisq`, `df` and `p_value` for each update that is possible for this model.
        """
        columns = {name: self._fit.output[name] for name in ("chisq", "df", "p_value")}
        table = pd.DataFrame(columns, pd.Index(STEPS[:3], name="update"))
        return table[~np.isnan(columns["chisq"])].astype({"df": int})

    def _in_short(self) -> str:
        return f"choose {self.chosen!r}"

    def _finding(self) -> str:
        level = "baseline hazard" if self.model.is_survival else "intercept"
        verdict = {
            "published": "keeps the model as published",
            "intercept": f"updates only the {level}",
            "recalibrate": f"updates the {level} and the overall slope",
            "refit": "estimates every coefficient afresh",
        }[self.chosen]
        why = f"every simpler update is rejected at {ALPHA:.0%}"
        if self.chosen != "refit":
            why = f"a refit is not clearly better (p = {self.tests()['p_value'][self.chosen]:.2g})"
        return f"On {self.n_events:,} local events, the closed test {verdict}: {why}."

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"Tests against a refit": self.tests(), "Coefficients": self._against_published()}

    def details(self) -> dict[str, Any]:
        return super().details() | {"chosen": self.chosen, "tests": self.tests()}
