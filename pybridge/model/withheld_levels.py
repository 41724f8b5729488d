"""The form in which a model may be stored, under the rule for small cells.

The coefficient of a level that one patient has tells that patient's outcome. Such a model carries
a `shareable()` form that knows only the common levels, and so does every model made from it.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.disclosure import OTHER, REASON
from pybridge.core.levels import level_key
from pybridge.core.numbers import parse_number
from pybridge.core.result import AnyResult
from pybridge.core.rows import Rows
from pybridge.model.design import Design, LevelPairs
from pybridge.model.hazard import Hazard
from pybridge.model.model import Model
from pybridge.model.terms.binding import Binding, Table
from pybridge.model.terms.expression import Node, evaluate
from pybridge.model.terms.parser import level_term


def common_levels(models: Iterable[Model]) -> LevelPairs:
    """The levels to which the shareable forms of these models confine their variables."""
    pairs = ((model, vars(model)["_shared"]) for model in models if "_shared" in vars(model))
    return tuple(
        (name, levels)
        for model, shared in pairs
        for name, levels in shared.levels.items()
        if levels != model.levels.get(name)
    )


def withhold_levels(model: Model, common: LevelPairs, frame: pd.DataFrame) -> Model:
    """Give a new model a `shareable()` form that refuses all but the `common` levels, and gives
    the patients who have those the same risk."""
    if not common:
        return model
    table = Table(frame)
    binding = model.own_design.bind(table)
    read = {*binding.uses, *binding.numeric}
    allowed = {label: v for label, v in _by_column(common, table).items() if label in read}
    if not allowed:
        return model
    fixed = _fixed_terms(binding, allowed)
    coef = model.coef.drop(list(fixed)).to_dict()
    shift = sum(model.coef[term] * value for term, value in fixed.items())
    nodes = {term: binding.nodes[term] for term in coef}
    for label, levels in allowed.items():
        own = [t for t, node in nodes.items() if node.op == "level" and node.variable == label]
        if len(own) == len(levels):  # The reference level is rare, so the first takes its place.
            shift += (first := coef[own[0]])
            coef |= {term: coef[term] - first for term in own}
        if not any(leaf.variable == label for node in nodes.values() for leaf in node.leaves()):
            # The column must still be read, or its rare levels would pass as the reference.
            coef[level_term(str(label), levels[0])] = 0.0

    if isinstance(baseline := model.baseline, Hazard):
        # Moving its `reference_lp` would show the hidden coefficient.
        values = tuple((baseline.cumulative * np.exp(shift)).tolist())
        changes = replace(baseline, values=values).arguments()
    else:
        changes = baseline.shifted(shift).arguments()
    same = [term for term in nodes if coef[term] == model.coef[term]]
    changes |= {key: getattr(model, key)[same] for key in model._by_term if key != "coef"}
    known = {
        name: listed for name, listed in model.levels.items() if table.find(name) not in allowed
    }
    changes["levels"] = known | {str(label): levels for label, levels in allowed.items()}
    changes["imputer"] = model.imputer and model.imputer.of_terms(list(coef), constant=coef)
    return model._changed(_shared=replace(model, coef=coef, **changes))


def terms_of_rare_levels(design: Design, common: LevelPairs, frame: pd.DataFrame) -> frozenset[str]:
    """The terms that name a level which is not among the `common` ones."""
    if not common:
        return frozenset()
    binding = design.bind(table := Table(frame))
    fixed = _fixed_terms(binding, _by_column(common, table))
    return frozenset(t for t in fixed if any(f.op != "column" for f in binding.nodes[t].leaves()))


def _by_column(common: LevelPairs, table: Table) -> dict[Any, list[str]]:
    """For each column, the levels that every list has."""
    found: dict[Any, list[str]] = {}
    for name, levels in common:
        label = table.find(name)
        found[label] = [v for v in found.get(label, levels) if _is_among(v, levels)] or [OTHER]
    return found


def _is_among(level: str, levels: Sequence[str]) -> bool:
    return level_key(level) in map(level_key, levels)


def _fixed_terms(binding: Binding, allowed: Mapping[Any, list[str]]) -> dict[str, float]:
    """The terms that have one value in everyone who has `allowed` levels, with that value."""
    known: dict[Node, float] = {}
    for leaf in {f for node in binding.nodes.values() for f in node.leaves()}:
        if (levels := allowed.get(leaf.variable)) is None:
            continue
        if leaf.op == "column":
            if len(levels) == 1 and (value := parse_number(levels[0])) is not None:
                known[leaf] = value
        elif not (has := binding.uses[leaf.variable].as_stated(leaf.value[1]) in levels):
            known[leaf] = 0.0
        elif len(levels) == 1:
            known[leaf] = float(has)

    def value_of(node: Node) -> float | None:
        if known.keys() >= set(node.leaves()):
            return float(np.ravel(evaluate(node, lambda leaf: np.array([known[leaf]])))[0])
        factors = node.args if node.op == "*" else node.args[:1] if node.op == "/" else ()
        return 0.0 if 0 in map(value_of, factors) else None

    values = {term: value_of(node) for term, node in binding.nodes.items()}
    # A level that a term pools with others, as in stage %in% c(3, 4), would still be accepted.
    leaves = (f for t, node in binding.nodes.items() if values[t] is None for f in node.leaves())
    if pooled := next((f for f in leaves if f.op != "column" and known.get(f) == 0), None):
        allowed[pooled.variable].append(binding.uses[pooled.variable].as_stated(pooled.value[1]))
        return _fixed_terms(binding, allowed)
    return {term: value for term, value in values.items() if value is not None}


def changed_terms(model: Model) -> list[str]:
    """The terms whose coefficients the model's shareable form does not show."""
    shown = model.shareable()._by_term["coef"]
    return [term for term, b in model._by_term["coef"].items() if shown.get(term) != b]


def with_shared_model(result: AnyResult, rare: Collection[str] = ()) -> AnyResult:
    """A result whose `model` is the shareable form, and whose notes and counts of missing values
    name neither the terms that this lacks nor the `rare` ones."""
    whole: Model = vars(result)["model"]
    if (shared := whole.shareable()) is whole and not rare:
        return result
    rare = {*rare, *whole.terms} - {*shared.terms}
    notes = [note for note in result.notes if not any(term in note for term in rare)]
    if rare or changed_terms(whole):  # A survival model may differ by its baseline alone.
        lacks = "the model shown here lacks its rarest levels, and refuses them"
        notes.insert(0, f"{REASON}, so {lacks}.")
    changes: dict[str, Any] = {"model": shared, "notes": tuple(notes)}
    return replace(result, rows=_unnamed(result.rows, rare), **changes)


def with_shared_models(result: AnyResult) -> AnyResult:
    """The same for the `models` that a result examined, whose equations a report prints."""
    whole: tuple[Model, ...] = vars(result)["models"]
    if not (rare := {term for model in whole for term in changed_terms(model)}):
        return result
    note = f"{REASON}, so the equations shown here lack their rarest levels."
    changes: dict[str, Any] = {"models": tuple(model.shareable() for model in whole)}
    rare -= {term for model in changes["models"] for term in model.terms}
    return replace(result, rows=_unnamed(result.rows, rare), notes=(*result.notes, note), **changes)


def _unnamed(rows: Rows | None, rare: Collection[str]) -> Rows | None:
    missing = rows.missing.items() if rows else ()
    return rows and replace(rows, missing={OTHER if t in rare else t: n for t, n in missing})
