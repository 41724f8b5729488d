"""The synthesis study of Yoneoka et al. (2023). Its R twin is in r_reference/simulate.R."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from pybridge.bridge.twin import Twin
from pybridge.core.options import one_of
from pybridge.core.types import Backend, Floats
from pybridge.simulation import scenarios
from pybridge.simulation.scenarios import CORRELATIONS, PRESETS, SCENARIOS
from pybridge.simulation.study import Replicate, Study, between, several, stream
from pybridge.stats.auc import auc
from pybridge.synthesis import kernel
from pybridge.synthesis.local import Local
from pybridge.synthesis.studies import Studies

# The paper's M2: each published model alone, in rows named study1, study2, …
SINGLE_STUDY = "study"
METHODS = (*kernel.METHODS, SINGLE_STUDY)


@dataclass(frozen=True, kw_only=True)
class SynthesisStudy(Study):
    name = "synthesis"
    grid = ("scenario", "correlation")
    measures = ("auc",)

    scenario: tuple[str, ...] = tuple(SCENARIOS)
    correlation: tuple[float, ...] = CORRELATIONS
    preset: str = "paper"
    methods: tuple[str, ...] = METHODS
    delta: str = "fixed"

    def __post_init__(self) -> None:
        self._check(
            scenario=several(partial(one_of, allowed=SCENARIOS)),
            correlation=several(between(-1, 1)),
            preset=partial(one_of, allowed=PRESETS),
            methods=several(partial(one_of, allowed=METHODS)),
            delta=partial(one_of, allowed=kernel.DELTAS),
        )
        for cell in product(self.scenario, self.correlation):
            scenarios.covariance_root(*cell)  # It refuses an impossible correlation.

    def rows(self) -> list[tuple[Any, ...]]:
        def names(scenario: str, method: str) -> list[str]:
            count = len(SCENARIOS[scenario].studies)
            return (
                [f"{SINGLE_STUDY}{k + 1}" for k in range(count)]
                if method == SINGLE_STUDY
                else [method]
            )

        cells = product(self.scenario, self.correlation, self.methods)
        return [(s, r, name) for s, r, method in cells for name in names(s, method)]

    def replicate(self, seed: int, number: int, backend: Backend) -> Replicate:
        packages = ("metafor", "pROC") if "auc" in self.methods else ("pROC",)
        twin, outputs = Twin(score_methods, "simulate_synthesis", packages), []
        for scenario in self.scenario:
            rng = stream(seed, number, list(SCENARIOS).index(scenario))
            for run in scenarios.draw_each(scenario, self.correlation, rng, self.preset):
                given = {"x": run.x, "y": run.y, "studies": run.studies._asdict()}
                outputs.append(twin(backend, **given, methods=self.methods, delta=self.delta))
        areas = np.concatenate([output["auc"] for output in outputs])
        return Replicate(number, np.column_stack([~np.isnan(areas), areas]), outputs[0].provenance)


def score_methods(
    x: Floats, y: Floats, studies: Mapping[str, Any], methods: Sequence[str], delta: str
) -> dict[str, Any]:
    """The AUC of each method's model, which is made without y. NaN if there is no such model."""
    published, local = Studies(**studies), Local.of(x.T)
    coefs: list[Any] = []
    for method in methods:
        if method == SINGLE_STUDY:
            coefs += list(published.slopes.T)
        else:
            coefs.append(kernel.combine(local, published, method, delta).coef)
    scores = np.array(coefs) @ x.T
    return {"auc": np.array([auc(y, s) if np.isfinite(s).all() else np.nan for s in scores])}
