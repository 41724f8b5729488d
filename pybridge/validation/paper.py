"""The tables of a validation, laid out for a paper from those with stable columns."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pybridge.core.disclosure import REASON
from pybridge.core.rows import Rows
from pybridge.core.wording import decimals_for, in_words, readable
from pybridge.sample.imputation.account import Imputed
from pybridge.validation.characteristics import WITHHELD
from pybridge.validation.findings import Findings
from pybridge.validation.groups import EVERYONE

_KEY = ("auc", "oe_ratio", "calibration_slope")
_IDEALS = (
    "Perfect calibration has an O:E ratio (observed to expected) of 1, an intercept of 0 and a "
    "slope of 1. ICI, E50 and E90 are the mean, median and 90th percentile of the distances "
    "between the predicted risks and the calibration curve."
)
_MINOR = ("recalibration_intercept", "r2_cox_snell")
_BENEFIT = ["net_benefit", "lower", "upper", "treat_all", "interventions_avoided"]


def all_tables(
    tables: Mapping[str, pd.DataFrame],
    found: Findings,
    rows: Rows,
    imputed: Imputed | None,
    cohort: Mapping[str, pd.DataFrame],
) -> dict[str, pd.DataFrame]:
    """In the order of a paper. A caption's first sentence is its title, and the rest its legend."""
    first = found.overall[0]
    by_when = f" by {found.settings.when}" if found.settings.horizon else ""
    analysed = {
        "of weight 0": rows.used - len(first.y),
        f"with the event{by_when}": first.counts[1],
    }
    if cut := first.follow_up:
        analysed[f"with a competing event{by_when}"] = int((cut.status == 2).sum())
        analysed[f"censored before {found.settings.when}"] = int(
            (cut.is_censored & ~cut.is_followed).sum()
        )
    if imputed:
        analysed |= {"complete": imputed.total - imputed.rows, "partly imputed": imputed.rows}
    overlap = ". A row may lack several values." * (len(rows.missing) > 1)
    shown = {f"Flow of rows{overlap}": rows.flow({k: n for k, n in analysed.items() if n})}

    def describe(by: str, title: str) -> None:
        if by in cohort:
            legend = ["Values are as observed, and shares are of the rows that have one."]
            legend += ["Nothing is weighted."] * (first.sampling.weights is not None)
            if (cohort[by] == WITHHELD).any(axis=None):
                legend.append(f"{REASON}, directly or by subtraction, so some cells are withheld.")
            shown[f"{title}. {' '.join(legend)}"] = cohort[by]

    describe("outcome", "Table 1: the patients")
    level = f"{100 * found.settings.level:g}%"
    legend = f"In brackets are {level} confidence intervals. {_IDEALS * found.has('expected')}"
    shown[f"Performance. {legend.strip()}"] = performance(tables, found)
    if found.groups:
        measures = [name for name in found.settings.measures.main if name != "brier"]
        shown[_by_caption(found)] = by_group(tables["Estimates"], found, measures)
    shown |= further(tables, found)
    describe("centre", "Table 1 by centre")
    return shown


def for_screen(tables: Mapping[str, pd.DataFrame], found: Findings) -> dict[str, pd.DataFrame]:
    """Narrow tables, the most important first."""
    main, level = found.settings.measures.main, f"{100 * found.settings.level:g}%"
    whole = performance(tables, found)
    if len(found.overall) > 1:
        whole = whole.reindex(list(map(in_words, _KEY))).dropna().T.rename_axis(index="Model")
    elif found.groups or "Complete rows alone" in tables:
        whole = whole[whole.index.isin(map(in_words, main))]
        whole = whole.drop(columns="Pooled over centres", errors="ignore")
    shown = {f"Performance ({level} CI)" if len(found.overall) > 1 else "Performance": whole}
    if found.groups:
        shown[_by_caption(found)] = by_group(tables["Estimates"], found, _KEY)
    rest = further(tables, found)
    return shown | {caption.partition(". ")[0]: table for caption, table in rest.items()}


