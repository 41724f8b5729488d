"""Every error and warning that pybridge raises on purpose."""

from collections.abc import Iterable


class PybridgeError(Exception):
    """The base of all pybridge errors."""


class InputError(PybridgeError, ValueError):
    """An argument, column, value or file cannot be used as it is."""


class EstimationError(PybridgeError, ValueError):
    """The estimate does not exist for these data: separation, one class, too few events."""


class RError(PybridgeError):
    """R raised an error, or its process died."""


class RUnavailableError(RError):
    """R, or an R package, is not installed."""


class PybridgeWarning(UserWarning):
    """A result is doubtful."""


class RWarning(PybridgeWarning):
    """R raised a warning."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote values for a message, cutting long lists and long values short."""
    quoted = [repr(str(v)[:80]) if isinstance(v, str) else str(v)[:80] for v in values]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")
