"""Tables whose scale is in doubt, and the tables of Cox models from Stata and lifelines."""

import pytest

import pybridge as pb
from pybridge.harmonization.matching.model_targets import model_targets


def read(tmp_path, text, option=""):
    (tmp_path / "model.csv").write_text(text)
    return pb.read_models(f"{tmp_path}/model.csv{option}")[0]


@pytest.mark.parametrize(
    "rows", ["a,1.6\nb,2.1", "a,1.15\nb,1.6\nc,2.1\nd,0.7", "b,2.1", "a,0.25\nb,2.1\nc,1.8"]
)
def test_numbers_sized_like_odds_ratios_need_their_scale(tmp_path, rows):
    text = f"term,Coefficient\nIntercept,-3.2\n{rows}\n"
    with pytest.raises(pb.InputError, match="log odds or odds ratios"):
        read(tmp_path, text)
    assert read(tmp_path, text, "#scale=log-odds").coef["b"] > 1.5
    assert read(tmp_path, text, "#scale=odds-ratio").coef["b"] < 0.75


def test_one_slope_near_1_needs_its_scale(tmp_path):
    with pytest.raises(pb.InputError, match="log odds or odds ratios"):
        read(tmp_path, "term,estimate\nIntercept,-3.2\nage,1.04\n")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows", ["a,0.04\nb,2.1", "a,1.613482\nb,2.1", "a,-0.6\nb,2.1", "b,0.4", "b,1", "b,1.034567"]
)
def test_plain_log_odds_are_read(tmp_path, rows):
    model = read(tmp_path, f"term,Coefficient\nIntercept,-3.2\n{rows}\n")
    assert model.coef["b"] == float(rows.rpartition(",")[2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", ["a,0.6\nc,0.4\nb,2.1", "b,0.7", "a,0.8\nb,0.65", "a,3\nb,2"])
def test_log_odds_that_could_be_ratios_are_read_with_a_warning(tmp_path, rows):
    text, b = f"term,Coefficient\nIntercept,-3.2\n{rows}\n", float(rows.rpartition(",")[2])
    with pytest.warns(pb.PybridgeWarning, match="could be odds ratios.*#scale="):
        assert read(tmp_path, text).coef["b"] == b
    assert read(tmp_path, text, "#scale=log-odds").coef["b"] == b
    assert read(tmp_path, text.replace("Coefficient", "log odds")).coef["b"] == b


@pytest.mark.filterwarnings("error")
def test_a_row_per_model_is_doubted_only_if_it_looks_like_ratios(tmp_path):
    with pytest.warns(pb.PybridgeWarning, match="could be odds ratios"):
        read(tmp_path, "Intercept,age,sex\n-3.2,1.04,1.5\n")
    assert read(tmp_path, "Intercept,smoker,sex\n-3.2,0.7,0.6\n").coef["sex"] == 0.6


@pytest.mark.parametrize(
    "text",
    [
        "_t,Haz. ratio,Std. err.,z,P>|z|,[95% conf.,interval]\n"
        "age,1.0202,0.0102,2.00,0.046,1.0004,1.0404\n",
        "covariate,coef,exp(coef),se(coef),coef lower 95%,coef upper 95%,exp(coef) lower 95%,"
        "exp(coef) upper 95%,cmp to,z,p,-log2(p)\n"
        "age,0.02,1.0202,0.01,0.0004,0.0396,1.0004,1.0404,0,2,0.0455,4.46\n",
    ],
)
def test_tables_of_cox_models(tmp_path, text):
    model = read(tmp_path, text)
    assert model.kind == "cox"
    assert [model.coef["age"], model.se["age"]] == pytest.approx([0.02, 0.01], rel=1e-3)


def test_rows_that_may_be_levels_of_a_heading_are_named_where_no_data_settle_it(tmp_path):
    rows = "Chest pain,\nTypical,Reference\nAtypical,1.8\nNon-anginal,1.2\nSilent,8.2\n"
    model = read(tmp_path, f"Predictor,Odds ratio\n{rows}Age (per 10 years),1.4\n")
    doubt = "'Non-anginal', 'Silent' stood under 'Chest pain'"
    assert doubt in repr(model).replace(" and ", ", ")
    with pytest.warns(pb.PybridgeWarning, match=r"write Chest pain\[Non-anginal\]"):
        assert "Non-anginal" in model_targets(model)["target"]
    rows = rows.replace("Non-anginal", "Chest pain[Non-anginal]").replace("Silent", "Age")
    assert "stood under" not in repr(read(tmp_path, f"Predictor,Odds ratio\n{rows}"))
    assert "stood under" not in repr(
        read(tmp_path, "Predictor,Odds ratio\nSex,\nFemale,Reference\nMale,2\nAge,1.1\n")
    )
