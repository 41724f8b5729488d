"""The imputer that a model may carry: each missing term's mean, given the patient's other terms."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pybridge.core.errors import InputError, listing, warn
from pybridge.core.types import Floats
from pybridge.model.design import Design, stack_columns
from pybridge.model.terms.binding import Table

# Added to the diagonal of the correlations, so that collinear terms have an inverse.
RIDGE = 1e-6
MAX_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class Imputer:
    """The means and covariances of a model's terms. It holds no outcome and no patient's row."""

    terms: tuple[str, ...]
    mean: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]

    @classmethod
    def read(cls, given: Any) -> "Imputer":
        """From what `to_dict` gives."""
        if isinstance(given, cls):
            return given
        try:
            terms = tuple(given["terms"])
            mean, covariance = (np.array(given[key], dtype=float) for key in ("mean", "covariance"))
            is_valid = (
                len(given) == 3
                and all(isinstance(term, str) for term in terms)
                and (mean.shape, covariance.shape) == ((len(set(terms)),), (len(terms),) * 2)
                and np.isfinite([mean, *covariance]).all()
                and (covariance.diagonal() >= 0).all()
                and np.allclose(covariance, covariance.T, atol=0)
                and (np.linalg.eigvalsh(_standardised(covariance)[1]) > RIDGE / 2).all()
            )
        except (TypeError, KeyError, ValueError, IndexError):
            is_valid = False
        if not is_valid:
            raise InputError(
                "imputer must have 'terms', a 'mean' for each, and their 'covariance' matrix. "
                "pb.add_imputer makes one from data."
            )
        return cls(terms, tuple(mean.tolist()), tuple(map(tuple, covariance.tolist())))

    def to_dict(self) -> dict[str, Any]:
        rows = list(map(list, self.covariance))
        return {"terms": list(self.terms), "mean": list(self.mean), "covariance": rows}

    def of_terms(self, terms: Sequence[str], constant: Collection[str] = ()) -> "Imputer":
        """A `constant` term need not be known: a stored model has it to refuse rare values."""
        if others := [term for term in terms if term not in (*self.terms, *constant)]:
            raise InputError(
                f"The model's imputer does not know {listing(others)}. Make a new one with "
                "pb.add_imputer."
            )
        places = [self.terms.index(term) if term in self.terms else -1 for term in terms]
        mean, covariance = np.append(self.mean, 0.0), np.pad(self.covariance, (0, 1))
        rows = covariance[np.ix_(places, places)].tolist()
        return Imputer(tuple(terms), tuple(mean[places].tolist()), tuple(map(tuple, rows)))


def fill_arguments(
    imputer: Imputer | None,
    design: Design,
    table: Table,
    compute: Callable[[Design, Table], Mapping[str, Floats]] = Design.columns,
) -> dict[str, Floats]:
    """Those of `fill_terms`. A term whose column the table lacks is missing in every row."""
    if imputer is None:
        raise InputError(
            "impute=True (--impute) needs models that carry an imputer. Add one from the data of "
            "a study with pb.add_imputer(model, data), or `pybridge impute DATA --models MODELS`."
        )
    own, lacking, n = imputer.of_terms(design.terms), design.lacking(table.frame), len(table.frame)
    if lacking and len(lacking) < len(design.terms):  # With no term at all, it is the wrong table.
        warn(f"The data have no column for {listing(lacking)}, which is imputed in every row.")
        design = replace(
            design,
            terms=tuple(t for t in design.terms if t not in lacking),
            zeros=tuple(t for t in design.zeros if t not in lacking),
        )
    known = compute(design, table)
    return {
        "x": stack_columns([known.get(term, np.full(n, np.nan)) for term in own.terms], n),
        "mean": np.array(own.mean),
        "covariance": np.array(own.covariance),
    }


def fill_terms(x: Floats, mean: Floats, covariance: Floats) -> dict[str, Floats]:
    """`x` with each NaN replaced by its linear prediction from the rest of its row."""
    sd, correlation = _standardised(covariance)
    precision, filled = np.linalg.inv(correlation), x.copy(order="F")
    counts = np.isnan(x).sum(axis=1)
    # Rows that lack equally many terms have systems of one size, which are solved together.
    for count in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, len(alike) * count * len(sd) // MAX_BLOCK_CELLS + 1):
            z = (x[rows] - mean) / np.where(sd > 0, sd, np.inf)
            gaps = np.nonzero(np.isnan(z))[1].reshape(len(rows), count)
            pull = np.take_along_axis(np.nan_to_num(z) @ precision, gaps, axis=1)
            block = precision[gaps[:, :, None], gaps[:, None, :]]
            shift = np.linalg.solve(block, pull[..., None])[..., 0]
            filled[rows[:, None], gaps] = mean[gaps] - sd[gaps] * shift
    return {"x": filled}


def pooled_moments(sets: Iterable[Floats], weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The means and covariances of the columns, over all the rows of several imputed sets."""
    means: list[Floats] = []
    covariances = []
    for x in sets:
        if not means:  # About a row of the data, a constant column has a variance of exactly 0.
            origin = x[0].copy()
        means.append(np.average(x - origin, axis=0, weights=weights))
        covariances.append(np.cov(x - origin, rowvar=False, aweights=weights, bias=True))
    between = np.atleast_2d(np.cov(np.array(means).T, bias=True))
    covariance = np.mean(covariances, axis=0) + between
    return origin + np.mean(means, axis=0), (covariance + covariance.T) / 2


def _standardised(covariance: Floats) -> tuple[Floats, Floats]:
    """The SDs and the correlations. A constant term is correlated with no other."""
    sd = np.sqrt(covariance.diagonal())
    scale = np.where(sd > 0, sd, np.inf)
    correlation = covariance / scale / scale[:, None]
    np.fill_diagonal(correlation, 1 + RIDGE)
    return sd, correlation
