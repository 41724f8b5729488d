"""Compiling with numba, and keeping the result for the next process."""

import contextlib
from collections.abc import Callable
from typing import Any

from numba import njit


def cached_jit(**options: Any) -> Callable[[Any], Any]:
    """`njit(cache=True)`, but without a cache where no folder can be written."""

    def decorate(function: Any) -> Any:
        compiled = njit(**options)(function)
        with contextlib.suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return decorate
