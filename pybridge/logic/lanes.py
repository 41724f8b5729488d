"""Vectors of a few numbers for numba, on which the processor works in one instruction.

The search scores several candidate leaves at once, one in each lane. Vectors take the usual
operators, with one another or with a number, which then stands in every lane.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, registry

LANES, TRIPLES = 8, 22
# Added to a small number, this rounds it and leaves it in the last bits. Most processors have no
# quicker way between vectors of reals and of words.
_SHIFT = 1.5 * 2**52
# numba supplies the first argument of these functions, which its annotations do not say.
intrinsic: Any = extending.intrinsic


class Vector(types.Type):
    def __init__(self, scalar: Any, element: Any) -> None:
        self.scalar, self.llvm = scalar, ir.VectorType(element, LANES)
        super().__init__(f"{scalar}x{LANES}")


@extending.register_model(Vector)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


REALS = Vector(types.float64, ir.DoubleType())
WORDS = Vector(types.int64, ir.IntType(64))
FLAGS = Vector(types.boolean, ir.IntType(1))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if given == vector:
        return value
    value = context.cast(builder, value, given, vector.scalar)
    first = builder.insert_element(vector.llvm(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(function: Any, emit: Callable[..., Any], result: Vector | None = None) -> None:
    def vector_of(*given: Any) -> Any:
        return next((kind for kind in given if isinstance(kind, Vector)), None)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, given = vector_of(*signature.args), zip(args, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair, vector) for pair in given))

    extending.type_callable(function)(
        lambda _: lambda a, b: vector_of(a, b) and (result or vector_of(a, b))
    )
    for pair in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        extending.lower_builtin(function, *pair)(lower)


for _name, _instruction in [
    *[("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")],
    *[("and", "and_"), ("or", "or_"), ("xor", "xor")],
]:
    for _form in f"__{_name}__", f"__i{_name}__":
        _define(getattr(operator, _form), getattr(ir.IRBuilder, _instruction))
for _name, _sign in ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="):
    _define(getattr(operator, _name), lambda b, x, y, op=_sign: b.fcmp_ordered(op, x, y), FLAGS)


def _call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **options)


def _function(signature: Any) -> Callable[[Any], Any]:
    """Make a function for kernels from one that emits its instructions."""

    def decorate(emit: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return emit(builder, *args)

        extending.type_callable(emit)(lambda _: lambda a, b=None, c=None: signature)
        extending.lower_builtin(emit, *signature.args)(lower)
        return emit

    return decorate


def _constant(value: float, vector: Vector = REALS) -> Any:
    return vector.llvm([value] * LANES)


def _small_to_real(builder: Any, whole: Any) -> Any:
    bits = builder.add(whole, builder.bitcast(_constant(_SHIFT), WORDS.llvm))
    return builder.fsub(builder.bitcast(bits, REALS.llvm), _constant(_SHIFT))


def _polynomial(builder: Any, x: Any, coefficients: Iterable[float]) -> Any:
    *lower, total = map(_constant, coefficients)
    for term in reversed(lower):
        total = _call(builder, f"llvm.fmuladd.v{LANES}f64", REALS.llvm, total, x, term)
    return total


@intrinsic
def fill(_: Any, value: Any) -> Any:
    """A number in every lane."""
    return REALS(value), lambda context, b, _, args: _as_vector(context, b, args[0], value, REALS)


@intrinsic
def where(_: Any, flags: Any, if_true: Any, if_false: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = zip(args[1:], signature.args[1:], strict=True)
        return builder.select(args[0], *(_as_vector(context, builder, *x, REALS) for x in given))

    return REALS(flags, if_true, if_false), lower


@_function(types.float64(REALS, types.int64))
def lane(builder: Any, vector: Any, number: Any) -> Any:
    return builder.extract_element(vector, number)


@_function(types.int64(FLAGS))
def as_bits(builder: Any, flags: Any) -> Any:
    """The flags as the bits of a number, which is 0 if none is raised."""
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@intrinsic
def load(_: Any, numbers: Any, first: Any) -> Any:
    """The words or the reals from the `first` on."""
    vector = REALS if numbers.dtype == types.float64 else WORDS

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.gep(builder.bitcast(args[0], vector.llvm.element.as_pointer()), args[1:])
        return builder.load(builder.bitcast(start, vector.llvm.as_pointer()), align=8)

    return vector(numbers, types.int64), lower


@_function(types.int64(types.CPointer(WORDS), types.int64))
def word_at(builder: Any, vectors: Any, number: Any) -> Any:
    words = builder.bitcast(vectors, WORDS.llvm.element.as_pointer())
    return builder.load(builder.gep(words, [number]))


@_function(types.int64(types.int64))
def first_bit(builder: Any, word: Any) -> Any:
    """The position of the lowest one in a word that has any."""
    return builder.cttz(word, cgutils.true_bit)


@_function(REALS(WORDS))
def popcounts(builder: Any, words: Any) -> Any:
    return _small_to_real(builder, _call(builder, f"llvm.ctpop.v{LANES}i64", WORDS.llvm, words))


@_function(types.float64(REALS))
def add_lanes(builder: Any, reals: Any) -> Any:
    name, real = f"llvm.vector.reduce.fadd.v{reals.type.count}f64", ir.DoubleType()
    return _call(builder, name, real, real(-0.0), reals, fastmath=("reassoc", "nsz"))


@_function(REALS(WORDS, types.CPointer(REALS), types.int64))
def subset_sums(builder: Any, words: Any, tables: Any, number: Any) -> Any:
    """`masked_sum` for each lane's word. Each three bits choose among the eight sums that their
    rows can give, which `tables` holds: TRIPLES vectors for each `number` of a word."""
    whole, first = number.type, builder.gep(tables, [builder.mul(number, number.type(TRIPLES))])
    places = [builder.gep(first, [whole(triple)]) for triple in range(TRIPLES)]

    def choice(bits: Any, triple: int) -> Any:
        return builder.and_(builder.lshr(bits, bits.type(3 * triple)), bits.type(7))

    def vector(values: Iterable[Any]) -> Any:
        filled = REALS.llvm(None)
        for i, value in enumerate(values):
            filled = builder.insert_element(filled, value, whole(i))
        return filled

    def total(parts: list[Any]) -> Any:
        while len(parts) > 1:
            parts.append(builder.fadd(parts.pop(0), parts.pop(0)))
        return parts[0]

    def lanes_of(values: Any) -> list[Any]:
        return [lane(builder, values, whole(i)) for i in range(LANES)]

    # AVX-512 looks up all lanes in one instruction. Elsewhere that form is many times slower.
    if "+avx512f" in registry.cpu_target.target_context.codegen().magic_tuple()[2]:
        pairs = [(builder.load(at), choice(words, k)) for k, at in enumerate(places)]
        return total([vector(lane(builder, t, i) for i in lanes_of(bits)) for t, bits in pairs])
    reals = [builder.bitcast(at, REALS.llvm.element.as_pointer()) for at in places]
    return vector(
        total([builder.load(builder.gep(at, [choice(word, k)])) for k, at in enumerate(reals)])
        for word in lanes_of(words)
    )


@_function(types.float64(types.int64, types.CPointer(types.float64), types.int64))
def masked_sum(builder: Any, word: Any, values: Any, start: Any) -> Any:
    """The sum of `values[start + i]` over the bits i that are set in a word."""
    reals = ir.VectorType(ir.DoubleType(), 64)
    pointer = builder.bitcast(builder.gep(values, [start]), reals.as_pointer())
    chosen = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
    return add_lanes(builder, builder.select(chosen, builder.load(pointer, align=8), reals(None)))


@_function(REALS(REALS))
def log(builder: Any, x: Any) -> Any:
    """With x = m 2^k and m near 1, log m is 2 artanh((m - 1) / (m + 1)). log 0 is finite."""
    bits, shift = builder.bitcast(x, WORDS.llvm), _constant(52, WORDS)
    smallest = _constant(int(np.sqrt(0.5).view(np.int64)), WORDS)
    k = builder.ashr(builder.sub(bits, smallest), shift)
    m = builder.bitcast(builder.sub(bits, builder.shl(k, shift)), REALS.llvm)
    z = builder.fdiv(builder.fsub(m, _constant(1.0)), builder.fadd(m, _constant(1.0)))
    series = _polynomial(builder, builder.fmul(z, z), (2 / n for n in range(1, 20, 2)))
    whole = builder.fmul(_small_to_real(builder, k), _constant(math.log(2)))
    return builder.fadd(whole, builder.fmul(z, series))


@_function(REALS(REALS))
def exp(builder: Any, x: Any) -> Any:
    """For x within ±700: with x = k log 2 + r, it is 2^k times the Taylor series of exp r."""
    shifted = builder.fadd(builder.fmul(x, _constant(1 / math.log(2))), _constant(_SHIFT))
    k = builder.fsub(shifted, _constant(_SHIFT))
    r = builder.fsub(x, builder.fmul(k, _constant(math.log(2))))
    series = _polynomial(builder, r, (1 / math.factorial(n) for n in range(13)))
    power = builder.shl(builder.bitcast(shifted, WORDS.llvm), _constant(52, WORDS))
    return builder.bitcast(builder.add(builder.bitcast(series, WORDS.llvm), power), REALS.llvm)


@_function(REALS(REALS))
def sqrt(builder: Any, x: Any) -> Any:
    return _call(builder, f"llvm.sqrt.v{LANES}f64", REALS.llvm, x)


@intrinsic
def numbered(_: Any) -> Any:
    """0, 1, 2, … in the lanes."""
    return REALS(), lambda *_: REALS.llvm([float(i) for i in range(LANES)])
