"""Pooling cohorts by a mapping sheet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from string import digits
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge.backend import resolve_backend
from pybridge.core.errors import InputError, listing, warn
from pybridge.core.levels import level_key
from pybridge.core.method import public_method
from pybridge.core.numbers import parse_number
from pybridge.core.rows import Rows
from pybridge.core.tables import as_frame
from pybridge.core.types import Backend, Data
from pybridge.harmonization.knowledge.targets import respeller
from pybridge.harmonization.knowledge.units import conversion
from pybridge.harmonization.matching.cohorts import ONLY_SOURCE, by_source
from pybridge.harmonization.matching.profiles import Profile
from pybridge.harmonization.pooling.derivation import derive
from pybridge.harmonization.pooling.kernel import NOT_MAPPED, RECODE, Plan, plan
from pybridge.harmonization.pooling.plausibility import doubts
from pybridge.harmonization.pooling.result import Pooled
from pybridge.harmonization.pooling.sheet_reader import Step, confirmed_rows, step_of
from pybridge.harmonization.pooling.sources import Source
from pybridge.harmonization.pooling.value_labels import Labels, by_labels, shared_labels


@public_method
def harmonize(
    data: Mapping[str, Data] | Data, mapping: Data, *, backend: Backend | None = None
) -> Pooled:
    """Apply the confirmed rows of a mapping sheet, and stack the cohorts into one table.

    A value that the sheet does not cover becomes missing, with a warning. No row is dropped.
    Sources whose value labels disagree are pooled by label, or else refused.

    Parameters
    ----------
    data : mapping of str to table, or table
        The cohorts, under the names that the sheet has as sources, or a single cohort.
    mapping : table
        The mapping sheet, as `Suggestions.sheet` drafts it. It needs the columns target, variable
        and confirmed, and source if there are several cohorts. The columns unit, target_unit,
        recode, missing and kind say how values change. A variable may be an expression, such as
        ``weight / (height / 100)^2``, which is parsed and never executed.
    backend : {"python", "r"}, optional
        Where the values are derived, converted and recoded. By default, the global backend.

    Returns
    -------
    Pooled
        The pooled table as `data`, and counts of every change.

    Notes
    -----
    The sheet has these columns. `label`, `values`, `score`, `reason`, `check` and `suggested` are
    only for reading.

    - `source`, `target`, `variable`. At most one variable is confirmed for each source and target.
    - `confirmed`: `yes` (or `x`, `1`, `TRUE`) applies the row. Blank or `no` does not.
    - `unit`, `target_unit`. Write a unit that is not known as a multiple: `0.1 kg`.
    - `recode`: `1=male; 2=female`, or `drug=1` by value label. Case and outer spaces are ignored,
      and 1 is 1.0. `9=` sets 9 to missing. For a number it lists exceptions, in the target's unit:
      `<5=2.5`. Ranges work too: `<18.5=low; [18.5, 25)=normal; >=25=high`.
    - `missing`: `-9; 999; "."`, or ranges: `<0; 997-999`.
    - `kind`: `number`, `binary` (0 or 1), `category`, `identifier`, `date` or `text`.
    - `known_as`: the built-in variable, whose molar mass converts mg/dL to mmol/L. `none` says that
      an implausible median is real.
    - `format`: `pybridge-mapping 2`. A sheet of version 1 gives the results that it always gave:
      the errors of version 2 are warnings, and `<5` in a number's recode stays text.

    Double quotes keep a spreadsheet from turning `"007"` or `"MAR1"` into a number or a date, and
    protect a `;` or `=` inside a value. A range is `<5`, `>=65`, `65+`, `18-39`, `-9..-1` or
    `[18, 40)`, in the variable's own unit. A single value is an exception to a range, and ranges
    that give a value two meanings are an error. Text that the column holds, such as a laboratory's
    `<5`, is no range.

    An expression may use the terms of `Model`, and these:

    - Units: `convert(wt, "lb", "kg")`, `convert(glu, "mg/dL", "mmol/L", "glucose")`.
    - The readings that are present: `mean(sbp1, sbp2)`, `max(a, b, na.rm = TRUE)`,
      `coalesce(a, b)`.
    - Yes or no: `sbp >= 140 | treated == "yes"`, `!is.na(date_of_death)`.
    - Categories: `cut(age, c(0, 50, Inf), c("young", "old"), right = FALSE)`,
      `ifelse(packs > 0, "ever", "never")`.
    - Constants: `1`, `"Oslo"`, `I("2020")`, `date("2020-12-31")`.
    - Times: `age(born, seen)` in completed years, `days(entry, exit)` or `exit - entry`, and
      `years(entry, exit)`, which is days/365.25.
    - `egfr(creatinine, age, sex == "F", "umol/L")`, missing under 18 years. It is CKD-EPI 2021
      (Inker et al., N Engl J Med 385:1737): 142·min(c/κ, 1)^α·max(c/κ, 1)^−1.2·0.9938^age, times
      1.012 for women, with c in mg/dL. κ and α are 0.7 and −0.241 for women, and 0.9 and −0.302 for
      men.

    Dates are a file's own, or are written `2020-03-25`, `20200325`, `25/03/2020`, `03/25/2020`,
    `25.3.2020`, `25MAR2020` or `March 25, 2020`; the time of day is ignored. If no day in a column
    is above 12, write `date(born, "dmy")` or `"mdy"`. Years of two digits also need the latest
    possible year: `date(born, "dmy", 2005)`. A date that results is written `2020-03-25`.

    Examples
    --------
    >>> import pybridge as pb
    >>> sheet = {"target": ["height"], "variable": ["ht"], "confirmed": ["yes"],
    ...          "unit": ["m"], "target_unit": ["cm"]}
    >>> pb.harmonize({"oslo": {"ht": [1.5, 1.75]}}, sheet).data["height"].tolist()
    [150.0, 175.0]
    """
    frames = {name: _rows_of(name, table) for name, table in by_source(data).items()}
    steps, cautions = _steps(confirmed_rows(mapping), frames)
    sources = {
        name: Source(frame, [step for step in steps if step.source == name])
        for name, frame in frames.items()
    }
    planned: dict[tuple[str, str], Plan] = {}
    labels: dict[str, dict[Any, str]] = {}
    for stage in _stages(steps, sources):
        plans, kept = _plans(stage, sources, resolve_backend(backend))
        output = RECODE(backend, columns=[one.arguments() for one in plans])
        ends = np.cumsum([len(one.values.codes) for one in plans])
        for one, part in zip(plans, np.split(output["values"], ends[:-1]), strict=True):
            planned[one.step.source, one.step.target] = one
            sources[one.step.source].done[one.step.target] = column = one.column(part)
            if len(column) and pd.isna(column).all():
                one.step.refuse(
                    "it gives no value in any row. Correct its variable, kind, recode or missing "
                    "codes, or clear the yes."
                )
        labels |= kept
    plans = [planned[step.source, step.target] for step in steps]
    steps = [one.step for one in plans]
    columns = [sources[step.source].done[step.target] for step in steps]

    sizes = {name: len(frame) for name, frame in frames.items()}
    pooled: dict[str, Any] = {"source": pd.Index([*sizes]).repeat([*sizes.values()])}
    by_target: dict[str, dict[str, Any]] = defaultdict(dict)
    for step, column in zip(steps, columns, strict=True):
        by_target[step.target][step.source] = column
    for target, pieces in by_target.items():
        own = [step for step in steps if step.target == target]
        _check_units(own)
        pooled[target] = _stack(own[0], pieces, sizes)
        cautions += doubts(own, pieces)
    cautions += filter(None, map(_unmapped, plans))
    for caution in cautions:
        warn(caution)
    absent = [
        f"{target!r} is empty for {listing(lacking)}, where no row is confirmed."
        for target, pieces in by_target.items()
        if (lacking := [name for name in sizes if name not in pieces])
    ]
    table = pd.DataFrame(pooled, copy=False)
    if labels:
        table.attrs["value_labels"] = labels
    total = sum(sizes.values())
    return Pooled(
        provenance=output.provenance,
        rows=Rows(total, total),
        notes=tuple(absent),
        data=table,
        plans=tuple(plans),
        results=tuple(columns),
    )


def _rows_of(name: str, table: Any) -> pd.DataFrame:
    if isinstance(table, Profile):
        raise InputError(f"{name!r} is a profile, which has no rows. Give the data themselves.")
    frame = as_frame(table, f"The cohort {name!r}")
    if all(type(name) is str for name in frame.columns.tolist()):
        return frame
    return frame.set_axis(frame.columns.map(str), axis="columns")


def _stages(steps: list[Step], sources: dict[str, Source]) -> Iterator[list[Step]]:
    """The steps in batches, so that a target comes after those from which it is derived."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for step in steps:
        order.add(step.target, *sources[step.source].targets_read(step))
    try:
        order.prepare()
    except CycleError as error:
        raise InputError(
            f"In the mapping sheet, {listing(error.args[1][1:])} are derived from each other. "
            "Derive one of them from columns."
        ) from None
    while ready := order.get_ready():
        yield [step for step in steps if step.target in ready]
        order.done(*ready)


