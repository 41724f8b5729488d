"""Rewriting models on shared terms, without changing what any of them predicts.

Two spellings of a term, two units, two centres or two reference levels are all the same case: a
term of one model is a linear combination of the constant and of terms that came earlier.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError
from pybridge.core.levels import TRUTH, level_key, spelling
from pybridge.core.types import Floats
from pybridge.model.design import LevelPairs
from pybridge.model.model import Model
from pybridge.model.terms import algebra
from pybridge.model.terms.binding import Binding, Table
from pybridge.model.terms.expression import Node
from pybridge.model.terms.levels import MAX_LEVELS

Weights = dict[int, Fraction]


def reconcile(models: Sequence[Model], frame: pd.DataFrame) -> tuple[list[Model], LevelPairs]:
    """Rewrite each model on the terms of those before it, where that is exact. Also give the
    levels of each category whose levels are all known."""
    table = Table(frame)
    bindings = [model.design.bind(table) for model in models]
    categories = _Categories(table, bindings)
    span = algebra.Span()
    shared: dict[str, int] = {}
    names: list[str] = []
    indicators: set[str] = set()

    def add_shared(term: str, node: Node) -> Weights:
        shared[term] = len(names)
        names.append(term)
        if node.op in ("level", "equals"):
            indicators.add(term)
        return {shared[term]: Fraction(1)}

    rewritten, levels = [], categories.complete_levels()
    for model, binding in zip(models, bindings, strict=True):
        weights: dict[str, Weights] = {}
        references = binding.references()
        for term, node in binding.nodes.items():
            if term in references:
                weights[term] = {}
            elif term in shared:
                weights[term] = {shared[term]: Fraction(1)}
            else:
                found = span.express_or_add(algebra.expand(node, categories.indicator), len(names))
                weights[term] = found or add_shared(term, node)
        for term in _terms_to_keep(weights, binding):
            weights[term] = add_shared(term, binding.nodes[term])
        if any(w != {shared.get(term): 1} for term, w in weights.items()):
            known = {name: listed for name, listed in levels if table.find(name) in binding.uses}
            model = replace(model, levels=known, **_rewrite(model, weights, names, indicators))
        rewritten.append(model)
    return rewritten, levels


def _terms_to_keep(weights: dict[str, Weights], binding: Binding) -> list[str]:
    """The terms not to rewrite: constants, and those that would give their model more
    coefficients than it reported, as b would if it were written a − (a − b)."""
    uses = Counter(member for combination in weights.values() for member in combination)
    kept = []
    for term, combination in weights.items():
        added = [m for m in combination if m != algebra.CONSTANT and uses[m] == 1]
        has_level = any(leaf.op in ("level", "equals") for leaf in binding.nodes[term].leaves())
        if list(combination) == [algebra.CONSTANT] or (len(added) > 1 and not has_level):
            kept.append(term)
    return kept


class _Categories:
    """The levels that any of the models knows, or that the data show to be its reference."""

    def __init__(self, table: Table, bindings: Sequence[Binding]) -> None:
        self.table = table
        self.levels: dict[Any, dict[str, str]] = {}
        self.is_complete: dict[Any, bool] = {}
        checked = [(binding, binding.matches()) for binding in bindings]
        uses = [pair for binding in bindings for pair in binding.uses.items()]
        self.exact = {
            label for label, u in uses if len(set(map(level_key, u.known))) < len(u.known)
        }
        named: dict[Any, set[frozenset[str]]] = {}
        for binding, matches in checked:
            for label, use in binding.uses.items():
                levels = self.levels.setdefault(label, {})
                others = matches[label][1][:MAX_LEVELS]
                for level in (*(use.stated or ()), *others, *use.known):
                    levels.setdefault(self.key(label, level), level)
                keys = frozenset(self.key(label, level) for level in use.known)
                named.setdefault(label, set()).add(keys)
                if use.stated is not None or (use.named and others):
                    self.is_complete[label] = True
        for label, choices in named.items():
            # Models that name different levels show between them what the reference levels are.
            is_text = not table.category(label).is_numeric or table.category(label).is_yes_no
            if len(choices) > 1 and is_text and len(self.levels[label]) < MAX_LEVELS:
                self.is_complete[label] = True

    def key(self, label: Any, level: str) -> str:
        if self.table.category(label).is_yes_no and level_key(level) in TRUTH:
            return spelling(TRUTH[level_key(level)])
        return level if label in self.exact else level_key(level)

    def indicator(self, node: Node) -> algebra.Polynomial:
        label, level = node.value
        key, keys = self.key(label, level), list(self.levels[label])
        category = self.table.category(label)
        if category.is_numeric and category.is_yes_no and set(keys) <= {"0", "1"}:
            itself = algebra.atom(("column", label))
            return itself if key == "1" else algebra.complement(itself)
        if self.is_complete.get(label) and key == keys[0] and len(keys) > 1:
            rest = algebra.total(algebra.atom(("level", label, other)) for other in keys[1:])
            return algebra.complement(rest)
        return algebra.atom(("level", label, key))

    def complete_levels(self) -> LevelPairs:
        return tuple((str(label), tuple(self.levels[label].values())) for label in self.is_complete)


def _rewrite(
    model: Model, weights: dict[str, Weights], names: list[str], indicators: set[str]
) -> dict[str, Any]:
    """The arguments of `Model` that change. With terms = mixing @ shared terms + shifts, the
    slopes are mixing.T @ coef."""
    members = sorted({m for combination in weights.values() for m in combination if m >= 0})
    position = {member: j for j, member in enumerate(members)}
    try:
        shifts = np.array([float(w.get(algebra.CONSTANT, 0)) for w in weights.values()])
        rows = [{position[m]: float(x) for m, x in w.items() if m >= 0} for w in weights.values()]
    except OverflowError:
        raise InputError(f"The terms of {model.name!r} hold constants too large to use.") from None
    sources: list[list[tuple[int, float]]] = [[] for _ in members]
    for i, row in enumerate(rows):
        for j, weight in row.items():
            sources[j].append((i, weight))

    terms = [names[member] for member in members]
    coef, se = model.per_term("coef"), model.per_term("se")
    changes: dict[str, Any] = {
        "coef": {t: sum(coef[i] * w for i, w in s) for t, s in zip(terms, sources, strict=True)},
        # The standard error of a sum would need covariances, which are not reported.
        "se": [se[s[0][0]] * abs(s[0][1]) if len(s) == 1 else np.nan for s in sources],
    }
    changes |= model.baseline.shifted(float(coef @ shifts)).arguments()
    is_proportion = np.array([term in indicators for term in terms], dtype=bool)
    everyone = model.n_events and model.n_nonevents and model.n_events + model.n_nonevents
    for group, n in (("0", model.n_nonevents), ("1", model.n_events), ("", everyone)):
        means = _means(rows, model.per_term("mean" + group) - shifts, len(terms))
        old, sds = model.per_term("sd" + group), np.full(len(terms), np.nan)
        if not np.isnan(old).all():
            correction = n / (n - 1) if n and n > 1 else 1.0
            shares = means[is_proportion]
            sds[is_proportion] = np.sqrt(correction * (shares * (1 - shares)).clip(min=0))
        for i, row in enumerate(rows):
            for j, weight in row.items() if len(row) == 1 else ():
                sds[j] = old[i] / abs(weight)
        changes |= {"mean" + group: means, "sd" + group: sds}
    return changes


def _means(rows: list[dict[int, float]], known: Floats, n_terms: int) -> Floats:
    """The means of the shared terms, where those of their combinations determine them."""
    means = np.full(n_terms, np.nan)
    given = [i for i, row in enumerate(rows) if row and not np.isnan(known[i])]
    mixed = sorted({j for i in given if len(rows[i]) > 1 for j in rows[i]})
    if 0 < len(mixed) <= MAX_LEVELS:
        involved = [i for i in given if not rows[i].keys().isdisjoint(mixed)]
        mixing = np.array([[rows[i].get(j, 0.0) for j in mixed] for i in involved])
        inverse = np.linalg.pinv(mixing)
        is_determined = np.abs(inverse @ mixing - np.eye(len(mixed))).max(axis=1) < 1e-8
        means[mixed] = np.where(is_determined, inverse @ known[involved], np.nan)
    for i in given:
        for j, weight in rows[i].items() if len(rows[i]) == 1 else ():
            means[j] = known[i] / weight
    return means
