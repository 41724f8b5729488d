import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pybridge as pb
from pybridge.simulation import scenarios
from pybridge.simulation.study import stream
from tests.simulation.designs import synthesis

RECORDED = Path(__file__).parents[1] / "reference" / "combine_lp" / "monte_carlo.json"
SCRIPTS_NAMES = {"auc": "our", "best": "best_reported"}


def test_the_scripts_preset_matches_the_scripts_own_run():
    recorded, count = json.loads(RECORDED.read_text()), 200
    methods = ["auc", "mean", "best", "study"]
    table = pb.simulate("synthesis", count, scenario="S1", preset="script", methods=methods).tidy()
    assert len(table) == 25
    for method, rows in table.groupby("method"):
        theirs = recorded["auc"][SCRIPTS_NAMES.get(method, method)]
        assert rows["correlation"].tolist() == recorded["correlations"]
        error = np.hypot(rows["auc_mcse"], np.divide(theirs["sd"], np.sqrt(1000)))
        assert (np.abs(rows["auc"] - theirs["mean"]) < 3 * error).all(), method
        np.testing.assert_allclose(rows["auc_sd"], theirs["sd"], rtol=0.2)


def test_the_default_grid_has_a_row_per_cell_and_method():
    table = pb.simulate("synthesis", 1).tidy()
    assert list(table.columns) == [
        *["scenario", "correlation", "method", "replicates", "failed", "undefined"],
        *["auc", "auc_mcse", "auc_sd", "auc_median"],
    ]
    assert not table.duplicated(["scenario", "correlation", "method"]).any()
    counts = table.groupby("scenario").size() / 5 - 4
    assert counts.to_dict() == {"S1": 2, "S2": 2, "S3": 3, "S4": 3, "S5": 6, "S6": 6}
    assert table["auc"].between(0.4, 1).all()
    assert table["auc_mcse"].isna().all()


@pytest.mark.parametrize("delta", ["fixed", "mean"])
def test_a_replicate_is_what_the_public_functions_give(delta):
    result = pb.simulate("synthesis", 2, 7, scenario="S3", correlation=0.3, delta=delta)
    areas = result.replicates().query("replicate == 2").set_index("method")["auc"]
    run = scenarios.draw("S3", 0.3, stream(7, 1, 2))
    data = pd.DataFrame(run.x).add_prefix("x")
    models = run.studies.models(data.columns, ["study1", "study2", "study3"])
    made = {
        m: pb.synthesize(models, data, m, delta).model for m in ("pooled", "auc", "mean", "best")
    }
    made |= {model.name: model for model in models}
    expected = {
        name: pb.roc(run.y, model.linear_predictor(data)).auc for name, model in made.items()
    }
    assert areas.to_dict() == pytest.approx(expected, abs=1e-12)


def test_a_cell_does_not_depend_on_the_other_cells_or_methods():
    whole = pb.simulate("synthesis", 3, scenario=["S3", "S2"], correlation=[0.6, 0.1]).replicates()
    part = pb.simulate("synthesis", 2, scenario="S2", correlation=0.1, methods="mean").replicates()
    assert len(part.merge(whole)) == len(part) == 2


def test_the_backends_agree_replicate_by_replicate():
    check = pb.crosscheck(pb.simulate, "synthesis", 2, scenario=["S2", "S4", "S6"], correlation=0.3)
    assert check.ok, check
    assert {"R", "pROC", "metafor"} <= set(check.r.versions)


def test_the_table_summarises_the_replicates():
    result = synthesis(5)
    cells = result.replicates().groupby(["correlation", "method"], sort=False)["auc"]
    table = result.tidy()
    np.testing.assert_allclose(table["auc"], cells.mean())
    np.testing.assert_allclose(table["auc_median"], cells.median())
    np.testing.assert_allclose(table["auc_sd"], cells.std())
    np.testing.assert_allclose(table["auc_mcse"], cells.std() / np.sqrt(5))


def test_the_boxes_show_the_replicates():
    result, ax = synthesis(5), pyplot.subplots()[1]
    assert result.plot(ax) is ax.figure
    levels = {line.get_ydata()[0] for line in ax.lines if len(line.get_ydata())}
    assert set(result.replicates().groupby(["correlation", "method"])["auc"].median()) <= levels
    with pytest.raises(pb.InputError, match="1 Axes"):
        result.plot([ax, ax])
