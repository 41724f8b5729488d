"""The result of an isotonic regression."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.bridge.twin import Output
from pybridge.core import disclosure
from pybridge.core.formatting import format_value
from pybridge.core.plotting import Axes
from pybridge.core.result import Result
from pybridge.core.tables import vectors
from pybridge.core.types import Backend, Data, Floats
from pybridge.isotonic_groups import plots
from pybridge.isotonic_groups.axis import step_numbers, step_values
from pybridge.isotonic_groups.merging import merge_groups
from pybridge.isotonic_groups.observations import Observations
from pybridge.isotonic_groups.shape import Shape, check_shape
from pybridge.isotonic_groups.trend import PERMUTATIONS, Method, trend_test
from pybridge.isotonic_groups.trend_result import TrendTest

MEASURES = {"normal": "mean", "binomial": "share", "poisson": "rate"}
COLUMNS = ["x_min", "x_max", "size", "total", "weight", "estimate", "lower", "upper"]


class IsotonicFit(Result):
    """A monotone step function and the groups that its steps make, from `isotonic`.

    Attributes
    ----------
    family : str
        The distribution of the outcome, as given or inferred.
    increasing : bool
        Whether the fitted trend rises.
    direction : int
        The direction that was asked for: 1 for increasing, -1 for decreasing, 0 for either.
    level : float
        The simultaneous confidence level of the intervals.
    trend : TrendTest or None
        The test of trend, if `isotonic` was asked for one.
    shape : Shape
        Its `p_value` tests the lack of fit of any monotone curve, and its `caution` says in words
        if the data are not monotone, or go the other way.
    data : Observations
        The rows that were fitted. Reports and `to_dict` leave them out.
    output : Output
        The backend's arrays, which `groups` and `fitted` present.
    is_shareable : bool
        Whether small groups have been merged and the extremes of x left out, as for a report.

    Examples
    --------
    >>> import pybridge as pb
    >>> fit = pb.isotonic([1, 2, 3, 4], [1.0, 3.0, 2.0, 6.0])
    >>> fit.groups["estimate"].tolist(), fit.assign([2.5]).tolist()
    ([1.0, 2.5, 6.0], [2.0])
    """

    data: Observations
    output: Output
    direction: int
    level: float
    trend: TrendTest | None = None
    is_shareable: bool = False

    @property
    def title(self) -> str:
        return f"Isotonic groups of {self.data.axis.name}"

    @property
    def key(self) -> str:
        return "isotonic" if self.trend is None else self.trend.key

    @property
    def family(self) -> str:
        return self.data.family

    @property
    def increasing(self) -> bool:
        return self.output.number("sign") > 0

    @property
    def measure(self) -> str:
        """What the estimates are, such as "mean of age"."""
        return f"{MEASURES[self.family]} of {self.data.outcome}"

    @cached_property
    def shape(self) -> Shape:
        return check_shape(self.data, self.direction, self.measure)

    @cached_property
    def fitted(self) -> Floats:
        """The fit at every row, in input order; NaN for a row with a missing value."""
        fitted = np.full(self.data.rows.total, np.nan)
        fitted[self.data.used] = self.output["fitted"]
        fitted[self.data.weightless] = self._step(self.output["estimate"], self.data.weightless_x)
        return fitted

    @property
    def groups(self) -> pd.DataFrame:
        """A row per group, numbered from 1 along x. `estimate` is `total / weight`: for counts,
        events over trials or exposure. `size` counts rows, or for "binomial" trials."""
        columns = {name: self.output[name] for name in COLUMNS}
        for bound in ("x_min", "x_max"):
            columns[bound] = self.data.axis.values(self._bounds(bound))
        if (columns["size"] % 1 == 0).all():
            columns["size"] = columns["size"].astype(np.int64)
        return pd.DataFrame(columns, pd.RangeIndex(1, len(columns["size"]) + 1, name="group"))

    def _bounds(self, name: str) -> Floats:
        """A report's outer bound is missing where patients lie beyond the one that it may draw."""
        bounds = self.output[name].astype(float)
        end, extreme = (0, self.data.x.min()) if name == "x_min" else (-1, self.data.x.max())
        if bounds[end] != extreme:
            bounds[end] = np.nan
        return bounds

    @property
    def cross_validation(self) -> pd.DataFrame | None:
        """With max_groups="cv": the held-out squared error, and the standard error of its
        difference from the lowest."""
        if "cv_error" not in self.output.values:
            return None
        index = pd.RangeIndex(1, len(self.output["cv_error"]) + 1, name="max_groups")
        table = pd.DataFrame({"error": self.output["cv_error"], "se": self.output["cv_se"]}, index)
        return table.assign(chosen=index == self.output.number("max_groups"))

    def predict(self, x: ArrayLike | Data) -> Floats:
        """Predict the mean, share or rate at new values.

        A group runs from its `x_min` to the next group's, and the outer groups are unbounded.

        Parameters
        ----------
        x : array-like or table
            New values of x, or a table with a column of the same name.

        Returns
        -------
        numpy.ndarray
            The estimate of each value's group; NaN where the value is missing.
        """
        return self._step(self.output["estimate"], self.data.axis.positions(x))

    def assign(self, x: ArrayLike | Data) -> Floats:
        """Find the group of each new value.

        Parameters
        ----------
        x : array-like or table
            New values of x, or a table with a column of the same name.

        Returns
        -------
        numpy.ndarray
            The number of each value's group, from 1; NaN where the value is missing.
        """
        numbers = np.arange(1.0, len(self.output["x_min"]) + 1)
        return self._step(numbers, self.data.axis.positions(x))

    def _step(self, heights: Floats, positions: Floats) -> Floats:
        return step_values(self.output["x_min"], heights, positions)

    def test(
        self,
        method: Method = "auto",
        *,
        n_permutations: int = PERMUTATIONS,
        seed: int | None = 0,
        backend: Backend | None = None,
    ) -> TrendTest:
        """Test equal means against a monotone trend, by the likelihood ratio.

        `min_size` and `max_groups` play no part in the test.

        Parameters
        ----------
        method : {"auto", "lrt", "permutation"}, default "auto"
            "lrt" refers the statistic to the chi-bar-square or E-bar-square distribution, and
            "permutation" to permuted data. "auto" is "lrt", unless measurements have a long tail,
            or counts are sparse or overdispersed.
        n_permutations : int, default 1999
            The number of permutations.
        seed : int or None, default 0
            The seed of the permutations or simulations. None draws one, which the result records.
        backend : {"python", "r"}, optional
            Where to compute. By default, the backend of the fit.

        Returns
        -------
        TrendTest
            The statistic and its p-value.

        Notes
        -----
        G is the fall in deviance from one mean to the unmerged fit, and P(l) the chance that the
        fit to normal noise with the levels' weights has l values. For counts and known variances, p
        = ΣP(l)·Pr(χ²ₗ₋₁ ≥ G). Otherwise, with N rows, p = ΣP(l)·Pr(Beta((l − 1)/2, (N − l)/2) ≥
        G/total sum of squares). P(l) comes from Stirling numbers for equal weights, from numerical
        integration for up to 60 unequal ones, and from 1,000 to 10,000 seeded draws beyond that.

        If the data choose the direction, p is doubled; the permutation test lets each shuffle
        choose instead. It shuffles residuals (reflected as in Huh and Jhun 2001 if weights differ),
        events among the trials or the exposure, or whole rows if counts are overdispersed or are
        0/1 events with person-time, which are never taken as overdispersed. Counts are sparse if a
        level expects under 5 events or non-events.

        References
        ----------
        Bartholomew DJ (1961). A test of homogeneity of means under restricted alternatives.
        Journal of the Royal Statistical Society B 23:239-281.
        """
        phi = 1.0 if self.family == "normal" else self.output.number("dispersion")
        chosen = backend or self.backend
        options = method, n_permutations, seed, chosen, self.shape.caution
        return trend_test(self.data, self.direction, phi, *options)

    def plot(
        self, ax: Axes | None = None, *, points: bool = True, labels: ArrayLike | None = None
    ) -> Axes:
        """Draw the steps and their intervals over the rows.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.
        points : bool, default True
            Whether to draw the rows as points.
        labels : array-like, optional
            A text to write beside each input row; missing or empty where none is wanted.

        Returns
        -------
        matplotlib.axes.Axes
            The Axes that were drawn on.
        """
        if labels is not None:
            rows = np.zeros(self.data.rows.total)
            like_input = rows if self.data.index is None else pd.Series(rows, self.data.index)
            labels = vectors({"the data": like_input, "labels": labels})[1]
            labels = np.asarray(labels, dtype=object)[self.data.used]
        return plots.draw_groups(self.data, self.output, self.measure, points, labels, ax)

    def headline(self) -> str:
        estimate, name = self.output["estimate"], self.data.axis.name
        first, last = format_value(float(estimate[0])), format_value(float(estimate[-1]))
        if len(estimate) == 1:
            way = {1: "rising ", -1: "falling ", 0: ""}[self.direction]
            shown = " can be reported" * self.is_shareable
            finding = f"No {way}step along {name}{shown}: the {self.measure} is {first}."
        elif self.shape.caution:
            finding = f"The {len(estimate)} groups, from {first} to {last}, do not describe this."
        else:
            way = "rises" if self.increasing else "falls"
            finding = (
                f"The fitted {self.measure} {way} with {name} in {len(estimate)} groups, from "
                f"{first} to {last}."
            )
        if self.trend is None:
            verdict = "Noise makes steps too: this is not a test of trend."
        else:
            verdict = replace(self.trend, caution="").headline()
        return f"{self.shape.caution} {finding} {verdict}".strip()

    def tidy(self) -> pd.DataFrame:
        return self.groups

    def tables(self) -> dict[str, pd.DataFrame]:
        names = {
            "normal": {},
            "binomial": {"total": "events"},
            "poisson": {"total": "events", "weight": "exposure"},
        }[self.family]
        groups = self.groups.drop(columns=[c for c in ("total", "weight") if c not in names])
        tables = {"Groups": groups.rename(columns=names)}
        if (validated := self.cross_validation) is not None:
            tables["Cross-validation"] = validated
        return tables | (self.trend.tables() if self.trend else {})

    def figures(self) -> dict[str, Callable[..., Any]]:
        caption = "The groups and their intervals"
        return {caption: partial(self.plot, points=False)} if self._has_range else {}

    @property
    def _has_range(self) -> bool:
        return not np.isnan(self.output["x_min"][0])

    def _n_patients(self) -> float:
        return float(self.data.patients.sum())

    def _without_small_cells(self) -> "IsotonicFit":
        x, patients, groups = self.data.x, self.data.patients, self.output
        sizes = np.bincount(step_numbers(groups["x_min"], x), patients)
        starts = disclosure.merge_neighbours(sizes)
        repeats = np.minimum(patients, disclosure.MIN_CELL_SIZE).astype(np.intp)
        lowest, highest = disclosure.inner_range(np.repeat(x, repeats))
        is_merged, is_trimmed = len(starts) < len(sizes), (lowest, highest) != (x.min(), x.max())
        if self.is_shareable or not (is_merged or is_trimmed):
            return self
        groups = merge_groups(groups, starts, x) if is_merged else groups
        bounds = {"x_min": np.append(lowest, groups["x_min"][1:])}
        bounds["x_max"] = np.append(groups["x_max"][:-1], highest)
        # A merged group's limits can be those of its small part, and so give that part away.
        is_whole = np.diff(starts, append=len(sizes)) == 1
        bounds |= {side: np.where(is_whole, groups[side], np.nan) for side in ("lower", "upper")}
        changes = [
            f"the fit's {len(sizes)} groups are merged into {len(starts)}" * is_merged,
            f"the extremes of {self.data.axis.name} are not shown" * is_trimmed,
        ]
        note = f"{disclosure.REASON}, so {', and '.join(filter(None, changes))}."
        note += " A merged group has no interval: set min_size to get one." * is_merged
        groups = Output({**groups.values, **bounds}, groups.provenance)
        return replace(self, output=groups, notes=(note, *self.notes), is_shareable=True)

    def details(self) -> dict[str, Any]:
        settings: dict[str, Any] = {
            "family": self.family,
            "increasing": self.increasing,
            "level": self.level,
        }
        settings["lack_of_fit_p_value"] = self.shape.p_value
        return settings | (self.trend.details() if self.trend else {})

    def quantities(self) -> dict[str, Any]:
        shared = [*COLUMNS, "fitted", "sign", "dispersion", "cv_error"]
        own = {name: self.output[name] for name in shared if name in self.output.values}
        return own | (self.trend.quantities() if self.trend else {})
