"""Codex's tools: the call that carries out an action, and what a call and its result say."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.record.conversation import Action
from pytest_compaction.record.events import Op

Use = tuple[str, Json]
"""A tool's name and input."""

COMMANDS = ("exec_command", "write_stdin")
SCRIPTS = ("exec", "wait")
_LONGEST_WAIT_MS = 30_000
_SHORTEST_WAIT_MS = 250

_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\s*$", re.MULTILINE)
_MISSING = re.compile(r"apply_patch verification failed: Failed to read (?:file to \w+ )?(.+?): No such file")
_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$|^Process running .* ID (\d+)$", re.M)
_SCRIPT_STATUS = re.compile(r'^\{.*"(?:exit_code":(-?\d+)|session_id":(\d+)).*\}$\n?', re.MULTILINE)
_REFUSAL = re.compile(r"fail|error|invalid|unsupported|abort|reject|blocked|No usable", re.IGNORECASE)


@dataclass(frozen=True)
class ToolEnding:
    """A result without its framing."""

    output: str
    failed: bool = False
    exit_code: int | None = None
    session: int | None = None
    """Codex's number for a command that is still running."""


def use_for(action: Action, peek: Callable[[str], str]) -> Use:
    """`peek` gives a file's text. A patch replaces whole lines, where an edit may name part of one."""
    path = shlex.quote(f"./{action.path}" if action.path.startswith("-") else action.path or ".")
    match action.op:
        case "run":
            command = action.command
            if action.timeout is not None:  # Codex's own tool never ends a command.
                command = f"timeout {action.timeout:g} bash -c {shlex.quote(command)}"
            return run(command, wait=not action.background)
        case "read":
            return run(f"sed -n '{action.offset},$p' {path}" if action.offset else f"cat {path}")
        case "list":
            return run(f"ls -1Ap {path}")
        case "write" if action.text.endswith("\n"):
            return _patch(f"*** Add File: {action.path}", *_marked("+", action.text))
        case "write":
            folder = shlex.quote(posixpath.dirname(action.path) or ".")
            return run(f"mkdir -p -- {folder} && printf %s {shlex.quote(action.text)} > {path}")
        case "edit":
            before, found, after = peek(action.path).partition(action.old)
            head, tail = (before.rpartition("\n")[2], after.partition("\n")[0]) if found else ("", "")
            if action.old.endswith("\n") and action.text.endswith("\n"):
                tail = ""
            lines = _marked("-", head + action.old + tail) + _marked("+", head + action.text + tail)
            return _patch(f"*** Update File: {action.path}", "@@", *lines)
    return "write_stdin", {"session_id": int(action.command), "chars": "", "yield_time_ms": _LONGEST_WAIT_MS}


def run(command: str, wait: bool = True) -> Use:
    return "exec_command", {"cmd": command, "yield_time_ms": _LONGEST_WAIT_MS if wait else _SHORTEST_WAIT_MS}


def as_script(use: Use) -> Use:
    """The same call through the JavaScript tool. It prints the exit status, as the direct tool does."""
    tool, input = use
    if tool == "apply_patch":
        return "exec", {"input": f"text(await tools.apply_patch({json.dumps(input['input'])}));"}
    return "exec", {
        "input": f'// @exec: {{"yield_time_ms": {2 * _LONGEST_WAIT_MS}}}\n'
        f"const {{output, ...status}} = await tools.{tool}({json.dumps(input)});\n"
        "text(status);\ntext(output);"
    }


def patched_files(use: Use) -> list[tuple[Op, str]]:
    """What a patch does, also one that is given as a command, which Codex intercepts."""
    tool, input = use
    patch = str(input.get("input" if tool == "apply_patch" else "cmd", ""))
    if tool != "apply_patch" and not (tool == "exec_command" and patch.lstrip().startswith("apply_patch")):
        return []
    creating = ("Add File", "Move to")
    return [("write" if verb in creating else "edit", path) for verb, path in _PATCHED.findall(patch)]


def missing_files(shown: str) -> list[str]:
    """The files that a result says a patch could not find."""
    return _MISSING.findall(shown)


def outcome_of(use: Use, shown: str, in_script: bool) -> ToolEnding:
    """Read the result of a direct call, or of one that `as_script` wrapped."""
    head, _, output = shown.partition("Output:\n")
    if status := _SCRIPT_STATUS.search(output) if in_script else _STATUS.search(head):
        output = output[status.end() :] if in_script else output
        if status[2]:
            return ToolEnding(output, session=int(status[2]))
        return ToolEnding(output, failed=status[1] != "0", exit_code=int(status[1]))
    if _REFUSAL.search(shown.partition("\n")[0]):
        return ToolEnding(shown, failed=True)
    if use[0] in COMMANDS and not patched_files(use):
        raise HarnessError(f"codex: no exit status can be read in the result of {use[0]}: {shown[:200]!r}")
    return ToolEnding(output or shown)


def _marked(mark: str, text: str) -> list[str]:
    return [mark + line for line in text.removesuffix("\n").split("\n")]


def _patch(*lines: str) -> Use:
    return "apply_patch", {"input": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}
