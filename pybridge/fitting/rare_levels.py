"""Finding the levels whose coefficients would be fitted to a few patients."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import pandas as pd

from pybridge.core.disclosure import MIN_CELL_SIZE, OTHER, is_small
from pybridge.core.levels import spelling
from pybridge.model.design import Design, LevelPairs
from pybridge.model.terms.binding import Table
from pybridge.sample.sample import Sample


def without_rare_levels(fitted: Design, frame: pd.DataFrame, sample: Sample) -> LevelPairs:
    """Each variable of the `fitted` terms that has a rare level, with its other levels."""
    flags = (
        (term, (spelling(usual),))
        for term, usual in _rare_flags(sample)
        if term in fitted.terms and term in frame.columns
    )
    return (*flags, *(() if fitted.is_plain(frame) else _common(fitted, Table(frame), sample)))


def _rare_flags(sample: Sample) -> Iterator[tuple[str, float]]:
    """Each term that has one value in all but a few rows, with that value."""
    if len(sample) < 2 * MIN_CELL_SIZE:
        return
    # The usual value is the median of any rows among which the few are a minority.
    usual = np.sort(sample.x[: 2 * MIN_CELL_SIZE - 1], axis=0)[MIN_CELL_SIZE - 1]
    is_rare = is_small((sample.x != usual).sum(axis=0))
    yield from compress(zip(sample.columns, usual.tolist(), strict=True), is_rare)


def _common(fitted: Design, table: Table, sample: Sample) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A published level that no local row has is not rare: its coefficient tells of nobody."""
    for label, use in fitted.bind(table).uses.items():
        category = table.category(label)
        if category.is_numeric and not (use.named or use.stated or category.is_yes_no):
            continue  # A comparison with a number has no list of levels.
        codes = category.codes[sample.keep]
        counts = dict.fromkeys(category.found, 0)
        for value, count in zip(category.found, np.bincount(codes[codes >= 0]), strict=False):
            counts[value] += count
        matched, others = category.match(use.known)
        unlabelled = {name: code for code, name in category.labels.items()}
        matched = {value: [unlabelled.get(value, value)] for value in others} | matched
        rare = {
            level
            for level, values in matched.items()
            if values and sum(counts.get(value, 0) for value in values) < MIN_CELL_SIZE
        }
        if rare if use.named else not rare.isdisjoint(use.compared):
            yield str(label), tuple(level for level in matched if level not in rare) or (OTHER,)
