"""CSV and TSV files, as cells of text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import webencodings

from pybridge.core.errors import InputError
from pybridge.io.limits import DECOMPRESSORS, MIB, check_shape, unpacked_bytes
from pybridge.io.tables.grid import (
    HEAD_ROWS,
    Grid,
    Row,
    byte_at,
    find_header,
    make_grid,
    n_filled,
    normalized,
    text_bytes,
    transposed,
)

# A tie goes to the earlier one, as commas also occur inside numbers and names.
SEPARATORS = "\t;,|"
# A spreadsheet takes text that starts like this for a formula, unless an apostrophe comes first.
FORMULA_START = r"'*[\s]*[-=+@＝＋－＠]"
PIECE_BYTES = 100_000  # So many bytes stay in the processor's cache through several steps.
TEXT_TYPES = (pa.string(), pa.large_string())


@dataclass
class Delimited:
    """A file as UTF-8 `text`, or only some lines of it. The rows in it begin at `start`, and
    `head` has the file's first ones."""

    path: Path
    text: bytes
    start: int
    separator: str
    header: list[str]
    head: list[Row]
    width: int
    is_whole: bool

    def has(self, part: str) -> bool:
        return self.text.find(part.encode(), self.start) >= 0

    def max_rows(self) -> int:
        """How many rows the whole file has at most."""
        with self._open() as stream:
            return 1 + sum(map(_n_line_ends, iter(partial(stream.read, PIECE_BYTES), b"")))

    def _open(self) -> BinaryIO:
        return io.BytesIO(self.text) if self.is_whole else self.path.open("rb")

    def blocks(self, size: int) -> Iterator["Delimited"]:
        """The whole file, in whole lines of about `size` bytes, which follow a line end."""
        with self._open() as stream:
            for _ in range(self.text.count(b"\n", 0, self.start)):
                stream.readline()
            while part := stream.read(size):
                parts = [b"\n", part, stream.readline()]
                is_in_quotes = sum(_count(each, b'"') for each in parts) % 2
                while is_in_quotes and (line := stream.readline()):
                    parts.append(line)
                    is_in_quotes ^= line.count(b'"') % 2
                text = b"".join(parts)
                del part, parts
                text = text if self.is_whole else _as_utf8(self.path, "utf-8", text)
                # Excel often ends a file with rows that are only separators.
                blank = self.separator.encode() * (self.width > 1) + b"\r\n"
                if not text[-4:].strip(blank):
                    text = text[: text.find(b"\n", len(text.rstrip(blank))) + 1 or None]
                if len(text) > 1:
                    yield replace(self, text=text, start=1)

    def parse(self, types: dict[str, Any], **conversion: Any) -> pa.Table | None:
        """The rows, in columns called "0", "1" and so on. None if a row lacks `width` cells, or
        Arrow may misread the quotes."""
        if _count(self.text, f'{self.separator} "'.encode(), self.start):
            return None  # Arrow takes a quotation mark after a space for text.
        names = [str(j) for j in range(self.width)]
        try:
            table = pa.csv.read_csv(
                pa.py_buffer(self.text)[self.start :],
                pa.csv.ReadOptions(column_names=names, block_size=16 * MIB, use_threads=False),
                pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                pa.csv.ConvertOptions(check_utf8=False, column_types=types, **conversion),
            )
        except pa.ArrowInvalid:
            return None
        if not self.has('"'):
            return table
        # Fewer rows than lines: empty lines, line breaks in cells, or a quote that is not closed.
        is_doubtful = table.num_rows < max(1, _n_line_ends(self.text, self.start))
        texts = (j for j, kind in enumerate(table.schema.types) if kind in TEXT_TYPES)
        is_doubtful = is_doubtful or any("\n" in table[j][-1].as_py() for j in texts)
        return None if is_doubtful and not self._has_sound_quotes() else table

    def _has_sound_quotes(self) -> bool:
        """Whether each quotation mark is doubled, or at an end of a cell of allowed length."""
        codes = np.frombuffer(b"\n" + self.text[self.start :] + b"\n", np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        opening, closing = quotes[::2], quotes[1::2]
        outside = np.append(codes[opening - 1], codes[closing + 1]).tobytes()
        return (
            len(opening) == len(closing)
            and not outside.translate(None, f'{self.separator}\r\n"'.encode())
            and (closing - opening).max() < csv.field_size_limit()
        )


def _count(text: bytes, part: bytes, start: int = 0) -> int:
    """As `bytes.count`, which is several times slower."""
    if any(text.find(byte, start) < 0 for byte in part):
        return 0
    codes, count = np.frombuffer(text, np.uint8), 0
    last = len(text) - len(part) + 1
    for at in range(start, last, PIECE_BYTES):
        end = min(at + PIECE_BYTES, last)
        matches = (codes[at + k : end + k] == byte for k, byte in enumerate(part))
        count += int(np.count_nonzero(reduce(np.logical_and, matches)))
    return count


def _n_line_ends(text: bytes, start: int = 0) -> int:
    return max(_count(text, b"\n", start), _count(text, b"\r", start))


def open_delimited(path: Path, encoding: str, *, whole: bool = True) -> Delimited:
    """Find a file's separator and header. Unless the `whole` is wanted, only the start is kept of
    a long file that can be read block by block."""
    start = None if whole or encoding != "utf-8" else _start_of(path)
    text = _as_utf8(path, encoding, start)
    # Excel's own hint.
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text[:16].decode(errors="ignore")):
        text = text[len(declared[0].encode()) :]
    separator = declared[1] if declared else _detect_separator(text)
    head, ends = _first_rows(text, separator)
    if _is_one_column(head, separator):
        separator = ";"
        head, ends = _first_rows(text, separator)
    at = find_header(head, path)
    header, rows = list(head[at]), [row for row in head[at + 1 :] if any(map(str.strip, row))]
    width = len(header) + (set(map(len, rows)) == {len(header) + 1})
    check_shape(path, 0, width)
    return Delimited(path, text, ends[at], separator, header, rows, width, start is None)


