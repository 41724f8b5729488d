"""The arrays on which the compiled search works: rows packed 64 to a word, and scratch space.

Every score is a function of a few sums over the rows where a tree is true. Rows are grouped by
weight and class, each group starting on a new word, so that most sums are bit counts. A
place is a bit's position among the words: it holds a row, or is padding.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pybridge.core.types import Floats, Integers
from pybridge.logic import scoring
from pybridge.logic.anneal import grow_branch, score_trial
from pybridge.logic.compiled import State, address_of
from pybridge.logic.lanes import LANES, TRIPLES
from pybridge.logic.moves import propose
from pybridge.logic.problem import Arrays, Settings
from pybridge.logic.tree import AND, OR

_CHUNK = 64 * 128


class Packed(NamedTuple):
    """One problem, which all restarts share. `state` points into `arrays`."""

    state: State
    arrays: dict[str, NDArray[Any]]
    scratch: dict[str, int]  # Where each of a restart's own arrays starts, and their "end".


def covariate_patterns(sample: Arrays) -> tuple[Floats, Integers]:
    """The distinct rows of the intercept and the covariates, and each row's number among them."""
    basis = sample.basis()
    if basis.shape[1] == 1:
        return basis[:1], np.zeros(len(basis), dtype=np.int64)
    _, first, pattern = np.unique(sample.covariates, True, True, axis=0)
    return basis[first], pattern.ravel()


