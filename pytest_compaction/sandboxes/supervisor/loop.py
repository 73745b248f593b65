"""Waits for descriptors. A plain selector, since importing asyncio would double the start-up time."""

from __future__ import annotations

import os
import selectors
import sys
from collections.abc import Callable


class Loop:
    """Calls back when a descriptor is ready."""

    def __init__(self) -> None:
        # Of the three ways to wait on macOS, only select() handles FIFOs reliably.
        self._selector = selectors.PollSelector() if sys.platform == "linux" else selectors.SelectSelector()

    def watch(self, fd: int, ready: Callable[[], None], *, writing: bool = False) -> None:
        self._selector.register(fd, selectors.EVENT_WRITE if writing else selectors.EVENT_READ, ready)

    def forget(self, fd: int) -> None:
        self._selector.unregister(fd)

    def close(self, fd: int) -> None:
        self.forget(fd)
        os.close(fd)

    def turn(self, timeout: float | None) -> None:
        for key, _ in self._selector.select(timeout):
            # An earlier callback of this turn may have closed the descriptor, or even reused its number.
            if self._selector.get_map().get(key.fd) is key:
                key.data()
