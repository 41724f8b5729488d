"""Bagged logic regression, which ranks interactions by their importance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.bridge.twin import Output
from pybridge.core.disclosure import is_small
from pybridge.core.method import public_method
from pybridge.core.options import whole_number
from pybridge.core.types import Backend, Data, Integers, Level, Variable
from pybridge.logic import kernel
from pybridge.logic.api import MAX_RESAMPLED_ROWS
from pybridge.logic.implicants import prime_implicants
from pybridge.logic.parameters import describes_search
from pybridge.logic.prepare import Prepared, names_rare_level, prepare
from pybridge.logic.problem import LogicFamily, Operators
from pybridge.logic.resampling_results import LogicImportance
from pybridge.logic.tree import Tree
from pybridge.model.cohort_checks.declarations import Accept, Levels, MissingCodes
from pybridge.sample.patients import refuse_repeated_patients

# The number of prime implicants can grow exponentially with the leaves.
MAX_BAGGED_LEAVES = 20


@public_method
@describes_search
def logic_importance(
    X: Data | ArrayLike,
    y: Variable,
    family: LogicFamily = "classification",
    weights: Variable | None = None,
    *,
    bootstraps: int = 100,
    n_trees: int = 1,
    max_leaves: int = 8,
    penalty: float = 0.0,
    iterations: int | None = None,
    restarts: int | None = None,
    seed: int | None = 0,
    covariates: Sequence[str] | Data | ArrayLike | None = None,
    operators: Operators = "both",
    min_mass: int = 0,
    temperature: tuple[float, float] | None = None,
    event: Level | None = None,
    n_jobs: int = -1,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> LogicImportance:
    """Rank interactions by how much they improve prediction in bagged logic regression.

    As in logicFS, a model is fitted to each bootstrap sample, and its trees are split into their
    prime implicants. Each of those interactions is judged on the rows that the sample left out.

    Parameters
    ----------
    bootstraps : int, default 100
        The number of bootstrap samples.
    max_leaves : int, default 8
        The maximum number of leaves, in all trees together: 20 at most.

    Returns
    -------
    LogicImportance
        Each interaction's importance, and the share of the models that contain it.

    Notes
    -----
    Samples are drawn within each class. Prime implicants are the shortest conjunctions that make a
    tree true. A tree with a negative coefficient is negated first, so interactions raise the
    outcome. The importance of one is a mean over all models:

    - classification: the correct classifications lost by removing it from a tree that has it, or
      gained by adding it to one that lacks it;
    - logistic: those lost by removing it and refitting, with an event predicted at a risk above one
      half;
    - linear: the rise in log₂ of the squared error on removing it and refitting.

    If one class is rare, give it more weight. Rows that one sample leaves out help to choose the
    trees of the others, so in classification a rule that holds, even by chance, for k more events
    than non-events scores about 0.37k.

    References
    ----------
    Schwender H, Ickstadt K (2008). Identification of SNP interactions using logic regression.
    Biostatistics 9:187-198.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).binomial(2, 0.4, (300, 6))
    >>> logic_importance(x, (x[:, 0] > 0) & (x[:, 3] == 2), bootstraps=10).table.index[0]
    'x1_dominant & x4_recessive'
    """
    whole_number("max_leaves", max_leaves, most=MAX_BAGGED_LEAVES)
    problem = prepare(**locals())
    refuse_repeated_patients(problem.frame, problem.kept)
    sample, settings, n = problem.sample, problem.settings, problem.rows.used
    whole_number("bootstraps", bootstraps, most=min(MAX_RESAMPLED_ROWS // n, 10_000))
    # Each class is resampled apart, so that every sample has both. Rows of no weight stay as many.
    strata = np.where(sample.weights > 0, sample.y if family != "linear" else 0, -1)
    rng = np.random.default_rng(settings.seed)
    groups = [np.flatnonzero(strata == value).astype(np.int32) for value in np.unique(strata)]
    draws = np.concatenate([rng.choice(rows, (len(rows), bootstraps)) for rows in groups])

    bag = problem.search(kernel.BAG, n, draws=draws)
    primes, members = _interactions(bag, problem)
    given = vars(sample) | {"family": family, "draws": draws, "members": members}
    given["primes"] = kernel.as_tokens(primes)
    importance = kernel.IMPORTANCE(backend, **given)["importance"]
    gap = 0.0
    if bag.provenance.backend == "r":
        ours = kernel.IMPORTANCE.python(**given)["importance"]
        gap = float(np.max(np.abs(importance - ours) / (1 + np.abs(ours)), initial=0))

    true_in = np.array([np.count_nonzero(p.evaluate(sample.x)) for p in primes], dtype=int)
    in_models = np.unique(members[:, [0, 2]], axis=0)[:, 1]
    table = pd.DataFrame(
        {
            "importance": importance,
            "share_of_models": np.bincount(in_models, minlength=len(primes)) / bootstraps,
            "leaves": [prime.n_leaves for prime in primes],
            "rows_true": true_in,
        },
        pd.Index([p.expression(problem.columns.predictors) for p in primes], name="interaction"),
    )
    names_rare = np.array([names_rare_level(prime, problem) for prime in primes], dtype=bool)
    order = np.lexsort((table["leaves"], -table["share_of_models"], -importance.round(9)))
    return LogicImportance(
        provenance=bag.provenance,
        rows=problem.rows,
        seed=settings.seed,
        notes=problem.notes,
        family=settings.family,
        outcome=problem.columns.outcome,
        table=table.iloc[order],
        rare=(is_small(true_in) | is_small(n - true_in) | names_rare)[order],
        scores=bag["scores"],
        refit_gap=gap,
    )


def _interactions(bag: Output, problem: Prepared) -> tuple[list[Tree], Integers]:
    """The distinct prime implicants, and a row (sample, tree, prime implicant) for each use."""
    numbers: dict[Tree, int] = {}
    members = []
    for k, tree in enumerate(kernel.trees_of(bag)):
        # A tree and its negation fit alike. The one that raises the outcome is taken.
        for prime in prime_implicants(
            ~tree if bag["slopes"][k] < 0 else tree, problem.columns.sources
        ):
            members.append((bag["samples"][k], k, numbers.setdefault(prime, len(numbers))))
    return list(numbers), np.array(members, dtype=np.int64).reshape(-1, 3)
