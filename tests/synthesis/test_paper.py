"""The paper's estimator and comparators, against the authors' outputs and the appendix."""

import json
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybridge as pb
from pybridge.simulation import scenarios
from tests.synthesis.helpers import COHORT, MODELS, altered, area, bare, with_covariance

REFERENCE = Path(__file__).parents[1] / "reference" / "combine_lp"
EXACT = {"rtol": 0, "atol": 1e-10}


@pytest.mark.parametrize("case", ["case01", "case02", "case03", "case04"])
def test_recorded_outputs_of_the_authors_script(case, backend):
    expected = json.loads((REFERENCE / case / "expected.json").read_text())
    data = pd.read_csv(REFERENCE / case / "current.csv")
    keys = {"coef": "beta", "mean0": "mu0", "mean1": "mu1", "sd0": "sd0", "sd1": "sd1"}
    models = [
        pb.Model(
            **{ours: pd.Series(s[theirs], s["variables"]) for ours, theirs in keys.items()},
            auc=s["auc"], n_events=s["n1"], n_nonevents=s["n0"],
        )
        for s in expected["studies"]
    ]  # fmt: skip
    ours, mean, best = (
        pb.synthesize(models, data.drop(columns="y"), method, "mean", backend=backend)
        for method in ("auc", "mean", "best")
    )
    assert_allclose(ours.output["covariance"], expected["sigma_current"], **EXACT)
    assert_allclose(ours.weights, expected["w_opt2"], **EXACT)
    assert_allclose(ours.model.coef, expected["final_coefficients"], **EXACT)
    assert_allclose(mean.model.coef, expected["mean_coefficients"], **EXACT)
    assert best.weights.argmax() + 1 == expected["best_reported_study"]
    scored = {"our": ours.model, "mean": mean.model, "best_reported": best.model}
    for name, model in (scored | {"study1": models[0], "study2": models[1]}).items():
        assert area(model, data) == pytest.approx(expected["auc"][name], abs=1e-10)


@pytest.mark.parametrize(
    ("covariance", "gaps", "weights", "printed_auc"),
    [
        # Example 2 prints 0.894, which is Φ(A²); Φ(A) is 0.868.
        ([[1, 0.8], [0.8, 1]], [1, 0.5], [5 / 3, -5 / 6], 0.868),
        (
            [[1, 0.3, 0.8], [0.3, 1, 0.5], [0.8, 0.5, 1]],
            [1, 0.8, 0.5],
            [1.942, 0.992, -1.55],
            0.919,
        ),
    ],
)
def test_examples_2_and_3(covariance, gaps, weights, printed_auc, backend):
    data = with_covariance(covariance)
    models = [
        pb.Model({x: 1}, mean0={x: 0}, mean1={x: gap}) for x, gap in zip(data, gaps, strict=True)
    ]
    result = pb.synthesize(models, data, "auc", backend=backend)
    assert_allclose(result.weights, weights, atol=5e-4)
    assert NormalDist().cdf(np.sqrt(result.weights @ gaps)) == pytest.approx(printed_auc, abs=5e-4)


@pytest.mark.parametrize(
    ("delta", "pooled"),
    # Differences 0.2 and 1 with variances 0.02 and 0.08: Q = 6.4 and τ² = 0.27.
    [("mean", 0.6), ("fixed", 0.36), ("random", (0.2 / 0.29 + 1 / 0.35) / (1 / 0.29 + 1 / 0.35))],
)
def test_pooling_of_the_class_means(delta, pooled, backend):
    spread = {"mean0": {"x1": 0}, "sd0": {"x1": 1}, "sd1": {"x1": 1}}
    models = [
        pb.Model({"x1": gap}, mean1={"x1": gap}, n_events=n, n_nonevents=n, **spread)
        for gap, n in [(0.2, 100), (1.0, 25)]
    ]
    result = pb.synthesize(models, with_covariance([[1]]), "auc", delta, backend=backend)
    assert result.model.coef["x1"] == pytest.approx(pooled, abs=1e-12)


def test_risks_and_expected_auc_follow_the_formulas(backend):
    data, model = with_covariance([[2]]), pb.Model({"x1": 3}, mean0={"x1": 0}, mean1={"x1": 1})
    result = pb.synthesize(model, data, "auc", prevalence=0.2, backend=backend)
    m, q = 0.5, 0.16
    assert result.model.coef["x1"] == pytest.approx(m / (1 - q * m))
    assert result.expected_auc == pytest.approx(NormalDist().cdf(np.sqrt(m / (1 - q * m) / 2)))
    assert result.model.predict(data).mean() == pytest.approx(0.2, abs=1e-12)
    with pytest.raises(pb.EstimationError, match="no calibrated risks"):
        pb.synthesize(altered(model, mean1={"x1": 3}), data, "auc", prevalence=0.5, backend=backend)


def test_the_mean_is_over_the_studies_that_report_a_term():
    models = [pb.Model({"age": 0.02, "male": 0.0}), pb.Model({"age": 0.04, "male": 1, "bmi": 0.1})]
    coef = pb.synthesize(models, COHORT, "mean").model.coef
    assert coef.to_dict() == pytest.approx({"age": 0.03, "male": 0.5, "bmi": 0.1})


def test_the_best_model_needs_only_its_own_columns():
    model = pb.synthesize(MODELS, COHORT, "best").model
    assert model.coef.to_dict() == max(MODELS, key=lambda m: m.auc).coef.to_dict()


def test_a_method_without_its_summaries_names_what_is_missing():
    with pytest.raises(pb.InputError, match=r"mean0 and mean1.*'age'.*pooled"):
        pb.synthesize(bare(MODELS), COHORT, "auc")
    with pytest.raises(pb.InputError, match="reported auc"):
        pb.synthesize(bare(MODELS), COHORT, "best")
    uncounted = [altered(MODELS[0], n_events=None), *MODELS[1:]]
    with pytest.raises(pb.InputError, match=r"'North'.*delta='mean'"):
        pb.synthesize(uncounted, COHORT, "auc")
    assert np.isfinite(pb.synthesize(uncounted, COHORT, "auc", "mean").weights).all()


def test_the_script_preset_reproduces_the_authors_monte_carlo_means():
    rng, areas = np.random.default_rng(0), []
    for _ in range(40):
        run = scenarios.draw("S1", -0.3, rng, "script")
        data = pd.DataFrame(run.x).add_prefix("x")
        models = run.studies.models(list(data), ["A", "B"])
        combined = [pb.synthesize(models, data, method).model for method in ("auc", "mean")]
        areas.append([area(model, data.assign(y=run.y)) for model in [*combined, *models]])
    assert_allclose(np.mean(areas, axis=0), [0.8288, 0.8126, 0.7962, 0.5295], atol=0.012)


def test_every_scenario_exists_at_the_papers_correlations_and_not_beyond():
    for name in scenarios.SCENARIOS:
        for correlation in scenarios.CORRELATIONS:
            root = scenarios.covariance_root(name, correlation)
            assert_allclose(np.sum(root**2, axis=1), np.arange(1, len(root) + 1))
    with pytest.raises(pb.InputError, match="not positive definite"):
        scenarios.covariance_root("S1", -0.6)
