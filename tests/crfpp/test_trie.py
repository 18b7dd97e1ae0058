import random

import numpy as np

from cnf.crfpp.trie import read_trie, write_trie


def test_a_written_trie_is_read_as_crfpp_reads_it():
    rng = random.Random(0)
    strings = sorted({bytes(rng.choices(b"ab \xff\x01", k=rng.randint(1, 9))) for _ in range(3000)})
    cells = write_trie(strings, np.arange(len(strings)) * 3)
    for number, text in enumerate(strings):
        state = cells[0, 0]
        for byte in text:
            assert cells[state + byte + 1, 1] == state
            state = cells[state + byte + 1, 0]
        assert cells[state].tolist() == [-3 * number - 1, state]
    assert not cells[-257:].any()
    assert read_trie(cells)[0].tobytes().split(b"\n")[:-1] == strings
