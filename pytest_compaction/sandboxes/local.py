"""A temporary folder and ordinary processes of the user's own. It tidies up, but it confines nothing."""

import atexit
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from pytest_compaction.errors import HarnessError
from pytest_compaction.sandboxes.base import Sandbox
from pytest_compaction.sandboxes.connection import PYTHON_ARGUMENTS, Connection
from pytest_compaction.sandboxes.supervised import SupervisedSandbox
from pytest_compaction.sandboxes.supervisor.family import Family, send_signal
from pytest_compaction.sandboxes.supervisor.folder import SYSTEM_PATH, remove

_CLEAN_UP_LIMIT = 15


class _Supervisor:
    """A supervisor that is a child of this process, and the channel to it."""

    def __init__(self, *, use_ps: bool) -> None:
        self.use_ps = use_ps
        self.root: Path | None = None
        python = os.path.realpath(getattr(sys, "_base_executable", None) or sys.executable)
        self._process = subprocess.Popen(
            [python, *PYTHON_ARGUMENTS],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd="/",
            env={"PATH": SYSTEM_PATH},
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        assert self._process.stderr
        self._pipes = self._process.stdin, self._process.stdout, self._process.stderr
        _started.add(self)
        self.connection: Connection | None = None

    def send(self, data: bytes) -> None:
        unsent = memoryview(data)
        try:
            while unsent:
                unsent = unsent[self._pipes[0].write(unsent) :]
        except ValueError:
            raise BrokenPipeError("its input is closed") from None

    def receive(self) -> bytes:
        return self._pipes[1].read(65536)

    def hang_up(self) -> None:
        self._pipes[0].close()

    def last_words(self) -> str:
        return self._pipes[2].read(65536).decode(errors="replace").strip().rpartition("\n")[2]

    def release(self, clean: bool) -> None:
        if clean:
            self.root = None
        if clean and not _idle:
            _idle.append(self)
        else:
            self.end()

    def end(self) -> None:
        try:
            _started.remove(self)
        except KeyError:
            return
        if self.connection:
            self.connection.close(_CLEAN_UP_LIMIT)
        # A supervisor that was killed has not cleaned up. Until we collect it, its id is still its own.
        abandoned = self.root if self.root and os.path.lexists(self.root) else None
        if abandoned:
            family = Family(self._process.pid, use_ps=self.use_ps)
            deadline = time.monotonic() + _CLEAN_UP_LIMIT
            while (members := family.members()) and time.monotonic() < deadline:
                for member in members:
                    send_signal(member.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self.close_pipes()
        if abandoned:
            try:
                remove(str(abandoned))
            except OSError as error:
                raise HarnessError(f"The sandbox's folder {abandoned} cannot be deleted: {error}.") from error

    def close_pipes(self) -> None:
        for pipe in self._pipes:
            pipe.close()


_started: set[_Supervisor] = set()
_idle: list[_Supervisor] = []
"""Starting Python costs more than a whole trial, so a supervisor that has cleaned up serves the next."""


def create(*, use_ps: bool = False) -> Sandbox:
    """`use_ps` makes Linux find processes as macOS has to."""
    with suppress(IndexError, HarnessError):  # None is idle, or it died while it was.
        supervisor = _idle.pop()
        if supervisor.use_ps == use_ps:
            return _open(supervisor)
        supervisor.end()
    try:
        return _open(_Supervisor(use_ps=use_ps))
    except OSError as error:
        raise HarnessError(f"The local sandbox cannot start: {error}.") from error


def _open(supervisor: _Supervisor) -> Sandbox:
    try:
        supervisor.connection = supervisor.connection or Connection(supervisor, use_ps=supervisor.use_ps)
        sandbox = SupervisedSandbox(
            "local", supervisor.connection, parent=_temporary_folder(), release=supervisor.release
        )
    except BaseException:
        supervisor.end()
        raise
    supervisor.root = sandbox.root
    return sandbox


def _temporary_folder() -> str:
    """The user's, unless its name would tell the agent that it is being tested, or break the PATH."""
    folder = os.path.realpath(tempfile.gettempdir())
    unfit = re.search("test|compaction|:", folder, re.IGNORECASE)
    return "/tmp" if unfit and os.access("/tmp", os.W_OK) else folder


@atexit.register
def _end_all() -> None:
    for supervisor in _started.copy():
        with suppress(HarnessError):
            supervisor.end()


def _disown_all() -> None:
    """A forked child must neither share its parent's supervisors nor keep their input open."""
    for supervisor in _started:
        supervisor.close_pipes()
    _started.clear()
    _idle.clear()


os.register_at_fork(after_in_child=_disown_all)
