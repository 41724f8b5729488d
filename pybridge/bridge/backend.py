"""The backend flag: an argument, else `use_backend`, else PYBRIDGE_BACKEND, else Python."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pybridge.core.options import one_of

BACKENDS = ("python", "r")
_chosen: ContextVar[str | None] = ContextVar("backend", default=None)


def resolve_backend(backend: str | None = None) -> str:
    """The backend in force. Resolve it before handing work to another thread or process."""
    if backend is not None:
        return _checked("backend", backend)
    return _chosen.get() or _checked(
        "PYBRIDGE_BACKEND", os.environ.get("PYBRIDGE_BACKEND") or "python"
    )


@contextmanager
def use_backend(backend: str) -> Iterator[None]:
    """Run the block's calls, in this thread, on `backend` unless a call names its own."""
    token = _chosen.set(_checked("backend", backend))
    try:
        yield
    finally:
        _chosen.reset(token)


def _checked(source: str, backend: object) -> str:
    return one_of(source, backend.lower() if isinstance(backend, str) else backend, BACKENDS)
