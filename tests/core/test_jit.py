from pybridge.core.jit import cached_jit


def test_a_function_compiles_even_where_it_cannot_be_cached():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # With no file, numba finds no folder either.
    assert cached_jit()(namespace["double"])(21) == 42
