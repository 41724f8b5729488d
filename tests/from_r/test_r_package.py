"""The R package passes R CMD check, which runs its tests, and its page of the docs runs."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import psutil

from pybridge.bridge.environment import find_environment

ROOT = Path(__file__).parents[2]


def test_the_generated_files_are_current():
    script = runpy.run_path(str(ROOT / "r_package" / "generate.py"))
    wanted, found = script["generated"](), script["on_disk"]()
    stale = sorted(file.name for file in wanted | found if wanted.get(file) != found.get(file))
    assert not stale, "The Python package has changed. Run: python r_package/generate.py"


def test_the_package_passes_its_check_and_the_docs_run(tmp_path):
    # The check reads the index of a repository. An empty one keeps it offline.
    (tmp_path / "src" / "contrib").mkdir(parents=True)
    (tmp_path / "src" / "contrib" / "PACKAGES").touch()
    (tmp_path / "profile.R").write_text(f'options(repos = c(CRAN = "{tmp_path.as_uri()}"))\n')
    variables = find_environment().variables | {
        "RETICULATE_PYTHON": sys.executable,
        "PYTHONPATH": str(ROOT),
        "R_PROFILE_USER": str(tmp_path / "profile.R"),
        "_R_CHECK_FORCE_SUGGESTS_": "false",
    }

    def run(*command, timeout=None):
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=timeout
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("R", "CMD", "build", ROOT / "r_package")
    log = run("R", "CMD", "check", "--no-manual", *tmp_path.glob("pybridge_*.tar.gz"))
    assert "Status: OK" in log, log

    page = (ROOT / "docs" / "from-r.md").read_text("utf-8")
    blocks = re.findall(r"^```r\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    (tmp_path / "page.R").write_text("\n".join(blocks), "utf-8")
    libraries = [str(tmp_path / "pybridge.Rcheck"), variables.get("R_LIBS", "")]
    variables["R_LIBS"] = os.pathsep.join(libraries)
    assert run("Rscript", "page.R").endswith("[1] TRUE\n")

    # A worker that outlived R would hold this pipe open for minutes.
    workers = """invisible(pybridge::pb_simulate("synthesis", replicates = 2, n_jobs = 2))
    cat(reticulate::py_eval("[p.pid for p in __import__('multiprocessing').active_children()]"))"""
    (tmp_path / "workers.R").write_text(workers, "utf-8")
    numbers = run("Rscript", "workers.R", timeout=120).split()
    assert numbers and not any(psutil.pid_exists(int(number)) for number in numbers)
