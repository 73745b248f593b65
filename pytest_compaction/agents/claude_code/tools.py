"""Claude Code's tools: their names, the call that carries out an action, and what a result says."""

import posixpath
import re
import shlex
from typing import Any

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.record.conversation import Action, Done

Use = tuple[str, dict[str, Any]]
"""A tool's name and input."""

RUN, READ, WRITE, EDIT = "Bash", "Read", "Write", "Edit"
ALLOWED = ("Agent", RUN, EDIT, "Monitor", "NotebookEdit", READ, "Skill", WRITE)
"""What a trial lets it use."""
TEXT_FIELDS = {
    "command": "command",
    "file_path": "path",
    "content": "text",
    "old_string": "old",
    "new_string": "text",
}
"""For each key of an input that a hook may rewrite, the action's field."""

# Tools of other versions and platforms, which only transcripts hold.
ALIASES = {"PowerShell": RUN, "MultiEdit": EDIT}
SEARCHES = ("Grep", "Glob", "LS")
JOB_READERS = ("TaskOutput", "BashOutput")
JOB_STOPPERS = ("TaskStop", "KillShell", "KillBash")
SUBAGENTS = ("Task", "Agent")

_EXIT = re.compile(r"Exit code (\d+)\n?")
_TIMED_OUT = re.compile(r"Exit code \d+\nCommand timed out after [^\n]*\n?")
_BACKGROUNDED = re.compile(r"^Command [^\n]*background[^\n]*\bID: [^\n]*", re.MULTILINE)
_MISSING = re.compile(r"(?:<tool_use_error>)?(?:File|Path|Directory) does not exist")
_NO_OUTPUT = "(Bash completed with no output)"
_LINE_NUMBER = re.compile(r"^ *\d+(?:\t|$)", re.MULTILINE)


def use_for(action: Action) -> Use:
    input: dict[str, Any]
    match action.op:
        case "run":
            timeout = action.timeout and round(action.timeout * 1000)
            tool, input = RUN, {"command": action.command, "timeout": timeout}
            input["run_in_background"] = action.background or None
        case "list":
            path = action.path or "."
            tool, input = RUN, {"command": f"ls {shlex.quote('./' * path.startswith('-') + path)}"}
        case "read":
            tool, input = READ, {"file_path": action.path, "offset": action.offset}
        case "write":
            tool, input = WRITE, {"file_path": action.path, "content": action.text}
        case "edit":
            tool = EDIT
            input = {"file_path": action.path, "old_string": action.old, "new_string": action.text}
        case _:
            raise HarnessError(f"claude-code has no tool for the action {action.op!r}")
    return tool, {key: value for key, value in input.items() if value is not None}


def shown_to_hooks(action: Action, cwd: str) -> Use:
    """The call as a hook is given it, with an absolute path. An action that has no tool has no name."""
    if action.op == "other":
        return "", {}
    tool, input = use_for(action)
    if "file_path" in input:
        input["file_path"] = posixpath.normpath(posixpath.join(cwd, action.path))
    return tool, input


def action_of(tool: str, input: dict[str, Any]) -> Action:
    """What a call does. A model can send anything, so a value of the wrong type counts as left out."""

    def given(name: str, *kinds: type) -> Any:
        return input[name] if type(input.get(name)) in kinds else None

    path = given("file_path", str) or given("notebook_path", str)
    match tool:
        case "Bash" if command := given("command", str):
            timeout, background = (
                given("timeout", int, float),
                input.get("run_in_background") in (True, "true"),
            )
            return Action("run", command, timeout=timeout and timeout / 1000, background=background)
        case "Read" if path:
            return Action("read", path=path, offset=given("offset", int))
        case "Write" if path:
            return Action("write", path=path, text=given("content", str) or "")
        case "Edit" | "NotebookEdit" if path:
            old, new = given("old_string", str), given("new_string", str)
            return Action("edit", path=path, old=old or "", text=new or "")
    return Action("other")


def shown_exit_code(error: str) -> int | None:
    return int(line[1]) if (line := _EXIT.match(error)) else None


def says_timed_out(error: str) -> bool:
    return _TIMED_OUT.match(error) is not None


def says_missing(action: Action, error: str) -> bool:
    return action.op in ("read", "edit") and _MISSING.match(error) is not None


def done(id: str, action: Action, output: str, is_error: bool) -> Done:
    """A result without the tool's framing."""
    missing, exit_code = is_error and says_missing(action, output), None
    if action.op == "read" and not is_error:
        output = _LINE_NUMBER.sub("", output)
    elif action.op == "run" and is_error:
        exit_code = shown_exit_code(output)
        if framing := _TIMED_OUT.match(output) or _EXIT.match(output):
            output = output[framing.end() :]
    elif action.op == "run":
        output, backgrounded = _BACKGROUNDED.subn("", output.replace(_NO_OUTPUT, ""))
        exit_code = None if backgrounded else 0
    return Done(id, action, output, is_error, missing, exit_code)
