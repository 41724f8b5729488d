"""What the results of `update`, `aggregate` and `redevelop` share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.bridge.twin import watch_calls
from pybridge.core.disclosure import REASON, groups_to_pool
from pybridge.core.errors import EstimationError, InputError, listing
from pybridge.core.method import public_method
from pybridge.core.options import resolve_seed, whole_number
from pybridge.core.result import Result
from pybridge.core.types import Level
from pybridge.core.wording import joined
from pybridge.fitting.complete_rows import MaybeImputed
from pybridge.fitting.strategy_fit import StrategyFit
from pybridge.model.hazard import HazardSteps
from pybridge.model.model import Model
from pybridge.model.target import KINDS
from pybridge.model.withheld_levels import changed_terms, with_shared_model
from pybridge.stats.estimates import Estimates
from pybridge.updating.internal_validation import InternalValidation, validate_internally
from pybridge.updating.optimism import Refitting

RATIOS = {
    "logistic": "odds ratio",
    "cox": "hazard ratio",
    "fine_gray": "subdistribution hazard ratio",
}
MAX_RESAMPLES = 100_000
# A report draws 200 resamples of up to 5,000 rows. The error of each falls as the rows grow.
REPORT_ROWS, MIN_REPORT_RESAMPLES = 1_000_000, 20


def without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.dropna(axis="columns", how="all")


class Fitted(MaybeImputed):
    """A model that was fitted to local outcomes.

    Attributes
    ----------
    model : Model
        The fitted model.
    horizon : float or None
        The time at which a survival model's performance is judged, if one was given.
    n_events : int
        The number of events in the rows used.
    """

    model: Model
    n_events: int
    horizon: float | None = None
    _fit: StrategyFit
    _refitting: Refitting | None
    _hazards: pd.DataFrame | None = None
    _validation: InternalValidation | None = None
    _methods: str = ""
    _is_report: bool = False
    _changed_terms: tuple[str, ...] = ()  # In a shared result, those of rare levels' variables.

    @property
    def method(self) -> str:
        """The method that was asked for."""
        return self._fit.strategy.method

    @property
    def key(self) -> str:
        family = f".{self.model.kind}" if self.model.is_survival else ""
        return f"{self._fit.strategy.verb}{family}.{self.method}"

    @property
    def n_components(self) -> int | None:
        """How many components the model uses, for PCA and PLS."""
        count = self._number("n_components")
        return None if count is None else int(count)

    def _number(self, name: str) -> float | None:
        return self._fit.output.number(name) if name in self._fit.output.values else None

    def tidy(self) -> pd.DataFrame:
        """The model's coefficients.

        Returns
        -------
        DataFrame
            A row per term, with a Wald 95% interval where each coefficient was fitted freely.
        """
        return self._table(self._fit.coefficients, ["(Intercept)", *self.model.terms], "term")

    def _table(self, estimates: Estimates, names: list[str], index: str) -> pd.DataFrame:
        """The first of the estimates is an intercept, which a survival model lacks."""
        table = estimates.table(names, index)
        return table.iloc[1:] if self.model.is_survival else table

    def _slopes(self) -> pd.DataFrame:
        return self.tidy().loc[list(self.model.terms)]

    def odds_ratios(self) -> pd.DataFrame:
        """The odds ratio for one unit more of each term.

        Returns
        -------
        DataFrame
            A row per term, with a 95% interval wherever `tidy` has one.
        """
        if self.model.is_survival:
            raise InputError("A survival model has no odds ratios. Use hazard_ratios().")
        return self._ratios("odds_ratio")

    def hazard_ratios(self) -> pd.DataFrame:
        """The hazard ratio for one unit more of each term; for Fine–Gray, the subdistribution's.

        Returns
        -------
        DataFrame
            A row per term, with a 95% interval wherever `tidy` has one.
        """
        if not self.model.is_survival:
            raise InputError("A logistic model has no hazard ratios. Use odds_ratios().")
        return self._ratios("hazard_ratio")

    def _ratios(self, name: str) -> pd.DataFrame:
        with np.errstate(over="ignore"):
            table = self._slopes()[["estimate", "lower", "upper"]].transform(np.exp)
        return table.rename(columns={"estimate": name})

    def proportional_hazards(self) -> pd.DataFrame:
        """The test that a survival model's hazard ratios stay the same over time.

        Returns
        -------
        DataFrame
            `chisq`, `df` and `p_value` for each freely fitted term, or else for the linear
            predictor. If there are several, the last row tests all together.

        References
        ----------
        Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based on
        weighted residuals. As in `survival::cox.zph`.
        """
        if self._hazards is None:
            raise InputError("A logistic model has no hazards. Fit a survival model with time=.")
        return self._hazards.copy()

    @property
    def centres(self) -> pd.DataFrame | None:
        """With `cluster`, each centre's rows and events, and the intercept of its own model; in
        a survival model, its log hazard ratio to the common baseline."""
        if (centres := self._fit.centres) is None:
            return None
        return centres.rename(
            columns={"intercept": "log_hazard_ratio"} if self.model.is_survival else {}
        )

    def model_for(self, centre: Level) -> Model:
        """Give the model with one centre's own intercept, or level of the baseline hazard.

        Parameters
        ----------
        centre : str or number
            The centre, as `cluster` names it.

        Returns
        -------
        Model
            The same slopes as in `model`.
        """
        if (centres := self._fit.centres) is None:
            raise InputError("This fit has no centres. Fit again with cluster=.")
        is_asked = (centres.index == centre) | (centres.index.astype(str) == centre)
        if not is_asked.any():
            raise InputError(f"{centre!r} is none of the centres {listing(centres.index)}.")
        shift = centres["intercept"][is_asked].iloc[0] - self._fit.coefficients.values[0]
        name = f"{self.model.name} at {centre}"
        return self.model._in_both_forms(lambda one: self._shifted(one, float(shift), name))

    def _shifted(self, model: Model, amount: float, name: str) -> Model:
        return replace(model, name=name, **model.baseline.shifted(amount).arguments())

    @public_method
    def internal_validation(self, n_boot: int = 200, seed: int | None = 0) -> InternalValidation:
        """Correct the performance for optimism, by repeating the whole fit in bootstrap samples.

        Parameters
        ----------
        n_boot : int
            The number of resamples, which are of patients if `patient` was given.
        seed : int or None
            The seed of the resamples. None draws a fresh one, which the result records.

        Returns
        -------
        InternalValidation
            The apparent and corrected performance, computed on the backend of the fit.

        References
        ----------
        Harrell FE, Lee KL, Mark DB (1996). Multivariable prognostic models. As in `rms::validate`.
        """
        whole_number("n_boot", n_boot, 2, MAX_RESAMPLES)
        if self._refitting is None:
            raise InputError("A saved result holds no patients' rows to resample. Fit it again.")
        with watch_calls(None):
            return validate_internally(
                self, self._refitting, n_boot, resolve_seed(seed), self.backend
            )

    def _for_report(self) -> Result:
        """With ratios and corrected performance. The bootstrap runs now, and always in Python."""
        shown = replace(self, _is_report=True)
        if self._validation is None and self._refitting is not None:
            count = min(max(REPORT_ROWS // self._n_patients(), MIN_REPORT_RESAMPLES), 200)
            try:
                with watch_calls(None):
                    found = validate_internally(self, self._refitting, int(count), 0, "python")
                shown = shown._with_validation(found)
            except EstimationError as error:
                shown = replace(shown, notes=(*self.notes, str(error)))
        return shown.shareable()

    def _with_validation(self, found: InternalValidation) -> Self:
        seed = found.seed if self.seed is None else self.seed
        return replace(self, _validation=found, seed=seed, notes=(*self.notes, *found.notes))

    @abstractmethod
    def _finding(self) -> str: ...

    def headline(self) -> str:
        corrected = f" {self._validation.headline()}" if self._validation else ""
        kind = f" It is a {KINDS[self.model.kind]} model." if self.model.is_survival else ""
        return self._finding() + kind + self._on_imputations() + corrected

    def methods_paragraph(self) -> str:
        sentences = [self._methods]
        if self._validation:
            count = self._validation.n_boot
            sentences.append(f"Performance was corrected for optimism in {count:,} resamples.")
        used = joined([f"{name} {version}" for name, version in self.versions.items()])
        return " ".join([*sentences, f"We used {used}."])

    def _beside(self, table: pd.DataFrame, estimates: Callable[[Any], Any]) -> pd.DataFrame:
        """The table, with the same estimates from the complete rows if others were imputed."""
        return table.assign(complete_rows=estimates(self.complete)) if self.complete else table

    def _tables(self) -> dict[str, pd.DataFrame]:
        table = self._beside(self.tidy(), lambda one: one.tidy()["estimate"])
        return {"Coefficients": without_empty_columns(table)}

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = self._tables() | (self._validation.tables() if self._validation else {})
        if self._is_report and self.model.terms:
            name = RATIOS[self.model.kind]
            ratios = self.hazard_ratios() if self.model.is_survival else self.odds_ratios()
            tables[f"{name.capitalize()}s"] = without_empty_columns(ratios)
        if isinstance(self.model.baseline, HazardSteps):
            tables["Baseline"] = self.model.baseline.tables()[0]
        if self._hazards is not None and self._hazards["chisq"].notna().any():
            tables["Test of proportional hazards"] = self.proportional_hazards()
        return tables | ({} if self.centres is None else {"Centres": self.centres})

    def _without_small_cells(self) -> Self:
        shown = with_shared_model(self._without_small_centres(), self._fit.rare_terms)
        if shown.model is self.model and not self._fit.rare_terms:
            return shown
        # Leaving out a term that nearly everyone has moves its effect into the intercept.
        moved = (shown.model.intercept or 0) - (self.model.intercept or 0)
        if (centres := shown._fit.centres) is not None:
            centres = centres.assign(intercept=centres["intercept"] + moved)
        fit = self._fit._replace(
            model=shown.model,
            coefficients=self._coefficients_of(shown.model),
            centres=centres,
            rare_terms=frozenset(),
        )
        changed = changed_terms(self.model)
        tests = None if self._hazards is None else self._hazards.drop(changed, errors="ignore")
        return replace(shown, _hazards=tests, _fit=fit, _changed_terms=tuple(changed))

    def _coefficients_of(self, shared: Model) -> Estimates:
        """The estimates of a shareable model. Those that differ from the fit's have no variance."""
        whole = self._fit.coefficients
        position = {term: j for j, term in enumerate(self.model.terms, 1)}
        places = [0, *(position.get(term, -1) for term in shared.terms)]
        intercept = whole.values[0] if shared.intercept is None else shared.intercept
        values = np.append(intercept, shared.per_term("coef"))
        is_same = values == np.append(whole.values, np.nan)[places]
        df = None if whole.df is None else whole.df[places]
        return Estimates(values, np.where(is_same, whole.variances[places], np.nan), df=df)

    def _without_small_centres(self) -> Self:
        shown, centres = super()._without_small_cells(), self._fit.centres
        if centres is None or not (hidden := groups_to_pool(centres["rows"].tolist())).any():
            return shown
        note = f"{REASON}, so the smallest centres ({hidden.sum():,}) are not listed."
        fit = self._fit._replace(centres=centres[~hidden])
        return replace(shown, _fit=fit, notes=(*shown.notes, note))

    def quantities(self) -> dict[str, Any]:
        coefficients = self.tidy()["estimate"]
        found = {
            name: self._fit.output[name] for name in self._fit.output.values if name != "exists"
        }
        if isinstance(baseline := self.model.baseline, HazardSteps):
            found["log_hazard"] = np.log(baseline.shareable().cumulative.clip(1e-300))
        if self._hazards is not None:
            found["proportional_hazards"] = self._hazards["chisq"].to_numpy()
        return found | {"coef": coefficients.to_numpy(), "terms": coefficients.index.tolist()}

    def details(self) -> dict[str, Any]:
        settings = {k: v for k, v in self._fit.arguments.items() if not isinstance(v, np.ndarray)}
        tested = {} if self._hazards is None else {"proportional_hazards": self._hazards}
        chosen = ("n_components", "failed_folds", "penalty", "lambda_min", "lambda_1se")
        values = {
            name: self._fit.output[name][0] for name in chosen if name in self._fit.output.values
        }
        return (
            {"method": self.method, "n_events": self.n_events, "settings": settings}
            | values
            | tested
            | super().details()
        )

    def _components(self) -> pd.DataFrame:
        index = pd.Index(np.arange(len(self._fit.output["aic"])) + min(self.n_components or 0, 1))
        columns = {name: self._fit.output[name] for name in ("aic", "cv_deviance")}
        return pd.DataFrame(columns, index.rename("components"))

    def _with_components(self) -> str:
        rule = {"aic": ", chosen by AIC", "cv": ", chosen by cross-validation"}
        count = f"{self.n_components} component{'' if self.n_components == 1 else 's'}"
        return f"{count}{rule.get(self._fit.arguments['n_components'], '')}"
