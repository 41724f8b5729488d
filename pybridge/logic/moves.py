"""Compiled changes to a tree: its length, and then its tokens, root first (see tree.py).

A move that needs a new leaf leaves it open, so that many predictors can be tried in its place.
"""

import numpy as np

from pybridge.logic.compiled import IntegerPointer, State, at, copy, helper, keep_small
from pybridge.logic.tree import AND, OR


@helper
def uniform(s: State) -> float:
    """A number in [0, 1) from SplitMix64 (Steele, Lea and Flood 2014)."""
    z = np.uint64(s.random) + np.uint64(0x9E3779B97F4A7C15)
    s.random = np.int64(z)  # type: ignore[assignment]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@helper
def _end(tree: IntegerPointer, node: int) -> int:
    """Where the branch that starts at `node` ends."""
    wanted = 1
    while wanted:
        wanted += 1 if tree[node] < 0 else -1
        node += 1
    return node


@helper
def pick_leaf(s: State, tree: IntegerPointer) -> int:
    while True:
        node = 1 + int(uniform(s) * tree[0])
        if tree[node] >= 0:
            return node


@helper
def split(s: State, node: int, operator: int) -> None:
    """Join an open leaf to the trial's branch at `node`, or make it the first leaf."""
    tree = s.trial
    if tree[0]:
        copy(at(tree, node), at(tree, node + 2), tree[0] + 1 - node)
        tree[0], tree[node], s.slot = tree[0] + 2, operator, node + 1
    else:
        tree[0] = s.slot = 1
    tree[s.slot] = 0


@helper
def grow(s: State) -> None:
    """Join an open leaf to a random node of the trial."""
    keep_small()
    operator = s.only_operator or (AND if uniform(s) < 0.5 else OR)
    split(s, 1 + int(uniform(s) * s.trial[0]), operator)


@helper
def cut(tree: IntegerPointer, node: int) -> None:
    """Remove the branch at `node`, whose sibling takes their parent's place."""
    keep_small()
    if node == 1:
        tree[0] = 0
        return
    end, parent = _end(tree, node), node - 1
    while _end(tree, parent) < end:
        parent -= 1
    copy(at(tree, parent + 1), at(tree, parent), node - parent - 1)
    copy(at(tree, end), at(tree, node - 1), tree[0] + 1 - end)
    tree[0] -= end - node + 1


def propose(s: State) -> None:
    """Change the trial by one random move.

    The moves of Ruczinski, Kooperberg and LeBlanc (2003) come first. The others escape the local
    minima that those meet once the model has its maximum number of leaves.
    """
    keep_small()
    tree, length = s.trial, s.trial[0]
    can_grow = length + 1 < 2 * s.max_own_leaves
    while length:
        move, node = 16 * uniform(s), 1 + int(uniform(s) * length)
        # About half of the nodes are leaves, so the moves that need one kind are drawn more often.
        is_leaf = tree[node] >= 0
        if move < 5:
            if is_leaf:
                if move < 3:  # Alternate a leaf.
                    s.slot = node
                    return
            elif not s.only_operator and move < 4:  # Alternate an operator, or negate a branch.
                for i in range(node, node + 1 if move < 2 else _end(tree, node)):
                    tree[i] = tree[i] ^ 1 if tree[i] >= 0 else AND + OR - tree[i]
                return
        elif move < 8.5:
            if can_grow:  # Split a leaf, or grow a branch.
                break
        elif move < 13:  # Prune a branch, delete a leaf, or delete one and grow another.
            cut(tree, node if move < 9.4 else pick_leaf(s, tree))
            if move < 11.2:
                return
            can_grow = True
            break
        elif node > 1:  # Move a branch.
            spare, size = at(tree, 2 * s.max_leaves), _end(tree, node) - node
            copy(at(tree, node), spare, size)
            cut(tree, node)
            grow(s)
            copy(at(tree, s.slot + 1), at(tree, s.slot + size), tree[0] - s.slot)
            copy(spare, at(tree, s.slot), size)
            tree[0], s.slot = length, 0
            return
    if can_grow:
        grow(s)
