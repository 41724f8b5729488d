"""Logic regression beside LogicReg.

With a fixed number of iterations the ratio of times is that of iterations per second. In both, an
iteration scores one proposed model; LogicReg's also count proposals that it refuses unscored.
By default each chooses its own schedule; benchmarks/logic_quality.py compares the optima.
"""

from dataclasses import replace
from functools import partial

import numpy as np

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.logic import logic_cv, logic_test
from pybridge.logic.battery import planted

TYPES = {"classification": 1, "linear": 2, "logistic": 3}
LOGREG = (
    "{invisible(capture.output(fit <- LogicReg::logreg(y, x, wgt = w, type = type, ntrees = trees, "
    "nleaves = leaves, seed = 1, %s))); 0}"
)
# The searches of logicFS alone, without its prime implicants and their importance.
BAGGED = (
    "{for (b in 1:20) {i <- sample(length(y), replace = TRUE); "
    + LOGREG.replace("(y, x, wgt = w,", "(y[i], x[i, ], wgt = w[i],")
    + "}; 0}"
)
ANNEAL = "anneal.control = list(start = log10(hot), end = log10(hot) - 3, iter = iterations)"


def problem(family, n, p, leaves, weighted=False):
    """Our arguments, and the same for R."""
    rng = np.random.default_rng(n + p)
    ours, _ = planted(rng, family, n, p, leaves)
    weights = rng.uniform(0.5, 2, n) if weighted else np.ones(n)
    ours |= {"weights": weights, "n_trees": len(leaves), "max_leaves": 8}
    theirs = {"x": ours["X"].astype(int), "y": ours["y"], "w": weights, "type": TYPES[family]}
    return ours, theirs | {"trees": len(leaves), "leaves": 8}


def case(name, function, ours, theirs, select, target=None, code=LOGREG):
    n, p = ours["X"].shape
    return Case(
        name,
        f"n = {n:,}, {p} rules" + (f", {i:,} iterations" if (i := ours.get("iterations")) else ""),
        ours=lambda backend: function(**ours, backend=backend),
        r=InR(code % select, theirs, ("LogicReg",)),
        tolerance=None,
        target=target,
    )


def fixed(ours, theirs, iterations):
    hot = 0.1 if ours["family"] == "linear" else 100.0
    schedule = {"iterations": iterations, "restarts": 1, "temperature": (hot, hot / 1000)}
    return ours | schedule, theirs | {"hot": hot, "iterations": iterations}


def cases(size):
    n, p = {"small": (500, 15), "usual": (2_000, 50), "large": (10_000, 100)}[size]
    iterations = {"small": 500_000, "usual": 100_000, "large": 50_000}[size]
    for name, family, leaves, weighted in [
        ("classification", "classification", [5], False),
        ("linear", "linear", [5], False),
        ("linear, 3 trees, weights", "linear", [3, 2, 2], True),
        ("logistic", "logistic", [5], False),
        ("logistic, 2 trees, weights", "logistic", [3, 3], True),
    ]:
        target = {"small": 3, "large": 25}.get(size) if family == "classification" else None
        ours, theirs = fixed(*problem(family, n, p, leaves, weighted), iterations)
        select = f"select = 1, {ANNEAL}"
        yield case(f"logic_regression, {name}", pb.logic_regression, ours, theirs, select, target)

    rows = 20_000 if size == "large" else n
    for name, family, leaves, covariate in [
        ("classification", "classification", [5], None),
        ("linear, 2 trees", "linear", [3, 3], None),
        ("linear, age", "linear", [4], "age"),
        ("logistic", "logistic", [4], None),
        ("logistic, 2 trees", "logistic", [3, 3], None),
        ("logistic, 3 trees", "logistic", [3, 2, 2], None),
        ("logistic, sex", "logistic", [4], "sex"),
        ("logistic, age", "logistic", [4], "age"),
    ]:
        ours, theirs = problem(family, rows, p, leaves)
        if covariate:
            z = np.random.default_rng(0).normal(size=(rows, 1)) + 0.5 * ours["y"][:, None]
            ours["covariates"] = theirs["z"] = z if covariate == "age" else 1.0 * (z > 0)
        select = "select = 1, sep = z" if covariate else "select = 1"
        timed = case(
            f"logic_regression by default, {name}", pb.logic_regression, ours, theirs, select, 2
        )
        # LogicReg would take over ten seconds.
        is_too_slow = size == "large" and (family == "linear" or covariate or len(leaves) > 2)
        yield replace(timed, r=None, target=None) if is_too_slow else timed

    ours, theirs = problem("logistic", n, p, [4])
    ours, theirs = fixed(ours, theirs, iterations // 25)
    shuffled = partial(logic_test, permutations=19)
    yield case("logic_test", shuffled, ours, theirs, f"select = 4, nrep = 19, {ANNEAL}")
    bagged = partial(pb.logic_importance, bootstraps=20)
    yield case("logic_importance", bagged, ours, theirs, f"select = 1, {ANNEAL}", code=BAGGED)
    ours, theirs = ours | {"max_leaves": 4}, theirs | {"leaves": np.array([1, 4])}
    yield case(
        "logic_cv", partial(logic_cv, folds=5), ours, theirs, f"select = 3, kfold = 5, {ANNEAL}"
    )
