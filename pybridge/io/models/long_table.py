"""Reading a table with a row per term into models."""

import math
import re
from collections import Counter
from typing import Any

from pybridge.core.errors import InputError, listing
from pybridge.io.models import printed_scale as scales
from pybridge.io.models.baseline_rows import read_baseline
from pybridge.io.models.headers import EMPTY, Columns, find_layout, is_unnamed, other_model
from pybridge.io.models.long_rows import RowReader
from pybridge.io.models.other_columns import OTHER_MODELS, require_harmless
from pybridge.io.models.printed_cells import is_blank, split_estimate
from pybridge.io.models.printed_estimates import Printed
from pybridge.io.models.printed_scale import HAZARD_RATIO, LOG_HAZARD, LOG_ODDS, ODDS_RATIO, POINTS
from pybridge.io.models.printed_terms import Row, is_constant
from pybridge.io.models.table_options import TableOptions, scale_name
from pybridge.io.models.table_shape import from_effect_coding, model_rows, stated_levels
from pybridge.model.arguments import check_count, is_intercept
from pybridge.model.model import TARGET, TERM_SUMMARIES, Model
from pybridge.model.model_set import check_number_of_models

_FINE_GRAY = re.compile(r"fine.{1,5}gray.*|crr|sub-?distribution.*", re.I)
_COX = re.compile(r"cox\b.*|coxph|proportional hazards?", re.I)


