"""The sample in data/, in the forms that tests need, and ways in which people's files differ from clean ones."""

import re

from helpers import DATA, sample

(WORDS, LABELS), (TEST_WORDS, TEST_LABELS) = sample("train.txt"), sample("test.txt")
TRAIN, TEST = DATA / "train.txt", DATA / "test.txt"
TRAIN_BYTES, TEST_BYTES = (DATA / "train.txt").read_bytes(), (DATA / "test.txt").read_bytes()
TEMPLATE_BYTES = b"# words\nU0:%x[0,0]\nU1:%x[0,1]\n\nB\n"
MESSES = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "doubled cr": lambda data: data.replace(b"\n", b"\r\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "mark": lambda data: b"\xef\xbb\xbf" + data,
    "no final newline": lambda data: data.rstrip(),
    "blank lines": lambda data: b"\n\n" + data.replace(b"\n\n", b"\n\n\n\n"),
    "blanks in breaks": lambda data: data.replace(b"\n\n", b"\n \t\n"),
    "trailing and doubled": lambda data: data.replace(b" ", b" \t ").replace(b"\n", b" \n"),
    "indented": lambda data: re.sub(rb"(?m)^(?=.)", b"\t ", data),
}
