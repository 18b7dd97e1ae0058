import threading
from pathlib import Path

from helpers import write

from cnf.system.files import replacing


def test_a_file_is_replaced_although_a_reader_has_it_open_for_a_moment():
    path = Path(write("f", "old"))
    reader = path.open("rb")
    with replacing(path) as file:
        file.write(b"new")
        threading.Timer(0.1, reader.close).start()
    assert path.read_bytes() == b"new"
    assert list(Path().iterdir()) == [path]
