"""The tree of a parsed term, and what each operation means in NumPy and in R."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pybridge.core.errors import InputError

MAX_LENGTH = 2000
MAX_DEPTH = 32
MAX_SIZE = 5000


class ParseError(InputError):
    """The text is not an expression. It may still be the name of a column or of a level."""


def too_large(what: str) -> InputError:
    return InputError(f"A term is past the limit of {what}. Compute it as a column of the data.")


class Node(NamedTuple):
    """An operation of `OPERATIONS` on `args`, or a leaf with a `value`:

    - "number" and "text": a constant;
    - "column": a column's name; "name": the same, or else a column and a level run together;
    - "level": (column, level), one of a category's levels;
    - "equals": (column, level), that value against all others, however many there are.

    `written` is the R call that the tree spells out, if the parser made the node.
    """

    op: str
    args: tuple["Node", ...] = ()
    value: Any = None
    depth: int = 1
    size: int = 1
    written: "Written | None" = None

    def leaves(self) -> Iterator["Node"]:
        """The leaves that read data."""
        if self.op in ("name", "column", "level", "equals"):
            yield self
        for argument in self.args:
            yield from argument.leaves()

    @property
    def variable(self) -> Any:
        return self.value[0] if self.op in ("level", "equals") else self.value


class Slot(NamedTuple):
    """A place in R code for a leaf, which needs brackets if it binds less tightly than this."""

    leaf: Node
    precedence: int


@dataclass(frozen=True)
class Written:
    """R code for the tree `source`. It plays no part in whether two nodes are equal."""

    pieces: tuple[str | Slot, ...] = field(compare=False)
    precedence: int = field(compare=False)
    source: Node | None = field(default=None, compare=False, repr=False)


class Operation(NamedTuple):
    compute: Callable[..., Any]
    r: str  # A function's name, an operator between spaces, or a template.


def _reduced(step: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *values: reduce(step, values)


def _logical(test: Callable[[Any, Any], Any], r: str) -> Operation:
    def step(a: Any, b: Any) -> Any:
        values = np.array(test(a, b), np.float64)
        values[np.isnan(a) | np.isnan(b)] = np.nan
        return values[()]

    return Operation(_reduced(step), r)


def _ifelse(test: Any, yes: Any, no: Any) -> Any:
    return np.where(np.isnan(test), np.nan, np.where(test, yes, no))


OPERATIONS = {
    "+": Operation(_reduced(np.add), " + "),
    "*": Operation(_reduced(np.multiply), " * "),
    "/": Operation(np.divide, " / "),
    "^": Operation(np.power, " ^ "),
    "negative": Operation(np.negative, "(-{})"),
    "<": _logical(np.less, " < "),
    "<=": _logical(np.less_equal, " <= "),
    ">": _logical(np.greater, " > "),
    ">=": _logical(np.greater_equal, " >= "),
    "==": _logical(np.equal, " == "),
    "&": _logical(np.logical_and, " & "),
    "|": _logical(np.logical_or, " | "),
    "!": Operation(lambda x: _ifelse(x, 0.0, 1.0), "(!{})"),
    "log": Operation(np.log, "log"),
    "log10": Operation(np.log10, "log10"),
    "log2": Operation(np.log2, "log2"),
    "exp": Operation(np.exp, "exp"),
    "abs": Operation(np.abs, "abs"),
    "floor": Operation(np.floor, "floor"),
    "ceiling": Operation(np.ceil, "ceiling"),
    "pmin": Operation(_reduced(np.minimum), "pmin"),
    "pmax": Operation(_reduced(np.maximum), "pmax"),
    "ifelse": Operation(_ifelse, "ifelse"),
    # The band of cut(), which is undefined outside the outer breaks.
    "band": Operation(lambda x, inside: _ifelse(inside, x, np.nan), "ifelse({1}, {0}, NaN)"),
}

# log(1000) / log(10) is just under 3, which would put 1000 on the wrong side of a threshold.
_EXACT_LOGS = {float(np.log(10)): "log10", float(np.log(2)): "log2"}


def number(value: float) -> Node:
    return Node("number", value=float(value))


def apply(op: str, *arguments: Node | float) -> Node:
    """The node for an operation, within the limits. Operations on constants are evaluated."""
    args = tuple(a if isinstance(a, Node) else number(a) for a in arguments)
    if not args:
        raise ParseError("a list is empty")
    for argument in args:
        require_numeric(argument)
    if all(a.op == "number" for a in args):
        with np.errstate(all="ignore"):
            return number(OPERATIONS[op].compute(*(a.value for a in args)))
    if op in ("+", "*", "&", "|"):
        if len(args) == 1:
            return args[0]
        if args[0].op == op:  # A long sum stays flat, so it does not count as nesting.
            args = args[0].args + args[1:]
    return branch(op, args)


def require_numeric(node: Node) -> None:
    if node.op == "factor":
        raise ParseError("a level must follow the category, as in factor(stage)2")
    if node.op in ("text", "c", "list"):
        raise ParseError("text and lists cannot be used as numbers")


def branch(op: str, args: tuple[Node, ...], value: Any = None) -> Node:
    """A node with arguments, checked against the limits on depth and size."""
    depth = 1 + max((a.depth for a in args), default=0)
    size = 1 + sum(a.size for a in args)
    if depth > MAX_DEPTH:
        raise too_large(f"{MAX_DEPTH} levels of nesting")
    if size > MAX_SIZE:
        raise too_large(f"{MAX_SIZE:,} operations")
    return Node(op, args, value, depth, size)


def minus(a: Node, b: Node | float) -> Node:
    return apply("+", a, apply("negative", b))


def is_logical(node: Node) -> bool:
    return node.op in ("level", "equals", "<", "<=", ">", ">=", "==", "&", "|", "!", "band")


def evaluate(
    node: Node, leaf: Callable[[Node], Any], operations: Mapping[str, Operation] = OPERATIONS
) -> Any:
    """The values of a term, given those of its leaves."""
    if node.op == "number":
        return node.value
    if not node.args:
        return leaf(node)
    if node.op == "/" and node.args[0].op == "log" and node.args[1].value in _EXACT_LOGS:
        exact = operations[_EXACT_LOGS[node.args[1].value]]
        return exact.compute(evaluate(node.args[0].args[0], leaf, operations))
    return operations[node.op].compute(*(evaluate(a, leaf, operations) for a in node.args))
