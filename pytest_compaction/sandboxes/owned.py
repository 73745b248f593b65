"""What this process has started and not ended. It ends at exit, and a fork lets go of it."""

import atexit
import os
from contextlib import suppress
from typing import Protocol

from pytest_compaction.base.errors import HarnessError


class Owned(Protocol):
    def end(self) -> None: ...

    def close_pipes(self) -> None: ...


owned: set[Owned] = set()


@atexit.register
def _end_all() -> None:
    for each in owned.copy():
        with suppress(HarnessError):
            each.end()


def _disown_all() -> None:
    """A forked child must neither share its parent's sandboxes nor keep them alive."""
    while owned:
        owned.pop().close_pipes()


os.register_at_fork(after_in_child=_disown_all)
