"""Serves the harness, one trial at a time, and leaves nothing behind when the harness goes."""

from __future__ import annotations

import os
import select
import signal
import time
from contextlib import suppress

from .command import BashRun
from .family import Family, adopt_orphans, become_private, send_signal
from .folder import Folder
from .frames import Decoder, Message, encode
from .loop import Loop
from .streams import Answer, Spawned, Streams
from .stubs import Stubs

_SWEEP_LIMIT = 10


class Tenant:
    """What the supervisor holds for the trial that it is serving."""

    def __init__(self, name: int, folder: Folder, streams: Streams) -> None:
        self.streams = streams
        self.name = name
        self.folder = folder
        self.commands: list[BashRun] = []
        self.unanswered: set[int] = set()
        self.stubs: Stubs | None = None


class Supervisor:
    """Each `op_` method serves one kind of request. It returns the reply, or None to send it later."""

    def __init__(self, *, use_ps: bool) -> None:
        self._adopts = not use_ps and adopt_orphans()
        self._family = Family(os.getpid(), use_ps=use_ps)
        self._loop = Loop()
        self._decoder = Decoder()
        self._trial: Tenant | None = None
        self._serving = True

        self._wakeup, writer = os.pipe()
        os.set_blocking(self._wakeup, False)
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, self._stop)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self._loop.watch(self._wakeup, self._on_signal)
        self._loop.watch(0, self._on_input)

    def serve(self) -> None:
        try:
            while self._serving:
                self._loop.turn(self._advance())
        finally:
            self._end_trial()

    def _stop(self, *_: object) -> None:
        self._serving = False

    def _advance(self) -> float | None:
        if self._trial is None:
            return None
        waits = [command.advance() for command in self._trial.commands]
        self._trial.commands = [command for command in self._trial.commands if not command.spent]
        return min((wait for wait in waits if wait is not None), default=None)

    def _send(self, message: Message, data: bytes = b"") -> None:
        unsent = memoryview(encode(message, data))
        try:
            while unsent:
                unsent = unsent[os.write(1, unsent) :]
        except OSError:
            self._stop()

    def _on_input(self) -> None:
        chunk = os.read(0, 65536)
        if not chunk:
            self._stop()
        for request, data in self._decoder.feed(chunk):
            try:
                reply = self._handle(request, data)
            except Exception as error:
                reply = {"error": str(error) or repr(error)}
            if reply is not None:
                self._send({**reply, "id": request["id"]})

    def _handle(self, request: Message, data: bytes) -> Message | None:
        if request["op"] == "open" and self._trial is None:
            folder = Folder(**request["folder"])
            self._trial = Tenant(request["trial"], folder, Streams(self._loop))
            return {"cwd": folder.workspace}
        # A straggling thread of one trial must not reach the next.
        if self._trial is None or self._trial.name != request["trial"]:
            return {"error": "it is closed"}
        reply: Message | None = getattr(self, "op_" + request["op"])(self._trial, request, data)
        return reply

    def op_install(self, trial: Tenant, request: Message, data: bytes) -> Message:
        if trial.stubs is None:
            event = {"event": "call", "trial": trial.name}
            trial.stubs = Stubs(self._loop, trial.folder, lambda call: self._send({**event, **call}))
        for name in request["programs"]:
            trial.stubs.install(name)
        return {}

    def op_answer(self, trial: Tenant, request: Message, data: bytes) -> Message:
        assert trial.stubs is not None
        trial.stubs.answer(request["slot"], data)
        return {}

    def op_run(self, trial: Tenant, request: Message, data: bytes) -> None:
        def reply(result: Message, output: bytes) -> None:
            trial.unanswered.remove(request["id"])
            self._send({**result, "id": request["id"]}, output)

        command = BashRun(self._loop, trial.folder, request, data, reply)
        trial.commands.append(command)
        trial.unanswered.add(request["id"])

    def _answer(self, request: Message) -> Answer:
        return lambda result, data: self._send({**result, "id": request["id"]}, data)

    def op_spawn(self, trial: Tenant, request: Message, data: bytes) -> Message:
        return trial.streams.spawn(trial.folder, request)

    def op_status(self, trial: Tenant, request: Message, data: bytes) -> Message:
        return trial.streams.children[request["child"]].status(kill=request["kill"])

    def op_kill(self, trial: Tenant, request: Message, data: bytes) -> Message:
        trial.streams.children[request["child"]].kill_alone()
        return {}

    def op_listen(self, trial: Tenant, request: Message, data: bytes) -> Message:
        return trial.streams.listen()

    def op_accept(self, trial: Tenant, request: Message, data: bytes) -> None:
        trial.streams.accept(request["stream"], self._answer(request))

    def op_read(self, trial: Tenant, request: Message, data: bytes) -> None:
        trial.streams.read(request["stream"], self._answer(request))

    def op_write(self, trial: Tenant, request: Message, data: bytes) -> None:
        trial.streams.write(request["stream"], data, self._answer(request))

    def op_shut(self, trial: Tenant, request: Message, data: bytes) -> Message:
        for number in request["streams"]:
            trial.streams.shut(number)
        return {}

    def op_processes(self, trial: Tenant, request: Message, data: bytes) -> Message:
        members = self._family.members() if self._may_have_members() else []
        return {"processes": [(entry.pid, entry.parent, self._family.argv(entry)) for entry in members]}

    def op_signal(self, trial: Tenant, request: Message, data: bytes) -> Message:
        ours = any(entry.pid == request["pid"] for entry in self._family.members())
        return {"sent": ours and send_signal(request["pid"], request["number"])}

    def op_close(self, trial: Tenant, request: Message, data: bytes) -> Message:
        self._end_trial()
        return {}

    def _on_signal(self) -> None:
        self._may_have_members()

    def _may_have_members(self) -> bool:
        """Collect the children that have ended. One who adopts orphans and has no child has no family."""
        with suppress(BlockingIOError):
            os.read(self._wakeup, 65536)
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return not self._adopts
            if not pid:
                return True
            started: list[BashRun | Spawned] = []
            if self._trial:
                started = [*self._trial.commands, *self._trial.streams.children.values()]
            for command in started:
                if command.pid == pid and command.exit_code is None:
                    code = os.waitstatus_to_exitcode(status)
                    command.exit_code = code if code >= 0 else 128 - code

    def _sweep(self) -> None:
        deadline = time.monotonic() + _SWEEP_LIMIT
        while self._may_have_members():
            members = self._family.members()
            if not members and not self._adopts:
                return
            if time.monotonic() > deadline:
                raise TimeoutError(f"processes outlived SIGKILL: {[entry.pid for entry in members]}")
            for entry in members:
                send_signal(entry.pid, signal.SIGKILL)
            select.select([self._wakeup], [], [], 0.02)

    def _end_trial(self) -> None:
        trial, self._trial = self._trial, None
        if trial is None:
            return
        try:
            self._sweep()
        finally:
            for request_id in trial.unanswered:
                self._send({"id": request_id, "error": "it was closed while the command ran"})
            for command in trial.commands:
                command.close()
            if trial.stubs:
                trial.stubs.close()
            trial.streams.close()
            trial.folder.remove()


def main(options: Message) -> None:
    # The agent runs as the same user, and could otherwise write to the harness in our name.
    if options["confined"] and not become_private():
        raise SystemExit("The sandbox's Python has no working ctypes module.")
    with suppress(PermissionError):  # It already leads a session.
        os.setsid()
    os.chdir("/")
    os.umask(0o022)
    Supervisor(use_ps=options["use_ps"]).serve()
