"""Which of the given models enter a synthesis, and whether they suffice for the method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.tables import missing_columns
from pybridge.core.types import Mask
from pybridge.model.design import Design
from pybridge.model.model_set import ModelSet
from pybridge.synthesis.estimators import difference_variances
from pybridge.synthesis.studies import Studies

MissingTerms = Literal["error", "project", "drop"]


@dataclass(frozen=True, eq=False)
class Selection:
    """`listed` names the models that enter and their duplicates; the other fields have no
    duplicates. A `reduced` model has lost terms, and its slopes are still to be projected."""

    design: Design
    names: list[str]
    listed: list[str]
    studies: Studies
    reduced: Mask
    is_points: Mask
    notes: tuple[str, ...] = ()

    def keep(self, models: Mask, *notes: str) -> "Selection":
        """Only these models, and the terms that they use."""
        terms = self.studies.reported[:, models].any(axis=1)
        design = self.design.subset(_where(self.design.terms, terms))
        studies, notes = self.studies.select(terms, models), (*self.notes, *notes)
        flags = self.reduced[models], self.is_points[models]
        return Selection(design, _where(self.names, models), self.listed, studies, *flags, notes)


def _where(labels: Sequence[str], chosen: Any) -> list[str]:
    return [label for label, is_chosen in zip(labels, chosen, strict=True) if is_chosen]


def named(labels: Sequence[str], chosen: Any) -> str:
    """The chosen labels, listed for a message."""
    return listing(_where(labels, chosen))


def select(models: ModelSet, frame: pd.DataFrame, missing_terms: str, method: str) -> Selection:
    names, is_points = models.names, np.array([model.points for model in models.models])
    reduced = np.zeros(len(names), dtype=bool)
    selection = Selection(models.design, names, names, Studies.of(models), reduced, is_points)
    if (empty := models.reported.sum(axis=0) == 0).any():
        raise InputError(f"{named(names, empty)} has no terms. Leave it out.")
    if lacking := models.design.lacking(frame):
        selection = _without_terms(selection, frame, lacking, missing_terms, method)
    return _without_duplicates(selection)


def _without_terms(
    given: Selection, frame: pd.DataFrame, lacking: list[str], missing_terms: str, method: str
) -> Selection:
    studies, absent = given.studies, np.isin(given.design.terms, lacking)
    affected, left = studies.reported[absent].sum(axis=0) > 0, studies.reported & ~absent[:, None]
    if missing_terms == "error":
        raise InputError(
            f"{missing_columns(frame, lacking)} If it has another name in the data, rename it. If "
            "it was not measured, pass missing_terms='project' (--missing-terms project) to use "
            f"the other terms of {named(given.names, affected)}, or 'drop' to leave those out."
        )
    # Deleting a term would leave the others adjusted for it. Class means and SDs are not adjusted,
    # so they justify a smaller model.
    described = (~left | (studies.variance(0.5) > 0)).all(axis=0) & left.any(axis=0)
    reduced = affected & described & (missing_terms == "project")
    # Pooling allows for studies that differ, so it gains even from slopes that are over-adjusted.
    is_pooled = missing_terms == "project" and method == "pooled"
    kept, notes = ~affected | reduced | (left.any(axis=0) & is_pooled), []
    for k in np.flatnonzero(affected):
        terms = named(given.design.terms, absent & studies.reported[:, k])
        action, why = "was left out", ""
        if reduced[k]:
            action = "was projected onto its other terms"
        elif kept[k]:
            action, why = "entered with its other terms", ", for which they stay adjusted"
        elif missing_terms == "project" and left[:, k].any():
            why = ", and projecting it needs class means and SDs of other terms"
        notes.append(f"{given.names[k]!r} {action}: the data lack {terms}{why}.")
    if not left[:, kept].any():
        raise InputError(f"No model is left. {' '.join(notes)} Add those columns to the data.")
    blank = np.where(reduced, np.nan, 1.0)
    studies = studies._replace(
        slopes=studies.slopes * left, reported=left, se=studies.se * blank, auc=studies.auc * blank
    )
    listed = _where(given.names, kept)
    return replace(given, studies=studies, reduced=reduced, listed=listed).keep(kept, *notes)


def _without_duplicates(given: Selection) -> Selection:
    """Models that are the same in every number are one study, which must not count twice."""
    first: dict[bytes, int] = {}
    numbers = np.nan_to_num(np.vstack(given.studies).T, nan=np.inf)
    originals = [first.setdefault(row.tobytes(), k) for k, row in enumerate(numbers)]
    notes = [
        f"{given.names[k]!r} is a duplicate of {given.names[original]!r}, which counts once."
        for k, original in enumerate(originals)
        if original != k
    ]
    return given.keep(np.equal(originals, range(len(originals))), *notes) if notes else given


def require_summaries(selection: Selection, method: str, delta: str) -> None:
    """Refuse a method for which the studies did not publish enough."""
    studies, terms = selection.studies, selection.design.terms
    default = "The default method, 'pooled', needs only coefficients."
    if method == "best" and np.isnan(studies.auc).all():
        raise InputError(f"method='best' needs a reported auc, and no model has one. {default}")
    if method != "auc":
        return
    known = ~np.isnan(studies.mean1 - studies.mean0)
    if unknown := _where(terms, ~known.any(axis=1)):
        raise InputError(
            "method='auc' needs each term's class means (mean0 and mean1) from at least one study, "
            f"and none gives them for {listing(unknown)}. {default}"
        )
    unweighted = known & ~(difference_variances(studies) > 0) & (known.sum(axis=1) > 1)[:, None]
    if delta != "mean" and unweighted.any():
        raise InputError(
            f"delta={delta!r} weights the studies by sd0, sd1, n_events and n_nonevents, which are "
            f"missing or 0 in {named(selection.names, unweighted.any(axis=0))} for "
            f"{named(terms, unweighted.any(axis=1))}. Add them, or use delta='mean'."
        )
