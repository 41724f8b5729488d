"""Every file that release 0.1.0 stored opens, and gives the result that it gave then."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pybridge as pb

FOLDER = Path(__file__).with_name("0.1.0")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(scope="module")
def cohort():
    return pb.read_data(FOLDER / "cohort.csv")


@pytest.mark.parametrize("file", ["models.json", "models.csv"])
def test_models(file, cohort):
    risks = {model.name: model.predict(cohort)[:5] for model in pb.read_models(FOLDER / file)}
    assert list(risks) == list(EXPECTED["risks"])
    for name, expected in EXPECTED["risks"].items():
        assert_allclose(risks[name], expected, rtol=1e-13)


def test_models_open_whole():
    stored = json.loads((FOLDER / "models.json").read_text())["models"]
    for file in ("models.json", "models.csv"):
        assert [model.to_dict() for model in pb.read_models(FOLDER / file)] == stored


def test_recalibrated_model(cohort):
    [model] = pb.read_models(FOLDER / "steps.json")
    assert_array_equal(model.predict(cohort)[:5], EXPECTED["steps"])
    stored = json.loads((FOLDER / "steps.json").read_text())
    steps = {"cuts": stored["cuts"], "risks": stored["risks"]}
    assert model.to_dict() == stored["base"] | {"steps": steps}


def test_recalibrated_model_on_the_command_line(cli, tmp_path):
    files = [str(FOLDER / name) for name in ("steps.json", "cohort.csv")]
    assert cli("predict", *files, "--out", str(tmp_path / "risks.csv")).code == 0
    assert_allclose(pd.read_csv(tmp_path / "risks.csv")["risk"][:5], EXPECTED["steps"], rtol=1e-13)


def test_matcher_and_profile(cohort):
    matcher = pb.read_matcher(FOLDER / "matcher.json")
    for source in (cohort, pb.read_profile(FOLDER / "profile.json")):
        found = matcher.suggest(source).query("match")
        assert sorted(found[["target", "variable"]].to_numpy().tolist()) == EXPECTED["matches"]


def test_mapping_sheet(cohort):
    pooled = pb.harmonize({"cohort": cohort}, pb.read_data(FOLDER / "mapping.csv"))
    assert_allclose(pooled.data["total_cholesterol"][:5], EXPECTED["pooled_cholesterol"], 1e-13)


@pytest.mark.parametrize("release", [pb.__version__, "99.0.0"])
def test_finished_checkpoint(release, tmp_path, monkeypatch):
    monkeypatch.setattr(pb, "__version__", release)
    folder = shutil.copytree(FOLDER / "checkpoint", tmp_path / "checkpoint")
    result = pb.simulate("synthesis", 4, 1, scenario="S1", correlation=0.3, checkpoint=folder)
    # The mean AUC of each method, as release 0.1.0 reads it from this folder.
    means = [0.768735, 0.765462, 0.744680, 0.759751, 0.759751, 0.561365]
    assert_allclose(result.tidy()["auc"], means, rtol=0, atol=1e-9)
    assert result.versions == {"pybridge": "0.1.0", "numpy": "2.4.6"}
    for file in (FOLDER / "checkpoint").iterdir():
        assert (folder / file.name).read_bytes() == file.read_bytes()
