"""What every result has: tables, a summary in words, figures, and a record of what made it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar, cast, dataclass_transform

import pandas as pd

from pybridge.core import disclosure
from pybridge.core.encoding import printable
from pybridge.core.export import FigureFormat, write_figures, write_tables
from pybridge.core.files import PathLike
from pybridge.core.formatting import to_builtins
from pybridge.core.provenance import Provenance
from pybridge.core.report_page import notebook_html, write_page
from pybridge.core.rows import Rows
from pybridge.core.screen import MAX_LINES, height, one_screen, whole_text
from pybridge.core.terminal import for_terminal
from pybridge.core.types import Backend
from pybridge.core.wording import readable


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """The base of all results, which print one screen, and show as tables in a notebook.

    Attributes
    ----------
    provenance : Provenance
        The backend and the versions of the packages that computed the result.
    rows : Rows or None
        How many rows were given and used, and how many values each column lacked.
    seed : int or None
        The seed, if anything was drawn at random.
    notes : tuple of str
        Remarks on the data or the fit.
    warnings : tuple of str
        The message of each warning that was raised while the result was computed.

    Notes
    -----
    Every subclass becomes a frozen dataclass. Reports and JSON show the `headline`,
    `tables`, `figures`, `details`, notes and warnings of `shareable()`; none of these calls a
    backend. A subclass that can describe a few patients overrides `_without_small_cells`. One
    with a `model` field gets its equation shown and saved.

    Examples
    --------
    >>> import pybridge as pb
    >>> result = pb.roc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6])
    >>> isinstance(result, pb.Result), result.backend, result.rows.used
    (True, 'python', 6)
    """

    provenance: Provenance
    rows: Rows | None = None
    seed: int | None = None
    notes: tuple[str, ...] = field(default=())
    warnings: tuple[str, ...] = field(default=())

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)

    @property
    @abstractmethod
    def title(self) -> str:
        """A few words that name the analysis."""

    @property
    @abstractmethod
    def key(self) -> str:
        """The method's name in the table of tolerances, such as "aggregate.pca"."""

    @abstractmethod
    def headline(self) -> str:
        """State the finding.

        Returns
        -------
        str
            A sentence or two of plain words.
        """

    @abstractmethod
    def tidy(self) -> pd.DataFrame:
        """Give the main table.

        Returns
        -------
        DataFrame
            A table with stable columns.
        """

    @abstractmethod
    def quantities(self) -> dict[str, Any]:
        """Give what the backends must agree on.

        Returns
        -------
        dict
            Numbers or labels, by their names in the table of tolerances.
        """

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables to show.

        Returns
        -------
        dict of DataFrame
            The tables, by caption.
        """
        return {"Estimates": self.tidy()}

    def paper_tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables as a report shows them, with cells such as "0.71 (0.68 to 0.74)".

        Returns
        -------
        dict of DataFrame
            The tables, by caption.
        """
        level = self._level
        tables = {caption: readable(table, level) for caption, table in self.tables().items()}
        if self.rows and self.rows.dropped:
            tables["Flow of rows"] = self.rows.flow()
        return tables

    def methods_paragraph(self) -> str:
        """Say what was done, for the methods section of a paper.

        Returns
        -------
        str
            A paragraph; empty if the analysis has none.
        """
        return ""

    @property
    def _levels(self) -> dict[str, list[str]]:
        """The levels of the data's categories that may be named."""
        return {}

    @property
    def _level(self) -> float:
        """That of the intervals in the tables."""
        return getattr(self, "level", 0.95)

    @property
    def _leading_tables(self) -> int:
        """How many tables of a report come before its figures."""
        return 1

    def figures(self) -> dict[str, Callable[..., Any]]:
        """Give the figures of a report.

        Returns
        -------
        dict of callable
            By caption, a function without arguments that draws the figure.
        """
        return {}

    def details(self) -> dict[str, Any]:
        """Give further entries for `to_dict`.

        Returns
        -------
        dict
            Settings, and single values that no table holds.
        """
        return {}

    def shareable(self) -> "Result":
        """Apply the rule for small cells, as `to_dict`, `report` and `--out` do.

        Returns
        -------
        Result
            The result, with whatever describes fewer than five patients pooled or left out.
        """
        if not disclosure.is_small(self._n_patients()):
            return self._without_small_cells()
        return Withheld(provenance=self.provenance, seed=self.seed, rows=self.rows,
                        warnings=self.warnings, analysis=self.key)  # fmt: skip

    def _n_patients(self) -> float:
        """How many patients the whole result describes; 0 if its rows are not patients."""
        return self.rows.used if self.rows else 0

    def _without_small_cells(self) -> Self:
        """A copy in which small groups are pooled, with a note that says so."""
        return self

    @property
    def backend(self) -> Backend:
        """The backend that computed the result: "python" or "r"."""
        return cast(Backend, self.provenance.backend)

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the packages that computed the result."""
        return self.provenance.versions

    def footnotes(self) -> list[str]:
        """Give the lines that follow the tables.

        Returns
        -------
        list of str
            The warnings, the notes, the rows used, the seed and the backend.
        """
        seed = None if self.seed is None else f"Seed: {self.seed}."
        lines = (*self.notes, self.rows, seed, self.provenance)
        return [f"Warning: {text}" for text in self.warnings] + [str(x) for x in lines if x]

    def summary(self) -> str:
        """Give the result as text.

        Returns
        -------
        str
            The headline, the tables and the footnotes.
        """
        return whole_text(f"{self.title}\n{self.headline()}", self.tables(), self.footnotes())

    def brief(self) -> str:
        """Give one screen of text, as printing and the command line do.

        Returns
        -------
        str
            The `summary` if it fits. Otherwise the finding, the first tables and the footnotes.
        """
        whole = self.summary()
        return whole if height(whole) <= MAX_LINES else self._screen(self.paper_tables())

    def _screen(self, tables: dict[str, pd.DataFrame]) -> str:
        return one_screen(f"{self.title}\n{self.headline()}", tables, self.footnotes())

    def to_dict(self) -> dict[str, Any]:
        """Give what `--json` prints.

        Returns
        -------
        dict
            Builtins that are valid JSON; an undefined number is None.
        """
        shown = self.shareable()
        model = getattr(shown, "model", None)
        return to_builtins(
            {"analysis": shown.key, "headline": shown.headline()}
            | shown.details()
            | ({"model": model.to_dict()} if model is not None else {})
            | {"tables": shown.tables(), "notes": shown.notes, "warnings": shown.warnings}
            | {"seed": self.seed}
            | {"rows": shown.rows and asdict(shown.rows) | {"dropped": shown.rows.dropped}}
            | {"backend": self.backend, "versions": self.versions}
        )

    def report(self, path: PathLike) -> Path:
        """Write the result, its figures and its provenance as one offline HTML file.

        Parameters
        ----------
        path : str or Path
            The file to write, whose name ends in .html.

        Returns
        -------
        Path
            The file that was written.
        """
        return write_page(self._for_report(), path)

    def _for_report(self) -> "Result":
        """What the page and the workbook show. A subclass may add what is slow to compute."""
        return self.shareable()

    def save_figures(self, folder: PathLike, format: FigureFormat = "svg") -> list[Path]:
        """Write each figure of the report as a file, under the rule for small cells.

        Parameters
        ----------
        folder : str or Path
            Where to write; it is created if need be. Files such as figure-1-calibration.svg are
            replaced.
        format : {"svg", "pdf", "png"}
            The kind of file.

        Returns
        -------
        list of Path
            The files that were written: none if the result has no figure.
        """
        return write_figures(self.shareable(), folder, format)

    def save_tables(self, path: PathLike) -> Path:
        """Write the tables of the report as an Excel workbook, under the rule for small cells.

        Parameters
        ----------
        path : str or Path
            The file to write, whose name ends in .xlsx. Further sheets have the unrounded numbers.

        Returns
        -------
        Path
            The file that was written.
        """
        return write_tables(self._for_report(), path)

    def __repr__(self) -> str:
        return for_terminal(printable(self.brief()))

    def _repr_html_(self) -> str:
        return notebook_html(self)


class Withheld(Result):
    """What may be shared of an analysis of very few patients: only that it was made."""

    analysis: str

    @property
    def title(self) -> str:
        return "Too few patients to report"

    @property
    def key(self) -> str:
        return self.analysis

    def headline(self) -> str:
        return f"{disclosure.REASON}, and this analysis has fewer. Print the result to see it."

    def tidy(self) -> pd.DataFrame:
        return pd.DataFrame()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def quantities(self) -> dict[str, Any]:
        return {}


AnyResult = TypeVar("AnyResult", bound=Result)


def with_warnings(result: AnyResult, messages: Iterable[str]) -> AnyResult:
    """The result with these warnings too, each given once and not repeated as a note."""
    warnings = tuple(dict.fromkeys([*messages, *result.warnings]))
    if warnings == result.warnings:
        return result
    notes = tuple(note for note in result.notes if note not in warnings)
    return replace(result, warnings=warnings, notes=notes)
