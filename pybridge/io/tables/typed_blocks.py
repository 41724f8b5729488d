"""Reading the numbers of a CSV file with Arrow, block by block, and noting where Arrow may be more
lenient than cells.py."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from pybridge.core.progress import track
from pybridge.core.types import Floats, Mask
from pybridge.io.limits import MIB
from pybridge.io.tables.cells import MAX_DIGITS, NO_NUMBER
from pybridge.io.tables.delimited import PIECE_BYTES, Delimited, unescaped
from pybridge.io.tables.grid import byte_at, stripped

BLOCK_BYTES = MIB
BLOCK_BYTES_PER_COLUMN = 3072  # Each column of a block has a fixed cost.
# A thread takes about this much memory, and together they may take as much as the file or MIN_ROOM.
THREAD_BYTES, BLOCK_COPIES, MIN_ROOM = 10 * MIB, 5, 30 * MIB
_INTEGER, _FLOAT, _TEXT = pa.int64(), pa.float64(), pa.large_string()
Text = dict[int, pa.Array]
Item = TypeVar("Item")


class Typed(NamedTuple):
    """A row of `values` for each numeric column, whether it has other cells than integers, and
    whether it is in doubt; then the text of the other columns, by their positions."""

    values: Floats
    has_floats: Mask
    is_doubtful: Mask
    text: Text


class _Joined:
    """A column of text that grows, so that its parts need not be held until the last has come."""

    def __init__(self, max_rows: int) -> None:
        self.bounds, self.text, self.n_rows = np.zeros(max_rows + 1, np.int64), bytearray(), 0

    def add(self, cells: pa.Array) -> None:
        _, offsets, text = cells.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(cells) + 1)
        np.add(bounds, len(self.text), out=self.bounds[self.n_rows : self.n_rows + len(bounds)])
        self.text += memoryview(text)[: bounds[-1]]
        self.n_rows += len(cells)

    def cells(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.bounds), pa.py_buffer(self.text)]
        return stripped(unescaped(pa.Array.from_buffers(_TEXT, self.n_rows, buffers)))


def read_typed(
    file: Delimited, numeric: list[int], others: list[int], mark: str, marked: Mask
) -> Typed | None:
    """The `numeric` columns, of which those `marked` are known to have decimals, and the text of
    the `others`. None if a row does not fit."""
    as_text = {str(j): _TEXT for j in others}
    kinds = (_FLOAT if is_float else _INTEGER for is_float in marked.tolist())
    expected = dict(zip(map(str, numeric), kinds, strict=True)) | as_text
    options: dict[str, Any] = {"null_values": NO_NUMBER, "decimal_point": mark}
    options["include_columns"] = list(expected)

    def read(block: Delimited) -> Typed | None:
        if (table := block.parse(expected, **options)) is not None:
            return _typed(block, table, others, np.where(marked, _FLOAT.id, _INTEGER.id))
        # Arrow takes longer if it has to find the types.
        if (table := block.parse(as_text, true_values=[], false_values=[], **options)) is None:
            return None
        found = np.array([kind.id for kind in table.schema.types[: len(numeric)]])
        return _typed(block, table, others, found)

    values, n_rows = np.empty((len(numeric), file.max_rows())), 0
    has_floats, is_doubtful = np.zeros((2, len(numeric)), bool)
    text = {j: _Joined(values.shape[1]) for j in others}
    for part in _by_block(file, read):
        if part is None or (end := n_rows + part.values.shape[1]) > values.shape[1]:
            return None
        values[:, n_rows:end], n_rows = part.values, end
        has_floats |= part.has_floats
        is_doubtful |= part.is_doubtful
        for j, cells in part.text.items():
            text[j].add(cells)
    joined = {j: text.pop(j).cells() for j in others}
    return Typed(values[:, :n_rows], has_floats, is_doubtful, joined) if n_rows else None


def read_text(file: Delimited, columns: list[int], n_rows: int) -> Text | None:
    types = dict.fromkeys(map(str, columns), _TEXT)
    text = {j: _Joined(n_rows) for j in columns}
    for table in _by_block(file, lambda block: block.parse(types, include_columns=[*types])):
        if table is None:
            return None
        for j, cells in zip(columns, table.columns, strict=True):
            text[j].add(cells.combine_chunks())
    return {j: text.pop(j).cells() for j in columns}


def _by_block(file: Delimited, read: Callable[[Delimited], Item]) -> Iterator[Item]:
    """What `read` makes of each block, in order."""
    size = max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * file.width)
    total = len(file.text) if file.is_whole else file.path.stat().st_size
    n_blocks = -(-total // size)
    room = max(total, MIN_ROOM) // (THREAD_BYTES + BLOCK_COPIES * size)
    n_threads = min(pa.cpu_count(), n_blocks, room)
    blocks = file.blocks(-(-total // n_blocks))
    items = _in_threads(read, blocks, n_threads) if n_threads > 1 else map(read, blocks)
    return track(items, n_blocks, "Reading the table")


def _in_threads(read: Callable[[Any], Item], blocks: Iterator[Any], n: int) -> Iterator[Item]:
    """Unlike an executor's `map`, this takes a block only when a thread is about to be free."""
    waiting: deque[Future[Item]] = deque()
    with ThreadPoolExecutor(n) as pool:
        for block in blocks:
            waiting.append(pool.submit(read, block))
            if len(waiting) > n:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _typed(block: Delimited, table: pa.Table, others: list[int], kinds: Any) -> Typed | None:
    """The numeric columns come first, and `kinds` has the number of each one's type in Arrow."""
    if not table.num_rows:
        return None
    is_integer, is_float = kinds == _INTEGER.id, kinds == _FLOAT.id
    batch, is_read = table.combine_chunks().to_batches()[0], is_integer | is_float
    is_doubtful = ~is_read & (kinds != pa.null().id)
    numbers = batch.select(is_read.nonzero()[0].tolist())
    found = np.empty((0, len(batch)))
    if is_read.any():
        found = numbers.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
    values = found = np.asarray(found, np.float64)
    if not is_read.all():
        values = np.full((len(kinds), len(batch)), np.nan)
        values[is_read] = found
    if n_absent := np.count_nonzero(np.isnan(found)):  # Arrow reads "NAN" as a number.
        is_doubtful |= is_float & (n_absent > sum(c.null_count for c in numbers.columns))
    text = {j: batch[at] for at, j in enumerate(others, len(kinds))}
    if is_integer.any():
        largest = np.fmax(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1))
        is_doubtful |= is_integer & (largest >= 10**MAX_DIGITS)
        is_doubtful |= is_integer & _has_odd_start(block, list(text.values()))
    return Typed(values, is_float, is_doubtful, text)


