"""Reading tables of models: long, with a row per term, or wide, with a row per model."""

import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import pandas as pd

from pybridge.core.errors import InputError, PybridgeWarning, listing
from pybridge.core.files import PathLike
from pybridge.core.model import PER_STUDY, PER_TERM, Model
from pybridge.core.model_checks import check_count, is_intercept
from pybridge.core.modelset import check_number_of_models
from pybridge.core.options import one_of
from pybridge.core.terms.parser import check_limits, level_term, parse
from pybridge.io.data import parse_numbers, read_cells
from pybridge.io.model_estimates import Printed, holds_ratios, split_estimate, split_interval
from pybridge.io.model_headers import roles

LOG_ODDS, ODDS_RATIO = "log odds", "odds ratio"
_CONSTANT = ("const", "constant", "(constant)", "_cons")
_REFERENCE = re.compile(r"(?:[01](?:[.,]0+)?)? ?[(\[]?(?:ref|referent|reference)\.?[)\]]?", re.I)
_DASH = re.compile(r"[-–—−]")
_ESTIMATES = ("coefficient", "estimate", "ratio")


def read_model_table(path: PathLike) -> list[Model]:
    cells = read_cells(path)
    if cells.empty:
        raise InputError("It holds no models: there is no row under the header.")
    if any(is_intercept(header) for header in cells.columns):
        return _read_wide(cells)
    return _LongTable(cells).models()


def _numbers(cells: list[str], decimal: str, header: str) -> list[float]:
    """Typesetters put a dash for an empty cell, an en dash for a minus and stars after numbers."""
    if not any(cells):
        return [math.nan] * len(cells)
    plain = ["" if _DASH.fullmatch(c) else re.sub(r"^[-–−] ?", "-", c.rstrip("*")) for c in cells]
    return parse_numbers(plain, decimal, f"The column {header!r}").tolist()


def _read_wide(cells: pd.DataFrame) -> list[Model]:
    check_number_of_models(len(cells))
    check_count(len(cells.columns) - 1)
    headers = list(cells.columns)
    # Whatever stands before the intercept, or holds no number, is not a term.
    first = next(j for j, header in enumerate(headers) if is_intercept(header))
    labels = [h for h in headers[:first] if h.casefold() in ("", "model", "name", "study")]
    labels += [h for h in headers[first:] if h.casefold() in ("model", "name")]
    studies = [header for header in headers if header in PER_STUDY]
    numeric = [header for header in headers if header not in labels]
    flat = cells[numeric].to_numpy().ravel().tolist()
    try:
        values = _numbers(flat, cells.attrs["decimal"], "")
    except InputError:
        for header in numeric:  # Slower, but it names the column.
            _numbers(cells[header].tolist(), cells.attrs["decimal"], header)
        raise
    names = cells[labels[-1]].tolist() if labels else [""] * len(cells)
    models = []
    for k, name in enumerate(names):
        row = zip(numeric, values[k * len(numeric) : (k + 1) * len(numeric)], strict=True)
        coef: dict[str, Any] = {header: b for header, b in row if not math.isnan(b)}
        more = {key: coef.pop(key, None) for key in studies}
        is_row_number = labels == [""] and name.isdigit()
        models.append(Model(coef, name=None if is_row_number else name or None, **more))
    return models


