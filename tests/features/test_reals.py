import numpy as np
import pytest
from helpers import dataset, failure, write
from tasks import accuracy, generated


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (-1e12, 0), (1, 1e9)])
def test_real_columns_of_any_scale(scale, shift):
    sentences = generated(lambda rng: ((a := rng.gauss(0, 1)) * scale + shift, b := rng.gauss(0, 1), 7, a > b))
    sentences[0][0] = (1e30, 0, 7, True)
    assert accuracy("U:%r[0,0:2]", sentences, "-f", 10_000) > 97


def test_real_numbers_are_read_exactly():
    texts = ["0", "-1.5", "+.25", "3.", "1e3", "2.5E-7", "-0.000001234567890123456789012", "12345678901234567890123"]
    scales = dataset(f"U:%r[0,0:{len(texts) - 1}]", [[(*texts, "X")]])[0].real_scales
    np.testing.assert_allclose(scales[0], list(map(float, texts)), rtol=1e-14)


@pytest.mark.parametrize("text", ["abc", "nan", "inf", "1e999", "1,5", "-", ".", "1e", "1e+", "1.2.3"])
def test_a_bad_real_names_its_line(text):
    message = failure("cnflearn", write("t", "U:%r[0,0:1]"), write("d", f"1 2 X\n\n3 {text} X\n"), "m")
    assert f"d:3: column 1 holds '{text}'" in message


@pytest.mark.parametrize(
    ("draw", "threshold"),
    [
        (lambda rng: -9999 if rng.random() < 0.05 else rng.random(), 0.5),
        (lambda rng: int(rng.paretovariate(0.7)), 2),
        (lambda rng: rng.lognormvariate(0, 4), 1),
        (lambda rng: 1e-6 * (rng.random() < 0.1), 0),
    ],
    ids=["missing", "counts", "log-normal", "sparse"],
)
def test_awkward_real_columns(draw, threshold):
    assert accuracy("U:%r[0,0]\nB", generated(lambda rng: (value := draw(rng), value > threshold))) > 95
