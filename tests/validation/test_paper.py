"""What a paper takes from a validation: Table 1, the tables in words, the figures, the methods."""

import pickle
import re
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import pybridge as pb
from pybridge.core import disclosure
from pybridge.core.wording import with_limits
from pybridge.validation.risk_groups import risk_groups

STUDY = {"n_events": 100, "n_nonevents": 300, "mean": {"age": 55.0, "sexmale": 0.4}}
MODEL = pb.Model({"age": 0.04, "sexmale": 0.5}, -3.2, "Score", sd={"age": 9.0}, **STUDY)


def cohort(n=400, sites=4):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"age": rng.normal(60, 10, n), "sex": rng.choice(["female", "male"], n)})
    y = rng.random(n) < MODEL.predict(data)
    return data.assign(y=y * 1, site=[f"S{k % sites}" for k in range(n)])


def cells_of(path):
    return [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]


def test_table_one_describes_the_observed_values():
    data = cohort()
    data.loc[:39, "age"] = np.nan
    result = pb.validate(MODEL, data, "y", cluster="site", imputations=2)
    ages, men = data["age"][data["y"] == 1], (data["sex"] == "male")[data["site"] == "S2"]
    expected = f"{ages.mean():.1f} ({ages.std():.1f})"
    data.loc[:, ["age", "y"]] = 0  # The table is made later, but of the data as they were.
    table = result.table_one()
    assert table.loc[("age", "mean (SD)"), "Event"] == expected
    assert table.loc[("age", "missing"), "All"] == "40 (10.0%)"
    study = [cell for cell in table["Study of Score"] if cell]
    assert study == ["400", "100 (25.0%)", "55.0 (9.0)", "40.0%"]
    by_centre = result.table_one("centre")
    assert by_centre.loc[("sex", "male, n (%)"), "S2"] == f"{men.sum()} ({men.mean():.1%})"


def test_a_pickle_has_table_one_and_not_the_predictors():
    data = cohort()
    result = pb.validate(MODEL, data, "y")
    stored = pickle.dumps(result)
    assert data["age"].to_numpy()[:1].tobytes() not in stored
    assert pickle.loads(stored).table_one().equals(result.table_one())


def test_table_one_pools_rare_levels_and_small_centres():
    data = cohort().assign(ward=["Zennor"] * 2 + ["A"] * 98 + ["B"] * 300)
    data.loc[:2, "site"] = "Tiny"
    model = pb.Model({"age": 0.04, "ward == 'B'": 0.1}, -3, levels={"ward": ["A", "B", "Zennor"]})
    result = pb.validate(model, data, "y", cluster="site")
    text = result.table_one().to_csv() + result.table_one("centre").to_csv()
    assert "(other)" in text
    assert not re.search("Zennor|Tiny", text)


def test_no_hidden_cell_can_be_had_by_subtraction():
    rng = np.random.default_rng(0)
    for _ in range(200):
        counts = rng.choice([0, 1, 3, 6, 20, 50], rng.integers(2, 6, 2))
        hidden = disclosure.cells_to_hide(counts)
        assert hidden[disclosure.is_small(counts)].all()
        for line, blank in zip([*counts, *counts.T], [*hidden, *hidden.T], strict=True):
            assert blank.sum() != 1
            assert blank.all() or not disclosure.is_small(line[blank].sum())


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.7093, 0.6761, 0.7419), "0.71 (0.68 to 0.74)"),
        ((0.7093, 0.7061, 0.7119), "0.709 (0.706 to 0.712)"),
        ((0.0432, 0.0301, 0.0563), "0.043 (0.030 to 0.056)"),
        ((-0.001, -0.33, 0.33), "0.00 (-0.33 to 0.33)"),
        ((0.5, np.nan, np.nan), "0.50"),
        ((np.nan,) * 3, ""),
    ],
)
def test_an_estimate_in_words(numbers, text):
    assert with_limits(*numbers) == text


def test_tables_name_the_level_of_their_intervals():
    data = cohort()
    for result in pb.validate(MODEL, data, "y", level=0.9), pb.roc(data.y, data.age, level=0.9):
        (table,) = (t for t in result.paper_tables().values() if "AUC" in t.index)
        expected = with_limits(*result.tidy().loc["auc", ["estimate", "lower", "upper"]])
        assert table.loc["AUC", "Estimate (90% CI)"] == expected


def test_grouped_points_have_wilsons_limits():
    data = cohort()
    risk = MODEL.predict(data)
    points = risk_groups(pb.validate(MODEL, data, "y")._found.overall[0])
    for point, rows in zip(points, np.split(risk.argsort(), 10), strict=True):
        test = stats.binomtest(data["y"][rows].sum(), len(rows))
        expected = [risk[rows].mean(), test.statistic, *test.proportion_ci(method="wilson")]
        np.testing.assert_allclose(point, expected, atol=1e-12)


