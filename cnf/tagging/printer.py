"""What cnftagger prints for a file."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, cast

import numpy as np

from cnf.corpus.table import Table
from cnf.corpus.text import BLOCK_BYTES, Streaming
from cnf.corpus.writer import NO_RANKING
from cnf.errors import OptionError, warn
from cnf.options.declarations import MOST_PATHS
from cnf.system.encoding import charset_of, to_str
from cnf.system.threads import OrderedPool
from cnf.tagging.tagger import Tagger

_SMALL_TABLE = 1000  # tokens, which are not worth a thread
# A block of input is made smaller if its output would be over this many times the usual block.
_MOST_GROWTH = 4
_LEAST_BLOCK_BYTES = 64
_NEEDS_CHAIN = "-v, -n, -c and --forced need a chain model; --format jsonl gives mentions' probabilities"


Writer = Callable[[bytes], object]


class Layout(NamedTuple):
    joiner: bytes = b"\t"
    format: str = "same"  # as the input, or columns, or jsonl
    verbose: int = 0
    nbest: int = 0  # negative: all paths

    @property
    def is_ranking(self) -> bool:
        return self.verbose > 0 or self.nbest != 0


class Printer:
    def __init__(self, tagger: Tagger, layout: Layout, forced: bool, factor: float) -> None:
        if layout.nbest > MOST_PATHS:
            raise OptionError(f"-n can be at most {MOST_PATHS:,}")
        if layout.is_ranking and layout.format == "jsonl":
            raise OptionError("-v and -n print columns, so they do not go with --format jsonl")
        if layout.is_ranking or forced:
            tagger.require_chain(_NEEDS_CHAIN)
        self._is_factor_idle = factor != 1 and not layout.is_ranking
        self._tagger = tagger
        self._layout = layout
        self._forced = forced
        self._factor = factor

    def _json_lines(self, table: Table) -> bytes:
        from cnf.tagging.json_lines import json_lines, token_lists
        from cnf.tagging.records import find_in_sentences

        found = find_in_sentences(self._tagger, table, self._forced, self._factor)
        lines = json_lines(token_lists(table), found, "type", self._tagger.decoder.type_names)
        if charset_of(table.block.text) == "other":
            return to_str(lines).encode(errors="backslashreplace")  # bytes that are not UTF-8 become \udcXX
        return lines

    def _paths_wanted(self, table: Table) -> int:
        """For all paths, one more than the limit at most, which shows that there are too many."""
        if self._layout.nbest >= 0:
            return max(self._layout.nbest, 1)
        longest = int(np.diff(table.cells.sentence_starts).max())
        enough_tokens = min(longest, MOST_PATHS.bit_length())  # for two states to pass the limit
        return min(self._tagger.weights.states**enough_tokens, MOST_PATHS + 1)

    def _ranking(self, table: Table) -> bytes:
        joiner, _, verbose, nbest = self._layout
        ranking = NO_RANKING
        if table.tokens:
            ranking = self._tagger.rank(table, self._forced, self._paths_wanted(table), verbose > 0, self._factor)
        if ranking.counts.max(initial=0) > MOST_PATHS:
            row = table.cells.sentence_starts[ranking.counts.argmax()]
            raise table.error(f"this sentence has over {MOST_PATHS:,} paths; give -n a positive number", row)
        return table.format.write_ranking(table, ranking, self._tagger.names, joiner, nbest != 0, verbose)

    def _of_passage(self, table: Table) -> bytes:
        from cnf.corpus.passage import Passage
        from cnf.tagging.extraction import as_json_lines, as_segmented_lines, find_in

        passage = cast(Passage, table)
        found = find_in(passage, self._tagger, self._factor)
        if self._layout.format == "same" and self._segments(table):
            return as_segmented_lines(passage, found)
        return as_json_lines(passage, found, self._tagger)

    def _segments(self, table: Table) -> bool:
        return self._tagger.options.input == "segmented" and table.format.name == "text"

    def _is_json(self, table: Table) -> bool:
        if self._layout.format != "same" or self._layout.is_ranking:
            return self._layout.format == "jsonl"
        return table.format.has_documents and not self._segments(table)

    def _with_gold_columns(self, table: Table) -> Table:
        from cnf.corpus.alignment import Labeller
        from cnf.corpus.passage import Passage

        notation = self._tagger.model.states.notation
        labeller = Labeller(self._tagger.options.layers, "columns cannot hold that; leave --format out", notation)
        return labeller(cast(Passage, table))

    def render(self, table: Table) -> bytes:
        tagger = self._tagger
        layout = self._layout
        if table.format.has_documents:
            if self._forced:
                raise OptionError("--forced obeys a column of labels, so it needs --input columns")
            if layout.format != "columns" and not layout.is_ranking:
                return self._of_passage(table)
            if table.format.name != "text" and table.tokens:
                table = self._with_gold_columns(table)
        if layout.is_ranking:
            return self._ranking(table)
        if layout.format == "jsonl":
            return self._json_lines(table) if table.tokens else b""
        write = table.format.write if layout.format == "same" else table.format.write_columns
        return write(table, tagger.label(table, self._forced), tagger.names, layout.joiner)

    def _growth(self) -> int:
        """About how many times larger than plain output this layout's can be."""
        growth = MOST_PATHS if self._layout.nbest < 0 else max(self._layout.nbest, 1)
        if self._layout.verbose > 1:
            growth *= len(self._tagger.labels)
        return growth

    def tag_file(
        self, read: Callable[[Streaming], Iterable[Table]], threads: int, write: Writer, write_encoded: Writer
    ) -> None:
        """Whenever the input pauses, all that has come is answered first. JSON is always UTF-8."""
        growth = self._growth()
        block_bytes = min(BLOCK_BYTES, max(_LEAST_BLOCK_BYTES, _MOST_GROWTH * BLOCK_BYTES // growth))
        is_json = False
        with OrderedPool[Table, bytes](
            self.render, lambda text: (write if is_json else write_encoded)(text), threads
        ) as pool:
            for table in read(Streaming(block_bytes, before_waiting=pool.drain)):
                is_json = self._is_json(table)
                if self._is_factor_idle and not is_json:
                    self._is_factor_idle = False
                    warn(OptionError("-c has no effect on the labels; it changes the probabilities of -v, -n and JSON"))
                pool.submit(table, is_small=table.tokens * growth < _SMALL_TABLE)
            pool.drain()
