"""rdata's parser, extended to whatever R saves in a workspace. Nothing in a file is run."""

import math
import struct
import sys
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import CharFlags, RObject, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import Parser, RData, get_altrep_name, parse_r_object_info
from rdata.parser._xdr import ParserXDR

from pybridge.core.errors import InputError
from pybridge.io.limits import CELL_BYTES, check_size, unpacked_bytes

# The type codes are those of "R Internals", section 1.8.
_LIST, _CALL, _BYTE_CODE, _WEAK_REFERENCE, _RAW, _ALTREP = 2, 6, 21, 23, 24, 238
_WITH_ATTRIBUTES, _REPEAT, _FIRST_OF_REPEATS = (239, 240), 243, 244
_NAMED_ENVIRONMENTS, _BASE_NAMESPACE, _UNBOUND = (247, 248), 250, 252
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
_TEXT, _NULL, _REFERENCE = 9, 254, 255
_info = lru_cache(maxsize=256)(parse_r_object_info)
_NOTHING = RObject(_info(_NULL), None, None)
_XDR_INT = struct.Struct(">i")
_ASCII = parse_r_object_info(RObjectType.CHAR.value | CharFlags.ASCII << 12)
_MAX_DEPTH = 20_000  # Python calls. A formula nests once for each term, at four calls each.
_NA_BITS = 1954  # The low bits by which R tells NA from NaN.
_STRING_BYTES = 400  # What rdata spends on one element of a character vector.


class _Compact(RObject):
    """A vector that R saved in a short form (ALTREP). It is expanded only if it is used."""

    def __init__(self, kind: int, attributes: RObject, expand: Callable[[], Any]) -> None:
        self.info, self.attributes, self._expand = parse_r_object_info(kind), attributes, expand

    @cached_property
    def value(self) -> Any:
        return self._expand()


class _Workspace(Parser):
    """Steps over byte code and the objects that rdata does not know, which hold no data."""

    path: Path
    longest: float
    size: float
    _peeked: int | None = None

    def parse_int(self) -> int:
        peeked, self._peeked = self._peeked, None
        return self._next_int() if peeked is None else peeked

    def _next_int(self) -> int:
        return super().parse_int()

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        """Nine objects in ten are of the first four kinds, which rdata reads slowly."""
        references = [] if reference_list is None else reference_list
        kind = (flags := self.parse_int()) & 0xFF
        if kind == _REFERENCE:
            return references[(flags >> 8 & 0xFFFFFF) - 1]
        if kind == _NULL:
            return _NOTHING
        if kind == _TEXT and not flags & _HAS_ATTRIBUTES:
            length = self.parse_int()
            return RObject(_info(flags), None if length < 0 else self.parse_string(length), None)
        if kind in (_LIST, _CALL):
            return self._parse_pairlist(flags, references)
        if kind == _ALTREP:
            form, state, attributes = (self.parse_R_object(references) for _ in range(3))
            expand = partial(self._expand, get_altrep_name(form).decode(), state)
            return _Compact(int(form.value[1].value[1].value[0].value[0]), attributes, expand)
        if kind in (_BASE_NAMESPACE, _UNBOUND, _RAW, _WEAK_REFERENCE, *_NAMED_ENVIRONMENTS):
            return self._skip(flags, references)
        self._peeked = flags
        return super().parse_R_object(references)

    def _parse_pairlist(self, flags: int, references: list[RObject]) -> RObject:
        """In a loop, as a workspace may have more objects than Python has levels of recursion."""
        links = []
        while flags & 0xFF in (_LIST, _CALL):
            attributes = self.parse_R_object(references) if flags & _HAS_ATTRIBUTES else None
            tag = self.parse_R_object(references) if flags & _HAS_TAG else None
            links.append((flags, self.parse_R_object(references), attributes, tag))
            flags = self.parse_int()
        self._peeked = flags
        rest = self.parse_R_object(references)
        for flags, item, attributes, tag in reversed(links):
            rest = RObject(_info(flags), (item, rest), attributes, tag)
        return rest

    def _skip(self, flags: int, references: list[RObject]) -> RObject:
        kind = flags & 0xFF
        if kind == _RAW:
            self._skip_bytes(abs(self.parse_int()))
        if kind in _NAMED_ENVIRONMENTS:
            self.parse_int()
            self._parse_vector_value(references)
        if kind in (_WEAK_REFERENCE, *_NAMED_ENVIRONMENTS):
            references.append(_NOTHING)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return _NOTHING

    def _skip_bytes(self, length: int) -> None:
        self.parse_string(length)

    def _parse_bytecode(self, reference_list: Any, bytecode_rep_list: Any = None) -> Any:
        self.parse_int()  # The number of repeated calls.
        self._skip_code(reference_list)

    def _skip_code(self, references: list[RObject]) -> None:
        self.parse_R_object(references)
        left = self.parse_int()
        while left > 0:
            left -= 1
            kind = self.parse_int()
            if kind == _FIRST_OF_REPEATS:
                self.parse_int()
                kind = self.parse_int()
            if kind == _BYTE_CODE:
                self._skip_code(references)
            elif kind == _REPEAT:
                self.parse_int()
            else:
                if kind in _WITH_ATTRIBUTES:
                    self.parse_R_object(references)
                self.parse_R_object(references)  # A constant, or the tag of a call's link.
                left += 2 * (kind in (_LIST, _CALL, *_WITH_ATTRIBUTES))  # Its head and its tail.

    def _expand(self, form: str, state: RObject) -> Any:
        if form.startswith("wrap_"):
            return state.value[0].value
        if form in ("compact_intseq", "compact_realseq"):
            length, first, step = state.value
            if not self._allows(abs(length), CELL_BYTES):
                return None
            values = first + step * np.arange(int(length))
            return values.astype(np.int32) if form == "compact_intseq" else values
        if form == "deferred_string":
            numbers, penalty = (part.value for part in state.value)
            if numbers is None or not self._allows(len(numbers), _STRING_BYTES):
                return None
            return [RObject(_ASCII, text, None) for text in _as_character(numbers, penalty[0])]
        return None  # A package's own form, which only that package can expand.

    def _allows(self, length: float, bytes_each: int) -> bool:
        if length > self.longest:
            return False
        self.size += length * bytes_each
        check_size(self.path, self.size)
        return True


