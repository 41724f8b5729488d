"""The unit, recode and missing codes to propose for a variable. "?" marks what cannot be told."""

from dataclasses import dataclass, field

from pybridge.harmonization.codings import UNKNOWN, kind_of, recode_for
from pybridge.harmonization.profiles import Variable
from pybridge.harmonization.rules import readings
from pybridge.harmonization.targets import Target
from pybridge.harmonization.units import conversion, find_unit, median_ranges


@dataclass
class Proposal:
    unit: str = ""
    recode: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)


def propose(variable: Variable, target: Target) -> Proposal:
    proposal, kind = Proposal(), kind_of(target)
    if kind != "identifier":
        proposal.missing += variable.missing_codes
    if kind == "number":
        _propose_unit(proposal, variable, target)
        concept = target.concept
        if variable.has_zero and concept.spread and concept.unit != "days":
            proposal.missing.append("0")
    elif kind == "binary" or target.concept.levels:
        _propose_recode(proposal, variable, target)
    elif kind == "category" and all(label for _, label in variable.levels):
        proposal.recode = dict(variable.levels)
    if proposal.recode and len(variable.levels) < variable.n_values:
        proposal.checks.append("add the rare values that are not shown")
    return proposal


def _propose_unit(proposal: Proposal, variable: Variable, target: Target) -> None:
    name, label = readings(variable)
    stated, concept, median = label.unit or name.unit, target.concept, variable.median
    if not target.unit:
        proposal.unit = stated
        return
    fitting = _units_that_fit(median, target, typical=False)
    if stated and conversion(stated, target.unit, concept):
        slope, offset = conversion(stated, concept.unit, concept) or (1.0, 0.0)
        low, high = concept.median or (median, median)
        if median * slope + offset < low / 1.5 or median * slope + offset > high * 1.5:
            proposal.unit = UNKNOWN
            proposal.checks.append(
                f"it is said to be in {stated}, but the median does not fit that"
            )
        else:
            proposal.unit = stated
        return
    if len(fitting) > 1:
        typical = [
            unit for unit in _units_that_fit(median, target, typical=True) if unit in fitting
        ]
        # Units of one size, such as mmol/L and mEq/L for sodium, are no choice to make.
        is_same = all(conversion(unit, fitting[0], concept) == (1.0, 0.0) for unit in fitting)
        fitting = fitting[:1] if is_same else typical or fitting
    if len(fitting) == 1:
        proposal.unit = fitting[0]
        proposal.checks.append("the unit is a guess from the median")
    else:
        proposal.unit = UNKNOWN
        proposal.checks.append(f"give the unit ({' or '.join(fitting) or 'none is stated'})")


def _units_that_fit(median: float, target: Target, typical: bool) -> list[str]:
    ranges = median_ranges(target.concept, typical)
    return [
        unit for unit, (low, high) in ranges.items() if low <= median <= high and find_unit(unit)
    ]


def _propose_recode(proposal: Proposal, variable: Variable, target: Target) -> None:
    recode, is_assumed = recode_for(variable, target)
    proposal.recode = recode or {UNKNOWN: UNKNOWN}
    if UNKNOWN in proposal.recode.values():
        allowed = ("1", "0") if kind_of(target) == "binary" else target.concept.levels
        proposal.checks.append(f"replace each ? by {' or '.join(allowed)}")
    if is_assumed and set(recode.values()) != {UNKNOWN}:
        proposal.checks.append("1 is taken to mean yes")