def text_grid(file: Delimited) -> Grid:
    header, cells = file.header, _parse_with_arrow(file) or _parse_by_row(file)
    if file.width > len(header):
        header = _header_with_row_names(file, cells)
    if b"'" in file.text:
        header = unescaped(pa.array(header, pa.large_string())).to_pylist()
        cells = [unescaped(column) for column in cells]
    return make_grid(header, cells, file.separator, file.path)


def _start_of(path: Path) -> bytes | None:
    """Enough lines to find the header; None if that is all, or the file is packed or UTF-16."""
    if path.stat().st_size <= MIB:
        return None
    with path.open("rb") as stream:
        start = b"".join([stream.read(MIB), *islice(stream, 2 * HEAD_ROWS)])
    is_plain = not start.startswith((*DECOMPRESSORS, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return start if is_plain else None


def _as_utf8(path: Path, encoding: str, text: bytes | None = None) -> bytes:
    """The file, or this part of it, in the encoding that its byte-order mark declares, or else in
    the one given."""
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text = text or unpacked_bytes(path)
        highest = np.frombuffer(text, np.uint8).max(initial=0)
        # In UTF-8, byte-order marks and all that NFC changes have a byte of 0xCC or more.
        if codec.codec_info.name != "utf-8" or highest >= 0xCC:
            decoded = webencodings.decode(text, codec, errors="strict")[0]
            del text  # A large file is not held three times.
            text = normalized(decoded).encode()
        elif highest >= 0x80:
            text.decode()
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try cp1252 or cp932.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path} is not in the encoding {encoding} (see line {line}). Save it as 'CSV UTF-8', "
            f"or name its encoding: '{path}#encoding=cp1252' for Western European Windows, "
            "cp1250 for Central European, cp932 for Japanese."
        ) from None
    if b"\0" in text:
        raise InputError(
            f"{path} is not text in the encoding {encoding}. Give it the ending of its format, "
            f"such as .xlsx, or name its encoding, as in '{path}#encoding=utf-16-le'."
        )
    return text.removesuffix(b"\x1a")


