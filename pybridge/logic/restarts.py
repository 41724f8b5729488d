"""The annealing schedule, and the best of several restarts.

Every choice follows from the problem and the seed, never from a clock or the number of cores.
Rounding decides ties, so another kind of processor can take another path.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pybridge.core.types import Integers
from pybridge.logic.anneal import anneal
from pybridge.logic.compiled import State, run
from pybridge.logic.layout import Packed, pack, start_restart
from pybridge.logic.problem import Arrays, Settings
from pybridge.logic.simplify import simplify
from pybridge.logic.threads import in_threads, stop_flag
from pybridge.logic.tree import Tree

# Work is counted in the units of `cost`, so an automatic search takes about a second with AVX-512.
MAX_WORK, BRIEF_WORK = 7e8, 2e8
# Restarts come in rounds, each longer than the last. Refining the best gets a share of the work.
ROUND, GROWTH, MIN_AGREEING, REFINING_SHARE = 8, 3, 12, 0.4


class Run(NamedTuple):
    score: float
    tokens: Integers


def cost(data: Packed) -> float:
    """Roughly the nanoseconds that one iteration takes."""
    s, (first, last, is_shared) = data.state, data.arrays["terms"][1:, 2:].T
    summing = np.where(is_shared, 0.03, 0.8) @ (last - first).clip(0)
    n_halves = len(data.arrays["design"])  # Only logistic models have cells.
    scoring = 8.5 + n_halves * (1.7 if n_halves == 2 else 7 if n_halves < 100 else 12)
    moves = 1 / min(s.n_columns, 40)
    return float((summing + scoring) * (1 + 15 * moves) + 45 * s.n_blocks * moves)


class Restarts:
    """The runs on one problem so far, best first."""

    def __init__(self, sample: Arrays, settings: Settings, n_jobs: int) -> None:
        self.data, self.settings, self.n_jobs = pack(sample, settings), settings, n_jobs
        self.cost = cost(self.data)
        self.rng = np.random.default_rng(settings.seed)
        self.runs: list[Run] = []
        self.iterations = 0
        state, _scratch = start_restart(self.data, 0, stop_flag())
        self.null_score = _anneal(state, 0.0, 0.0, 0)
        self.tie = max(1e-10 * self.null_score, 1e-300)
        # The length in which a restart can try every predictor in every place.
        self.shortest = 100 * max(state.n_columns + 1, 10) * min(max(state.max_leaves, 3), 16)

    def best_trees(self) -> list[Tree]:
        return [simplify(Tree.from_tokens(row[1 : 1 + row[0]])) for row in self.runs[0].tokens]

    def explore(self, start: Sequence[Tree], work: float, effort: float) -> None:
        """Search from `start`. `effort` scales the length of a restart, given or shortest."""
        settings, shortest, total = self.settings, self.shortest * effort, work / self.cost
        if settings.iterations:  # A cheap search is repeated, up to 16 times.
            repeats = int(np.clip(MAX_WORK / 20 / self.cost // settings.iterations, 1, 16))
            count, lengths = settings.restarts or repeats, [settings.iterations * effort]
        elif settings.restarts:
            length = np.clip(MAX_WORK * effort / self.cost / ROUND, shortest, shortest * GROWTH**2)
            count, lengths = settings.restarts, [length]
        else:
            count, lengths = ROUND, [max((1 - REFINING_SHARE) * total / ROUND, shortest)]
            while lengths[0] > GROWTH * shortest:
                lengths[:1] = lengths[0] / GROWTH, lengths[0] * (1 - 1 / GROWTH)
        for length in lengths:
            self._round([self._tokens(start)] * count, length)
            # Short runs can agree on a poor model that is easy to reach, so longer ones must too.
            agreeing = sum(run.score <= self.runs[0].score + self.tie for run in self.runs)
            if agreeing >= max(MIN_AGREEING, len(self.runs) / 2):
                return
        if not (settings.iterations or settings.restarts):
            self.refine((), REFINING_SHARE * total)

    def explore_briefly(self, start: Sequence[Tree], effort: float) -> None:
        """One round of short restarts, unless iterations cost so much that they would not help."""
        length = min(self.shortest / 2, BRIEF_WORK / ROUND / self.cost)
        if length > self.shortest / 6:
            self._round([self._tokens(start)] * (self.settings.restarts or ROUND), length * effort)

    def refine(self, start: Sequence[Tree], iterations: float) -> None:
        """Anneal again from the best few models, so gently that only their weakest leaves go."""
        for n_best in (4, 2):
            distinct = {round(run.score / self.tie): run.tokens for run in self.runs}
            starts = [*distinct.values()][:n_best] or [self._tokens(start)]
            self._round((starts * 4)[:4], iterations / 8, is_gentle=True)

    def _tokens(self, trees: Sequence[Tree]) -> Integers:
        rows = np.zeros((self.settings.n_trees, 2 * self.settings.max_leaves), dtype=np.int64)
        for row, tokens in zip(rows, (tree.tokens() for tree in trees), strict=False):
            row[: 1 + len(tokens)] = [len(tokens), *tokens]
        return rows

    def _round(self, starts: list[Integers], length: float, is_gentle: bool = False) -> None:
        seeds = self.rng.integers(2**63, size=len(starts)).tolist()
        restart = partial(self._restart, round(length), is_gentle)
        jobs = list(zip(starts, seeds, strict=True))
        if min(self.n_jobs, len(jobs)) == 1 and length * len(jobs) * self.cost < MAX_WORK / 10:
            ended = [*map(restart, jobs)]  # An interrupt can wait this long.
        else:
            ended = in_threads(restart, jobs, self.n_jobs, "Annealing")
        self.runs += [found for found, _ in ended]
        self.iterations += sum(done for _, done in ended)
        self.runs.sort(key=lambda run: run.score)

    def _restart(self, length: int, is_gentle: bool, job: tuple[Integers, int]) -> tuple[Run, int]:
        (start, seed), null = job, self.null_score
        state, best = start_restart(self.data, seed, stop_flag())
        state.tie, best[:], done = self.tie, start, 0
        per_row, spread = null / state.n_rows, 10 ** (seed / 2**63)
        if self.settings.temperature:
            hot, cold = self.settings.temperature
        elif is_gentle:
            hot = 0.6 * per_row * spread**0.6
            cold = hot / 3
        else:
            # A short run estimates how far the score can fall, which sets the temperature's scale.
            gain = max(null - _anneal(state, null / 30, null / 3000, length // 10), null / 100)
            # Starting temperatures vary tenfold, and are at least a row's share of the score.
            hot, done = max(0.015 * gain, per_row) * spread, state.done
            cold = hot / 10
        _anneal(state, hot, cold, length * 19 // 20 - done)
        done += state.done
        score = _anneal(state, 0.0, 0.0, length - done)
        stop_flag()  # A run that was cut short has no result.
        return Run(score, best.copy()), done + state.done


def _anneal(state: State, hot: float, cold: float, iterations: int) -> float:
    state.hot, state.cold, state.iterations = hot, cold, iterations
    run(anneal, state)
    return state.lowest
