"""Compiled sums over the rows where a tree is true, from which every score follows."""

from pybridge.logic.compiled import (
    IntegerPointer,
    RealPointer,
    RowsPointer,
    State,
    at,
    copy,
    helper,
    keep_small,
)
from pybridge.logic.lanes import (
    LANES,
    add_lanes,
    fill,
    load,
    masked_sum,
    numbered,
    popcounts,
    subset_sums,
    where,
    word_at,
)
from pybridge.logic.tree import OR


@helper
def evaluate(s: State, tree: IntegerPointer, stack: RowsPointer) -> None:
    """Leave at the start of `stack` the rows where a tree is true whatever its open leaf is, and in
    `s.open_rows` those where that leaf decides. The rest of the stack is overwritten."""
    keep_small()
    n, node, top, depth, open_depth = s.n_blocks, tree[0], stack, 0, -9
    while node:
        token, block = tree[node], 0
        if token >= 0:
            rows, flip = at(s.bits, (token >> 1) * n), -(token & 1)
            if node == s.slot:
                rows, flip, open_depth = s.masks, -1, depth
                copy(s.masks, s.open_rows, n * LANES)
            while block < n:
                top[block] = rows[block] ^ flip
                block += 1
            top, depth = at(top, n), depth + 1
        else:
            top, depth, either = at(top, -n), depth - 1, -1 if token == OR else 0
            if open_depth >= depth - 1:  # The leaf decides only where its siblings do not.
                sibling, open_depth = at(top, -n if open_depth == depth else 0), depth - 1
                for i in range(n):
                    s.open_rows[i] &= sibling[i] ^ either
            while block < n:
                a, b = top[block - n], top[block]
                top[block - n] = a & b | (a | b) & either
                block += 1
        node -= 1
    for i in range(n):
        stack[i] &= s.masks[i] & (-1 if tree[0] else 0)


@helper
def sum_rows(s: State, rows: RowsPointer, into: RealPointer) -> None:
    """Each term's sum over these rows."""
    keep_small()
    for number in range(s.first_term, s.n_terms):
        term, total, totals = at(s.terms, 5 * number), 0.0, fill(0.0)
        mask, offset, word, last = at(s.masks, term[0]), term[1], term[2], term[3]
        while word < last:
            if term[4]:
                counts = popcounts(load(rows, word) & load(mask, word))
                totals += where(
                    numbered() < last - word, counts * load(s.by_word, offset + word), 0
                )
                word += LANES
            else:
                chosen = word_at(rows, word) & word_at(mask, word)
                total += masked_sum(chosen, s.by_row, 64 * (offset + word))
                word += 1
        into[number] = total + add_lanes(totals)


@helper
def sum_candidates(s: State, column: int) -> None:
    """Fill `s.part`, with the predictors from `column` on as the candidates."""
    keep_small()
    rows, across, width = s.open_rows, at(s.across, column), s.n_columns + LANES
    for number in range(s.first_term, s.n_terms):
        term, total = at(s.terms, 5 * number), fill(0.0)
        mask, offset, word, last = at(s.masks, term[0]), term[1], term[2], term[3]
        while word < last:
            chosen = load(across, word * width) & (word_at(rows, word) & word_at(mask, word))
            if term[4]:
                total += popcounts(chosen) * s.by_word[offset + word]
            else:
                total += subset_sums(chosen, s.subsets, offset + word)
            word += 1
        s.part[number] = total
