"""An agent's tools as data: how to word an action as a call, and how to read a call and its result."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from pytest_compaction.agents.loop.toolbox import BACKGROUND
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.record.conversation import Action, Done
from pytest_compaction.record.events import Op
from pytest_compaction.scenario.fields import Pattern

PLACEHOLDERS = (
    "$command",
    "$timeout",
    "$background",
    "$path",
    "$absolute",
    "$text",
    "$old",
    "$offset",
    "$skip",
)
"""`$absolute` is the path in full, and `$skip` is an `$offset` that counts from 0."""

_REPLACE = (
    "import sys; path, old, new = sys.argv[1:]; text = open(path).read(); "
    "assert text.count(old) == 1, 'the text must occur once'; open(path, 'w').write(text.replace(old, new))"
)


class ToolForm(BaseModel, extra="forbid", frozen=True):
    """A tool, with constants or placeholders as arguments. If it does several jobs, the first says which."""

    name: str
    arguments: Json
    fakes_use: bool = True
    """If not, a model's call of it is understood, and a fake does the job by a command."""

    def can_do(self, action: Action) -> bool:
        return self.fakes_use and (not action.offset or any(map(self.takes, ("$offset", "$skip"))))

    def takes(self, placeholder: str) -> bool:
        return placeholder in self.arguments.values()


class ResultForm(BaseModel, extra="forbid", frozen=True):
    """How the agent words a tool's result. Patterns see each line's start and end."""

    output: tuple[str, ...] = ("stdout", "stderr", "output", "content", "error")
    """Where a result is a JSON object, the keys that hold what was printed."""
    status: Pattern = (
        r"(?i)\b(?:exit[ _]?(?:code|status)|return[ _]?code|exited(?: with)?)"
        r"\W{1,4}?(-?\d{1,3})\b"
    )
    """Its group is a command's exit status. The last match counts, and its line is no output."""
    framing: tuple[Pattern, ...] = ()
    """What the agent adds to any output."""
    numbering: Pattern = r"^ *\d+\t"
    """What a read puts before each line."""
    failed: Pattern = r"\AError\b"
    """Marks the result of a file tool that failed."""
    missing: Pattern = r"(?i)no such file|not found|does not exist"
    timed_out: Pattern = r"(?i)\bcommand timed out"


class ToolMap(BaseModel, extra="forbid", frozen=True):
    """An action without a tool of its own is done by a command."""

    run: ToolForm
    read: ToolForm | None = None
    write: ToolForm | None = None
    edit: ToolForm | None = None
    list: ToolForm | None = None
    results: ResultForm = ResultForm()

    @property
    def has_timeout(self) -> bool:
        return self.run.takes("$timeout")

    def use_for(self, action: Action, cwd: str, offered: Collection[str]) -> tuple[str, Json]:
        form: ToolForm | None = getattr(self, action.op, None)
        if form is None or form.name not in offered or not (action.op == "run" or form.can_do(action)):
            if self.run.name not in offered:
                raise HarnessError(
                    f"the agent offers no shell tool {self.run.name!r}, only: {', '.join(offered)}. "
                    "Name it with shell=NAME, or in its profile."
                )
            form, action = self.run, Action("run", _as_command(action))
        by_shell = action.background and not form.takes("$background")
        values = {
            "$command": action.command.join(BACKGROUND) if by_shell else action.command,
            "$background": action.background or None,
            "$timeout": action.timeout and max(1, round(action.timeout)),
            "$path": action.path or ".",
            "$absolute": posixpath.normpath(posixpath.join(cwd, action.path)),
            "$text": action.text,
            "$old": action.old,
            "$offset": action.offset,
            "$skip": action.offset and action.offset - 1,
        }
        filled = {
            key: values[value] if value in PLACEHOLDERS else value for key, value in form.arguments.items()
        }
        return form.name, {key: value for key, value in filled.items() if value is not None}

    def action_of(self, name: str, input: Json, cwd: str) -> Action:
        """A model can send anything, so a value of the wrong type counts as left out."""
        ops: tuple[Op, ...] = ("run", "read", "write", "edit", "list")
        forms = {op: form for op in ops if (form := getattr(self, op)) and form.name == name}
        if len(forms) > 1:  # One tool for several jobs: the constants tell which.
            forms = {op: form for op, form in forms.items() if _fits(form, input)}
        for op, form in forms.items():
            given = {value: input.get(key) for key, value in form.arguments.items() if value in PLACEHOLDERS}
            words = {key: value for key, value in given.items() if isinstance(value, str)}
            numbers = {key: value for key, value in given.items() if isinstance(value, int | float)}
            path = words.get("$path") or words.get("$absolute") or "." * (op == "list")
            path = path and posixpath.normpath(posixpath.join(cwd, path))
            command = words.get("$command", "")
            if not (command or path):
                continue
            if background := command.startswith(BACKGROUND[0]) and command.endswith(BACKGROUND[1]):
                command = command[len(BACKGROUND[0]) : -len(BACKGROUND[1])]
            return Action(
                op,
                command,
                "." if path == cwd else path.removeprefix(f"{cwd}/"),
                words.get("$text", ""),
                words.get("$old", ""),
                int(numbers.get("$offset") or numbers.get("$skip", -1) + 1) or None,
                numbers.get("$timeout"),
                background or given.get("$background") is True,
            )
        return Action("other")

    def done(self, id: str, action: Action, shown: str) -> Done:
        """A result without its framing. Where the status is not shown, it is not known."""
        form, output, code = self.results, shown, None
        if action.op == "run" and (found := [*re.finditer(form.status, shown, re.MULTILINE)]):
            code = int(found[-1][1])
            code = 128 - code if code < -1 else code
            start = shown.rfind("\n", 0, found[-1].start()) + 1
            output = shown[:start] + shown[found[-1].end() :].partition("\n")[2]
        with suppress(ValueError, RecursionError):
            # Some agents put advice after the object.
            fields: Any = json.JSONDecoder().raw_decode(shown)[0] if shown.startswith("{") else None
            if isinstance(fields, dict) and any(key in fields for key in form.output):
                output = "\n".join(str(fields[key]) for key in form.output if fields.get(key))
        for pattern in (*form.framing, *[form.numbering] * (action.op == "read")):
            output = re.sub(pattern, "", output, flags=re.MULTILINE)
        failed = bool(code) or (code is None and re.search(form.failed, shown, re.MULTILINE) is not None)
        missing = failed and action.op != "run" and re.search(form.missing, shown[:2000]) is not None
        return Done(id, action, output, failed, missing, None if action.background and not failed else code)


def _fits(form: ToolForm, input: Json) -> bool:
    return all(input.get(key, value) == value for key, value in list(form.arguments.items())[:1])


def _as_command(action: Action) -> str:
    path = shlex.quote(f"./{action.path}" if action.path.startswith("-") else action.path or ".")
    match action.op:
        case "read":
            return f"sed -n '{action.offset},$p' {path}" if action.offset else f"cat {path}"
        case "list":
            return f"ls -1Ap {path}"
        case "write":
            folder = shlex.quote(posixpath.dirname(action.path) or ".")
            return f"mkdir -p -- {folder} && printf %s {shlex.quote(action.text)} > {path}"
        case "edit":
            return shlex.join(["python3", "-c", _REPLACE, action.path, action.old, action.text])
    raise HarnessError(f"the agent has no tool for the action {action.op!r}")