class _Portable(_Workspace, ParserXDR):
    """R's default."""

    def _next_int(self) -> int:
        return _XDR_INT.unpack(self.file.read(4))[0]


class _Native(_Workspace, ParserBinary):
    """Saved with xdr = FALSE."""


class _Text(_Workspace, ParserASCII):
    """Saved with ascii = TRUE."""

    def _skip_bytes(self, length: int) -> None:
        for _ in range(length):
            int(self._readline(), 16)  # Fails at the end of the file.


_PARSERS: dict[bytes, Any] = {b"X": _Portable, b"B": _Native, b"A": _Text}


def parse(path: Path, longest: int | None) -> RData:
    """The content of an .rds or .RData file.

    R stores 1:n as three numbers whatever n is, and as.character(x) as x. Once used, such vectors
    count towards the limit on unpacked size; those with more than `longest` elements are empty.
    """
    content = unpacked_bytes(path)
    start = content.find(b"\n") + 1 if content.startswith(b"RD") else 0
    end = content.find(b"\n", start) + 1
    if (kind := content[start:end].strip()) not in _PARSERS:
        raise InputError(f"{path} is not as R's saveRDS() or save() write. Save it again.")
    parser = _PARSERS[kind](
        memoryview(content)[end:], expand_altrep=False, altrep_constructor_dict={}
    )
    parser.path, parser.size = path, len(content)
    parser.longest = math.inf if longest is None else longest
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _MAX_DEPTH))
    try:
        return parser.parse_all()
    finally:
        sys.setrecursionlimit(usual)


def _as_character(numbers: Any, penalty: int) -> list[bytes | None]:
    """R's as.character(). `penalty` is its option scipen."""
    if numbers.dtype.kind == "i":
        return [None if n is None else b"%d" % n for n in numbers.tolist()]
    is_na = np.isnan(numbers) & (numbers.view(np.uint64).astype(np.uint32) == _NA_BITS)
    pairs = zip(numbers.tolist(), is_na, strict=True)
    return [None if na else _r_number(number, penalty).encode() for number, na in pairs]


def _r_number(number: float, penalty: int) -> str:
    """Up to 15 digits, with an exponent if that is shorter."""
    if not math.isfinite(number):
        return str(number).replace("inf", "Inf").replace("nan", "NaN")
    number += 0.0  # R prints no sign before 0.
    mantissa, exponent = f"{number:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    fixed, scientific = f"{number:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) + penalty else scientific
