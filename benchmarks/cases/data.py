"""Reading, writing and predicting."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.io.tables.api import read_table


def _reading(name: str, table: pd.DataFrame, path: Path) -> Case:
    table.to_csv(path, index=False)
    return Case(
        name,
        f"{len(table):,} rows, {table.shape[1]:,} columns",
        ours=lambda backend: pb.read_data(path),
        answer=lambda frame: frame["x5"].to_numpy(),
        r=InR("read.csv(path)$x5", {"path": str(path)}),
        peers={"pandas": lambda: pd.read_csv(path)["x5"].to_numpy()},
    )


def cases(size: str) -> Iterator[Case]:
    n = {"small": 5_000, "usual": 50_000, "large": 500_000}[size]
    rng = np.random.default_rng(0)
    data = pd.DataFrame({f"x{j}": rng.normal(50, 10, n).round(j + 1) for j in range(6)})
    data = data.assign(**{f"b{j}": rng.integers(0, 2, n) for j in range(4)})
    model = pb.Model(dict.fromkeys(data.columns, 0.01), -3.0)
    # R too starts from a data frame, finds the columns by name and gives a risk for each row.
    fitted = """d <- data.frame(columns)
    fit <- glm(y ~ ., binomial, cbind(d[1:200, ], y = 0:1))
    fit$coefficients[] <- c(-3, rep(0.01, 10))"""
    columns = {name: values.to_numpy() for name, values in data.items()}
    yield Case(
        "predict",
        f"{n:,} rows, 10 terms",
        ours=lambda backend: pb.predict(model, data, backend=backend),
        answer=lambda result: result.values["risk"],
        r=InR("predict(fit, d, type = 'response')", {"columns": columns}, setup=fitted),
        bridge=True,
    )

    table = data.assign(site=rng.choice(["Leeds", "York", "None"], n))
    words = {f"s{j}": rng.choice(["yes", "no", "unknown"], n) for j in range(4)}
    mixed = table.assign(**words).mask(rng.random((n, 15)) < 0.05)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D")
    export = table.assign(id=[f"{k:07}" for k in range(n)], admitted=days)
    wide = pd.DataFrame(rng.normal(50, 10, (n // 100, 1000)).round(2)).add_prefix("x")
    with tempfile.TemporaryDirectory() as folder:
        path, copy = Path(folder) / "cohort.csv", Path(folder) / "copy.csv"
        shape = f"{n:,} rows, 11 columns"
        yield _reading("read_data, text and gaps", mixed, path)
        yield _reading("read_data, ids and dates", export, path)
        yield _reading("read_data, wide", wide, path)
        wanted = ["x5", "x500"]
        yield Case(
            "reading for a command, wide",
            f"{len(wide):,} rows, 2 of 1,000 columns",
            ours=lambda backend: read_table(path, is_needed=wanted.__contains__),
            answer=lambda frame: frame["x5"].to_numpy(),
            r=InR(
                "read.csv(path, colClasses = replace(rep('NULL', 1000), c(6, 501), NA))$x5",
                {"path": str(path)},
            ),
            peers={"pandas": lambda: pd.read_csv(path, usecols=wanted)["x5"].to_numpy()},
        )
        yield _reading("read_data", table, path)
        yield Case(
            "write_table",
            shape,
            ours=lambda backend: pb.write_table(table, copy),
            r=InR(
                "{write.csv(table, copy, row.names = FALSE); 0}",
                {"path": str(path), "copy": str(copy)},
                setup="table <- read.csv(path)",
            ),
            peers={"pandas": lambda: table.to_csv(copy, index=False)},
            tolerance=None,
        )
