"""Random-effects pooling: against metafor, closed forms and invariants."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pybridge.stats.estimates import COLUMNS, Estimates
from pybridge.stats.forest import forest
from pybridge.stats.random_effects import random_effects


def pooled(values, variances, scale="identity", backend="python"):
    studies = Estimates(np.array([values], float), np.array([variances], float), scale)
    return random_effects(studies, ["m"], backend=backend).table.loc["m"]


@pytest.mark.parametrize("k", [1, 2, 3, 8, 36])
def test_metafor_agrees(k):
    rng = np.random.default_rng(k)
    unit = 10.0 ** rng.integers(-4, 3, (25, 1))
    se = rng.lognormal(0, 1, (25, k))
    y = rng.standard_t(3, (25, k)) * np.hypot(se, rng.choice([0, 1, 10], (25, 1)))
    y[rng.random(y.shape) < 0.1] = np.nan
    studies = Estimates(y * unit, (se * unit) ** 2)
    ours, theirs = (random_effects(studies, range(25), backend=b) for b in ("python", "r"))
    np.testing.assert_allclose(ours.table, theirs.table, rtol=1e-6, atol=1e-12)
    np.testing.assert_allclose(ours.weights, theirs.weights, rtol=1e-6)


def test_equal_variances_give_the_t_interval():
    y = np.array([0.2, 1.1, 0.7, 1.9, -0.4])
    found = pooled(y, [0.1] * 5)
    assert found.tau2 == pytest.approx(y.var(ddof=1) - 0.1, rel=1e-11)
    assert found.i2 == pytest.approx(1 - 0.1 / y.var(ddof=1))
    assert (found.lower, found.upper) == pytest.approx(
        stats.ttest_1samp(y, 0).confidence_interval()
    )
    margin = stats.t.ppf(0.975, 3) * np.sqrt(found.tau2 + y.var(ddof=1) / 5)
    assert found.prediction_upper == pytest.approx(y.mean() + margin)


@pytest.mark.parametrize("backend", ["python", "r"])
def test_few_equal_and_undefined_studies(backend):
    one = pooled([0.7, 1.0, np.nan, 0.6], [0.001, 0.0, 0.001, np.inf], "auc", backend)
    assert (one.k, one.estimate) == (1, pytest.approx(0.7))
    assert one.lower < 0.7 < one.upper
    assert one[["prediction_lower", "tau2", "i2"]].isna().all()
    two = pooled([1.0, 1.01], [1, 1], "log", backend)
    assert (two.tau2, two.i2) == (0, 0)
    assert np.isnan(two.prediction_lower)
    assert np.isnan(pooled([0.3] * 3, [1, 2, 3], backend=backend).lower)
    assert pooled([0, np.nan], [1, 1], "log", backend).drop("k").isna().all()


def test_a_forest_plot_of_36_rows_has_no_overlapping_labels():
    rng = np.random.default_rng(0)
    studies = Estimates(rng.lognormal(0, 0.3, (1, 36)), rng.lognormal(-4, 1, (1, 36)), "log")
    studies.values[0, :2], studies.variances[0, 2] = (0, np.nan), 50
    fit = random_effects(studies, ["oe_ratio"])
    rows = pd.DataFrame(studies[0].wald(), [f"Centre {j}" for j in range(36)], COLUMNS)
    ax = forest(rows, fit.weights[0], fit.table.iloc[0], "O:E", reference=1, log=True)
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 38
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert max(box.x1 for box in boxes) <= ax.figure.bbox.x1
    assert ax.get_xlim()[1] < 20
    cut_short = {line.get_marker(): list(line.get_ydata()) for line in ax.lines}
    assert 2 in cut_short[">"] and 37 not in cut_short[">"] + cut_short["<"]