def _plans(
    steps: list[Step], sources: dict[str, Source], backend: Backend
) -> tuple[list[Plan], dict[str, dict[Any, str]]]:
    """The plan of each step, and the value labels of the targets that keep their codes."""
    plans, kept = [], {}
    for target in dict.fromkeys(step.target for step in steps):
        own, columns, derived = [], {}, {}
        labels: dict[str, Labels] = {}
        for step in (step for step in steps if step.target == target):
            name, source = step.source, sources[step.source]
            if formula := step.formula:
                parts, labels[name] = source.parts(step, formula.names), {}
                made = derive(step, formula, parts, len(source.frame), backend)
                columns[name], derived[name] = made
            else:
                columns[name], labels[name] = source.column(step.variable)
            # The missing codes of a derived variable are those of its parts: 0 may be its "no".
            own.append(replace(step, missing=()) if formula else step)
        if any(labels.values()):
            own = by_labels(own, columns, labels)
        plans += [replace(plan(s, columns[s.source]), derived=derived.get(s.source)) for s in own]
        if shared := shared_labels(own, labels):
            codes = {code: parse_number(code) for code in sorted(shared)}
            kept[target] = {c if x is None else x: shared[c] for c, x in codes.items()}
    return plans, kept


def _steps(
    rows: list[dict[str, str]], frames: dict[str, pd.DataFrame]
) -> tuple[list[Step], list[str]]:
    sources = [*frames]
    named = {row["source"] for row in rows}
    if sources == [ONLY_SOURCE] and len(named) > 1:
        raise InputError(
            f"The sheet is for {listing(sorted(named))}. Say which the table is: {{name: table}}."
        )
    steps: dict[tuple[str, str], Step] = {}
    unused: dict[str, set[str]] = defaultdict(set)
    as_source = respeller(sources)
    for row in rows:
        if not row["source"] and len(sources) > 1:
            raise InputError(
                f"The sheet's row for {row['target']!r} needs a source: {listing(sources)}."
            )
        alike = [known for known in sources if level_key(known) == level_key(row["source"])]
        found = [name] if (name := as_source(row["source"])) in sources else alike
        found = sources if not row["source"] or sources == [ONLY_SOURCE] else found
        if len(found) != 1:
            unused[row["source"]].add(row["target"])
            continue
        step = step_of(row, found[0], frames[found[0]])
        if earlier := steps.get((step.source, step.target)):
            raise InputError(
                f"Both {earlier.variable!r} and {step.variable!r} are confirmed as {step.target!r} "
                f"in {step.source!r}. Confirm one, or give the other a target name of its own."
            )
        steps[step.source, step.target] = step
    mismatch = f"The sheet confirms rows for {listing(sorted(unused))}, but the data are "
    mismatch += f"{listing(sources)}."
    unmapped = [name for name in sources if all(name != source for source, _ in steps)]
    if unused and unmapped:
        raise InputError(f"{mismatch} Rename one or the other.")
    if not steps:
        raise InputError(
            "No row of the mapping sheet is confirmed. Put yes in its column 'confirmed'."
        )
    for name, targets in unused.items():
        _check_spelling(name, targets, [*steps.values()])
    cautions = [mismatch] if unused else []
    if unmapped:
        cautions.append(f"No row is confirmed for {listing(unmapped)}, so those values are empty.")
    return [*steps.values()], cautions