def _has_odd_start(block: Delimited, text: list[pa.Array]) -> bool:
    """Whether a cell outside the columns of `text` may start oddly. That is so if the block has
    more such starts than these columns account for."""
    edges = [ord(edge) for edge in f'{block.separator}\n\r"' if edge == "\n" or block.has(edge)]
    signs = "".join(filter(block.has, " \t+-.,".replace(block.separator, "")))
    n_starts, size = 0, PIECE_BYTES + 3
    for start in range(0, len(block.text), PIECE_BYTES):
        part = block.text[start : start + size]
        piece = np.frombuffer(part.ljust(min(size, len(part) + 3), b"\n"), np.uint8)
        is_odd = _starts_oddly(piece[1:-2], piece[2:-1], piece[3:], signs)
        is_odd &= reduce(np.logical_or, (piece[:-3] == edge for edge in edges))
        n_starts += int(np.count_nonzero(is_odd))
    for cells in text:
        if n_starts:
            first, second, third = (byte_at(cells, place) for place in range(3))
            n_starts -= int(np.count_nonzero(_starts_oddly(first, second, third, signs)))
    return bool(n_starts)


def _starts_oddly(first: Any, second: Any, third: Any, signs: str) -> Mask:
    """By their first bytes, the cells whose value as an integer may hide something: 007 and 0x7,
    which Arrow reads as 7, also after a space or a sign; and -0, whose sign a float keeps.
    Of spaces, signs and decimal marks, only the `signs` occur."""
    is_odd = (first == ord("0")) & ((second - ord("0") < 10) | (second | 32 == ord("x")))
    if "-" in signs:
        is_minus_zero = (first == ord("-")) & (second == ord("0"))
        for mark in set(signs) & set(".,"):
            is_minus_zero &= third != ord(mark)
        is_odd |= is_minus_zero
    for lead in set(signs) & set(" \t+"):
        is_odd |= first == ord(lead)
    return is_odd
