"""The one implementation of `Sandbox`. Its kinds differ only in how they start a supervisor."""

import itertools
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pytest_compaction.errors import HarnessError
from pytest_compaction.sandboxes.base import Backstage, BackstageCall, Finished, Process
from pytest_compaction.sandboxes.connection import Connection, Mailbox, Reply
from pytest_compaction.sandboxes.supervisor.frames import Message, to_bytes

_trials = itertools.count()


class SupervisedSandbox:
    def __init__(
        self,
        name: str,
        connection: Connection,
        *,
        parent: str,
        release: Callable[[bool], None],
        on_host: Callable[[str], Path] = Path,
    ) -> None:
        """Start a trial in a new folder under `parent`, a path in the sandbox that `on_host` translates.

        `close` calls `release` once, with whether the supervisor has cleaned up and could serve again.
        """
        self.name = name
        self._connection = connection
        self._release = release
        self._trial = next(_trials)
        self._answers: dict[str, Backstage] = {}
        self._running: set[Mailbox] = set()
        self._backstage_failure: tuple[str, BaseException] | None = None
        self._closing = threading.RLock()
        self._closed = False
        opened, _ = self._request("open", {"parent": parent})
        self.cwd: str = opened["cwd"]
        self.workspace = on_host(self.cwd)
        self.root = on_host(opened["root"])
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
        mailbox = Mailbox()
        self._running.add(mailbox)
        try:
            if self._backstage_failure:
                raise self._backstage_error()
            result, output = self._request("run", fields, stdin, wait=timeout, mailbox=mailbox)
        finally:
            self._running.discard(mailbox)
        return Finished(
            exit_code=result["exit_code"],
            output=output.decode("utf-8", "replace"),
            omitted=result["omitted"],
            timed_out=result["timed_out"],
            flooded=result["flooded"],
        )

    def processes(self) -> list[Process]:
        found = self._inquire("processes", {}).get("processes", ())
        return [Process(pid, parent, tuple(argv)) for pid, parent, argv in found]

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
            threading.Thread(target=self._answer, args=(event,), name="backstage", daemon=True).start()

    def _answer(self, event: Message) -> None:
        call = BackstageCall(event["program"], tuple(event["args"]), event["pid"])
        try:
            code = to_bytes(self._answers[call.program](call))
            self._inquire("answer", {"slot": event["slot"]}, code)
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
