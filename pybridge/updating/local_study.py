"""Published models together with the local cohort and its outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from pybridge.core.tables import per_row
from pybridge.core.types import Backend, Level, Variable
from pybridge.model.compound import only_horizon
from pybridge.model.design import Design
from pybridge.model.model import Model
from pybridge.model.model_set import ModelSet, align
from pybridge.sample.cohort import Cohort
from pybridge.sample.reader import read_samples
from pybridge.sample.samples import Samples


@dataclass(frozen=True, eq=False)
class LocalStudy:
    """What `update` and `aggregate` were given."""

    models: Sequence[Model]
    cohort: Cohort
    outcome: Variable
    event: Level | None
    backend: Backend | None

    def aligned(self, new: Sequence[str] = ()) -> ModelSet:
        """The models on shared terms, which the `new` predictors join."""
        aligned = align(self.models, self.cohort.frame, self.cohort.is_timed)
        return aligned.extended(Design.from_predictors(self.cohort.frame, new)) if new else aligned

    def samples(self, members: ModelSet) -> Samples:
        """The outcome, and the terms of some or all of the aligned models."""
        return read_samples(
            self._with_horizon(), self.outcome, event=self.event, design=members.design,
            published=self.models, rewritten=members.models, backend=self.backend,
        )  # fmt: skip

    def _with_horizon(self) -> Cohort:
        """As in `validate`, the horizon is by default the models' only one. A fit needs none, so
        follow-up that ends earlier, or starts late, does without."""
        cohort = self.cohort
        if cohort.time is None or cohort.horizon is not None or cohort.entry is not None:
            return cohort
        if (horizon := only_horizon(self.models)) is None:
            return cohort
        times = pd.to_numeric(per_row(cohort.frame, cohort.time, "time"), errors="coerce")
        return replace(cohort, horizon=horizon) if (times >= horizon).any() else cohort
