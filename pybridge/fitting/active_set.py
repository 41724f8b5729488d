"""The minimum of a penalised quadratic, by an active set.

Solve with the signs held, stop at the first term that reaches 0 and drop it, or else add the most
wanted term. Unsigned indices spare the short loops the handling of negative ones.
"""

import math

from pybridge.core.types import Floats, Integers
from pybridge.fitting.compiling import int64, kernel, uint64

# This share of the information is added to its diagonal, so that collinear terms have a step.
DAMPING = 1e-10
# A term enters only if its score exceeds l1 by this share of it, so a duplicate never does.
NOISE = 1e-9


@kernel
def minimise(
    node: Floats,
    matrices: Floats,
    orders: Integers,
    counts: Integers,
    space: Floats,
    lengths: Floats,
    deviances: Floats,
    stride: float,
    tolerance: float,
) -> tuple[float, float]:
    """Move each fit's coefficients, scores and deviance to its minimum. A step is no longer than
    1 plus `stride` times the coefficients, which separation and outliers can make very large.

    `node` has l1, l2, the coefficients, the scores and their signs, each by fit and term. `space`
    has six rows, as long as the members. The other arrays have an entry for each fit:

    matrices  the information on its members, and the Cholesky factor of the active part
    orders    its members, and the places among them of the active ones
    counts    how many are active (−1 if not known), and how many the factor covers
    lengths   of its last step: −1 before the first, and 0 once it has converged

    Returns the longest step, and the greatest ratio of a step to the one before it, of the fits
    that go on. That ratio is infinite if a term is wanted that is not a member.
    """
    longest = slowest = 0.0
    size = uint64(orders.shape[2])
    l1, l2, coef, score, sign, step = space[0], space[1], space[2], space[3], space[4], space[5]
    for f in range(len(lengths)):
        if lengths[f] == 0:
            continue
        matrix, factor, active = matrices[f, 0], matrices[f, 1], orders[f, 1]
        count, done, largest, changes = counts[f, 0], counts[f, 1], 1.0, 0
        pull = 0.0
        is_new = count < 0
        count += is_new
        for a in range(size):
            j = orders[f, 0, a]
            for kind in range(5):
                space[kind, a] = node[kind, f, j]
            largest = matrix[a, a] if matrix[a, a] > largest else largest
            if is_new and (sign[a] != 0 or l1[a] == 0):
                active[count] = a
                count += 1
        for a in range(size):
            change = coef[a]
            if change != 0 and change * sign[a] <= 0 and l1[a] > 0:
                coef[a] = 0.0
                for i in range(size):
                    score[i] += change * matrix[a, i]
        while changes < 10 * len(matrix):
            end = uint64(count)
            # The factor has Lᵀ in its upper triangle, with reciprocals on the diagonal.
            for j in range(end if done < count else uint64(0)):
                first = j if j > uint64(done) else uint64(done)
                row = active[j]
                for i in range(first, end):
                    factor[j, i] = matrix[row, active[i]]
                whole = j - j % uint64(4)
                for k in range(uint64(0), whole, uint64(4)):
                    m, n, o = k + uint64(1), k + uint64(2), k + uint64(3)
                    p, q, r, s = factor[k, j], factor[m, j], factor[n, j], factor[o, j]
                    for i in range(first, end):
                        change = p * factor[k, i] + q * factor[m, i] + r * factor[n, i]
                        factor[j, i] -= change + s * factor[o, i]
                for k in range(whole, j):
                    change = factor[k, j]
                    for i in range(first, end):
                        factor[j, i] -= change * factor[k, i]
                pivot = factor[j, j]
                scale = (pivot + l2[row] + DAMPING * largest) ** -0.5 if first == j else pivot
                for i in range(first, end):
                    factor[j, i] *= scale
                factor[j, j] = scale
            for a in range(end):
                j = active[a]
                step[a] = score[j] - l2[j] * coef[j] - l1[j] * sign[j]
                pull += abs(step[a])
            for j in range(end):
                change = step[j] = step[j] * factor[j, j]
                for i in range(j + uint64(1), end):
                    step[i] -= change * factor[j, i]
            done, share = count, 1.0
            for back in range(end):
                a = end - back - uint64(1)
                change = step[a]
                for i in range(a + uint64(1), end):
                    change -= step[i] * factor[a, i]
                change = step[a] = change * factor[a, a]
                j = active[a]
                if (coef[j] + share * change) * sign[j] < 0:
                    share, done = -coef[j] / change, int64(a)
            for a in range(end):
                j, change = active[a], share * step[a]
                coef[j] += change
                for i in range(size):
                    score[i] -= change * matrix[j, i]
            if done < count:
                coef[active[done]] = sign[active[done]] = 0.0
                count -= 1
                for b in range(done, count):
                    active[b] = active[b + 1]
            else:
                most = slack = NOISE * largest
                for b in range(len(matrix)):
                    if sign[b] == 0 and l1[b] > 0 and abs(score[b]) - l1[b] > most + slack:
                        active[count], most = b, abs(score[b]) - l1[b]
                if most == slack:
                    break
                sign[active[count]] = 1.0 if score[active[count]] > 0 else -1.0
                count += 1
            changes += 1
        counts[f, 0], counts[f, 1], length, norm = count, done, 1e-300, 0.0
        for a in range(size):
            change = node[2, f, orders[f, 0, a]]
            step[a] = coef[a] - change
            norm += change * change
            length += step[a] * step[a]
        length, limit = length**0.5, 1.0 + stride * norm**0.5
        share = 1.0 - limit / length if length > limit else 0.0
        for a in range(size):
            j = orders[f, 0, a]
            deviances[f] -= (node[3, f, j] + score[a]) * step[a]
            node[2, f, j], node[3, f, j] = coef[a] - share * step[a], score[a]
            node[4, f, j] = sign[a]
        rate = length / lengths[f] if lengths[f] > 0 and changes == 0 else -1.0
        # What is left after a step is about its length times the rate at which steps shrink.
        is_done = length < tolerance or (length < 1e-7 and 0 < length * rate < 0.3 * tolerance)
        # Where the minimum is flat, steps stay long though there is nothing left to gain.
        is_done |= pull < (1e-10 if rate > 0.5 else 1e-13) * largest and tolerance > 0
        for b in range(node.shape[2] if len(matrix) < node.shape[2] else 0):
            if node[4, f, b] == 0 and 0 < node[0, f, b] < abs(node[3, f, b]) - 2 * NOISE * largest:
                is_done, rate = False, math.inf
        lengths[f] = 0.0 if is_done else length
        if not is_done:
            longest = longest if length <= longest else length
            slowest = rate if rate > slowest else slowest
    return longest, slowest
