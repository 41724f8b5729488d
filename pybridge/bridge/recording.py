"""Recorded answers of the R packages that only CRAN has, for checks on machines that lack them.

Only the test suite and `crosscheck --all` replay, and both say so. An answer is replayed only
for the very inputs for which it was recorded.
"""

import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pybridge.bridge import worker
from pybridge.bridge.environment import CRAN_PACKAGES
from pybridge.core.errors import RUnavailableError
from pybridge.core.files import atomic_path


@dataclass
class _Tape:
    path: Path
    entries: list[dict[str, Any]]
    is_recording: bool


_tape: ContextVar[_Tape | None] = ContextVar("tape", default=None)


@contextmanager
def tape(path: Path, *, record: bool) -> Iterator[None]:
    """In the block, calls that need a CRAN-only package are recorded to `path`, or replayed."""
    stored = not record and path.is_file()
    entries = json.loads(gzip.decompress(path.read_bytes())) if stored else []
    token = _tape.set(_Tape(path, entries, record))
    try:
        yield
    finally:
        _tape.reset(token)
    if record and entries:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as temporary:
            temporary.write_bytes(gzip.compress(json.dumps(entries).encode(), mtime=0))


def call(
    function: str, arguments: Mapping[str, Any], packages: Sequence[str] = ()
) -> tuple[Any, dict[str, str]]:
    """`worker.call`, through the tape if there is one."""
    current = _tape.get()
    if current is None or not set(packages) & set(CRAN_PACKAGES):
        return worker.call(function, arguments, packages)
    words, digest = _fingerprint([function, dict(arguments)])
    if current.is_recording:
        value, versions = worker.call(function, arguments, packages)
        entry = {"words": words, "digest": digest, "value": _pack(value), "versions": versions}
        current.entries.append(entry)
        return value, versions
    for entry in current.entries:
        # Simulated inputs differ in their last bits between machines.
        if entry["words"] == words and np.allclose(entry["digest"], digest, 1e-10, 1e-10):
            versions = {name: f"{v} (recorded)" for name, v in entry["versions"].items()}
            return _unpack(entry["value"]), versions
    raise RUnavailableError(
        f"{current.path.name} holds no recorded answer of {function}() to these inputs. Run: "
        "pybridge r install --cran"
    )


def _fingerprint(value: Any) -> tuple[list[str], list[float]]:
    """The text and shapes in `value`, and for each array a sum that depends on its order."""
    if isinstance(value, dict):
        value = [[key, value[key]] for key in sorted(value)]
    if isinstance(value, list | tuple):
        parts = [_fingerprint(item) for item in value]
        return [w for words, _ in parts for w in words], [d for _, ds in parts for d in ds]
    if value is None or isinstance(value, str):
        return [str(value)], []
    flat = np.nan_to_num(np.ravel(value).astype(float), nan=0.37, posinf=0.61, neginf=-0.61)
    return [str(np.shape(value))], [float(flat @ (2 + np.sin(np.arange(flat.size))))]


def _pack(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"__array__": value.ravel().tolist(), "dtype": value.dtype.str, "shape": value.shape}
    if isinstance(value, dict):
        return {key: _pack(item) for key, item in value.items()}
    return [_pack(item) for item in value] if isinstance(value, list) else value


def _unpack(value: Any) -> Any:
    if isinstance(value, dict) and "__array__" in value:
        return np.array(value["__array__"], dtype=value["dtype"]).reshape(value["shape"])
    if isinstance(value, dict):
        return {key: _unpack(item) for key, item in value.items()}
    return [_unpack(item) for item in value] if isinstance(value, list) else value
