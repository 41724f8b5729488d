"""Prime implicants, and their importance in bagged models."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import pybridge as pb
from pybridge.logic import kernel
from pybridge.logic.coding import learn_coding, yes_no_coding
from pybridge.logic.implicants import prime_implicants
from pybridge.logic.parse import parse_tree
from pybridge.logic.problem import FAMILIES
from pybridge.logic.tree import Tree
from tests.logic.cases import genotypes
from tests.logic.test_trees import EVERY_ROW, trees

COUNTS, RULE, Y = genotypes()


@given(trees)
def test_prime_implicants_are_those_that_enumeration_finds(tree):
    value = tree.evaluate(EVERY_ROW)
    choices = product(*([None, Tree.leaf(j), Tree.leaf(j, True)] for j in range(4)))
    terms = [frozenset(filter(None, leaves)) for leaves in choices]
    implying = [t for t in terms if value[Tree.join("and", t).evaluate(EVERY_ROW)].all()]
    primes = {Tree.join("and", t) for t in implying if t and not any(u < t for u in implying)}
    assert set(prime_implicants(tree, [yes_no_coding(name) for name in "abcd"])) == primes


@pytest.mark.parametrize(
    ("text", "primes"),
    [("dom & rec & a", ["rec & a"]), ("rec & ~dom | a", ["a"]), ("a & (dom | rec)", ["dom & a"])],
)
def test_recessive_implies_dominant(text, primes):
    names, snp = ["dom", "rec", "a"], learn_coding(pd.Series([0, 1, 2]), "snp", None)
    found = prime_implicants(parse_tree(text, names), [snp, snp, yes_no_coding("a")])
    assert [prime.expression(names) for prime in found] == primes


def test_the_single_tree_measure_by_hand(backend):
    # Rows 2 to 5 are out of bag. The first model is a, and the second is b.
    x = np.array([[1, 0], [0, 0], [1, 0], [1, 0], [1, 1], [0, 1]], dtype=bool)
    rows = {"x": x, "y": np.array([1.0, 0, 1, 1, 1, 0]), "weights": np.ones(6)}
    output = kernel.IMPORTANCE(
        backend, **rows, covariates=np.empty((6, 0)), family="classification",
        draws=np.resize([0, 0, 1, 1], (6, 2)), primes=[np.array([0]), np.array([2])],
        members=np.array([[0, 0, 0], [1, 1, 1]]),
    )  # fmt: skip
    assert output["importance"].tolist() == [(3 + 2) / 2, (-1 + 0) / 2]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_planted_interaction_ranks_first_and_noise_does_not(family):
    # Out of bag, each sample sees 1/e of the rows, which helped to choose the other samples' trees.
    # So an interaction with k more events than non-events gains about k/e, even by chance. With
    # 22% of events, the chance of that is under (22/78)^k at any size, and none of the 200,000
    # conjunctions should reach k = 13, a gain of 5. The planted gain grows with the rows: a tenth
    # of it is 2 in 600 rows, and 8 in these.
    counts, _, y = genotypes(2400)
    options = {"family": family, "bootstraps": 10, "max_leaves": 4}
    planted = pb.logic_importance(counts, y, **options).table
    assert planted.index[0] == "rs1_dominant & rs2_recessive"
    unrelated = planted[~planted.index.str.contains("rs[12]_")]
    noise = pb.logic_importance(counts, y.to_numpy()[::-1], **options).table
    for others in (unrelated, noise):
        assert (others["importance"] < planted["importance"].iloc[0] / 10).all()


def test_a_chance_association_gains_its_share_of_the_rows_out_of_bag():
    y = Y.to_numpy()[::-1]
    ranked = pb.logic_importance(COUNTS, y, bootstraps=40, max_leaves=4).table
    holds = pb.logic_regression(COUNTS, y, expressions=ranked.index[:1]).predict(COUNTS) == 1
    excess = y[holds].sum() - (~y[holds]).sum()
    # The gain in one sample has an SD of under half the root of the rows in which it holds.
    margin = 3 * np.sqrt(holds.sum()) / 2 / np.sqrt(40)
    assert ranked["importance"].iloc[0] == pytest.approx(excess / np.e, abs=margin)


def test_no_models_give_no_interactions(tmp_path):
    ranked = pb.logic_importance(COUNTS, Y, "logistic", bootstraps=2, penalty=1e4)
    assert ranked.table.empty and "No interaction" in ranked.report(tmp_path / "r.html").read_text()


def test_an_interaction_of_a_few_patients_is_withheld():
    data = pd.DataFrame({"a": RULE, "dwarfism": RULE.index.isin(RULE.index[~RULE][:3])})
    ranked = pb.logic_importance(data, data.any(axis=1), bootstraps=5)
    assert "dwarfism" in ranked.table.index and "dwarfism" not in json.dumps(ranked.to_dict())
