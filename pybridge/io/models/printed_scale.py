"""Whether a column holds log odds or odds ratios, from the other numbers in the table."""

from collections.abc import Callable, Sequence
from statistics import NormalDist, median

from pybridge.core.errors import InputError, warn
from pybridge.io.models.printed_cells import Number
from pybridge.io.models.printed_estimates import Printed, Range, asymmetry

LOG_ODDS, ODDS_RATIO, POINTS = "log odds", "odds ratio", "points"
LOG_HAZARD, HAZARD_RATIO = "log hazard", "hazard ratio"
Misfit = Callable[[Printed, bool, float], float]
# A scale is proved if the other one misses by at least this much, and it misses by far less.
MIN_MISFIT = 0.03
MAX_MISFIT_RATIO = 0.2
_WAY_OUT = "Put '#scale=log-odds' or '#scale=odds-ratio' after the file's name."


def proved_scale(slopes: Sequence[Printed], confidence: float) -> str | None:
    """The scale that the signs, a column of odds ratios, the tests or the intervals show."""
    rows = [row for row in slopes if row.estimate]
    if any(row.estimate.value <= 0 or row.lower.value < 0 or row.ratio for row in rows):
        return LOG_ODDS
    if any(row.z.value < 0 for row in rows):  # Only a ratio is positive when its log is negative.
        return ODDS_RATIO
    limited = [row for row in rows if row.has_interval]
    if limited and all(row.estimate.value < row.lower.value for row in limited):
        return LOG_ODDS  # The intervals are those of the odds ratios.
    if scale := _best_fit(rows, confidence, (_z_misfit, _interval_misfit, _p_misfit)):
        # The profile interval of one large coefficient can be symmetric on the log scale too.
        is_lone = len(rows) == 1 and not (rows[0].se or rows[0].z) and rows[0].estimate.value > 2.5
        return None if is_lone and scale == ODDS_RATIO else scale
    # As log odds, 1.04 (1.02 to 1.06) would have a z of 100.
    is_sharp = any(
        0.9 < row.lower.value < row.upper.value < min(1.1, row.lower.value + 0.08)
        for row in limited
    )
    return ODDS_RATIO if is_sharp and gather_at_one([r.estimate.value for r in rows]) else None


def lean_to_ratios(slopes: Sequence[Printed]) -> bool:
    """Whether the intervals, as printed, are more symmetric on the log scale. Rounding could have
    made them so, which is why this proves nothing."""
    limits = [
        [Number(number.value) for number in (row.estimate, row.lower, row.upper)]
        for row in slopes
        if row.has_interval and row.estimate.value > 0.3 and row.lower.value > 0
    ]
    as_log, as_ratio = (
        sum(asymmetry(b, lower, upper, is_ratio) for b, lower, upper in limits)
        for is_ratio in (False, True)
    )
    return as_log > MIN_MISFIT and as_ratio < as_log / 2


def tests_show_logs(slopes: Sequence[Printed], confidence: float) -> bool:
    rows = [row for row in slopes if row.estimate and row.estimate.value > 0]
    return _best_fit(rows, confidence, (_z_misfit,)) == LOG_ODDS


def _best_fit(rows: Sequence[Printed], confidence: float, misfits: Sequence[Misfit]) -> str | None:
    for misfit in misfits:
        as_log, as_ratio = (
            sum(misfit(row, is_ratio, confidence) for row in rows) for is_ratio in (False, True)
        )
        worse = max(as_log, as_ratio)
        if worse > MIN_MISFIT and min(as_log, as_ratio) < MAX_MISFIT_RATIO * worse:
            return ODDS_RATIO if as_ratio < as_log else LOG_ODDS
    return None


def _misfit(row: Printed, z: Range, is_ratio: bool, confidence: float) -> float:
    errors = [row.se.ends, *([row.ratio_se()] if is_ratio else [])] if row.se else []
    if not errors and row.has_interval:
        errors = [row.interval_se(is_ratio, confidence)]
    return min((row.test_misfit(z, is_ratio, se) for se in errors), default=0.0)


