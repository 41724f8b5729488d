"""`compare` for a time to an event, on simulated data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybridge as pb
from pybridge.comparison.horizon import inverse_weights, states

TRUE = pb.Model({"a": 0.8, "b": -0.5}, baseline_hazard={1: 0.4}, name="true")
QUICK = {"time": "time", "horizon": 1, "folds": 4, "repeats": 2, "n_jobs": 1}


def cohort(n=1200, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    time, end = rng.exponential(size=n) / (0.4 * np.exp(0.8 * a - 0.5 * b)), rng.uniform(0, 3, n)
    return pd.DataFrame({"a": a, "b": b, "time": np.minimum(time, end), "status": 1 * (time < end)})


def test_the_weights_give_the_known_brier_score():
    y = np.array([[1.0, 2, 2, 3, 3, 3, 4, 4, 5, 6], [1, 1, 0, 1, 1, 0, 1, 0, 0, 1]]).T
    risk = np.array([0.9, 0.4, 0.7, 0.8, 0.3, 0.5, 0.6, 0.2, 0.4, 0.1])
    squares = np.nan_to_num(risk - states(y, 3)) ** 2
    assert inverse_weights(y, 3, None) @ squares == pytest.approx(0.179)


@pytest.mark.parametrize("competes", [False, True])
def test_a_published_model_gets_the_figures_of_validate(competes):
    data, more = cohort(), {"competing": 2} if competes else {}
    data.loc[competes & (data.index % 5 == 0), "status"] = 2
    row = pb.compare(TRUE, data, "status", strategies=["published"], **QUICK, **more).tidy().iloc[0]
    table = pb.validate(TRUE, data, "status", time="time", horizon=1, **more).tidy()
    names = ["calibration_intercept", "calibration_slope", "brier"]
    assert_allclose(row[names].astype(float), table["estimate"][names], atol=1e-9)
    assert row["auc"] == pytest.approx(table["estimate"]["auc"], abs=0.01)


def test_a_wrong_baseline_is_mended():
    wrong = pb.Model(TRUE.coef, baseline_hazard={1: 0.1}, name="low")
    result = pb.compare(wrong, cohort(), "status", strategies=["published", "baseline"], **QUICK)
    assert result.chosen == "baseline: low"
    assert result.model.baseline.at(1) == pytest.approx(0.4, rel=0.15)


def test_delayed_entry_is_allowed_for():
    data = cohort(6000, 1)
    data["start"] = np.random.default_rng(2).uniform(-0.3, 0.9, len(data)).clip(0)
    seen = data[data["time"] > data["start"]]
    table = pb.compare(
        TRUE, seen, "status", strategies=["published", "full"], entry="start", **QUICK
    ).tidy()
    assert_allclose(table["calibration_intercept"], 0, atol=0.15)
    ignored = pb.compare(TRUE, seen, "status", strategies=["published"], **QUICK).tidy()
    assert ignored["calibration_intercept_upper"].iloc[0] < 0


def test_a_horizon_is_needed_and_a_model_that_lacks_it_is_only_ranked():
    with pytest.raises(pb.InputError, match="horizon="):
        twice = pb.Model({"a": 0.8}, baseline_hazard={1: 0.4, 2: 0.8})
        pb.compare(twice, cohort(), "status", time="time")
    only = QUICK | {"horizon": None, "strategies": ["published"]}
    assert pb.compare(TRUE, cohort(), "status", **only).horizon == 1
    options = QUICK | {"horizon": 1.5, "strategies": ["published", "recalibrate"]}
    result = pb.compare(TRUE, cohort(), "status", **options)
    assert result.tidy()["brier"].isna().tolist() == [True, False]
    assert any("no baseline at this horizon" in note for note in result.notes)
