"""Tables as a paper prints them: "0.71 (0.68 to 0.74)" under "AUC", and not four numbers."""

import math
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pybridge.core.formatting import has_labels

NAMES = {
    "auc": "AUC",
    "harrell_c": "Harrell's C",
    "uno_c": "Uno's C",
    "oe_ratio": "O:E ratio",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "recalibration_intercept": "Intercept beside the slope",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
    "r2_cox_snell": "Cox–Snell R²",
    "r2_nagelkerke": "Nagelkerke R²",
    "ici": "ICI",
    "e50": "E50",
    "e90": "E90",
    "emax": "Emax",
    "net_benefit": "Net benefit",
    "n": "N",
    "se": "SE",
    "sd": "SD",
    "df": "df",
    "ppv": "PPV",
    "npv": "NPV",
    "aic": "AIC",
    "p_value": "P value",
    "p_holm": "P value (Holm)",
    "rmse": "RMSE",
    "mse": "MSE",
    "k": "Number pooled",
    "tau2": "τ²",
    "i2": "I²",
    "lambda": "λ",
    "cv_deviance": "Cross-validated deviance",
    "cv_se": "Its SE",
}
_ESTIMATES = (
    "odds_ratio",
    "hazard_ratio",
    "estimate",
    "difference",
    "weight",
    "net_benefit",
    "risk",
    "corrected",
)
# These are small numbers, of which two decimals would say too little.
_FINE = ("brier", "ici", "e50", "e90", "emax", "net_benefit")
MAX_DECIMALS = 6


def in_words(name: Any) -> str:
    """A measure or a column of ours under the name that a paper gives it."""
    first, *rest = str(name).split("_")
    if str(name).startswith("net_benefit_0"):
        return f"Net benefit at {rest[-1]}"
    if str(name) in NAMES or not re.fullmatch(r"[a-z][a-z0-9_]*", str(name)):
        return NAMES.get(name, str(name))
    later = [NAMES[word] if NAMES.get(word, "").isupper() else word for word in rest]
    return " ".join([NAMES.get(first, first[:1].upper() + first[1:]), *later])


def joined(parts: Sequence[str]) -> str:
    """Text such as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def number(value: float, decimals: int = 2) -> str:
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.2g}" if abs(value) >= 1e7 else f"{value:z,.{decimals}f}"


def decimals_for(width: float, least: int = 2) -> int:
    """Enough decimals to tell apart two numbers that lie this far apart."""
    if not 0 < width < math.inf:
        return least
    return min(max(least, math.ceil(-math.log10(width / 2))), MAX_DECIMALS)


def _least_decimals(measure: Any) -> int:
    return 3 if str(measure).startswith(_FINE) else 2


def span(lower: float, upper: float, decimals: int = 2) -> str:
    if math.isnan(lower) or math.isnan(upper):
        return ""
    return f"{number(lower, decimals)} to {number(upper, decimals)}"


def with_limits(estimate: float, lower: float, upper: float, measure: Any = "") -> str:
    """Text such as "0.71 (0.68 to 0.74)", with more decimals where the interval is narrow."""
    least = _least_decimals(measure)
    decimals = decimals_for(abs(estimate) / 5 if math.isnan(lower) else upper - lower, least)
    if not math.isnan(lower):  # Small numbers keep two significant digits.
        decimals = decimals_for(max(abs(lower), abs(upper)) / 5, decimals)
    limits = span(lower, upper, decimals)
    return number(estimate, decimals) + f" ({limits})" * bool(limits and not math.isnan(estimate))


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3 if p < 0.1 else 2)


def share(count: float, total: float) -> str:
    """Text such as "1,204 (10.9%)"."""
    return f"{count:,.0f} ({count / total:.1%})" if total else ""


def readable(table: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    """A table of `Result.tables` in words. If its columns have a name, such as "model", their
    labels are the user's, and stay."""
    if table.columns.name:
        return table
    names, percent = set(table.columns), f"{100 * level:g}%"
    has_measures = "measure" in table.index.names
    measures = table.index.get_level_values("measure") if has_measures else [""] * len(table)
    main = next((name for name in _ESTIMATES if name in names), None)
    limits = {name: (f"{name}_lower", f"{name}_upper") for name in names}
    if main and not names >= set(limits[main]):
        limits[main] = "lower", "upper"
    limits = {name: pair for name, pair in limits.items() if names >= set(pair)}
    merged = {name for pair in limits.values() for name in pair} | {"prediction_upper"}
    merged |= {"se"} if main in limits else set()
    columns: dict[Any, Any] = {}
    for name, values in table.items():
        heading = in_words(name)
        if name in limits:
            rows = zip(*(table[c].astype(float) for c in (name, *limits[name])), strict=True)
            columns[f"{heading} ({percent} CI)"] = [
                with_limits(value, lower, upper, measure or name)
                for (value, lower, upper), measure in zip(rows, measures, strict=True)
            ]
        elif name == "prediction_lower":
            ends = zip(values, table["prediction_upper"], measures, strict=True)
            columns[f"{percent} prediction interval"] = [
                span(lower, upper, decimals_for(upper - lower, _least_decimals(measure)))
                for lower, upper, measure in ends
            ]
        elif name in ("p_value", "p_holm"):
            columns[heading] = list(map(p_value, values.astype(float)))
        elif name == "i2":
            columns[heading] = ["" if math.isnan(value) else f"{value:.0%}" for value in values]
        elif name not in merged and (values.notna().any() or table.empty):
            columns[str(name) if heading in columns else heading] = values.array
    shown = pd.DataFrame(columns, table.index)
    if has_measures:
        shown = shown.rename(index=in_words, level="measure" if shown.index.nlevels > 1 else None)
    if has_labels(shown):
        shown = shown.rename_axis([name and in_words(name) for name in shown.index.names])
    return shown
