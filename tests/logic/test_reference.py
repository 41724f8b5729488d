"""Against LogicReg's recorded runs."""

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from tests.logic.cases import CASES, REFERENCE, recorded


def refit(arguments, run):
    return pb.logic_regression(**arguments, expressions=run["expressions"])


def own_score(fit, run):
    """The score with LogicReg's count of leaves, some of which simplifying removes."""
    return fit.score + (run["n_leaves"] - fit.n_leaves) * fit.settings.leaf_cost(fit.rows.used)


@pytest.mark.parametrize("case", CASES)
def test_its_trees_give_its_scores_coefficients_and_predictions(case):
    arguments, expected = recorded(case)
    # LogicReg adds in single precision, which shows most with weights of 0.9995 and 0.0005.
    tolerance = 1e-4 if case in ("case03", "case04") else 1e-6
    for run in expected["runs"] + expected["runs_auto"]:
        fit = refit(arguments, run)
        assert own_score(fit, run) == pytest.approx(run["score"], rel=tolerance)
        np.testing.assert_allclose(fit.coefficients, run["coefficients"], atol=5e-5)
    theirs = pd.read_csv(REFERENCE / case / "predictions_first_seed.csv.gz").iloc[:, 0]
    ours = refit(arguments, expected["runs"][0]).predict(arguments["X"])
    np.testing.assert_allclose(ours, theirs, atol=5e-5)


@pytest.mark.parametrize("case", CASES)
def test_the_default_search_is_no_worse_than_its_best_or_the_planted_model(case):
    arguments, expected = recorded(case)
    rivals = [refit(arguments, run).score for run in expected["runs"]]
    fit, planted = pb.logic_regression(**arguments), refit(arguments, expected["planted"])
    if planted.n_leaves <= arguments["max_leaves"]:
        rivals.append(planted.score)
    assert fit.score <= min(rivals) * (1 + 1e-12)
    assert fit.n_leaves <= arguments["max_leaves"]
