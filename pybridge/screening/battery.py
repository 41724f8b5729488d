"""Simulated screening problems on which the two backends are compared."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge.problems import Problem
from pybridge.screening import screen


def cohort(rng: np.random.Generator, family: str, n: int | None = None) -> dict[str, Any]:
    """A table with an id, a near copy, a category and missing values. `a` and `c` matter."""
    n = n or int(rng.choice([120, 300]))
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=["a", "b", "c", "d"])
    data["b"] = data["a"] + 0.4 * data["b"]
    signal = data["a"] - 1.5 * (data["c"] > 0)
    data["site"], data["patient_id"] = rng.choice(list("pqr"), n), rng.permutation(n)
    data.loc[rng.random(n) < 0.1, "d"] = np.nan
    if family == "poisson":
        data["years"] = rng.uniform(1, 5, n)
        data["y"] = rng.poisson(data["years"] * np.exp(0.5 * signal))
        return {"data": data, "outcome": "y", "exposure": "years"}
    noise = rng.normal(size=n)
    data["y"] = signal + noise if family == "normal" else (1.5 * signal + noise > -0.5) * 1
    return {"data": data, "outcome": "y"}


_PACKAGES = ("glmnet", "ranger", "gbm", "isotone")
PROBLEMS = [
    Problem(f"screen.{name}", screen, partial(cohort, family=name), _PACKAGES)
    for name in ("normal", "binomial", "poisson")
]
