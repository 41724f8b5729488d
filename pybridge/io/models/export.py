"""Models as tables, for broom's users and for predRupdate."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing, warn
from pybridge.core.files import PathLike, atomic_path
from pybridge.core.tables import as_frame
from pybridge.core.types import Data
from pybridge.io.models.baseline_rows import baseline_rows
from pybridge.io.tables.write import write_table
from pybridge.model.hazard import Hazard
from pybridge.model.model import PER_STUDY, TARGET, TERM_SUMMARIES, Model
from pybridge.model.model_set import Models, ModelSet, align, as_models, require_linear
from pybridge.model.target import check_kinds
from pybridge.model.terms.parser import level_term

_PER_MODEL = (*PER_STUDY, *TARGET, "kind")
_COLUMNS = ["model", "term", "estimate", *TERM_SUMMARIES, *_PER_MODEL, "variable", "level", "scale"]
_R_WORDS = (
    "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_integer_ "
    "NA_real_ NA_character_ NA_complex_ Intercept"
)


def _refuse_steps(models: Sequence[Model]) -> None:
    require_linear(models, "a table cannot hold", "Write it as .json, or as a function in .R.")


def long_table(models: Sequence[Model]) -> pd.DataFrame:
    """A row for each term, and one without an estimate for each stated level."""
    _refuse_steps(models)
    rows: list[dict[str, Any]] = []
    for model in models:
        given = model.to_dict()
        scale = "points" if model.points else "log hazard" if model.is_survival else "log odds"
        study = {"model": model.name, "scale": scale} | {k: given.get(k) for k in _PER_MODEL}
        if model.intercept is not None:
            rows.append(study | {"term": "(Intercept)", "estimate": model.intercept})
        for term, b in given["coef"].items():
            summaries = {key: given.get(key, {}).get(term) for key in TERM_SUMMARIES}
            rows.append(study | {"term": term, "estimate": b} | summaries)
        if isinstance(model.baseline, Hazard):
            rows += [study | dict(row) for row in baseline_rows(model.baseline)]
        for variable, levels in model.levels.items():
            rows += [
                study | {"term": level_term(variable, level), "variable": variable, "level": level}
                for level in levels
            ]
    table = pd.DataFrame(rows, columns=_COLUMNS).dropna(axis=1, how="all")
    return table.rename(columns={"se": "std.error"})


def wide_table(models: Sequence[Model]) -> pd.DataFrame:
    """A row for each model, under the terms' own names."""
    _refuse_steps(models)
    table = _wide(models)
    if odd := [term for term in table.columns if term != "Intercept" and _r_name(term) != term]:
        warn(
            f"predRupdate computes no terms, and needs a column of the data for {listing(odd)}. "
            "`pybridge export --wide --data DATA --data-out FILE` writes such a table."
        )
    # predRupdate pairs coefficients with model.matrix() by position, which puts interactions last.
    return table[sorted(table.columns, key=lambda term: term.count(":"))]


def predrupdate_tables(models: Models, data: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
    """predRupdate's `model_info` and `new_data`: the coefficients, and the data with a numeric
    column for each term, both under names that R leaves as they are."""
    frame = as_frame(data)
    aligned = _aligned(models, frame)
    columns = aligned.design.columns(frame)
    used = set(aligned.design.variables(frame))
    others = [label for label in frame.columns if label not in used]
    names: dict[str, None] = {}
    for name in map(_r_name, (*columns, *map(str, others))):
        while name in names:
            name += "_"
        names[name] = None
    info = _wide(aligned.models)
    info.columns = [*info.columns[: -len(columns)], *list(names)[: len(columns)]]
    new_data = pd.concat([pd.DataFrame(columns, frame.index), frame[others]], axis=1)
    return info, new_data.set_axis(list(names), axis=1)


def hazard_table(models: Models, data: Data | None = None) -> pd.DataFrame:
    """predRupdate's `cum_hazard`, which is H0 where every term is 0: a column for each model."""
    curves = {}
    for model in _aligned(models, data).models:
        if not isinstance(baseline := model.baseline, Hazard):
            raise InputError(f"{model.name!r} has no baseline hazard to write.")
        at_zero = baseline.cumulative * np.exp(-baseline.reference_lp)
        # predRupdate takes neither the time 0 nor a hazard of 0.
        curves[f"hazard_{model.name}"] = pd.Series(at_zero, baseline.times).loc[lambda h: h > 0]
    table = pd.DataFrame(curves).sort_index()
    table = table.set_axis(["hazard"], axis=1) if len(curves) == 1 else table
    return table.rename_axis("time").reset_index()


def _aligned(models: Models, data: Data | None) -> ModelSet:
    _refuse_steps(members := as_models(models))
    return align(members, data, survival=any(model.is_survival for model in members))


def write_for_predrupdate(
    models: Sequence[Model],
    path: PathLike,
    hazard_path: PathLike | None,
    data: tuple[Data, PathLike] | None = None,
) -> None:
    """Write every table or none. `data` pairs the patients' table with the file for it."""
    if hazard_path is None and any(model.is_survival and model.gives_risks for model in models):
        raise InputError(
            "predRupdate takes a survival model as two tables. Name a file for its baseline "
            "hazard with hazard_path= (--hazard-out)."
        )
    tables = [(hazard_table(models, data and data[0]), hazard_path)] if hazard_path else []
    if data:
        tables += zip(predrupdate_tables(models, data[0]), (path, data[1]), strict=True)
    else:
        tables.append((wide_table(models), path))
    with ExitStack() as files:
        for table, target in tables:
            write_table(table, files.enter_context(atomic_path(target)))


def _wide(models: Sequence[Model]) -> pd.DataFrame:
    check_kinds(models, survival := any(model.is_survival for model in models))
    if scores := [model.name for model in models if not model.gives_risks]:
        raise InputError(
            f"predRupdate needs {'a baseline hazard' if survival else 'an intercept'}, which "
            f"{listing(scores)} lacks. Fit one to local outcomes with update, or write a "
            "long table."
        )
    table = pd.DataFrame([{"Intercept": m.intercept} | m.to_dict()["coef"] for m in models])
    return table.drop(columns="Intercept") if survival else table


def _r_name(text: str) -> str:
    words = {">=": "_ge_", "<=": "_le_", ">": "_gt_", "<": "_lt_", ":": "_x_", "^": "_"}
    name = re.sub(r"[<>]=?|[:^]", lambda match: words[match.group()], text)
    if not re.fullmatch(r"\w+", text, re.ASCII):
        name = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
    return name if name[:1].isalpha() and name not in _R_WORDS.split() else f"x_{name}"
