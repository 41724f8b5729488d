"""Matching and harmonising.

R has no package for either. It is timed on the searches alone, without making the rules, and on
recoding by hand, without checks or a report; pybridge is timed on the whole call.
"""

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.bridge.twin import watch_calls
from pybridge.harmonization.battery import simulate_cohorts

SEARCHES = "for (search in searches) do.call(logic_search, search); 0"
BY_HAND = """
pooled <- do.call(rbind, lapply(1:3, function(k) data.frame(
  source = paste0("site", k),
  chol = ifelse(tc == -9, NA, tc / 38.665),
  sex = c("male", "female")[match(s, c(1, 2))],
  death = c(0, 1)[match(status, c(1, 2))]
)))
c(mean(pooled$chol, na.rm = TRUE), sum(pooled$death))
"""


def cases(size):
    rng = np.random.default_rng(0)
    n_cohorts, n_others = {"small": (3, 5), "usual": (12, 100), "large": (12, 1_000)}[size]
    given = simulate_cohorts(rng, n_cohorts, 300, n_others)
    for preset, folds in (("bagged", 10), ("paper", 2)):
        yield training(given, preset, folds, f"{n_cohorts} cohorts of {n_others + 12} variables")

    n_variables, n_rows = {"small": (30, 500), "usual": (200, 15_000), "large": (2_000, 15_000)}[
        size
    ]
    wide = simulate_cohorts(rng, 1, n_rows, n_variables - 12)
    matcher = pb.default_matcher()
    yield Case(
        "suggest",
        f"{n_variables:,} variables × {n_rows:,} rows, all built-in targets",
        ours=lambda backend: matcher.suggest(wide["cohorts"]["cohort1"], backend=backend),
    )
    yield pooling(rng, {"small": 500, "usual": 15_000, "large": 150_000}[size])


def training(given, preset, folds, shape):
    def ours(backend):
        return pb.train_matcher(**given, preset=preset, folds=folds, backend=backend)

    calls = []
    with watch_calls(calls):
        ours("python")
    searches = [arguments for twin, arguments in calls if twin.r == "logic_search"]
    in_r = InR(SEARCHES, {"searches": searches}, ("LogicReg",))
    return Case(f"train_matcher, {preset}", shape, ours, r=in_r, tolerance=None)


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
        answer=lambda pooled: [pooled.data["chol"].mean(), pooled.data["death"].sum()],
        r=InR(BY_HAND, columns),
    )
