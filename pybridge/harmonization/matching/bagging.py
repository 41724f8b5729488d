"""Training the default matcher: examples per target, and bagged trees that all targets share."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from pybridge.core.progress import track
from pybridge.core.result import Provenance
from pybridge.core.types import Backend, Mask
from pybridge.harmonization.knowledge.targets import Target
from pybridge.harmonization.matching import kernel
from pybridge.harmonization.matching.examples import with_examples
from pybridge.harmonization.matching.kernel import TREE_RULES
from pybridge.harmonization.matching.matcher import BaggedMatcher
from pybridge.harmonization.matching.ranking import rank
from pybridge.harmonization.matching.rules import apply_rules
from pybridge.harmonization.matching.truth import Labelled, accuracy
from pybridge.harmonization.matching.variables import Variable
from pybridge.logic.kernel import SEARCH, trees_of
from pybridge.sample.folds import draw_folds

N_TREES = 60
SHARE_OF_RULES = 0.7
MATCH_WEIGHTS = (0.7, 3.0)  # A missed match costs this many false ones; each tree draws its own.
NEAR_MISS = 0.3
SETTINGS = {"max_leaves": 8, "penalty": 0.9, "temperature": (10.0, 0.03), "iterations": 20_000}


def train_bagged(
    cohorts: Sequence[Labelled],
    targets: tuple[Target, ...],
    folds: int,
    seed: int,
    backend: Backend,
) -> BaggedMatcher:
    """Each fold of cohorts is held out from a share of the trees, which then score it. Its rules,
    too, come from the other folds' examples only, or the trees would overfit the examples."""
    rng = np.random.default_rng(seed)
    n_folds = min(folds, len(cohorts))
    fold = draw_folds(len(cohorts), n_folds, rng) if n_folds > 1 else np.zeros(1, dtype=int)
    near = [_near_misses(cohort, targets) for cohort in cohorts]
    by_fold = [
        with_examples(targets, [*compress(cohorts, fold != k)], [*compress(near, fold != k)])
        for k in range(n_folds)
    ]
    # Each cohort is also used without its labels, because a new cohort may have none.
    rules = [
        np.concatenate([apply_rules(given, by_fold[k]) for given in (c.variables, _unlabelled(c))])
        for c, k in track(zip(cohorts, fold, strict=True), len(cohorts), "Applying rules")
    ]

    # Pairs with the same rules and the same truth are one row, with a count for each cohort.
    x, pattern = kernel.patterns(np.concatenate(rules, axis=1))
    own = np.split(pattern, np.cumsum([len(c.variables) for c in cohorts])[:-1], axis=1)
    counts = np.array([
        np.bincount((2 * patterns + np.tile(c.is_match, (2, 1))).ravel(), minlength=2 * len(x))
        for patterns, c in zip(own, cohorts, strict=True)
    ])  # fmt: skip

    trees, held_out = [], []
    for number in track(range(n_folds), n_folds, "Growing trees"):
        training = np.flatnonzero(fold != number) if n_folds > 1 else np.zeros(1, dtype=int)
        grown = [
            _grow(x, counts[rng.choice(training, len(training))].sum(axis=0), rng, backend)
            for _ in range(-(-N_TREES // n_folds))
        ]
        bag = [tree for tree, _ in grown if tree is not None]
        scores = kernel.score(backend, x, TREE_RULES, bag)["score"].round(12)
        for i in np.flatnonzero(fold == number).tolist():
            as_given = rules[i][: len(targets)], scores[own[i][: len(targets)]]
            ranked = rank(cohorts[i].variables, by_fold[number], *as_given)
            held_out.append((cohorts[i].is_match, ranked.decided, ranked.scores))
        trees += bag
    note = f"{len(trees)} trees; cross-validation in {n_folds} folds of whole cohorts."
    return BaggedMatcher(
        provenance=grown[0][1],
        seed=seed,
        notes=(note if n_folds > 1 else "One cohort cannot be cross-validated.",),
        targets=with_examples(targets, cohorts, near),
        accuracy=accuracy("cross-validation", targets, held_out) if n_folds > 1 else None,
        trees=tuple(trees),
    )


def _unlabelled(cohort: Labelled) -> list[Variable]:
    return [replace(variable, label="") for variable in cohort.variables]


def _near_misses(cohort: Labelled, targets: Sequence[Target]) -> Mask:
    """The pairs that general knowledge would have taken for matches, or nearly."""
    x, pattern = kernel.patterns(apply_rules(cohort.variables, targets))
    is_best = ~x[:, TREE_RULES.index("has_better_candidate")]
    return (is_best & (kernel.prior_probability(x) >= NEAR_MISS))[pattern] & ~cohort.is_match


def _grow(
    x: Mask, counts: np.ndarray, rng: np.random.Generator, backend: Backend
) -> tuple[kernel.Tree | None, Provenance]:
    """One tree on a random share of the rules; none if it could not tell matches from others."""
    rows = np.flatnonzero(counts)
    y = rows % 2
    weights = counts[rows] * np.where(y, np.exp(rng.uniform(*np.log(MATCH_WEIGHTS))), 1.0)
    n_rules = round(SHARE_OF_RULES * len(TREE_RULES))
    columns = np.sort(rng.choice(len(TREE_RULES), n_rules, replace=False))
    output = SEARCH(
        backend,
        x=x[np.ix_(rows // 2, columns)],
        y=y.astype(float),
        weights=weights,
        restarts=1,
        seed=int(rng.integers(1, 2**31)),
        **SETTINGS,
    )
    tree = trees_of(output)[0]
    rules = [TREE_RULES[column] for column in columns]
    return (kernel.clauses_of(tree, rules) if tree.n_leaves else None), output.provenance
