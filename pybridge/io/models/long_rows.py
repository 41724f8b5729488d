"""The rows of a long table: each one's term and numbers, read from its cells."""

import math
import re
from collections.abc import Iterator

from pybridge.core.errors import InputError, listing
from pybridge.core.levels import TRUTH
from pybridge.io.models import printed_cells as printed
from pybridge.io.models import printed_terms as terms
from pybridge.io.models.baseline_rows import is_baseline
from pybridge.io.models.headers import EMPTY, ESTIMATES, Columns, Layout
from pybridge.io.models.printed_cells import Number
from pybridge.io.models.printed_estimates import Printed
from pybridge.io.models.printed_terms import Row
from pybridge.model.terms.parser import check_limits, level_term

_SUMMARY_LEVEL = re.compile(r"(mean|median) \((sd|iqr)\)|continuous|[-–—]", re.I)
_CITATION = re.compile(r"\b(19|20)[0-9]{2}\b|et al|doi|http|^\[[0-9]+\]$")


class RowReader:
    def __init__(self, columns: Columns, layout: Layout, decimal: str, is_stated: bool) -> None:
        self.columns, self.layout, self.headers = columns, layout, layout.headers
        self.estimates = [role for role in ESTIMATES if role in self.headers]
        if len(self.estimates) > 1 and "points" in self.estimates:
            self.estimates.remove("points")  # They are the coefficients, rounded.
        if self.estimates[:2] == ["coefficient", "estimate"]:
            both = listing(self.headers[role] for role in self.estimates[:2])
            raise InputError(f"The columns {both} both give the estimate. Keep one.")
        cells = (cell for role in self.estimates for cell in columns[self.headers[role]])
        self.decimal = decimal if is_stated else printed.decimal_mark(cells, decimal)
        # Terms that pybridge wrote are not labels, and stay exactly as they are.
        self.is_exported = {"model", "term", "estimate", "scale"} <= columns.keys()
        # The label and number of each row that is a part of a baseline, which `rows` sets aside.
        self.baseline: dict[int, tuple[str, float]] = {}

    def number(self, cell: str, role: str) -> Number:
        read = printed.read_bound if role in ("lower", "upper", "p") else printed.read_number
        return read(cell, self.decimal, self.headers.get(role, role))

    def rows(self) -> Iterator[Row]:
        variable = ""
        for i, texts in enumerate(zip(*map(self.columns.get, self.headers.values()), strict=True)):
            cells = dict(zip(self.headers, texts, strict=True))
            if "lower" in cells.get("lower", "").casefold():  # SPSS's second row of headers.
                continue
            if is_baseline(label := cells.get("term") or cells.get("variable", "")):
                role = next((role for role in self.estimates if cells[role]), self.estimates[0])
                self.baseline[i] = (label, self.number(cells[role], role).value)
                continue
            own = cells.get("variable", cells.get("term", ""))
            variable = own or variable
            term = cells.get("term", "") if "variable" in cells else ""
            check_limits(term + variable + cells.get("level", ""))
            row = self._numbers(i + 1, term or own, cells)
            level = cells.get("level", "")
            # R writes NA for an empty cell.
            is_absent = level == "NA" and term != level_term(variable, level)
            if level and not is_absent and (term or not _SUMMARY_LEVEL.fullmatch(level)):
                if term:
                    row.level = (variable, level)
                else:
                    row.set_level(variable, level)
            elif not self.is_exported:
                terms.read_label(row)
            self._read_reference(row, cells.get("reference", ""))
            if cells.get("unit", "") not in EMPTY and not printed.is_blank(cells["unit"]):
                terms.apply_unit(row, cells["unit"], self.headers["unit"])
            yield row

    def _numbers(self, position: int, term: str, cells: dict[str, str]) -> Row:
        found: dict[str, Number] = {}
        se, interval = cells.get("se", ""), cells.get("interval", "")
        texts = [cells[role] for role in self.estimates]
        is_reference = any(map(printed.is_reference_mark, (*texts, se, interval)))
        is_omitted = any(re.search(r"\((omitted|empty)\)", text) for text in (*texts, se))
        if is_omitted or printed.is_reference_mark(se):
            se = ""
        for role, text in zip(self.estimates, texts, strict=True):
            if is_omitted or printed.is_reference_mark(text):
                continue
            text, own_se, own_interval = printed.split_estimate(text, self.headers[role])
            se, interval = own_se or se, own_interval or interval
            found[role] = self.number(text, role)
        lower, upper = printed.split_interval(interval, self._interval_header())
        z = self.number(cells.get("statistic", ""), "statistic")
        if not z and (wald := self.number(cells.get("wald", ""), "wald")).value >= 0:
            z = Number(
                math.sqrt(wald.value), math.sqrt(wald.ends[1]) - math.sqrt(max(wald.ends[0], 0))
            )
        error = self.number(se.strip("()"), "se")
        if not se and (variance := self.number(cells.get("variance", ""), "variance")).value >= 0:
            error = Number(math.sqrt(variance.value))
        numbers = Printed(
            term,
            found.get(self.estimates[0], Number()),
            found.get("ratio", Number()) if len(self.estimates) > 1 else Number(),
            error,
            z,
            self._p_value(cells.get("p", "")),
            self.number(lower or cells.get("lower", ""), "lower"),
            self.number(upper or cells.get("upper", ""), "upper"),
        )
        blank = "dash" if any(map(printed.DASH.fullmatch, texts)) else "NA" if "NA" in texts else ""
        blank = "omitted" if is_omitted else blank
        return Row(position, term, numbers, blank, is_reference=is_reference, cells=cells)

    def _interval_header(self) -> str:
        return self.headers.get("interval", self.headers[self.estimates[-1]])

    def _p_value(self, cell: str) -> Number:
        """A p value only helps to prove the scale, so one printed in another way is passed over."""
        try:
            return self.number(cell, "p")
        except InputError:
            return Number()

    def _read_reference(self, row: Row, cell: str) -> None:
        """The column `reference` marks the reference row, names its level, or cites the study."""
        if printed.is_blank(cell) or _CITATION.search(cell):
            return
        row.level = row.level or terms.named_level(row.term)
        flag = TRUTH.get(cell.casefold(), 1.0 if cell.casefold() in ("y", "x", "ref") else None)
        is_null = row.printed.is_null(True) or row.printed.is_null(False)
        is_opposite = (
            row.level and flag is not None and TRUTH.get(row.level[1].casefold()) == 1 - flag
        )
        if flag and is_null and not row.printed.is_tested:
            row.is_reference = True
        elif row.level and (flag is None or (flag and is_opposite)):
            row.versus = cell
        elif flag is None and re.fullmatch(r"[^\W\d]\w*", cell) and self._is_dummy(row.term, cell):
            return
        elif flag != 0 and cell.casefold() != "n":
            raise InputError(
                f"The term {listing([row.term])} has the estimate {row.printed.estimate.value:g}, "
                f"and {listing([cell])} in the column {self.headers['reference']!r}. A reference "
                "level has no estimate. Name the level that the estimate is for, as in ecg[no], "
                f"or put '#ignore={self.headers['reference']}' after the file's name."
            )

    @staticmethod
    def _is_dummy(term: str, reference: str) -> bool:
        """Whether the term names its own level, as sexmale and smoke_ex do, and sex does not."""
        is_run_together = re.search(r"male$|[^\W_][_.]\w|[a-z][A-Z]", term)
        return bool(is_run_together) and reference.casefold() not in re.split(
            r"[_.]", term.casefold()
        )
