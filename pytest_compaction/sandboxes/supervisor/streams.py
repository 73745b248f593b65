"""Long-lived children and loopback connections, as numbered descriptors that the harness reads and writes.

Nothing is read until the harness asks, and a write is answered once it is out. So a slow reader holds
back only its own writer, and nothing piles up here.
"""

from __future__ import annotations

import itertools
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from .command import Output, start
from .family import send_signal
from .folder import Folder
from .frames import Message, to_bytes, to_text
from .loop import Loop

if TYPE_CHECKING:
    from socket import socket

Answer = Callable[[Message, bytes], None]


class Spawned:
    """A long-lived process that the supervisor started."""

    def __init__(self, loop: Loop, pid: int, errors: int) -> None:
        self.pid = pid
        self.exit_code: int | None = None
        self._loop = loop
        self._said = Output(4000)
        self._errors: int | None = errors
        os.set_blocking(errors, False)
        loop.watch(errors, self._read)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            if self._errors is not None and (chunk := os.read(self._errors, 65536)):
                self._said.add(chunk)
            else:
                self.close()

    def status(self, *, kill: bool) -> Message:
        if kill and self.exit_code is None:
            send_signal(-self.pid, signal.SIGKILL)
        self._read()
        return {"exit_code": self.exit_code, "said": to_text(self._said.kept())}

    def kill_alone(self) -> None:
        if self.exit_code is None:
            send_signal(self.pid, signal.SIGKILL)

    def close(self) -> None:
        if self._errors is not None:
            self._loop.close(self._errors)
            self._errors = None


class Streams:
    """A trial's open pipes and connections, by number."""

    def __init__(self, loop: Loop) -> None:
        self.children: dict[int, Spawned] = {}
        self._loop = loop
        self._numbers = itertools.count()
        self._fds: dict[int, int] = {}
        self._sockets: dict[int, socket] = {}
        self._waiting: dict[int, Answer] = {}

    def _add(self, fd: int, owner: socket | None = None) -> int:
        os.set_blocking(fd, False)
        number = next(self._numbers)
        self._fds[number] = fd
        if owner:
            self._sockets[number] = owner
        return number

    def spawn(self, folder: Folder, request: Message) -> Message:
        (its_input, writer), (reader, its_output), (errors, its_errors) = os.pipe(), os.pipe(), os.pipe()
        # Through bash, which searches the PATH and explains a missing file or interpreter.
        arguments = [b"-c", b'exec "$@"', b"bash", *map(to_bytes, request["argv"])]
        try:
            os.chdir(folder.workspace)
            pid = start(folder, arguments, request["env"], (its_input, its_output, its_errors))
        except BaseException:
            for fd in (writer, reader, errors):
                os.close(fd)
            raise
        finally:
            os.chdir("/")
            for fd in (its_input, its_output, its_errors):
                os.close(fd)
        writing, reading = self._add(writer), self._add(reader)
        self.children[reading] = Spawned(self._loop, pid, errors)
        return {"writing": writing, "reading": reading}

    def listen(self) -> Message:
        import socket

        server = socket.create_server(("127.0.0.1", 0))
        return {"stream": self._add(server.fileno(), server), "port": server.getsockname()[1]}

    def accept(self, number: int, answer: Answer) -> None:
        import socket

        def attempt(_: int) -> tuple[Message, bytes] | None:
            try:
                connection, _address = self._sockets[number].accept()
            except ConnectionError:
                return None
            with suppress(OSError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reading = self._add(os.dup(connection.fileno()))
            return {"reading": reading, "writing": self._add(connection.fileno(), connection)}, b""

        self._when_ready(number, attempt, answer)

    def read(self, number: int, answer: Answer) -> None:
        self._when_ready(number, lambda fd: ({}, os.read(fd, 262144)), answer)

    def write(self, number: int, data: bytes, answer: Answer) -> None:
        unsent = memoryview(data)

        def attempt(fd: int) -> tuple[Message, bytes] | None:
            nonlocal unsent
            unsent = unsent[os.write(fd, unsent) :]
            return None if unsent else ({}, b"")

        self._when_ready(number, attempt, answer, writing=True)

    def _when_ready(
        self,
        number: int,
        attempt: Callable[[int], tuple[Message, bytes] | None],
        answer: Answer,
        *,
        writing: bool = False,
    ) -> None:
        if number not in self._fds:
            answer({"ended": True}, b"")
            return
        fd = self._fds[number]

        def ready() -> None:
            try:
                result = attempt(fd)
            except BlockingIOError:
                return
            except OSError:
                result = {"ended": True}, b""
            if result:
                self._loop.forget(fd)
                self._waiting.pop(number)(*result)

        self._loop.watch(fd, ready, writing=writing)
        self._waiting[number] = answer

    def shut(self, number: int) -> None:
        if (fd := self._fds.pop(number, None)) is None:
            return
        if answer := self._waiting.pop(number, None):
            self._loop.forget(fd)
            answer({"ended": True}, b"")
        if owner := self._sockets.pop(number, None):
            import socket

            with owner, suppress(OSError):
                owner.shutdown(socket.SHUT_WR)
        else:
            os.close(fd)

    def close(self) -> None:
        for number in list(self._fds):
            self.shut(number)
        for child in self.children.values():
            child.close()
