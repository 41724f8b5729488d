"""Which rows of a long table are terms, reference levels, headings and footers."""

import math
import re
from typing import Any

from pybridge.core.errors import InputError, listing
from pybridge.io.models.headers import EMPTY, Layout
from pybridge.io.models.other_columns import OTHER_MODELS
from pybridge.io.models.printed_terms import Row, crossed, is_constant, named_level, under_headings
from pybridge.model.arguments import is_intercept
from pybridge.model.terms.parser import factors

_FIT = re.compile(
    r"(no\. |number )?(of )?observations|num\.? ?obs\.?|(pseudo|tjur's|nagelkerke) r.*|"
    r"r[2²] (tjur|nagelkerke)|aic|bic|(-2 )?log.?lik(elihood|\.)?",
    re.I,
)
_AUC = re.compile(r"c.(statistic|index)|auroc", re.I)
_NOTE = re.compile(r"[*†‡§¹]|[a-d1-9]\.? \D|abbreviations?:|notes?:|.*\b(or|ci)( ?[=,:]) ", re.I)


def model_rows(
    rows: list[Row], layout: Layout, is_exported: bool
) -> tuple[list[Row], dict[str, Any]]:
    """The rows of terms and reference levels, and what the footer says of the study."""
    footer: dict[str, Any] = {}
    if not is_exported:
        rows, footer = _without_footer(rows)
        rows = [row for row in rows if not _is_aliased(row, layout)]
        if "level" in layout.headers:
            _cross_levels(rows)
        else:
            rows = under_headings(rows)
    if not is_exported and not any(is_intercept(row.term) for row in rows):
        for row in rows:
            row.term = "Intercept" if is_constant(row.term) else row.term
    for row in rows:
        # SAS prints a reference level as 0 with no standard error.
        is_zero = (
            row.printed.estimate.value == 0 and "se" in row.cells and not row.printed.is_tested
        )
        is_marked = row.level and (row.printed.is_empty or (is_zero and not is_exported))
        row.level = row.level or named_level(row.term)
        row.is_reference |= bool(is_marked or (row.level and row.blank == "dash"))
    # Beside crude estimates, a variable that was left out of the model has only dashes.
    estimated = {row.level[0] for row in rows if row.level and not row.printed.is_empty}
    headings = {"", *(row.level[0] for row in rows if row.level)}

    def is_needless(row: Row) -> bool:
        is_left_out = layout.has_crude and not (row.level and row.level[0] in estimated)
        is_empty = row.term in headings or is_intercept(row.term) or is_left_out
        is_null = row.is_reference and row.printed.is_empty and len(factors(row.term)) > 1
        is_null |= row.term == "Scale" and row.printed.se.value == 0  # PROC GENMOD's fixed scale.
        return row.blank == "omitted" or is_null or (row.printed.is_empty and is_empty)

    return [row for row in rows if not is_needless(row)], footer


def _without_footer(rows: list[Row]) -> tuple[list[Row], dict[str, Any]]:
    rows, footer = list(rows), {}
    while len(rows) > 1 and not rows[-1].printed.se:
        label, numbers = rows[-1].term, rows[-1].printed
        is_note = numbers.is_empty and not rows[-1].blank and _NOTE.match(label)
        if is_note and (OTHER_MODELS.search(label) or re.search(r"\b(per|SD|log)\b", label)):
            raise InputError(
                f"The note {listing([label])} could change what the estimates mean. Write what it "
                "says into the terms or the headers, and delete it."
            )
        if _AUC.fullmatch(label):
            footer["auc"] = numbers.estimate.value
        elif not (is_note or (_FIT.fullmatch(label) and not numbers.has_interval)):
            break
        rows.pop()
    return rows, footer


def _is_aliased(row: Row, layout: Layout) -> bool:
    """R prints NA for a term that the others determine, and predicts without it."""
    has_tests = layout.headers.keys() >= {"se", "statistic"}
    is_from_r = has_tests or layout.headers.get("estimate") == "x"
    has_names = layout.headers.get("term") in ("", "term", "Parameter")
    return row.blank == "NA" and is_from_r and has_names and not (row.is_reference or row.level)


def _cross_levels(rows: list[Row]) -> None:
    categories = {row.level[0] for row in rows if row.level}
    for row in rows:
        if row.level and "*" in row.level[0]:
            levels = [row.level[1], row.cells.get("level2", "")]
            row.term = crossed(row.level[0], [c for c in levels if c not in EMPTY], categories)
            row.level = None
        elif row.cells.get("level2", "") not in EMPTY:
            raise InputError(
                f"The term {listing([row.term])} has a second level, "
                f"{listing([row.cells['level2']])}, but is no interaction. Keep one."
            )


def stated_levels(rows: list[Row]) -> dict[str, list[str]]:
    """The levels of each category whose reference is named. Without it, the list is incomplete."""
    levels: dict[str, list[str]] = {}
    versus: dict[str, str] = {}
    for row in rows:
        if row.level and row.versus and versus.setdefault(row.level[0], row.versus) != row.versus:
            raise InputError(
                f"The levels of {row.level[0]!r} are set against both "
                f"{listing([versus[row.level[0]], row.versus])}. Give them one reference level."
            )
        if row.level and (row.is_reference or row.versus):
            levels.setdefault(row.level[0], []).append(row.versus or row.level[1])
    for row in rows:
        if row.level and row.level[0] in levels:
            levels[row.level[0]].append(row.level[1])
    return levels


def from_effect_coding(rows: list[Row], by_term: dict[str, dict[str, float]]) -> None:
    """Turn effects, whose reference level has minus their sum, into differences from it."""
    coef, groups = by_term["coef"], dict[str, list[str]]()
    for row in rows:
        if len(factors(row.term)) > 1 and "[" in row.term:
            raise InputError(
                f"The interaction {listing([row.term])} cannot be read with effect coding. Refit "
                "the model with PARAM=REF."
            )
        if row.level and row.term in coef:
            groups.setdefault(row.level[0], []).append(row.term)
    for terms in groups.values():
        total = sum(coef[term] for term in terms)
        for term in terms:
            coef[term] += total
            # With more than two levels, the standard errors would need the covariances.
            by_term["se"][term] *= 2 if len(terms) == 1 else math.nan
        for constant in filter(is_intercept, coef):
            coef[constant] -= total
