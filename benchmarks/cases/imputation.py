"""Multiple imputation of simulated cohorts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case, InR

# mice takes over 20 s on more rows.
MAX_ROWS_IN_R = 5_000


def cases(size: str) -> Iterator[Case]:
    n = {"small": 500, "usual": 5_000, "large": 50_000}[size]
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 10)) + 0.7 * rng.normal(size=(n, 1))
    levels = np.column_stack([x[:, :3], np.digitize(x[:, 3], [-1, 0, 1]), np.arange(n) % 10])
    x[:, 7:] = x[:, 7:] > 0
    x[rng.random(x.shape) < 0.1] = np.nan
    levels[:, :4][rng.random((n, 4)) < 0.1] = np.nan
    yield _case("impute", "7 numbers and 3 yes/no", x, 7, {}, target=20)
    options = {"cluster": "x4", "levels": {"x3": [0, 1, 2, 3]}}
    yield _case("impute, 10 centres", "3 numbers and a category of 4", levels, 3, options)


def _case(name, kinds, x, n_numbers, options, target=None) -> Case:
    """The columns after the numbers are categories."""
    data, numbers = pd.DataFrame(x).add_prefix("x"), f"1:{n_numbers}"
    mice = InR(
        "long <- mice::complete(mice::mice(d, m = 20, printFlag = FALSE), 'long'); "
        f"colMeans(long[names(d)[{numbers}]])",
        {"x": x},
        ("mice",),
        setup=f"d <- as.data.frame(x); d[-({numbers})] <- lapply(d[-({numbers})], factor)",
    )
    return Case(
        name,
        f"{len(x):,} rows, {kinds}, each 10% missing, m = 20",
        ours=lambda backend: pb.impute(data, backend=backend, **options).datasets,
        answer=lambda tables: pd.concat(tables).mean().to_numpy()[:n_numbers],
        r=mice if len(x) <= MAX_ROWS_IN_R else None,
        tolerance=1.5 / len(x) ** 0.5,
        target=target,
    )
