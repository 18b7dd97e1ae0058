import random
import unicodedata
from pathlib import Path

import pytest
from helpers import failure, figure, output, run, write, write_sentences

import cnf
from cnf.features.views import Views


def seen(view, *words):
    listing = output("cnf", "features", write("t", f"U%x[0,0|{view}]"), stdin="\n".join(words).encode())
    return [line[1:] for line in listing.decode().split("\n")[:-2]]


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("lower", {"ÉCOLE": "école", "ΟΔΟΣ": "οδος", "Жук": "жук", "東京": "東京"}),
        ("digits", {"A1b22": "A0b00", "٣٤": "00", "１２": "00"}),
        ("shape", {"McCoy-12": "AaAa-0", "Ñandú": "Aa", "東京": "x", "हिन्दी": "x", "...": ".", "a": "a", "b": "a"}),
        ("prefix:2", {"éàü": "éà", "東京都": "東京", "a": "a", "😀😁😂": "😀😁"}),
        ("lower|suffix:3", {"RUNNING": "ing", "A": "a", unicodedata.normalize("NFD", "CAFÉ"): "afé"}),
        (
            "chartype",
            {
                "食べる": "han+hiragana",
                "ｶﾀカナー": "katakana",
                "らーめん": "hiragana",
                "Ab-12": "latin+punctuation+digit",
                "я€": "cyrillic+symbol",
            },
        ),
        ("length", {"東京": "2", "naïve": "5", "a\u2028b": "3"}),
    ],
)
def test_filters(view, expected):
    assert seen(view, *expected) == list(expected.values())


@pytest.mark.parametrize("size", [1, 2, 5, 40])
def test_affixes_and_lengths_equal_slices(size):
    rng = random.Random(size)
    for count in range(20):
        words = ["".join(rng.choices("aé東😀%", k=rng.randrange(8))) for _ in range(count)]
        views = Views("".join(f"{word}\n" for word in words).encode())
        assert views[f"prefix:{size}",] == "".join(f"{word[:size]}\n" for word in words)
        assert views[f"suffix:{size}",] == "".join(f"{word[-size:]}\n" for word in words)
        assert views["length",] == "".join(f"{len(word)}\n" for word in words)


def test_padding_passes_through_no_filter():
    assert output("cnf", "features", write("t", "U%x[-1,0|lower|prefix:1]"), stdin=b"A\nB\n") == b"U_B-1\nUa\n\n"


def test_phrase_lists_mark_longest_matches():
    write("places", "\ufeffNew York\r\nNew  York City\r\n\r\nYork\r\nYork City Hall\r\n北京大学")
    words = ["new", "YORK", "city", "hall", "york", "new", "newyork", "北", "京", "大学", "北京大学", "北京"]
    assert "".join(seen("lower|in:places", *words)) == "BIEOSOOBIESO"
    assert "".join(seen("in:places", "New", "York", "york")) == "BEO"
    assert "".join(seen("in:" + write("mixed", "卡拉OK"), *"卡拉OK", "卡拉", "OK")) == "BIIEBE"
    assert seen("in:" + write("empty", ""), "a") == ["O"]


def test_the_model_keeps_its_phrase_list():
    Path("recipe").mkdir()
    write("recipe/names", "ant\nbee\n")
    data = write_sentences("d", [[("ant", "YES"), ("rock", "NO")], [("sand", "NO"), ("ant", "YES")]] * 5)
    run("cnflearn", write("recipe/t", "U:%x[0,0|in:names]"), data, "m")
    Path("recipe/names").unlink()
    assert figure("accuracy", output("cnftagger", "recipe/t", "m", stdin=b"bee YES\nmud NO\nbee YES\n")) == 100
    assert "recipe/t:1: there is no phrase list names" in failure("cnflearn", "recipe/t", data, "m")


@pytest.mark.parametrize("encoding", ["euc-jp", "utf-16"])
def test_the_model_remembers_the_encoding(encoding):
    data = write("d", ("東京 地名\n\nでは 助詞\n\n" * 5).encode(encoding))
    assert "--encoding" in failure("cnflearn", write("t", "U:%x[0,0|chartype]"), data, "m")
    run("cnflearn", "--encoding", encoding, "t", data, "m")
    assert output("cnftagger", "t", "m", stdin="から\n大阪\n".encode(encoding)) == "から 助詞\n大阪 地名\n\n".encode(
        encoding
    )


def test_undecodable_bytes_name_their_line():
    data = write("d", "a X\n\nb X\ncafé X\n".encode("latin-1"))
    assert "d:4: this row is not UTF-8" in failure("cnflearn", write("t", "U:%x[0,0|lower]"), data, "m")
    assert "d:4: is not utf-8" in failure("cnflearn", "--encoding", "utf-8", "t", data, "m")


def test_an_empty_phrase_list_gets_a_warning():
    write("places.txt", "\n")
    with pytest.warns(cnf.CnfWarning, match="places.txt: holds no phrases"):
        cnf.train("U:%x[0,0|in:places.txt]\n", [["Oslo", "is"]], [["X", "O"]])
