import numpy as np
import pytest
from helpers import write
from samples import TEST_BYTES

from cnf.corpus import text
from cnf.corpus.context import in_documents
from cnf.corpus.dialect import Dialect
from cnf.corpus.lists import tables_of
from cnf.corpus.reader import read_tables
from cnf.native.arrays import to_floats
from cnf.pretrained.loading import new_encoder
from cnf.pretrained.windows import with_vectors


def vectors_of(tables, folder, context=None, threads=1, layers=None):
    encoded = with_vectors(in_documents(tables, context), new_encoder(str(folder), layers), 0, threads, None)
    return to_floats(np.concatenate([table.vectors for table in encoded]))


@pytest.mark.parametrize(("layers", "summed"), [(None, [2, 4]), (3, [3]), (1, [1])])
def test_a_vector_is_the_mean_of_its_pieces_in_transformers_own_output(layers, summed, tiny):
    import torch
    import transformers

    sentences = [["The", "river", "froze", "."], ["It", "is", "cold"]]
    pieces = transformers.AutoTokenizer.from_pretrained(tiny)(
        sentences[0] + sentences[1], is_split_into_words=True, return_tensors="pt"
    )
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(tiny)(**pieces, output_hidden_states=True).hidden_states
    total = sum(states[layer][0] for layer in summed).numpy()
    expected = [total[np.array(pieces.word_ids()) == word].mean(axis=0) for word in range(7)]
    found = vectors_of(tables_of(sentences), tiny, "file", layers=layers)
    np.testing.assert_allclose(found[:, :24], expected, rtol=2**-8, atol=1e-5)
    assert not found[:, 24:].any()


def test_any_sentence_has_vectors(tiny):
    sentences = [["long"] * 500, ["\u200b", "", " ", "\n", "[SEP]", "共", "x" * 100_000, "a" * 90]]
    vectors = vectors_of(tables_of(sentences), tiny)
    assert len(vectors) == 508
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()


@pytest.mark.parametrize("context", [None, "file"])
def test_vectors_depend_on_neither_blocks_nor_threads(context, tiny, monkeypatch):
    data = write("d", b"a DT O\n\nb DT O\n\n" * 9 + TEST_BYTES)
    expected = vectors_of(read_tables(data, Dialect()), tiny, context)
    for block_bytes, threads in [(1, 1), (700, 2)]:
        monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
        assert np.array_equal(vectors_of(read_tables(data, Dialect()), tiny, context, threads), expected)


def test_only_its_own_document_is_a_tokens_context(tiny):
    def last_vector(content, context=None):
        return vectors_of(read_tables(write("d", content), Dialect()), tiny, context)[-1].tolist()

    alone = last_vector("b\n")
    assert alone == last_vector("a\n\nb\n") == last_vector("# newdoc\na\n\n# newdoc\nb\n", "file")
    assert alone == last_vector("# newdoc\na\n\nb\n", "sentence")
    assert alone != last_vector("# newdoc\na\n\nb\n") == last_vector("a\n\nb\n", "file")
