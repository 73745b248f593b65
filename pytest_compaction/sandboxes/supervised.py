"""The one implementation of `Sandbox`. Its kinds differ only in how they start a supervisor."""

import itertools
import shlex
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes.base import Backstage, BackstageCall, Child, Finished, Process, Program
from pytest_compaction.sandboxes.connection import Connection, Mailbox, Reply, field
from pytest_compaction.sandboxes.engine import AGENTS
from pytest_compaction.sandboxes.streams import PipedChild, Relay
from pytest_compaction.sandboxes.supervisor.frames import Message, to_bytes

_trials = itertools.count()


class SupervisedSandbox:
    """A `Sandbox` that has a supervisor do each thing."""

    def __init__(
        self,
        name: str,
        connection: Connection,
        *,
        folder: Mapping[str, str],
        programs: Mapping[Program, str],
        release: Callable[[bool], None],
        mount: tuple[Path, str] | None = None,
        prepare: Callable[[], None] = lambda: None,
    ) -> None:
        """Start a trial in the supervisor's `Folder(**folder)`.

        `mount` is the workspace on the host and inside, if they differ. `prepare` precedes each process.
        `close` calls `release` once, with whether the supervisor has cleaned up and could serve again.
        """
        self.name = name
        self._connection = connection
        self._release = release
        self._programs = programs
        self._prepare = prepare
        self._trial = next(_trials)
        self._answers: dict[str, Backstage] = {}
        self._running: set[Mailbox] = set()
        self._backstage_failure: tuple[str, BaseException] | None = None
        self._closing = threading.RLock()
        self._closed = False
        opened, _ = self._request("open", {"folder": folder})
        self.workspace, self.cwd = mount or (Path(opened["cwd"]), field(opened, "cwd", str))
        connection.listener = self._on_event

    def _request(
        self, op: str, fields: Message, data: bytes = b"", *, wait: float = 0, mailbox: Mailbox | None = None
    ) -> Reply:
        if self._closed and op != "close":
            raise HarnessError("The sandbox is closed.")
        message = {"op": op, "trial": self._trial, **fields}
        return self._connection.request(message, data, wait=wait, mailbox=mailbox)

    def install(self, programs: Sequence[str], answer: Backstage) -> None:
        if programs:
            self._answers.update(dict.fromkeys(programs, answer))
            self._request("install", {"programs": list(programs)})

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        keep: int = 30_000,
    ) -> Finished:
        fields = {"command": command, "timeout": timeout, "env": dict(env or {}), "keep": keep}
        self._prepare()
        mailbox = Mailbox()
        self._running.add(mailbox)
        try:
            if self._backstage_failure:
                raise self._backstage_error()
            result, output = self._request("run", fields, stdin, wait=timeout, mailbox=mailbox)
        finally:
            self._running.discard(mailbox)
        return Finished(
            exit_code=field(result, "exit_code", int),
            output=output.decode("utf-8", "replace"),
            omitted=field(result, "omitted", int),
            timed_out=field(result, "timed_out", bool),
            flooded=field(result, "flooded", bool),
        )

    def locate(self, program: Program) -> str:
        path = self._programs.get(program)
        if path and not self.run(f"test -x {shlex.quote(path)}", timeout=30).exit_code:
            return path
        if self.name == "docker" and path and path.startswith(f"{AGENTS}/"):
            advice = f"Use an image that has it as {path}" if program.mounts else ""
            raise HarnessError(
                f"Neither this machine nor the image has a {program.name} that runs in a Linux container. "
                f"{advice or 'Run `pytest-compaction image --agents`'}."
            )
        cause = "its user may not run that file" if path else "it was not opened with that program"
        raise HarnessError(f"The {self.name} sandbox cannot run {program.path or program.name}: {cause}.")

    def spawn(self, argv: Sequence[str], env: Mapping[str, str]) -> Child:
        self._prepare()
        return PipedChild(self._request, self._request("spawn", {"argv": list(argv), "env": dict(env)})[0])

    def listen(self, serve: Callable[[socket.socket], None]) -> int:
        return Relay(self._request, serve).port

    def processes(self) -> list[Process]:
        found = self._inquire("processes", {}).get("processes", ())
        try:
            return [Process(int(pid), int(parent), tuple(map(str, argv))) for pid, parent, argv in found]
        except (TypeError, ValueError) as error:
            raise HarnessError("The sandbox sent a malformed list of processes.") from error

    def signal(self, pid: int, number: int) -> bool:
        return bool(self._inquire("signal", {"pid": pid, "number": number}).get("sent"))

    def _inquire(self, op: str, fields: Message, data: bytes = b"") -> Message:
        """A request about processes, of which a closed sandbox has none."""
        try:
            return self._request(op, fields, data)[0]
        except HarnessError:
            if self._closed:
                return {}
            raise

    def _on_event(self, event: Message) -> None:
        if event["event"] == "call" and event["trial"] == self._trial:
            # An error here is on the reading thread, and breaks the connection.
            arguments = tuple(map(str, field(event, "args", list)))
            call = BackstageCall(field(event, "program", str), arguments, field(event, "pid", int))
            if call.program in self._answers:
                work = call, field(event, "slot", int)
                threading.Thread(target=self._answer, args=work, name="backstage", daemon=True).start()

    def _answer(self, call: BackstageCall, slot: int) -> None:
        try:
            code = to_bytes(self._answers[call.program](call))
            self._inquire("answer", {"slot": slot}, code)
        except BaseException as error:
            # The caller is left waiting until `close`, so that no made-up answer shapes the workspace.
            self._backstage_failure = self._backstage_failure or (call.program, error)
            for mailbox in self._running.copy():
                mailbox.put(self._backstage_error())

    def _backstage_error(self) -> HarnessError:
        assert self._backstage_failure
        program, cause = self._backstage_failure
        error = HarnessError(f"The backstage program {program!r} failed: {type(cause).__name__}: {cause}")
        error.__cause__ = cause
        return error

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            clean = False
            try:
                self._closed = True
                self._connection.listener = None
                self._request("close", {})
                clean = True
            except HarnessError:
                # A lost supervisor is news for `run`; here `release` makes up for it.
                if not self._connection.failure:
                    raise
            finally:
                self._release(clean)
