import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pybridge.stats.sums import remaining_sum, running_sum


@pytest.mark.parametrize("shape", [(0,), (1,), (2999,), (3008,), (70_001,), (3, 4095), (900, 15)])
def test_sums_in_blocks_are_the_cumulative_sums(shape):
    values = np.random.default_rng(0).integers(-9, 99, shape).astype(float)
    expected = np.insert(values.cumsum(axis=-1), 0, 0, axis=-1)
    assert_array_equal(running_sum(values), expected)
    assert_array_equal(remaining_sum(values), expected[..., -1:] - expected)
