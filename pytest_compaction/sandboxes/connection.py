"""The harness's end of the conversation with a supervisor, over any channel of bytes."""

import itertools
import threading
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from queue import Empty, SimpleQueue
from typing import Protocol, TypeVar

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes import supervisor
from pytest_compaction.sandboxes.supervisor.frames import Decoder, Message, encode

# The supervisor's source comes as the first line of its input. So no file of ours has to be in the
# sandbox, and none is named in a listing of its processes.
PYTHON_ARGUMENTS = ("-I", "-S", "-X", "utf8", "-c", "import sys;exec(sys.stdin.buffer.readline())")
"""What a channel passes to the sandbox's Python."""

_PROGRAM = """
import os
package = sys.modules["supervisor"] = type(sys)("supervisor")
package.__path__ = []
for name, source in {sources!a}:
    module = sys.modules["supervisor." + name] = type(sys)("supervisor." + name)
    module.__package__ = "supervisor"
    exec(compile(source, name, "exec"), module.__dict__)
os.write(1, {ready!a})
module.main({options!a})
"""

PATIENCE = 60.0
"""Seconds that a supervisor may take beyond what was asked of it."""
MAX_FRAME = 128 * 2**20

T = TypeVar("T")
Reply = tuple[Message, bytes]
Mailbox = SimpleQueue[Reply | HarnessError]


def field(message: Message, name: str, kind: type[T]) -> T:
    """A part of a supervisor's message, which comes from the agent's side and is not trusted."""
    value = message.get(name)
    if not isinstance(value, kind):
        raise HarnessError(f"The sandbox sent a message without a proper {name!r}.")
    return value


class Channel(Protocol):
    """The standard input and output of a Python started with `PYTHON_ARGUMENTS`."""

    def send(self, data: bytes) -> None:
        """Write all of it, or raise OSError."""

    def receive(self) -> bytes:
        """Wait for some bytes. None come once the supervisor has ended."""

    def hang_up(self) -> None:
        """Close the supervisor's input, at which it cleans up and ends. May be called again."""

    def last_words(self) -> str:
        """What the supervisor wrote to standard error."""


@cache
def _program(use_ps: bool, confined: bool) -> bytes:
    folder = files(supervisor)
    sources = [(name, (folder / f"{name}.py").read_text("utf-8")) for name in supervisor.MODULES]
    options = {"use_ps": use_ps, "confined": confined}
    program = _PROGRAM.format(sources=sources, ready=encode({"id": 0}), options=options)
    return f"exec({program!a})\n".encode()


class Connection:
    """Sends requests to a supervisor, and hands each reply to whoever waits for it."""

    def __init__(self, channel: Channel, *, use_ps: bool = False, confined: bool = False) -> None:
        self._channel = channel
        self._ids = itertools.count(1)
        self._sending = threading.Lock()
        self._mailboxes: dict[int, Mailbox] = {0: (ready := Mailbox())}
        self.failure: str | None = None
        self.listener: Callable[[Message], None] | None = None
        """Takes the supervisor's events on the reading thread, so it must not block."""
        self._reader = threading.Thread(target=self._read, name="sandbox-reader", daemon=True)
        self._reader.start()
        # Until it is ready the supervisor reads through a buffer, which would swallow a request.
        self._exchange(0, _program(use_ps, confined), ready, PATIENCE)

    def request(
        self, message: Message, data: bytes = b"", *, wait: float = 0, mailbox: Mailbox | None = None
    ) -> Reply:
        """Send a request, and wait for its reply or for an error that someone puts in `mailbox`."""
        number = next(self._ids)
        frame = encode({**message, "id": number}, data)
        reply, data = self._exchange(number, frame, mailbox or Mailbox(), wait + PATIENCE)
        if "error" in reply:
            raise HarnessError(f"The sandbox failed at {message['op']!r}: {reply['error']}.")
        return reply, data

    def _exchange(self, number: int, frame: bytes, mailbox: Mailbox, timeout: float) -> Reply:
        self._mailboxes[number] = mailbox
        try:
            if self.failure:
                raise HarnessError(self.failure)
            self._send(frame)
            reply = mailbox.get(timeout=min(max(timeout, PATIENCE), 1e9))
        except Empty:
            self._break("The sandbox's supervisor stopped answering.")
            raise HarnessError(self.failure) from None
        finally:
            del self._mailboxes[number]
        if isinstance(reply, HarnessError):
            raise reply
        return reply

    def _send(self, frame: bytes) -> None:
        with self._sending:
            try:
                self._channel.send(frame)
            except OSError as error:
                self._reader.join(1)  # The reader learns the cause.
                self._break(f"The sandbox's supervisor cannot be reached: {error}.")
            except BaseException:  # Half a frame may be out, and nothing can follow that.
                self._break("The sandbox was interrupted in the middle of a request.")
                self._channel.hang_up()
                raise

    def _read(self) -> None:
        decoder = Decoder(MAX_FRAME)
        try:
            while chunk := self._channel.receive():
                for message, data in decoder.feed(chunk):
                    if "event" in message:
                        if listener := self.listener:
                            listener(message)
                    elif mailbox := self._mailboxes.get(message["id"]):
                        mailbox.put((message, data))
            self._break(f"The sandbox's supervisor ended. {self._channel.last_words()}".strip())
        except Exception as error:
            self._break(f"The connection to the sandbox broke: {error!r}.")

    def _break(self, reason: str) -> None:
        self.failure = self.failure or reason
        for mailbox in self._mailboxes.copy().values():
            mailbox.put(HarnessError(self.failure))

    def close(self, timeout: float) -> bool:
        """Tell the supervisor to clean up and end. Returns whether it ended in time."""
        self._channel.hang_up()
        self._reader.join(timeout)
        return not self._reader.is_alive()
