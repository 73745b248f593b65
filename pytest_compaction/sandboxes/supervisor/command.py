"""One bash command: its input, its capped output and its time limit."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable

from .family import send_signal
from .folder import SYSTEM_PATH, Folder
from .frames import Message, to_bytes
from .loop import Loop

FLOOD_LIMIT = 64 * 1024 * 1024
"""A command that prints more bytes than this is killed."""
GRACE = 1.0
"""Seconds from SIGTERM to SIGKILL at a timeout."""

_LONGEST_ARGUMENT = 100_000
_FULL_PIPE = 1024 * 1024
_RESETTABLE = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}


def find_bash() -> str:
    for folder in ("/bin", *SYSTEM_PATH.split(":"), "/run/current-system/sw/bin"):
        if os.access(folder + "/bash", os.X_OK):
            return folder + "/bash"
    raise FileNotFoundError(f"bash is not installed in any of {SYSTEM_PATH}")


class Output:
    """The first and last bytes of a stream, `keep` in all."""

    def __init__(self, keep: int) -> None:
        self.size = 0
        self._tail_size = keep // 2
        self._head_size = keep - self._tail_size
        self._head = bytearray()
        self._tail = bytearray()

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        room = self._head_size - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[: max(0, len(self._tail) - self._tail_size)]

    @property
    def omitted(self) -> int:
        return self.size - len(self._head) - len(self._tail)

    def kept(self) -> bytes:
        marker = b"\n[... %d bytes omitted ...]\n" % self.omitted if self.omitted else b""
        return bytes(self._head + marker + self._tail)


class BashRun:
    """One bash command, from its start to its reply."""

    def __init__(
        self,
        loop: Loop,
        folder: Folder,
        request: Message,
        stdin: bytes,
        reply: Callable[[Message, bytes], None],
    ) -> None:
        self._loop = loop
        self._reply = reply
        self._output = Output(max(0, request["keep"]))
        self._unsent = memoryview(stdin)
        self._deadline: float = time.monotonic() + request["timeout"]
        self._timed_out = self._flooded = self._killed = False
        self.exit_code: int | None = None
        self.reported = False
        self._reader: int | None = None
        self._writer: int | None = None

        its_input, self._writer = os.pipe()
        loop.watch(self._writer, self._write, writing=True)
        self._reader, its_output = os.pipe()
        loop.watch(self._reader, self._read)
        os.set_blocking(self._writer, False)
        os.set_blocking(self._reader, False)
        try:
            self.pid = _spawn(folder, request, its_input, its_output)
        except BaseException:
            self.close()
            raise
        finally:
            os.close(its_input)
            os.close(its_output)

    def _write(self) -> None:
        assert self._writer is not None
        try:
            self._unsent = self._unsent[os.write(self._writer, self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._loop.close(self._writer)
            self._writer = None

    def _read(self) -> None:
        if self._reader is None:
            return
        try:
            chunk = os.read(self._reader, _FULL_PIPE)
        except BlockingIOError:
            return
        if not chunk:
            self._loop.close(self._reader)
            self._reader = None
        elif not self.reported:  # Later output is dropped, so that a background job can go on printing.
            self._output.add(chunk)
            if self._output.size > FLOOD_LIMIT and self.exit_code is None and not self._killed:
                self._flooded = True
                self._kill()

    def _kill(self) -> None:
        send_signal(-self.pid, signal.SIGKILL)
        self._killed = True
        self._deadline = time.monotonic() + GRACE

    def advance(self) -> float | None:
        """Do what is due. Returns the seconds until more may be, or None once the result is reported."""
        if self.reported:
            return None
        left = self._deadline - time.monotonic()
        stopping = self._timed_out or self._flooded
        # A stopped command is over only when its whole group is: it must not write after the result.
        if self.exit_code is not None and (
            not stopping or not send_signal(-self.pid, 0) or (self._killed and left <= 0)
        ):
            self._report()
            return None
        if left <= 0 and not stopping:
            self._timed_out = True
            self._deadline = time.monotonic() + GRACE
            send_signal(-self.pid, signal.SIGTERM)
        elif left <= 0:
            self._kill()
        # Nothing announces the end of a group whose members are not our children.
        return 0.02 if self._timed_out or self._flooded else min(left, 3600)

    def _report(self) -> None:
        self._read()
        self.reported = True
        result = {
            "exit_code": self.exit_code,
            "omitted": self._output.omitted,
            "timed_out": self._timed_out,
            "flooded": self._flooded,
        }
        self._reply(result, self._output.kept())

    @property
    def spent(self) -> bool:
        return self.reported and self._reader is None and self._writer is None

    def close(self) -> None:
        for fd in (self._reader, self._writer):
            if fd is not None:
                self._loop.close(fd)
        self._reader = self._writer = None


def _spawn(folder: Folder, request: Message, stdin: int, output: int) -> int:
    # What an agent sends or does to its own workspace ends in a shell's error, not in the harness's.
    script = to_bytes(request["command"])
    if b"\0" in script:
        script = b"echo 'bash: a command cannot contain a null byte' >&2; exit 126"
    try:
        os.chdir(folder.workspace)
    except OSError as error:
        script = to_bytes(f'echo "bash: cannot enter the working directory: {error.strerror}" >&2; exit 126')
    try:
        arguments = [b"-c", script]
        if len(script) > _LONGEST_ARGUMENT:
            path = f"{folder.private}/{request['id']}.sh"
            with open(path, "wb") as file:
                file.write(script)
            arguments = [os.fsencode(path)]
        return start(folder, arguments, request["env"], (stdin, output, output))
    finally:
        os.chdir("/")


def start(folder: Folder, arguments: list[bytes], env: dict[str, str], fds: tuple[int, int, int]) -> int:
    """Start bash in a process group of its own, with `fds` as its standard streams."""
    return os.posix_spawn(
        find_bash(),
        [b"bash", *arguments],
        {to_bytes(name): to_bytes(value) for name, value in {**folder.environment, **env}.items()},
        file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(fds)],
        setpgroup=0,
        setsigdef=_RESETTABLE,
        setsigmask=(),
    )
