"""Two threads inside one kernel, for work too fine to hand back to Python between its phases."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from cnf.native.arrays import Longs2, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import read_shared, write_shared, yield_core
from cnf.system.threads import has_room_for_thread

_ARRIVALS = 0  # the one column of Member.board that is used
_BOARD_WIDTH = 16  # words, so that the members' counts lie on different cache lines
_GONE = 1 << 62  # the count of a member that has left: no meeting waits for it
_SPINS_BEFORE_YIELDING = 20_000
_ROUNDS_PER_TRIAL = 16  # one round in so many tries the slower team size again
_WARM_UP_ROUNDS = 3  # these also pay for linking and for fresh memory
_SLOWDOWN_WEIGHT = 0.25  # of a slower round in the running mean, since it may be an accident


class Member(NamedTuple):
    number: int
    team_size: int  # 1 or 2
    board: Longs2  # [member, _BOARD_WIDTH] how many meetings each has come to


def _new_board() -> Longs2:
    return zeros(2, _BOARD_WIDTH, dtype=np.int64)


ALONE = Member(number=0, team_size=1, board=_new_board())


@inline
def _partner_arrivals(member: Member) -> int:
    partner = 1 - member.number
    return read_shared(member.board, (partner, _ARRIVALS))


@inline
def meet(member: Member) -> None:
    """Wait for the other thread, and see all that it has written."""
    if member.team_size > 1:
        arrivals = member.board[member.number, _ARRIVALS] + 1
        write_shared(member.board, (member.number, _ARRIVALS), arrivals)
        spins = 0
        while _partner_arrivals(member) < arrivals:
            spins += 1
            if spins > _SPINS_BEFORE_YIELDING:
                yield_core()


@inline
def is_abandoned(member: Member) -> bool:
    return member.team_size > 1 and _partner_arrivals(member) == _GONE


@inline
def owns(member: Member, row: int) -> bool:
    """Rows are dealt out in eights, so that no cache line of their accumulators has two writers."""
    owner = (row >> 3) & (member.team_size - 1)  # row // 8 % team_size, without a division
    return owner == member.number


def _take_part(kernel: Callable[[Member], Any], member: Member) -> None:
    try:
        kernel(member)
    finally:
        member.board[member.number, _ARRIVALS] = _GONE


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
        if self._pool is None or not has_room_for_thread():
            return 1
        if self._seconds[2] <= self._seconds[1]:
            quicker, slower = 2, 1
        else:
            quicker, slower = 1, 2
        is_trial = (self._rounds + 1) % _ROUNDS_PER_TRIAL == 0
        return slower if is_trial else quicker

    def _record_time(self, size: int, seconds: float) -> None:
        """A quicker time is believed at once, and a slower one by degrees."""
        before = self._seconds[size]
        if before and seconds > before:
            self._seconds[size] = _SLOWDOWN_WEIGHT * seconds + (1 - _SLOWDOWN_WEIGHT) * before
        else:
            self._seconds[size] = seconds

    def _run_members(self, kernel: Callable[[Member], Any], size: int) -> None:
        board = _new_board()
        partner = None
        try:
            if self._pool and size == 2:
                partner = self._pool.submit(_take_part, kernel, Member(1, size, board))
            _take_part(kernel, Member(0, size, board))
        finally:  # even after Ctrl-C, the other is never left waiting or writing
            board[0, _ARRIVALS] = _GONE
            if partner:
                partner.result()

    def run(self, kernel: Callable[[Member], Any], units: int) -> None:
        size = self._choose_size()
        started = time.perf_counter()
        self._run_members(kernel, size)
        seconds = (time.perf_counter() - started) / units
        self._rounds += 1
        if self._rounds > _WARM_UP_ROUNDS:
            self._record_time(size, seconds)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
