"""The tables and figures of docs/papers.md.

python -m benchmarks.simulation_papers FOLDER [--jobs 2] [--only synthesis|aggregation]

FOLDER keeps a checkpoint of each run, so that only the first call takes long.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import pybridge as pb

ROOT = Path(__file__).parents[1]
RECORDED = ROOT / "tests" / "reference" / "combine_lp" / "monte_carlo.json"
SCRIPTS_NAMES = {"our": "auc", "best_reported": "best"}


def show(caption, table, digits=3):
    print(f"\n{caption}\n{table.round(digits).to_string()}")


def save(figure, name):
    figure.savefig(ROOT / "docs" / "figures" / f"simulation-{name}.png", dpi=100)


def against_the_script(table):
    recorded, ours = json.loads(RECORDED.read_text()), table[table["scenario"] == "S1"]
    for name, theirs in recorded["auc"].items():
        rows = ours[ours["method"] == SCRIPTS_NAMES.get(name, name)].set_index("correlation")
        error = np.hypot(rows["auc_mcse"], np.divide(theirs["sd"], recorded["replicates"] ** 0.5))
        both = rows[["auc"]].assign(script=theirs["mean"], z=(rows["auc"] - theirs["mean"]) / error)
        show(f"S1 beside the authors' script: {name}", both.T, 4)


def synthesis(run):
    for preset in ("paper", "script"):
        result = run(f"synthesis-{preset}", "synthesis", preset=preset)
        print(f"\n{result.title}\n{result.headline()}")
        table = result.tidy()
        means = table.pivot(index=["scenario", "correlation"], columns="method", values="auc")
        means = means[["pooled", "auc", "mean", "best"]].assign(
            M2=means.filter(like="study").mean(axis=1)
        )
        show("Mean AUC", means.groupby("scenario").mean())
        print("Largest Monte Carlo error:", table["auc_mcse"].max().round(5))
        gains = means.rsub(means["auc"], axis=0).drop(columns="auc")
        show("The paper's estimator less each other", gains.agg(["mean", "min", "max"]))
        show("Cells in which it is ahead", (gains > 0).sum())
        show("Its gain over M1", gains["mean"].unstack())
        show("The default less the paper's estimator", -gains["pooled"].unstack(), 4)
        if preset == "paper":
            save(result.plot(), "synthesis")
        else:
            against_the_script(table)


def aggregation(run):
    result = run("aggregation-20", "aggregation", event_rate=0.2)
    print(result.summary())
    show("Stacking against ridge", result.recommendations(), 4)
    slopes = result.replicates().groupby(["method", "n_train", "sigma"])["calibration_slope"]
    for name in ("mean", "median"):
        show(f"Slope: {name}", slopes.agg(name).groupby(["method", "n_train"]).agg(["min", "max"]))
    show("Slope: 97.5th centile", slopes.quantile(0.975).unstack())
    show("Slope: 2.5th centile", slopes.quantile(0.025).unstack())
    show("Largest Monte Carlo error", result.tidy().filter(like="_mcse").max(), 4)
    save(result.plot(), "aggregation")
    rivals = ["stacked", "ridge"]
    half = run("aggregation-50", "aggregation", 200, event_rate=0.5, methods=rivals)
    print(half.headline())
    show("Stacking against ridge", half.recommendations(), 4)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", choices=["synthesis", "aggregation"])
    options = parser.parse_args()

    def run(name, study, replicates=1000, **design):
        folder = options.folder / name
        return pb.simulate(study, replicates, n_jobs=options.jobs, checkpoint=folder, **design)

    for part in (synthesis, aggregation):
        if options.only in (None, part.__name__):
            part(run)


if __name__ == "__main__":
    main()
