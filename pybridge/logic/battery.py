"""Simulated logic regression problems, for comparing the backends and the searches."""

from typing import Any

import numpy as np

from pybridge.core.link import expit
from pybridge.logic.tree import Tree


def random_tree(rng: np.random.Generator, columns: list[int]) -> Tree:
    if len(columns) == 1:
        return Tree.leaf(columns[0], bool(rng.random() < 0.3))
    cut = int(rng.integers(1, len(columns)))
    halves = [random_tree(rng, columns[:cut]), random_tree(rng, columns[cut:])]
    return Tree.join("and" if rng.random() < 0.55 else "or", halves)


def planted(
    rng: np.random.Generator, family: str, n: int, p: int, leaves: list[int]
) -> tuple[dict[str, Any], list[Tree]]:
    """X and y drawn from a model with trees of these sizes, and those trees."""
    x = rng.random((n, p)) < rng.uniform(0.15, 0.6, p)
    columns = np.split(rng.permutation(p)[: sum(leaves)], np.cumsum(leaves)[:-1])
    trees = [random_tree(rng, part.tolist()) for part in columns]
    values = np.column_stack([tree.evaluate(x) for tree in trees])
    if family == "classification":
        y = values[:, 0] ^ (rng.random(n) < rng.uniform(0.02, 0.15))
    else:
        effects = rng.uniform(0.8, 2.2, len(trees)) * rng.choice([-1, 1], len(trees))
        eta = (values - values.mean(axis=0)) @ effects + rng.normal(0, 0.5)
        y = eta + rng.normal(size=n) if family == "linear" else rng.random(n) < expit(eta)
    return {"X": x, "y": y.astype(float), "family": family}, trees
