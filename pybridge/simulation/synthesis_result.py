"""The result of the synthesis study."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pybridge.simulation import plots
from pybridge.simulation.result import Simulation
from pybridge.simulation.synthesis_study import EACH, SynthesisStudy


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SynthesisSimulation(Simulation):
    study: SynthesisStudy

    @property
    def title(self) -> str:
        return f"Simulation of synthesis without outcomes (preset '{self.study.preset}')"

    def headline(self) -> str:
        table = self.tidy()
        family = table["method"].str.replace(rf"{EACH}\d+", "a single study", regex=True)
        by_cell = table.groupby([family, *self.study.grid], sort=False)["auc"].mean()
        means = by_cell.groupby("method", sort=False).mean().dropna().sort_values(ascending=False)
        ranking = ", ".join(f"{method} {area:.3f}" for method, area in means.items())
        return f"{self._size()} Mean AUC over the cells: {ranking}."

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Mean AUC": self._wide("auc"), **self._failures()}

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"The AUC of each method": self.plot}

    def plot(self, ax: Any = None) -> Any:
        """The paper's Figure 1, as a Figure: box plots of the AUC, with a panel (one Axes of `ax`)
        for each scenario."""
        return plots.synthesis_boxes(self.replicates(), ax)