def _by_caption(found: Findings) -> str:
    kinds = dict.fromkeys("centre" if group.is_centre else "subgroup" for group in found.groups)
    return f"Performance by {' and '.join(kinds)} ({100 * found.settings.level:g}% CI)"


def performance(tables: Mapping[str, pd.DataFrame], found: Findings) -> pd.DataFrame:
    """The main table. One model has the pooled centres and the complete rows beside it, and
    several have a column each."""
    level, whole = found.settings.level, _overall(tables["Estimates"])
    whole = whole[~whole.index.get_level_values("measure").isin(_MINOR)]
    if len(found.overall) > 1:
        return _by_model(whole, level)
    table = readable(whole.dropna(subset="estimate"), level)
    if "Complete rows alone" in tables:
        table["Complete rows alone"] = readable(tables["Complete rows alone"], level).iloc[:, 0]
    if found.pooled:
        pooled = readable(_main(tables["Pooled over centres"], found), level)
        table["Pooled over centres"] = pooled.iloc[:, 0]
        table[pooled.columns[1]] = pooled.iloc[:, 1]
    return table.fillna("")


def by_group(estimates: pd.DataFrame, found: Findings, measures: Sequence[str]) -> pd.DataFrame:
    """A row for each centre or subgroup, and for each model if there are several."""
    counts = found.side_by_side()[["n", "events"]].map("{:,}".format)
    columns = [readable(counts)]
    for measure in measures:
        rows = estimates.xs(measure, level="measure").assign(measure=measure)
        if rows["estimate"].notna().any():
            shown = readable(rows.set_index("measure", append=True), found.settings.level)
            columns.append(
                pd.DataFrame({shown.index[0][-1]: shown.iloc[:, 0].array}, columns[0].index)
            )
    return _with_variable(pd.concat(columns, axis=1), found)


def further(tables: Mapping[str, pd.DataFrame], found: Findings) -> dict[str, pd.DataFrame]:
    """What the main table and `by_group` leave out. Each group's net benefit is in its figure."""
    level, shown = found.settings.level, {}
    for caption, table in tables.items():
        if caption == "Complete rows alone" and len(found.overall) > 1:
            shown[caption] = _by_model(_main(table, found), level)
        elif caption == "Pooled over centres":
            legend = "τ² is on the logit scale for the AUC and on the log scale for O:E."
            shown[f"{caption}. {legend}"] = readable(
                _main(table, found).dropna(subset="estimate"), level
            )
        elif caption == "Net benefit":
            digits = max(3, decimals_for(found.settings.thresholds[0] or 1))
            rows = _overall(table)[_BENEFIT].round(
                {"treat_all": digits, "interventions_avoided": 3}
            )
            legend = "Interventions avoided are for each patient, against treating all."
            shown[f"{caption}. {legend}"] = readable(rows, level)
        elif caption == "Differences between models":
            shown[caption] = readable(_overall(table), level)
        elif caption not in ("Estimates", "Side by side", "Complete rows alone"):
            shown[caption] = _with_variable(readable(table, level), found)
    return {caption: table for caption, table in shown.items() if len(table)}


def _with_variable(table: pd.DataFrame, found: Findings) -> pd.DataFrame:
    """The groups of a single variable stand under its name, as their labels do not repeat it."""
    variables = {group.variable for group in found.groups}
    return table.rename_axis(index={"Group": variables.pop()}) if len(variables) == 1 else table


def _overall(table: pd.DataFrame) -> pd.DataFrame:
    if "group" not in table.index.names:
        return table
    return table[table.index.get_level_values("group") == EVERYONE].droplevel("group")


def _main(table: pd.DataFrame, found: Findings) -> pd.DataFrame:
    return table[table.index.get_level_values("measure").isin(found.settings.measures.main)]


def _by_model(table: pd.DataFrame, level: float) -> pd.DataFrame:
    columns = {
        label: readable(rows.droplevel("model"), level).iloc[:, 0]
        for label, rows in table.groupby(level="model", sort=False)
    }
    wide = pd.DataFrame(columns)
    return wide[(wide != "").any(axis=1)]
