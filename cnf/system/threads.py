"""Threads over kernels that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Self, TypeVar

from cnf.system.limits import address_space_limit, stack_limit
from cnf.system.memory import available_bytes

Item = TypeVar("Item")
Result = TypeVar("Result")

_USUAL_STACK_BYTES = 8 << 20
_ROOM_BESIDE_STACK = 2 << 20


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(wanted: int) -> int:
    """0 means one a core."""
    return min(wanted or core_count(), core_count())


def has_room_for_thread() -> bool:
    """If `ulimit -v` leaves room for a thread's stack and no more, it dies and `Thread.start` waits for ever."""
    if address_space_limit() is None:
        return True
    stack = stack_limit() or _USUAL_STACK_BYTES
    return available_bytes() >= stack + _ROOM_BESIDE_STACK


class OrderedPool(Generic[Item, Result]):
    """Works on a few items at once, and delivers their results in order, on the caller's thread."""

    def __init__(self, work: Callable[[Item], Result], deliver: Callable[[Result], object], threads: int) -> None:
        self._work = work
        self._deliver = deliver
        self._threads = thread_count(threads)
        self._pool = ThreadPoolExecutor(self._threads)
        self._running: deque[Future[Result]] = deque()

    def submit(self, item: Item, is_small: bool = False) -> None:
        """A small item with none before it is not worth the hand-over."""
        if self._threads == 1 or (is_small and not self._running):
            self._deliver(self._work(item))
        elif not has_room_for_thread():
            self.drain()
            self._deliver(self._work(item))
        else:
            self._running.append(self._pool.submit(self._work, item))
            self.drain(keep=self._threads + 1)

    def drain(self, keep: int = 0) -> None:
        while len(self._running) > keep:
            self._deliver(self._running.popleft().result())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`, on several threads, reading only a few items ahead."""
    ready: deque[Result] = deque()
    with OrderedPool(work, ready.append, threads) as pool:
        for item in items:
            pool.submit(item)
            while ready:
                yield ready.popleft()
        pool.drain()
    yield from ready
