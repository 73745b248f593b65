"""A temporary folder and ordinary processes of the user's own. It tidies up, but it confines nothing."""

import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.base import Program, Sandbox
from pytest_compaction.sandboxes.connection import Connection
from pytest_compaction.sandboxes.owned import owned
from pytest_compaction.sandboxes.pipes import Pipes
from pytest_compaction.sandboxes.supervised import SupervisedSandbox
from pytest_compaction.sandboxes.supervisor.family import Family, send_signal
from pytest_compaction.sandboxes.supervisor.folder import remove

_CLEAN_UP_LIMIT = 15


class _Supervisor(Pipes):
    """A supervisor that is a child of this process, and the channel to it."""

    def __init__(self, *, use_ps: bool) -> None:
        self.use_ps = use_ps
        self.root: Path | None = None
        python = os.path.realpath(getattr(sys, "_base_executable", None) or sys.executable)
        super().__init__([python])
        owned.add(self)
        self.connection: Connection | None = None

    def release(self, clean: bool) -> None:
        if clean:
            self.root = None
        if clean and not _idle:
            _idle.append(self)
        else:
            self.end()

    def end(self) -> None:
        try:
            owned.remove(self)
        except KeyError:
            return
        if self.connection:
            self.connection.close(_CLEAN_UP_LIMIT)
        # A supervisor that was killed has not cleaned up. Until we collect it, its id is still its own.
        abandoned = self.root if self.root and os.path.lexists(self.root) else None
        if abandoned:
            family = Family(self.process.pid, use_ps=self.use_ps)
            deadline = time.monotonic() + _CLEAN_UP_LIMIT
            while (members := family.members()) and time.monotonic() < deadline:
                for member in members:
                    send_signal(member.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        self.close_pipes()
        if abandoned:
            try:
                remove(str(abandoned))
            except OSError as error:
                raise HarnessError(f"The sandbox's folder {abandoned} cannot be deleted: {error}.") from error


_idle: list[_Supervisor] = []
"""Starting Python costs more than a whole trial, so a supervisor that has cleaned up serves the next."""
os.register_at_fork(after_in_child=_idle.clear)


def create(*, programs: Sequence[Program] = (), image: str | None = None, use_ps: bool = False) -> Sandbox:
    """`use_ps` makes Linux find processes as macOS has to."""
    with suppress(IndexError, HarnessError):  # None is idle, or it died while it was.
        supervisor = _idle.pop()
        if supervisor.use_ps == use_ps:
            return _open(supervisor, programs)
        supervisor.end()
    try:
        return _open(_Supervisor(use_ps=use_ps), programs)
    except OSError as error:
        raise HarnessError(f"The local sandbox cannot start: {error}.") from error


def _open(supervisor: _Supervisor, programs: Sequence[Program]) -> Sandbox:
    try:
        supervisor.connection = supervisor.connection or Connection(supervisor, use_ps=supervisor.use_ps)
        sandbox = SupervisedSandbox(
            "local",
            supervisor.connection,
            folder={"parent": _temporary_folder()},
            programs={program: str(program.path.absolute()) for program in programs if program.path},
            release=supervisor.release,
        )
    except BaseException:
        supervisor.end()
        raise
    supervisor.root = sandbox.workspace.parent
    return sandbox


def _temporary_folder() -> str:
    """The user's, unless its name would tell the agent that it is being tested, or break the PATH."""
    folder = os.path.realpath(tempfile.gettempdir())
    unfit = re.search("test|compaction|:", folder, re.IGNORECASE)
    return "/tmp" if unfit and os.access("/tmp", os.W_OK) else folder


def versions(image: str | None) -> dict[str, str]:
    return {}
