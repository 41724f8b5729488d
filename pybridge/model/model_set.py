"""Several models lined up on the union of their terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from pybridge.core.errors import InputError, listing
from pybridge.core.tables import as_frame
from pybridge.core.types import Data, Floats, Integers, Mask
from pybridge.model.arguments import check_count
from pybridge.model.baseline import Baseline
from pybridge.model.design import Design, merge_levels
from pybridge.model.model import Model
from pybridge.model.reconcile import reconcile
from pybridge.model.target import check_targets
from pybridge.model.withheld_levels import common_levels, withhold_levels

MAX_MODELS = 1000
# One model, several, or several by name.
Models = Model | Sequence[Model] | Mapping[str, Model]


def check_number_of_models(count: int) -> None:
    if count > MAX_MODELS:
        raise InputError(f"There are {count:,} models; the limit is {MAX_MODELS:,}.")


def model_list(models: Models) -> list[Model]:
    """A list of models, from one model, a sequence or a mapping by name."""
    if isinstance(models, Mapping) and all(isinstance(m, Model) for m in models.values()):
        models = [model.named(name) for name, model in models.items()]
    given: list[Any] = list(models) if isinstance(models, list | tuple) else [models]
    if results := [one for one in given if isinstance(getattr(one, "model", None), Model)]:
        raise InputError(
            f"This {type(results[0]).__name__} is a result, not a model. Pass its .model."
        )
    if not given or not all(isinstance(model, Model) for model in given):
        raise InputError(
            "models must be one or more pb.Model objects. Use pb.read_models(path) for a file, and "
            "pb.from_fitted(fit) for a statsmodels or scikit-learn model."
        )
    check_number_of_models(len(given))
    return given


def as_models(models: Models) -> list[Model]:
    """`model_list`, with a distinct name for each."""
    named: dict[str, Model] = {}
    for number, model in enumerate(model_list(models), 1):
        name = model.name or f"model {number}"
        while name in named:
            name = f"{name} ({number})"
        named[name] = model if name == model.name else model.named(name)
    return list(named.values())


def require_linear(models: Sequence[Model], reason: str, way_out: str) -> None:
    """Refuse models that are more than their coefficients, where only those would be used."""
    if compound := [m.name for m in models if m.is_survival and not m.baseline.is_linear]:
        raise InputError(
            f"{listing(compound)} has several equations, a recalibration or a competing model, "
            f"which {reason}. Use one plain equation at a time, such as those in model.equations. "
            "validate, predict and a .json or .R file take the whole model, and so do update's "
            "'baseline' and 'recalibrate', unless it has a competing model."
        )
    if stepped := [model.name for model in models if not model.baseline.is_linear]:
        raise InputError(f"{listing(stepped)} gives its risks in steps, which {reason}. {way_out}")


@dataclass(frozen=True, eq=False)
class ModelSet:
    """K models on p shared terms. `slopes` is p × K, with 0 where `reported` is False. The `added`
    terms are a user's new predictors, which are among the shared ones."""

    models: tuple[Model, ...]
    design: Design
    slopes: Floats
    reported: Mask
    added: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [str(model.name) for model in self.models]

    @property
    def intercepts(self) -> Floats:
        """One per model; 0 for a model that gives scores only."""
        return np.array([model.intercept or 0.0 for model in self.models])

    def subset(self, chosen: Mask) -> "ModelSet":
        """The chosen models, on their own terms alone."""
        used = np.count_nonzero(self.reported[:, chosen], axis=1) > 0
        design = self.design.subset(list(compress(self.design.terms, used)))
        cells = np.ix_(used, chosen)
        models = tuple(compress(self.models, chosen))
        return ModelSet(models, design, self.slopes[cells], self.reported[cells])

    def extended(self, new: Design) -> "ModelSet":
        """The same models, with the slope 0 for each of these terms that they lack."""
        terms = tuple(dict.fromkeys([*self.design.terms, *new.terms]))
        design = Design(terms, merge_levels([*self.design.levels, *new.levels]))
        padding = (0, len(terms) - len(self.slopes)), (0, 0)
        slopes, reported = np.pad(self.slopes, padding), np.pad(self.reported, padding)
        return ModelSet(self.models, design, slopes, reported, new.terms)

    @property
    def added_columns(self) -> list[int]:
        return [self.design.terms.index(term) for term in self.added]

    def per_term(self, key: str) -> Floats:
        """A summary such as `se`, `mean0` or `sd` as a p × K matrix, NaN where unreported."""
        matrix = np.full(self.slopes.shape, np.nan)
        matrix[self._cells] = np.concatenate([model.per_term(key) for model in self.models])
        return matrix

    @cached_property
    def _cells(self) -> tuple[Integers, Integers]:
        return _cells(self.models, self.design.terms)

    def per_study(self, key: str) -> Floats:
        """`intercept`, `auc`, `n_events` or `n_nonevents` per model, NaN where unreported."""
        return np.array([getattr(model, key) for model in self.models], dtype=np.float64)


def align(models: Models, data: Data | None = None, survival: bool = False) -> ModelSet:
    """Line models up by term, in order of first appearance.

    With `data`, spellings, units and reference levels are reconciled: each model is rewritten on
    the terms of those before it, and predicts what it did. Only the data can tell that `sexmale`
    and `sexfemale` are one variable, or that `x-1` is a column; without them names alone count.
    `survival` says that the outcome is a time to an event.
    """
    members = as_models(models)
    check_targets(members, survival=survival)
    require_linear(
        members,
        "updating, combining or comparing coefficients would lose",
        "Use the model from before the recalibration (model.without_steps()), and recalibrate the "
        "result. validate and predict take it as it is.",
    )
    terms = _union(members)
    levels = merge_levels(pair for model in members for pair in model.levels.items())
    if data is not None and not Design(terms).is_plain(frame := as_frame(data)):
        rewritten, levels = reconcile(members, frame)
        members = [
            old if new is old else withhold_levels(new, common_levels([old]), frame)
            for old, new in zip(members, rewritten, strict=True)
        ]
        terms = _union(members)
    slopes, cells = np.zeros((len(terms), len(members))), _cells(members, terms)
    reported = np.zeros(slopes.shape, dtype=bool)
    slopes[cells], reported[cells] = np.concatenate([m.per_term("coef") for m in members]), True
    return ModelSet(tuple(members), Design(terms, levels), slopes, reported)


def _cells(models: Sequence[Model], terms: Sequence[str]) -> tuple[Integers, Integers]:
    """The row and column of each model's terms in turn, in a matrix of terms × models."""
    position = {term: j for j, term in enumerate(terms)}
    rows = np.array([position[term] for model in models for term in model.terms], dtype=np.int64)
    return rows, np.arange(len(models)).repeat([len(model.terms) for model in models])


def _union(models: list[Model]) -> tuple[str, ...]:
    terms = tuple(dict.fromkeys(term for model in models for term in model.terms))
    if not terms:
        raise InputError(f"The models {listing(m.name for m in models)} have no terms.")
    check_count(len(terms))
    return terms


def model_on(
    design: Design, coef: Floats, baseline: Baseline | float | None, name: str, **more: Any
) -> Model:
    """The model with these coefficients on the terms of `design`, and the levels that it knows.
    A number as its `baseline` is an intercept."""
    slopes = dict(zip(design.terms, coef.tolist(), strict=True))
    more.setdefault("levels", dict(design.levels))
    more |= baseline.arguments() if isinstance(baseline, Baseline) else {"intercept": baseline}
    return Model(slopes, name=name, **more)
