"""The method of Lorenz et al. (2017): one weighted logic tree per target, over the user's rules."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.progress import track
from pybridge.core.result import Provenance
from pybridge.core.types import Backend, Mask
from pybridge.harmonization.knowledge.targets import Target, Targets
from pybridge.harmonization.matching import kernel
from pybridge.harmonization.matching.matcher import Matcher, Scores
from pybridge.harmonization.matching.paper_rules import Fields, Rule, fields_of, rules_by_target
from pybridge.harmonization.matching.ranking import ties
from pybridge.harmonization.matching.truth import Labelled, accuracy
from pybridge.harmonization.matching.variables import Variable
from pybridge.logic.kernel import SEARCH, trees_of
from pybridge.logic.tree import Tree
from pybridge.sample.folds import draw_folds


@dataclass(frozen=True)
class Tuning:
    """The paper's four factors, at its final choice. `weight` is that of a non-match."""

    method: str = "classification"
    weight: float = 0.0005
    tree_size: int = 8
    min_mass: int = 0


@dataclass(frozen=True)
class Allocation:
    """One target's rules, with their cut-offs, and its tree over them."""

    rules: tuple[Rule, ...]
    tree: Tree

    def apply(self, fields: Fields) -> Mask:
        return np.column_stack([rule.holds(fields) for rule in self.rules])

    @property
    def names(self) -> list[str]:
        return [str(rule) for rule in self.rules]


def with_cutoffs(
    rules: Sequence[Rule], fields: Fields, is_match: Mask, backend: Backend
) -> Allocation:
    """The distinct rules once their cut-offs are set, with no tree yet."""
    found = dict.fromkeys(rule.with_cutoff(fields, is_match, backend) for rule in rules)
    return Allocation(tuple(found), Tree.constant(False))


def grow(
    x: Mask, is_match: Mask, tuning: Tuning, rng: np.random.Generator, backend: Backend
) -> tuple[Tree, Provenance]:
    """The tree that is true for the variables to suggest."""
    is_logistic = tuning.method == "logistic"
    output = SEARCH(
        backend,
        x=x,
        y=is_match.astype(float),
        weights=np.where(is_match, 1 - tuning.weight, tuning.weight),
        family=tuning.method,
        max_leaves=tuning.tree_size,
        # LogicReg, which the authors used, ignores the minimum mass in classification.
        min_mass=tuning.min_mass if is_logistic else 0,
        temperature=(0.1, 0.0001),
        iterations=25_000,
        restarts=1,
        seed=int(rng.integers(1, 2**31)),
    )
    tree = (trees_of(output) or [Tree.constant(False)])[0]
    if is_logistic:
        if_false, if_true = output["coefficients"][0] > 0, output["coefficients"].sum() > 0
        tree = Tree.constant(bool(if_true)) if if_false == if_true else tree if if_true else ~tree
    return tree, output.provenance


def _ranking(values: np.ndarray, x: Mask) -> np.ndarray:
    """The paper has no ranking, so rank by the tree's value, then by how many rules hold."""
    return 2 * values + x.mean(axis=1)