def _z_misfit(row: Printed, is_ratio: bool, confidence: float) -> float:
    return _misfit(row, row.z.ends, is_ratio, confidence) if row.z else 0.0


def _p_misfit(row: Printed, is_ratio: bool, confidence: float) -> float:
    if not 0 < row.p.value <= 1:
        return 0.0
    high, low = (-NormalDist().inv_cdf(min(max(p, 1e-300), 1) / 2) for p in row.p.ends)
    # The p value may be that of a likelihood-ratio or t test, which is near Wald's but not equal.
    return _misfit(row, (0.8 * low, 1.25 * high), is_ratio, confidence)


def _interval_misfit(row: Printed, is_ratio: bool, confidence: float) -> float:
    if not row.has_interval:
        return 0.0
    misfit = asymmetry(row.estimate, row.lower, row.upper, is_ratio)
    if row.se:  # Log odds have an interval as wide as their standard error implies.
        low, high = row.interval_se(is_ratio, confidence)
        errors = [row.se.ends, *([row.ratio_se()] if is_ratio else [])]
        gaps = (
            max(1 - 1.25 * b / low if low > 0 else 0, 1 - 1.25 * high / a if a > 0 else 0)
            for a, b in errors
        )
        misfit += max(min(gaps), 0.0)
    return misfit


def gather_at_one(slopes: Sequence[float]) -> bool:
    """Whether numbers look like odds ratios: those per unit of a measurement lie close to 1."""
    is_near = any(0.9 < b < 1.1 and b != 1 for b in slopes)
    return len(slopes) > 1 and is_near and min(slopes) > 0.3 and median(slopes) > 0.95


def could_be_ratios(slopes: Sequence[float]) -> bool:
    """Whether the numbers beside a negative intercept could be odds ratios, which seldom protect
    tenfold. A paper may print its intercept beside those. A program that writes every digit does
    not: it would have turned the intercept into odds too."""
    slopes = [b for b in slopes if b != 1]
    if not slopes or any(round(b, 4) != b for b in slopes):
        return False
    return min(slopes) > 0.1 and (median(slopes) > 0.5 or max(slopes) > 1)


def look_like_ratios(slopes: Sequence[float]) -> bool:
    """Whether the numbers beside a negative intercept are more like odds ratios than log odds."""
    if gather_at_one(slopes):
        return True
    if not could_be_ratios(slopes) or all(b.is_integer() for b in slopes):
        return False
    usual = 0.95 if len(slopes) == 1 else 1.0 if min(slopes) > 0.3 else 1.5
    return median(slopes) > usual


def can_only_be_log_odds(slopes: Sequence[float], intercept: float | None, is_named: bool) -> bool:
    """Whether positive numbers that nothing tests, with no negative intercept beside them, are log
    odds beyond reasonable doubt. With `is_named`, their header calls them coefficients."""
    if all(b.is_integer() for b in slopes):
        return is_named or not slopes
    # Odds ratios are seldom all protective, and seldom protect tenfold.
    signs = (max(slopes) < 0.9 and intercept is None, min(slopes) < 0.1)
    return any(signs) if is_named else all(signs)


def unknown_scale(what: str) -> InputError:
    return InputError(
        f"{what} could be log odds or odds ratios, and no test or interval shows which. {_WAY_OUT}"
    )


def warn_of_scale(what: str) -> None:
    warn(
        f"{what} were read as log odds, as the intercept is. But all are positive, so they could "
        f"be odds ratios, and no test or interval shows which. Check the source. {_WAY_OUT}"
    )


def contradicted(header: str, found: str) -> InputError:
    return InputError(
        f"The tests or intervals show that the column {header!r} holds {found}, against what the "
        "table says. Correct it, or put '#scale=log-odds' or '#scale=odds-ratio' after its name."
    )
