"""The entry point: load the commands, and turn errors, warnings and Ctrl-C into plain lines.

Little is imported at the top, so that an early Ctrl-C is handled too.
"""

import _thread
import importlib
import io
import pkgutil
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pybridge.core.encoding import SPELL_OUT
from pybridge.core.errors import PybridgeError, is_interrupt, keep_warning
from pybridge.core.terminal import for_terminal

BAD_INPUT, INTERRUPTED = 2, 130


def load_app() -> Any:
    """The application, with every command registered."""
    from pybridge.cli import commands
    from pybridge.cli.app import app
    from pybridge.cli.help import lay_out

    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    lay_out(app)
    return app


def _tell(message: str) -> None:
    print(for_terminal(message, sys.stderr), file=sys.stderr)


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    keep_warning(str(message))  # A library's warning does not keep itself.
    _tell(f"Warning: {message}")


@contextmanager
def _stop_on_interrupt() -> Iterator[None]:
    """Compiled code and imports turn Ctrl-C into other errors, and callbacks swallow it."""
    pressed = False

    def on_signal(*where: Any) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def on_swallowed(unraisable: Any) -> None:
        if not is_interrupt(unraisable.exc_value):
            return earlier_hook(unraisable)
        again = threading.Timer(0.05, _thread.interrupt_main)
        again.daemon = True
        return again.start()

    earlier_hook, sys.unraisablehook = sys.unraisablehook, on_swallowed
    is_ours = threading.current_thread() is threading.main_thread()
    is_ours &= signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_ours:
        signal.signal(signal.SIGINT, on_signal)
    try:
        yield
    except BaseException as error:
        if not pressed and not is_interrupt(error):
            raise
        _tell("Stopped.")
        sys.exit(INTERRUPTED)
    finally:
        sys.unraisablehook = earlier_hook
        if is_ours:  # A second Ctrl-C, while Python shuts down, ends it without a traceback.
            signal.signal(signal.SIGINT, signal.SIG_DFL if pressed else signal.default_int_handler)


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELL_OUT)
    try:
        with _stop_on_interrupt(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            load_app()(arguments, prog_name="pybridge")
    except (PybridgeError, OSError) as error:
        _tell(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        _tell("Error: There is not enough memory. Use fewer rows or columns.")
        sys.exit(BAD_INPUT)
