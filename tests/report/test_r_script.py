"""--emit-r: plain R reproduces the numbers."""

import numpy as np

import pybridge as pb
from pybridge.bridge import worker


def test_plain_r_reproduces_a_stacked_regression(cli, tmp_path):
    models, cohort = pb.demo_data()
    pb.write_models(models, tmp_path / "m.json")
    pb.write_table(cohort, tmp_path / "d.csv")
    command = ["aggregate", tmp_path / "m.json", tmp_path / "d.csv", "--outcome", "y"]
    command += ["--emit-r", tmp_path / "rerun"]
    assert cli(*command).code == 0
    assert cli("r", "exec", "Rscript", tmp_path / "rerun" / "analysis.R").code == 0

    (rerun,) = worker.call("readRDS", {"file": str(tmp_path / "rerun" / "results.rds")})[0]
    ours = pb.aggregate(models, cohort, "y")
    np.testing.assert_allclose(rerun["coef"], [ours.intercept, *ours.weights], atol=1e-7)

    again = cli(*command)  # The user may have edited the script.
    assert again.code == 2
    assert "new or empty folder" in again.err
