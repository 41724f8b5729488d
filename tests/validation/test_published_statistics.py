"""What published validation scripts print, against the R functions that they call."""

import numpy as np
import pytest
from scipy.stats import chi2

import pybridge as pb
from examples.asah_roc import in_r
from pybridge.stats.deviance import binomial_deviances
from pybridge.stats.link import expit, logit
from pybridge.validation.calibration import PROFILED
from tests.roc_curves.support import Y8, close, cohort

DATA = cohort(150)
Y, RISK = DATA["y"].to_numpy(), expit(1.5 * DATA["a"].to_numpy() - 0.5)
SMOOTH = {
    "lowess": "function(at) approx(lowess(p, y, iter = 0), xout = at, ties = mean, rule = 2)$y",
    "loess": "function(at) predict(loess(y ~ p), at)",
}


@pytest.mark.parametrize("curve", SMOOTH)
@pytest.mark.parametrize("decimals", [1, 2, 15])
def test_local_curves_are_those_of_r(curve, decimals):
    risk = RISK.round(decimals)
    result = pb.validate_risks(Y, risk, curve=curve)
    drawn = result.calibration_curve()
    code = (
        f"f <- {SMOOTH[curve]}; e <- abs(f(p) - p); c(mean(e), quantile(e, c(.5, .9, 1)), f(grid))"
    )
    expected = in_r(code, y=Y, p=risk, grid=drawn["risk"].to_numpy())
    close(result.tidy()["estimate"][["ici", "e50", "e90", "emax"]], expected[:4])
    close(drawn["observed"], expected[4:].clip(0, 1))


@pytest.mark.parametrize(("curve", "mean", "sd"), [("loess", -11, 0.01), ("lowess", -60, 120)])
def test_local_curves_on_risks_of_very_different_sizes(curve, mean, sd):
    rng = np.random.default_rng(0)
    risk = np.sort(np.append(expit(rng.normal(mean, sd, 3000)), 0.99))
    y = (rng.random(len(risk)) < 0.1 + 0.8 * risk) * 1.0
    expected = in_r(f"f <- {SMOOTH[curve]}; max(abs(f(p) - p))", y=y, p=risk)
    close(pb.validate_risks(y, risk, curve=curve).tidy().loc["emax", "estimate"], expected, 1e-6)


@pytest.mark.parametrize("values", [(0.3, 0.3), (0.2, 0.6)])
def test_few_distinct_risks_have_a_lowess_curve_but_no_loess_one(backend, values):
    risk = np.resize(values, len(Y))
    loess, lowess = (
        pb.validate_risks(Y, risk, curve=curve, backend=backend) for curve in ("loess", "lowess")
    )
    assert np.isnan(loess.tidy().loc["emax", "estimate"])
    assert "too few distinct risks" in loess.summary()
    close(lowess.tidy().loc["emax", "estimate"], max(abs(Y[risk == p].mean() - p) for p in values))


def test_profile_intervals_are_those_of_confint(backend):
    table = pb.validate_risks(Y, RISK, interval="profile", backend=backend).tidy()
    code = "c(confint(glm(y ~ offset(eta), binomial)), t(confint(glm(y ~ eta, binomial))[2:1, ]))"
    expected = in_r(f"suppressMessages({code})", y=Y, eta=logit(RISK))
    close(table.loc[list(PROFILED), "lower":].to_numpy().ravel(), expected, 1e-4)
    best, _, *limits = table.loc["calibration_intercept"]
    least, *at_limits = (binomial_deviances(Y, a + logit(RISK)).sum() for a in (best, *limits))
    close(np.subtract(at_limits, least), chi2.ppf(0.95, 1), 1e-5)


@pytest.mark.parametrize("decimals", [1, 15])
def test_the_statistics_are_those_of_val_prob(decimals):
    risk = RISK.round(decimals)
    result = pb.validate_risks(Y, risk, val_prob=True)
    found = result.val_prob()["value"]
    names = ", ".join(map(repr, found.index))
    code = f"suppressWarnings(rms::val.prob(p, y, pl = FALSE))[c({names})]"
    close(found, in_r(code, y=Y, p=risk), 1e-6)
    assert ("As in rms" in result.summary()) == (decimals == 1)


def test_spiegelhalters_z_is_the_excess_of_the_brier_score():
    found = pb.validate_risks(Y, RISK, val_prob=True).val_prob()["value"]
    spread = RISK * (1 - RISK)
    close(
        found["S:z"], (len(Y) * found["Brier"] - spread.sum()) / (spread @ (1 - 4 * spread)) ** 0.5
    )


def test_separated_classes_have_no_profile_slope_or_statistics(backend):
    options = {"interval": "profile", "val_prob": True, "backend": backend}
    result = pb.validate_risks(Y8, np.linspace(0.1, 0.8, 8), **options)
    assert result.tidy()["lower"][list(PROFILED)].isna().tolist() == [False, True, True]
    assert result.val_prob()["value"].isna().all()


def test_net_benefit_in_its_other_forms(backend):
    risks = {"free": RISK, "costly": RISK}
    options = {"thresholds": [0, 0.2], "harm": {"costly": 0.02}, "backend": backend}
    table = pb.validate_risks(Y, risks, **options).net_benefit()
    spared = RISK < 0.2
    avoided = np.mean(spared * (1 - Y)) - 4 * np.mean(spared * Y)
    close(table.loc["free"]["interventions_avoided"], [np.nan, avoided])
    close(table.loc["free", 0.0][["net_benefit", "standardized"]], [Y.mean(), 1])
    cost = [0.02, 0, 0.02, 0.02, 0, 0.02 / Y.mean(), 0.08]
    close(table.loc["free", 0.2] - table.loc["costly", 0.2], cost)


def test_the_command_gives_them_all_for_models_and_groups(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("data.csv")
    models = [pb.Model({"a": 1.2}, -0.8, "risks"), pb.Model({"b": 1}, name="points")]
    pb.write_models(models, "models.json")
    options = "--curve loess --interval profile --val-prob --harm 0.01 --by site --backend both"
    done = cli(*f"validate models.json data.csv --outcome y {options} --json".split())
    assert done.json["crosscheck"]["ok"]
    assert "S:z" in {row["statistic"] for row in done.json["tables"]["Statistics of val.prob"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"harm": -1}, "at least 0"),
        ({"harm": {"other": 0.1}}, "'other'"),
        ({"interval": "exact"}, "profile"),
        ({}, "val_prob=True"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.validate_risks(Y, RISK, **options).val_prob()
