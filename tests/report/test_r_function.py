"""The R function that is written for a model, run in plain R."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from pybridge.report.r_function import r_functions
from tests.io.models.model_support import cohort, rscript

ODD = 'a"b\\c`\'); file.create("ran") #é{0}'
DATA = cohort(60).assign(
    **{"log(sbp)": np.linspace(0, 1, 60), "x:y": np.linspace(1, 2, 60), ODD: [ODD, "b", "ü"] * 20}
)
DATA["Age (years)"], DATA[ODD[:9]] = DATA["age"], DATA["chol"]
DATA.loc[2, "age"], DATA.loc[3, "smoke"] = np.nan, None
TERMS = [
    ["age", "chol", "heart rate", "dm", "AGE ", "log(sbp)", "x:y"],
    ["sexmale", "smokeex", "smokecurrent", "dmTRUE", "stage2", "stage3", "age:sexmale"],
    ["band50-59", "band60+ (old)", "chol:band50-59", "sex_male", "sexmale × (age − 50)/10"],
    ["smoke[ex]", "smoke=current", "factor(stage)2", "C(stage)[T.3]", 'grade == "top"'],
    ["log(chol)", "log10(sbp)", "sqrt(chol)", "age²", "chol^-2", "-chol^2", "exp(-age/100)"],
    ["age ≥ 65", "50 <= age < 60", "!dm", "dm | age > 70", "stage %in% c(1, 3)", "floor(age/10)"],
    ["(age - 55)₊³", "pmin(sbp, 140)", "abs(sbp - 120)", "ifelse(chol > 5, log(chol - 5), 0)"],
    ["cut(age, c(0, 50, 70, Inf))(50,70]", "rcs(age, c(45, 55, 65, 75))age''"],
    ["ns(age, knots = c(55, 65), Boundary.knots = c(40, 80))2"],
    ["poly(chol, 2, coefs = list(alpha = c(5, 5.4), norm2 = c(1, 300, 340, 900)))2"],
]
FIVE = {"Age (years)": 0.04, "sexmale": 0.5, "log(chol)": 0.3, "smokeex": 0.1, "smokecurrent": 0.6}
BANDS = {"age[50-59]": 0.3, "age[60-69]": 0.6, "age[>=70]": 0.9}
SHORT = [
    pb.Model(FIVE, -3.4, levels={"smoke": ["never", "ex", "current"]}),
    pb.Model(FIVE | {"dmTRUE": 0.2, "chol:sexmale": 0.01, ODD[:9]: 0.5}, -3.4),
    pb.Model(BANDS, -1.0),
    pb.Model(BANDS, -1.0, levels={"age": ["<50", "50-59", "60-69", ">=70"]}),
    pb.Model({"stage2": 0.2, "stage3": 0.4, "dm": 0.1}, -1.0, levels={"stage": [1, 2, 3]}),
]
MODELS = [
    *SHORT,
    *(pb.Model({t: (-1) ** j / (17 + j) for j, t in enumerate(ts)}, -0.3) for ts in TERMS),
    pb.Model({"age": 1 / 3, "sexmale": 2.0}, name="score"),
    pb.Model({}, 0.25),
    pb.Model({"age": 0.05}, -3.0, steps={"cuts": [-0.5, 1e-05], "risks": [0.0, 1 / 3, 1.0]}),
    pb.Model({"age": 1.0}, points=True, steps={"cuts": [], "risks": [0.2]}),
    pb.Model({ODD + ODD: 0.5, ODD + "ü": 0.1}, 0.1, ODD + "\n", levels={ODD: ["b", ODD, "ü"]}),
]
SMOKE = {"smokeex": 0.2, "smokecurrent": 0.7}
STATED = pb.Model(SMOKE, 0.0, levels={"smoke": ["never", "ex", "current"]})
# A model, the values of its one column, and what both languages must do.
BATCHES = [
    (STATED, {"smoke": ["never"]}, "ok"),
    (STATED, {"smoke": ["Current ", "EX"]}, "ok"),
    (STATED, {"smoke": ["pipe"]}, "error"),
    (STATED, {"smoking": ["ex"]}, "error"),
    (STATED, {"smokeex": [1, 0], "smokecurrent": [0, 1]}, "ok"),
    (pb.Model(SMOKE, 0.0), {"smoke": ["abstains"]}, "warning"),
    (pb.Model(SMOKE, 0.0), {"smoke": ["never", "ex", "current", "pipe"]}, "error"),
    (pb.Model(SMOKE, 0.0), {"smoke": ["ex", "curent", "current"]}, "error"),
    (pb.Model(SMOKE, 0.0), {"smoke": ["ex", "current", "unknown"]}, "error"),
    (pb.Model(SMOKE | {"smokenever": 0}, 0.0), {"smoke": ["ex", "current", "pipe"]}, "error"),
    (pb.Model({"sexmale": 1}, 0.0), {"sex": ["M"]}, "error"),
    (pb.Model({"sexmale": 1}, 0.0), {"sex": ["male", "man"]}, "error"),
    (pb.Model({"sexmale": 1}, 0.0), {"sex": ["male", "UNK"]}, "error"),
    (pb.Model({"smoke[current]": 1}, 0.0), {"smoke": ["yes"]}, "error"),
    (pb.Model({'smoke == "current"': 1}, 0.0), {"smoke": ["Current smoker"]}, "error"),
    (pb.Model({"factor(stage)2": 1, "factor(stage)3": 2}, 0.0), {"stage": [2, 3, 4]}, "error"),
    (pb.Model({"sex[male]": 1}, 0.0), {"sex": [1]}, "error"),
    (
        pb.Model({"gAa": 1, "gAA": 2}, 0.0, levels={"g": ["aa", "Aa", "AA"]}),
        {"g": ["aa", "Aa", "AA"]},
        "ok",
    ),
    (pb.Model({"gAa": 1}, 0.0), {"g": ["Aa", "AA"]}, "error"),
    (pb.Model({"dmTRUE": 1}, 0.0), {"dm": ["no"]}, "ok"),
    (pb.Model({"smoke": 1}, 0.0), {"smoke": ["never", "ex"]}, "error"),
    (pb.Model({"x10": 1}, 0.0), {"x1": [0, 1]}, "error"),
    (pb.Model({"dose2": 1, "dose3": 1}, 0.0), {"dose": [1, 2]}, "error"),
    (pb.Model({"dose": 1, "dose2": 1}, 0.0), {"dose": [1, 2]}, "error"),
    (pb.Model({"sexmale": 1, "sexyears": 1}, 0.0), {"sex": ["male", "female"]}, "warning"),
    (pb.Model({"log(chol)": 1}, 0.0), {"chol": [5, 0]}, "error"),
    (pb.Model({"change": 1}, 0.0), {"change": ["−1.5", "2"]}, "ok"),
    # Every score is at a cut, up to rounding, which must be the same in both languages.
    (
        pb.Model(
            {"a": 0.1, "b": -0.3},
            -0.7,
            steps={"cuts": np.arange(-40, 10) / 10, "risks": np.linspace(0, 1, 51)},
        ),
        {"a": np.repeat(range(12), 12), "b": np.tile(range(12), 12)},
        "ok",
    ),
    (pb.Model({"cut(age, c(0, 50, 90))(50,90]": 1}, 0.0), {"age": [95]}, "error"),
]
SCRIPT = """
read <- function(file, ...) read.csv(file, check.names = FALSE, encoding = "UTF-8", ...)
digits <- function(x) paste(sprintf("%.17g", x), collapse = " ")
for (k in seq_along(Sys.glob("model*.R"))) for (as_factors in c(FALSE, TRUE)) {
  f <- source(paste0("model", k, ".R"))$value
  writeLines(digits(f(read("data.csv", stringsAsFactors = as_factors))))
}
for (k in seq_along(Sys.glob("batch*.R"))) {
  source(paste0("batch", k, ".R"))
  writeLines(tryCatch(digits(predict_risk(read(paste0(k, ".csv")))),
    warning = function(w) "warning", error = function(e) "error"))
}
source("one.R")
writeLines(digits(predict_risk(data.frame(smoke = "ex"))))
"""


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r_function")
    for k, model in enumerate(MODELS, 1):
        pb.write_models(model, folder / f"model{k}.R")
        assert (folder / f"model{k}.R").read_text().isascii()
    pb.write_models(STATED, folder / "one.R")
    DATA.to_csv(folder / "data.csv", index=False)
    for k, (model, columns, _) in enumerate(BATCHES, 1):
        pb.write_models(model, folder / f"batch{k}.R")
        pd.DataFrame(columns).to_csv(folder / f"{k}.csv", index=False)
    (folder / "run.R").write_text(SCRIPT)
    lines = rscript("run.R", folder).splitlines()
    assert not (folder / "ran").exists()
    return lines


def numbers(line):
    return np.array(line.replace("NA", "nan").split(), dtype=float)


@pytest.mark.parametrize("k", range(len(MODELS)))
def test_the_function_reproduces_the_predictions(printed, k):
    model = MODELS[k]
    scores = model.linear_predictor(DATA)
    expected = model.predict(DATA, accept="age") if model.gives_risks else scores
    for line in printed[2 * k : 2 * k + 2]:
        np.testing.assert_allclose(numbers(line), expected, rtol=1e-12, atol=0)


@pytest.mark.parametrize("k", range(len(BATCHES)))
def test_it_refuses_and_doubts_what_python_does(printed, k):
    model, columns, expected = BATCHES[k]
    line = printed[2 * len(MODELS) + k]
    with warnings.catch_warnings(action="error"):
        if expected == "ok":
            np.testing.assert_allclose(numbers(line), model.predict(columns), rtol=1e-12)
        else:
            assert line == expected
            with pytest.raises(pb.InputError if expected == "error" else pb.PybridgeWarning):
                model.predict(columns)


def test_a_model_with_plain_terms_is_short():
    assert len(r_functions(SHORT[:1]).splitlines()) <= 25
    numeric = dict.fromkeys(["age", "female", "log(chol)", "sbp", "smoker"], 0.37)
    assert len(r_functions([pb.Model(numeric, -3.0)]).splitlines()) <= 24
    assert "term_reader" not in r_functions(SHORT)


def test_one_model_is_one_function(printed):
    assert numbers(printed[-1]) == pytest.approx(STATED.predict({"smoke": ["ex"]}), abs=1e-15)


@pytest.mark.parametrize("unit", [1.0, np.log(3), 1e-9])
def test_equal_scores_stay_tied_in_any_order_and_in_r(tmp_path, unit):
    rows = [[1, 1, 0, 0], [0, 0, 1, 0], [1, 0, 1, 0], [0, 0, 0, 1]]
    data = pd.DataFrame(rows, columns=list("abcd"))
    coef = {"a": 0.1 * unit, "b": 0.2 * unit, "c": 0.3 * unit, "d": 0.4 * unit}
    models = [pb.Model(dict(pairs)) for pairs in (coef.items(), reversed(coef.items()))]
    for model in models:
        scores = model.linear_predictor(data)
        assert scores[0] == scores[1] < scores[2] == scores[3]
    pb.write_models(models, tmp_path / "models.R")
    data.to_csv(tmp_path / "data.csv")
    (tmp_path / "run.R").write_text(
        'source("models.R"); for (f in models) cat(rank(f(read.csv("data.csv"))), "")'
    )
    assert rscript("run.R", tmp_path).split() == ["1.5", "1.5", "3.5", "3.5"] * 2


@pytest.mark.parametrize("other", ["age", "stage2"])  # The short form, and the long one.
def test_columns_are_found_as_read_csv_renames_them(tmp_path, other):
    model = pb.Model({"heart rate": 0.01, other: 0.03}, -2.0)
    data = pd.DataFrame({"heart rate": [70, 90], other: [1, 0]})
    pb.write_models(model, tmp_path / "model.R")
    data.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "run.R").write_text('source("model.R"); risk <- predict_risk(read.csv("data.csv"))')
    with pb.r_source(tmp_path / "run.R") as script:
        assert script["risk"] == pytest.approx(model.predict(data))
