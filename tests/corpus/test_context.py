import pytest
from helpers import write

from cnf.corpus import context, text
from cnf.corpus.column import read_words
from cnf.corpus.dialect import Dialect
from cnf.corpus.folds import split_in_folds, split_off
from cnf.corpus.reader import read_tables


def tables_of(name, content, unit=None):
    return list(context.in_documents(read_tables(write(name, content), Dialect()), unit))


def documents(tables):
    """The first word of each sentence, with a bar before each document."""
    shown = ""
    for table in tables:
        words = read_words(table) if table.tokens else []
        for first, opens in zip(table.cells.sentence_starts[:-1], table.opens_document, strict=False):
            shown += "|" * int(opens) + words[first][0]
    return shown


CONLLU = "".join(
    f"{mark}1\t{word}\t_\tX\t_\t_\t0\troot\t_\t_\n\n"
    for mark, word in zip(["# newdoc id = 1\n", "", "# newdoc\n"], "abc", strict=True)
)


@pytest.mark.parametrize("block_bytes", [1, 9, 1000])
@pytest.mark.parametrize(
    ("name", "content", "unit", "expected"),
    [
        ("d", "a\n\nb\n\nc\n", None, "|a|b|c"),
        ("d", "a\n\nb\n\nc\n\nd\n\ne\n", "file", "|abc|de"),
        ("d", "a\n\nb\n\n-DOCSTART-\n\nc\n\n-DOCSTART-\nd\n\ne\n", None, "|a|b|-c|-e"),
        ("d", "a\n\nb\n\n-DOCSTART-\n\nc\n", "file", "|ab|-c"),
        ("d", "-DOCSTART-\n\na\n\nb\n", "sentence", "|-|a|b"),
        ("d", "# newdoc\na\n\nb\n\n# newdoc\n\nc\n\nd\n", None, "|ab|cd"),
        ("d.conllu", CONLLU, None, "|ab|c"),
        ("d.jsonl", '{"text": "Apples. Berries."}\n{"text": ""}\n{"text": "Cherries."}\n', None, "|AB|C"),
    ],
)
def test_documents(name, content, unit, expected, block_bytes, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(context, "MOST_SENTENCES", 3)
    assert documents(tables_of(name, content, unit)) == expected


def test_folds_and_held_out_sets_keep_documents_whole():
    tables = tables_of(
        "d", "".join("# newdoc\n" + "".join(f"{number} {at} O\n\n" for at in range(7)) for number in range(23))
    )
    for sides in [split_off(tables, 1, 0.2), *split_in_folds(tables, 1, 5)]:
        training, held_out = ({word for table in side for word in read_words(table)} for side in sides)
        assert held_out
        assert not training & held_out
