"""The harness's end of a child's pipes, and of the relay from the sandbox's loopback."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.connection import Reply, field
from pytest_compaction.sandboxes.supervisor.frames import Message

MAX_LINE = 64 * 2**20
MAX_CONNECTIONS = 64
"""More wait their turn."""

_FOREVER = 1e9
_GRACE = 2.0


class Requester(Protocol):
    def __call__(self, op: str, fields: Message, data: bytes = b"", *, wait: float = 0) -> Reply: ...


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="sandbox-stream", daemon=True)
    thread.start()
    return thread


class _Pair:
    """Two of the supervisor's streams, one each way."""

    def __init__(self, request: Requester, opened: Message) -> None:
        self._request = request
        self.reading, self.writing = field(opened, "reading", int), field(opened, "writing", int)

    def read(self) -> bytes:
        return self._request("read", {"stream": self.reading}, wait=_FOREVER)[1]

    def write(self, data: bytes) -> bool:
        return not self._request("write", {"stream": self.writing}, data, wait=_FOREVER)[0].get("ended")

    def shut(self, *streams: int) -> None:
        with suppress(HarnessError):
            self._request("shut", {"streams": streams})


class PipedChild:
    """A `Child` whose pipes are read and written through the supervisor."""

    def __init__(self, request: Requester, opened: Message) -> None:
        self._request = request
        self._pipes = _Pair(request, opened)
        self._writing = threading.Lock()
        self._changed = threading.Condition()
        self._unread = bytearray()
        self._ended = self._closed = False
        _in_background(self._collect)

    def _collect(self) -> None:
        with suppress(HarnessError):  # `last_words` tells of a lost sandbox.
            while chunk := self._pipes.read():
                with self._changed:
                    self._unread += chunk
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: len(self._unread) <= MAX_LINE or self._closed)
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def write(self, data: bytes) -> None:
        with self._writing:
            if not self._pipes.write(data):
                raise HarnessError(f"The process has ended, or closed its input: {self.last_words()}")

    def read_line(self, timeout: float | None = None) -> bytes:
        unread = self._unread
        with self._changed:
            if not self._changed.wait_for(
                lambda: self._ended or b"\n" in unread or len(unread) > MAX_LINE, timeout
            ):
                raise TimeoutError
            end = unread.find(b"\n") + 1 or len(unread)
            if end > MAX_LINE:
                raise HarnessError(f"The process printed a line of more than {MAX_LINE >> 20} MiB.")
            line = bytes(unread[:end])
            del unread[:end]
            self._changed.notify_all()
            return line

    def _status(self, patience: float, *, kill: bool = False) -> Message:
        deadline = time.monotonic() + patience
        while True:
            status, _ = self._request("status", {"child": self._pipes.reading, "kill": kill})
            if status.get("exit_code") is not None or time.monotonic() >= deadline:
                return status
            time.sleep(0.005)

    def last_words(self) -> str:
        try:
            status = self._status(_GRACE if self._ended else 0.1)  # Its pipes close just before it ends.
            said = field(status, "said", str).encode(errors="replace").decode().strip()
        except HarnessError as error:
            return str(error)
        code = status.get("exit_code")
        return said if code is None else f"{said} (exit status {code})".strip()

    def kill(self) -> None:
        with suppress(HarnessError):
            self._request("kill", {"child": self._pipes.reading})

    def close(self) -> None:
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify_all()
        self._pipes.shut(self._pipes.writing)
        with suppress(HarnessError):
            if self._status(_GRACE).get("exit_code") is None:
                self._status(_GRACE, kill=True)
        self._pipes.shut(self._pipes.reading)


class Relay:
    """Hands each connection to a port in the sandbox to `serve`, as one end of a socket pair."""

    def __init__(self, request: Requester, serve: Callable[[socket.socket], None]) -> None:
        self._request, self._serve = request, serve
        self._room = threading.Semaphore(MAX_CONNECTIONS)
        opened, _ = request("listen", {})
        self.port = field(opened, "port", int)
        _in_background(self._accept, field(opened, "stream", int))

    def _accept(self, stream: int) -> None:
        with suppress(HarnessError):  # The sandbox has closed.
            while self._room.acquire():
                accepted, _ = self._request("accept", {"stream": stream}, wait=_FOREVER)
                _in_background(self._connect, _Pair(self._request, accepted))

    def _connect(self, inside: _Pair) -> None:
        ours, theirs = socket.socketpair()
        with ours:
            outward = _in_background(self._carry_out, inside, ours)
            _in_background(self._hand_over, theirs)
            with suppress(HarnessError, OSError):
                while (chunk := ours.recv(262144)) and inside.write(chunk):
                    pass
            inside.shut(inside.writing, inside.reading)
            with suppress(OSError):
                ours.shutdown(socket.SHUT_RDWR)
            outward.join()
        self._room.release()

    def _hand_over(self, connection: socket.socket) -> None:
        with connection:
            self._serve(connection)

    def _carry_out(self, inside: _Pair, ours: socket.socket) -> None:
        with suppress(HarnessError, OSError):
            while chunk := inside.read():
                ours.sendall(chunk)
        with suppress(OSError):
            ours.shutdown(socket.SHUT_WR)
