"""What CRF++ printed, and how to compare with it."""

import re

import numpy as np

MODELS = {
    "plain-c4": (["-c", 4], 38.12846),
    "plain-f2": (["-f", 2], 108.68695),
    "plain-l1": (["-a", "CRF-L1"], 152.61913),
    "rich-c4": (["-c4"], 31.67805),
    "rich-f2": (["--freq=2"], 87.76691),
}
PROBABILITY = re.compile(rb"[01]\.\d{6}")


def assert_same_output(found, expected, tolerance=2e-5):
    assert PROBABILITY.sub(b"", found) == PROBABILITY.sub(b"", expected)
    np.testing.assert_allclose(
        *(list(map(float, PROBABILITY.findall(text))) for text in (found, expected)), atol=tolerance
    )