def _first_rows(text: bytes, separator: str, n: int = HEAD_ROWS) -> tuple[list[Row], list[int]]:
    """The first rows, and where in the text each ends."""
    rows: list[Row] = []
    ends, lengths = [], []

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""):
            lengths.append(len(line.encode()))
            yield line

    try:
        for row in islice(csv.reader(lines(), delimiter=separator, skipinitialspace=True), n):
            rows.append(row)
            ends.append(sum(lengths))
    except csv.Error:  # An overlong cell comes of the wrong separator or an unclosed quote.
        pass
    return rows, ends


def _detect_separator(text: bytes) -> str:
    if re.match(rb'"[^"\n]*" "', text):  # R's write.table.
        return " "
    found = [separator for separator in SEPARATORS if text.find(separator.encode(), 0, MIB) >= 0]
    # Two rows are enough to show that the only candidate separates something.
    if len(found) == 1 and any(
        len(row) > 1 and any(row) for row in _first_rows(text, found[0], 2)[0]
    ):
        return found[0]
    return max(SEPARATORS, key=lambda mark: _regularity(text, mark) if mark in found else 0)


def _regularity(text: bytes, separator: str) -> int:
    """How many of the first rows the separator cuts into the same number of cells."""
    widths = Counter(len(row) for row in _first_rows(text, separator)[0] if any(row))
    # The header above R's row names is one cell short, but counts as a regular row.
    return max((n + (w > 2 and widths[w - 1] > 0) for w, n in widths.items() if w > 1), default=0)


def _is_one_column(head: list[Row], separator: str) -> bool:
    """Whether the only commas are the decimal commas of a single column."""
    lines = [",".join(row[:3]) for row in head if row]
    numbers = (re.fullmatch(r"-?\d+(,\d+)?(e[-+]?\d+)?|NA", line) for line in lines[1:])
    return separator == "," and bool(lines) and "," not in lines[0] and all(numbers)


def _parse_with_arrow(file: Delimited) -> list[pa.Array] | None:
    table = file.parse({str(j): pa.large_string() for j in range(file.width)})
    return None if table is None else [column.combine_chunks() for column in table.columns]


def _parse_by_row(file: Delimited) -> list[pa.Array]:
    """The columns, row by row, naming the line that does not fit."""
    path, separator, width = file.path, file.separator, file.width
    body, lines_above = file.text[file.start :].decode(), len(file.text[: file.start].splitlines())
    # Spaces after a closing quote are harmless, but strict parsing would refuse them.
    body = re.sub(rf'" +(?={re.escape(separator)}|[\r\n]|\Z)', '"', body)
    lines = io.StringIO(body, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], lines_above + 1
    try:
        for row in reader:
            if (len(row) < width and n_filled(row)) or n_filled(row[width:]):
                raise InputError(
                    f"Line {line} of {path} has {len(row)} cells where the table has {width} "
                    f"columns. Add the cells that it lacks, put quotes around text that holds "
                    f"{separator!r}, or delete the line if it is a note."
                )
            if len(row) >= width:
                rows.append(row)
            line = lines_above + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"A quotation mark in line {line} of {path} is not closed at the end of its cell. "
            "Close it, or double it if it belongs to the text."
        ) from None
    return transposed(rows, width)


def _header_with_row_names(file: Delimited, cells: list[pa.Array]) -> list[str]:
    """Rows have one cell more than the header: R's write.table, or a separator at their end."""
    header, path = file.header, file.path
    quoted = file.text[file.start :].decode().lstrip().startswith('"')
    if not pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells[-1]), "")).as_py():
        if not (quoted and cells[0][0].as_py() == "1"):
            return header
    elif quoted and len(cells[0].unique()) == len(cells[0]):
        return ["", *header]
    raise InputError(
        f"The header of {path} has {len(header)} cells but its rows have {len(cells)}, so the "
        "names could belong to other columns. Add the missing name; in R, use row.names = FALSE."
    )


def unescaped(column: pa.Array) -> pa.Array:
    """Without the apostrophe that `write_table` puts before text that looks like a formula."""
    if not (text_bytes(column) == ord("'")).any() or ord("'") not in byte_at(column, 0):
        return column
    return pc.replace_substring_regex(column, f"^'({FORMULA_START})", r"\1")
