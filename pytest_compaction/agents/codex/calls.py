"""Logs tool calls. The traffic says what the model asked and was shown, Codex's events what happened."""

import posixpath
import re
import shlex
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from pytest_compaction.agents.codex import tools
from pytest_compaction.base import shell
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway import responses
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.record.events import Op, ToolCall, ToolResult
from pytest_compaction.record.log import Log

_EVENT_PATIENCE = 20.0
_EXIT_PATIENCE = 0.5
"""Seconds by which the event of a command's end may trail the result of the script that ran it."""


@dataclass
class _Part:
    """One command or one file of a call."""

    call: ToolCall
    ending: Json | None = None
    """Codex's item for it, once it has ended."""
    result: ToolResult | None = None


@dataclass
class _Open:
    """A call of the model's whose result the model has not been sent yet."""

    use: tools.Use
    wrapped: bool
    parts: list[_Part] = field(default_factory=list)
    returned: bool = False


class CodexCalls:
    """The gateway's threads call `issued` and `shown`. The thread that reads events calls `hear`."""

    def __init__(self, log: Log, root: str, unwrap: Callable[[tools.Use], tools.Use]) -> None:
        self._log, self._root, self._unwrap = log, root, unwrap
        self._changed = threading.Condition()
        self._open: dict[str, _Open] = {}
        self._by_item: dict[str, _Part] = {}
        self._sessions: dict[str, str] = {}
        self._in_script: list[_Part] = []
        self._turn = 0

    def issued(self, item: Json, turn: int) -> None:
        """Log a call before Codex gets it."""
        id, sent = item["call_id"], (item["name"], responses.input_of(item))
        tool, input = use = self._unwrap(sent)
        cwd = posixpath.normpath(posixpath.join(self._root, str(input.get("workdir") or "")))
        call = ToolCall(id=id, turn=turn, tool=sent[0], input=sent[1], cwd=cwd)
        with self._changed:
            self._turn = turn
            calls = [call]
            if files := tools.patched_files(use):
                calls = [
                    call.model_copy(
                        update={"id": f"{id}.{n}" if n else id, "op": op, "path": self._relative(cwd, path)}
                        | {"cwd": self._root}
                    )
                    for n, (op, path) in enumerate(files)
                ]
            elif tool == "exec_command":
                calls = [call.model_copy(update={"op": "run", "command": str(input.get("cmd", ""))})]
            elif tool == "write_stdin":
                command = self._sessions.get(str(input.get("session_id")), "")
                calls = [call.model_copy(update={"command": command})]
            self._open[id] = _Open(use, use != sent, [self._begin(each) for each in calls])

    def hear(self, method: str, item: Json) -> None:
        kind = item.get("type")
        with self._changed:
            if method == "rawResponseItem/completed":
                if kind in responses.OUTPUTS and (call := self._open.get(item["call_id"])):
                    call.returned = True
                    if call.use[0] in tools.SCRIPTS:  # No event names its script, so order must tell.
                        call.parts += self._in_script
                        self._in_script = []
            elif kind in ("commandExecution", "fileChange"):
                if item["id"] not in self._by_item:
                    self._started(item)
                if method == "item/completed":
                    part = self._by_item[item["id"]]
                    part.ending = item
                    if part.result:  # A command can end long after its call returned.
                        part.result = _with_ending(part, part.result)
                        self._log.amend(part.result)
            self._changed.notify_all()

    def shown(self, history: list[Json]) -> None:
        """Log the results that a request brings to the model for the first time."""
        for item in history:
            if item.get("type") in responses.OUTPUTS and item["call_id"] in self._open:
                for part in self._settle(item["call_id"], responses.text_of(item["output"])):
                    self._log_result(part)

    def _log_result(self, part: _Part) -> None:
        """The log may hold a result back, so no lock is held, and the command can end meanwhile."""
        logged = part.result
        assert logged
        self._log.add(logged)
        with self._changed:
            if part.result and part.result is not logged:
                self._log.amend(part.result)

    def _settle(self, id: str, shown: str) -> list[_Part]:
        with self._changed:
            call = self._open[id]
            if not self._changed.wait_for(lambda: call.returned, _EVENT_PATIENCE):
                raise HarnessError(f"codex sent no event for the result of the call {id}")
            del self._open[id]
            missing = [self._relative(self._root, path) for path in tools.missing_files(shown)]
            outcome = tools.outcome_of(call.use, shown, call.wrapped)
            inner = call.parts[1:] if call.use[0] in tools.SCRIPTS else []
            if call.use[0] in tools.SCRIPTS:
                self._changed.wait_for(lambda: all(part.ending for part in inner), _EXIT_PATIENCE)
                # A patch that finds no file leaves no event.
                call.parts += [self._file(f"{id}.{n}", "edit", path) for n, path in enumerate(missing, 1)]
            for part in call.parts:
                gone = part.call.op == "edit" and part.call.path in missing and not part.ending
                result = ToolResult(id=part.call.id, shown=shown, missing=gone, is_error=gone)
                if any(part is other for other in inner):
                    background = part.ending is None
                else:
                    background = bool(part.call.command) and outcome.session is not None
                    code = outcome.exit_code if part.call.command else None
                    result = result.model_copy(update={"is_error": gone or outcome.failed, "exit_code": code})
                if background:
                    part.call = part.call.model_copy(update={"background": True})
                    self._log.amend(part.call)
                result = _with_ending(part, result)
                limited = re.search(r"(?:^|[;&|]\s*)timeout\s", part.call.command) is not None
                timed_out = limited and outcome.session is None and result.exit_code == shell.TIMED_OUT
                part.result = result.model_copy(update={"timed_out": timed_out})
            return call.parts

    def _started(self, item: Json) -> None:
        id = item["id"]
        command = _inside_shell(item.get("command") or "")
        waiting = [call for call in self._open.values() if call.wrapped and not call.returned]
        named = [call for call in waiting if call.parts[0].call.command == command]  # Among parallel calls.
        owner = self._open.get(id) or next(iter(named or waiting), None)
        if owner:
            parts = owner.parts
        elif item["type"] == "fileChange":
            parts = [
                self._file(
                    f"{id}.{n}", "write" if change["kind"]["type"] == "add" else "edit", change["path"]
                )
                for n, change in enumerate(item["changes"])
            ]
        else:
            call = ToolCall(
                id=id, turn=self._turn, tool="exec_command", op="run", command=command, cwd=item["cwd"]
            )
            parts = [self._begin(call)]
        if not owner:
            self._in_script += parts
        self._by_item[id] = parts[0]
        for part in parts[1:]:  # The files of one patch share its item.
            part.ending = item
        if session := item.get("processId"):
            self._sessions[str(session)] = parts[0].call.command

    def _file(self, id: str, op: Op, path: str) -> _Part:
        path = self._relative(self._root, path)
        return self._begin(
            ToolCall(id=id, turn=self._turn, tool="apply_patch", op=op, path=path, cwd=self._root)
        )

    def _begin(self, call: ToolCall) -> _Part:
        self._log.add(call)
        return _Part(call)

    def _relative(self, cwd: str, path: str) -> str:
        return posixpath.normpath(posixpath.join(cwd, path)).removeprefix(self._root.rstrip("/") + "/")


def _with_ending(part: _Part, result: ToolResult) -> ToolResult:
    """The result, with what Codex's own event says of it."""
    if (item := part.ending) is None:
        return result
    failed = not part.call.background and item.get("status") in ("failed", "declined")
    ending: Json = {"is_error": result.is_error or failed}
    if item["type"] == "commandExecution":
        code, output = item.get("exitCode"), item.get("aggregatedOutput") or ""
        if not isinstance(code, int) and item.get("status") == "completed":
            raise HarnessError(f"codex gave no exit status for `{part.call.command[:200]}`")
        if isinstance(code, int) and code >= 0:
            ending["exit_code"] = code
        ending["output"] = None if output in result.shown else output
    return result.model_copy(update=ending)


def _inside_shell(command: str) -> str:
    """The model's own words in `/bin/bash -c '...'`."""
    try:
        return shell.script_of(shlex.split(command)) or command
    except ValueError:
        return command
