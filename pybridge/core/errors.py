"""Every error and warning that pybridge raises on purpose."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

# The lists that are collecting warnings in this thread, from the outermost call inwards.
_collecting: ContextVar[tuple[list[str], ...]] = ContextVar("collecting", default=())


class PybridgeError(Exception):
    """The base of all pybridge errors.

    Examples
    --------
    >>> import pybridge as pb
    >>> issubclass(pb.InputError, pb.PybridgeError)
    True
    """


class InputError(PybridgeError, ValueError):
    """An argument, column, value or file cannot be used as it is.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.Model({})
    Traceback (most recent call last):
    pybridge.core.errors.InputError: A model needs a term or an intercept.
    """


class EstimationError(PybridgeError, ValueError):
    """The estimate does not exist for these data: separation, one class, too few events.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.roc([1, 1, 1], [1, 2, 3])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    pybridge.core.errors.EstimationError: The outcome 'y' has only one class...
    """


class RError(PybridgeError):
    """R raised an error, or its process died.

    Examples
    --------
    >>> import pybridge as pb
    >>> issubclass(pb.RError, pb.PybridgeError)
    True
    """


class RUnavailableError(RError):
    """R, or an R package, is not installed. The message says how to install it.

    Examples
    --------
    >>> import pybridge as pb
    >>> try:
    ...     curve = pb.roc([0, 1, 0, 1], [1, 2, 3, 4], backend="r")
    ... except pb.RUnavailableError:
    ...     curve = pb.roc([0, 1, 0, 1], [1, 2, 3, 4], backend="python")
    """


class PybridgeWarning(UserWarning):
    """A result is doubtful. The message is also kept in the result's `warnings`.

    Examples
    --------
    >>> import pybridge as pb
    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=pb.PybridgeWarning):
    ...     curve = pb.roc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6])
    """

    def __init__(self, *args: object) -> None:
        # Python makes the warning before it looks at its filters, so a warning that the user has
        # silenced, or has seen before, is kept too. `catch_warnings` would not be thread-safe.
        super().__init__(*args)
        keep_warning(str(self))


class RWarning(PybridgeWarning):
    """R raised a warning.

    Examples
    --------
    >>> import pybridge as pb
    >>> issubclass(pb.RWarning, pb.PybridgeWarning)
    True
    """


def warn(message: str, category: type[PybridgeWarning] = PybridgeWarning) -> None:
    """Raise a warning that points at the line of the user's code which called pybridge."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("pybridge."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def keep_warning(message: str) -> None:
    """Add a message to every list that `collect_warnings` has open in this thread."""
    for raised in _collecting.get():
        raised.append(message)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Yield a list that gains the message of each PybridgeWarning raised in the block."""
    raised: list[str] = []
    token = _collecting.set((*_collecting.get(), raised))
    try:
        yield raised
    finally:
        _collecting.reset(token)


def is_interrupt(error: BaseException | None) -> bool:
    """Whether Ctrl-C is behind an error. Compiled code reports it as a SystemError."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote values for a message, cutting long lists and long values short."""
    quoted = [repr(str(v)[:80]) if isinstance(v, str) else str(v)[:80] for v in values]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
