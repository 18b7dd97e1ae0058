import numpy as np
import pytest
from probes import probe_exp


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
