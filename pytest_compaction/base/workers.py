"""Spreads work over the cores."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import TypeVar

from pytest_compaction.base.errors import HarnessError

T = TypeVar("T")
R = TypeVar("R")
_MOST_ON_WINDOWS = 61  # Python refuses a larger pool there.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_workers(
    work: Callable[[T], R], items: Iterable[T], workers: int, *, if_killed: str, chunk: int = 1
) -> Iterator[R]:
    """Like `map`. With fewer than two workers, this process does the work."""
    pool = None
    if workers > 1:
        size = min(workers, _MOST_ON_WINDOWS) if sys.platform == "win32" else workers
        with suppress(OSError, NotImplementedError):  # Some containers have no semaphores.
            pool = ProcessPoolExecutor(size, initializer=_start_worker)
    if pool is None:
        yield from map(work, items)
        return
    try:
        yield from pool.map(work, items, chunksize=chunk)
    except BrokenProcessPool:
        raise HarnessError(if_killed) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles it.
    # Parsing makes millions of short-lived objects and no cycles, so collections are mostly wasted.
    gc.freeze()
    gc.set_threshold(100_000)
