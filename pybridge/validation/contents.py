"""What a validation hands to reports and to the comparison of backends."""

from typing import Any

import numpy as np
import pandas as pd

from pybridge.validation.calibration import PROFILED
from pybridge.validation.findings import Findings

_QUANTITIES = {
    "Differences between models": "model_differences",
    "Differences, pooled over centres": "pooled_differences",
    "Differences between groups": "group_differences",
}


def tables(found: Findings, complete: Findings | None) -> dict[str, pd.DataFrame]:
    """Every table that has rows, by its caption. `complete` is from the complete rows alone."""
    tables = {"Side by side": found.side_by_side()} if found.levels else {}
    if found.pooled:
        tables["Pooled over centres"] = found.pooled_table(False)
    tables["Estimates"] = found.estimates()
    if complete:
        tables["Complete rows alone"] = complete.estimates()
    for caption, table in _differences(found).items():
        tables[caption] = table.dropna(subset="estimate")
    if found.has("val_prob"):
        tables["Statistics of val.prob"] = found.val_prob()
    benefit, settings = found.net_benefit().dropna(subset="net_benefit"), found.settings
    is_tabled = benefit.index.get_level_values(-1).isin(settings.thresholds[settings.tabled])
    tables["Net benefit"] = benefit[is_tabled]
    return {caption: table for caption, table in tables.items() if len(table)}


def quantities(found: Findings, complete: Findings | None) -> dict[str, Any]:
    """The numbers, under the names that they have in the table of tolerances."""
    measures, curve, benefit = (
        np.moveaxis(found.stacked(name), 0, -1) for name in ("measures", "curve", "net_benefit")
    )
    named = dict(zip(found.settings.names, measures, strict=True))
    if found.has("profile"):  # R interpolates these limits, so they have their own tolerance.
        named["profile_intervals"] = np.array([named[name][2:] for name in PROFILED])
        named |= {name: named[name][:2] for name in PROFILED}
    if found.has("val_prob"):
        named["val_prob"] = found.stacked("val_prob")
    if found.pooled:
        named["pooled"] = found.pooled_table(False).to_numpy()
    named |= {_QUANTITIES[key]: table.to_numpy() for key, table in _differences(found).items()}
    if complete:
        named["complete_rows"] = complete.estimates()[["estimate", "se"]].to_numpy()
    return named | {"calibration_curve": curve, "net_benefit": benefit}


def _differences(found: Findings) -> dict[str, pd.DataFrame]:
    made = (
        found.model_differences() if found.between_models else None,
        found.pooled_table(True) if found.pooled_differences else None,
        found.group_differences() if found.between_groups else None,
    )
    return {key: table for key, table in zip(_QUANTITIES, made, strict=True) if table is not None}
