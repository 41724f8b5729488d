"""The results of `update`, `aggregate` and `redevelop`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.core.disclosure import OTHER
from pybridge.core.errors import listing
from pybridge.core.plotting import Axes
from pybridge.core.types import Floats
from pybridge.model.model import Model
from pybridge.updating import plots
from pybridge.updating.fitted import RATIOS, Fitted, without_empty_columns


class Update(Fitted):
    """The result of `update`: the updated `model`, and the `parameters` that were fitted.

    Attributes
    ----------
    model : Model
        The fitted model.
    imputed : Imputed or None
        How much was imputed, if anything was.
    complete : Update or None
        With imputations, the same analysis of the complete rows, if they allow one.
    published : Model
        The model as it was before.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> pb.update(models[0], cohort, "y").parameters.index.tolist()
    ['intercept', 'slope']
    """

    published: Model

    @property
    def title(self) -> str:
        return f"Update of {self.published.name}"

    @property
    def parameters(self) -> pd.DataFrame:
        """What was estimated: the intercept's shift, that and the slope, or every coefficient.
        A survival model has no intercept: its new baseline hazard is in `model`."""
        if self.method == "refit":
            return self.tidy()
        names = ["intercept", "slope"][: len(self._fit.parameters.values)]
        return self._table(self._fit.parameters, names, "parameter")

    def _finding(self) -> str:
        fitted, basis = self._fit.output["coef"], f"On {self.n_events:,} local events,"
        if self.method == "refit":
            return f"{basis} every coefficient was estimated afresh."
        if self.model.is_survival:
            slopes = "the coefficients stay"
            if len(fitted) > 1:
                slopes = f"the linear predictor is multiplied by {fitted[1]:.3g}"
            return f"{basis} the baseline hazard was estimated afresh, and {slopes}."
        if len(fitted) == 1:
            return f"{basis} the intercept moves by {fitted[0]:+.3g}; the other coefficients stay."
        return (
            f"{basis} the linear predictor is multiplied by {fitted[1]:.3g} and then moved by "
            f"{fitted[0]:+.3g}."
        )

    def _against_published(self) -> pd.DataFrame:
        table = Fitted._tables(self)["Coefficients"]
        published = self.published.tidy()["estimate"]
        table.insert(0, "published", published.drop(list(self._changed_terms), errors="ignore"))
        return table

    def _without_small_cells(self) -> Self:
        shown = super()._without_small_cells()
        if "_shared" not in vars(self.published):
            return shown
        return replace(shown, published=self.published.shareable())

    def _tables(self) -> dict[str, pd.DataFrame]:
        table = self._against_published()
        if self.method == "refit" or self.parameters.empty:
            return {"Coefficients": table}
        fitted = self._beside(self.parameters, lambda one: one.parameters["estimate"])
        return {"Fitted parameters": fitted, "Coefficients": table}

    def _in_short(self) -> str:
        if self.method == "refit":
            return super()._in_short()
        shift, *slope = self._fit.parameters.values
        if self.model.is_survival:
            found = f"a slope of {slope[0]:.3g}" if slope else "the baseline in .complete.model"
            return f"give {found}"
        return f"give {f'{slope[0]:.3g} and ' if slope else ''}{shift:+.3g}"

    def plot(self, ax: Axes | None = None) -> Axes:
        """The updated coefficients beside the published ones.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        Axes
            The Axes that were drawn on.
        """
        return plots.coefficients(
            self._slopes(),
            RATIOS[self.model.kind],
            ax,
            self._against_published()["published"].reindex(self.model.terms),
        )

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"What the update changed": self.plot}


class Aggregation(Fitted):
    """The result of `aggregate`. Its `model` is `intercept` plus the sum of `weights` × linear
    predictors.

    Attributes
    ----------
    model : Model
        The fitted model.
    imputed : Imputed or None
        How much was imputed, if anything was.
    complete : Aggregation or None
        With imputations, the same analysis of the complete rows, if they allow one.
    names : tuple of str
        The names of the published models.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> pb.aggregate(models, cohort, "y").weights.index.tolist()
    ['North', 'East', 'South', 'West']
    """

    names: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"Aggregation of {len(self.names)} model{'s' * (len(self.names) > 1)}"

    @property
    def _combination(self) -> Floats:
        return self._fit.output["coef"]

    @property
    def weights(self) -> pd.Series:
        """The weight of each model's linear predictor."""
        index = pd.Index(self.names, name="model")
        return pd.Series(self._combination[1:], index, name="weight", copy=True)

    @property
    def intercept(self) -> float:
        """The constant that is added to the weighted linear predictors."""
        return float(self._combination[0])

    @property
    def log_likelihood(self) -> float:
        """The log likelihood of the combined model in the rows used."""
        return -self._fit.output.number("deviance") / 2

    def _finding(self) -> str:
        weights = self.weights
        how = self._fit.strategy.words
        how += "" if self.method == "stacked" else f" with {self._with_components()},"
        used = f"{how} gives weight to {np.count_nonzero(weights)} of the {len(weights)} models"
        heaviest = f", most to {weights.idxmax()!r} ({weights.max():.3g})."
        return used + (heaviest if weights.max() > 0 else ".")

    def _tables(self) -> dict[str, pd.DataFrame]:
        weights = self._table(self._fit.parameters, ["(Intercept)", *self.names], "model")
        weights = self._beside(weights, lambda one: one._fit.parameters.values[-len(weights) :])
        tables = {"Weights": without_empty_columns(weights).rename(columns={"estimate": "weight"})}
        if self.method != "stacked":
            tables["Components"] = without_empty_columns(self._components())
        return tables | super()._tables()

    def quantities(self) -> dict[str, Any]:
        return super().quantities() | {"weights": self._combination}

    def details(self) -> dict[str, Any]:
        return super().details() | {"weights": self.weights, "log_likelihood": self.log_likelihood}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The weight of each model.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        Axes
            The Axes that were drawn on.
        """
        return plots.weights(self.weights, ax)

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"The weight of each model's linear predictor": self.plot}


class Redevelopment(Fitted):
    """The result of `redevelop`: the new `model`, and the `path` that led to it.

    Attributes
    ----------
    model : Model
        The fitted model.
    imputed : Imputed or None
        How much was imputed, if anything was.
    complete : Redevelopment or None
        With imputations, the same analysis of the complete rows, if they allow one.
    candidates : tuple of str
        The terms that the model could have used.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> pb.redevelop(cohort, "y", ["age", "sbp"], "aic").model.terms
    ('age', 'sbp')
    """

    candidates: tuple[str, ...]

    title = "A new model from local data"

    def _without_small_cells(self) -> Self:
        names = (OTHER if term in self._fit.rare_terms else term for term in self.candidates)
        shown = super()._without_small_cells()
        return replace(shown, candidates=tuple(names)) if self._fit.rare_terms else shown

    @property
    def penalty(self) -> float | None:
        """The λ of a penalised model."""
        return self._number("penalty")

    @property
    def lambda_min(self) -> float | None:
        """The λ with the least cross-validated deviance."""
        return self._number("lambda_min")

    @property
    def lambda_1se(self) -> float | None:
        """The largest λ whose deviance is within a standard error of the least."""
        return self._number("lambda_1se")

    @property
    def path(self) -> pd.DataFrame | None:
        """The steps of elimination, the numbers of components or the penalties that were tried."""
        found = self._fit.output
        if self.method == "pls":
            return self._components()
        if self.method == "aic":
            groups = self._fit.arguments.get("groups", np.arange(len(self.candidates)))
            terms = np.array(self.candidates, dtype=object)
            removed = ["", *(", ".join(terms[groups == group]) for group in found["removed"])]
            return pd.DataFrame({"removed": removed, "aic": found["aic"]}).rename_axis("step")
        if self.lambda_min is None:
            return None
        curve = {"cv_deviance": found["cv_deviance"], "cv_se": found["cv_se"]}
        return pd.DataFrame({"lambda": found["lambdas"]} | curve)

    def _finding(self) -> str:
        how, kept = self._fit.strategy.words, np.count_nonzero(self.model.per_term("coef"))
        if self.method == "pls":
            how += f" with {self._with_components()},"
        elif self.penalty is not None:
            rule = self._fit.arguments["penalty"]
            how += f" at λ{f'.{rule}' if isinstance(rule, str) else ''} = {self.penalty:.4g}"
        terms = listing(self.model.coef.index[self.model.coef != 0], 5)
        which = f": {terms}" if 0 < kept < len(self.candidates) else ""
        count = f"{kept} of the {len(self.candidates)} terms{which}"
        if kept == len(self.candidates):
            count = f"all {kept} terms" if kept > 1 else "the one term"
        return f"{how} uses {count}. It rests on {self.n_events:,} events."

    def _tables(self) -> dict[str, pd.DataFrame]:
        path = self.path
        if path is None:
            return super()._tables()
        if self.penalty is None:
            caption = "Elimination" if self.method == "aic" else "Components"
            return super()._tables() | {caption: without_empty_columns(path)}
        marked = path.set_index("lambda").loc[[self.lambda_min, self.lambda_1se]].reset_index()
        return super()._tables() | {
            "Penalties": marked.set_index(pd.Index(["min", "1se"], name="rule"))
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """The criterion along the `path`; if there is none, the coefficients.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        Axes
            The Axes that were drawn on.
        """
        path = self.path
        if path is None:
            return plots.coefficients(self._slopes(), RATIOS[self.model.kind], ax)
        if self.lambda_min is not None and self.lambda_1se is not None:
            return plots.penalties(path, self.lambda_min, self.lambda_1se, ax)
        if self.method == "aic":
            return plots.elimination(path, ax)
        return plots.components(without_empty_columns(path).iloc[:, -1], self.n_components or 0, ax)

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"The coefficients" if self.path is None else "How the model was chosen": self.plot}
