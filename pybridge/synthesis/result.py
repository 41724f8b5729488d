"""The result of a synthesis.

Displaying it never calls a backend. R returns the standard errors and the leave-one-out fits with
the fit; after a fit in Python they are worked out from the moments that the result holds.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Output
from pybridge.core.errors import InputError, listing
from pybridge.core.options import one_of
from pybridge.core.plotting import Axes
from pybridge.core.result import Result
from pybridge.core.types import Floats
from pybridge.model.model import Model
from pybridge.model.withheld_levels import changed_terms, with_shared_model
from pybridge.stats.estimates import COLUMNS, Estimates
from pybridge.synthesis import plots, uncertainty
from pybridge.synthesis.kernel import twin
from pybridge.synthesis.selection import Selection
from pybridge.synthesis.shift import Shift
from pybridge.synthesis.studies import Studies

# With more models than this, refitting without each waits for `leave_one_out()`, as in R.
MAX_REFITS = 30
HOW = {
    "pooled": "by pooling their coefficients",
    "auc": "with the weights that maximise the AUC (Yoneoka et al. 2023)",
    "mean": "by the plain mean of each coefficient",
    "best": "by taking the one with the best reported AUC",
}


class Synthesis(Result):
    """The result of `synthesize`: the combined model, and checks of how far to trust it.

    Attributes
    ----------
    model : Model
        The combined model. It gives risks if `prevalence` was given, and otherwise scores.
    method, delta : str
        The options of `synthesize`.
    prevalence : float or None
        The mean risk that the intercept was set to give.
    contrasts : dict of str to DataFrame
        For each variable with several terms, how they change over its range. `effect()` uses them.
    selection : Selection
        The models that entered, and what their studies published.
    covariates : Shift
        The means and SDs of the terms, locally and in each study. `shift()` tabulates them.
    output : Output
        The arrays that the backend returned.

    Examples
    --------
    >>> import pybridge as pb
    >>> result = pb.synthesize(*pb.demo_data(), prevalence=0.2)
    >>> list(result.weight_table().index)
    ['North', 'East', 'South', 'West']
    """

    model: Model
    method: str
    delta: str
    prevalence: float | None
    contrasts: dict[str, pd.DataFrame]
    selection: Selection
    covariates: Shift
    output: Output
    _rare_terms: frozenset[str] = frozenset()
    _hidden: tuple[str, ...] = ()  # In a shared result, the terms that would tell of rare levels.

    title = "Synthesis of published models without outcomes"

    @property
    def key(self) -> str:
        return f"synthesize.{self.method}"

    @property
    def weights(self) -> pd.Series:
        """The weights of the models' scores. Under "pooled" and "mean", which combine term by
        term, they are those of the weighted sum that comes nearest to the combined score."""
        return self._by_model(self.output["weights"], fill=0.0).rename("weight")

    @property
    def expected_auc(self) -> float | None:
        """The AUC that the risks imply, if the studies hold locally; under "auc", the paper's
        binormal one. None without a prevalence."""
        return None if self.prevalence is None else self.output.number("expected_auc")

    def headline(self) -> str:
        count = len(self.selection.names)
        made = f"{count} models were combined {HOW[self.method]}."
        if count == 1:
            made = "There was one model, so its ranking of the patients stands."
        if self.prevalence is None:
            return f"{made} The result gives scores; for risks, give the local prevalence."
        return (
            f"{made} The risks average {100 * self.prevalence:.3g}%, and the expected AUC is "
            f"{self.expected_auc:.3f} if the studies hold locally."
        )

    def tidy(self) -> pd.DataFrame:
        """The combined coefficients, with 95% intervals.

        Returns
        -------
        pandas.DataFrame
            A row per term, with `estimate`, `se`, `lower` and `upper`.

        Notes
        -----
        The intervals of "pooled" rest on its mean squared error, over the posterior under the
        priors of the first shape, which takes no terms to be alike. In the notation of
        `synthesize`, errors are multiplied by c, and by √(2c − 1) more along β itself. The quantile
        is normal, or if τ² > 0 Student's on max(f/I⁴, 3) degrees of freedom, for I² = 1 − f/Q.

        The other methods, and a single model, use the delta method, which allows for sampling error
        alone. A study's errors have the correlations of linear discriminant analysis on the local
        cohort, and the sizes that the study reports. The squared second-order bias is added.
        """
        estimates = self.model.tidy()["estimate"]
        se = dict(zip(self.selection.design.terms, self._se.tolist(), strict=True))
        se |= dict.fromkeys(self._hidden, np.nan)
        return self._interval(estimates, np.array([se.get(t, np.nan) for t in estimates.index]))

    def effect(self, variable: str) -> pd.DataFrame:
        """The combined effect of a variable that has several terms, such as age and its bands.

        Parameters
        ----------
        variable : str
            A numeric column of the data. Its interactions with other columns are left out.

        Returns
        -------
        pandas.DataFrame
            A row for each of a grid of values over the middle 95% of the cohort: the log odds ratio
            against the median as `estimate`, with `se`, `lower` and `upper`.
        """
        if variable not in self.contrasts:
            way_out = f"Choose from {listing(self.contrasts)}." if self.contrasts else ""
            raise InputError(
                f"{variable!r} is not a numeric variable with several terms. "
                + (way_out or "There is none.")
            )
        contrast = self.contrasts[variable]
        own = self._terms.get_indexer(contrast.columns)
        variances = (contrast @ self._errors["covariance"][np.ix_(own, own)]).to_numpy() * contrast
        se = variances.sum(axis=1, skipna=False).clip(lower=0) ** 0.5
        return self._interval(contrast @ self.model.coef[contrast.columns], se.to_numpy())

    def weight_table(self) -> pd.DataFrame:
        """The weights. They have no intervals, as none covers when a model adds mostly noise.

        Returns
        -------
        pandas.DataFrame
            A row per model, with `estimate` and, under "auc", the delta method's `se`.
        """
        return pd.DataFrame(
            {"estimate": self.weights, "se": self._by_model(self._errors["weights"])}
        )

    def published(self) -> pd.DataFrame:
        """Each model's coefficients as they entered the synthesis.

        Returns
        -------
        pandas.DataFrame
            A row per term and a column per model, blank where the model lacks the term.
        """
        slopes = np.where(self.selection.studies.reported, self.output["slopes"], np.nan)
        return pd.DataFrame(slopes, self._terms, self.selection.names).drop(list(self._hidden))

    def alone(self) -> pd.DataFrame:
        """Each model by itself (the paper's M2).

        Returns
        -------
        pandas.DataFrame
            A row per model: its numbers of `terms` and `events`, its `reported_auc` and
            `expected_auc`, and the `correlation` of its score with the combined one.
        """
        studies = self.selection.studies
        columns = {
            "terms": studies.reported.sum(axis=0),
            "events": studies.n_events,
            "reported_auc": studies.auc,
            "expected_auc": self.output.values.get("auc_alone", np.nan),
            "correlation": self.output["correlation"],
        }
        return pd.DataFrame(columns, self._models)

    def leave_one_out(self) -> pd.DataFrame:
        """The synthesis without each model in turn.

        Returns
        -------
        pandas.DataFrame
            A row per model left out: the `correlation` of the new score with the full one, then
            the new coefficients. A row is blank if the other models do not suffice.
        """
        values = np.column_stack([self._refits["correlation"], self._refits["coef"].T])
        table = pd.DataFrame(values, self._models.rename("without"), ["correlation", *self._terms])
        return table.drop(columns=list(self._hidden))

    def shift(self) -> pd.DataFrame:
        """Each study's covariate means and SDs beside the local ones.

        Returns
        -------
        pandas.DataFrame
            A row per model and term with a published mean. `shift` is the standardised mean
            difference, study minus local.
        """
        table = self.covariates.table()
        return table[~table.index.isin(self._hidden, "term")] if self._hidden else table

    def plot(
        self,
        kind: Literal["coefficients", "effect", "weights", "shift"] = "coefficients",
        ax: Axes | None = None,
        *,
        variable: str | None = None,
    ) -> Axes:
        """Draw one figure of the synthesis.

        Parameters
        ----------
        kind : {"coefficients", "effect", "weights", "shift"}
            The published and combined coefficients, the `effect` of one variable, the weights, or
            the covariate shift.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.
        variable : str, optional
            The variable of "effect". By default, the first that has several terms.

        Returns
        -------
        matplotlib.axes.Axes
            The Axes drawn on.
        """
        if one_of("kind", kind, ("coefficients", "effect", "weights", "shift")) == "weights":
            return plots.weights(self.weights, ax)
        if kind == "effect":
            combined = self.effect(variable := variable or next(iter(self.contrasts), "variable"))
            contrast = self.contrasts[variable]
            slopes = self.published().loc[contrast.columns].dropna(axis=1, how="all")
            return plots.effect(contrast @ slopes.fillna(0), combined, ax)
        if kind == "shift":
            gap = pd.DataFrame(self.covariates.gap, self._terms, self._models)
            return plots.shift(gap.drop(list(self._hidden)), ax)
        sd = self.covariates.local.sd[~self._terms.isin(self._hidden)]
        return plots.coefficients(self.published(), self.tidy(), sd, ax)

    def _without_small_cells(self) -> Self:
        if not (hidden := tuple({*self._rare_terms, *changed_terms(self.model)})):
            return self
        effects = {k: v for k, v in self.contrasts.items() if not v.columns.isin(hidden).any()}
        shown = with_shared_model(self, self._rare_terms)
        return replace(shown, _hidden=hidden, _rare_terms=frozenset(), contrasts=effects)

    def tables(self) -> dict[str, pd.DataFrame]:
        exact = self.method in ("auc", "best")
        weights = "Weights" if exact else "Weights that come nearest to the combined score"
        intervals = "95% intervals" if self.method == "pooled" else "±1.96 SE of sampling error"
        tables = {
            f"Combined coefficients ({intervals})": self.tidy(),
            weights: self.weights.to_frame(),
            "Each model alone": self.alone(),
            "Published coefficients": self.published()
            .rename(columns={"term": "term (model)"})
            .rename_axis(columns="model"),
        }
        if self._shows_refits:
            refits = self.leave_one_out().iloc[:, :1]
            tables["Correlation of the score with that from leaving one model out"] = refits
        if len(shift := self.shift()):
            largest = shift["shift"].abs().fillna(0).groupby("model", sort=False).idxmax()
            tables["Largest covariate shift of each study, in SDs"] = shift.loc[largest]
        return tables

    def figures(self) -> dict[str, Callable[..., Any]]:
        kinds: Any = {"Published and combined coefficients": "coefficients", "Weights": "weights"}
        kinds |= {"Covariate shift": "shift"} if len(self.shift()) else {}
        effects: Any = {
            f"Combined effect of {name}": partial(self.plot, "effect", variable=name)
            for name in self.contrasts
        }
        return {caption: partial(self.plot, kind) for caption, kind in kinds.items()} | effects

    def footnotes(self) -> list[str]:
        notes = {
            "Blank intervals need each study's standard errors, or its numbers of events and "
            "non-events.": np.isnan(self._se).any(),
            "No two studies share a term, so the intervals cannot allow for differences between "
            "them.": len(self._models) > 1
            and (self.selection.studies.reported.sum(axis=1) < 2).all(),
            "No study gives covariate means, so case mix and units could not be compared with the "
            "local ones.": np.isnan(self.covariates.mean).all(),
        }
        return [note for note, applies in notes.items() if applies] + super().footnotes()

    def details(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "delta": self.delta if self.method == "auc" else None,
            "prevalence": self.prevalence,
            "expected_auc": self.expected_auc,
            "weights": self.weights,
            "leave_one_out": self.leave_one_out().T.to_dict() if self._shows_refits else None,
            "shift": self.shift(),
        }

    def quantities(self) -> dict[str, Any]:
        quantities = {
            "coefficients": self.model.tidy()["estimate"].to_numpy(),
            "weights": self.output["weights"],
            "correlations": self.output["correlation"],
            "coefficient_se": self._se,
        }
        if self.method == "auc":
            quantities["weight_se"] = self._errors["weights"]
        if self.prevalence is not None:
            quantities["expected_auc"] = np.r_[self.expected_auc, self.output["auc_alone"]]
        if self._shows_refits:
            quantities["leave_one_out"] = self.leave_one_out().to_numpy()
        return quantities

    @property
    def _terms(self) -> pd.Index:
        return pd.Index(self.selection.design.terms, name="term")

    @property
    def _models(self) -> pd.Index:
        return pd.Index(self.selection.names, name="model")

    @property
    def _shows_refits(self) -> bool:
        return 1 < len(self.selection.names) <= MAX_REFITS

    def _by_model(self, values: Floats, fill: float = np.nan) -> pd.Series:
        """A duplicate, which did not enter, gets `fill`."""
        by_name = dict(zip(self.selection.names, values.tolist(), strict=True))
        index = pd.Index(listed := self.selection.listed, name="model")
        return pd.Series([by_name.get(name, fill) for name in listed], index)

    @property
    def _studies(self) -> Studies:
        return self.selection.studies._replace(slopes=self.output["slopes"])

    @property
    def _se(self) -> Floats:
        return np.sqrt(np.diagonal(self._errors["covariance"]))

    @cached_property
    def _errors(self) -> Mapping[str, Any]:
        inputs = self.covariates.local, self._studies, self.method, self.delta, self.prevalence
        return self.output.values.get("errors") or uncertainty.standard_errors(*inputs)

    @cached_property
    def _refits(self) -> Mapping[str, Any]:
        inputs: dict[str, Any] = {"method": self.method, "delta": self.delta}
        inputs |= {"local": asdict(self.covariates.local), "studies": self._studies._asdict()}
        inputs |= {"prevalence": self.prevalence, "coef": self.output["coef"]}
        if self._shows_refits:
            return self.output.values.get("refits") or uncertainty.leave_one_out(**inputs)
        refit = twin(uncertainty.leave_one_out, "combine_lp_leave_one_out", self.method)
        return refit(self.backend, **inputs).values

    def _interval(self, estimate: pd.Series, se: Floats) -> pd.DataFrame:
        """The Wald table. What has no error, as an effect at the median, is its own interval."""
        values = estimate.to_numpy()
        df = self.output.number("df") if "df" in self.output.values else np.inf
        table = Estimates(values, se**2, df=np.full(len(se), df) if df < np.inf else None).wald()
        table[se == 0, 2:] = values[se == 0, None]
        return pd.DataFrame(table, estimate.index, COLUMNS)
