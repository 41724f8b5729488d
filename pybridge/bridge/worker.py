"""Calling R. The twins share one warm worker, replaced after a crash, an interrupt or a fork."""

import atexit
import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pybridge.bridge import server
from pybridge.bridge.environment import find_environment, install_command
from pybridge.core.errors import RError, RUnavailableError, RWarning, listing, warn
from pybridge.core.progress import progress_bar

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, beside it in a checkout.
R_REFERENCE = next(
    (p for p in [_PACKAGE / "r_reference"] if p.is_dir()), _PACKAGE.parent / "r_reference"
)
MAX_PRINTED_BYTES = 10**7
_NA_INTEGER = -(2**31)
_BLOCK_CELLS = 2**15
# R collects its garbage less often, and keeps the memory that it frees. For a large input, either
# would take longer than the pipe does.
_ROOMY = {
    "R_VSIZE": "128M",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}
# The script's own folder must not come first on its path: its neighbours could shadow modules.
_START = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"


class Worker:
    """An R process that has the functions of the R files in `folder`. One `for_users` keeps them
    out of the global environment, and keeps what R prints."""

    def __init__(self, folder: Path, *, for_users: bool = False) -> None:
        self.environment = find_environment()
        self.scratch = Path(tempfile.mkdtemp(prefix="pybridge-r-"))
        self.log = self.scratch / "output.log"
        self.is_inherited = False
        script = [server.__file__, str(folder), "users" if for_users else "twins"]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.environment.python, "-c", _START, *script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.scratch,
                env=({} if for_users else _ROOMY)
                | self.environment.variables
                | {"TMPDIR": str(self.scratch)},
                pipesize=2**20,
                start_new_session=True,  # Ctrl-C is the host's to handle.
            )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        _running.add(self)

    def wait_until_ready(self) -> None:
        # Whatever a wrapper or a start-up file printed is no message.
        is_started = any(line.endswith(server.READY) for line in self.answers)
        if is_started and self.accepts("invisible", {}):
            self.answer("invisible")
            return
        self.process.wait()
        log = self.printed().strip().splitlines()
        raise RUnavailableError(
            f"R did not start under {self.environment.python} ({self.environment.origin}): "
            f"{log[-1] if log else 'no message'}. Install rpy2 and R there, or unset "
            "PYBRIDGE_R_PYTHON and run: pybridge r install"
        )

    def accepts(
        self, function: str, arguments: Mapping[str, Any], packages: Sequence[str] = ()
    ) -> bool:
        """Hand over a request. False if the process is dead, or a reinstall has removed its R."""
        buffers: list[Any] = []
        request = (function, list(packages), _encode(dict(arguments), buffers))
        try:
            server.send(self.requests, request, buffers)
            return bool(server.receive_head(self.answers)[0]) and self.environment.python.exists()
        except (EOFError, BrokenPipeError):
            return False

    def answer(self, function: str) -> Any:
        try:
            message, sizes = server.receive_head(self.answers)
            buffers = [server.fill(self.answers, np.empty(size, np.uint8)) for size in sizes]
            return _decode(message, buffers)
        except EOFError:
            raise RError(
                f"The R process died during {function}() (exit status {self.process.wait()}). "
                "The next call starts a new one; backend='python' does not need it."
            ) from None

    def printed(self) -> str:
        """What R has printed since this was last asked."""
        with self.log.open("r+b") as log:
            log.seek(max(0, self.log.stat().st_size - MAX_PRINTED_BYTES))
            text = log.read().decode(errors="replace")
            log.truncate(0)
        return text

    def kill(self) -> None:
        if self.process.poll() is None and hasattr(os, "killpg"):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()

    def stop(self) -> None:
        if self.is_inherited:
            return
        _running.discard(self)
        self.kill()
        self.process.wait()
        for pipe in (self.requests, self.answers):
            with contextlib.suppress(OSError):
                pipe.close()
        shutil.rmtree(self.scratch, ignore_errors=True)


