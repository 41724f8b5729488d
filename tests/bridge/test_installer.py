"""`pybridge r install`, into a home of its own. Packages come from the cache that the real
install filled, and from a local repository."""

import os
import subprocess
import sys
import tarfile
import time


def start(home, *arguments):
    variables = {k: v for k, v in os.environ.items() if k != "PYBRIDGE_R_PYTHON"}
    return subprocess.Popen(
        [sys.executable, "-m", "pybridge", "r", *map(str, arguments)],
        env=variables | {"PYBRIDGE_HOME": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def run(home, *arguments):
    with start(home, *arguments) as process:
        output = process.stdout.read()
    return process.returncode, output


def kill_while_building(home, *arguments):
    before = set(home.glob("env-*"))
    with start(home, "install", *arguments) as process:
        while not {bin.parent for bin in home.glob("env-*/bin")} - before:
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.01)
        process.kill()


def repository(folder, names):
    """A CRAN-like repository of tiny packages that each export `answer()`."""
    contrib = folder / "src" / "contrib"
    contrib.mkdir(parents=True)
    for name in names:
        (folder / name / "R").mkdir(parents=True)
        (folder / name / "R" / "answer.R").write_text("answer <- function() 42\n")
        (folder / name / "NAMESPACE").write_text("export(answer)\n")
        (folder / name / "DESCRIPTION").write_text(
            f"Package: {name}\nVersion: 0.0.1\nTitle: Tiny\nDescription: Tiny.\nLicense: MIT\n"
            "Author: A\nMaintainer: A <a@example.org>\nByteCompile: no\n"
        )
        with tarfile.open(contrib / f"{name}_0.0.1.tar.gz", "w:gz") as archive:
            archive.add(folder / name, name)
    (contrib / "PACKAGES").write_text("".join(f"Package: {n}\nVersion: 0.0.1\n\n" for n in names))
    return folder.as_uri()


def test_an_install_survives_interruption_repetition_and_a_bad_repository(tmp_path):
    home = tmp_path / "home"
    repos = repository(tmp_path / "repository", ["tiny", "plsRglm", "LogicReg", "predRupdate"])

    kill_while_building(home)
    code, output = run(home, "status")
    assert code == 2
    assert "pybridge r install" in output

    assert run(home, "install")[0] == 0
    first = list(home.glob("env-*"))
    assert len(first) == 1
    assert "missing: pybridge r install --cran" in run(home, "status")[1]

    # --cran needs a larger environment; the present one works until that is finished.
    kill_while_building(home, "--cran", "--repos", repos)
    code, output = run(home, "install", "--package", "tiny", "--package", "none", "--repos", repos)
    assert code == 2
    assert "Error: none could not be installed" in output
    assert list(home.glob("env-*")) == first

    assert run(home, "install", "--cran", "--repos", repos)[0] == 0
    sums = "cat(tiny::answer() + plsRglm::answer() + LogicReg::answer() + predRupdate::answer())"
    assert run(home, "exec", "Rscript", "-e", sums) == (0, "168")
    assert run(home, "exec", "Rscript", "-e", "quit(status = 3)")[0] == 3
