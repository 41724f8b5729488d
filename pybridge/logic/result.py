"""A fitted logic regression."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.core.disclosure import REASON
from pybridge.core.errors import InputError, counted, listing, warn
from pybridge.core.formatting import format_value
from pybridge.core.plotting import Axes
from pybridge.core.result import Result
from pybridge.core.tables import find_column, missing_columns, vectors
from pybridge.core.types import Data, Floats
from pybridge.logic.fit import predict
from pybridge.logic.plots import draw_trees
from pybridge.logic.predictors import Coded, apply_codings, as_table, has_names
from pybridge.logic.prepare import Columns, row_labels
from pybridge.logic.problem import SCORES, Settings
from pybridge.logic.tree import Tree

WITHHELD = "(withheld)"


class LogicFit(Result):
    """A fitted logic regression, from `logic_regression`.

    Attributes
    ----------
    expressions : list of str
        The trees, written with `&`, `|` and `~`.
    trees : tuple of Tree
        The trees, over the positions of `columns.predictors`.
    n_leaves : int
        The number of leaves in all trees.
    estimates : numpy.ndarray
        The values of `coefficients`, without their names.
    score : float
        LogicReg's score, with the penalty: the weight misclassified, the residual standard
        deviation or the deviance. Lower is better.
    null_score : float
        The score of the model without trees.
    separated : bool
        Whether a logistic model separates the classes, so that some coefficients are infinite in
        truth and merely large here.
    family : str
        "classification", "linear" or "logistic".
    settings : Settings
        The settings of the model and of the search.
    columns : Columns
        The names of the outcome, the predictors and the covariates, and each column's coding.
    true_in : tuple of int
        The number of rows in which each tree is true.
    rare : tuple of bool
        For each coefficient, whether its term sets apart fewer than five patients, or names a
        level that so few have.
    is_shareable : bool
        Whether those terms are withheld, as for a report.
    searched : bool
        False if the trees were given as `expressions`.
    iterations : int or None
        The number of models that the Python search scored.
    refit_gap : float
        How far R's score, coefficients and predictions lie from Python's for the same trees; 0 on
        the Python backend.

    Examples
    --------
    >>> import pybridge as pb
    >>> rows = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}
    >>> fit = pb.logic_regression(rows, [0, 0, 0, 1], expressions=["a & b"])
    >>> fit.score, fit.predict(rows).tolist()
    (0.0, [0.0, 0.0, 0.0, 1.0])
    """

    trees: tuple[Tree, ...]
    estimates: Floats
    score: float
    separated: bool
    null_score: float
    settings: Settings
    columns: Columns
    true_in: tuple[int, ...]
    rare: tuple[bool, ...]
    searched: bool
    iterations: int | None
    refit_gap: float
    is_shareable: bool = False

    @property
    def family(self) -> str:
        return self.settings.family

    @property
    def expressions(self) -> list[str]:
        return self._terms[len(self.estimates) - len(self.trees) :]

    @property
    def _terms(self) -> list[str]:
        trees = [tree.expression(self.columns.predictors) for tree in self.trees]
        terms = zip(["Intercept", *self.columns.covariates.terms, *trees], self.rare, strict=True)
        return [WITHHELD if rare and self.is_shareable else term for term, rare in terms]

    @property
    def n_leaves(self) -> int:
        return sum(tree.n_leaves for tree in self.trees)

    @property
    def coefficients(self) -> pd.Series:
        """The intercept, then the covariates' and the trees' coefficients."""
        return pd.Series(self.estimates, pd.Index(self._terms, name="term"), name="estimate")

    @property
    def coding(self) -> pd.DataFrame:
        """For each predictor: its column, that column's kind, and the values for which it holds."""
        rows = [
            (name, c.column, c.kind, ", ".join(c.levels[k] for k in true))
            for c in self.columns.codings
            for name, true in c.predictors.items()
        ]
        table = pd.DataFrame(rows, columns=["predictor", "column", "kind", "true_for"])
        return table.set_index("predictor")

    def linear_predictor(
        self, X: Data | ArrayLike, covariates: Data | ArrayLike | None = None
    ) -> Floats:
        """Compute the linear predictor, which for a logistic model is the log odds.

        Parameters
        ----------
        X : table or array-like
            New rows. A table's columns are matched by name, and only those in use are needed.
        covariates : table or array-like, optional
            The covariates, if they are not columns of `X`.

        Returns
        -------
        numpy.ndarray
            One value per row; NaN where a column that the model uses is missing. A missing
            genotype counts as the commonest, unless the row lacks most of its genotypes.
        """
        frame = as_table(X, "X", "x")
        terms = self.columns.covariates
        if not has_names(X):
            self._require_positions(frame)
        used, coded = self._read(frame)
        intercept, *slopes = self.estimates
        eta = np.full(len(frame), intercept)
        for tree, slope in zip(self.trees, slopes[len(terms.terms) :], strict=True):
            eta += slope * tree.renumbered(used.index).evaluate(coded.x)
        if covariates is not None:
            source = as_table(covariates, "covariates", "z")
            apart = row_labels(covariates, len(source))
            vectors({"X": row_labels(X, len(frame)), "covariates": apart})
            frame = source
        eta += terms.combine(frame, np.array(slopes[: len(terms.terms)]))
        for rows in coded.missing.values():
            eta[rows] = np.nan
        if filled := [name for name, rows in coded.filled.items() if np.isfinite(eta[rows]).any()]:
            warn(f"Missing genotypes of {listing(filled)} were taken as the commonest in the fit.")
        return eta

    def predict(self, X: Data | ArrayLike, covariates: Data | ArrayLike | None = None) -> Floats:
        """Predict the class (0 or 1), the mean or the risk.

        Parameters
        ----------
        X : table or array-like
            New rows. A table's columns are matched by name, and only those in use are needed.
        covariates : table or array-like, optional
            The covariates, if they are not columns of `X`.

        Returns
        -------
        numpy.ndarray
            One value per row; NaN where a column that the model uses is missing. A missing
            genotype counts as the commonest, unless the row lacks most of its genotypes.
        """
        return predict(self.family, self.linear_predictor(X, covariates))

    def _require_positions(self, frame: pd.DataFrame) -> None:
        if self.columns.are_named:
            raise InputError("This model was fitted on named columns, so X must be a table too.")
        if frame.shape[1] != self.columns.n_given:
            raise InputError(
                f"X has {frame.shape[1]} columns but the model was fitted on "
                f"{self.columns.n_given}. Give a row per patient and the same columns."
            )

    def _read(self, frame: pd.DataFrame) -> tuple[list[int], Coded]:
        """The positions of the predictors of the columns in use, and their values in new rows."""
        sources, codings = self.columns.sources, self.columns.codings
        wanted = {sources[j].column for tree in self.trees for j in tree.columns}
        found = {c.column: find_column(frame, c.column) for c in codings if c.column in wanted}
        # "Age" may stand in for "age", but not if both were predictors.
        lacking = [
            name
            for name, label in found.items()
            if label is None or (label != name and any(c.column == label for c in codings))
        ]
        if lacking:
            raise missing_columns(frame, lacking)
        in_use = [replace(c, column=str(found[c.column])) for c in codings if c.column in wanted]
        others = [
            c
            for c in codings
            if c.kind == "genotype" and c.column not in wanted and c.column in frame
        ]
        used = [j for j, source in enumerate(sources) if source.column in wanted]
        return used, apply_codings(frame, in_use, others)

    @property
    def title(self) -> str:
        return f"Logic regression ({self.family}) of {self.columns.outcome}"

    @property
    def key(self) -> str:
        return "logic_regression" if self.searched else "logic_regression.given"

    def headline(self) -> str:
        scores = (
            f"The score ({SCORES[self.family]}{', plus the penalty' * (self.settings.penalty > 0)})"
            f" is {self.score:.6g}, against {self.null_score:.6g} with no tree."
        )
        if not self.n_leaves and self.searched:
            return f"No tree that was found improves on having none. {scores}"
        if self.family == "classification" and self.expressions != [WITHHELD]:
            return f"An event is predicted when {format_value(self.expressions[0])}. {scores}"
        return f"The model has {size_in_words(len(self.trees), self.n_leaves)}. {scores}"

    def tidy(self) -> pd.DataFrame:
        """List the terms. There are no standard errors, as they would ignore the search.

        Returns
        -------
        pandas.DataFrame
            A row per term: its estimate and, for a tree, its leaves and the rows where it is true.
        """
        blank = [np.nan] * (len(self.estimates) - len(self.trees))
        table = self.coefficients.to_frame().assign(
            leaves=np.array([*blank, *(tree.n_leaves for tree in self.trees)], dtype=float),
            rows_true=np.array([*blank, *self.true_in], dtype=float),
        )
        table.loc[np.isnan(self.estimates)] = np.nan
        return table

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.family == "classification":
            return {"Rule": self.tidy().iloc[1:].drop(columns="estimate")}
        return {"Coefficients": self.tidy()}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the trees.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The Axes that were drawn on.
        """
        slopes = self.estimates[len(self.estimates) - len(self.trees) :]
        titles = [f"Tree {k + 1}: coefficient {b:.3g}" for k, b in enumerate(slopes)]
        if self.family == "classification":
            titles = ["An event is predicted when"]
        return draw_trees(self.trees, self.columns.predictors, titles, ax)

    def figures(self) -> dict[str, Callable[..., Any]]:
        is_drawn = self.n_leaves and WITHHELD not in self.expressions
        return {"Logic trees": self.plot} if is_drawn else {}

    def _without_small_cells(self) -> "LogicFit":
        if self.is_shareable or not any(self.rare):
            return self
        note = f"{REASON}, so a term that sets apart so few is withheld."
        estimates = np.where(self.rare, np.nan, self.estimates)
        return replace(self, estimates=estimates, notes=(note, *self.notes), is_shareable=True)

    def details(self) -> dict[str, Any]:
        return {
            "family": self.family,
            "expressions": self.expressions,
            "coefficients": self.estimates,
            "score": self.score,
            "null_score": self.null_score,
            "separated": self.separated,
            "settings": asdict(self.settings),
        }

    def quantities(self) -> dict[str, Any]:
        shared = {"score": self.score, "null_score": self.null_score, "refit_gap": self.refit_gap}
        if self.searched or self.separated:
            return shared
        return shared | {"coefficients": self.estimates}


def size_in_words(n_trees: int, n_leaves: int) -> str:
    trees = counted(n_trees, "tree")
    return f"{trees} with {n_leaves} {'leaf' if n_leaves == 1 else 'leaves'}"