class _LongTable:
    def __init__(self, cells: pd.DataFrame) -> None:
        self.cells = cells
        self.headers, self.confidence = roles(cells.columns)
        if "" in cells.columns and not self.headers.keys() & {"term", "variable"}:
            self.headers["term"] = ""  # R's row names.
        if not self.headers.keys() & {"term", "variable"} or not self.headers.keys() & {
            *_ESTIMATES
        }:
            raise InputError(
                "A table of models needs the columns 'term' and 'coefficient' (or 'estimate', or "
                "'odds_ratio'), or else a row for each model with the column 'Intercept'. It has "
                f"{listing(cells.columns)}."
            )

    def text(self, role: str) -> list[str]:
        if role not in self.headers:
            return [""] * len(self.cells)
        return ["" if c == "NA" and role != "level" else c for c in self.cells[self.headers[role]]]

    def numbers(self, role: str, cells: list[str] | None = None) -> list[float]:
        header = self.headers.get(role, role)
        return _numbers(cells or self.text(role), self.cells.attrs["decimal"], header)

    def models(self) -> list[Model]:
        groups: dict[str, list[int]] = {}
        for i, name in enumerate(_filled_down(self.text("model"))):
            groups.setdefault(name, []).append(i)
        check_number_of_models(len(groups))
        check_count(max(map(len, groups.values())) - 1)
        rows = list(self._rows())
        return [self._model(name, [rows[i] for i in numbers]) for name, numbers in groups.items()]

    def _rows(self) -> Iterator[dict[str, Any]]:
        """Each row's numbers by role, with its "term", "variable", "level" and "is_reference"."""
        flags = [flag.casefold() in ("true", "yes", "1") for flag in self.text("reference")]
        columns: dict[str, list[Any]] = {}
        intervals = self.text("interval")
        for role in _ESTIMATES:
            marks = [bool(_REFERENCE.fullmatch(cell)) for cell in self.text(role)]
            flags = [a or b for a, b in zip(flags, marks, strict=True)]
            parts = [
                split_estimate("" if f else c) for c, f in zip(self.text(role), flags, strict=True)
            ]
            columns[role] = self.numbers(role, [number for number, _ in parts])
            intervals = [
                inside or apart for (_, inside), apart in zip(parts, intervals, strict=True)
            ]
        ends = [split_interval(cell, f"Row {i}") for i, cell in enumerate(intervals, 1)]
        for side, role in enumerate(("lower", "upper")):
            cells = [pair[side] or cell for pair, cell in zip(ends, self.text(role), strict=True)]
            columns[role] = self.numbers(role, cells)
        columns |= {role: self.numbers(role) for role in ("statistic", *PER_TERM, *PER_STUDY)}
        columns |= {"is_reference": flags, "scale": self.text("scale"), "level": self.text("level")}
        variables = self.text("variable" if "variable" in self.headers else "term")
        columns["variable"] = _filled_down(variables)
        has_terms = self.headers.keys() >= {"term", "variable"}
        for i, term in enumerate(self.text("term") if has_terms else variables):
            row = {role: values[i] for role, values in columns.items()}
            if row["level"] == "NA" and not variables[i] and term:
                row["level"] = ""
            if row["level"] and not (has_terms and term):
                term = level_term(row["variable"], row["level"])
            term = "(Intercept)" if term.casefold() in _CONSTANT else term or variables[i]
            check_limits(term)
            yield row | {"term": term, "number": i + 1}

    def _model(self, name: str, rows: list[dict[str, Any]]) -> Model:
        try:
            return Model(name=name or None, **self._arguments(rows))
        except InputError as error:
            raise InputError(f"Model {listing([name])}: {error}" if name else error) from None

    def _arguments(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        printed = [Printed(*(row[field.name] for field in fields(Printed))) for row in rows]
        scale = _single([row["scale"].casefold() for row in rows if row["scale"]], "scale")
        if scale is None:
            is_ratio = holds_ratios(printed, self.headers.get("estimate", ""))
        else:
            is_ratio = one_of("scale", scale, (LOG_ODDS, ODDS_RATIO)) == ODDS_RATIO
        by_term: dict[str, dict[str, float]] = {key: {} for key in ("coef", *PER_TERM)}
        levels: dict[str, list[str]] = {}
        for row, numbers in zip(rows, printed, strict=True):
            term, level = row["term"], _level_of(row)
            if level:
                levels.setdefault(level[0], []).append(level[1])
            if numbers.is_empty and (level or not term or is_intercept(term)):
                row["is_reference"] = bool(level)
                continue
            if not term or term in by_term["coef"]:
                problem = f"repeats the term {listing([term])}" if term else "has no term"
                raise InputError(
                    f"Row {row['number']} under the header {problem}. Give each term one row, and "
                    "tell several models apart in a column 'model'."
                )
            if numbers.is_empty and not row["is_reference"]:
                raise InputError(
                    f"The term {listing([term])} has no estimate. Give one, or 'ref' if it is a "
                    "reference level, or delete the row."
                )
            # smokenever cannot be split without the data, so it stays, with the coefficient 0.
            b, se = (
                (0.0, math.nan) if numbers.is_empty else numbers.settle(is_ratio, self.confidence)
            )
            if math.isnan(se) and not math.isnan(numbers.se) and not numbers.is_empty:
                warnings.warn(
                    "A standard error beside an odds ratio was left out, as it could be that of "
                    "the ratio or of its log. Give the interval in its place.",
                    PybridgeWarning,
                    stacklevel=2,
                )
            for key, values in by_term.items():
                values[term] = {"coef": b, "se": se}.get(key, row.get(key))
        # A category's levels are complete only if a row gives one of them no coefficient.
        closed = {
            level[0]
            for row in rows
            if (level := _level_of(row))
            and (row["is_reference"] or by_term["coef"].get(row["term"]) == 0)
        }
        studies = {k: _single([r[k] for r in rows if not math.isnan(r[k])], k) for k in PER_STUDY}
        return by_term | studies | {"levels": {v: levels[v] for v in levels if v in closed}}


def _level_of(row: dict[str, Any]) -> tuple[str, str] | None:
    if row["level"]:
        return row["variable"], row["level"]
    node = parse(row["term"])
    return node.value if not isinstance(node, str) and node.op in ("level", "equals") else None


def _filled_down(cells: list[str]) -> list[str]:
    """Printed tables name a model or a variable only in its first row."""
    last = ""
    return [last := cell or last for cell in cells]


def _single(values: list[Any], what: str) -> Any:
    if len(distinct := list(dict.fromkeys(values))) > 1:
        raise InputError(f"{what} has one value for a model, not {listing(distinct)}.")
    return distinct[0] if distinct else None
