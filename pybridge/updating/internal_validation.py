"""The result of `.internal_validation()`."""

from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge.twin import python_provenance
from pybridge.core.errors import EstimationError
from pybridge.core.progress import progress_bar
from pybridge.core.result import Result
from pybridge.core.types import Backend, Floats
from pybridge.stats.estimates import Estimates, with_interval
from pybridge.updating.optimism import Refitting

_WORDS = {
    "auc": "the AUC",
    "harrell_c": "Harrell's C",
    "calibration_slope": "the calibration slope",
}


class InternalValidation(Result):
    """The performance of a fitted model, corrected for optimism by the bootstrap.

    Attributes
    ----------
    apparent : Series
        Each measure in the rows that the model was fitted to.
    optimism : Series
        How much better a resample's model does in that resample than in the sample, on average.
    n_boot : int
        The number of resamples in which the fit existed.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> result = pb.redevelop(cohort, "y", ["age", "sbp"], "full").internal_validation(50)
    >>> result.tidy().columns.tolist(), result.n_boot
    (['estimate', 'se', 'lower', 'upper'], 50)
    """

    apparent: pd.Series
    optimism: pd.Series
    n_boot: int
    _spread: pd.Series

    title = "Internal validation"
    key = "internal_validation"

    def tidy(self) -> pd.DataFrame:
        """The corrected performance.

        Returns
        -------
        DataFrame
            A row per measure, with a standard error and a 95% interval from the optimism's spread.
        """
        names, shares = self.apparent.index, ("auc", "harrell_c", "uno_c", "brier")
        scales = ["share" if name in shares else "identity" for name in names]
        corrected = (self.apparent - self.optimism).to_numpy()
        df = np.full(len(names), self.n_boot - 1.0)
        variances = self._spread.to_numpy() ** 2
        return Estimates(corrected, variances, scales, df).table(names.tolist(), "measure")

    def headline(self) -> str:
        table = self.tidy()[["estimate", "lower", "upper"]]
        first = next(name for name in _WORDS if name in table.index)
        rows = table.loc[[first, "calibration_slope"]].to_numpy()
        area, slope = (with_interval(value, low, high, "95%") for value, low, high in rows)
        is_said = slope == "nan" or first == "calibration_slope"
        slope, words = "" if is_said else f" and the calibration slope {slope}", _WORDS[first]
        return (
            f"Corrected for optimism in {self.n_boot:,} resamples, {words} is {area}{slope}. The "
            f"apparent {words.removeprefix('the ')} is {self.apparent[first]:.3f}."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        table = self.tidy().rename(columns={"estimate": "corrected"}).drop(columns="se")
        whole = pd.DataFrame({"apparent": self.apparent, "optimism": self.optimism}).join(table)
        return {"Performance, corrected for optimism": whole.round(4) + 0.0}

    def details(self) -> dict[str, Any]:
        return {"n_boot": self.n_boot}

    def quantities(self) -> dict[str, Any]:
        return {"apparent": self.apparent.to_numpy(), "optimism": self.optimism.to_numpy()}


def validate_internally(
    fitted: Result, refitting: Refitting, n_boot: int, seed: int, backend: Backend
) -> InternalValidation:
    optimisms: list[Floats] = []
    with progress_bar(n_boot, "Bootstrapping") as advance:
        for k, counts in enumerate(refitting.resamples(n_boot, seed)):
            if (optimism := refitting.optimism(k, counts, backend)) is not None:
                optimisms.append(optimism)
            advance(1)
    found = pd.DataFrame(optimisms, columns=pd.Index(refitting.measures, name="measure"))
    failed = f"The fit did not exist in {n_boot - len(found):,} of the {n_boot:,} resamples"
    if len(found) < max(n_boot / 2, 2):
        raise EstimationError(
            f"{failed} (separation, or too few events), so its optimism cannot be estimated. "
            "Estimate fewer coefficients, or use method='ridge'."
        )
    notes = [f"{failed}; without them the optimism may be too small."] * (len(found) < n_boot)
    if flat := found["calibration_slope"].isna().sum():
        notes.append(f"In {flat:,} resamples the model had no calibration slope.")
    if "auc" not in found:
        is_late = refitting.stack.y.shape[1] > 2
        notes.append(
            "With delayed entry, only the calibration slope is corrected."
            if is_late
            else "For the measures at a horizon as well, fit with horizon= (--horizon)."
        )
    return InternalValidation(
        provenance=fitted.provenance if backend == fitted.backend else python_provenance("numpy"),
        rows=fitted.shareable().rows,  # These name no rare level.
        seed=seed,
        notes=tuple(notes),
        apparent=pd.Series(refitting.apparent(backend), found.columns),
        optimism=found.mean(),
        n_boot=len(found),
        _spread=found.std(),
    )
