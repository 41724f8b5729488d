"""Recoding and converting a column: a plan for its distinct values, applied to every row."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pybridge.bridge.twin import Twin
from pybridge.core.errors import listing, warn
from pybridge.core.levels import TRUTH
from pybridge.core.numbers import parse_number, parse_numbers
from pybridge.core.types import Floats, Mask
from pybridge.harmonization.knowledge.units import unit_names
from pybridge.harmonization.knowledge.values import Distinct, distinct
from pybridge.harmonization.pooling.dates import fields_of
from pybridge.harmonization.pooling.ranges import read_range
from pybridge.harmonization.pooling.sheet_reader import Step
from pybridge.model.terms.expression import Node

ACTIONS = ("copied", "converted", "recoded", "set to missing", "not mapped", "empty")
COPIED, CONVERTED, RECODED, SET_TO_MISSING, NOT_MAPPED, EMPTY = range(len(ACTIONS))
MAX_STRAY = 4  # More distinct numbers than this are no stray codes in a yes/no variable.
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_YES_NO = {level: f"{value:g}" for level, value in TRUTH.items()}


class Derived(NamedTuple):
    """An expression on the `columns` of its parts, and the rows that it left missing because of a
    missing code, or of a value that it could not use."""

    tree: Node
    columns: dict[str, Floats]
    is_coded: Mask
    is_unread: Mask


@dataclass(frozen=True)
class Plan:
    """What becomes of each distinct value of a column.

    `inputs` are the values to convert or copy, and `fixed` those that a recode sets; both are NaN
    elsewhere. In a column of text they are places in `words`. `ranges` has the range of the sheet
    that covers each value, or else "".
    """

    step: Step
    values: Distinct
    actions: NDArray[np.int64]
    inputs: Floats
    fixed: Floats
    words: NDArray[np.object_] | None
    ranges: NDArray[np.object_]
    derived: Derived | None = None

    def arguments(self) -> dict[str, Any]:
        """Python converts by `slope` and `offset`, and R by the names of the `units`."""
        step = self.step
        slope, offset = step.line
        units = unit_names(step.unit, step.target_unit or step.unit, step.concept)
        arrays = {"codes": self.values.codes, "inputs": self.inputs, "fixed": self.fixed}
        return arrays | {"slope": slope, "offset": offset, "units": units}

    def count(self, action: int) -> int:
        """The number of rows to which the action applies."""
        return int(self.values.counts[self.actions == action].sum())

    def column(self, computed: Floats) -> NDArray[Any]:
        if self.words is None:
            return computed
        places = np.nan_to_num(computed, nan=-1).astype(np.intp)
        return np.array([*self.words, None], object)[places]


def plan(step: Step, column: pd.Series) -> Plan:
    # As text, an identifier keeps its leading zeros and every digit beyond the fifteenth.
    values = distinct(column)
    is_whole = column.dtype.kind in "iu" and step.kind != "number"
    if is_long := is_whole and bool((np.abs(values.numbers) >= 2**53).any()):
        values = distinct(column.astype("string"))
    actions = np.full(len(values.numbers), COPIED)
    if values.texts is not None:
        actions[values.equal_to("")] = EMPTY
    ranges = np.full(len(actions), "", object)
    for code in step.missing:
        is_code = is_listed(step, code, values) & (actions == COPIED)
        actions[is_code], ranges[is_code] = SET_TO_MISSING, code * _is_range(code, values)
    recode = step.recode or (_YES_NO if step.kind == "binary" else {})
    place = _recoded(step, recode, values, actions, ranges)
    if recode and step.kind != "number":
        actions[actions == COPIED] = NOT_MAPPED
    if recode is _YES_NO and np.isfinite(values.numbers[actions == NOT_MAPPED]).sum() > MAX_STRAY:
        step.refuse(
            "its kind is binary, but it holds many numbers other than 0 and 1, which would be "
            "lost. Set kind to number, or give a recode such as '0=0; >0=1'."
        )

    new_texts = np.array([new or "0" for new in recode.values()], dtype=object)
    new_numbers = parse_numbers(pa.array(new_texts, pa.string()))
    is_kept, is_number = actions == COPIED, np.isfinite(values.numbers)
    has_words = not (np.isfinite(new_numbers).all() and is_number[is_kept].all())
    if step.kind == "number" and not np.isfinite(new_numbers).all():
        raise step.error(
            f"a number cannot be recoded to {listing(new_texts[~np.isfinite(new_numbers)])}. "
            "Set kind to category."
        )
    if step.kind != "number" and (has_words or is_long or _must_stay_text(values, step.kind)):
        words = np.concatenate([new_texts, values.spelled])
        inputs = np.where(is_kept, len(recode) + np.arange(len(actions)), np.nan)
        return Plan(
            step, values, actions, inputs, np.where(place >= 0, place, np.nan), words, ranges
        )
    actions[is_kept & ~is_number] = NOT_MAPPED
    inputs = np.where(actions == COPIED, values.numbers, np.nan)
    fixed = np.append(new_numbers, np.nan)[place]
    if step.line != (1.0, 0.0):
        actions[actions == COPIED] = CONVERTED
    actions[(actions == RECODED) & (fixed == values.numbers)] = COPIED
    return Plan(step, values, actions, inputs, fixed, None, ranges)


def _recoded(
    step: Step, recode: dict[str, str], values: Distinct, actions: Any, ranges: Any
) -> NDArray[np.intp]:
    """The entry of the recode that sets each value, or −1. It fills in `actions` and `ranges`."""
    place, is_used = np.full(len(actions), -1), False
    # A single value is an exception to a range that covers it.
    entries = sorted(enumerate(recode.items()), key=lambda entry: _is_range(entry[1][0], values))
    for number, (old, new) in entries:
        is_range = _is_range(old, values)
        is_old = is_listed(step, old, values) if is_range or not new else values.equal_to(old)
        if is_range and step.is_version_1 and step.kind == "number" and new:
            if is_old.any():
                warn(
                    f"In a sheet of version 1, {old!r} in the recode of {step.target!r} is text, "
                    "and changes no number. For a range, put pybridge-mapping 2 under 'format'."
                )
            continue
        if is_range and (both := {r for r in ranges[is_old] if recode.get(r, new) != new}):
            raise step.error(
                f"the ranges {listing([min(both), old])} overlap. Write them like '[18, 40)' and "
                "'[40, 65)'."
            )
        # A limit of plausibility has done its work even if no value is beyond it.
        is_used |= bool(is_old.any()) or (is_range and not new)
        is_old &= actions == COPIED
        actions[is_old], place[is_old] = (RECODED, number) if new else (SET_TO_MISSING, -1)
        ranges[is_old] = old * is_range
    if step.recode and len(actions) and not is_used:
        step.refuse(
            f"the recode does nothing, because no row has {listing(step.recode)}. Write the values "
            "as the data do, or clear the recode."
        )
    return place


def _is_range(code: str, values: Distinct) -> bool:
    """Text that the column holds, such as a laboratory's "<5", stands for itself."""
    return read_range(code) is not None and not values.equal_to(code).any()