class PaperMatcher(Matcher):
    """A score is 1 where the target's tree is true, and else 0."""

    allocations: dict[str, Allocation]

    key = "train_matcher.paper"

    def _stored(self) -> dict[str, Any]:
        allocations = {
            name: {"rules": [asdict(rule) for rule in own.rules], "tree": own.tree.to_builtins()}
            for name, own in self.allocations.items()
        }
        return {"preset": "paper", "allocations": allocations}

    def with_targets(self, targets: Targets | None) -> Self:
        chosen = super().with_targets(targets)
        if new := [target.name for target in chosen.targets if target.name not in self.allocations]:
            raise InputError(f"This matcher has no tree for {listing(new)}. Train one that has.")
        return chosen

    def _scores(self, variables: Sequence[Variable], backend: Backend | None) -> Scores:
        fields = fields_of(variables)
        allocations = [self.allocations[target.name] for target in self.targets]
        held = [own.apply(fields) for own in allocations]
        trees = [kernel.clauses_of(own.tree, own.names) for own in allocations]
        outputs = [
            kernel.score(backend, x, own.names, [tree])
            for x, own, tree in zip(held, allocations, trees, strict=True)
        ]
        values = np.array([output["score"] for output in outputs])

        def reason(row: int, column: int) -> str:
            signs = kernel.signs(trees[row], allocations[row].names)
            fired = kernel.holds(held[row][[column]], signs)
            if not fired.any():
                return "the tree is false"
            clause = trees[row][int(fired.argmax())]
            return " and ".join(f"not {w[1:]}" if w[0] == "~" else w for w in clause) or "always"

        ranking = np.array([*map(_ranking, values, held)])
        # In the paper's method all that the tree accepts are matches, tied or not.
        tied = np.array([
            ties(variables, target, order, own >= kernel.THRESHOLD)
            for target, order, own in zip(self.targets, ranking, values, strict=True)
        ])  # fmt: skip
        return Scores(values, ranking, reason, outputs[0].provenance, values, tied)

    def quantities(self) -> dict[str, Any]:
        """A single tree's errors on new variables vary much by chance, so the backends are
        compared on the construction sample."""
        fitted = {key: rates[:1] for key, rates in super().quantities().items()}
        rules = [rule for own in self.allocations.values() for rule in own.rules if rule.is_numeric]
        return fitted | {"cutoffs": [rule.cutoff for rule in rules]}

    def tables(self) -> dict[str, pd.DataFrame]:
        own = [(target.name, self.allocations[target.name]) for target in self.targets]
        trees = [(name, allocation.tree.expression(allocation.names)) for name, allocation in own]
        return super().tables() | {"Trees": pd.DataFrame(trees, columns=["target", "tree"])}


def stacked(cohorts: Sequence[Labelled]) -> tuple[Fields, Mask]:
    """All cohorts' variables as one sample, as in the paper."""
    variables = [variable for cohort in cohorts for variable in cohort.variables]
    return fields_of(variables), np.hstack([cohort.is_match for cohort in cohorts])


def train_paper(
    cohorts: Sequence[Labelled],
    targets: tuple[Target, ...],
    rules: Any,
    folds: int,
    seed: int,
    backend: Backend,
) -> PaperMatcher:
    """Cross-validation is the paper's: each tenth of the variables, whatever their cohorts."""
    fields, is_match = stacked(cohorts)
    rng = np.random.default_rng(seed)
    allocations: dict[str, Allocation] = {}
    values, ranking = np.zeros((2, *is_match.shape))
    for row, own in track(enumerate(rules_by_target(rules, targets)), len(targets), "Training"):
        fold = draw_folds(is_match.shape[1], folds, rng, is_match[row])
        for number in range(-1, folds):  # Fold −1 is empty, so its tree is fitted to all the data.
            used = fold != number
            y, training = is_match[row, used], {key: fields[key][used] for key in fields}
            allocation = with_cutoffs(own, training, y, backend)
            x = allocation.apply(fields)
            tree, provenance = grow(x[used], y, Tuning(), rng, backend)
            allocations.setdefault(targets[row].name, replace(allocation, tree=tree))
            values[row, ~used] = tree.evaluate(x[~used])
            ranking[row, ~used] = _ranking(values[row, ~used], x[~used])
    ends = np.cumsum([len(cohort.variables) for cohort in cohorts])[:-1]
    by_cohort = (np.split(array, ends, axis=1) for array in (is_match, values, ranking))
    return PaperMatcher(
        provenance=provenance,
        seed=seed,
        notes=(f"The paper's preset; cross-validation in {folds} folds of variables.",),
        targets=targets,
        accuracy=accuracy("cross-validation", targets, zip(*by_cohort, strict=True)),
        allocations=allocations,
    )
