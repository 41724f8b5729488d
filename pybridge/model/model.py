"""A prediction model: what its publication reported, and its predictions. display.py shows it."""

# ruff: noqa: RUF009 (the defaults of some fields are properties)

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.core.errors import InputError, listing
from pybridge.core.options import one_of
from pybridge.core.types import Data, Floats, Level
from pybridge.model import arguments as checks
from pybridge.model.arguments import PER_STUDY, PER_TERM, TARGET, TERM_SUMMARIES
from pybridge.model.baseline import make_baseline
from pybridge.model.cohort_checks.check import check_cohort
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
    declare,
    describes_declarations,
)
from pybridge.model.compound import SURVIVAL, by_equation, risks, survival_baseline
from pybridge.model.design import Design, as_table
from pybridge.model.display import Displayed
from pybridge.model.hazard import Curve
from pybridge.model.imputer import Imputer, fill_arguments, fill_terms
from pybridge.model.target import Target

__all__ = ["PER_STUDY", "PER_TERM", "TARGET", "TERM_SUMMARIES", "Model"]
# Values by term, or in the order of the coefficients.
ByTerm = Mapping[str, float | None] | pd.Series | Sequence[float] | Floats
Kind = Literal["logistic", "cox", "fine_gray"]


def _series(key: str) -> Any:
    """A field that is read as a new Series each time, so that nobody can change the model."""

    def read(model: "Model") -> pd.Series | None:
        if key not in model._by_term:
            return None
        return pd.Series(model.per_term(key), model._index.copy(), name=key, copy=False)

    return property(read, doc=f"`{key}` as a Series by term, or None if it was not reported.")


def _stated(key: str) -> Any:
    """A field that the baseline holds."""
    return property(lambda model: model.baseline.arguments().get(key), doc=f"`{key}`, or None.")


