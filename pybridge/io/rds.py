"""R's .rds and .RData files. They are parsed by rdata; R is not started and nothing is run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata import parser
from rdata.conversion import convert_char
from rdata.parser import RData, RObject, RObjectType

from pybridge.core.errors import InputError
from pybridge.core.files import PathLike
from pybridge.io.labels import KEYS, as_missing, with_labels
from pybridge.io.limits import CELL_BYTES, PACKERS, check_size, reading, unpacked_bytes
from pybridge.io.source import choose_table

_STRING_BYTES = 400  # What rdata spends on one element of a character vector.


def read_r_file(path: PathLike) -> RData:
    """rdata's parse of an .rds or .RData file, within the limit on unpacked size."""
    path = Path(path).expanduser()
    with reading(path, "an R file"):
        content = unpacked_bytes(path)
        if content.startswith(tuple(PACKERS)):  # rdata would unpack it without a limit.
            raise InputError(f"{path} is compressed twice. Unpack it once.")
        size = float(len(content))

        # R stores 1:n as three numbers, whatever n is, and as.character(x) as x.
        def limited(name: bytes, expand: Any) -> Any:
            def constructor(state: RObject) -> Any:
                nonlocal size
                if name.startswith(b"compact_"):
                    size += abs(state.value[0]) * CELL_BYTES
                elif name == b"deferred_string":
                    size += len(state.value[0].value) * _STRING_BYTES
                check_size(path, size)
                return expand(state)

            return constructor

        return parser.parse_data(
            content,
            altrep_constructor_dict={
                n: limited(n, f) for n, f in parser.DEFAULT_ALTREP_MAP.items()
            },
            extension=".rda" if content.startswith(b"RD") else ".rds",
        )


def read_r_table(path: Path, table: str | None, encoding: str | None) -> pd.DataFrame:
    """The data frame in the file. rdata's own conversion would drop the columns' labels."""
    parsed = read_r_file(path)
    reader = _Reader(path, encoding or parsed.extra.encoding or "utf-8")
    top = parsed.object
    objects = {path.stem: top}
    if top.info.type is RObjectType.LIST:
        objects = dict(reader.pairs(top))
    elif top.info.type is RObjectType.VEC and "data.frame" not in reader.attribute(top, "class"):
        objects = dict(zip(reader.attribute(top, "names"), top.value, strict=False))
    frames = {n: o for n, o in objects.items() if "data.frame" in reader.attribute(o, "class")}
    return reader.frame(choose_table(frames, table, "data frame", path))


class _Reader:
    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding = path, encoding

    def pairs(self, node: RObject | None) -> Iterator[tuple[str, RObject]]:
        while node is not None and node.info.type is RObjectType.LIST and node.tag is not None:
            yield str(self.text((node.tag.referenced_object or node.tag).value)), node.value[0]
            node = node.value[1]

    def text(self, node: RObject) -> str | None:
        text = convert_char(node, default_encoding=self.encoding)
        if isinstance(text, bytes):
            raise InputError(
                f"{self.path} has text that is not in the encoding {self.encoding}. Name its "
                f"encoding, as in '{self.path}#encoding=cp1252'."
            )
        return text

    def values(self, node: RObject | None) -> list[Any]:
        if node is not None and node.info.type is RObjectType.STR:
            return [self.text(item) for item in node.value]
        return node.value.tolist() if node and isinstance(node.value, np.ndarray) else []

    def attribute(self, node: RObject, name: str) -> list[Any]:
        return self.values(dict(self.pairs(node.attributes)).get(name))

    def frame(self, node: RObject) -> pd.DataFrame:
        names = self.attribute(node, "names")
        found: dict[str, dict[str, Any]] = {key: {} for key in KEYS}
        # foreign::read.spss and read.dta put the labels on the table; haven and Hmisc on columns.
        for key in ("variable.labels", "var.labels"):
            if len(labels := self.attribute(node, key)) == len(names):
                found["labels"] = dict(zip(names, labels, strict=True))
        columns = []
        for name, item in zip(names, node.value, strict=True):
            column = self.column(name, item)
            if label := self.attribute(item, "label"):
                found["labels"][name] = label[0]
            if codes := dict(self.pairs(item.attributes)).get("labels"):
                meanings = zip(self.values(codes), self.attribute(codes, "names"), strict=False)
                found["value_labels"][name] = dict(meanings)
            declared = found["missing_values"][name] = self.attribute(item, "na_values")
            span = self.attribute(item, "na_range")
            ranges = found["missing_ranges"][name] = [span] if span else []
            columns.append(as_missing(column, declared, ranges) if declared or ranges else column)
        frame = pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)
        rows = self.attribute(node, "row.names")
        if rows and rows[0] is not None:
            frame.index = pd.Index(rows)
        return with_labels(frame, found)

    def column(self, name: str, node: RObject) -> pd.Series:
        classes, values = self.attribute(node, "class"), node.value
        is_text = node.info.type is RObjectType.STR
        is_matrix = np.prod(self.attribute(node, "dim")[1:]) != 1
        if is_matrix or not (is_text or isinstance(values, np.ndarray)):
            raise InputError(
                f"The column {name!r} of {self.path} is a list or a matrix. In R, drop it or "
                "split it into plain columns."
            )
        if is_text:
            return pd.Series(self.values(node))
        absent, values = np.ma.getmaskarray(values), np.ma.getdata(values)
        if "factor" in classes:
            levels = pd.Series(self.attribute(node, "levels"))
            # addNA() makes NA a level, which pandas does not allow.
            codes = np.r_[-1, np.where(levels.isna(), -1, levels.notna().cumsum() - 1)]
            kind = pd.CategoricalDtype(levels.dropna().tolist(), "ordered" in classes)
            return pd.Series(pd.Categorical.from_codes(codes[values * ~absent], dtype=kind))
        if "integer64" in classes:  # bit64 keeps integers in the bits of doubles.
            values = values.view(np.int64)
            return pd.Series(pd.arrays.IntegerArray(values, values == np.iinfo(np.int64).min))
        if values.dtype.kind == "b":
            return pd.Series(pd.arrays.BooleanArray(values, absent) if absent.any() else values)
        # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
        absent = absent | np.isnan(values)
        column = pd.Series(np.where(absent, np.nan, values) if absent.any() else values)
        if "Date" in classes or "POSIXct" in classes:
            is_date = "Date" in classes
            return pd.to_datetime(column, unit="D" if is_date else "s", utc=not is_date)
        return column.astype(np.int64) if column.dtype.kind == "i" else column
