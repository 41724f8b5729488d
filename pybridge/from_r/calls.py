"""What the R package calls. Each call answers with its value or its error, and its warnings."""

import inspect
import re
import signal
import sys
import warnings
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

import pybridge as pb
from pybridge.core.disclosure import REASON
from pybridge.core.errors import warn
from pybridge.core.processes import end_processes
from pybridge.from_r.arguments import Sent, from_r
from pybridge.from_r.messages import for_console, in_r_words
from pybridge.from_r.values import Described, r_class, to_r
from pybridge.io.models.json_models import FORMAT
from pybridge.model.model import as_model

__all__ = [
    "Sent",
    "attribute",
    "call",
    "end_processes",
    "for_console",
    "members",
    "parameters",
    "restored",
]

FIGURE_DPI = 200


def parameters(owner: Any, name: str) -> list[str]:
    """The names of a function's arguments, by which R spreads a formula over them."""
    return list(inspect.signature(attrgetter(name)(owner or pb)).parameters)


def call(
    owner: Any, name: str, names: list[str], values: list[Any], crosscheck: bool = False
) -> Described:
    """Call a method of `owner`, or with None a function of pybridge. No name is ""."""

    def run() -> Described:
        function = attrgetter(name)(pb if owner is None else owner)
        args, kwargs = _arguments(function, names, values)
        if crosscheck:
            return to_r(pb.crosscheck(function, *args, **kwargs))
        if function is pb.from_fitted and isinstance(args[0], pb.Model):
            return to_r(_as_asked(*args, **kwargs))
        if name == "plot":
            return _picture(lambda: function(*args, **kwargs))
        value = function(*args, **kwargs)
        return to_r(_with_names(value, function) if isinstance(value, tuple) else value)

    return _answer(run)


def attribute(owner: Any, name: str) -> Described:
    """An attribute's value. R makes a function of a method, which then goes through `call`."""

    def run() -> Described:
        if not hasattr(type(owner), name) and not hasattr(owner, name):
            raise pb.InputError(f"A {type(owner).__name__} has no {name!r}. See names() of it.")
        value = getattr(owner, name)
        return {"kind": "method"} if inspect.isroutine(value) else to_r(value)

    return _answer(run)


def members(owner: Any) -> list[str]:
    return [name for name in dir(owner) if not name.startswith("_")]


def restored(stored: str) -> Described:
    """The model that an R object of an earlier session stood for."""

    def run() -> Described:
        content = FORMAT.upgrade(FORMAT.parse(stored.encode(), "the saved model"), "The model")
        if not content["is_whole"]:
            warn(f"{REASON}, so the model was saved without its event times and rarest levels.")
        return to_r(as_model(content["models"][0], "The saved model"))

    return _answer(run)


def _answer(run: Callable[[], Described]) -> Described:
    if sys.platform != "win32":
        # R's console has waits resume after Ctrl-C, so one for the R backend would never end.
        signal.siginterrupt(signal.SIGINT, True)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", pb.PybridgeWarning)
        try:
            answer = {"value": run()}
        except pb.PybridgeError as error:
            answer = {"error": _condition(error)}
    distinct = {str(warning.message): warning.message for warning in raised}
    return answer | {"warnings": [_condition(warning) for warning in distinct.values()]}


def _condition(raised: Any) -> Described:
    classes = [name.replace("pybridge_pybridge", "pybridge") for name in r_class(type(raised))]
    return {"message": in_r_words(str(raised)), "class": classes}


def _arguments(
    function: Callable[..., Any], names: list[str], values: list[Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    signature = inspect.signature(function)
    named = [name for name in names if name]
    if len(set(named)) < len(named):
        raise pb.InputError(f"The argument {max(named, key=named.count)!r} is given twice.")
    kwargs = {name: value for name, value in zip(names, values, strict=True) if name}
    unnamed = [value for name, value in zip(names, values, strict=True) if not name]
    # As in R, unnamed arguments fill the places that the named ones leave.
    args = []
    for name, parameter in signature.parameters.items():
        if parameter.kind > parameter.POSITIONAL_OR_KEYWORD or not unnamed:
            break
        args.append(kwargs.pop(name) if name in kwargs else unnamed.pop(0))
    try:
        signature.bind_partial(**kwargs)  # A misspelt name is the cause of a missing one.
        bound = signature.bind(*args, *unnamed, **kwargs)
    except TypeError as error:
        raise pb.InputError(
            f"The call does not fit: {error}. The arguments are {', '.join(signature.parameters)}."
        ) from None
    event = from_r(bound.arguments.get("event"), str)
    for name, value in bound.arguments.items():
        annotation = signature.parameters[name].annotation
        try:
            bound.arguments[name] = _converted(value, annotation, [] if event is None else [event])
        except pb.InputError as error:
            raise pb.InputError(f"{name}: {error}") from None
    if event is None and "event" in signature.parameters:
        bound.arguments |= _event_of_models(bound.arguments)
    return bound.args, bound.kwargs


def _event_of_models(given: dict[str, Any]) -> dict[str, Any]:
    """A fit to a factor knows its event, so a factor of the same two levels needs no `event`."""
    models, outcome = given.get("model", given.get("models")), given.get("outcome")
    if isinstance(outcome, str) and isinstance(given.get("data"), pd.DataFrame):
        outcome = given["data"].get(outcome)
    models = list(models.values()) if isinstance(models, dict) else models
    pairs = {
        (getattr(model, "event", None), getattr(model, "nonevent", None))
        for model in (models if isinstance(models, list) else [models])
    }
    levels = set(getattr(getattr(outcome, "dtype", None), "categories", ()))
    return {"event": pair[0]} if len(pairs) == 1 and set(pair := pairs.pop()) == levels else {}


def _converted(value: Any, annotation: Any, events: list[Any]) -> Any:
    if isinstance(value, tuple):  # *args
        return tuple(from_r(item, annotation, events) for item in value)
    return from_r(value, annotation, events)


def _as_asked(
    model: pb.Model, name: str | None = None, *, terms: Any = None, event: Any = None
) -> pb.Model:
    """`from_fitted` for a fit from R, which became a model on its way in."""
    if terms is not None:
        raise pb.InputError("A fit from R has its own terms. Leave out terms.")
    model = model if event is None else model.for_event(event)
    return model if name is None else model.named(name)


def _with_names(values: tuple[Any, ...], function: Callable[..., Any]) -> Any:
    """Several return values, under the names that the docstring gives them."""
    returns = (inspect.getdoc(function) or "").partition("Returns\n-------\n")[2].split("\n\n")[0]
    names = re.findall(r"^(\w+) : ", returns, re.MULTILINE)
    are_numbers = all(map(np.isscalar, values))
    return (
        values
        if are_numbers or len(names) != len(values)
        else dict(zip(names, values, strict=True))
    )


def _picture(draw: Callable[[], Any]) -> Described:
    """The figure's pixels, packed as R's graphics devices take them."""
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    drawn = np.ravel(draw())[0]
    figure = getattr(drawn, "figure", drawn)
    figure.set_dpi(FIGURE_DPI)
    figure.canvas.draw()
    pixels = np.array(figure.canvas.buffer_rgba()).view(np.int32)
    pyplot.close(figure)
    return {"kind": "picture", "values": pixels.ravel(), "dim": list(pixels.shape[:2])}
