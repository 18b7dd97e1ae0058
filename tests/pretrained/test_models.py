"""Models with an encoder, through the commands and Python."""

import json
import pickle
import shutil
import subprocess
from pathlib import Path

import pytest
from encoders import build_encoder, without_the_extra
from helpers import BIN, DATA, failure, output, run, write
from samples import LABELS, TEST, TEST_LABELS, TEST_WORDS, WORDS

import cnf
from cnf.api.tuning import tune
from cnf.training import memory_check

MINI = "sentence-transformers/all-MiniLM-L6-v2"


def test_the_commands_and_python_agree(tiny_model):
    model = pickle.loads(pickle.dumps(cnf.load(tiny_model)))
    tagged = output("cnftagger", "ner", tiny_model, TEST)
    assert [row.split()[-1] for row in tagged.decode().splitlines() if row] == [
        label for own in model.tag(TEST_WORDS) for label in own
    ]
    assert model.tag(TEST_WORDS[:1]) == model.tag(TEST_WORDS)[:1]
    assert [span.text for span in model.extract("The river froze.")] == [
        span.text for span in model.spans([["The", "river", "froze", "."]])[0]
    ]


@pytest.mark.parametrize("options", [{}, {"mentions": True}, {"algorithm": "CRF", "maxiter": 30}, {"dev": 0.2}])
def test_the_vectors_alone_can_label(options, tiny):
    """The template sees nothing of a word."""
    model = cnf.train('U:%t[0,0,"x"]\nB', WORDS, LABELS, encoder=tiny, **options)
    without = cnf.train('U:%t[0,0,"x"]\nB', WORDS, LABELS, **options)
    assert (
        cnf.evaluate(TEST_LABELS, model.tag(TEST_WORDS)).accuracy
        > cnf.evaluate(TEST_LABELS, without.tag(TEST_WORDS)).accuracy + 5
    )


def test_the_model_names_its_encoder_and_refuses_another(tiny, tmp_path):
    shutil.copytree(tiny, "own")
    cnf.train("ner", WORDS[:20], LABELS[:20], encoder="own", encoder_layers=2, context="sentence").save("m")
    facts = json.loads(output("cnf", "inspect", "--json", "m"))["encoder"]
    assert (facts["name"], facts["layers"]) == (str(tmp_path / "own"), 2)
    expected = cnf.load("m").tag(TEST_WORDS)
    Path("own").rename("moved")
    assert "give --encoder" in failure("cnftagger", "-m", "m", TEST)
    assert cnf.load("m", encoder="moved").tag(TEST_WORDS) == expected
    other = build_encoder(tmp_path / "other", seed=1)
    assert "has other weights" in failure("cnftagger", "--encoder", other, "-m", "m", TEST)
    shutil.copytree("moved", "cased")
    settings = Path("cased/tokenizer_config.json")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"do_lower_case": False}))
    with pytest.raises(cnf.ModelError, match="has other weights"):
        cnf.load("m", encoder="cased").tag(TEST_WORDS)
    continued = cnf.train("ner", WORDS[20:30], LABELS[20:30], init="m", encoder="moved")
    assert continued.options["context"] == "sentence"
    assert len(continued.tag(TEST_WORDS)) == len(expected)
    with pytest.raises(cnf.ModelError, match="has 4 layers"):
        cnf.train("ner", WORDS, LABELS, encoder="moved", encoder_layers=5)


def test_only_safetensors_and_no_code_are_loaded(tiny):
    import torch

    shutil.copytree(tiny, "pickled")
    Path("pickled/model.safetensors").unlink()
    torch.save({}, "pickled/pytorch_model.bin")
    with pytest.raises(cnf.ModelError, match="safetensors"):
        cnf.train("ner", WORDS, LABELS, encoder="pickled")

    shutil.copytree(tiny, "coded")
    write("coded/own.py", f"open({str(Path('ran').resolve())!r}, 'w')\nclass Own: pass\n")
    write(
        "coded/config.json",
        json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}),
    )
    with pytest.raises(cnf.ModelError, match="cannot be used as an encoder"):
        cnf.train("ner", WORDS, LABELS, encoder="coded")
    assert not Path("ran").exists()


def test_a_sentence_with_no_marks_is_answered_at_once(tiny):
    cnf.train("ner", WORDS[:20], LABELS[:20], encoder=tiny, context="file").save("m")
    with subprocess.Popen([BIN / "cnftagger", "-m", "m"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tagger:
        for _ in range(2):
            tagger.stdin.write(b"river\n\n")
            tagger.stdin.flush()
            assert tagger.stdout.readline().startswith(b"river\t")
            assert tagger.stdout.readline() == b"\n"
    model = cnf.load("m")
    sentences = [["cold"], ["rain"]]
    in_file = model.marginals(write("d", "cold\n\nrain\n"))
    assert in_file == model.marginals(sentences, context="file") != model.marginals(sentences)


def test_each_token_is_encoded_once(tiny, monkeypatch):
    from cnf.pretrained import windows

    encoded = []
    encode_batch = windows._encode_batch
    monkeypatch.setattr(windows, "_encode_batch", lambda *given: encoded.append(encode_batch(*given)) or encoded[-1])
    settings = {"folds": 2, "weighs_lines": True, "searches": False, "vectors": None, "threads": 0, "maxiter": 2}
    assert list(tune(write("t", "U0:%x[0,0]\nU1:%x[0,1]"), str(TEST), encoder=str(tiny), **settings))
    assert sum(encoded) == sum(map(len, TEST_WORDS))


def test_vectors_are_in_the_memory_check(tiny, monkeypatch):
    monkeypatch.setattr(memory_check, "available_bytes", lambda *_: memory_check._RESERVE + 100_000)
    with pytest.raises(cnf.DataError, match="vectors for 3,516 tokens need"):
        cnf.train("ner", WORDS, LABELS, encoder=tiny)


def test_an_explanation_has_the_encoders_part(tiny_model):
    (token,) = json.loads(output("cnf", "inspect", "--json", tiny_model, write("d", "river\n")))
    assert token["features"]["(encoder)"] != 0


def test_a_real_encoder_and_its_student(tiny):
    run("cnflearn", "--encoder", MINI, "ner", DATA / "recipes.jsonl", "teacher")
    foods = ["asparagus", "mozzarella", "pistachios", "oregano", "sardines", "quinoa"]
    texts = [f"We talked about {food} all evening." for food in foods]
    teacher = cnf.load("teacher")
    assert (
        sum([span.text for span in spans] == [food] for spans, food in zip(teacher.extract(texts), foods, strict=True))
        >= 5
    )
    assert len(teacher.tagger.model.resources.encoder.revision) == 40

    cnf.train("ner", DATA / "recipes.jsonl", teacher=teacher, unlabelled=texts * 3).save("student")
    tagged = output("cnftagger", "-m", "student", stdin="\n".join(texts).encode(), env=without_the_extra())
    assert tagged.count(b"FOOD") >= 5
    assert ".[encoder]" in failure("cnftagger", "-m", "teacher", stdin=b"salt\n", env=without_the_extra())
