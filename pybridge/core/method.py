"""What every public method does around its work: limit BLAS, keep warnings and stop on Ctrl-C."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from pybridge.core.blas import one_thread
from pybridge.core.errors import collect_warnings, is_interrupt
from pybridge.core.result import Result, with_warnings

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", bound=Result)


def public_method(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Decorate a function that returns a result, so that its warnings are in that result."""

    @wraps(function)
    def method(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        try:
            with one_thread(), collect_warnings() as raised:
                result = function(*args, **kwargs)
        except Exception as error:
            if is_interrupt(error):
                raise KeyboardInterrupt from None
            raise
        return with_warnings(result, raised)

    return method