_worker: Worker | None = None
_lock = threading.Lock()
_running: set[Worker] = set()


def call(
    function: str, arguments: Mapping[str, Any], packages: Sequence[str] = ()
) -> tuple[Any, dict[str, str]]:
    """Call an R function by name; return its value and the versions of R and `packages`.

    Numbers arrive in R as doubles and integer arrays as integers. Every R vector comes back as
    an array (a list, for text), even of length one, and every NA number as NaN.
    """
    global _worker
    with _lock, progress_bar(None, "Computing in R"):
        try:
            if _worker is None or not _worker.accepts(function, arguments, packages):
                stop()
                _worker = Worker(R_REFERENCE)
                _worker.wait_until_ready()
                _worker.accepts(function, arguments, packages)
            answer = _worker.answer(function)
        except BaseException:  # Ctrl-C too: the answer still to come would meet the next call.
            stop()
            raise
    for message in answer["warnings"]:
        warn(f"R, in {function}(): {message}", RWarning)
    if "absent" in answer:
        raise RUnavailableError(
            f"R lacks the package {listing(answer['absent'])}. Run: "
            + install_command(answer["absent"])
        )
    if "error" in answer:
        raise RError(f"R, in {function}(): {answer['error'][0]}")
    return answer.get("value"), dict(zip(["R", *packages], answer["versions"], strict=True))


def has_package(name: str) -> bool:
    """Whether R can load the package. If R itself is missing, that is an error."""
    return bool(call("requireNamespace", {"package": name, "quietly": True})[0][0])


def process_id() -> int | None:
    return _worker.process.pid if _worker else None


@atexit.register
def stop() -> None:
    """End the worker; the next call starts another."""
    global _worker
    worker, _worker = _worker, None
    if worker:
        worker.stop()


def _forget_after_fork() -> None:
    global _worker, _lock
    for worker in _running:
        # Closing the file objects could block on, or flush, what a thread of the parent was doing.
        with Path(os.devnull).open("r+b") as null:
            os.dup2(null.fileno(), worker.requests.fileno())
            os.dup2(null.fileno(), worker.answers.fileno())
        worker.is_inherited = True
    _worker, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)


def _encode(value: Any, buffers: list[Any]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, np.ndarray):
        code = {"f": "d", "b": "?", "i": "i", "u": "i"}[value.dtype.kind]
        if code == "i" and value.size and (value.max() >= 2**31 or value.min() <= _NA_INTEGER):
            code = "d"
        buffers.append(_by_columns(value, "d" if code == "d" else "i").ravel(order="F").data)
        return ("array", code, value.shape, len(buffers) - 1)
    if isinstance(value, dict):
        return {key: _encode(item, buffers) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item, buffers) for item in value]
    if value is None or isinstance(value, bool):
        return value
    return str(value) if isinstance(value, str) else float(value)


def _by_columns(array: Any, code: str) -> Any:
    if array.ndim < 2 or array.flags.f_contiguous:
        return np.asarray(array, code, order="F")
    # A few rows at a time stay in the processor's cache, which is several times faster.
    columns = np.empty(array.shape, code, order="F")
    step = max(64, _BLOCK_CELLS // array[0].size)
    for at in range(0, len(array), step):
        columns[at : at + step] = array[at : at + step]
    return columns


def _decode(value: Any, buffers: list[Any]) -> Any:
    if isinstance(value, dict):
        return {key: _decode(item, buffers) for key, item in value.items()}
    if isinstance(value, list):
        return [_decode(item, buffers) for item in value]
    if not isinstance(value, tuple):
        return value
    _, code, shape, number = value
    array = np.frombuffer(buffers[number], "d" if code == "d" else "i").reshape(shape, order="F")
    if code == "d":
        # R's NA is a signalling NaN, on which NumPy would warn.
        array[np.isnan(array)] = np.nan
        return array
    if (absent := array == _NA_INTEGER).any():
        return np.where(absent, np.nan, array)
    return array.astype(bool if code == "?" else np.int64)
