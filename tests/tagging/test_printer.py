"""What cnftagger prints, and when."""

import re
import subprocess

import pytest
from helpers import BIN, failure, figure, output, read_sentences, run, write, write_sentences
from samples import TEST


@pytest.mark.unchecked_too
def test_both_forms_echo_the_input_and_add_a_label(sample_model):
    spaced = output("cnftagger", "conll2000", sample_model, TEST)
    assert re.sub(rb" \S+\n", b"\n", spaced) == TEST.read_bytes()
    assert output("cnftagger", "-m", sample_model, stdin=TEST.read_bytes()) == spaced.replace(b" ", b"\t")
    assert output("cnftagger", "conll2000", sample_model, TEST, "-", stdin=TEST.read_bytes()) == spaced * 2
    assert figure("FB1", spaced) > 90


def test_the_gold_column_is_optional(sample_model):
    def labels(text):
        return [row[-1] for rows in read_sentences(output("cnftagger", "-m", sample_model, stdin=text)) for row in rows]

    assert labels(re.sub(rb" \S+\n", b"\n", TEST.read_bytes())) == labels(TEST.read_bytes())


def test_a_co_process_is_answered_at_each_blank_line(sample_model):
    with subprocess.Popen([BIN / "cnftagger", "-m", sample_model], stdin=-1, stdout=-1, bufsize=0) as tagger:
        for text in [b"The DT\n\nun", b"finished NN\r\n \r\n", b"a DT\n" * 70_000 + b"\n"]:
            written = 0
            while written < len(text):
                written += tagger.stdin.write(text[written:])
            answer = b""
            while not answer.endswith(b"\n\n"):
                answer += tagger.stdout.read(1 << 20)
            assert answer.count(b"\t") == 2 * len(re.findall(rb" [A-Z]+", text))


def test_all_paths_and_too_many():
    run("cnflearn", write("t", "U:%x[0,0]\nB"), write_sentences("d", [[("a", "X"), ("b", "Y")]]), "m")
    assert output("cnftagger", "-m", "m", "-n", -1, stdin=b"a\nb\na\n").count(b"# ") == 8
    assert "over 10,000 paths" in failure("cnftagger", "-m", "m", "-n", -1, stdin=b"a\n" * 20)
