"""Log lines on standard error, and a bar on a terminal while the next line is slow to come."""

import sys
import time
from collections.abc import Callable

from cnf.errors import notify, write_log

_PATIENCE_SECONDS = 0.5
_BAR_WIDTH = 30


def _log_is_terminal() -> bool:
    try:
        return sys.stderr is not None and sys.stderr.isatty()
    except ValueError:  # it is closed
        return False


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._on_terminal = not quiet and _log_is_terminal()
        self._started = self._last_line = time.perf_counter()
        self._bar = ""

    def _draw(self, bar: str) -> None:
        if bar != self._bar:
            write_log("\r" + bar.ljust(len(self._bar)) + "\r")
            self._bar = bar

    def advance(self, share: float) -> None:
        if self._on_terminal and time.perf_counter() - self._last_line > _PATIENCE_SECONDS:
            filled = "#" * round(share * _BAR_WIDTH)
            self._draw(f"[{filled.ljust(_BAR_WIDTH, '-')}] {share:4.0%}")

    def counter(self, total: int) -> Callable[[int], None]:
        """A function that is told of each part of the total as it is done."""
        done = 0

        def count(part: int) -> None:
            nonlocal done
            done += part
            self.advance(done / total)

        return count

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def note(self, text: str) -> None:
        self._draw("")
        self._last_line = time.perf_counter()
        if not self._quiet:
            notify(text)

    def line(self, text: str) -> None:
        """Print `text` and the time since the start."""
        self.note(f"{text}  time: {time.perf_counter() - self._started:.2f}s")
