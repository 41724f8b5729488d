"""Trees as text, tokens and JSON, and simplifying them."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybridge as pb
from pybridge.logic.parse import parse_tree
from pybridge.logic.simplify import simplify
from pybridge.logic.tree import Tree

EVERY_ROW = np.array(list(product([0, 1], repeat=4)))
trees = st.recursive(
    st.builds(Tree.leaf, st.integers(0, 3), st.booleans()),
    lambda parts: st.builds(Tree.join, st.sampled_from(["and", "or"]), st.lists(parts, max_size=3)),
    max_leaves=14,
)
awkward = st.text("aA &|~()`'\"\\\n.1é", max_size=4) | st.sampled_from(["True", "in"])


@given(trees, st.lists(awkward, min_size=4, max_size=4, unique=True))
def test_every_form_reads_back(tree, names):
    assert parse_tree(tree.expression(names), names) == tree
    assert Tree.from_builtins(json.loads(json.dumps(tree.to_builtins())), 4) == tree
    np.testing.assert_array_equal(
        Tree.from_tokens(tree.tokens()).evaluate(EVERY_ROW), tree.evaluate(EVERY_ROW)
    )


@given(trees)
def test_simplifying_and_negating_keep_the_meaning(tree):
    assert simplify(tree).n_leaves <= tree.n_leaves
    np.testing.assert_array_equal(simplify(tree).evaluate(EVERY_ROW), tree.evaluate(EVERY_ROW))
    np.testing.assert_array_equal((~tree).evaluate(EVERY_ROW), ~tree.evaluate(EVERY_ROW))


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("a & (a | b)", "a"),
        ("a | ~a & b", "a | b"),
        ("b & (a | ~a)", "b"),
        ("a & ~a & b", "False"),
        ("(a | b) & (a | c)", "a | (b & c)"),
        ("a & b | ~a & c | b & c", "(a & b) | (~a & c)"),
    ],
)
def test_simplified(text, short):
    assert simplify(parse_tree(text, "abc")).expression("abc") == short


def test_pandas_reads_the_expressions():
    names = ["age > 65", "a & b", "in", "plain"]
    tree = parse_tree("`age > 65` & ~`a & b` | `in` & plain", names)
    values = pd.DataFrame(EVERY_ROW == 1, columns=names).eval(tree.expression(names))
    np.testing.assert_array_equal(values, tree.evaluate(EVERY_ROW))


@pytest.mark.parametrize(
    "text", ["", "a &", "(a", "a b", "`a", "a + b", "z", "f(a)", "(" * 5000, "a|" * 5000 + "a"]
)
def test_unreadable_expressions(text):
    with pytest.raises(pb.InputError):
        parse_tree(text, "ab")


@pytest.mark.parametrize("value", [9, "a", {"xor": []}, {"and": 1}, {"or": [0] * 1000}, None])
def test_unreadable_builtins(value):
    with pytest.raises(pb.InputError):
        Tree.from_builtins(value, 4)