def as_model(given: Any, label: str = "A part of the model") -> "Model":
    """A model, which a file holds as its keywords."""
    if isinstance(given, Model):
        return given
    keys = [*(field.name for field in fields(Model)), "slope"]
    if not isinstance(given, Mapping) or not {"coef", "equations"} & set(given):
        raise InputError(f'{label} has no "coef", as in {{"coef": {{"age": 0.04}}}}.')
    if unknown := [key for key in given if key not in keys]:
        raise InputError(f"{label} has {listing(unknown)}. A model may have {listing(keys, 40)}.")
    try:
        return Model(**given)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Model(Displayed):
    """A prediction model: a coefficient for each term, and a baseline that turns them into risks.

    Models cannot be changed, and are equal when their contents are. Each argument but `slope`
    is also an attribute. Those by term come back as Series in the order of `coef`, NaN where
    unreported, or as None if wholly unreported.

    Parameters
    ----------
    coef : mapping of str to float, or Series
        Log odds ratios, or log hazard ratios, by term. A term is a column, a level (`sexmale`,
        `sex[male]`), an expression (`log(chol)`, `age >= 65`) or an interaction (`age:sexmale`).
        "(Intercept)" may stand among them.
    intercept : float, optional
        The constant of the linear predictor. Without it, or `steps`, the model gives scores only.
    name : str, optional
        The model's name in tables and files.
    se : mapping, Series or sequence of float, optional
        The standard errors of the coefficients.
    auc : float, optional
        The AUC that the study reported.
    n_events, n_nonevents : int, optional
        The numbers of the study's patients with and without the outcome.
    mean0, mean1, sd0, sd1 : mapping, Series or sequence of float, optional
        The mean and SD of each term among the study's non-events (0) and events (1).
    mean, sd : mapping, Series or sequence of float, optional
        The mean and SD of each term over all the study's patients, as in a paper's Table 1.
    levels : mapping of str to sequence, optional
        Each category's levels, or at least its reference level. Any other value is then refused.
    points : bool, default False
        True for a points score, whose coefficients are not log odds.
    steps : mapping, optional
        A step function that takes the place of the logistic one, as `isotonic_recalibration` fits:
        the risk is `steps["risks"][k]` where the linear predictor has reached k of
        `steps["cuts"]`. Both are in rising order.
    slope : float, optional
        For a chart printed as logit = intercept + slope × points. It is multiplied into the points
        in `coef`, which makes an ordinary logistic model.
    kind : {"logistic", "cox", "fine_gray"}, optional
        By default "cox" for a model with a baseline survival or hazard, and else "logistic".
    baseline_survival, baseline_hazard : mapping, Series or DataFrame, optional
        S0 or the cumulative H0: risk = 1 − S0(t)^exp(lp − reference_lp). `{5: 0.804}` gives risks
        at that horizon only, and the step table `{"times": [...], "values": [...]}` at any time up
        to its last. Without either, a survival model gives scores.
    reference_lp : float or mapping, default 0
        The linear predictor at which the baseline holds, or the value at which each term does.
    time_unit : {"hours", "days", "weeks", "months", "years"}, optional
        The unit of the baseline's times.
    recalibration : mapping, optional
        `{"intercept": a, "slope": b}` turns cloglog(risk) into a + b × cloglog(risk). For groups,
        give such a pair under each condition.
    competing : Model, optional
        The cause-specific Cox model of a competing event. Both baselines must be step tables.
    equations : mapping of str to Model, optional
        In place of `coef`, a survival model for each condition, such as "sex == 'male'".
    outcome : str, optional
        The name of the outcome that the model predicts.
    event, nonevent : str, number or bool, optional
        The outcome's value whose risk the model gives, and its other value. They are kept as text.
    imputer : mapping, optional
        The `terms` with their `mean` and `covariance`, as `add_imputer` estimates them.

    Attributes
    ----------
    baseline : Baseline
        The map from the linear predictor to a risk, with the methods `risk` and `log_odds`.

    Notes
    -----
    Terms are parsed, never executed. These are the kinds:

    - Column: `age`, `heart rate`. Inside an expression, odd names go in backticks.
    - Level: `sexmale`, `sex[male]`, `sex=male`, `sex_male`, `factor(stage)2`, `C(stage)[T.2]`,
      `dmTRUE`. A numeric column is a category by R's name (`stage2`) only if it has every named
      level.
    - One value against all others: `smoke == "current"`, `stage %in% c(3, 4)`.
    - Transform: `log(chol)`, `ln`, `log2`, `log10`, `log1p`, `sqrt`, `exp`, `abs`, `floor`,
      `ceiling`.
    - Power: `I(age^2)`, `age²`, `chol^-0.5`, `poly(age, 2, raw = TRUE)2`.
    - Centre and scale: `(age − 60)/10`, `scale(age, center = 60, scale = 10)`.
    - Threshold or band: `age >= 65`, `I(age > 65)TRUE`, `50 ≤ age < 60`,
      `cut(age, c(0, 50, 70, Inf))(50,70]`.
    - Cap or hinge: `pmin(sbp, 200)`, `pmax(age - 50, 0)`, `(age − 50)₊³`, `ifelse(dm, age, 0)`.
    - Interaction: `age:sexmale`, `age * sex=male`, `age × dm`.
    - As journals print it: `age (per 10 years)`, `Age, years`, `age 30-39`.
    - Spline: `rcs(age, c(45, 60, 75))age'`, `ns(age, knots = 60, Boundary.knots = c(30, 90))1`. As
      rms scales it, with knots t₁ … tₖ, the column with j primes is [(x − tⱼ)₊³ − (x − tₖ₋₁)₊³(tₖ −
      tⱼ)/(tₖ − tₖ₋₁) + (x − tₖ)₊³(tₖ₋₁ − tⱼ)/(tₖ − tₖ₋₁)]/(tₖ − t₁)². A column of `ns` is a sum of
      these.

    A term is read as the first of these that fits the data: a column of that name (even `log(chol)`
    or `a:b`); a column and one of its levels; an interaction; an expression. A name that fits two
    columns is an error. A term has at most 2,000 characters, 32 levels of nesting, 32 factors,
    5,000 operations and 30 knots, and a category at most 1,000 levels.

    The score is η = intercept + Σβx, and a logistic model's risk is 1/(1 + exp(−η)). Where the
    coefficients allow equal scores, η is rounded by at most 1e-12, so that 0.1 + 0.2 ties with 0.3.

    Examples
    --------
    >>> Model({"age": 0.04}, intercept=-2.0).predict({"age": [50]})
    array([0.5])
    >>> score = Model({"fever": 1, "cough": 2}, steps={"cuts": [2], "risks": [0.1, 0.3]})
    >>> score.predict({"fever": [1, 1], "cough": [0, 1]})
    array([0.1, 0.3])
    """

    coef: Any = _series("coef")
    intercept: float | None = None
    name: str | None = None
    se: Any = _series("se")
    auc: float | None = None
    n_events: int | None = None
    n_nonevents: int | None = None
    mean0: Any = _series("mean0")
    mean1: Any = _series("mean1")
    sd0: Any = _series("sd0")
    sd1: Any = _series("sd1")
    mean: Any = _series("mean")
    sd: Any = _series("sd")
    levels: Any = None
    points: bool = False
    steps: Any = _stated("steps")
    kind: Kind = "logistic"
    baseline_survival: Any = _stated("baseline_survival")
    baseline_hazard: Any = _stated("baseline_hazard")
    reference_lp: Any = _stated("reference_lp")
    time_unit: Any = _stated("time_unit")
    recalibration: Any = _stated("recalibration")
    competing: Any = property(lambda self: getattr(self.baseline, "competing", None))
    equations: Any = property(lambda self: getattr(self.baseline, "by_condition", None))
    outcome: str | None = None
    event: str | None = None
    nonevent: str | None = None
    imputer: Imputer | None = None

    def __init__(
        self,
        coef: Mapping[str, float] | pd.Series = MappingProxyType({}),
        intercept: float | None = None,
        name: str | None = None,
        *,
        se: ByTerm | None = None,
        auc: float | None = None,
        n_events: int | None = None,
        n_nonevents: int | None = None,
        mean0: ByTerm | None = None,
        mean1: ByTerm | None = None,
        sd0: ByTerm | None = None,
        sd1: ByTerm | None = None,
        mean: ByTerm | None = None,
        sd: ByTerm | None = None,
        levels: Levels | None = None,
        points: bool = False,
        steps: Mapping[str, ArrayLike] | None = None,
        slope: float | None = None,
        kind: Kind | None = None,
        baseline_survival: Curve | None = None,
        baseline_hazard: Curve | None = None,
        reference_lp: float | Mapping[str, float] | pd.Series | None = None,
        time_unit: Literal["hours", "days", "weeks", "months", "years"] | None = None,
        recalibration: Mapping[str, float | Mapping[str, float]] | None = None,
        competing: "Model | None" = None,
        equations: "Mapping[str, Model] | None" = None,
        outcome: str | None = None,
        event: Level | None = None,
        nonevent: Level | None = None,
        imputer: Imputer | Mapping[str, ArrayLike] | None = None,
    ) -> None:
        if name is not None and not isinstance(name, str):
            raise InputError(f"name must be text, not {type(name).__name__}.")
        slopes, intercept = checks.coefficients(coef, intercept)
        known = {} if levels is None else checks.known_levels(levels)
        curves = (baseline_survival, baseline_hazard, reference_lp, time_unit, recalibration)
        stated = zip(SURVIVAL, (*curves, competing, equations), strict=True)
        survival = {key: value for key, value in stated if value is not None}
        if kind is not None:
            one_of("kind", kind, get_args(Kind))
        checks.one_kind(kind, list(survival), is_logistic=intercept is not None or bool(steps))
        if not slopes and intercept is None and not survival:
            raise InputError("A model needs a term or an intercept.")
        by_term = {"coef": slopes}
        given = (se, mean0, mean1, sd0, sd1, mean, sd)
        for key, values in zip(TERM_SUMMARIES, given, strict=True):
            if values is not None and (kept := checks.summaries(values, key, slopes)):
                by_term[key] = kept
        if slope is not None:
            by_term, points = checks.times_slope(by_term, slope, has_steps=bool(steps)), False
        if not isinstance(points, bool) or (points and intercept is not None):
            raise InputError(
                "points must be True or False, and a points score has no intercept. For a chart "
                "printed as logit = a + b × points, give intercept=a and slope=b."
            )
        baseline = make_baseline(intercept, steps)
        if survival:
            baseline = survival_baseline(
                survival, kind, by_term["coef"], (*known.items(),), as_model
            )
        vars(self).update(
            _by_term=by_term,
            baseline=baseline,
            intercept=intercept,
            name=name and str(name),
            auc=checks.auc(auc),
            n_events=checks.count(n_events, "n_events"),
            n_nonevents=checks.count(n_nonevents, "n_nonevents"),
            levels=MappingProxyType(known),
            points=points,
            imputer=None if imputer is None else Imputer.read(imputer),
            kind=kind or baseline.arguments().get("kind", "logistic"),
            **checks.target(outcome, event, nonevent),
        )

    @classmethod
    def from_odds_ratios(
        cls,
        odds_ratios: Mapping[str, float | Sequence[float]] | pd.Series,
        intercept: float | None = None,
        name: str | None = None,
        *,
        confidence: float = 0.95,
        se: ByTerm | None = None,
        auc: float | None = None,
        n_events: int | None = None,
        n_nonevents: int | None = None,
        mean0: ByTerm | None = None,
        mean1: ByTerm | None = None,
        sd0: ByTerm | None = None,
        sd1: ByTerm | None = None,
        mean: ByTerm | None = None,
        sd: ByTerm | None = None,
        levels: Levels | None = None,
        outcome: str | None = None,
        event: Level | None = None,
    ) -> "Model":
        """Make a model from odds ratios, alone or with their confidence intervals.

        Parameters
        ----------
        odds_ratios : mapping or Series
            For each term its odds ratio, or (odds ratio, lower, upper).
        intercept : float, optional
            The intercept, as a log odds.
        name : str, optional
            The model's name.
        confidence : float, default 0.95
            The level of the intervals, which are taken to be Wald intervals.
        se : mapping, Series or sequence of float, optional
            Standard errors of the log odds ratios, in place of those that the intervals give.
        auc, n_events, n_nonevents, mean0, mean1, sd0, sd1, mean, sd, levels : optional
            As for `Model`.
        outcome, event : optional
            As for `Model`.

        Returns
        -------
        Model
            Its coefficients are the logs of the odds ratios.

        Notes
        -----
        The coefficient is ln OR, and its standard error (ln upper − ln lower)/2z.

        Examples
        --------
        >>> Model.from_odds_ratios({"smoker": (2.0, 1.25, 3.2)}).se.round(3).tolist()
        [0.24]
        """
        coef, errors = checks.log_odds_ratios(odds_ratios, confidence)
        study: dict[str, Any] = {"auc": auc, "n_events": n_events, "n_nonevents": n_nonevents}
        study |= {"mean0": mean0, "mean1": mean1, "sd0": sd0, "sd1": sd1, "levels": levels}
        study |= {"mean": mean, "sd": sd, "outcome": outcome, "event": event}
        return cls(coef, intercept, name, se=errors if se is None else se, **study)

    @property
    def gives_risks(self) -> bool:
        """Whether the model gives risks, and not only scores."""
        return self.baseline.gives_risks

    @property
    def is_survival(self) -> bool:
        """Whether it is a model of the time to an event: Cox's, or Fine and Gray's."""
        return self.kind != "logistic"

    @cached_property
    def target(self) -> Target:
        """What the model predicts: its `outcome`, `event` and `nonevent` together."""
        return Target(self.outcome, self.event, self.nonevent)

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The terms, without the intercept."""
        return tuple(self._by_term["coef"])

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.terms, name="term")

    @cached_property
    def design(self) -> Design:
        """The rules that compute the terms, and whatever else the risks need, from a table."""
        return self.baseline.design(self.own_design)

    @cached_property
    def own_design(self) -> Design:
        """The rules that compute `terms` alone."""
        zeros = tuple(term for term, b in self._by_term["coef"].items() if b == 0)
        return Design(self.terms, tuple(self.levels.items()), zeros)

    def per_term(self, key: str) -> Floats:
        """The coefficients or one of the summaries, as an array.

        Parameters
        ----------
        key : {"coef", "se", "mean0", "mean1", "sd0", "sd1", "mean", "sd"}
            Which values to give.

        Returns
        -------
        ndarray
            A value for each of `terms`, NaN where unreported.
        """
        if (values := self._arrays.get(key)) is None:
            return np.full(len(self.terms), np.nan)
        return values.copy()

    @cached_property
    def _arrays(self) -> dict[str, Floats]:
        return {
            key: np.array([values.get(term, math.nan) for term in self.terms], dtype=np.float64)
            for key, values in self._by_term.items()
        }

    def linear_predictor(self, data: Data) -> Floats:
        """The intercept, if any, plus the sum of coefficient × term.

        This is the log odds of a logistic model. For a model with steps it is the score to which
        the steps apply. With `equations`, each row has that of its own equation.

        Parameters
        ----------
        data : DataFrame or mapping of columns
            A row for each patient.

        Returns
        -------
        ndarray
            A value for each row; NaN where a needed value is missing.
        """
        return by_equation(self, as_table(data), Model._linear_predictor)

    def _linear_predictor(self, table: Any) -> Floats:
        total = self.own_design.combine(table, self.per_term("coef"))
        total += self.intercept or 0.0
        return total

    @describes_declarations
    def predict(
        self,
        data: Data,
        *,
        horizon: float | None = None,
        impute: bool = False,
        missing_codes: MissingCodes | None = None,
        levels: Levels | None = None,
        accept: Accept = False,
    ) -> Floats:
        """Predict each patient's risk. A model that gives only scores is refused.

        Parameters
        ----------
        data : DataFrame or mapping of columns
            A row for each patient.
        horizon : float, optional
            For a survival model, the time by which the event occurs. It may be left out if the
            model has only one.
        impute : bool, default False
            Fill in missing values, and columns that the data lack, with the model's imputer.

        Returns
        -------
        ndarray
            A risk for each row; NaN where a needed value is missing.
        """
        if self.is_survival and not self.gives_risks:
            raise InputError(
                "A survival model gives no risks without a baseline hazard. Use linear_predictor() "
                "for its scores."
            )
        if not self.gives_risks:
            raise InputError(
                f"The model{f' {self.name!r}' if self.name else ''} has no intercept, so it gives "
                "scores and not risks. Use linear_predictor() for the scores. For risks, give "
                "prevalence= to synthesize, or fit the intercept to local outcomes with update."
            )
        checked = check_cohort(declare(data, missing_codes, levels, accept), [self])
        if impute:
            x = fill_terms(**fill_arguments(self.imputer, self.own_design, checked))["x"]
            checked.terms[self.own_design] = dict(zip(self.terms, x.T, strict=True))
        return risks(self, checked, horizon)

    def to_dict(self) -> dict[str, Any]:
        """The model as builtins.

        Returns
        -------
        dict
            The keyword arguments that rebuild it.
        """
        values = {"name": self.name} | self.baseline.arguments()
        values |= {key: dict(by_term) for key, by_term in self._by_term.items()}
        values |= {key: getattr(self, key) for key in (*PER_STUDY, *TARGET)}
        values["kind"] = None if self.kind == "logistic" else self.kind
        values["levels"] = {name: list(levels) for name, levels in self.levels.items()} or None
        values["points"] = self.points or None
        values["imputer"] = self.imputer and self.imputer.to_dict()
        return {key: value for key, value in values.items() if value is not None}

    def named(self, name: str) -> "Model":
        """Rename the model.

        Parameters
        ----------
        name : str
            The new name.

        Returns
        -------
        Model
            A copy under that name.
        """
        return self._changed(name=str(name))

    def _changed(self, **attributes: Any) -> "Model":
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **attributes)
        return copy

    def _in_both_forms(self, change: Callable[["Model"], "Model"]) -> "Model":
        """The changed model, whose shareable form is changed alike."""
        if (shared := vars(self).get("_shared")) is None:
            return change(self)
        return change(self)._changed(_shared=change(shared))

    def shareable(self) -> "Model":
        """The model as it may be stored, which is how `write_models` and reports give it.

        Returns
        -------
        Model
            Itself, unless it, or a model from which it was made, was fitted to a level that fewer
            than five patients have. The copy lacks such levels and refuses them, and gives everyone
            else the same risk. A baseline hazard that was fitted to patients is kept at round
            horizons only.
        """
        shared = vars(self).get("_shared", self)
        if (baseline := shared.baseline.shareable()) != shared.baseline:
            shared = shared._changed(baseline=baseline)
        return shared.named(self.name) if self.name and shared is not self else shared

    def without_steps(self) -> "Model":
        """Undo an isotonic recalibration.

        Returns
        -------
        Model
            A model with the same linear predictor, which can be updated or combined with others.
        """
        return self._in_both_forms(partial(replace, steps=None))

    def for_event(self, event: Level) -> "Model":
        """The model that gives the risk of this value of its outcome.

        Parameters
        ----------
        event : str, number or bool
            The model's `event`, or the outcome's other value.

        Returns
        -------
        Model
            Itself for its own event. For the other value every sign is reversed, so that its
            risks are 1 minus this model's.
        """
        side, other = self.target.side_of(event), self.target.other_value()
        if side:
            return self
        if side is None:
            known = listing(filter(None, (self.event, other)))
            raise InputError(
                f"event={event!r} is not a value of the model's outcome, "
                + (f"which has {known}." if known else "as the model states no event.")
            )
        if self.is_survival or not self.baseline.is_linear:
            raise InputError("A survival model, or one with steps, has no opposite event.")
        return self._in_both_forms(lambda model: model._reversed(other or event))

    def _reversed(self, event: Level) -> "Model":
        pairs = [("mean0", "mean1"), ("sd0", "sd1"), ("n_events", "n_nonevents")]
        changes = {a: getattr(self, b) for pair in pairs for a, b in (pair, pair[::-1])}
        changes |= {"event": event, "nonevent": self.event}
        changes["intercept"] = None if self.intercept is None else 0.0 - self.intercept
        return replace(self, coef=0.0 - self.coef, **changes)

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Model) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.name, self._hash_of_coef))

    @cached_property
    def _hash_of_coef(self) -> int:
        return hash(frozenset(self._by_term["coef"].items()))

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"_shared": vars(self)["_shared"]} if "_shared" in vars(self) else None
        return partial(Model, **self.to_dict()), (), state
