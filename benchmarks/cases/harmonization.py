"""Matching and harmonising.

R has no package that does this work, with its profiles, rules and checks, so no ratio is given.
"""

from functools import partial

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case
from pybridge.harmonization.battery import simulate_cohorts


def cases(size):
    rng = np.random.default_rng(0)
    n_cohorts, n_others = {"small": (3, 5), "usual": (12, 100), "large": (12, 1_000)}[size]
    given = simulate_cohorts(rng, n_cohorts, 300, n_others)
    shape = f"{n_cohorts} cohorts of {n_others + 12} variables"
    for preset, folds in (("bagged", 10), ("paper", 2)):
        train = partial(pb.train_matcher, **given, preset=preset, folds=folds)
        yield Case(f"train_matcher, {preset}", shape, lambda backend, f=train: f(backend=backend))
    yield Case("tune_matcher", shape, lambda backend: pb.tune_matcher(**given, backend=backend))
    matcher = pb.default_matcher()
    yield Case(
        "match, with its sheet",
        shape,
        lambda backend: matcher.match(given["cohorts"], given["labels"], backend=backend).sheet(),
    )

    n_variables, n_rows = {"small": (30, 500), "usual": (200, 15_000), "large": (2_000, 15_000)}[
        size
    ]
    wide = simulate_cohorts(rng, 1, n_rows, n_variables - 12)
    yield Case(
        "suggest",
        f"{n_variables:,} variables × {n_rows:,} rows, all built-in targets",
        ours=lambda backend: matcher.suggest(wide["cohorts"]["cohort1"], backend=backend),
    )
    yield pooling(rng, {"small": 500, "usual": 15_000, "large": 150_000}[size])


def pooling(rng, n):
    columns = {"tc": np.where(rng.random(n) < 0.05, -9, rng.normal(210, 40, n).round(1))}
    columns |= {name: rng.integers(1, 3, n) for name in ("s", "status")}
    data = {f"site{k}": pd.DataFrame(columns) for k in (1, 2, 3)}
    rows = [
        {
            "target": "chol",
            "variable": "tc",
            "unit": "mg/dL",
            "target_unit": "mmol/L",
            "missing": "-9",
        },
        {"target": "sex", "variable": "s", "recode": "1=male; 2=female"},
        {"target": "death", "variable": "status", "recode": "1=0; 2=1"},
    ]
    sheet = pd.DataFrame(
        [row | {"source": name, "confirmed": "yes"} for name in data for row in rows]
    )
    return Case(
        "harmonize",
        f"3 cohorts of {n:,} rows",
        ours=lambda backend: pb.harmonize(data, sheet, backend=backend),
    )
