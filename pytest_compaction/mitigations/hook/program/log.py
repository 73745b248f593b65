"""What a session did, written down as it happens. Each kind has its own file, so a call reads little."""

from __future__ import annotations

import os
import re
import time
from binascii import crc32
from functools import cache

from . import storage, tools
from .call import HookCall
from .catalogue import WRITERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KINDS = ("commands", "paths", "files", "prompts")
_MAX_COMMAND = 1000
_MAX_PROMPT = 10_000
_KEPT_SECONDS = 30 * 24 * 3600


def read(call: HookCall, kind: str) -> list[dict[str, Any]]:
    return storage.entries(call.state, f"{call.session}/{kind}.jsonl")


def _add(call: HookCall, kind: str, **entry: object) -> None:
    storage.append(call.state, f"{call.session}/{kind}.jsonl", entry)


def record(call: HookCall) -> None:
    if call.event in ("PostToolUse", "PostToolUseFailure"):
        if call.command:
            _record_command(call)
        _record_paths(call)
    elif call.event == "UserPromptSubmit":
        prompt = call.text("prompt")
        if prompt.strip() and not prompt.startswith("<task-notification>"):
            _add(call, "prompts", text=prompt[:_MAX_PROMPT], whole=len(prompt) <= _MAX_PROMPT)
    elif call.event == "SessionStart" and call.text("source") == "handoff":
        _take_over(call)
    elif call.event == "SessionStart" and call.text("source") == "startup":
        _forget_old_sessions(call)


def exit_status(call: HookCall) -> int | None:
    """None where the client does not tell, as when it sends only the output."""
    if isinstance(code := call.response.get("exit_code"), int):
        return 128 - code if code < 0 else code
    if call.event == "PostToolUseFailure":
        told = re.match(r"Exit code (\d{1,3})\b", call.text("error"))
        return int(told[1]) if told else None
    # Claude Code takes some statuses for success, such as grep's 1, and then adds an interpretation.
    return 0 if "stdout" in call.response and not call.response.get("returnCodeInterpretation") else None


def _record_command(call: HookCall) -> None:
    status = exit_status(call)
    failed = call.event == "PostToolUseFailure"
    if status:
        end = "killed" if status == 124 or 128 < status < 160 else "failed"
    elif call.sent.get("is_interrupt") or call.response.get("interrupted"):
        end, status = "killed", None
    elif not failed and (call.input.get("run_in_background") or call.response.get("backgroundTaskId")):
        end, status = "background", None
    else:
        end = "failed" if failed else "ok" if status == 0 else "unknown"
    command = call.command
    key = crc32(f"{call.cwd}\0{command}".encode(errors="replace"))
    if len(command) > _MAX_COMMAND:
        command = f"{command[: _MAX_COMMAND - 100]} ... {command[-95:]}"
    _add(call, "commands", command=command, key=key, end=end, exit=status)


def _record_paths(call: HookCall) -> None:
    if tools.is_listing(call) and os.path.exists(f"{call.state}/{call.session}/paths.jsonl"):
        _add(call, "paths", folders=tools.listed(call), agent=call.agent)
        return
    for path in tools.needed(call):
        if os.path.exists(path):
            if call.tool not in WRITERS:
                _add(call, "files", path=path, wrote=False)
        elif "No such file" in call.shown or "does not exist" in call.shown:
            _add(call, "paths", missing=path, agent=call.agent)
    if call.tool in WRITERS and call.event == "PostToolUse" and (path := tools.file_of(call)):
        _add(call, "files", path=path, wrote=True)


@cache  # Several mitigations ask, and a long log is slow to read.
def commands(call: HookCall) -> list[dict[str, Any]]:
    """The latest run of each command, oldest first."""
    latest: dict[int, dict[str, Any]] = {}
    for run in read(call, "commands"):
        latest.pop(run["key"], None)
        latest[run["key"]] = run
    return list(latest.values())


def dead_paths(call: HookCall) -> list[str]:
    """The paths that the session missed and that are still absent, oldest first."""
    missed = dict.fromkeys(entry["missing"] for entry in read(call, "paths") if "missing" in entry)
    return [path for path in missed if not os.path.exists(path)]


def _sessions(call: HookCall) -> list[tuple[float, str]]:
    """The other sessions' folders, each with the time of its last entry."""
    found = []
    for folder, _, names in os.walk(f"{call.state}/sessions"):
        logs = [f"{folder}/{name}" for name in names if name.endswith(".jsonl")]
        if logs and folder != f"{call.state}/{call.session}":
            found.append((max(map(os.path.getmtime, logs)), folder))
    return sorted(found)


def _take_over(call: HookCall) -> None:
    """A successor starts with the log of the session that was last at work."""
    for _, folder in _sessions(call)[-1:]:
        for kind in _KINDS:
            name = f"{call.session}/{kind}.jsonl"
            if not storage.read(call.state, name) and (lines := storage.read(folder, f"{kind}.jsonl")):
                storage.write(call.state, name, lines)


def _forget_old_sessions(call: HookCall) -> None:
    for used, folder in _sessions(call):
        if used < time.time() - _KEPT_SECONDS:
            import shutil

            shutil.rmtree(folder, ignore_errors=True)
