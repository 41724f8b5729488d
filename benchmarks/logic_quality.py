"""How often the default logic search does as well as the planted model, and as LogicReg.

    python benchmarks/logic_quality.py [--problems 60] [--first 0] [--logicreg]

The problems are simulated, from the seeds that start at --first.
With --logicreg each is also given to ten runs of LogicReg, of 50,000
iterations each, which takes several seconds a problem.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd

import pybridge as pb
from pybridge.logic.battery import planted

KINDS = ["classification", "weighted", "linear", "logistic", "logistic, 2 trees", "adjusted"]


def problem(seed):
    """The kind of problem, the arguments of logic_regression, and the planted expressions."""
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    family = {"classification": kind, "weighted": "classification", "linear": kind}.get(kind)
    n_trees = {"linear": rng.integers(2, 4), "logistic, 2 trees": 2}.get(kind, 1)
    leaves = rng.integers(2, 5, n_trees) if n_trees > 1 else rng.integers(4, 9, 1)
    n, p = rng.choice([500, 1000, 2000, 4000, 10_000]), rng.choice([20, 40, 60, 100])
    arguments, trees = planted(rng, family or "logistic", n, p, leaves.tolist())
    arguments |= {"n_trees": n_trees, "max_leaves": leaves.sum() + rng.choice([0, 0, 2])}
    if kind == "weighted":
        y = trees[0].evaluate(arguments["X"]) & (rng.random(n) > 0.04) | (rng.random(n) < 0.002)
        arguments |= {"y": y, "weights": np.where(y, 0.9995, 0.0005)}
    else:
        arguments |= {"penalty": rng.choice([0, 2, 4])}
    if kind == "adjusted":
        arguments |= {"covariates": rng.normal(size=(n, 2)) + arguments["y"][:, None] * [1, 0.3]}
    return kind, arguments, [tree.expression([f"x{j + 1}" for j in range(p)]) for tree in trees]


def measure(seed, logicreg):
    kind, arguments, expressions = problem(seed)
    start = time.process_time()
    score = pb.logic_regression(**arguments, n_jobs=1).score * (1 - 1e-9)
    row = {"kind": kind, "seconds": time.process_time() - start}
    row["planted"] = score <= pb.logic_regression(**arguments, expressions=expressions).score
    if logicreg and kind != "adjusted":  # With covariates LogicReg takes minutes.
        theirs = pb.logic_regression(**arguments, iterations=50_000, restarts=10, backend="r").score
        row |= {"logicreg": score <= theirs, "better": score < theirs * (1 - 1e-6)}
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=60)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--logicreg", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", pb.PybridgeWarning)
    seeds = range(options.first, options.first + options.problems)
    rows = pd.DataFrame([measure(seed, options.logicreg) for seed in seeds])
    groups = rows.groupby("kind", sort=False)
    counts = groups.sum().drop(columns="seconds").add_prefix("no worse than ")
    counts = counts.rename(columns={"no worse than better": "better than logicreg"})
    seconds = groups["seconds"].agg(["median", "max"]).add_suffix(" CPU s").round(2)
    print(pd.concat([groups.size().rename("problems"), counts, seconds], axis=1).to_string())