def test_tied_risks_leave_no_tiny_group():
    risk = np.repeat([0.1, 0.2, 0.3, 0.4], [195, 6, 190, 9])
    y = np.arange(400) % 3 == 0
    points = risk_groups(pb.validate_risks(y, risk)._found.overall[0])
    np.testing.assert_allclose(points[:, 0], [risk[:195].mean(), risk[195:].mean()])


def test_every_decision_curve_has_treat_all():
    data = cohort()
    result = pb.validate(MODEL, data, "y", by="sex")
    panels = result.figures()["Decision curves by subgroup"]().axes
    for ax, rate in zip(panels, data.groupby("sex")["y"].mean(), strict=True):
        (line,) = (line for line in ax.lines if line.get_label() == "Treat all")
        assert line.get_ydata()[0] == pytest.approx(rate)
    assert "Treat all" in result.plot(kind="decision").get_legend_handles_labels()[1]


def test_the_methods_say_only_what_was_done():
    data, words = cohort(), ("chained equations", "REML", "sampling weights", "Subgroups")
    plain = pb.validate(MODEL, data, "y").methods_paragraph()
    assert "Calibration" in plain and not any(word in plain for word in words)
    data.loc[:39, "age"] = np.nan
    options = {"cluster": "site", "by": "sex", "weights": 2 - data["y"], "imputations": 2}
    full = pb.validate(MODEL, data, "y", **options).methods_paragraph()
    assert all(word in full for word in words) and "DeLong" not in full
    scores = pb.validate(pb.Model({"age": 1}), data, "y", missing="complete").methods_paragraph()
    assert "left out 40 of 400" in scores and "alibration" not in scores


def test_the_equation_is_rounded_and_names_its_reference():
    model = pb.Model({"age": 1 / 30, "sexmale": 0.123456}, -10 / 3)
    assert model.for_paper({"sex": ["female", "male"]}) == [
        "logit(risk) = -3.333 + 0.03333 × age + 0.123456 × sexmale",
        "Reference level: sex = female.",
    ]


def test_the_terminal_shows_one_screen(cli, tmp_path):
    pb.write_table(cohort(1800, 36), tmp_path / "d.csv")
    pb.write_models([MODEL], tmp_path / "m.json")
    command = "validate", tmp_path / "m.json", tmp_path / "d.csv", "--outcome", "y"
    screen = cli(*command, "--cluster", "site").out.splitlines()
    assert len(screen) <= 40 and screen[1].startswith("In 1,800 patients")
    assert "S35" in cli(*command, "--cluster", "site", "--full").out


def test_files_keep_text_as_text_and_name_no_small_group(cli, tmp_path):
    data = cohort(sites=2).replace({"S0": "=1+1", "S1": "<b>$x$"})
    data.loc[:1, "site"], data.loc[2:30, "site"] = "Tiny", "Next"
    pb.write_table(data, tmp_path / "d.parquet")
    pb.write_models([MODEL.named("../=A1")], tmp_path / "m.json")
    options = ["--outcome", "y", "--by", "site", "--tables", tmp_path / "t.xlsx"]
    files = tmp_path / "m.json", tmp_path / "d.parquet"
    assert cli("validate", *files, *options, "--figures", tmp_path / "f").code == 0
    cells = cells_of(tmp_path / "t.xlsx")
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert "=1+1" in [cell.value for cell in cells]
    drawn = [
        text
        for f in (tmp_path / "f").iterdir()
        for text in ElementTree.parse(f).getroot().itertext()
    ]
    assert "site = <b>$x$" in drawn
    assert "Tiny" not in "".join(drawn) + str([cell.value for cell in cells])


def test_a_vector_figure_does_not_hold_the_most_extreme_patient(tmp_path):
    data, drawn = cohort(), []
    for age in (120, 130):
        data.loc[0, "age"] = age
        (path,) = pb.isotonic(data["age"], data["y"]).save_figures(tmp_path)
        drawn.append(path.read_text())
    assert drawn[0] == drawn[1]
    (path,) = pb.roc(data["y"], data["age"]).save_figures(tmp_path, "pdf")
    assert path.read_bytes().startswith(b"%PDF")


def test_table_one_has_no_column_for_a_class_of_a_few_patients():
    data = cohort().assign(y=[1] * 3 + [0] * 397)
    assert list(pb.validate(MODEL, data, "y").table_one()) == ["All", "Study of Score"]
