import re

import pytest
from helpers import failure, output, run, write


def test_a_model_of_other_bytes_takes_no_encoding():
    run("cnflearn", write("t", "U:%x[0,0]"), write("d", "東京 X\n".encode("gbk")), "m")
    assert "leave --encoding out" in failure("cnftagger", "--encoding", "gbk", "-m", "m", "d", status=2)


@pytest.mark.parametrize(("encoding", "word"), [("euc-jp", "東京"), ("latin-1", "café")])
def test_other_encodings(encoding, word):
    rows = f"{word} X\n\nb Y\n\n"
    run("cnflearn", write("t", "U:%x[0,0]"), write("d", rows.encode(encoding)), "m")
    assert output("cnftagger", "t", "m", "d") == f"{word} X X\n\nb Y Y\n\n".encode(encoding)
    run("cnflearn", "t", write("utf8", rows), "m")
    assert re.search("d:1: .* --encoding", failure("cnftagger", "t", "m", "d"))
    assert output("cnftagger", "--encoding", encoding, "t", "m", "d") == f"{word} X X\n\nb Y Y\n\n".encode(encoding)
    assert re.search("wide:1: .* --encoding", failure("cnftagger", "t", "m", write("wide", rows.encode("utf-16"))))
