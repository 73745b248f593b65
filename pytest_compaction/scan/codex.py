"""Reads the rows of a Codex rollout."""

import json
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from pytest_compaction.agents.codex import tools
from pytest_compaction.gateway.text import well_formed
from pytest_compaction.scan.rows import Row, string, text_of
from pytest_compaction.scan.transcript import UNKNOWN, Author, Said, Step, Transcript, Turn, absolute

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_SHELLS = ("exec_command", "shell", "shell_command", "local_shell_call")
_STATUS = re.compile(
    r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$|^Process running .* ID (\d+)$", re.MULTILINE
)


class Codex:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._author = Author(transcript.file, UNKNOWN, "")
        self._cwd = ""
        self._calls: dict[str, list[Step]] = {}
        self._open: dict[str, list[Step]] = {}
        self._jobs: dict[str, Step] = {}
        self._script: Step | None = None
        self._seen: set[str] = set()
        self._turn = self._results = 0

    def read(self, line: int, row: Row) -> None:
        kind, payload = row.get("type"), row["payload"]
        if kind == "session_meta":
            session = string(payload.get("id")) or self._author.session
            self._author = Author(session, self._author.model, string(payload.get("cli_version")))
            self._cwd = string(payload.get("cwd"))
        elif kind == "turn_context":
            self._author = self._author._replace(model=string(payload.get("model")) or UNKNOWN)
            self._cwd = string(payload.get("cwd")) or self._cwd
        elif kind == "response_item":
            self._item(line, payload)
        elif kind == "event_msg":
            self._event(line, string(row.get("timestamp")), payload)
        elif kind == "compacted":
            text, timestamp = string(payload.get("message")), string(row.get("timestamp"))
            # A fork stamps its copies anew, so the last call tells one compaction from another.
            steps = self._transcript.steps
            after = steps[-1].id if steps else self._author.session
            id = string(payload.get("window_id")) or f"{after}:{len(self._transcript.prompts)}:{len(text)}"
            self._transcript.summaries.append(Said(line, text, id, self._author, self._cwd, timestamp))
        else:
            return
        self._transcript.recognised = True

    def _item(self, line: int, item: Row) -> None:
        kind = item.get("type")
        if kind in _CALLS:
            if (id := str(item["call_id"])) not in self._calls:
                self._call(line, id, item)
        elif kind in _OUTPUTS:
            self._turn += 1  # Parallel calls all come before the first of their outputs.
            if steps := self._open.pop(item["call_id"], None):
                self._output(line, steps, text_of(item.get("output")))
        elif kind == "message" and item.get("role") == "user":
            self._transcript.prompts.append(Said(line, text_of(item.get("content"))[:20_000]))

    def _call(self, line: int, id: str, item: Row) -> None:
        tool = string(item.get("name")) or item["type"]
        input = _object(item.get("arguments")) or item.get("action") or {"input": item.get("input")}
        workdir = string(input.get("workdir"))
        step = Step(id, line, self._turn, self._author, absolute(self._cwd, workdir), tool)
        steps = [step]
        if files := tools.patched_files((tool, input)):
            steps = [replace(step, op=op, path=path) for op, path in files]
        elif tool in _SHELLS:
            step.op, step.command = "run", _command(input.get("cmd") or input.get("command"))
        elif tool == "write_stdin":
            step.command = str(input.get("session_id"))
        elif tool in tools.SCRIPTS:
            self._script = step
        self._transcript.calls.add(id)
        self._transcript.steps += steps
        self._calls[id] = self._open[id] = steps

    def _output(self, line: int, steps: list[Step], shown: str) -> None:
        self._results += len(shown)
        first = steps[0]
        code, job = None, ""
        if shown.startswith('{"output"') and (wrapped := _object(shown)):
            shown, code = string(wrapped.get("output")), wrapped.get("metadata", {}).get("exit_code")
        elif status := _STATUS.search(shown[:1000].partition("Output:\n")[0]):
            code, job = int(status[1]) if status[1] else None, status[2]
        if first.tool == "write_stdin":
            if code is not None and (started := self._jobs.get(first.command)) and not started.exit_line:
                started.end(line, code)
            return
        missing = {absolute(first.cwd, path): path for path in tools.missing_files(shown[:4000])}
        if first.tool in tools.SCRIPTS:  # A patch that finds no file leaves no event.
            steps = [self._inside(first) for _ in missing]
            for step, path in zip(steps, missing.values(), strict=True):
                step.op, step.path = "edit", path
        for step in steps:
            if not step.result_line:
                step.show(line, shown)
            step.missing = step.op == "edit" and absolute(step.cwd, step.path) in missing
            if step.op == "run" and job:
                step.background, self._jobs[job] = True, step
            elif step.op == "run" and type(code) is int and not step.exit_line:
                step.end(line, code)
            step.is_error = bool(missing or code or step.exit_code)

    def _event(self, line: int, timestamp: str, event: Row) -> None:
        kind = event.get("type")
        if kind == "token_count" and (info := event.get("info")):
            context, turns = int(info["last_token_usage"]["input_tokens"]), self._transcript.turns
            if not turns or turns[-1].context != context:
                turns.append(Turn(f"{timestamp}:{context}", line, self._author.model, context, self._results))
        elif kind == "exec_command_end":
            self._ended(line, event | {"id": event["call_id"]})
        elif kind == "item_completed":
            item = event["item"]
            if item.get("type") == "CommandExecution":
                self._ended(line, item)
            elif item.get("type") == "FileChange" and self._script and item["id"] not in self._calls:
                for path, change in item["changes"].items():
                    step = self._inside(self._script)
                    step.op, step.path = "write" if change.get("type") == "add" else "edit", path
                    step.result_line, step.is_error = line, item.get("status") in ("failed", "declined")

    def _ended(self, line: int, item: Row) -> None:
        """The true end of a command, which the model may never have been shown."""
        if (id := str(item["id"])) in self._seen:
            return
        self._seen.add(id)
        if id in self._calls:
            step = self._calls[id][0]
        elif self._script:
            step = self._inside(self._script)
            step.op, step.command = "run", _command(item.get("command"))
            step.cwd = unquote(string(item.get("cwd")).removeprefix("file://")) or step.cwd
            step.show(line, string(item.get("aggregated_output")))
        else:
            return
        if step.op == "run" and type(code := item.get("exit_code")) is int:
            step.end(line, code)
            step.is_error = code != 0 and not step.background

    def _inside(self, script: Step) -> Step:
        """A step for something that a script did."""
        step = Step(script.id, script.line, script.turn, script.author, script.cwd, script.tool)
        self._transcript.steps.append(step)
        return step


def _object(text: object) -> Row:
    with suppress(ValueError, RecursionError):
        if isinstance(text, str) and isinstance(value := json.loads(text), dict):
            return {key: well_formed(item) for key, item in value.items()}
    return {}


def _command(words: object) -> str:
    if not isinstance(words, list):
        return string(words)
    return string(words[2]) if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
