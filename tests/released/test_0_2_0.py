"""Every file that release 0.2.0 stored opens, and gives the result that it gave then."""

import json
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import pybridge as pb

FOLDER = Path(__file__).with_name("0.2.0")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(scope="module")
def cohort():
    return pb.read_data(FOLDER.with_name("0.1.0") / "cohort.csv")


@pytest.mark.parametrize("file", EXPECTED["risks"])
def test_models(file, cohort):
    models = pb.read_models(FOLDER / file)
    stored = json.loads((FOLDER / file).read_text())["models"]
    assert json.dumps([model.to_dict() for model in models]) == json.dumps(stored)
    for model in models:
        risks = model.predict(cohort, horizon=5 if model.is_survival else None)
        assert_allclose(risks[:5], EXPECTED["risks"][file][model.name], rtol=1e-13)


def test_imputer(cohort):
    gaps = cohort.assign(bmi=cohort["bmi"].mask(cohort.index == 0))
    risks = pb.predict(pb.read_models(FOLDER / "imputer.json"), gaps, impute=True).values["risk"]
    assert_allclose(risks[0], EXPECTED["imputed_risk"], rtol=1e-12)


def test_matcher_and_profile(cohort):
    matcher = pb.read_matcher(FOLDER / "matcher.json")
    for source in (cohort, pb.read_profile(FOLDER / "profile.json")):
        found = matcher.suggest(source).query("match")
        assert sorted(found[["target", "variable"]].to_numpy().tolist()) == EXPECTED["matches"]


def test_mapping_sheet(cohort):
    pooled = pb.harmonize({"cohort": cohort}, pb.read_data(FOLDER / "mapping.csv")).data
    for target, expected in EXPECTED["pooled"].items():
        assert_allclose(pooled[target][:5].astype(float), expected, rtol=1e-13)


def test_finished_checkpoint(tmp_path):
    folder = shutil.copytree(FOLDER / "checkpoint", tmp_path / "checkpoint")
    result = pb.simulate("synthesis", 4, 1, scenario="S1", correlation=0.3, checkpoint=folder)
    assert_allclose(result.tidy()["auc"], EXPECTED["simulated_auc"], rtol=1e-13)
    assert result.versions["pybridge"] == "0.2.0"
