"""Computations have one BLAS thread, and leave the user's setting as it was."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pybridge.bridge.twin import Twin


def threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_a_computation_has_one_thread_even_if_it_fails():
    with threadpool_limits(2):
        assert Twin(lambda: {"threads": threads()}, "")("python").number("threads") == 1
        with pytest.raises(ZeroDivisionError):
            Twin(lambda: 1 / 0, "")("python")
        assert threads() == 2


def test_other_threads_leave_the_limit_alone():
    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        found = pool.submit(Twin(lambda: {"threads": threads()}, ""), "python").result()
    assert found.number("threads") == 2
