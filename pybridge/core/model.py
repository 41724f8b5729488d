"""A logistic prediction model, with whatever its publication reported."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.data import Floats
from pybridge.core.design import Design
from pybridge.core.errors import InputError, listing
from pybridge.core.link import expit

PER_TERM = ("se", "mean0", "mean1", "sd0", "sd1")
PER_STUDY = ("auc", "n_events", "n_nonevents")


@dataclass(frozen=True, eq=False)
class Model:
    """Coefficients by term, on the log-odds scale. Without an intercept it gives scores only.

    `se`, `mean0`, `mean1`, `sd0` and `sd1` are per term (0: non-events, 1: events); they come
    back as Series in the order of `coef`, NaN where unreported, or None if wholly unreported.

    >>> Model({"age": 0.04}, intercept=-2.0).predict({"age": [50]})
    array([0.5])
    """

    coef: Any
    intercept: float | None = None
    name: str | None = None
    _: KW_ONLY
    se: Any = None
    auc: float | None = None
    n_events: int | None = None
    n_nonevents: int | None = None
    mean0: Any = None
    mean1: Any = None
    sd0: Any = None
    sd1: Any = None

    def __post_init__(self) -> None:
        coef = _by_term(self.coef, "coef")
        if not np.isfinite(coef.to_numpy()).all():
            raise InputError(f"coef must be finite: {listing(coef.index[~np.isfinite(coef)])}.")
        object.__setattr__(self, "coef", coef)
        for key in PER_TERM:
            if (values := getattr(self, key)) is not None:
                object.__setattr__(self, key, _by_term(values, key).reindex(coef.index))
        if self.intercept is not None:
            object.__setattr__(self, "intercept", float(self.intercept))

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(self.coef.index)

    @property
    def design(self) -> Design:
        return Design(self.terms)

    def linear_predictor(self, data: Any) -> Floats:
        """The log odds (or the score) of every row; NaN where a needed value is missing."""
        return self.design.combine(data, self.coef.to_numpy()) + (self.intercept or 0.0)

    def predict(self, data: Any) -> Floats:
        """The risk of every row; NaN where a needed value is missing."""
        self.require_risks()
        return expit(self.linear_predictor(data))

    def require_risks(self) -> None:
        if self.intercept is None:
            raise InputError(
                f"The model {self.name or ''!r} has no intercept, so it gives scores and not "
                "risks. Use linear_predictor() for the scores. For risks, give prevalence= to "
                "synthesize, or fit the intercept to local outcomes with update."
            )

    def equation(self) -> str:
        """The whole model as one line of text, at full precision."""
        parts = [f"{'−' if b < 0 else '+'} {abs(b)!r} × {t}" for t, b in self.coef.items()]
        if self.intercept is None:
            return "score = " + " ".join(parts).removeprefix("+ ")
        return " ".join([f"logit(risk) = {self.intercept!r}", *parts])

    def tidy(self) -> pd.DataFrame:
        """One row per term, the intercept first."""
        head = {} if self.intercept is None else {"(Intercept)": self.intercept}
        return pd.Series(head | self.coef.to_dict(), name="estimate").rename_axis("term").to_frame()

    def to_dict(self) -> dict[str, Any]:
        """The keyword arguments that rebuild this model, as builtins."""
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        return {
            key: value.dropna().to_dict() if isinstance(value, pd.Series) else value
            for key, value in values.items()
            if value is not None
        }


def _by_term(values: Mapping[str, float] | pd.Series, argument: str) -> pd.Series:
    return pd.Series(values, dtype=np.float64, name=argument).rename_axis("term")
