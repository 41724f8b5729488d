"""Columns that identify patients, which no method should take for predictors unasked."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.disclosure import MIN_CELL_SIZE
from pybridge.core.numbers import have_units, parse_numbers
from pybridge.core.tables import column
from pybridge.model.terms.binding import Table

_PATIENT = (
    r"(u?subj(ect)?|pat(ient)?|pt|participant|person|client|member|resp(ondent)?|record|case|nhs)"
    r"[\W_]*(id|no|nr|num|number|key|code|identifier)|subject|patient|participant|mrn|seqn|eid|pid"
    r"|ptid|ssn|(medical_?)?record_?number"
)
_IDENTIFIER = re.compile(
    rf"(^|[\W_])(id|ids|uid|uuid|guid|mrn|identifier|key)$|^id[\W_]|^unnamed: \d+$|^({_PATIENT})$"
    r"|^(row|study|sample|serial|hosp(ital)?|chart|enc(ounter)?|adm(ission)?|visit|stay)"
    r"[\W_]*(id|key)$|^(row|study|sample|serial|hosp(ital)?|chart)[\W_]*(no|nr|num|number)$"
    r"|^((first|last|full|sur|fore|given|family|pat(ient)?|client)[\W_]*)?name$"
    r"|^(client|initials|e?mail|phone|address|rownames?|index)$"
)
# Fewer different values than this are a category, however rare each is.
MIN_VALUES = 20


def _key(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", name.strip()).casefold()


@lru_cache(maxsize=4096)
def is_named_as_id(name: str) -> bool:
    """Whether the name is like `id`, `patientID`, `subject_no`, `patkey`, `surname` or `MRN`."""
    return bool(_IDENTIFIER.search(_key(name)))


@lru_cache(maxsize=4096)
def named_as_patient(name: str) -> str | None:
    """ "surely" for a name such as `patient_id`; "perhaps" for `id` and `study_id`, which may also
    number centres; None for any other, such as `site_id`."""
    if re.fullmatch(rf"(.*[\W_])?({_PATIENT})|id[\W_]*(pat(ient)?|subject)", _key(name)):
        is_bare_word = re.search(r".[\W_](subject|patient|participant)$", _key(name))
        return None if is_bare_word and not _key(name).startswith("id") else "surely"
    return (
        "perhaps" if re.fullmatch(r"[\W_]*(id|uid|uuid|study[\W_]*(id|no))", _key(name)) else None
    )


def identifiers_among(frame: pd.DataFrame, labels: Sequence[Any]) -> list[Any]:
    read = Table(frame).prefetch(labels)

    def identifies(label: Any) -> bool:
        if label in read and not is_named_as_id(str(label)):
            return _is_serial(read[label])
        return is_identifier(str(label), column(frame, label))

    return list(filter(identifies, labels))


def is_identifier(name: str, values: pd.Series) -> bool:
    """By its name; or dates, row numbers and record numbers; or text that few rows share."""
    if values.dtype.kind == "M":
        return True
    if is_named_as_id(name):
        return values.nunique() > 2
    if values.dtype.kind in "fiu":
        return _is_serial(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if values.dtype.kind != "O":
        return False
    counts = values.value_counts()
    counts = counts[counts > 0]
    if len(counts) <= MIN_VALUES or have_units(counts.index):
        return False
    parsed = parse_numbers(counts.index.astype(object))
    if np.isnan(parsed).mean() < 0.2:  # A measurement held as text, unless it is serial.
        return len(counts) == len(values) and _is_serial(parsed)
    return bool(counts[counts < MIN_CELL_SIZE].sum() > counts.sum() / 2)


def _is_serial(values: np.ndarray) -> bool:
    """Whole numbers that never repeat, where a measurement would: they are dense, or in order."""
    head = values[:200]
    if (
        len(values) <= MIN_VALUES
        or (head != np.rint(head)).any()
        or len(set(head.tolist())) < len(head)
    ):
        return False
    steps = np.diff(np.sort(values))
    if not (np.isfinite(steps) & (steps > 0) & (steps == steps.round())).all():
        return False
    is_record_number = values.min() >= 1e6 and values.max() < 10 * values.min()
    return bool(steps.mean() < 2 or (np.diff(values) > 0).all() or is_record_number)
