"""What the commands that fit a model share."""

import pytest

import pybridge as pb


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models, cohort = pb.demo_data()
    cohort = cohort.assign(grade="low").iloc[:400]
    cohort.loc[200:, "grade"] = "high"
    cohort.loc[cohort.groupby("y").head(2).index, "grade"] = "rare"
    pb.write_models(models, "models.json")
    pb.write_table(cohort, "cohort.csv")
    return cohort


def test_a_rare_level_is_saved_only_when_asked(cli, cohort):
    fit = ["redevelop", "cohort.csv", "--outcome", "y", "--predictor", "grade", "--method", "full"]
    assert cli(*fit, "--out", "cut.json").code == 0
    assert cli(*fit, "--out", "whole.json", "--keep-small-cells").code == 0
    with pytest.raises(pb.InputError, match="rare"):
        pb.read_models("cut.json")[0].predict(cohort)
    assert pb.read_models("whole.json")[0].predict({"grade": ["rare"]}) == pytest.approx(0.5)
    assert "add --out" in cli(*fit, "--keep-small-cells").err


def test_resampling_needs_outcomes(cli, cohort):
    pb.write_table(cohort.assign(y=float("nan")), "cohort.csv")
    done = cli(
        "aggregate", "models.json", "cohort.csv", "--outcome=y", "--method=pooled", "--n-boot=5"
    )
    assert done.code == 2 and "--n-boot needs outcomes" in done.err
