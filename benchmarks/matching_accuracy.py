"""How well the matchers find the targets in labelled cohorts that they were not trained on.

    python benchmarks/matching_accuracy.py FOLDER [--construction]

FOLDER has targets.csv, truth.csv, split.csv (dataset, split: construction or validation) and
cohorts/NAME.csv with cohorts/NAME.labels.csv. With --construction the validation cohorts are not
even read, and cross-validation is reported: use that while changing the matcher.
"""

import argparse
import time
from pathlib import Path

import pandas as pd

import pybridge as pb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--construction", action="store_true")
    parser.add_argument("--backend", default="python")
    given = parser.parse_args()
    targets, truth, split = (
        pb.read_data(given.folder / f"{n}.csv") for n in ("targets", "truth", "split")
    )
    if given.construction:
        split = split[split["split"] == "construction"]
    files = {name: given.folder / "cohorts" / name for name in split["dataset"]}
    cohorts = {name: pb.read_data(f"{path}.csv") for name, path in files.items()}
    codebooks = {name: pb.read_data(f"{path}.labels.csv") for name, path in files.items()}
    held = split.loc[split["split"] == "validation", "dataset"].tolist()

    rows = []
    for labels in (codebooks, None):
        for preset in ("bagged", "paper", "untrained"):
            start = time.process_time()
            if preset == "untrained":
                scored = {name: cohorts[name] for name in held or cohorts}
                table = pb.default_matcher(targets).evaluate(
                    scored, truth, labels, backend=given.backend
                )
                table["sample"] = "validation" if held else "construction"
            else:
                options = {"preset": preset, "validation": held, "backend": given.backend}
                table = pb.train_matcher(cohorts, truth, targets, labels, **options).tidy()
            found = table[table["target"] == "(all)"].drop(columns="target")
            seconds = time.process_time() - start
            rows.append(found.assign(matcher=preset, labels=labels is not None, seconds=seconds))
    print(pd.concat(rows).set_index(["labels", "matcher", "sample"]).round(3).to_string())


if __name__ == "__main__":
    main()
