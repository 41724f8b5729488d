"""Signs that a column is in another unit than a model's, and not merely of another case mix."""

import math
import re
from collections.abc import Sequence

import numpy as np

from pybridge.core.types import Floats
from pybridge.model.cohort_checks.spread import Spread

# Cohorts are recruited by age, so its mean and SD can both double without a change of unit.
AGE = re.compile(r"(?<![a-z])age(?![a-z])", re.IGNORECASE)
MAX_AGE = 125
MIN_ROWS, MIN_ROWS_FOR_SPREAD = 10, 30
# One column that moves the log odds this much per SD leaves almost no risk between 0 and 1.
MAX_LOG_ODDS_PER_SD = 4.0
Moments = tuple[float, float]


def mix_classes(
    mean0: Floats, mean1: Floats, sd0: Floats, sd1: Floats, share: Floats | float
) -> tuple[Floats, Floats]:
    """The mean and SD, were `share` of the patients events. One class stands in for the other if
    only one was published."""
    pairs = (mean0, mean1), (mean1, mean0), (sd0, sd1), (sd1, sd0)
    mean0, mean1, sd0, sd1 = (np.where(np.isnan(own), other, own) for own, other in pairs)
    between = np.sqrt(share * (1 - share)) * (mean1 - mean0)
    within = np.hypot(np.sqrt(share) * sd1, np.sqrt(1 - share) * sd0)
    return share * mean1 + (1 - share) * mean0, np.hypot(within, between)


def is_other_unit(term: str, study: Moments, local: Moments, n: int) -> bool:
    """From the means and SDs. Case mix moves a mean by a few SDs at most, whereas a unit
    multiplies the mean and the SD alike. The study's SD may be NaN."""
    (their_mean, their_sd), (mean, sd) = study, local
    if not sd > 0 or math.isnan(their_mean):
        return False
    if sd / 2 < their_sd < 2 * sd and abs(their_mean - mean) < sd:  # As most terms are.
        return False
    # The mean of a 0/1 term is a proportion, which has no unit.
    if 0 <= their_mean <= 1 and abs(sd * sd - mean * (1 - mean)) < 2 * sd * sd / n:
        return False
    has_sd = not math.isnan(their_sd)
    gap = abs(their_mean - mean) / (math.hypot(their_sd, sd) / math.sqrt(2) if has_sd else sd)
    of_means, of_sds = _log_ratio(their_mean, mean), _log_ratio(their_sd, sd)
    # Without an SD, a ratio of means is informative only for a quantity far from zero.
    if not has_sd and abs(mean) > sd / 2:
        of_sds = of_means
    factor, alike = abs(of_means), of_sds if of_means > 0 else -of_sds
    is_alike = abs(alike - factor) < 1 or gap > 3
    is_fivefold = factor > math.log(5) and alike > math.log(5) and is_alike
    if n < MIN_ROWS_FOR_SPREAD:
        return n >= MIN_ROWS and (gap > 10 or (is_fivefold and gap > 3))
    is_twofold = factor > math.log(2) and alike > factor / 2 and gap > 2.5 and not AGE.search(term)
    # The SD of a skewed quantity may change that much with the case mix; a centred one's may not.
    is_centred = abs(mean) < sd / 2 and abs(their_mean) < their_sd / 2
    is_other_spread = is_centred and abs(of_sds) > math.log(15)
    return is_fivefold or gap > 10 or is_twofold or is_other_spread


def is_below_study(name: str, spread: Spread, least_sd: float) -> bool:
    """Whether the study's SD, which was at least `least_sd`, dwarfs the values themselves. A skewed
    quantity, or age, may be that much smaller in another case mix."""
    is_steady = spread.n >= MIN_ROWS and spread.is_measurement and 0 < spread.sd < spread.mean / 2.5
    return is_steady and least_sd > 4 * spread.mean and not AGE.search(name)


def _log_ratio(a: float, b: float) -> float:
    is_same_sign = (a > 0 and b > 0) or (a < 0 and b < 0)
    return math.log(abs(a)) - math.log(abs(b)) if is_same_sign else math.nan


def is_far_from_thresholds(name: str, spread: Spread, cuts: Sequence[float]) -> bool:
    """Whether all rows are on one side of every threshold, and further than a case mix would put
    them: by a large factor, or by many SDs of a quantity that varies little, as temperature."""
    if spread.n < MIN_ROWS or not spread.is_measurement or not spread.sd > 0 or min(cuts) <= 0:
        return False
    median = spread.quantile(0.5)
    if spread.low > max(cuts):
        nearest, typical = spread.low / max(cuts), median / max(cuts)
    elif spread.high < min(cuts) and median > 0:
        nearest, typical = min(cuts) / spread.high, min(cuts) / median
    else:
        return False
    if AGE.search(name):  # Children meet no threshold for adults.
        return median > MAX_AGE >= max(cuts)
    return (nearest > 4 and typical > 8) or (typical > 1.5 and spread.sd < 0.05 * median)


def plausible_log_odds(n: int) -> tuple[float, float]:
    """The range of the median patient's log odds. A few patients may all be extreme."""
    return (-11.5, 4.6) if n >= 2 * MIN_ROWS else (-16.0, 9.2)
