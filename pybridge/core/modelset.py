"""Several models lined up on the union of their terms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pybridge.core.data import Floats, Mask
from pybridge.core.design import Design
from pybridge.core.errors import InputError, listing
from pybridge.core.model import Model


def as_models(models: Any) -> list[Model]:
    """A list of models with distinct names, from one model, a sequence or a mapping by name."""
    if isinstance(models, Mapping) and all(isinstance(m, Model) for m in models.values()):
        models = [replace(model, name=str(name)) for name, model in models.items()]
    given = list(models) if isinstance(models, list | tuple) else [models]
    if not given or not all(isinstance(model, Model) for model in given):
        raise InputError(
            "models must be one or more pb.Model objects. To read a file, use pb.read_models(path)."
        )
    named: dict[str, Model] = {}
    for number, model in enumerate(given, 1):
        name = model.name or f"model {number}"
        while name in named:
            name = f"{name} ({number})"
        named[name] = model if name == model.name else replace(model, name=name)
    return list(named.values())


@dataclass(frozen=True, eq=False)
class ModelSet:
    """K models on p shared terms. `slopes` is p × K, with 0 where `reported` is False."""

    models: tuple[Model, ...]
    design: Design
    slopes: Floats
    reported: Mask

    @property
    def names(self) -> list[str]:
        return [str(model.name) for model in self.models]

    @property
    def intercepts(self) -> Floats:
        """One per model; 0 for a model that gives scores only."""
        return np.nan_to_num(self.per_study("intercept"))

    def per_term(self, key: str) -> Floats:
        """`se`, `mean0`, `mean1`, `sd0` or `sd1` as a p × K matrix, NaN where unreported."""
        position = {term: j for j, term in enumerate(self.design.terms)}
        matrix = np.full(self.slopes.shape, np.nan)
        for k, model in enumerate(self.models):
            if (values := getattr(model, key)) is not None:
                matrix[[position[term] for term in model.terms], k] = values.to_numpy()
        return matrix

    def per_study(self, key: str) -> Floats:
        """`intercept`, `auc`, `n_events` or `n_nonevents` per model, NaN where unreported."""
        return np.array([getattr(model, key) for model in self.models], dtype=np.float64)


def align(models: Any, data: Any = None) -> ModelSet:
    """Line models up by term, in order of first appearance.

    Always pass `data`: only the data can tell that `sexmale` and `sexfemale` are one variable.
    """
    members = as_models(models)
    terms = tuple(dict.fromkeys(term for model in members for term in model.terms))
    if not terms:
        raise InputError(f"The models {listing(m.name for m in members)} have no terms.")
    position = {term: j for j, term in enumerate(terms)}
    slopes = np.zeros((len(terms), len(members)))
    reported = np.zeros(slopes.shape, dtype=bool)
    for k, model in enumerate(members):
        rows = [position[term] for term in model.terms]
        slopes[rows, k], reported[rows, k] = model.coef.to_numpy(), True
    return ModelSet(tuple(members), Design(terms), slopes, reported)


def model_on(
    design: Design, coef: Floats, intercept: float | None, name: str, **more: Any
) -> Model:
    """The model with these coefficients on the terms of `design`."""
    return Model(dict(zip(design.terms, coef.tolist(), strict=True)), intercept, name, **more)
