"""A folder in which plain R reruns an analysis: the script, its inputs and r_reference/."""

import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from pybridge.bridge.twin import Calls
from pybridge.bridge.worker import R_REFERENCE
from pybridge.core.errors import InputError
from pybridge.core.result import Result
from pybridge.report.r_function import r_string

INLINE_VALUES = 8
HEAD = """\
# Reruns a pybridge analysis in plain R:  Rscript analysis.R
# R packages: {packages}
#
# inputs/ holds the PATIENT ROWS that the analysis used, as numbers. Columns stand in the order
# of the terms and models in pybridge_result.txt, which is the result to compare with.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
folder <- if (length(script)) dirname(gsub("~+~", " ", script, fixed = TRUE)) else "."
if (!dir.exists(file.path(folder, "r_reference"))) folder <- "."
for (file in list.files(file.path(folder, "r_reference"), full.names = TRUE)) source(file)

input <- function(name, mode, dim = NULL) {{
  values <- scan(file.path(folder, "inputs", name), sep = ",", quiet = TRUE)
  values <- as.vector(values, mode)
  if (is.null(dim)) values else aperm(array(values, rev(dim)))
}}

results <- list()
"""
TAIL = """
str(results, digits.d = 10, vec.len = 30, give.attr = FALSE)
saveRDS(results, file.path(folder, "results.rds"))
"""


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"--emit-r needs a new or empty folder, and {folder} is not one.")


def write_r_script(calls: Calls, result: Result, folder: Path) -> None:
    """Write the R calls that `calls` stand for. The folder appears whole or not at all."""
    require_empty(folder)
    if not calls:
        raise InputError("This analysis has no computation that R could rerun: drop --emit-r.")
    # mkdtemp's folder is for its owner only, which suits patient rows.
    draft = Path(tempfile.mkdtemp(prefix=".pybridge-", dir=folder.resolve().parent))
    try:
        shutil.copytree(R_REFERENCE, draft / "r_reference", copy_function=shutil.copyfile)
        (draft / "r_reference").chmod(0o700)  # It may come from a read-only install.
        (draft / "inputs").mkdir()
        packages = dict.fromkeys(name for twin, _ in calls for name in twin.r_packages)
        script = HEAD.format(packages=", ".join(packages) or "none beyond R itself")
        for number, (twin, arguments) in enumerate(calls, 1):
            lines = [
                f"  {name} = {_r_code(value, draft / 'inputs' / f'{number}_{name}')}"
                for name, value in arguments.items()
            ]
            script += f"\nresults[[{number}]] <- {twin.r}(\n" + ",\n".join(lines) + "\n)\n"
        (draft / "analysis.R").write_text(script + TAIL, encoding="utf-8")
        (draft / "pybridge_result.txt").write_text(result.summary() + "\n", encoding="utf-8")
        draft.replace(folder.resolve())
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _r_code(value: Any, stem: Path) -> str:
    """R code for the value as the worker would pass it; a larger array goes to `stem`.csv."""
    if isinstance(value, np.ndarray):
        return _r_array(value, stem)
    if isinstance(value, dict):
        items = (f"{k} = {_r_code(v, Path(f'{stem}_{k}'))}" for k, v in value.items())
        return f"list({', '.join(items)})"
    if isinstance(value, list | tuple):
        combine = "c" if value and all(isinstance(item, str) for item in value) else "list"
        items = (_r_code(item, Path(f"{stem}_{i}")) for i, item in enumerate(value, 1))
        return f"{combine}({', '.join(items)})"
    if value is None:
        return "NULL"
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str):
        return r_string(value)
    if math.isfinite(value):
        return repr(float(value)).removesuffix(".0")
    return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def _r_array(array: np.ndarray, stem: Path) -> str:
    mode = {"f": "double", "b": "logical"}.get(array.dtype.kind, "integer")
    if array.ndim == 1 and array.size <= INLINE_VALUES:
        values = f"c({', '.join(_r_code(item, stem) for item in array.tolist())})"
        return values if mode != "integer" and array.size else f"as.{mode}({values})"
    table = array.reshape(len(array), -1) if array.size else np.empty(0)
    np.savetxt(f"{stem}.csv", table, fmt="%.17g", delimiter=",")
    shape = f", c({', '.join(map(str, array.shape))})" if array.ndim > 1 else ""
    return f'input("{stem.name}.csv", "{mode}"{shape})'
