"""Two threads inside one kernel, for work too fine to hand back to Python between its phases."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from cnf.native.arrays import Longs2, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import read_shared, write_shared, yield_core

_ARRIVALS, _GONE = 0, 1 << 62
_SPINS_BEFORE_YIELDING = 20_000
_ROUNDS_PER_TRIAL = 16
_WARM_UP_ROUNDS = 3  # these also pay for linking and for fresh memory


class Member(NamedTuple):
    number: int
    team_size: int  # 1 or 2
    board: Longs2  # [member, a cache line] how many meetings each has come to


ALONE = Member(0, 1, zeros(2, 16, dtype=np.int64))


@inline
def meet(member: Member) -> None:
    """Wait for the other thread, and see all that it has written."""
    if member.team_size > 1:
        arrivals, spins = member.board[member.number, _ARRIVALS] + 1, 0
        write_shared(member.board, (member.number, _ARRIVALS), arrivals)
        while read_shared(member.board, (1 - member.number, _ARRIVALS)) < arrivals:
            spins += 1
            if spins > _SPINS_BEFORE_YIELDING:
                yield_core()


@inline
def is_abandoned(member: Member) -> bool:
    return member.team_size > 1 and read_shared(member.board, (1 - member.number, _ARRIVALS)) == _GONE


@inline
def owns(member: Member, row: int) -> bool:
    """Rows are dealt out in eights, so that no cache line of their accumulators has two writers."""
    return (row >> 3) & (member.team_size - 1) == member.number


class Team:
    """Runs a kernel on one thread or on two, whichever is proving quicker. The result must be the same.

    Two lose where the steps are tiny, and lose badly when the second core is busy with something else.
    """

    def __init__(self, may_pair: bool) -> None:
        self._pool = ThreadPoolExecutor(1) if may_pair else None
        self._seconds = {1: 0.0, 2: 0.0}  # for a unit of work, by team size
        self._rounds = 0

    def _choose_size(self) -> int:
        """A size that has no time yet counts as the quicker, so both are tried at the start."""
        quicker = 2 if self._seconds[2] <= self._seconds[1] else 1
        is_trial = self._rounds % _ROUNDS_PER_TRIAL == _ROUNDS_PER_TRIAL - 1
        return 1 if self._pool is None else 3 - quicker if is_trial else quicker

    def _run_members(self, kernel: Callable[[Member], Any], size: int) -> None:
        board, partner = zeros(*ALONE.board.shape, dtype=np.int64), None

        def take_part(number: int) -> None:
            try:
                kernel(Member(number, size, board))
            finally:
                board[number, _ARRIVALS] = _GONE

        try:
            partner = self._pool.submit(take_part, 1) if self._pool and size == 2 else None
            take_part(0)
        finally:  # even after Ctrl-C, the other is never left waiting or writing
            board[0, _ARRIVALS] = _GONE
            if partner:
                partner.result()

    def run(self, kernel: Callable[[Member], Any], units: int) -> None:
        size, started = self._choose_size(), time.perf_counter()
        self._run_members(kernel, size)
        seconds, before = (time.perf_counter() - started) / units, self._seconds[size]
        self._rounds += 1
        if self._rounds > _WARM_UP_ROUNDS:
            self._seconds[size] = min(seconds, (seconds + 3 * before) / 4) if before else seconds

    def __enter__(self) -> "Team":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()
