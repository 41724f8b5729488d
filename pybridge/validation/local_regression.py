"""Lowess and loess of an outcome on a risk, with the defaults and approximations that R uses.

Both fit a polynomial with tricube weights at a few points, and interpolate between them (Cleveland
1979; Cleveland and Grosse 1991). Each takes rising `x`, and returns the fitted curve as a function.
"""

from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from pybridge.core.types import Floats
from pybridge.stats.sums import remaining_sum, running_sum

Smooth = Callable[[Floats], Floats]
# Lowess rounds a distance to 0 or to the radius if it is within this share of it.
_SLACK = 0.001
# The tricube weight as a polynomial in the cube of the offset: below a point, at it and above it.
_TRICUBE = np.array([[1.0, 3, 3, 1], [1, 0, 0, 0], [1, -3, 3, -1]])


def _radii(x: Floats, points: Floats, size: int) -> Floats:
    """The distance from each point to the furthest of its `size` nearest rows."""
    # Beyond each of these midpoints, the window of nearest rows moves on by one.
    first = ((x[:-size] + x[size:]) / 2).searchsorted(points)
    return np.maximum(points - x[first], x[first + size - 1] - points)


def lowess(x: Floats, y: Floats) -> Smooth:
    """Local lines on two thirds of the rows, as `lowess(x, y, iter = 0)`.

    There are no robustness iterations, which would take the rarer outcome for outliers.
    """
    distinct, width = x.compress(np.append(True, x[1:] > x[:-1])), x[-1] - x[0]
    anchors, view = [0], distinct.data
    while (last := anchors[-1]) < len(distinct) - 1:
        anchors.append(max(bisect_right(view, view[last] + 0.01 * width) - 1, last + 1))
    points = distinct[anchors]
    radii = _radii(x, points, max(int(2 * len(x) / 3 + 1e-7), 2)).clip(min=1e-300)
    # The powers of radii that are many orders apart would leave the range of floating point.
    sums, orders = np.empty((3, 2, len(points))), np.log2(radii.max() / radii) // 64
    for alike in orders == np.unique(orders)[:, None]:
        sums[..., alike] = _tricube_sums(x, y, points[alike], radii[alike])
    (_, mean), (centre, product), (square, _) = sums / sums[0, 0]
    variance = square - centre**2
    has_slope = np.sqrt(variance.clip(0)) * radii > 0.001 * width
    fits = mean - centre * (product - centre * mean) / np.where(has_slope, variance, np.inf)
    return lambda at: np.interp(at, points, fits)


def _tricube_sums(x: Floats, y: Floats, points: Floats, radii: Floats) -> Floats:
    """The weighted sums of 1 and of y (second axis) around each point (third), times the powers 0
    to 2 (first) of the offset in radii.

    The weights are polynomials, so cumulative sums of powers give these without a pass for each
    point. They run outwards from the median, which every window holds, and so lose few digits.
    """
    below = x.searchsorted(points - np.outer([1 - _SLACK, _SLACK], radii))
    above = x.searchsorted(points + np.outer([_SLACK, 1 - _SLACK], radii), "right")
    edges, middle, unit = np.vstack([below, above]), len(x) // 2, radii.max()
    cuts = np.unique(np.append(edges, middle))
    rows = slice(cuts[0], cuts[-1])
    offsets, terms = (x[rows] - x[middle]) / unit, np.array([np.ones(len(x)), y])[:, rows]
    cells = np.empty((12, 2, len(cuts) - 1))
    for power in cells:
        np.add.reduceat(terms, cuts[:-1] - cuts[0], axis=1, out=power)
        terms *= offsets
    lower, upper = np.split(cells, [cuts.searchsorted(middle)], axis=2)
    outwards = np.concatenate([-remaining_sum(lower)[..., :-1], running_sum(upper)], axis=2)
    moments = np.diff(outwards.take(cuts.searchsorted(edges), axis=2), axis=2)
    moments *= np.vander(unit / radii, 12, increasing=True).T[:, None, None]
    shift = (points - x[middle]) / radii
    for k in range(
        11
    ):  # The binomial theorem, by Pascal's triangle, moves the origin to the point.
        moments[k + 1 :] -= shift * moments[k:-1]
    return np.einsum("qkcsp,sq->kcp", moments.reshape(4, 3, 2, 3, -1), _TRICUBE)


def loess(x: Floats, y: Floats) -> Smooth | None:
    """Local parabolas on three quarters of the rows, as `loess(y ~ x)`; None if some
    neighbourhood has too few distinct values for a parabola."""
    from scipy.interpolate import CubicHermiteSpline

    if x[0] == x[-1]:
        return None
    ends = x[0] - 0.005 * (x[-1] - x[0]), x[-1] + 0.005 * (x[-1] - x[0])
    vertices = np.unique([*ends, *_cuts(x, 0, len(x) - 1, ends, int(len(x) * 0.75 * 0.2))])
    radii, fits = _radii(x, vertices, int(0.75 * len(x))), []
    for vertex, radius in zip(vertices.tolist(), radii.tolist(), strict=True):
        near = slice(*x.searchsorted([vertex - radius, vertex + radius]))
        if not radius or not (fit := _parabola((x[near] - vertex) / radius, y[near])):
            return None
        fits.append((fit[0], fit[1] / radius))
    return CubicHermiteSpline(vertices, *np.transpose(fits))


def _parabola(offsets: Floats, y: Floats) -> tuple[float, float] | None:
    """The value and slope at 0 of the tricube-weighted parabola, by orthogonal polynomials."""
    weights = 1 - np.abs(offsets) * offsets * offsets
    weights *= weights * weights
    used = offsets.compress(weights > 1e-30)
    if np.count_nonzero(used[1:] > used[:-1]) < 2:
        return None
    total = weights.sum()
    line = offsets - (centre := weights @ offsets / total)
    of_line, square = weights * line, line * line
    spread = of_line @ line
    skew = of_line @ square / spread
    square -= skew * line + spread / total
    rest = y - (mean := weights @ y / total)
    rest -= (slope := of_line @ rest / spread) * line
    of_square = weights * square
    bend = of_square @ rest / (of_square @ square)
    value = mean - slope * centre + bend * (centre * (centre + skew) - spread / total)
    return value, slope - bend * (2 * centre + skew)


def _cuts(x: Floats, first: int, last: int, ends: tuple[float, float], most: int) -> list[float]:
    """Halve the sorted rows from `first` to `last` until no cell has more than `most` of them.
    Each cut moves from the median to the nearest value that ends a run of ties."""
    if last - first < max(most, 1):
        return []
    middle = (first + last) // 2
    down = middle - int(x.searchsorted(x[middle])) + 1
    up = int(x.searchsorted(x[middle], "right")) - 1 - middle
    if min(up, down) < last - middle:
        middle += up if up <= down else -down
    if x[middle] in ends:
        return []
    cut = float(x[middle])
    below = _cuts(x, first, middle, (ends[0], cut), most)
    return [*below, cut, *_cuts(x, middle + 1, last, (cut, ends[1]), most)]
