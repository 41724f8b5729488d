"""The Python search: how long to anneal and how hot, and the best of the restarts."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from pybridge.logic.anneal import anneal, start_chain
from pybridge.logic.fit import Fit, fit_trees
from pybridge.logic.layout import Packed, pack, scratch_for
from pybridge.logic.problem import Sample, Settings
from pybridge.logic.simplify import simplify
from pybridge.logic.tree import Tree

Item = TypeVar("Item")
Answer = TypeVar("Answer")
RESAMPLED = 0.125
BREADTH, THRIFT, HOT, COLD, RESTARTS, ITER = 32, 1.0, 0.1, 0.001, 16, 500000


def in_threads(work: Callable[[Item], Answer], items: Iterable[Item], n_jobs: int) -> list[Answer]:
    if n_jobs == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(n_jobs) as pool:
        return list(pool.map(work, items))


def search(
    sample: Sample, settings: Settings, n_jobs: int = 1, effort: float = 1.0
) -> tuple[Fit, int]:
    """The best model found, and the number of models scored."""
    data = pack(sample, settings)
    restarts = settings.restarts or RESTARTS
    iterations = settings.iterations or ITER
    seeds = np.random.SeedSequence(settings.seed).generate_state(restarts, np.uint64)
    runs = in_threads(
        lambda seed: _restart(data, settings, iterations, seed), seeds, min(n_jobs, restarts)
    )
    best = min(runs, key=lambda run: run[0])[1]
    trees = [simplify(Tree.from_tokens(row[1 : 1 + row[0]])) for row in best]
    if settings.family != "classification":
        trees = [tree for tree in trees if tree.n_leaves]
    return fit_trees(sample, trees, settings), sum(run[2] for run in runs)


def _restart(data: Packed, settings: Settings, iterations: int, seed: int):
    room, chain = scratch_for(data, settings.n_trees), start_chain(data, settings.n_trees, seed)
    null, _ = anneal(data, room, chain, 0.0, 0.0, 0, 1, 0.0, 0.0)
    tie, done = 1e-10 * null, 0
    if settings.temperature:
        hot, cold = settings.temperature
    else:
        pilot, done = anneal(
            data, room, chain, null / 30, null / 3000, iterations // 10, BREADTH, tie, THRIFT
        )
        gain = max(null - pilot, null / 100)
        hot, cold = gain * HOT, gain * COLD
    done += anneal(data, room, chain, hot, cold, iterations * 9 // 10 - done, BREADTH, tie, THRIFT)[
        1
    ]
    score, count = anneal(
        data, room, chain, 0.0, 0.0, iterations - done, 2 * len(data.bits), tie, 0.0
    )
    return score, chain.best, done + count
