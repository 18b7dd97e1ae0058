"""What Python programs really pass as sentences, tokens and labels."""

import math

import numpy as np
import pandas as pd
import pytest
from samples import LABELS, TEST_WORDS, WORDS

import cnf


def frames(sentences):
    return [pd.DataFrame(sentence, columns=["word", "pos"]) for sentence in sentences]


def test_a_data_frame_is_a_sentence_of_its_rows(sample_model):
    model = cnf.load(sample_model)
    expected = model.tag(TEST_WORDS)
    assert model.tag(frames(TEST_WORDS)) == expected
    assert model.tag(frames(TEST_WORDS[:1])) == expected[:1]
    assert model.tag([[row for _, row in frame.iterrows()] for frame in frames(TEST_WORDS)]) == expected
    assert cnf.train("conll2000", frames(WORDS), map(pd.Series, LABELS)).tag(TEST_WORDS) == expected
    with pytest.raises(cnf.DataError, match="list of sentences, not DataFrame"):
        model.tag(frames(TEST_WORDS)[0])


def test_the_estimator_takes_a_data_frames_rows_as_dicts():
    dicts = [frame.to_dict("records") for frame in frames(WORDS)]
    expected = cnf.CRF().fit(dicts, LABELS).predict(dicts).tolist()
    assert cnf.CRF().fit(frames(WORDS), map(pd.DataFrame, LABELS)).predict(frames(WORDS)).tolist() == expected


def test_a_line_feed_is_no_space():
    model = cnf.train("U:%x[0,0]", [[("\n", "BREAK")], [(" ", "SPACE")]] * 5)
    assert model.tag([[" ", "\n"]]) == [["SPACE", "BREAK"]]
    assert [span.text for span in model.spans([[" ", "\n"]])[0]] == [" ", "\n"]
    tokens = [{"word": "\n"}, {"word": " "}]
    assert cnf.CRF().fit([tokens] * 5, [["BREAK", "SPACE"]] * 5).predict_single(tokens) == ["BREAK", "SPACE"]
    with pytest.raises(cnf.DataError, match="a label holds a line feed"):
        cnf.train("U:%x[0,0]", [[("a", "O\n")]])


@pytest.mark.parametrize("missing", [None, math.nan, np.float32("nan"), pd.NA, pd.NaT], ids=repr)
def test_missing_values_are_refused(missing, sample_model):
    calls = [
        lambda: cnf.load(sample_model).tag([[("a", "DT"), ("b", missing)]]),
        lambda: cnf.train("U:%x[0,0]", [["a", "b"]], [["O", missing]]),
        lambda: cnf.evaluate([["O", missing]], [["O", "O"]]),
        lambda: cnf.CRF().fit([[{"a": 1}, {"b": 1}]], [["O", missing]]),
        lambda: cnf.CRF().fit([[{"a": 1}, {"b": missing}]], [["O", "X"]]),
    ]
    for call in calls:
        with pytest.raises(cnf.DataError, match="sentence 0"):
            call()


def test_columns_are_picked_from_data_frames():
    frame = pd.DataFrame({"id": [7, 7], "word": ["in", "Oslo"], "tag": ["O", "B-LOC"], "note": ["x", "x"]})
    model = cnf.train("U:%x[0,0]", [frame, frame[::-1]] * 5, columns=["word", "tag"])
    assert model.tag([frame[::-1]]) == model.tag([frame[["word"]][::-1]]) == [["B-LOC", "O"]]
    assert model.tag([frame[["note", "word"]]], columns=[1]) == model.tag([["in", "Oslo"]]) == [["O", "B-LOC"]]
    with pytest.raises(cnf.DataError, match="has no column word"):
        model.tag([frame[["id"]]])
    with pytest.raises(cnf.OptionError, match="files and DataFrames"):
        model.tag([[("7", "Oslo")]], columns=[1])
