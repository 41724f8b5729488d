"""Problems of `crosscheck --all --seed 20270103` on which a solver can stop short."""

import pytest

import pybridge as pb
from pybridge.qualification.api import all_problems

PROBLEMS = {problem.name: problem for problem in all_problems()}


@pytest.mark.filterwarnings("ignore::pybridge.PybridgeWarning")
@pytest.mark.parametrize(
    ("name", "number", "options"),
    [
        pytest.param("compare", 4, {"strategies": ["pooled", "full"]}, id="glmnet, large offsets"),
        pytest.param("aggregate.cox", 8, {}, id="penalised coxph, weights and entry"),
        pytest.param("validate.survival", 0, {}, id="the information at the last step"),
        pytest.param(
            "aggregate.pls", 15, {}, id="plsRglm, separation", marks=pytest.mark.cran("plsRglm")
        ),
    ],
)
def test_the_backends_agree(name, number, options):
    check = pb.crosscheck(
        PROBLEMS[name].function, **PROBLEMS[name].draw(20270103, number) | options
    )
    assert check.ok, str(check)
