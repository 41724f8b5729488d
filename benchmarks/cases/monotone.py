"""Isotonic regression beside isotone and scikit-learn; screening beside glmnet, ranger, gbm."""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.isotonic import IsotonicRegression

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.bridge.twin import watch_calls
from pybridge.isotonic_groups import isotonic_recalibration
from pybridge.screening.battery import cohort


def cases(size):
    rng = np.random.default_rng(6)
    yield from _fits(rng, size)
    yield from _groups_and_tests(rng, size)
    yield from _screens(rng, size)


def _fit(name, shape, x, y, r=None, **more):
    return Case(
        name,
        f"n = {len(x):,}, {shape}",
        ours=lambda backend: pb.isotonic(x, y, backend=backend),
        answer=lambda fit: fit.fitted,
        r=r and InR(r, {"x": x, "y": y}, ("isotone",)),
        peers={"scikit-learn": lambda: IsotonicRegression().fit_transform(x, y)},
        tolerance=1e-10,
        **more,
    )


def _fits(rng, size):
    n = {"small": 1_000, "usual": 10_000, "large": 100_000}[size]
    x = rng.random(n)
    y = x + rng.normal(size=n)
    # gpava's time grows as the square of the number of distinct x.
    gpava = "isotone::gpava(x, y)$x" if n <= 10_000 else None
    yield _fit("isotonic", "unsorted", x, y, gpava, target=200 if size == "usual" else None)
    tied = "isotone::gpava(x, y, ties = 'secondary')$x"
    yield _fit("isotonic, ties", "100 levels", np.floor(100 * x), y, tied, bridge=True)
    x = rng.random(10 * n)
    yield _fit("isotonic, long", "unsorted", x, x + rng.normal(size=len(x)))


def _against_twin(name, shape, call, r_function, r_answer, answer, packages, **more):
    """R runs the function in r_reference/ on the arguments that pybridge prepares for it."""
    with watch_calls(calls := []):
        call("python")
    given = [arguments for twin, arguments in calls if twin.r == r_function]
    code = f"with(lapply(given, function(a) do.call({r_function}, a))[[1]], {r_answer})"
    return Case(name, shape, call, answer, InR(code, {"given": given}, packages), **more)


def _groups(fit):
    return [fit.output[name] for name in ("x_min", "total", "size")]


def _groups_and_tests(rng, size):
    n = {"small": 100, "usual": 1_000, "large": 10_000}[size]
    x = rng.normal(size=n)
    y = rng.binomial(1, 1 / (1 + np.exp(2 - x)))
    model, data = pb.Model({"x": 0.7}, -1.0), pd.DataFrame({"x": x, "y": y})
    fits = {
        "isotonic, 3 groups": lambda b: pb.isotonic(x, y, "binomial", max_groups=3, backend=b),
        "isotonic, least size": lambda b: pb.isotonic(x, y, min_size=n // 10, backend=b),
        "isotonic, both limits": lambda b: pb.isotonic(
            x, y, min_size=n // 5, max_groups=4, backend=b
        ),
        "isotonic, cross-validated": lambda b: pb.isotonic(x, y, max_groups="cv", backend=b),
        "isotonic_recalibration": lambda b: isotonic_recalibration(model, data, "y", backend=b).fit,
    }
    for name, call in fits.items():
        if size != "large" or "cross" not in name:
            answer = "c(x_min, total, size)"  # A recalibration then moves a risk of 0 or 1.
            twin = "isotonic_groups", answer, _groups, ("isotone",)
            yield _against_twin(name, f"n = {n:,}, 0/1 outcome", call, *twin)
    tests = {
        "lrt": (pb.isotonic(x.round(1).clip(-2, 2), rng.normal(size=n)), "mixture"),
        "permutation": (pb.isotonic(x, y, "binomial"), "shuffled"),
    }
    for method, (fit, kind) in tests.items():
        yield _against_twin(
            f"isotonic test, {method}",
            f"n = {n:,}",
            lambda b, fit=fit, method=method: fit.test(method, backend=b),
            f"isotonic_{kind}_test",
            "statistic",
            lambda test: [test.statistic],
            ("isotone",),
        )


def _screens(rng, size):
    n = {"small": 200, "usual": 2_000, "large": 20_000}[size]
    for name, rows, p in [("screen", n, 13), ("screen, wide", n // 4 + 50, 100)]:
        data = pd.DataFrame(rng.normal(size=(rows, p))).add_prefix("x")
        data.iloc[:, p // 2 :] = (data.iloc[:, p // 2 :] > 0.5) * 1.0
        y = data["x0"] + (data["x1"] > 0) + rng.normal(size=rows)
        data["y"] = y if p == 13 else (y > 1) * 1
        case = _screen(name, f"{rows:,} × {p}, half the columns 0/1", data)
        yield case if rows * p < 500_000 else replace(case, r=None)  # R takes a quarter minute.
    given = cohort(rng, "poisson", n)
    given["data"]["site"] = rng.integers(20, size=n).astype(str).astype(object) + " north"
    shape = f"{n:,} × 5, with exposure, gaps and 20 sites"
    yield _screen("screen, counts", shape, given["data"], exposure=given["exposure"])


def _screen(name, shape, data, **options):
    """Both fit the same three learners, with the same numbers and sizes of trees."""
    return _against_twin(
        name,
        shape,
        lambda b: pb.screen(data, "y", top=0, n_jobs=cpu_count(), backend=b, **options),
        "screen_models",
        "1 - deviance[1] / deviance[4]",
        lambda result: [result.leaderboard.loc["elastic net", "explained"]],
        ("glmnet", "ranger", "gbm"),
        tolerance=0.02,
        target=3,
    )
