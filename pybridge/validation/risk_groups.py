"""The grouped points of a calibration plot."""

import numpy as np

from pybridge.core.types import Floats
from pybridge.stats.censoring import FollowUp
from pybridge.stats.estimates import normal_quantile
from pybridge.validation.performance import Performance

MIN_GROUP_SIZE = 20


def risk_groups(one: Performance, most: int = 10) -> Floats:
    """The mean risk, the observed risk and its limits, in up to `most` groups by risk.

    Equal risks stay together, and no group has under half the usual size, so none is a small cell.
    The limits are Wilson's, for the number of independent yes/no outcomes that would be as precise
    as the group's. At a horizon the outcomes are the group's own pseudo-values, and one that ends
    sooner has no point.
    """
    risks, own, sampling = one.risks, one.patients_risks, one.sampling
    count = min(most, len(own) // MIN_GROUP_SIZE) or 1
    cuts = np.unique(np.quantile(own, np.arange(1, count) / count, method="higher"))
    below, kept = np.sort(own).searchsorted(cuts), [0]
    for size in below.tolist():  # Ties can leave a group much smaller than the others.
        kept += [size] * (min(size - kept[-1], len(own) - size) >= len(own) / (2 * count))
    cuts = cuts[np.isin(below, kept[1:])]
    group = cuts.searchsorted(risks, "right")
    weights = np.ones(len(risks)) if sampling.weights is None else sampling.weights
    z, points = normal_quantile(one.settings.level), []
    for rows in (group == k for k in np.unique(group)):
        shares, y = weights[rows] / weights[rows].sum(), one.y[rows]
        if horizon := one.settings.horizon:
            cut = FollowUp(y, horizon, None if sampling.weights is None else shares * len(y))
            if not cut.is_followed.any() and cut.is_censored.any():
                continue
            y = cut.in_given_order(cut.pseudo_values)
        errors, p = shares * (y - shares @ y), np.clip(shares @ y, 0, 1)
        if sampling.patient is not None:
            errors = np.bincount(sampling.patient[rows], errors)
        has_spread = 1e-9 < p < 1 - 1e-9 and errors @ errors > 1e-18
        n = p * (1 - p) / (errors @ errors) if has_spread else 1 / (shares @ shares)
        middle, half = p + z**2 / (2 * n), z * np.sqrt(p * (1 - p) / n + (z / (2 * n)) ** 2)
        points.append(
            [shares @ risks[rows], p, *(middle + np.array([-half, half])) / (1 + z**2 / n)]
        )
    return np.reshape(points, (-1, 4))
