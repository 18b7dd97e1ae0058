"""Fetch the CoNLL corpora as NLTK distributes them. CNF_DATA_URL names a mirror of the two archives."""

import hashlib
import io
import os
import sys
import urllib.request
import zipfile
from pathlib import Path

SOURCE = os.environ.get("CNF_DATA_URL", "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora")
# archive: (our folder, {file: SHA-256})
CORPORA = {
    "conll2000": (
        "conll2000",
        {
            "train.txt": "82033cd7a72b209923a98007793e8f9de3abc1c8b79d646c50648eb949b87cea",
            "test.txt": "73b7b1e565fa75a1e22fe52ecdf41b6624d6f59dacb591d44252bf4d692b1628",
        },
    ),
    "conll2002": (
        "conll2002-es",
        {
            "esp.train": "a20d95cab7d88a19a86f8c1ad6329325c99fbd9529ed978cbd7e31d4b01b4008",
            "esp.testa": "85c17793b77881c53d19017d9d0f1e6fb98b7ddcab54a5f24b05ed1793103c87",
            "esp.testb": "1f8f7a392c6d4979a5592a5794eed43d7869b46da6851bbcde99714149f1d016",
        },
    ),
}


def matches(content: bytes, digest: str) -> bool:
    return hashlib.sha256(content).hexdigest() == digest


def fetch(archive: str, folder: Path, digests: dict[str, str]) -> None:
    for name, digest in digests.items():
        if (folder / name).exists() and not matches((folder / name).read_bytes(), digest):
            sys.exit(f"{folder / name} has the wrong hash; move it away to fetch it again")
    missing = [name for name in digests if not (folder / name).exists()]
    if not missing:
        return
    url = f"{SOURCE}/{archive}.zip"
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            files = zipfile.ZipFile(io.BytesIO(response.read()))
        contents = {name: files.read(f"{archive}/{name}") for name in missing}
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        sys.exit(f"cannot fetch {url}: {error}")
    for name, content in contents.items():
        if not matches(content, digests[name]):
            sys.exit(f"{name} in {url} has the wrong hash")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    for archive, (folder, digests) in CORPORA.items():
        fetch(archive, Path(sys.argv[1], folder), digests)
        print(f"{Path(sys.argv[1], folder)}: hashes match")
