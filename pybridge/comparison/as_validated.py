"""A published model is not fitted, so it needs no folds: its figures are those of `validate`."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pybridge.bridge.twin import watch_calls
from pybridge.comparison.repeats import MEASURES, is_calibrated
from pybridge.core.types import Backend, Level, Variable
from pybridge.model.model import Model
from pybridge.sample.cohort import Cohort
from pybridge.sample.reader import read_samples
from pybridge.validation.options import read_settings
from pybridge.validation.study import run_study


def published_measures(
    models: list[Model], cohort: Cohort, outcome: Variable, event: Level | None, backend: Backend
) -> dict[str, pd.DataFrame]:
    """Each model's table of measures; none with delayed entry, which `validate` does not take."""
    if cohort.entry is not None or not models:
        return {}
    names = [str(model.name) for model in models]
    settings = read_settings(names, "spline", [0.5], 0.0, "wald", False, 0.95, backend)
    # The comparison has already given the warnings about these data.
    with watch_calls(None), warnings.catch_warnings(action="ignore"):
        samples = read_samples(cohort, outcome, event=event, models=models, backend=backend)
        table = run_study(samples, models, settings).tidy()
    return {name: table.loc[name] if len(names) > 1 else table for name in names}  # type: ignore[misc]


def as_validated(table: pd.DataFrame, validated: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The table with each model's row taken from its `validated` measures. Its updates share its
    AUC if they ranked the patients alike in every fold."""
    ends, areas = ("", "_se", "_lower", "_upper"), table["auc"].to_numpy()
    columns = {m + end: table[m + end].to_numpy(copy=True) for m in MEASURES for end in ends}
    for name, found in validated.items():
        is_own = table.index == f"published: {name}"
        updates = [f"{kind}: {name}" for kind in ("intercept", "baseline", "recalibrate")]
        alike = table.index.isin(updates) & (np.abs(areas - areas[is_own]) < 1e-12)
        values = found[["estimate", "se", "lower", "upper"]].to_numpy(float)
        for measure, row in zip(found.index, values, strict=True):
            for end, value in zip(ends, row, strict=True) if measure in MEASURES else ():
                columns[measure + end][is_own | (alike & (measure == "auc"))] = value
    shown = table.assign(**columns)
    return shown.assign(calibrated=is_calibrated(shown))
