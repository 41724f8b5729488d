"""The state of a search, and how the functions that work on it are compiled.

Compiling is what a new user waits for. It is short because functions pass one pointer to the state,
index plain pointers, and call the large ones by address: numba optimises a helper again in every
function that calls it. So, too, only the family in use is compiled.
numba renews its cache of a function when that function's file changes, but not when a helper's
does: after editing a helper, delete __pycache__.
"""

import ctypes
import threading
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import cfunc, extending, njit, types
from numba.core import cgutils

from pybridge.logic.lanes import REALS, WORDS, intrinsic
from pybridge.logic.threads import stop_flag

IntegerPointer = Annotated[Any, types.CPointer(types.int64)]
RealPointer = Annotated[Any, types.CPointer(types.float64)]
LanesPointer = Annotated[Any, types.CPointer(REALS)]
# A set of rows has a bit for each place (see layout.py), in `n_blocks` vectors of words.
RowsPointer = Annotated[Any, types.CPointer(WORDS)]


class State(ctypes.Structure):
    """One restart. Tables are stored row after row."""

    # The problem, which all restarts share.
    n_rows: int
    n_columns: int
    n_blocks: int
    bits: RowsPointer  # The rows of each predictor, and then all rows.
    across: IntegerPointer  # Word × predictor, with the first predictors again at the end.
    by_row: RealPointer  # Quantity × place.
    by_word: RealPointer  # Quantity × word: the value that a word's rows share, if they do.
    subsets: LanesPointer  # If they do not: see `lanes.subset_sums`.
    first_term: int  # 1 while the count of rows is not needed, and else 0.
    n_terms: int
    terms: IntegerPointer  # Each sum that a score needs: see `layout.pack`.
    n_coefficients: int  # Without the tree that is changing.
    design: RealPointer  # Cell × coefficient.
    weight: float  # Of all rows.
    baseline: float  # With no tree: weight misclassified, or residual sum of squares.
    n_trees: int
    max_leaves: int
    leaf_cost: float
    min_mass: int
    only_operator: int  # AND, OR, or 0 for both.
    fix: int  # The addresses of the family's functions in scoring.py.
    score: int
    propose: int  # And those of the steps of a move.
    grow_branch: int
    score_trial: int
    # The schedule and its outcome.
    hot: float
    cold: float
    iterations: int
    tie: float
    stop: IntegerPointer  # One flag, which another thread raises to end the search early.
    random: int
    done: int
    lowest: float
    # A tree is its length and then that many tokens, in 2 × `max_leaves` integers.
    trees: IntegerPointer
    best: IntegerPointer
    saved: IntegerPointer
    trial: IntegerPointer  # The changed tree, and room for the moves to work in.
    max_own_leaves: int  # Those that the other trees leave for the trial.
    tries: int  # The number of candidates for its open leaf.
    slot: int  # The position of the trial's open leaf, or 0.
    stack: RowsPointer
    open_rows: RowsPointer
    # What is known of the trees that are not changing.
    masks: RowsPointer  # All rows, those of each other tree, and their combinations.
    to_residual: RealPointer  # The weights of the sums that give the unexplained outcome.
    factor: RealPointer
    squares: float
    df: int
    # Sums over all rows, where the trial holds whatever its open leaf is, where that leaf decides,
    # where it decides and each candidate is 1, and where the trial holds with each candidate.
    everywhere: RealPointer
    sure: RealPointer
    decided: RealPointer
    part: LanesPointer
    sums: LanesPointer
    limit: float  # A score above this need not be exact.
    scores: LanesPointer
    work: LanesPointer


_FIELDS = State.__annotations__
State._fields_ = [
    (name, ctypes.c_double if kind is float else ctypes.c_int64) for name, kind in _FIELDS.items()
]
_SCALARS = {int: types.int64, float: types.float64}


class _Record(types.Record):
    dtype = np.dtype((np.void, ctypes.sizeof(State)))  # NumPy has no type for the pointers.


extending.register_model(_Record)(extending.models.RecordModel)
_RECORD = _Record(
    [
        (name, {"type": _SCALARS.get(kind) or kind.__metadata__[0], "offset": 8 * number})
        for number, (name, kind) in enumerate(_FIELDS.items())
    ],
    size=ctypes.sizeof(State),
    aligned=True,
)

# The search allocates nothing, so it needs no reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INTERNAL: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# numba compiles a helper anew for each literal argument, so helpers are given none.
helper: Any = njit(**_INTERNAL)
_compiling = threading.Lock()


@cache
def _compile(function: Callable[[State], None]) -> Any:
    try:
        return cfunc(types.void(_RECORD), cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder can be written.
        return cfunc(types.void(_RECORD), **_OPTIONS)(function)


def address_of(function: Callable[[State], None]) -> int:
    with _compiling:
        stop_flag()  # After an interrupt, a searching thread must not go on compiling.
        return int(_compile(function).address)


def run(function: Callable[[State], None], state: State) -> None:
    """Call a compiled function from Python, whose other threads go on meanwhile."""
    _ENTRY(address_of(function))(ctypes.byref(state))


_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


@intrinsic
def call(_: Any, address: Any, state: Any) -> Any:
    """Call a compiled function from another, by its address."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.IntType(8).as_pointer(), [args[1].type])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.void(address, state), lower


@intrinsic
def keep_small(_: Any) -> Any:
    """Keep the calling function from being unrolled or inlined, which takes long to compile."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for attribute in ("optsize", "noinline"):
            builder.function.attributes.add(attribute)

    return types.void(), lower


@intrinsic
def at(_: Any, pointer: Any, offset: Any) -> Any:
    """What `pointer[offset:]` is for an array."""
    return pointer(pointer, types.int64), lambda _, builder, __, a: builder.gep(a[0], a[1:])


@intrinsic
def copy(_: Any, source: Any, target: Any, count: Any) -> Any:
    """Copy integers, between places that may overlap."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memmove(builder, args[1], args[0], args[2], 8)

    return types.void(source, target, types.int64), lower
