"""Mapping sheets, codebooks and truth tables as people type them."""

import numpy as np
import pandas as pd
import pytest

import pybridge as pb

CHOLESTEROL = {"a": {"x": np.linspace(4, 6, 15)}, "b": {"x": np.linspace(160, 240, 15)}}


def sheet(a=None, b=None, **cells):
    row = {"target": "t", "variable": "x", "confirmed": "yes"} | cells
    return pd.DataFrame([row | {"source": "a"} | (a or {}), row | {"source": "b"} | (b or {})])


def test_names_may_be_typed_in_other_ways():
    typed = sheet({"target": "age"}, {"source": "Ｂ.", "target": "Age"})
    pooled = pb.harmonize({"a": {"x": [50]}, "b": {"x": [50]}}, typed).data
    assert pooled.to_dict("list") == {"source": ["a", "b"], "age": [50, 50]}


def test_a_misspelt_source_is_refused():
    with pytest.raises(pb.InputError, match="confirms rows for 'c'"):
        pb.harmonize(CHOLESTEROL, sheet(b={"source": "c"}))


@pytest.mark.parametrize("code", ["-9 999", "-9/999", "999-990", "998 or 999"])
@pytest.mark.parametrize("values", [[50, 999], ["50", "999", "n/a"]])
def test_several_missing_codes_typed_as_one_are_refused(code, values):
    with pytest.raises(pb.InputError, match="is not one value"):
        pb.harmonize({"a": {"x": values}, "b": {"x": values}}, sheet(missing=code))


@pytest.mark.parametrize("cells", [{"unit": "mmol/L"}, {}])
def test_a_unit_that_the_values_disprove_is_refused(cells):
    with pytest.raises(pb.InputError, match="mg/dL"):
        pb.harmonize(CHOLESTEROL, sheet(target="chol", **cells))


def test_implausible_values_can_be_declared_real():
    with pytest.warns(pb.PybridgeWarning, match="far apart"):
        pooled = pb.harmonize(CHOLESTEROL, sheet(target="chol", unit="mmol/L", known_as="none"))
    assert pooled.data["chol"].max() == 240


def test_codes_that_differ_are_refused_until_they_are_recoded():
    data = {"a": {"x": [0, 1] * 10}, "b": {"x": [1, 2] * 10}}
    with pytest.raises(pb.InputError, match="code 't' differently"):
        pb.harmonize(data, sheet())
    pooled = pb.harmonize(data, sheet({"recode": "0=0; 1=1"}, {"recode": "1=0; 2=1"}))
    assert pooled.data["t"].tolist() == [0, 1] * 20


def test_a_codebook_finds_its_cohorts_however_they_are_typed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("north", "south"):
        pb.write_table({"v1": range(120, 150)}, f"{name}.csv")
    codebook = tmp_path / "codebook.csv"
    command = ("match", "north.csv", "south.csv", "--target", "sbp", "--codebook", codebook)
    codebook.write_text("dataset,variable,label\nNORTH,v1,Systolic BP\nsouth.,v1,Systolic BP\n")
    assert "2 of 2 targets" in cli(*command).out
    codebook.write_text("dataset,variable,label\nnorth,v0,Age\n,v1,Systolic BP\n")
    assert "some rows have no dataset" in cli(*command).err


def test_a_codebook_with_two_labels_for_a_variable_is_refused():
    with pytest.raises(pb.InputError, match="several labels for 'v1'"):
        pb.profile({"v1": [1]}, pd.DataFrame({"variable": "v1", "label": ["Age", "Weight"]}))


@pytest.mark.parametrize(
    ("dataset", "target"), [("soutth", "age"), ("south", "weigth"), ("", "age")]
)
def test_matches_under_a_misspelt_name_are_not_taken_for_non_matches(dataset, target):
    truth = {"dataset": ["north", dataset], "variable": ["x", "x"], "target": ["age", target]}
    cohorts = dict.fromkeys(["north", "south"], pd.DataFrame({"x": range(40, 80)}))
    with pytest.raises(pb.InputError, match=r"Correct the spelling|no dataset"):
        pb.default_matcher(["age", "weight"]).evaluate(cohorts, truth)


def test_a_measurement_is_not_lost_in_a_yes_no_target():
    data = {"oldpeak": [0, 1, 1.5, 2.3, 0.8, 3.1, 0.4, 0]}
    sheet = {"target": ["st"], "variable": ["oldpeak"], "confirmed": ["yes"], "kind": ["binary"]}
    with pytest.raises(pb.InputError, match="Set kind to number"):
        pb.harmonize({"a": data}, sheet | {"format": ["pybridge-mapping 2"]})


def test_targets_from_the_rows_of_a_papers_table():
    model = pb.Model({"ST depression": 0.5, "Non-anginal": -1.0, "sbp-dbp": 0.01}, intercept=0.0)
    kinds = {target.name: target.concept.kind for target in pb.default_matcher(model).targets}
    assert kinds == {"ST depression": "", "Non-anginal": "", "sbp": "number", "dbp": "number"}


def test_several_cohorts_matches_are_in_one_table():
    ages = range(40, 80)
    found = pb.default_matcher(["age"]).match({"a": {"age": ages}, "b": {"age_yrs": ages}})
    assert next(iter(found.tables().values())).loc["age"].tolist() == ["age", "age_yrs"]
    assert found.headline().startswith("In 2 cohorts, 2 of 2")
