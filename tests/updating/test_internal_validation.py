"""The bootstrap for optimism, on simulated cohorts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import pybridge as pb

RMS = """
by_rms <- function(data) {
  fit <- rms::lrm(y ~ x0 + x1 + x2 + x3, data, x = TRUE, y = TRUE, eps = 1e-10)
  set.seed(1)
  table <- rms::validate(fit, B = 20)[c("Dxy", "Slope", "Intercept", "B"), "index.corrected"]
  set.seed(1)
  counts <- replicate(20, tabulate(sample(nrow(data), replace = TRUE), nrow(data)))
  list(corrected = unname(table), counts = c(counts))
}
"""


def cohort(n, p, seed=0, effect=1.0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, p))).add_prefix("x")
    return data.assign(y=(rng.random(n) < expit(effect * data["x0"] - 0.5)) * 1)


def test_the_same_resamples_give_the_figures_of_rms(tmp_path, backend):
    (tmp_path / "rms.R").write_text(RMS)
    data = cohort(300, 4)
    theirs = pb.r_source(tmp_path / "rms.R").function("by_rms")(data)
    refitting = pb.redevelop(data, "y", method="full")._refitting
    counts = np.reshape(theirs["counts"], (20, 300)).astype(int)
    optimism = np.mean([refitting.optimism(*pair, backend) for pair in enumerate(counts)], axis=0)
    auc, _, _, slope, intercept, brier, _ = refitting.apparent(backend) - optimism
    assert_allclose([2 * auc - 1, slope, intercept, brier], theirs["corrected"], atol=1e-4)


def test_selection_is_repeated_in_each_resample():
    data = cohort(300, 25, effect=0)
    selected = pb.redevelop(data, "y", method="aic")
    as_if_given = pb.redevelop(data, "y", selected.model.terms, "full")
    whole, part = (fit.internal_validation(40).optimism["auc"] for fit in (selected, as_if_given))
    assert whole > 2 * part > 0


def test_missing_values_add_to_the_optimism():
    data = cohort(400, 8)
    gaps = data.mask(np.random.default_rng(1).random(data.shape) < 0.3).assign(y=data["y"])
    whole, imputed = (
        pb.redevelop(rows, "y", method="full").internal_validation().optimism["auc"]
        for rows in (data, gaps)
    )
    assert 1.15 * whole < imputed < 3 * whole


def test_the_table_is_like_that_of_validate():
    data, model = cohort(300, 2), pb.Model({"x0": 0.5, "x1": 0.1}, 0.0)
    fit = pb.update(model, data, "y")
    result, apparent = fit.internal_validation(20), pb.validate(fit.model, data, "y").tidy()
    assert result.tidy().columns.equals(apparent.columns)
    assert_allclose(result.apparent, apparent["estimate"][result.tidy().index], atol=1e-6)


def test_a_report_has_corrected_performance_and_odds_ratios(tmp_path):
    result = pb.redevelop(cohort(200, 2), "y", method="full")
    page = result.report(tmp_path / "fit.html").read_text("utf-8")
    assert "Corrected for optimism" in page and "Odds ratios" in page
    assert "optimism" not in result.summary()


def test_a_saved_result_has_no_rows():
    data = cohort(200, 2)
    saved = pickle.dumps(pb.redevelop(data, "y", method="full"))
    assert data["x0"].iloc[7].tobytes() not in saved
    with pytest.raises(pb.InputError, match="no patients' rows"):
        pickle.loads(saved).internal_validation()
