"""The columns of a table and their views, each read when it is first asked for."""

import numpy as np

from cnf.corpus.column import Column, read_column
from cnf.corpus.neighbours import among_neighbours
from cnf.corpus.table import Table
from cnf.features.phrases import PhraseList
from cnf.features.views import View, Views, phrase_file
from cnf.native.arrays import Ints
from cnf.system.encoding import to_str


class Sources:
    def __init__(self, table: Table, phrases: dict[View, PhraseList], reads_neighbours: bool = False) -> None:
        """A column's distinct words are those of `whole`, which may have the table's neighbours too."""
        self.table = table
        self.whole = table
        self.own_rows = slice(0, table.tokens)
        if reads_neighbours:
            self.whole, self.own_rows = among_neighbours(table)
        self._whole_ids: dict[int, Ints] = {}
        self._phrases = phrases
        self._columns: dict[tuple[int, View], Column] = {}
        self._views: dict[int, Views] = {}

    def _filtered(self, column: int, view: View) -> bytes:
        raw = self.column(column, ())
        try:
            return self._views.setdefault(column, Views(raw.words)).encoded(view)
        except UnicodeDecodeError as error:
            bad_word = raw.words.count(b"\n", 0, error.start)
            row = int(np.argmax(self.whole_ids(column) == bad_word))  # the first that has it
            cause = "this row is not UTF-8, and the template needs its characters"
            raise self.whole.error(f"{cause}; name the file's encoding with --encoding", row) from None

    def text(self, column: int, view: View) -> str:
        """The distinct words of a column, as characters, seen through `view`."""
        return to_str(self.column(column, view).words if view else self._filtered(column, view))

    def column(self, column: int, view: View) -> Column:
        if (column, view) not in self._columns:
            self._columns[column, view] = self._read(column, view)
        return self._columns[column, view]

    def whole_ids(self, column: int) -> Ints:
        self.column(column, ())
        return self._whole_ids[column]

    def _read(self, column: int, view: View) -> Column:
        if not view:
            ids, words = read_column(self.whole, column)
            self._whole_ids[column] = ids
            return Column(ids[self.own_rows], words)
        ids = self.column(column, ()).ids
        if phrase_file(view):
            return self._phrases[view].mark(self.text(column, view[:-1]), ids, self.table.cells.sentence_starts)
        return Column(ids, self._filtered(column, view))