def _check_spelling(name: str, targets: set[str], steps: list[Step]) -> None:
    """A sheet may serve more cohorts than are given. But a name that is nearly a given cohort's,
    on just the rows which that cohort lacks, is a slip."""
    for near in get_close_matches(name, {step.source for step in steps}, 1, 0.75):
        own = [step for step in steps if step.source == near]
        is_sibling = name.rstrip(digits) == near.rstrip(digits)
        if not is_sibling and targets.isdisjoint(step.target for step in own):
            replace(own[0], source=name, target=min(targets), variable="").refuse(
                f"there is no such cohort, so the row does nothing. Is it {near!r}?"
            )


def _check_units(steps: list[Step]) -> None:
    units = [step.target_unit or step.unit for step in steps]
    if any(conversion(unit, units[0], steps[0].concept) != (1.0, 0.0) for unit in units):
        raise InputError(
            f"{steps[0].target!r} would be pooled in the units {listing(dict.fromkeys(units))}. "
            "Give all its rows one target_unit."
        )


def _stack(step: Step, pieces: dict[str, Any], sizes: dict[str, int]) -> Any:
    texts = [name for name, piece in pieces.items() if piece.dtype == object]
    numbers = [name for name in pieces if name not in texts and not np.isnan(pieces[name]).all()]
    if texts and numbers and step.kind not in ("identifier", "text"):
        raise InputError(
            f"{step.target!r} would be text in {listing(texts)} and numbers in {listing(numbers)}. "
            "Recode them to the same values, or list the text under 'missing'."
        )
    for name in pieces.keys() - texts if texts else ():
        pieces[name] = np.array([None if x != x else level_key(x) for x in pieces[name]], object)
    blank = None if texts else np.nan
    stacked = np.concatenate([pieces.get(name, np.full(n, blank)) for name, n in sizes.items()])
    is_coded = not texts and step.kind != "number" and (np.abs(stacked) < 2**53).all()
    return stacked.astype(np.int64) if is_coded and (stacked == np.rint(stacked)).all() else stacked


def _unmapped(one: Plan) -> str:
    count, step = one.count(NOT_MAPPED), one.step
    if not count:
        return ""
    return (
        f"In {step.source!r}, {count:,} of the values of {step.variable!r} could not be mapped to "
        f"{step.target!r} and are now missing. Add them to its recode or its missing codes; "
        ".changes (--changes) lists them."
    )
