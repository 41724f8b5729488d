"""A computation that exists twice, in Python and in R, behind one call."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pybridge
from pybridge.bridge import recording
from pybridge.bridge.backend import resolve_backend
from pybridge.core.blas import one_thread
from pybridge.core.result import Provenance
from pybridge.core.types import Backend


@dataclass(frozen=True)
class Output:
    """What a computation returned. R has no scalars, so ask for a number or for an array."""

    values: Mapping[str, Any]
    provenance: Provenance

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.atleast_1d(self.values[name])

    def number(self, name: str) -> float:
        return float(self[name].item())


@dataclass(frozen=True)
class Twin:
    """`python` and the function `r` in r_reference/ take the same keyword arguments (arrays,
    numbers, option strings; never users' text) and return a dict, in R a named list.

    A failure that users can cause is returned as a value and raised by the caller, so that both
    backends give the same error.
    """

    python: Callable[..., Mapping[str, Any]]
    r: str
    r_packages: tuple[str, ...] = ()
    python_packages: tuple[str, ...] = ("numpy",)

    def __call__(self, backend: Backend | None, /, **arguments: Any) -> Output:
        if (calls := _calls.get()) is not None:
            calls.append((self, arguments))
        if resolve_backend(backend) == "python":
            with one_thread(), watch_calls(None):  # The R twin makes its own inner calls.
                return Output(self.python(**arguments), python_provenance(*self.python_packages))
        return call_r(self.r, arguments, self.r_packages)


def call_r(function: str, arguments: Mapping[str, Any], packages: Sequence[str] = ()) -> Output:
    """Run a function of r_reference/."""
    values, versions = recording.call(function, arguments, packages)
    return Output(values, Provenance("r", {"pybridge": pybridge.__version__} | versions))


Calls = list[tuple[Twin, dict[str, Any]]]
_calls: ContextVar[Calls | None] = ContextVar("calls", default=None)


@contextmanager
def watch_calls(calls: Calls | None) -> Iterator[None]:
    """Append to `calls` every twin that this thread runs in the block, with its arguments."""
    token = _calls.set(calls)
    try:
        yield
    finally:
        _calls.reset(token)


@cache
def python_provenance(*packages: str) -> Provenance:
    versions = {name: metadata.version(name) for name in packages}
    return Provenance("python", {"pybridge": pybridge.__version__} | versions)
