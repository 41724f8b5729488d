"""Aggregation and PLS logistic regression as scikit-learn classifiers."""

from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from pybridge.core.errors import InputError
from pybridge.core.tables import as_frame, vectors
from pybridge.core.types import Backend, Data, Floats
from pybridge.fitting.predictors import numbered
from pybridge.fitting.strategies import AggregateMethod
from pybridge.model.cohort_checks.check import check_cohort
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
    declare,
)
from pybridge.model.design import Design
from pybridge.model.model import Model
from pybridge.model.model_set import Models
from pybridge.stats.link import expit
from pybridge.updating import aggregate, redevelop
from pybridge.updating.fitted import Fitted


class _ModelClassifier(ClassifierMixin, BaseEstimator):
    """A table keeps its names and categories; an array's columns are called x1, x2, …

    `classes_[1]` is the event. `model_` is the fitted `Model`, and `result_` the full result.
    """

    missing_codes: MissingCodes | None
    levels: Levels | None
    accept: Accept

    def _fit_model(self, frame: pd.DataFrame, y: Any, **options: Any) -> Fitted:
        raise NotImplementedError

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if hasattr(self, "feature_names_in_"):
                return as_frame(X)
        least = 2 if reset else 1
        frame = numbered(validate_data(self, X, reset=reset, ensure_min_samples=least))
        return frame.set_axis(getattr(self, "feature_names_in_", frame.columns), axis="columns")

    def fit(self, X: Data | ArrayLike, y: ArrayLike) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : DataFrame or array_like
            The predictors, with a row for each patient.
        y : array_like
            The outcome, which has two classes.

        Returns
        -------
        self
            The fitted estimator.
        """
        if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series):
            vectors({"X": X, "y": y})
        y = validate_data(self, y=y)
        frame = self._table(X, reset=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        self.classes_, event = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        options = self.get_params(deep=False)
        options["seed"] = options.pop("random_state")
        self.result_ = self._fit_model(frame, event, missing="complete", **options)
        self.model_ = self.result_.model
        return self

    def decision_function(self, X: Data | ArrayLike) -> Floats:
        """Give the linear predictor.

        Parameters
        ----------
        X : DataFrame or array_like
            The predictors, with a row for each patient.

        Returns
        -------
        ndarray
            The log odds of `classes_[1]` in each row.
        """
        check_is_fitted(self, "model_")
        frame = declare(self._table(X, reset=False), self.missing_codes, self.levels, self.accept)
        eta = self.model_.linear_predictor(check_cohort(frame, [self.model_]))
        if (lacking := np.isnan(eta)).any():  # `predict` would call such a row a non-event.
            raise InputError(
                f"X has missing values (NaN), first in row {lacking.argmax() + 1}. Impute them, or "
                "use model_.predict, which gives NaN for such rows."
            )
        return eta

    def predict_proba(self, X: Data | ArrayLike) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : DataFrame or array_like
            The predictors, with a row for each patient.

        Returns
        -------
        ndarray
            A row for each patient, and a column for each of `classes_`.
        """
        eta = self.decision_function(X)
        return np.column_stack([expit(-eta), expit(eta)])

    def predict(self, X: Data | ArrayLike) -> np.ndarray:
        """Give the more likely class.

        Parameters
        ----------
        X : DataFrame or array_like
            The predictors, with a row for each patient.

        Returns
        -------
        ndarray
            One of `classes_` for each row.
        """
        is_event = self.decision_function(X) > 0
        return self.classes_[is_event.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class AggregationClassifier(_ModelClassifier):
    """`pb.aggregate` as a scikit-learn classifier.

    Parameters
    ----------
    models : list or dict of Model, optional
        The published models. Without them, each column of X is one model's linear predictor.
    method : {"stacked", "pooled", "pca", "pls"}
        How to find the weights of the models.
    nonnegative : bool
        Whether stacking keeps every weight at 0 or above.
    n_components : int, "aic" or "cv"
        How many components to use, or how to choose their number. The default is "aic".
    p_stop : float, optional
        PLS stops adding components once no column has a p-value under this.
    sparse : bool
        Whether a PLS component gives no weight to columns that are not significant.
    folds : int
        The number of folds, for `n_components="cv"`.
    random_state : int or None
        The seed for drawing folds.
    backend : {"python", "r"}, optional
        Where to compute. The default is that of `use_backend`, else Python.
    missing_codes, levels, accept : optional
        What the check of the cohort is told, as in `pb.aggregate`.

    Attributes
    ----------
    model_ : Model
        The fitted model, which predicts the risk of `classes_[1]`.
    result_ : Result
        The whole result of the fit.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [30, 40, 50, 60, 70, 80]})
    >>> fitted = AggregationClassifier([Model({"age": 0.05}, -3.0)]).fit(X, [0, 0, 1, 0, 1, 1])
    >>> fitted.predict(X).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        models: Models | None = None,
        method: AggregateMethod = "stacked",
        nonnegative: bool = True,
        n_components: int | Literal["aic", "cv"] | None = None,
        p_stop: float | None = None,
        sparse: bool = False,
        folds: int = 10,
        random_state: int | None = 0,
        backend: Backend | None = None,
        missing_codes: MissingCodes | None = None,
        levels: Levels | None = None,
        accept: Accept = False,
    ) -> None:
        self.models = models
        self.method = method
        self.nonnegative = nonnegative
        self.n_components = n_components
        self.p_stop = p_stop
        self.sparse = sparse
        self.folds = folds
        self.random_state = random_state
        self.backend = backend
        self.missing_codes = missing_codes
        self.levels = levels
        self.accept = accept

    def _fit_model(self, frame: pd.DataFrame, y: Any, **options: Any) -> Fitted:
        if options["models"] is None:
            terms = Design.from_predictors(frame, frame.columns.tolist()).terms
            options["models"] = [Model({term: 1.0}, 0.0, term) for term in terms]
        return cast(Fitted, aggregate(data=frame, outcome=y, **options))  # There are outcomes.


class PLSLogisticRegression(_ModelClassifier):
    """`pb.redevelop(method="pls")` on all columns of X, as a scikit-learn classifier.

    Parameters
    ----------
    n_components : int, "aic" or "cv"
        How many components to use, or how to choose their number. The default is "aic".
    p_stop : float, optional
        PLS stops adding components once no column has a p-value under this.
    sparse : bool
        Whether a PLS component gives no weight to columns that are not significant.
    folds : int
        The number of folds, for `n_components="cv"`.
    random_state : int or None
        The seed for drawing folds.
    backend : {"python", "r"}, optional
        Where to compute. The default is that of `use_backend`, else Python.
    missing_codes, levels, accept : optional
        What the check of the cohort is told, as in `pb.aggregate`.

    Attributes
    ----------
    model_ : Model
        The fitted model, which predicts the risk of `classes_[1]`.
    result_ : Result
        The whole result of the fit.

    Examples
    --------
    >>> X = [[1, 30], [2, 10], [3, 50], [4, 20], [5, 60], [6, 20], [7, 40]]
    >>> PLSLogisticRegression(n_components=1).fit(X, [0, 0, 1, 0, 0, 1, 1]).model_.terms
    ('x1', 'x2')
    """

    def __init__(
        self,
        n_components: int | Literal["aic", "cv"] = "aic",
        p_stop: float | None = None,
        sparse: bool = False,
        folds: int = 10,
        random_state: int | None = 0,
        backend: Backend | None = None,
        missing_codes: MissingCodes | None = None,
        levels: Levels | None = None,
        accept: Accept = False,
    ) -> None:
        self.n_components = n_components
        self.p_stop = p_stop
        self.sparse = sparse
        self.folds = folds
        self.random_state = random_state
        self.backend = backend
        self.missing_codes = missing_codes
        self.levels = levels
        self.accept = accept

    def _fit_model(self, frame: pd.DataFrame, y: Any, **options: Any) -> Fitted:
        return redevelop(frame, y, frame.columns.tolist(), "pls", **options)
