"""Notices the connections that an app opens past the gateway. Nothing is blocked."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_watchers: list[list[tuple[str, int]]] = []
_thread = threading.local()


@cache
def _listen() -> None:
    """Python has no way to remove such a hook, so there is one, and only once an app runs."""

    def hear(event: str, arguments: tuple[object, ...]) -> None:
        if (
            _watchers
            and not hasattr(_thread, "ours")
            and event == "socket.connect"
            and isinstance(address := arguments[1], tuple)
        ):
            _watchers[-1].append(address[:2])

    sys.addaudithook(hear)


@contextmanager
def connections() -> Iterator[list[tuple[str, int]]]:
    """The hosts and ports that this process connects to meanwhile."""
    _listen()
    _watchers.append([])
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


def exempt_this_thread() -> None:
    """It is the gateway's, which may connect to the API."""
    _thread.ours = True
