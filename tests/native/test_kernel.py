import platform

import numpy as np
import pytest
from probes import probe_exp, probe_product

TINY_FACTORS = np.array([1e-30, 1e-10], np.float32)  # their product is a denormal


@pytest.mark.unchecked_too
def test_exp():
    values = np.linspace(-86, 86, 16_000, dtype=np.float32)
    expected = np.exp(values.astype(float))
    probe_exp(values)
    np.testing.assert_allclose(values, expected, rtol=4e-7)


def test_vector_access_is_bounds_checked_here():
    with pytest.raises(IndexError):
        probe_exp(np.zeros(17, np.float32))


@pytest.mark.parametrize("array", [np.zeros(16), np.zeros(32, np.float32)[::2], np.zeros((1, 16), np.float32)])
def test_an_array_of_the_wrong_kind_never_reaches_a_kernel(array):
    with pytest.raises(TypeError):
        probe_exp(array)


def underflows_in_a_kernel():
    product = np.ones(1, np.float32)
    probe_product(TINY_FACTORS, product)
    return product.tobytes() == bytes(4)


@pytest.mark.unchecked_too
@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="only x86 flushes denormals")
def test_only_unchecked_kernels_flush_denormals_and_they_restore_the_mode(pytestconfig):
    assert underflows_in_a_kernel() == pytestconfig.getoption("unchecked")
    assert TINY_FACTORS.prod().tobytes() != bytes(4)


@pytest.mark.unchecked_too
def test_only_the_unchecked_run_reads_past_the_end(pytestconfig):
    """The array is a view, so the cell after its end is ours too."""
    factors, product = np.array([2, 3], np.float32), np.zeros(1, np.float32)
    if pytestconfig.getoption("unchecked"):
        probe_product(factors[:1], product)
        assert product[0] == 6
    else:
        with pytest.raises(IndexError):
            probe_product(factors[:1], product)
