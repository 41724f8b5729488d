import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import pybridge as pb
from pybridge.harmonization.battery import simulate_cohorts


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def files():
    """Two files of the same patients, in other names, units and codes."""
    rng = np.random.default_rng(0)
    chol, male, y = rng.normal(5.5, 1, 80), rng.integers(0, 2, 80), rng.integers(0, 2, 80)
    first = {
        "MAR1": chol * 38.665,
        "Gender": np.where(male, "M", "F"),
        "Event": np.where(y, "yes", "no"),
    }
    pd.DataFrame(first).to_csv("007.csv", index=False)
    pd.DataFrame({"variable": ["MAR1"], "label": ["=Total cholesterol"]}).to_csv(
        "007.labels.csv", index=False
    )
    pyreadstat.write_sav(
        pd.DataFrame({"v1": chol, "v2": 2.0 - male, "v3": y}),
        "oslo.sav",
        column_labels=["Kolesterol (mmol/l)", "Kjønn", "Outcome"],
        variable_value_labels={"v2": {1: "Mann", 2: "Female"}},
    )
    return pd.DataFrame({"chol": chol, "male": male, "y": y})


MATCH = ("match", "007.csv", "oslo.sav", "--target", "chol,male", "--outcome", "y")


def confirm(name):
    """Copy `suggested` to `confirmed`. In a CSV file, whatever looks like a number becomes one."""
    if name.endswith("csv"):
        table = pd.read_csv(name)
        table.assign(confirmed=table["suggested"]).to_csv(name, sep=";", decimal=",", index=False)
        return
    book = openpyxl.load_workbook(name)
    for row in book.active.iter_rows(min_row=2):
        row[3].value = row[4].value
    book.save(name)


@pytest.mark.parametrize("name", ["map.csv", "map.xlsx"])
def test_from_files_through_a_spreadsheet_to_a_model(cli, files, name):
    assert cli(*MATCH, "--out", name, "--backend", "both").code == 0
    harmonize = ("harmonize", "007.csv", "oslo.sav", "--mapping", name, "--out", "pooled.csv")
    assert "is confirmed" in cli(*harmonize).err
    confirm(name)
    done = cli(*harmonize, "--changes", "changes.csv", "--backend", "both", "--json")
    assert done.json["crosscheck"]["ok"]
    pooled = pb.read_data("pooled.csv")
    np.testing.assert_allclose(pooled[["chol", "male", "y"]], pd.concat([files, files]))
    assert len(pb.read_data("changes.csv")) == 3 * 80 + (files["male"] == 0).sum()
    model = pb.Model({"chol": 0.3, "male": 0.5}, intercept=-2)
    auc = [pb.validate(model, data, "y").tidy().loc["auc", "estimate"] for data in (pooled, files)]
    assert auc[0] == pytest.approx(auc[1], abs=1e-3)


def test_a_confirmed_sheet_and_the_inputs_are_never_overwritten(cli, files):
    assert [cli(*MATCH, "--out", "map.csv").code for _ in range(2)] == [0, 0]
    confirm("map.csv")
    assert "someone has confirmed" in cli(*MATCH, "--out", "map.csv").err
    assert "is an input" in cli(*MATCH, "--out", "007.labels.csv").err
    assert (
        "is an input"
        in cli("harmonize", "007.csv", "--mapping", "map.csv", "--changes", "007.csv").err
    )


def test_a_profile_can_be_matched_but_not_pooled(cli, files):
    assert cli("profile", "oslo.sav", "--out", "oslo.json").code == 0
    assert cli("match", "oslo.json", "--json").json == cli("match", "oslo.sav", "--json").json
    listed = {row["target"] for row in cli("match", "oslo.json", "--json").json["tables"]["oslo"]}
    assert listed - {"death"} == {"sex", "outcome", "total_cholesterol"}
    cli(*MATCH, "--out", "map.csv")
    assert "no rows" in cli("harmonize", "oslo.json", "--mapping", "map.csv").err


@pytest.mark.parametrize("preset", ["bagged", "paper"])
def test_training_and_using_a_matcher(cli, preset):
    given = simulate_cohorts(np.random.default_rng(0), 5)
    data = [f"{name}.csv" for name in given["cohorts"]]
    for file, table in zip(data, given["cohorts"].values(), strict=True):
        table.to_csv(file, index=False)
    for name in ("truth", "targets"):
        given[name].to_csv(f"{name}.csv", index=False)
    rows = [(name, *pair) for name, labels in given["labels"].items() for pair in labels.items()]
    pd.DataFrame(rows, columns=["dataset", "variable", "label"]).to_csv("book.csv", index=False)
    options = ["--truth", "truth.csv", "--targets", "targets.csv", "--codebook", "book.csv"]
    if preset == "paper":
        assert cli("matcher", "rules", "--targets", "targets.csv", "--out", "rules.xlsx").code == 0
        options += ["--preset", "paper", "--rules", "rules.xlsx", "--folds", "2"]
    done = cli("matcher", "train", *data, *options, "--validation", "cohort5", "--out", "m.json")
    assert "Accuracy in validation" in done.out
    found = cli("match", data[0], "--matcher", "m.json", "--target", "sex", "--json").json
    expected = given["truth"].query("dataset == 'cohort1' and target == 'sex'")["variable"].item()
    assert found["tables"]["cohort1"][0]["variable"] == expected
