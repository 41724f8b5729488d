"""The form in which a new model may be stored, under the rule for small cells.

The coefficient of a level that one patient has tells that patient's outcome.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.disclosure import MIN_CELL_SIZE, OTHER, is_small
from pybridge.core.levels import spelling
from pybridge.model.design import Design
from pybridge.model.model import Model
from pybridge.model.terms.binding import Table
from pybridge.model.terms.parser import level_term
from pybridge.sample.sample import Sample


def mark_rare_levels(
    model: Model, candidates: Design, frame: pd.DataFrame, sample: Sample
) -> frozenset[str]:
    """Give a new model a `shareable()` form without the levels that few of its patients have, and
    return the candidate terms that name them. That form gives every other patient the same risk,
    and refuses a level that it lacks."""
    flags = {
        t: usual
        for t, usual in _rare_flags(sample)
        if t in model.terms and t in candidates.terms and t in frame.columns
    }
    if not candidates.levels and not flags:
        return frozenset()
    table = Table(frame)
    rare: set[Any] = set()
    common = {flag: [spelling(usual)] for flag, usual in flags.items()}
    for name, levels in candidates.levels:
        if (label := table.find(name)) is not None:
            few = _rare_values(table, label, sample) & set(levels)
            rare |= {(label, value) for value in few}
            if few and name in model.levels:
                common[name] = [level for level in levels if level not in few] or [OTHER]
    if not rare and not flags:
        return frozenset()
    named = {
        term: [leaf.value for leaf in node.leaves() if leaf.op in ("level", "equals")]
        for term, node in candidates.bind(table).nodes.items()
    }
    rare_terms = frozenset(term for term in named if not rare.isdisjoint(named[term]))
    terms = [term for term in model.terms if term not in rare_terms and term not in flags]
    coef = model.coef[terms].to_dict()
    still_read = {label for term in terms for label, _ in named.get(term, ())}
    # A column with no term left must still be read, or its rare levels would pass as the reference.
    coef |= {level_term(n, c[0]): 0.0 for n, c in common.items() if table.find(n) not in still_read}
    if common:
        shift = sum(model.coef[flag] * usual for flag, usual in flags.items())
        changes = model.baseline.shifted(shift).arguments()
        changes["levels"] = {**model.levels, **common}
        se = None if model.se is None else model.se[terms]
        vars(model)["_shared"] = replace(model, coef=coef, se=se, **changes)
    return rare_terms


def _rare_flags(sample: Sample) -> Iterator[tuple[str, float]]:
    """Each term that has one value in all but a few rows, with that value."""
    if len(sample) < 2 * MIN_CELL_SIZE:
        return
    # The usual value is the median of any rows among which the few are a minority.
    usual = np.sort(sample.x[: 2 * MIN_CELL_SIZE - 1], axis=0)[MIN_CELL_SIZE - 1]
    is_rare = is_small((sample.x != usual).sum(axis=0))
    yield from compress(zip(sample.columns, usual.tolist(), strict=True), is_rare)


def _rare_values(table: Table, label: Any, sample: Sample) -> set[str]:
    category = table.category(label)
    codes = category.codes[sample.keep]
    counts = np.bincount(codes[codes >= 0], minlength=len(category.found))
    totals = pd.Series(counts).groupby(category.found).sum()
    return set(totals.index[totals < MIN_CELL_SIZE])
