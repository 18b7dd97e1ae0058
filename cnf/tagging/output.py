"""What cnftagger prints for a table."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import read_words
from cnf.corpus.formats.base import Dialect
from cnf.corpus.lists import cut
from cnf.corpus.reader import read_tables
from cnf.corpus.table import Table
from cnf.corpus.text import BLOCK_BYTES, Streaming
from cnf.errors import OptionError
from cnf.native.arrays import Longs
from cnf.options.declarations import MOST_PATHS
from cnf.system.threads import OrderedPool
from cnf.tagging.tagger import Tagger

_SMALL_TABLE = 1000  # tokens


class Request(NamedTuple):
    joiner: bytes = b"\t"
    format: str = "same"  # as the input, or columns, or jsonl
    verbose: int = 0
    nbest: int = 0  # negative: all paths
    factor: float = 1.0
    forced: bool = False

    def check(self, tagger: Tagger) -> None:
        if self.nbest > MOST_PATHS:
            raise OptionError(f"-n can be at most {MOST_PATHS:,}")
        if (self.verbose or self.nbest) and self.format == "jsonl":
            raise OptionError("-v and -n print columns, so they do not go with --format jsonl")
        if self.verbose or self.nbest or self.forced or self.factor != 1:
            tagger.require_chain(
                "-v, -n, -c and --forced need a chain model; --format jsonl gives mentions' probabilities"
            )


def span_records(
    tagger: Tagger, table: Table, words: list[str], forced: bool = False, factor: float = 1.0
) -> tuple[Iterator[tuple[int, int, str, str, float]], Longs]:
    """Each span as (start, end, type, text, probability), and where each sentence's spans begin."""
    (starts, ends, types), probabilities = tagger.spans(table, forced, factor)
    bounds = np.searchsorted(starts, table.cells.sentence_starts)
    firsts = np.repeat(table.cells.sentence_starts[:-1], np.diff(bounds))
    texts = [" ".join(words[start:end]) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    names = np.array(tagger.decoder.type_names, object).take(types).tolist()
    chances = probabilities.astype(float).round(6).tolist()
    return zip((starts - firsts).tolist(), (ends - firsts).tolist(), names, texts, chances, strict=True), bounds


def _json_lines(tagger: Tagger, table: Table, request: Request) -> bytes:
    words, encode = read_words(table), json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
    records, bounds = span_records(tagger, table, words, request.forced, request.factor)
    spans = [
        {"start": start, "end": end, "type": kind, "text": text, "probability": probability}
        for start, end, kind, text, probability in records
    ]
    sentences = zip(cut(words, table.cells.sentence_starts), cut(spans, bounds), strict=True)
    lines = "".join(encode({"tokens": tokens, "spans": own}) + "\n" for tokens, own in sentences)
    return lines.encode(errors="backslashreplace")  # bytes that are not UTF-8 become \udcXX


def _ranking(tagger: Tagger, table: Table, request: Request) -> bytes:
    paths = max(request.nbest, 1)
    if request.nbest < 0:
        longest = int(np.diff(table.cells.sentence_starts).max())
        paths = min(len(tagger.model.states.names) ** min(longest, 64), MOST_PATHS + 1)
    ranking = tagger.rank(table, request.forced, paths, request.verbose > 0, request.factor)
    if ranking.counts.max() > MOST_PATHS:
        row = table.cells.sentence_starts[ranking.counts.argmax()]
        raise table.error(f"this sentence has over {MOST_PATHS:,} paths; give -n a positive number", row)
    return table.format.write_ranking(table, ranking, tagger.names, request.joiner, request.nbest != 0, request.verbose)


def render(tagger: Tagger, table: Table, request: Request) -> bytes:
    is_ranking = request.verbose or request.nbest
    if request.format == "same" and not is_ranking:
        return table.format.write(table, tagger.label(table, request.forced), tagger.names, request.joiner)
    if not table.tokens:
        return b""
    if request.format == "jsonl":
        return _json_lines(tagger, table, request)
    if is_ranking:
        return _ranking(tagger, table, request)
    return table.format.write_columns(table, tagger.label(table, request.forced), tagger.names, request.joiner)


def tag_file(
    tagger: Tagger, path: str, dialect: Dialect, request: Request, threads: int, write: Callable[[bytes], object]
) -> None:
    """Whenever the input pauses, all that has come is answered first."""
    paths = MOST_PATHS if request.nbest < 0 else max(request.nbest, 1)
    growth = paths * (len(tagger.labels) if request.verbose > 1 else 1)
    with OrderedPool[Table, bytes](lambda table: render(tagger, table, request), write, threads) as pool:
        for table in read_tables(
            path, dialect, Streaming(max(64, min(BLOCK_BYTES, 8 * BLOCK_BYTES // growth)), pool.drain)
        ):
            pool.submit(table, is_small=table.tokens * growth < _SMALL_TABLE)
        pool.drain()
