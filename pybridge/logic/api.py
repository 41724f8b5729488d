"""Logic regression, the cross-validation of its size, and its permutation test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.bridge.twin import Output
from pybridge.core.disclosure import is_small
from pybridge.core.errors import EstimationError, InputError, warn
from pybridge.core.method import public_method
from pybridge.core.options import whole_number
from pybridge.core.types import Backend, Data, Level, Variable
from pybridge.logic import kernel
from pybridge.logic.cross_validation import compare_sizes, read_folds
from pybridge.logic.fit import Fit, design, independent, refit_gap
from pybridge.logic.parameters import describes_search
from pybridge.logic.parse import parse_tree, split_model
from pybridge.logic.prepare import Prepared, names_rare_level, prepare
from pybridge.logic.problem import LogicFamily, Operators
from pybridge.logic.resampling_results import LogicCV, LogicTest
from pybridge.logic.result import LogicFit
from pybridge.logic.tree import Tree
from pybridge.model.cohort_checks.declarations import Accept, Levels, MissingCodes
from pybridge.sample.patients import refuse_repeated_patients

MAX_RESAMPLED_ROWS = 250_000_000
SEPARATED = (
    "The model separates events from non-events in some rows. Its deviance and risks are the "
    "limiting ones, and its coefficients have no finite estimates: read only their signs."
)


@public_method
@describes_search
def logic_regression(
    X: Data | ArrayLike,
    y: Variable,
    family: LogicFamily = "classification",
    weights: Variable | None = None,
    n_trees: int = 1,
    max_leaves: int = 8,
    penalty: float = 0.0,
    iterations: int | None = None,
    restarts: int | None = None,
    seed: int | None = 0,
    *,
    covariates: Sequence[str] | Data | ArrayLike | None = None,
    operators: Operators = "both",
    min_mass: int = 0,
    temperature: tuple[float, float] | None = None,
    expressions: Sequence[str] | None = None,
    event: Level | None = None,
    n_jobs: int = -1,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> LogicFit:
    """Find Boolean combinations of yes/no predictors that predict an outcome.

    Each combination is a tree, and each predictor in it a leaf. Simulated annealing searches for
    the trees with the lowest score, which is LogicReg's. A genotype gives a dominant and a
    recessive predictor, and a category gives indicators. A missing genotype counts as the
    commonest; rows with any other missing value, or without most genotypes, are left out.

    Parameters
    ----------
    expressions : sequence of str, optional
        Trees to fit without a search, such as "smoker & ~statin". They may be written as in R,
        "smoker & !statin | rs1 == 'GG'", or as LogicReg prints a tree or a model.

    Returns
    -------
    LogicFit
        The trees, their coefficients and their score.

    Notes
    -----
    The scores are those of LogicReg 1.6.6, and lower is better. With K trees L₁ … Lₖ in use, ℓ
    leaves, q covariates z, n rows, weights w that are not normalised, the penalty λ and η = β₀ +
    γᵀz + ΣβₖLₖ:

    - classification: Σw[L₁ ≠ y] + λℓ;
    - linear: √(Σw(y − η)²/(n − 1 − q − K)) + λℓ/n, by weighted least squares;
    - logistic: −2Σw[y ln π + (1 − y) ln(1 − π)] + λℓ, with π = 1/(1 + exp(−η)), by weighted maximum
      likelihood.

    **Predictors.** Yes/no columns are 0/1, TRUE/FALSE or yes/no.

    - Two alleles (`AG`, `G/A`, `A G`, `AB`, `Aa`, `I/D`) give `rs1_G_dominant`, for one or two
      copies of the minor allele, here G, and `rs1_G_recessive`, for two.
    - Counts 0/1/2, or a VCF file's `0/1`, give `rs1_dominant` and `rs1_recessive`, of the allele
      that is counted. Any column of 0, 1 and 2 is read so, unless `levels` names it. Beside such
      columns, so is one of 0 and 1 with a like name (`rs7` beside `rs1`).
    - Text with up to 30 levels, up to ten codes in a row from 0 or 1, or any column in `levels`
      gives an indicator of each level, such as `site=York`; of two levels, only the second.

    A missing genotype (blank, `--`, `NN`, `00`, `./.`, `NoCall`) counts as the commonest one in the
    data of the fit. This ignores the outcome and neighbouring SNPs, so a column that lacks over 10%
    gets a warning. `predict` does the same, matches columns by name, and needs only those that the
    model uses. It refuses an unknown allele or level, and gives NaN where another value is missing,
    or most genotypes are.

    **Expressions** read `&`, `|` and `~`; R's `!`, `&&` and `||`; and LogicReg's `and`, `or` and
    `not`. A whole model as LogicReg prints it, `-0.28 +2.65 * (X4 and (not X5))`, is fitted anew. A
    genotype or category can be compared: `rs1 == "AG"`, `rs2 >= 1`, `site %in% c("York", "Hull")`.
    logicFS's `rs1_1` and `rs1_2` mean dominant and recessive. A name that is not one plain word
    stands in backticks, with any backtick in it doubled. A rule that never or always holds is
    `False` or `True`.

    **The search** in Python accepts a move that worsens the score by Δ with probability exp(−Δ/T),
    and T falls geometrically. To the six moves of Ruczinski et al. (alternate a leaf or an
    operator, split or delete a leaf, grow or prune a branch) it adds others: it moves and negates
    branches, passes leaves between trees, and grows whole branches along the residuals, which finds
    `a & b & c` when each part alone does harm. A new leaf is the best of several candidates, each
    of which counts as an iteration. The last twentieth of the iterations accepts only improvements.
    Of equal models the shorter wins.

    Automatic restarts come in ever longer rounds of eight. They stop when 12 of them, and half of
    all, end on the best score. Otherwise they go on for an amount of work that grows with the rows
    and predictors, and the best few models are then annealed again at low temperatures. Given
    `iterations` alone, a cheap search is run up to 16 times. Logistic models are fitted on the
    cells that the covariates and the other trees make. With over eight cells a weighted least
    squares approximation is searched first and, with up to 5,000, the deviance after it. The score
    that is returned is always exact.

    References
    ----------
    Ruczinski I, Kooperberg C, LeBlanc M (2003). Logic regression. Journal of Computational and
    Graphical Statistics 12:475-511.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).random((300, 6)) < 0.5
    >>> logic_regression(x, x[:, 0] & ~x[:, 3] | x[:, 4]).expressions
    ['(x1 & ~x4) | x5']
    """
    problem = prepare(**locals())
    if expressions is None:
        return _best_fit(problem)
    trees = _given_trees(expressions, problem)
    given = {"trees": kernel.as_tokens(trees), "family": family, "penalty": float(penalty)}
    output = kernel.FIT(backend, **vars(problem.sample), **given)
    return _present(output, trees, problem, searched=False)


@public_method
@describes_search
def logic_cv(
    X: Data | ArrayLike,
    y: Variable,
    family: LogicFamily = "classification",
    weights: Variable | None = None,
    *,
    folds: int | ArrayLike = 10,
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
) -> LogicCV:
    """Choose the numbers of trees and leaves by cross-validation, and fit that model.

    Every size up to `n_trees` and `max_leaves` is tried. The choice is the smallest whose held-out
    loss is within one standard error of the lowest.

    Parameters
    ----------
    folds : int or array-like, default 10
        The number of folds, or a label for each row, which keeps clusters together.
    penalty : float, default 0
        It must be 0, as cross-validation takes the place of a penalty.

    Returns
    -------
    LogicCV
        The held-out loss of each size, and the model of the chosen size on all rows.

    Notes
    -----
    The held-out loss is the weighted mean of misclassification, squared error or deviance; for it,
    the log odds of a separated model are kept within ±ln(2n). Its standard error is that of the
    differences from the best size, over folds.

    A table with several rows for a patient is refused, unless `folds` keeps them together. An
    automatic search does at most a tenth of the work that it may do in `logic_regression`; so do
    those of `logic_test` and `logic_importance`.

    References
    ----------
    Ruczinski I, Kooperberg C, LeBlanc M (2003). Logic regression. Journal of Computational and
    Graphical Statistics 12:475-511.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).random((300, 6)) < 0.5
    >>> logic_cv(x, x[:, 0] & x[:, 1], max_leaves=4).fit.expressions
    ['x1 & x2']
    """
    problem = prepare(**locals())
    sample, settings = problem.sample, problem.settings
    if settings.penalty:
        raise InputError("Cross-validation chooses the size in place of a penalty: leave it out.")
    fold = read_folds(folds, X, problem)
    sizes = [(0, 0)] + [
        (trees, leaves)
        for leaves in range(1, settings.max_leaves + 1)
        for trees in range(1, min(leaves, settings.n_trees) + 1)
    ]
    fewest_rows = len(fold) - np.bincount(fold).max()
    output = problem.search(kernel.CROSS_VALIDATE, fewest_rows, folds=fold, sizes=np.array(sizes))
    table = compare_sizes(output["training"], output["held_out"], np.bincount(fold, sample.weights))
    table.index = pd.MultiIndex.from_tuples(sizes, names=["trees", "leaves"])
    n_trees, n_leaves = sizes[table["chosen"].argmax()]
    chosen = replace(settings, n_trees=n_trees, max_leaves=n_leaves)
    fit = public_method(_best_fit)(replace(problem, settings=chosen))  # It keeps its own warnings.
    return LogicCV(
        provenance=output.provenance,
        rows=problem.rows,
        seed=settings.seed,
        notes=problem.notes,
        fit=fit,
        table=table,
        n_folds=int(fold.max()) + 1,
    )


@public_method
@describes_search
def logic_test(
    X: Data | ArrayLike,
    y: Variable,
    family: LogicFamily = "classification",
    weights: Variable | None = None,
    *,
    permutations: int = 99,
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
) -> LogicTest:
    """Test whether the predictors carry any signal, by repeating the search on permuted rows.

    This is the null model test. Each outcome keeps its weight and its covariates.

    Parameters
    ----------
    permutations : int, default 99
        The number of permutations.

    Returns
    -------
    LogicTest
        The observed and the permuted scores, and the p-value.

    References
    ----------
    Ruczinski I, Kooperberg C, LeBlanc M (2003). Logic regression. Journal of Computational and
    Graphical Statistics 12:475-511.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).random((300, 6)) < 0.5
    >>> logic_test(x, x[:, 0] & x[:, 1], max_leaves=2).p_value
    0.01
    """
    problem = prepare(**locals())
    refuse_repeated_patients(problem.frame, problem.kept)
    n, settings = problem.rows.used, problem.settings
    whole_number("permutations", permutations, most=min(MAX_RESAMPLED_ROWS // n, 100_000))
    # The first order is the true one, so that the same search gives the observed score.
    orders = np.tile(np.arange(n, dtype=np.int32), (permutations + 1, 1))
    np.random.default_rng(settings.seed).permuted(orders[1:], axis=1, out=orders[1:])
    output = problem.search(kernel.PERMUTE, n, orders=orders.T)
    return LogicTest(
        provenance=output.provenance,
        rows=problem.rows,
        seed=settings.seed,
        notes=problem.notes,
        family=settings.family,
        outcome=problem.columns.outcome,
        score=float(output["scores"][0]),
        null_score=output.number("null_score"),
        permuted_scores=output["scores"][1:],
    )


def _best_fit(problem: Prepared) -> LogicFit:
    output = problem.search(kernel.SEARCH, problem.rows.used)
    return _present(output, kernel.trees_of(output), problem, searched=True)


def _given_trees(expressions: Sequence[str], problem: Prepared) -> list[Tree]:
    texts = [expressions] if isinstance(expressions, str) else list(expressions)
    names, codings = problem.columns.predictors, problem.columns.codings
    trees = [parse_tree(part, names, codings) for text in texts for part in split_model(str(text))]
    sample = problem.sample
    if problem.settings.family == "classification":
        if len(trees) != 1:
            raise InputError(f"Classification has one tree, not {len(trees)} expressions.")
        return trees
    n_terms = 1 + sample.covariates.shape[1] + len(trees)
    if independent(sample, trees) != trees or len(sample.y) <= n_terms:
        raise EstimationError(
            "In these rows one of the expressions is constant, or a combination of the others and "
            "the covariates, or there are as many terms as rows. Leave one out."
        )
    return trees


def _rare_terms(problem: Prepared, trees: list[Tree]) -> tuple[bool, ...]:
    """For each coefficient, whether its term sets apart only a few patients."""
    terms = design(problem.sample, trees)[problem.sample.weights > 0]
    # Where most rows share a value, it is the median.
    rare = is_small((terms != np.median(terms, axis=0)).sum(axis=0))
    rare[len(rare) - len(trees) :] |= np.array([names_rare_level(t, problem) for t in trees], bool)
    return tuple(rare.tolist())


def _present(output: Output, trees: list[Tree], problem: Prepared, searched: bool) -> LogicFit:
    sample, settings = problem.sample, problem.settings
    # Leaves that simplification removed incur no penalty.
    removed = output.number("leaves") - sum(tree.n_leaves for tree in trees)
    score = output.number("score") - removed * settings.leaf_cost(len(sample.y))
    fit = Fit(tuple(trees), output["coefficients"], score, bool(output.number("separated")))
    if fit.separated:
        warn(SEPARATED)
    by_r = output.provenance.backend == "r"
    return LogicFit(
        provenance=output.provenance,
        rows=problem.rows,
        seed=settings.seed if searched else None,
        notes=problem.notes,
        trees=fit.trees,
        estimates=fit.coefficients,
        score=fit.score,
        separated=fit.separated,
        null_score=output.number("null_score"),
        settings=settings,
        columns=problem.columns,
        true_in=tuple(int(np.count_nonzero(tree.evaluate(sample.x))) for tree in trees),
        rare=_rare_terms(problem, trees),
        searched=searched,
        iterations=int(output.number("iterations")) if searched and not by_r else None,
        refit_gap=refit_gap(fit, sample, settings) if by_r else 0.0,
    )