class LongTable:
    def __init__(self, columns: Columns, decimal: str, options: TableOptions) -> None:
        self.columns, self.options = columns, options
        self.layout = find_layout(columns)
        self.headers = self.layout.headers
        self.reader = RowReader(columns, self.layout, decimal, bool(options.decimal))
        self.role = self.reader.estimates[0]
        self.has_log_odds = False

    def models(self) -> list[Model]:
        names = self._names()
        sizes = Counter(names)
        check_number_of_models(len(sizes))
        check_count(max(sizes.values()) - 1)
        rows = list(self.reader.rows())
        has_both = self.headers.keys() >= {"term", "variable"} and "level" not in self.headers
        for header in (*self.layout.others, *([self.headers["variable"]] if has_both else [])):
            cells = [self.columns[header][row.number - 1] for row in rows]
            owners = [names[row.number - 1] for row in rows]
            require_harmless(header, cells, [row.term for row in rows], owners)
        groups: dict[str, list[Row]] = {}
        for row in rows:
            groups.setdefault(names[row.number - 1], []).append(row)
        # One model's negative coefficient is a guide to the others in the same column.
        slopes = (row.printed for row in rows if not is_constant(row.term))
        self.has_log_odds = any(numbers.estimate.value < 0 for numbers in slopes)
        baselines: dict[str, list[tuple[str, float]]] = {}
        for i, stated in self.reader.baseline.items():
            baselines.setdefault(names[i], []).append(stated)
            groups.setdefault(names[i], [])
        models = []
        for name, group in groups.items():
            try:
                models.append(self._model(name, group, baselines.get(name, [])))
            except InputError as error:
                raise InputError(f"Model {listing([name])}: {error}" if name else error) from None
        return models

    def _names(self) -> list[str]:
        """Each row's model. Printed tables name it only in its first row."""
        header = self.headers.get("model", self.headers.get("step"))
        cells = (
            [""] * len(next(iter(self.columns.values())))
            if header is None
            else self.columns[header]
        )
        if "model" not in self.headers:  # SPSS prints a model for each step of a selection.
            cells = [m[0] if (m := re.match(r"Step [0-9]+", cell)) else "" for cell in cells]
            cells = cells if len(set(cells) - {""}) > 1 else [""] * len(cells)
        above = ""
        return [above := cell or above for cell in cells]

    def _model(self, name: str, printed: list[Row], baseline: list[tuple[str, float]]) -> Model:
        rows, footer = model_rows(printed, self.layout, self.reader.is_exported)
        text = _single(rows, "scale")
        stated = self.options.scale or (scale_name(text) if text else None)
        arguments: dict[str, Any] = footer | self._study(rows) | {"levels": stated_levels(rows)}
        estimated = [row for row in rows if not (row.is_reference and row.level)]
        chart = [row for row in estimated if row.term.casefold() == "(slope)"]
        estimated = [row for row in estimated if row not in chart]
        intercept = next((row for row in estimated if is_intercept(row.term)), None)
        kind = self._kind(rows, stated, intercept is not None, bool(baseline))
        is_points = (self.role == POINTS and not stated) or POINTS in (stated, kind)
        slope = chart[0].printed.estimate.value if chart else self._value(rows, "slope")
        if is_points and intercept and slope is None:
            raise InputError(
                "Points are not log odds, so an intercept alone cannot turn them into risks. For a "
                "chart printed as logit = a + b × points, give b in a row '(Slope)'."
            )
        confidence = self._value(rows, "confidence") or self.layout.confidence
        is_scored = is_points or slope is not None
        is_ratio = not is_scored and self._is_ratio(estimated, intercept, stated, name, confidence)
        for row in rows:
            if row.is_reference and not row.printed.is_null(is_ratio):
                raise InputError(
                    f"The term {listing([row.term])} is marked as a reference level, but has an "
                    "estimate. Correct one."
                )
        by_term = self._by_term(estimated, is_ratio, confidence)
        if self._coding(rows) == "effect":
            from_effect_coding(rows, by_term)
        arguments |= {"kind": "logistic" if kind == POINTS else kind, "slope": slope}
        has_means = not all(map(math.isnan, by_term["mean"].values()))
        arguments |= read_baseline(baseline, has_means)
        model = Model(name=name or None, points=is_points, **by_term, **arguments)
        return model._changed(_under={row.term: row.under for row in estimated if row.under})

    def _value(self, rows: list[Row], role: str) -> float | None:
        values = (self.reader.number(row.cells.get(role, ""), role).value for row in rows)
        return _only([value for value in values if not math.isnan(value)], role)

    def _study(self, rows: list[Row]) -> dict[str, Any]:
        study: dict[str, Any] = {key: _single(rows, key) for key in TARGET if key != "event"}
        events = {row.cells.get("event", "") for row in rows} - {*EMPTY}
        counts_events = not self.reader.is_exported and any(
            re.match(r"[0-9]{2}|[3-9]", e) for e in events
        )
        study["event"] = None if counts_events else _single(rows, "event")
        if match := re.fullmatch(r"Dependent: (.+)", self.headers.get("term", "")):
            study["outcome"] = match[1]
        study |= {key: self._value(rows, key) for key in ("auc", "n_nonevents")}
        n, study["n_events"] = (self._count(rows, key) for key in ("n", "n_events"))
        if n and study["n_events"] and not study["n_nonevents"]:
            study["n_nonevents"] = n - study["n_events"]
        return {key: value for key, value in study.items() if value is not None}

    def _count(self, rows: list[Row], role: str) -> float | None:
        """A count of the whole study. Journals also print one for each level, which is not it."""
        cells = {row.cells.get(role, "") for row in rows} - {*EMPTY}
        is_by_row = len(cells) > 1 or any(re.search(r"[(/]", cell) for cell in cells)
        return None if is_by_row and self.headers[role] != "n_events" else self._value(rows, role)

    def _kind(
        self, rows: list[Row], scale: str | None, has_intercept: bool, has_baseline: bool
    ) -> str:
        """A Cox model's table is like a logistic one with no intercept."""
        text = self.options.kind or _single(rows, "kind") or ""
        if self.layout.names_subhazards or _FINE_GRAY.fullmatch(text):
            return "fine_gray"
        is_coxph = self.layout.key("ratio") == "expcoef" and not (has_intercept or text or scale)
        if self.layout.names_hazards or scale in (LOG_HAZARD, HAZARD_RATIO) or is_coxph:
            return "cox"
        if _COX.fullmatch(text) or (has_baseline and not (text or scale or self.layout.names_odds)):
            return "cox"
        if OTHER_MODELS.search(text):
            raise other_model(f"Its kind is {text!r}")
        if text.casefold() in ("score", POINTS):
            return POINTS
        if text and not re.search(r"logi[st]|binomial|glm|lrm", text, re.I):
            raise InputError(f"kind must be 'logistic', 'cox' or 'points', not {listing([text])}.")
        if text or scale or self.layout.names_odds:
            return "logistic"
        has_test = not self.headers.keys().isdisjoint(("statistic", "wald"))
        if not has_intercept and has_test and self.headers.keys() >= {"se", "p"}:
            raise InputError(
                "It has no intercept, as a program's table of a Cox model has none. Put "
                "'#kind=cox' or '#kind=logistic' after the file's name."
            )
        if self.layout.key("statistic") in ("t", "tvalue"):
            raise InputError(
                "It has t tests, as a linear model has. If it is a logistic model, such as one "
                "from svyglm, put '#kind=logistic' after the file's name."
            )
        return "logistic"

    def _is_ratio(
        self, rows: list[Row], intercept: Row | None, stated: str | None, name: str, level: float
    ) -> bool:
        if len(self.reader.estimates) > 1 and any(row.printed.ratio for row in rows):
            return False
        is_ratio = stated in (ODDS_RATIO, HAZARD_RATIO) if stated else self.role == "ratio"
        if self.options.scale:
            return is_ratio
        slopes = [row.printed for row in rows if row is not intercept and not row.is_reference]
        proved = scales.proved_scale(slopes, level)
        header = self.headers[self.role]
        if stated or self.role == "ratio" or self.layout.names_log:
            if proved == ODDS_RATIO and not is_ratio:
                raise scales.contradicted(header, "ratios")
            if proved == LOG_ODDS and is_ratio and scales.tests_show_logs(slopes, level):
                raise scales.contradicted(header, "logs")
            return is_ratio
        if proved:
            return proved == ODDS_RATIO
        self._require_log_odds(
            slopes, intercept.printed.estimate.value if intercept else None, name
        )
        return False

    def _require_log_odds(self, slopes: list[Printed], intercept: float | None, name: str) -> None:
        """Positive numbers that nothing proves are refused if they may well be odds ratios, and
        read with a warning if that is only possible."""
        values = [numbers.estimate.value for numbers in slopes if numbers.estimate]
        what = f"The numbers in the column {self.headers[self.role]!r}"
        has_guide = self.has_log_odds and not scales.gather_at_one(values)
        is_beside_log = intercept is not None and intercept <= 0
        if is_beside_log:
            is_likely = not scales.look_like_ratios(values)
        else:
            is_likely = scales.can_only_be_log_odds(values, intercept, self.role == "coefficient")
        if not (has_guide or is_likely) or scales.lean_to_ratios(slopes):
            raise scales.unknown_scale(what)
        if is_beside_log and not has_guide and scales.could_be_ratios(values):
            scales.warn_of_scale(what + f" of {listing([name])}" * bool(name))

    def _by_term(self, rows: list[Row], is_ratio: bool, confidence: float) -> dict[str, Any]:
        by_term: dict[str, dict[str, float]] = {key: {} for key in ("coef", *TERM_SUMMARIES)}
        for row in rows:
            if not row.term or row.term in by_term["coef"]:
                problem = f"repeats the term {listing([row.term])}" if row.term else "has no term"
                raise InputError(
                    f"Row {row.number} under the header {problem}. Give each term one row, and "
                    "tell several models apart in a column 'model'."
                )
            numbers = row.printed
            numbers.term = row.term
            if row.is_reference:
                # A row such as smokenever cannot be split into a column and a level without the
                # data, so it stays a term, with the coefficient 0.
                b, se = 0.0, math.nan
            elif numbers.is_empty:
                raise InputError(
                    f"The term {listing([row.term])} has no estimate. Give one, or 'ref' if it is "
                    "a reference level, or delete the row."
                )
            elif is_intercept(row.term):
                b, se = numbers.intercept(is_ratio, confidence), math.nan
            else:
                b, se = numbers.coefficient_and_se(is_ratio, confidence)
            for key, value in (self._summaries(row) | {"coef": b, "se": se}).items():
                by_term[key][row.term] = value
        return by_term

    def _summaries(self, row: Row) -> dict[str, float]:
        cells = {key: row.cells.get(key, "") for key in TERM_SUMMARIES if key != "se"}
        if not is_blank(both := row.cells.get("meansd", "")):
            cells["mean"], cells["sd"], _ = split_estimate(both, "SE")
        return {key: self.reader.number(cell, key).value for key, cell in cells.items() if cell}

    def _coding(self, rows: list[Row]) -> str | None:
        """SAS codes categories as effects by default, and its table does not show it."""
        header = self.headers.get("level")
        if self.options.coding or header is None or self.role == "ratio":
            return self.options.coding
        is_sas = is_unnamed(header) or self.layout.key("level") == "classval0"
        is_sas |= self.layout.key("p") in ("prchisq", "probchisq") and header != "Level1"
        unproved = {row.level[0] for row in rows if row.level} - stated_levels(rows).keys()
        if is_sas and unproved:
            raise InputError(
                f"The levels of {listing(sorted(unproved))} are laid out as by SAS, which codes "
                "them as effects (1 and −1) unless PARAM=REF is given. Put '#coding=effect' or "
                "'#coding=reference' after the file's name. Check too that SAS modelled the "
                "event: by default it models the lower value."
            )
        return None


def _single(rows: list[Row], role: str) -> Any:
    return _only([cell for row in rows if (cell := row.cells.get(role, "")) not in EMPTY], role)


def _only(values: list[Any], what: str) -> Any:
    if len(distinct := list(dict.fromkeys(values))) > 1:
        raise InputError(f"{what} has one value for a model, not {listing(distinct)}.")
    return distinct[0] if distinct else None