def pack(sample: Arrays, settings: Settings) -> Packed:
    """A term is a row of `terms`: where its mask and its quantity start, the first word and the
    last in which it can be other than 0, and whether the rows of each word share one value."""
    y, weights, n_trees = sample.y, sample.weights, settings.n_trees
    signed, pattern = weights * (1 - 2 * y), np.zeros(len(y), dtype=np.int64)
    design, n_masks, baseline = np.empty((0, 0)), n_trees, 0.0
    if settings.family == "classification":
        functions = scoring.fix_classification, scoring.score_classification
        quantities, baseline, n_coefficients = [signed], float(weights @ y), 0
    elif settings.family == "linear":
        functions, basis = (scoring.fix_linear, scoring.score_linear), sample.basis()
        residual = y - basis @ (basis.T @ (weights * y)) / weights.sum()
        quantities = [weights * residual, weights, *(weights * basis.T[1:])]
        baseline, n_coefficients = float(weights @ residual**2), basis.shape[1] + n_trees - 1
    else:
        patterns, pattern = covariate_patterns(sample)
        # A row for each half of each cell: the covariates, the other trees, and the changing one.
        values = np.roll(np.arange(2**n_trees)[:, None] >> np.arange(n_trees) & 1, -1, axis=1)
        design = np.hstack([patterns.repeat(len(values), 0), np.tile(values, (len(patterns), 1))])
        score = scoring.score_lone_tree if len(design) == 2 else scoring.score_logistic
        functions, quantities = (scoring.fix_logistic, score), [weights * y, weights * (1 - y)]
        n_coefficients, n_masks = design.shape[1] - 1, n_trees + len(values) // 2

    rows = _places(pattern, weights if settings.family == "linear" else signed)
    used, n_words = (rows >= 0).reshape(-1, 64), len(rows) // 64
    by_row = np.where(rows >= 0, np.array([np.ones(len(y)), *quantities]).take(rows, axis=1), 0.0)
    words = by_row.reshape(len(by_row), -1, 64)
    is_shared = ((words == words[:, :, :1]) | ~used).all(axis=(1, 2))
    # The words in which each quantity is not 0, for each pattern.
    first, last = np.full((2, len(words), pattern.max() + 1), [[[n_words]], [[0]]])
    quantity, word = np.nonzero(words.any(axis=2))
    np.minimum.at(first, (quantity, pattern[rows[64 * word]]), word)
    np.maximum.at(last, (quantity, pattern[rows[64 * word]]), word + 1)
    first[0], last[0] = 0, last[0].max()
    if settings.family == "logistic":
        cells = np.indices((first.shape[1], n_masks - n_trees, 2)).reshape(3, -1)
        group, mask, quantity = np.insert(cells + np.array([[0], [n_trees], [1]]), 0, 0, axis=1)
    else:
        quantity = np.append(np.arange(len(words)), np.full(n_trees - 1, scoring.WEIGHT))
        group, mask = 0, np.append(np.zeros(len(words), dtype=int), np.arange(1, n_trees))
    n_blocks, spans = n_words // LANES, (first[quantity, group], last[quantity, group])
    terms = np.column_stack([mask * n_blocks, quantity * n_words, *spans, is_shared[quantity]])

    n_columns, bits = sample.x.shape[1], _bits(sample.x, rows)
    arrays = {
        "bits": bits,
        "across": bits[np.arange(n_columns + LANES) % n_columns].T,
        "by_row": by_row,
        "by_word": np.append(words[:, :, 0], np.zeros(LANES)),
        "subsets": np.empty(0) if is_shared.all() else _subset_sums(words),
        "terms": terms,
        "design": design,
    }
    arrays = {name: _aligned(array) for name, array in arrays.items()}
    state = State(
        **{name: array.ctypes.data for name, array in arrays.items()},
        n_rows=len(y),
        n_columns=n_columns,
        n_blocks=n_blocks,
        first_term=not settings.min_mass,
        n_terms=len(terms),
        n_coefficients=n_coefficients,
        weight=weights.sum(),
        baseline=baseline,
        n_trees=n_trees,
        max_leaves=settings.max_leaves,
        leaf_cost=settings.leaf_cost(len(y)),
        min_mass=settings.min_mass,
        only_operator={"both": 0, "and": AND, "or": OR}[settings.operators],
        fix=address_of(functions[0]),
        score=address_of(functions[1]),
        **{step.__name__: address_of(step) for step in (propose, grow_branch, score_trial)},
    )
    sizes = {
        "masks": (n_masks + settings.max_leaves) * n_words,  # A tree is evaluated in its mask.
        "open_rows": n_words,
        "stack": (settings.max_leaves + 1) * n_words,
        **dict.fromkeys(["trees", "best", "saved"], 2 * settings.max_leaves * n_trees),
        "trial": 4 * settings.max_leaves,
        **dict.fromkeys(["to_residual", "everywhere", "sure", "decided"], len(terms)),
        **dict.fromkeys(["part", "sums"], LANES * len(terms)),
        "factor": n_coefficients**2,
        "scores": LANES,
        "work": LANES * (n_coefficients + 2) ** 2,
    }
    starts = np.cumsum([0, *(-(-size // LANES) * LANES for size in sizes.values())]).tolist()
    return Packed(state, arrays, dict(zip([*sizes, "end"], starts, strict=True)))


def start_restart(data: Packed, seed: int, stop: Integers) -> tuple[State, Integers]:
    """A restart's state, and its best trees. That array also keeps the scratch space alive."""
    state, (*starts, (_, end)) = State.from_buffer_copy(data.state), data.scratch.items()
    space = _aligned(np.zeros(end, dtype=np.int64))
    address, all_rows = space.ctypes.data, data.arrays["bits"][-1]
    for name, start in starts:
        setattr(state, name, address + 8 * start)
    space[: len(all_rows)] = all_rows
    state.random, state.stop = seed, stop.ctypes.data
    best = space[data.scratch["best"] :][: 2 * state.max_leaves * state.n_trees]
    return state, best.reshape(state.n_trees, -1)


def _aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A copy, at an address from which vectors can be read."""
    space = np.empty(values.size + LANES, dtype=values.dtype)
    moved = space[-(space.ctypes.data // 8) % LANES :][: values.size].reshape(values.shape)
    moved[...] = values
    return moved


def _places(pattern: Integers, key: Floats) -> Integers:
    """The row at each place, or -1. Each pattern starts on a new word, and so does each key within
    it, unless that costs too much."""
    order = np.lexsort((key, pattern))
    is_new = np.diff(pattern[order], prepend=-1) != 0
    starts = np.flatnonzero(is_new | (np.diff(key[order], prepend=0) != 0))
    if len(starts) > 4 * is_new.sum() + len(key) // 16:
        starts = np.flatnonzero(is_new)
    sizes = np.diff(starts, append=len(key))
    padded = -(-sizes // 64) * 64
    rows = np.full(-(-padded.sum() // (64 * LANES)) * 64 * LANES, -1)
    rows[np.arange(len(key)) + np.repeat(padded.cumsum() - padded - starts, sizes)] = order
    return rows


def _subset_sums(words: Floats) -> Floats:
    triples = np.pad(words, [(0, 0), (0, 0), (0, 3 * TRIPLES - 64)]).reshape(-1, 3)
    return triples @ (np.arange(8) >> np.arange(3)[:, None] & 1).astype(float)


def _bits(x: NDArray[Any], rows: Integers) -> Integers:
    packed = np.empty((x.shape[1] + 1, len(rows) // 8), dtype=np.uint8)
    for start in range(0, len(rows), _CHUNK):
        block = np.ascontiguousarray(x[rows[start : start + _CHUNK]].T, dtype=bool)
        packed[:-1, start // 8 : (start + _CHUNK) // 8] = np.packbits(block, 1, "little")
    packed[-1] = np.packbits(rows >= 0, bitorder="little")
    return packed.view(np.int64)
