import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from headers import header_of, with_header
from helpers import failure, output, run, write
from samples import TEST_WORDS, TRAIN

import cnf
from cnf.features import wapiti

# Each atom as Python writes it
ATOMS = {
    "a": "a",
    "b": "b",
    "é": "é",
    ".": ".",
    "+": r"\+",
    r"\.": r"\.",
    r"\$": r"\$",
    r"\*": r"\*",
    r"\d": "[0-9]",
    r"\a": "[A-Za-z]",
    r"\l": "[a-z]",
    r"\u": "[A-Z]",
    r"\p": "[!-/:-@[-`{-~]",
    r"\s": r"[ \t\r\f\v]",
    r"\D": "[^0-9]",
    r"\W": "[^0-9A-Za-z]",
}
QUANTIFIERS = {"": "", "?": "?", "*": "*?"}


@pytest.mark.parametrize(
    ("macro", "expected"),
    [
        (r'%m[0,0,"\d\d*"]', "1"),
        (r'%m[0,0,"^\a*"]', ""),
        (r'%m[0,0,"\d\d*$"]', "12"),
        (r'%M[ 0, 0,"^.?.?"]', "ab"),
        (r'%t[0,0,"^\u\l"]/%t[0,0,"\p"]/%T[0,0,"\W"]', "true/false/false"),
        (r'%t[0,0,"[A-Z]+"]/%t[1,0,"[ #\"]+"]', "false/true"),
        (r'%m[2,0,".?.?$"]', "fé"),
        ("%X[0,0]/%x[@-1,0]/%x[@1,0]/%x[@0,0]/%x[@5,0]", "abc12/café/AbC12/_B-1/_B+2"),
    ],
)
def test_wapiti_macros(macro, expected):
    rows = 'AbC12\n[ #"]+\ncafé\n'.encode()
    listing = output("cnf", "features", "--separator", "tab", write("t", f"u:{macro}  # note"), stdin=rows)
    assert listing.decode().split("\n")[0] == f"u:{expected}"


def test_wapiti_lines_and_stray_prose():
    done = run(
        "cnf",
        "features",
        write(
            "t", "*:%x[0,0]\nsee the manual\n* a bullet\nset of word features\nunigram: 5% cut\n*** part: two ***\nb"
        ),
        stdin=b"a\nb\n",
    )
    assert done.stdout == b"*:a\n*:b\t*:b\tb\n\n"
    assert b"t:2: warning: skipped 'see the manual'" in done.stderr
    assert "t:1: the * in" in failure("cnf", "features", write("t", 'u:%t[0,0,"*a"]'))


def test_a_line_may_be_one_plain_word():
    done = run("cnf", "features", write("t", "uword\n*bias  # both kinds\nb1\n"), stdin=b"a\nb\n")
    assert done.stdout == b"uword\t*bias\nuword\t*bias\t*bias\tb1\n\n"
    assert done.stderr == b""


def test_b1_learns_the_transitions_that_b_does():
    named, bare = (cnf.train(f"u:%x[0,1]\n{line}\n", TRAIN, algorithm="CRF") for line in ("b1", "B"))
    assert named.nbest(TEST_WORDS, 2) == bare.nbest(TEST_WORDS, 2)


@pytest.mark.parametrize("template", ["U:%x[0,1]\n", "U:%x[0,1]\nB\n", "U:%x[0,1]\nB:%x[0,1]\n"])
def test_a_model_that_was_trained_without_its_plain_words_tags_as_it_did(template):
    """The first release skipped such lines, but kept them in the model."""
    model = cnf.train(template, TRAIN)
    model.save("m")
    content = Path("m").read_bytes()
    header = header_of(content)
    header["template"] += "uword\n*bias\nb1\n"
    old = cnf.load(write("old", with_header(content, header)))
    assert old.nbest(TEST_WORDS, 2) == model.nbest(TEST_WORDS, 2)


def random_pattern(rng):
    """As Wapiti writes it, and as Python does."""
    ours = theirs = rng.choice(["", "", "^"])
    for atom in rng.choices([*ATOMS, *"aaaabb.."], k=rng.randrange(6)):
        quantifier = rng.choice(list(QUANTIFIERS))
        ours += atom + quantifier
        theirs += ATOMS[atom] + QUANTIFIERS[quantifier]
    end = rng.choice(["", "", "$"])
    return ours + end, theirs + end


@pytest.mark.unchecked_too
def test_patterns_match_as_pythons_do():
    rng = random.Random(0)
    words = ["".join(rng.choices("aaaaabbbA1.+$* é😀\udcff\0", k=rng.randrange(9))) for _ in range(80)]
    text = "".join(f"{word}\n" for word in words)
    for _ in range(2000):
        ours, theirs = random_pattern(rng)
        matches = list(map(re.compile(theirs).search, words))
        assert wapiti.apply(wapiti.MATCH, ours, text).split("\n")[:-1] == [
            match[0] if match else "" for match in matches
        ]
        assert wapiti.apply(wapiti.TEST, ours, text).split() == ["true" if match else "false" for match in matches]


def test_threads_do_not_share_a_buffer():
    texts = [f"w{n}x\n" * 200 for n in range(500)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda text: wapiti.apply(wapiti.MATCH, r"\d\d*x", text), texts))
    assert found == [text.replace("w", "") for text in texts]


@pytest.mark.parametrize("pattern", ["a*a*a*a*b", "a*b", "^" + "a?" * 60 + "a*b"])
def test_a_pattern_does_not_backtrack(pattern):
    word = "a" * 300_000
    assert wapiti.apply(wapiti.MATCH, pattern, f"{word}\n{word}b\n") == f"\n{word}b\n"
