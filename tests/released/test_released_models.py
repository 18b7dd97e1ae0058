"""A model that a release saved opens, whole, and gives the answers that it gave then."""

import codecs
import itertools
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import output

import cnf
from cnf.model.container import unpack

pytestmark = pytest.mark.unchecked_too

FOLDERS = sorted(Path(__file__).parent.glob("format*/"))
CASES = [
    pytest.param(folder, case, id=f"{folder.name}/{case['model']}")
    for folder in FOLDERS
    for case in json.loads((folder / "cases.json").read_text())
]
DECIMAL = re.compile(rb"-?\d+(?:\.\d+)?e-\d+|-?\d+\.\d+")


def assert_alike(found, expected):
    """The last digits of a probability or a weight may depend on the processor."""
    if expected.startswith(codecs.BOM_UTF16):
        found, expected = found.decode("utf-16").encode(), expected.decode("utf-16").encode()
    assert DECIMAL.sub(b"", found) == DECIMAL.sub(b"", expected)
    found_numbers = [float(number) for number in DECIMAL.findall(found)]
    assert found_numbers == pytest.approx([float(number) for number in DECIMAL.findall(expected)], abs=2e-5)


def facts_of(inspection):
    """What cnf inspect --json prints, less the file's size and its lack of calibration, and what later releases add."""
    facts = json.loads(inspection)
    del facts["sizes"]["bytes"]
    assert facts.pop("calibration", None) in (None, {"factor": 1, "shift": 0})
    for item in itertools.chain.from_iterable(facts["features"].values()):
        item.pop("reads", None)
    return json.dumps(facts).encode()


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_it_prints_the_same(folder, case):
    for command, name in case["outputs"].items():
        found = output(*command.split(), cwd=folder)
        expected = (folder / name).read_bytes()
        if command.startswith("cnf inspect"):
            found, expected = facts_of(found), facts_of(expected)
        assert_alike(found, expected)


def assert_holds(new, old):
    """Every field of the old header is in the new one, unchanged."""
    if isinstance(old, dict):
        for name, field in old.items():
            assert_holds(new[name], field)
    elif isinstance(old, np.ndarray):
        assert (new.dtype, new.shape, new.tobytes()) == (old.dtype, old.shape, old.tobytes())
    else:
        assert new == old


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_saving_it_again_loses_nothing(folder, case):
    cnf.load(folder / case["model"]).save("again")
    assert cnf.load("again").labels
    old = unpack((folder / case["model"]).read_bytes())
    phrase_lists = old["resources"].pop("phrases")  # their texts become indexes, which the outputs above depend on
    new = unpack(Path("again").read_bytes())
    assert_holds(new, old)
    assert all(any(name in view for view in new["resources"]["phrases"]) for name in phrase_lists)


def unpickled(folder, name):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
class TestPickles:
    def test_a_model(self, folder):
        model, sentences, expected = unpickled(folder, "model")
        for found, spans in zip(model.spans(sentences), expected, strict=True):
            assert [span[:4] for span in found] == [span[:4] for span in spans]
            assert [span.probability for span in found] == pytest.approx([span.probability for span in spans], abs=2e-5)

    def test_an_estimator(self, folder):
        estimator, sentences, expected = unpickled(folder, "estimator")
        for found, tokens in zip(estimator.predict_marginals(sentences), expected, strict=True):
            assert found == [pytest.approx(token, abs=2e-5) for token in tokens]

    def test_a_vectorizer(self, folder):
        vectorizer, texts, expected = unpickled(folder, "vectorizer")
        np.testing.assert_allclose(vectorizer.transform(texts).toarray(), expected)
