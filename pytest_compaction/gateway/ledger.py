"""What the sessions of one trial share: their numbering, and the request that was logged last."""

import hashlib
import itertools
import threading
import weakref
from typing import TYPE_CHECKING

from pytest_compaction.gateway.protocols import Json
from pytest_compaction.record.events import Exchange

if TYPE_CHECKING:
    from pytest_compaction.record.log import Log

_ledgers: dict[int, "Ledger"] = {}
_lock = threading.Lock()


class Ledger:
    def __init__(self) -> None:
        self.turns = itertools.count(1)
        self._calls = itertools.count(1)
        self._previous: Json = {}
        self._lock = threading.Lock()

    @classmethod
    def of(cls, log: "Log") -> "Ledger":
        """A trial has one log, so its ledger is found by the log and ends with it."""
        with _lock:
            if id(log) not in _ledgers:
                weakref.finalize(log, _ledgers.pop, id(log), None)
                _ledgers[id(log)] = cls()
            return _ledgers[id(log)]

    def next_id(self) -> str:
        # Hashed, so that a real model that takes over from a script finds ordinary-looking ids.
        return hashlib.sha256(b"%d" % next(self._calls)).hexdigest()[:24]

    def enter(self, log: "Log", exchange: Exchange) -> None:
        """Log an exchange, with its request reduced to what differs from the one before."""
        with self._lock:
            whole = exchange.request
            exchange.request, exchange.unchanged = _difference(self._previous, whole)
            self._previous = whole
            log.exchange(exchange)


def _difference(old: Json, new: Json) -> tuple[Json, dict[str, int]]:
    changed: Json = {}
    unchanged: dict[str, int] = {}
    for key, value in new.items():
        before = old.get(key)
        if isinstance(value, list) and isinstance(before, list):
            pairs = enumerate(zip(before, value, strict=False))
            shared = next((i for i, (a, b) in pairs if a != b), min(len(before), len(value)))
            if shared:
                unchanged[key] = shared
            if not shared or shared < len(value):
                changed[key] = value[shared:]
        elif key in old and before == value:
            unchanged[key] = -1
        else:
            changed[key] = value
    return changed, unchanged
