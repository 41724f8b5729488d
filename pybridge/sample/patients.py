"""Tables with several rows for a patient, which standard errors and folds would take for more
patients."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, warn
from pybridge.core.types import Integers
from pybridge.model.cohort_checks.ways_out import declarations, way_out
from pybridge.sample.identifiers import named_as_patient
from pybridge.sample.sample import Groups, Keep

# Repeats that add this share of rows change a standard error by 1% at most.
MAX_REPEATS = 0.02
# A column called `id` with fewer values, or with more rows for each, numbers centres.
MIN_PATIENTS, MAX_ROWS_EACH = 20, 30
# Where centres number their own patients, the largest has this share of the others' identifiers.
MIN_OVERLAP = 0.9
_IMPUTATION = frozenset({".imp", "_imp", "x.imp", "_imputation_", "imputation_", "_mi_m", "_mj"})
_REDCAP = frozenset({"redcap_event_name", "redcap_repeat_instance"})
_CENTRE = re.compile(r"site|cent(re|er)|hosp|clinic|cohort|study|trial|country|source", re.I)


def tells_of_patients(name: str) -> bool:
    """Whether the checks of this module may read a column of this name."""
    is_marker = name.casefold() in _IMPUTATION or name in _REDCAP
    return bool(is_marker or named_as_patient(name) or _CENTRE.search(name))


def repeated_patients(frame: pd.DataFrame, keep: Keep) -> tuple[Any, Integers] | None:
    """The column, if any, that gives several of the kept rows to one patient, and each of those
    rows' patient as a number. A row without an identifier is a patient of its own."""
    labels, accepted = frame.columns.tolist(), declarations(frame).accepted
    names: list[Any] = [*labels, *frame.index.names]
    candidates = {label: named_as_patient(str(label)) for label in names}
    if not _REDCAP.isdisjoint(labels) and labels[0] not in _REDCAP:
        candidates[labels[0]] = "surely"  # REDCap exports its record's identifier first.
    for label, certainty in candidates.items():
        if certainty is None or label in accepted or labels.count(label) > 1:
            continue
        values = pd.Index(frame[label]) if label in labels else frame.index.get_level_values(label)
        if (values := values[keep]).is_unique:
            continue
        codes, found = pd.factorize(
            values.where(values != "") if values.dtype.kind == "O" else values
        )
        n_rows = np.count_nonzero(codes >= 0)
        is_patient = len(found) >= MIN_PATIENTS and n_rows <= MAX_ROWS_EACH * len(found)
        if not (is_patient or (certainty == "surely" and len(found) > 2)):
            continue
        codes = np.where(codes < 0, len(found) + np.cumsum(codes < 0) - 1, codes)
        centres = [c for c in labels if c != label and _CENTRE.search(str(c))]
        # Centres often number their own patients from 1.
        if _repeats(codes) and not any(_tells_apart(frame[c], keep, codes) for c in centres):
            return label, codes
    return None


def _repeats(codes: Integers) -> bool:
    return len(codes) > (1 + MAX_REPEATS) * len(pd.unique(codes))


def _is_place(centre: pd.Series) -> bool:
    is_time = re.search(r"day|date|visit|week|month|year|time|stay", str(centre.name), re.I)
    return not is_time and centre.dtype.kind not in "fmM"


def _tells_apart(centre: pd.Series, keep: Keep, codes: Integers) -> bool:
    if not _is_place(centre):
        return False
    return not _repeats(pd.factorize(centre)[0][keep] * (codes.max() + 1) + codes)


def across_centres(
    patients: Integers, name: str, centres: Groups | None, frame: pd.DataFrame | None = None
) -> Integers:
    """Each row's patient, where an identifier may occur in several `centres`.

    If each centre evidently numbers its own patients, they are told apart. In doubt they stay one,
    which keeps errors and folds valid. Without `centres`, the columns of `frame` may suggest some.
    """
    if centres:
        columns: dict[Any, Any] = {centres.name: centres.codes}
    else:
        items = () if frame is None else frame.items()
        columns = {c: values for c, values in items if _CENTRE.search(str(c)) and _is_place(values)}
    accept = way_out("accept", name) if frame is not None and name in frame else "accept=True"
    n_patients = patients.max(initial=0) + 1
    for label, values in columns.items():
        site = pd.factorize(values)[0] + 1
        within, pairs = pd.factorize(site * n_patients + patients)
        sites, who = np.divmod(pairs[pairs >= n_patients], n_patients)
        if not (shared := np.count_nonzero(np.bincount(who) > 1)):
            continue
        in_largest = sites == np.bincount(sites).argmax()
        restarts = (
            in_largest.sum() >= MIN_OVERLAP * len(np.unique(who))
            and np.isin(who[~in_largest], who[in_largest]).mean() >= MIN_OVERLAP
        )
        found = f"{shared:,} identifiers in {name!r} occur under more than one {label!r}"
        if centres and restarts:
            warn(
                f"{found}, as if each centre numbers its own patients, so they are taken for "
                f"different patients. If they are the same, pass {accept}."
            )
            return within
        if centres or restarts:
            warn(
                f"{found}, and each is taken for one patient. If each centre numbers its own, "
                f"join the centre to the identifier. If not, pass {accept}."
            )
    return patients


def refuse_repeated_patients(
    frame: pd.DataFrame, keep: Keep = slice(None), folds: Any = None
) -> None:
    """`folds` has a label for each row, where nothing but the folds depends on who is who."""
    accepted = declarations(frame).accepted
    for label in frame.columns.tolist():
        if str(label).casefold() in _IMPUTATION and (m := frame[label].iloc[keep].nunique()) > 1:
            if label in accepted:
                return
            raise InputError(
                f"The column {label!r} numbers {m} imputed copies of the same patients, which "
                "would count as different patients. Analyse one copy at a time or, where the "
                "method pools imputations, name the column '.imp'. If each row is "
                f"another patient, pass {way_out('accept', label)}."
            )
    if not (found := repeated_patients(frame, keep)):
        return
    label, codes = found
    if folds is not None and pd.Series(np.asarray(folds)[keep]).groupby(codes).nunique().max() == 1:
        return
    raise InputError(
        f"The column {label!r} has {codes.max() + 1:,} patients in {len(codes):,} rows. Taken as "
        "independent, they would make standard errors too small and cross-validation too "
        "hopeful. Keep one row for each patient, or where the method takes it pass "
        f"patient={label!r} (--patient). If each row is another "
        f"patient, pass {way_out('accept', label)}."
    )
