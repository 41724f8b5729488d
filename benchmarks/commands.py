"""Time each command as a whole process, on simulated data: python -m benchmarks.commands

The first run of each has an empty compilation cache, as after installing.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pybridge as pb

ROWS = (5_000, 50_000)
FILES = "models.csv cohort.csv --outcome y"
COMMANDS = [
    "--help",
    "demo",
    "synthesize models.csv cohort.csv --prevalence 0.2",
    "predict models.csv cohort.csv --out risks.csv",
    "export models.csv --out models.R",
    f"validate {FILES}",
    f"validate {FILES} --report report.html",
    f"validate {FILES} --backend both",
    "roc cohort.csv --outcome y --score age",
    "roc cohort.csv --outcome y --score age --method bootstrap",
    f"update {FILES} --model North",
    f"aggregate {FILES}",
    "redevelop cohort.csv --outcome y",
    f"compare {FILES} --strategy stacked --strategy ridge",
    "logic cohort.csv --outcome y --predictor male --predictor smoker --predictor diabetes",
    "match cohort.csv --target age,sbp,smoker",
    "harmonize cohort.csv --mapping mapping.csv --out pooled.csv",
    "isotonic cohort.csv --x age --outcome y --family binomial --max-groups 4",
    "screen cohort.csv --outcome y",
    "simulate synthesis --replicates 10",
]


def write_inputs(folder: Path, rows: int) -> None:
    models, cohort = pb.demo_data()
    cohort = cohort.sample(rows, replace=True, random_state=0)
    sheet = pb.default_matcher(["age", "sbp", "smoker"]).match({"cohort": cohort}).sheet()
    pb.write_models(models, folder / "models.csv")
    pb.write_table(cohort, folder / "cohort.csv")
    pb.write_table(sheet.assign(confirmed=sheet["suggested"]), folder / "mapping.csv")


def seconds(command: str, folder: Path, cache: Path) -> float:
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    words = [sys.executable, "-m", "pybridge", *command.split()]
    start = time.perf_counter()
    subprocess.run(words, cwd=folder, env=variables, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    sizes = " | ".join(f"{rows:,} rows" for rows in ROWS)
    print(f"| `pybridge …` | First run | {sizes} |\n|---|---|{'---|' * len(ROWS)}")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch) / str(rows) for rows in ROWS]
        for folder, rows in zip(folders, ROWS, strict=True):
            folder.mkdir()
            write_inputs(folder, rows)
        for number, command in enumerate(COMMANDS):
            cache = Path(scratch) / f"cache-{number}"
            times = [seconds(command, folders[0], cache)]
            times += [min(seconds(command, f, cache) for _ in range(2)) for f in folders]
            shown = command.replace(FILES, "…").replace("cohort.csv --outcome y", "…")
            print(f"| `{shown}` | {' | '.join(f'{t:.2f} s' for t in times)} |", flush=True)


if __name__ == "__main__":
    main()
