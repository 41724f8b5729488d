"""The objects of an R file, as rdata parses them. Code in them is read as text, never run."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rdata.conversion import convert_char
from rdata.parser import RObject, RObjectType

from pybridge.core.errors import InputError
from pybridge.core.levels import spelling
from pybridge.io.r_parser import parse
from pybridge.model.terms.expression import MAX_LENGTH, too_large
from pybridge.model.terms.parser import quoted

_INFIX = ("+", "-", "*", "/", "^", "<", "<=", ">", ">=", "==", "!=", "&", "|", "%in%", "::")


def load(path: Path, encoding: str | None = None, longest: int | None = None) -> "R":
    """The object of an .rds file, or those of an .RData file by name. Nothing in it is run.

    Vectors that R saved in a short form are left out if they have more than `longest` elements.
    """
    parsed = parse(path, longest)
    return R(parsed.object, encoding or parsed.extra.encoding or "utf-8")


class R:
    """One R object. An absent element or attribute is empty, like R's NULL."""

    def __init__(self, node: RObject | None, encoding: str) -> None:
        self.node, self.encoding = (node and node.referenced_object) or node, encoding
        self.kind = self.node.info.type if self.node else RObjectType.NILVALUE

    @property
    def value(self) -> Any:
        return self.node and self.node.value

    def __bool__(self) -> bool:
        return self.value is not None

    def items(self) -> Iterator[tuple[str, "R"]]:
        """The elements of a list or a call, with their names."""
        if self.kind is RObjectType.VEC and self:
            names = self.attribute("names").values() or [""] * len(self.value)
            yield from zip(names, (R(item, self.encoding) for item in self.value), strict=True)
        link = self
        while link.node and link.kind in (RObjectType.LIST, RObjectType.LANG):
            yield R(link.node.tag, self.encoding).symbol, R(link.value[0], self.encoding)
            link = R(link.value[1], self.encoding)

    def __getitem__(self, name: str) -> "R":
        return self._by_name[name] if name in self._by_name else R(None, self.encoding)

    @cached_property
    def _by_name(self) -> dict[str, "R"]:
        """As in R, the first of several elements of one name counts."""
        return dict(reversed(list(self.items())))

    def elements(self) -> list["R"]:
        return [item for _, item in self.items()]

    def attribute(self, name: str) -> "R":
        return self._attributes[name]

    @cached_property
    def _attributes(self) -> "R":
        return R(self.node and self.node.attributes, self.encoding)

    @property
    def symbol(self) -> str:
        return str(self._text(self.value)) if self.kind is RObjectType.SYM else ""

    @property
    def function(self) -> str:
        """The name of the function that a call names, without its package."""
        if self.kind is not RObjectType.LANG:
            return ""
        head = self.elements()[0]
        return head.elements()[-1].symbol if head.function == "::" else head.symbol

    def _text(self, node: RObject, na: str | None = "NA") -> str | None:
        text = convert_char(node, default_encoding=self.encoding)
        if isinstance(text, bytes):
            raise InputError(
                f"The R file has text that is not in the encoding {self.encoding}. Name its "
                "encoding after the path, as in 'FILE#encoding=cp1252'."
            )
        return na if text is None else text

    def values(self, na: str | None = "NA") -> list[Any]:
        """A vector's elements, with `na` for missing text."""
        if self.kind is RObjectType.STR:
            return [self._text(item, na) for item in self.value or ()]
        return self.value.tolist() if isinstance(self.value, np.ndarray) else []

    def array(self) -> Any:
        values = self.value if isinstance(self.value, np.ndarray) else np.empty(0)
        shape = self.attribute("dim").values() or [-1]
        return np.ma.filled(values.astype(float), np.nan).reshape(shape, order="F")

    def source(self) -> str:
        """The object as R source, with numbers at full precision."""
        if self.kind is RObjectType.SYM:
            is_plain = self.symbol.replace(".", "_").isidentifier()
            return self.symbol if is_plain else quoted(self.symbol)
        if self.kind is RObjectType.LANG:
            text = self._call_source()
        elif self.kind is RObjectType.VEC:
            text = f"list({_arguments(list(self.items()))})"
        else:
            values = self.values()[:MAX_LENGTH]
            text = ", ".join(map(_literal, values))
            text = text if len(values) == 1 else f"c({text})"
        if len(text) > MAX_LENGTH:
            raise too_large(f"{MAX_LENGTH:,} characters")
        return text

    def _call_source(self) -> str:
        (_, head), *arguments = self.items()
        if head.symbol == "(":
            return f"({_arguments(arguments)})"
        if head.symbol in (*_INFIX, "!"):
            sides = [argument.source() for _, argument in arguments]
            sign = head.symbol if head.symbol in ("^", "/", "::") else f" {head.symbol} "
            return sign.join(sides) if len(sides) == 2 else head.symbol + sides[0]
        return f"{head.source()}({_arguments(arguments)})"


def _literal(value: Any) -> str:
    return quoted(value, '"') if isinstance(value, str) else spelling(value).replace("inf", "Inf")


def _arguments(items: list[tuple[str, R]]) -> str:
    return ", ".join(f"{name} = {item.source()}" if name else item.source() for name, item in items)
