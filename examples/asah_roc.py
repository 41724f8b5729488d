"""pROC's own example on both backends, beside pROC called directly.

Usage: python examples/asah_roc.py PATH

PATH is asah.csv, or its folder: pROC's data set aSAH (Turck et al. 2010), with the outcome and
three markers of 113 patients after a subarachnoid haemorrhage. In R:
write.csv(pROC::aSAH, "asah.csv", row.names = FALSE). The exit code is 1 if any figure differs.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pybridge as pb
from pybridge.bridge import worker

MARKERS = ("s100b", "ndka", "wfns")
N_BOOT = 2000
PARTIAL = "partial.auc = c(0.8, 1), reuse.auc = FALSE"
SETUP = """
curve <- function(marker, rows = TRUE) {
  pROC::roc(y[rows], marker[rows], levels = 0:1, direction = "<", quiet = TRUE)
}
s100b_by_sex <- list(curve(s100b, female), curve(s100b, !female))
s100b <- curve(s100b); ndka <- curve(ndka); wfns <- curve(wfns)
set.seed(0)
"""


def figures(data, backend):
    """Each figure's name, our numbers, and the pROC call that gives them."""
    draws = f"boot.n = {N_BOOT}"
    options = {"event": "Poor", "n_boot": N_BOOT, "backend": backend}
    curves = {name: pb.roc(data["outcome"], data[name], **options) for name in MARKERS}
    s100b = curves["s100b"]

    def test(*markers, **more):
        return pb.roc_test(data["outcome"], *(data[name] for name in markers), **more, **options)

    for name, curve in curves.items():
        yield f"{name}: AUC, interval", [curve.auc, *curve.ci()], f"pROC::ci({name})[c(2, 1, 3)]"
    yield "s100b: variance", [s100b.variance], "pROC::var(s100b)"
    yield (
        "s100b: bootstrap",
        s100b.ci("bootstrap", N_BOOT),
        f"pROC::ci(s100b, method = 'bootstrap', {draws})[-2]",
    )
    yield (
        "s100b: partial AUC, standardized",
        [s100b.partial_auc((0.8, 1), standardized=flag) for flag in (False, True)],
        f"sapply(c(FALSE, TRUE), function(f) pROC::auc(s100b, {PARTIAL}, partial.auc.correct = f))",
    )
    yield "s100b: best point", s100b.coords("best").iloc[0, :3], "pROC::coords(s100b, 'best')[1:3]"
    yield (
        "s100b: sensitivity at specificity 0.9",
        s100b.coords(0.9, "specificity", ci=True, n_boot=N_BOOT)
        .filter(like="sensitivity_")
        .iloc[0],
        f"pROC::ci.coords(s100b, 0.9, 'specificity', 'sensitivity', {draws})[[1]][-2]",
    )
    paired = test("s100b", "wfns")
    yield "s100b, wfns: covariance", [paired.covariance.iloc[0, 1]], "pROC::cov(s100b, wfns)"
    tests = {
        "s100b, wfns: z, p": (paired, "s100b, wfns"),
        "s100b, ndka: partial AUC, z, p": (
            test("s100b", "ndka", method="bootstrap", partial=(0.8, 1)),
            f"s100b, ndka, {PARTIAL}",
        ),
        "s100b by sex: t, p": (
            test("s100b", by=data["gender"]),
            "s100b_by_sex[[1]], s100b_by_sex[[2]]",
        ),
    }
    for name, (ours, arguments) in tests.items():
        code = f"pROC::roc.test({arguments}, {draws})[c('statistic', 'p.value')]"
        yield name, [ours.statistic, ours.p_value], code


def in_r(code, **variables):
    """The numbers that some R code gives."""
    with tempfile.TemporaryDirectory() as folder:
        script, stored = Path(folder, "code.R"), Path(folder, "data.rds").as_posix()
        worker.call("saveRDS", {"object": variables, "file": stored})
        script.write_text(f'as.numeric(unlist(with(readRDS("{stored}"), {{\n{code}\n}})))')
        return worker.call("source", {"file": str(script)}, ["pROC"])[0]["value"]


def in_proc(data, code):
    columns = {name: data[name].to_numpy(float) for name in MARKERS}
    columns["y"] = (data["outcome"] == "Poor").to_numpy(float)
    columns["female"] = (data["gender"] == "Female").to_numpy(bool)
    return in_r(SETUP + code, **columns)


def main(path):
    data = pb.read_data(path / "asah.csv" if path.is_dir() else path)
    rows = []
    for (name, ours, code), (_, twin, _) in zip(
        figures(data, "python"), figures(data, "r"), strict=True
    ):
        direct = in_proc(data, code)
        gaps = [np.abs(np.asarray(values) - direct).max() for values in (ours, twin)]
        rows.append((name, "  ".join(f"{value:.6g}" for value in direct), *gaps))
    table = pd.DataFrame(rows, columns=["figure", "pROC", "Python differs by", "R backend by"])
    print(table.to_string(index=False, float_format="{:.0e}".format))
    return 0 if (table.iloc[:, 2:] < 1e-10).all(axis=None) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
