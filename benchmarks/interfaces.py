"""Time each verb as a command, as a Python call and through the R package, on simulated data.

python -m benchmarks.interfaces [--only WORD]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import InR, best_time, duration, markdown_row, table_head, time_in_r

ROWS = (500, 5_000, 50_000)
MAX_FIRST_RUN_RATIO = 3

COHORT = "cohort.csv --outcome y"
BOTH = f"models.csv {COHORT}"
TIMED = "timed.csv --outcome status --time years --horizon 5"
TIMED_CALL = "timed, 'status', time='years', horizon=5"
FINDINGS = "--predictor male --predictor smoker --predictor diabetes"

# Each job's command, and its call, which is written so that both Python and R can read it.
JOBS = {
    "`--help`": ("--help", None),
    "demo": ("demo", None),
    "export": ("export models.csv --out models.R", None),
    "predict": ("predict models.csv cohort.csv --out risks.csv", "predict(models, cohort)"),
    "validate": (f"validate {BOTH}", "validate(models, cohort, 'y')"),
    "validate, with a report": (f"validate {BOTH} --report report.html", None),
    "validate, on both backends": (f"validate {BOTH} --backend both", None),
    "validate, by centre": (
        f"validate {BOTH} --cluster site",
        "validate(models, cohort, 'y', cluster='site')",
    ),
    "validate, imputed": (
        "validate models.csv gaps.csv --outcome y",
        "validate(models, gaps, 'y')",
    ),
    "validate, survival": (f"validate cox.json {TIMED}", f"validate(cox, {TIMED_CALL})"),
    "roc": (f"roc {COHORT} --score age", "roc(y, age)"),
    "roc, bootstrap": (
        f"roc {COHORT} --score age --method bootstrap",
        "roc(y, age, method='bootstrap')",
    ),
    "roc_power": ("roc-power --auc 0.7 --power 0.9", "roc_power(auc=0.7, power=0.9)"),
    "meta_analyze": ("meta-analyze studies.csv", "meta_analyze(studies)"),
    "sample_size": (
        "sample-size validation --prevalence 0.2 --auc 0.8",
        "sample_size('validation', prevalence=0.2, auc=0.8)",
    ),
    "impute": ("impute gaps.csv --outcome y", "impute(gaps, outcome='y')"),
    "synthesize": (
        "synthesize models.csv cohort.csv --prevalence 0.2",
        "synthesize(models, cohort, prevalence=0.2)",
    ),
    "update": (f"update {BOTH} --model North", "update(north, cohort, 'y')"),
    "aggregate": (f"aggregate {BOTH}", "aggregate(models, cohort, 'y')"),
    "aggregate, pooled": (
        f"aggregate {BOTH} --method pooled",
        "aggregate(models, cohort, 'y', method='pooled')",
    ),
    "redevelop": (f"redevelop {COHORT}", "redevelop(cohort, 'y')"),
    "redevelop, lasso": (
        f"redevelop {COHORT} --method lasso",
        "redevelop(cohort, 'y', method='lasso')",
    ),
    "redevelop, Cox": (
        f"redevelop {TIMED} --method full",
        f"redevelop({TIMED_CALL}, method='full')",
    ),
    "compare": (f"compare {BOTH}", "compare(models, cohort, 'y')"),
    "match": ("match cohort.csv --target age,sbp,smoker", None),
    "harmonize": (
        "harmonize cohort.csv --mapping mapping.csv --out pooled.csv",
        "harmonize(cohorts, mapping)",
    ),
    "isotonic": (
        f"isotonic {COHORT} --x age --max-groups 4",
        "isotonic(age, y, max_groups=4)",
    ),
    "screen": (f"screen {COHORT}", "screen(cohort, 'y')"),
    "logic_regression": (f"logic {COHORT} {FINDINGS}", "logic_regression(findings, y)"),
    "simulate": ("simulate synthesis --replicates 10", "simulate('synthesis', 10)"),
}

TABLES = ("cohort", "gaps", "timed", "studies", "mapping")
R_SETUP = """
Sys.setenv(RETICULATE_PYTHON = python); library(pybridge); setwd(folder)
for (name in tables) assign(name, read.csv(paste0(name, ".csv"), na.strings = c("NA", "")))
models <- pb_read_models("models.csv"); north <- models[[1]]; cox <- pb_read_models("cox.json")
y <- cohort$y; age <- cohort$age; findings <- cohort[c("male", "smoker", "diabetes")]
cohorts <- list(cohort = cohort)
"""


def write_inputs(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(rows)
    models, demo = pb.demo_data()
    cohort = demo.sample(rows, replace=True, random_state=rng).reset_index(drop=True)
    # Without this noise, the resampled rows would look like patients who were entered twice.
    cohort["bmi"] = (cohort["bmi"] + rng.normal(size=rows)).round(2)
    cohort["sbp"] += rng.integers(-5, 6, rows)
    gaps = cohort.assign(**{c: cohort[c].mask(rng.random(rows) < 0.1) for c in ("chol", "bmi")})
    cox = pb.Model({"age": 0.03, "smoker": 0.6}, baseline_survival={5: 0.8}, reference_lp=1.8)
    event = rng.exponential(5 / -np.log1p(-cox.predict(cohort, horizon=5)))
    end = rng.uniform(2, 10, rows)
    timed = cohort.drop(columns="y").assign(years=np.minimum(event, end), status=1 * (event < end))
    studies = pd.DataFrame({"auc": rng.normal(0.75, 0.03, rows // 100), "se": 0.02})
    sheet = pb.default_matcher(["age", "sbp", "smoker"]).match({"cohort": cohort}).sheet()
    mapping = sheet.assign(confirmed=sheet["suggested"])
    for name, table in zip(TABLES, (cohort, gaps, timed, studies, mapping), strict=True):
        pb.write_table(table, folder / f"{name}.csv")
    pb.write_models(models, folder / "models.csv")
    pb.write_models(cox, folder / "cox.json")


def command_seconds(command: str, folder: Path, cache: Path) -> float:
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    words = [sys.executable, "-m", "pybridge", *command.split()]
    start = time.perf_counter()
    done = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"pybridge {command} failed:\n{done.stderr}")
    return time.perf_counter() - start


def command_cells(command: str, folders: list[Path]) -> list[str]:
    """The first run, on the smallest input with nothing compiled, and later runs at each size."""
    with tempfile.TemporaryDirectory() as cache:
        first = command_seconds(command, folders[0], Path(cache))
        later = [min(command_seconds(command, f, Path(cache)) for _ in range(2)) for f in folders]
    mark = "**" if first > MAX_FIRST_RUN_RATIO * later[0] else ""
    return [f"{mark}{first:.2f} s{mark}", *(f"{seconds:.2f} s" for seconds in later)]


def python_seconds(call: str, folder: Path) -> float:
    names = {name: pb.read_data(folder / f"{name}.csv") for name in TABLES}
    cohort, models = names["cohort"], pb.read_models(folder / "models.csv")
    names |= {"pb": pb, "models": models, "north": models[0], "cohorts": {"cohort": cohort}}
    names |= {"cox": pb.read_models(folder / "cox.json"), "y": cohort["y"], "age": cohort["age"]}
    names |= {"findings": cohort[["male", "smoker", "diabetes"]]}
    job = eval(f"lambda: pb.{call}", names)
    job()  # Whatever needs compiling is compiled here, for the call from R too.
    return best_time(job, time.perf_counter)[0]


def r_package_seconds(call: str, folder: Path) -> float:
    given = {"python": sys.executable, "folder": str(folder), "tables": list(TABLES)}
    return time_in_r(InR(f"{{pb_{call}; 0}}", given, setup=R_SETUP), cpu=False)["seconds"].item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="only the jobs whose name contains this")
    only = parser.parse_args().only
    jobs = {name: job for name, job in JOBS.items() if only in name}
    sizes = [f"{rows:,} rows" for rows in ROWS]
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch) / str(rows) for rows in ROWS]
        for folder, rows in zip(folders, ROWS, strict=True):
            folder.mkdir()
            write_inputs(folder, rows)

        print(f"\n### Commands, as whole processes\n\n{table_head(['Job', 'First run', *sizes])}")
        for name, (command, _) in jobs.items():
            print(markdown_row([name, *command_cells(command, folders)]), flush=True)

        columns = [f"{size}, {language}" for size in sizes for language in ("Python", "from R")]
        print(f"\n### Calls from Python and from the R package\n\n{table_head(['Job', *columns])}")
        for name, (_, call) in jobs.items():
            if call:
                timers = (python_seconds, r_package_seconds)
                cells = [duration(timer(call, folder)) for folder in folders for timer in timers]
                print(markdown_row([name, *cells]), flush=True)


if __name__ == "__main__":
    main()
