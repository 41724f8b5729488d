"""Predictions for every row, and summaries of them that hold no row."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.core import disclosure, plotting
from pybridge.core.errors import counted
from pybridge.core.formatting import show, to_builtins
from pybridge.core.plotting import Axes
from pybridge.core.result import Result
from pybridge.core.tables import as_frame, vectors
from pybridge.core.types import Data, Floats
from pybridge.model.model import Model
from pybridge.model.withheld_levels import with_shared_models
from pybridge.stats.link import logit

FIRST_ROWS = 10
N_BINS = 30
_SPREAD = {"p5": 5, "p25": 25, "median": 50, "p75": 75, "p95": 95}


class Predictions(Result):
    """The predictions of one or more models for every row, from `predict`.

    Attributes
    ----------
    models : tuple of Model
        The models that were applied.
    values : dict of str to ndarray
        A column for each model: "risk" or "score", with the model's name if there are several.
    index : Index
        The index of the data.
    horizon : float or None
        The time of survival models' risks.

    Examples
    --------
    >>> import pybridge as pb
    >>> data = {"id": ["007"], "age": [50]}
    >>> pb.predict(pb.Model({"age": 0.04}, -2.0), data).beside(data)
        id  age  risk
    0  007   50   0.5
    """

    models: tuple[Model, ...]
    values: dict[str, Floats]
    index: pd.Index
    horizon: float | None = None
    _is_shared: bool = False

    title = "Predictions"
    key = "predict"

    def headline(self) -> str:
        kinds = " and ".join(sorted({f"{_kind(name)}s" for name in self.values})).capitalize()
        source = (
            repr(self.models[0].name) if len(self.models) == 1 else f"{len(self.models)} models"
        )
        when = "" if self.horizon is None else f" by time {self.horizon:g}"
        text = f"{kinds}{when} from {source} for {counted(len(self.index), 'row')}."
        if self.rows and self.rows.dropped:
            text += " A row that lacks a value which a model needs keeps its place, left empty."
        return text

    def tidy(self) -> pd.DataFrame:
        """The predictions as a table.

        Returns
        -------
        DataFrame
            A row for each row of the data, with its index, and a column for each model.
        """
        return pd.DataFrame(self.values, index=self.index)

    def beside(self, data: Data) -> pd.DataFrame:
        """Put the predictions after the columns of the data.

        Parameters
        ----------
        data : DataFrame or mapping of columns
            The rows that were predicted, in the same order.

        Returns
        -------
        DataFrame
            A copy with the further columns. A name that is in use gets a number, as in risk_2.
        """
        frame, predictions = as_frame(data), self.tidy()
        vectors({"the predictions": predictions, "data": frame})
        taken = {str(name).strip().casefold() for name in frame.columns}
        added = {}
        for name, values in self.values.items():
            free, number = name, 1
            while free.casefold() in taken:
                number += 1
                free = f"{name}_{number}"
            taken.add(free.casefold())
            added[free] = values
        return frame.assign(**added)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Distribution of the predictions": self._distribution()}

    def _distribution(self) -> pd.DataFrame:
        rows = []
        for model, (name, values) in zip(self.models, self.values.items(), strict=True):
            known = values[~np.isnan(values)]
            row = {"model": model.name, "gives": _kind(name), "rows": len(known)}
            spread = [np.nan] * (len(_SPREAD) + 1)
            if len(known) >= (disclosure.MIN_CELL_SIZE if self._is_shared else 1):
                points = np.percentile(known, list(_SPREAD.values()))
                if self._is_shared:
                    points = disclosure.without_extremes(points, known)
                spread = [known.mean(), *points]
            rows.append(row | dict(zip(["mean", *_SPREAD], spread, strict=True)))
        return pd.DataFrame(rows)

    def quantities(self) -> dict[str, Any]:
        return {"predictions": np.column_stack(list(self.values.values()))}

    def figures(self) -> dict[str, Callable[..., Any]]:
        has_bars = self._histograms()[1]
        return {"Distribution of the predictions": self.plot} if has_bars else {}

    def _n_patients(self) -> float:
        return 0  # Each model's summary is judged by the rows which that model could score.

    def _without_small_cells(self) -> Self:
        shared = with_shared_models(replace(self, _is_shared=True))
        if shared._distribution().equals(self._distribution()):
            return shared
        note = f"{disclosure.REASON}, so some summaries of the predictions are left blank."
        return replace(shared, notes=(note, *self.notes))

    def summary(self) -> str:
        """The result as text.

        Returns
        -------
        str
            The distribution of the predictions, and those of the first rows, which reports omit.
        """
        rows = pd.RangeIndex(1, len(self.index) + 1, name="row")
        first = show(pd.DataFrame(self.values, index=rows), most=FIRST_ROWS)
        above, _, footnotes = super().summary().rpartition("\n\n")
        return f"{above}\n\nBy row\n{first}\n\n{footnotes}"

    def to_dict(self) -> dict[str, Any]:
        """The result as builtins that are valid JSON.

        Returns
        -------
        dict
            The summaries, and every prediction in row order, but no column of the data.
        """
        return super().to_dict() | {"predictions": to_builtins(self.values)}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a histogram for each model. If any gives scores, risks are shown as log odds.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; by default, a new figure.

        Returns
        -------
        matplotlib Axes
            The axes that were drawn on.
        """
        ax = plotting.axes(ax)
        label, histograms = self._histograms()
        for number, (heights, edges) in histograms.items():
            colour, name = plotting.colour(number), plotting.plain(self.models[number].name)
            ax.stairs(heights, edges, color=colour, fill=True, alpha=0.15)
            ax.stairs(heights, edges, color=colour, linewidth=1.4, label=name)
        ax.set(xlabel=label, ylabel="Patients")
        if histograms:
            ax.legend(frameon=False)
        return ax

    def _histograms(self) -> tuple[str, dict[int, tuple[Floats, Floats]]]:
        """The label of the axis, and the heights and edges of the bars, by the model's position.
        When shared, the extremes count in the outer bars, and small bars are averaged."""
        risks = all(_kind(name) == "risk" for name in self.values)
        shown = {}
        for number, (name, values) in enumerate(self.values.items()):
            values = values if risks or _kind(name) == "score" else logit(values)
            values = values[np.isfinite(values)]
            if self._is_shared:
                values = values.clip(*disclosure.inner_range(values))
            if np.isfinite(values).any():
                shown[number] = values
        edges = np.histogram_bin_edges(np.concatenate([[], *shown.values()]), bins=N_BINS)
        histograms = {}
        for number, values in shown.items():
            counts = np.histogram(values, edges)[0]
            starts = disclosure.merge_neighbours(counts) if self._is_shared else np.arange(N_BINS)
            limits = np.append(starts, N_BINS)
            histograms[number] = np.add.reduceat(counts, starts) / np.diff(limits), edges[limits]
        return "Predicted risk" if risks else "Score (linear predictor)", histograms


def _kind(column: str) -> str:
    return column.partition("_")[0]