def is_listed(step: Step, code: str, values: Distinct) -> Mask:
    """Which values a code or a range stands for."""
    found = values.equal_to(code)
    if parse_number(code) is not None or found.any():
        return found
    if span := read_range(code):
        return span.covers(values.numbers)
    # A code like "-9 999" would match nothing, and leave the codes as values.
    numbers = [float(number) for number in _NUMBER.findall(code)]
    is_list = len(numbers) > 1 and np.isin(np.abs(values.numbers), numbers).any()
    if is_list or (numbers and values.texts is None and not fields_of(code)):
        raise step.error(
            f"the missing code {code!r} is not one value or range. List each code, as in "
            "'-9; 999' or '<0; 997-999'."
        )
    return found


def _must_stay_text(values: Distinct, kind: str) -> bool:
    """Identifiers, dates and free text are copied as written, and so are codes such as 007."""
    if values.texts is None or kind not in ("identifier", "date", "text", ""):
        return False
    return bool(kind) or any(len(t) > 1 and t[0] == "0" and t.isdigit() for t in values.spelled)


def _recode_columns(columns: list[dict[str, Any]]) -> dict[str, Floats]:
    done = []
    for column in columns:
        converted = column["inputs"] * column["slope"] + column["offset"]
        new = np.where(np.isnan(column["fixed"]), converted, column["fixed"])
        done.append(np.append(new, np.nan)[column["codes"]])
    return {"values": np.concatenate(done)}


RECODE = Twin(_recode_columns, "harmonize_columns")
