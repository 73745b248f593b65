"""Writes transcripts as the two clients do, and scans them through the command line's entry point."""

import contextlib
import io
import itertools
import json
from dataclasses import dataclass

from pytest_compaction.cli import main

_IDS = itertools.count(1)
GONE = "<tool_use_error>File does not exist.</tool_use_error>"


class _Log:
    def __init__(self, cwd, model):
        self.rows, self.cwd, self.model, self.session = [], cwd, model, f"session-{next(_IDS)}"

    def add(self, **row):
        minute, second = divmod(len(self.rows), 60)
        self.rows.append({**row, "timestamp": f"2026-03-01T10:{minute:02}:{second:02}.000Z"})
        return self

    def lines(self):
        return [json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in self.rows]

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines()))
        return path


class Claude(_Log):
    def __init__(self, cwd="/p", model="model-a"):
        super().__init__(cwd, model)
        self.context = 20_000

    def _row(self, kind, message, **more):
        common = {"cwd": self.cwd, "sessionId": self.session, "version": "2.1.50", "uuid": f"u{next(_IDS)}"}
        return self.add(**common, type=kind, message={"role": kind, **message}, **more)

    def ask(self, text):
        return self._row("user", {"content": text})

    def call(self, tool, input, shown, failed=False, reply=None, **more):
        id = f"toolu_{next(_IDS)}"
        use = {"type": "tool_use", "id": id, "name": tool, "input": input}
        message = {"id": reply or f"msg_{id}", "model": self.model, "usage": {"input_tokens": self.context}}
        self._row("assistant", message | {"content": [use]})
        result = {"type": "tool_result", "tool_use_id": id, "content": shown, "is_error": failed}
        return self._row("user", {"content": [result]}, **more)

    def run(self, command, shown="", code=0, **input):
        shown = f"Exit code {code}\n{shown}" if code else shown
        return self.call("Bash", {"command": command, **input}, shown, bool(code))

    def read(self, path):
        return self.call("Read", {"file_path": path}, "1\tx = 1")

    def miss(self, path, tool="Read", **more):
        return self.call(tool, {"file_path": path}, GONE, True, **more)

    def start(self, command, job="b1"):
        shown = f"Command running in background with ID: {job}. Output is being written to: /tmp/{job}"
        return self.call("Bash", {"command": command, "run_in_background": True}, shown)

    def ends(self, code, job="b1"):
        end = f"failed with exit code {code}" if code else "completed (exit code 0)"
        summary = f'<summary>Background command "a job" {end}</summary>'
        return self.ask(f"<task-notification>\n<task-id>{job}</task-id>\n{summary}\n</task-notification>")

    def compact(self, text, keep=0):
        kept = {"preservedSegment": {"headUuid": self.rows[-keep]["uuid"]}} if keep else {}
        self.add(type="system", subtype="compact_boundary", compactMetadata=kept)
        return self._row("user", {"content": text}, isCompactSummary=True)


class Codex(_Log):
    def __init__(self, cwd="/p", model="model-b"):
        super().__init__(cwd, model)
        self.add(type="session_meta", payload={"id": self.session, "cwd": cwd, "cli_version": "0.169.0"})
        self.add(type="turn_context", payload={"model": model, "cwd": cwd})

    def _item(self, **item):
        return self.add(type="response_item", payload=item)

    def ask(self, text):
        return self._item(type="message", role="user", content=[{"type": "input_text", "text": text}])

    def ends(self, command, code, output="", id=None):
        item = {"type": "CommandExecution", "id": id or f"exec-{next(_IDS)}", "exit_code": code}
        item |= {"command": ["/bin/bash", "-c", command], "aggregated_output": output}
        return self.add(type="event_msg", payload={"type": "item_completed", "item": item})

    def run(self, command, shown="", code=0):
        id = f"call_{next(_IDS)}"
        self._item(
            type="function_call", call_id=id, name="exec_command", arguments=json.dumps({"cmd": command})
        )
        self.ends(command, code, shown, id)
        output = f"Wall time: 1.2345 seconds\nProcess exited with code {code}\nOutput:\n{shown}"
        return self._item(type="function_call_output", call_id=id, output=output)

    def script(self, command, shown="", code=0, output=None):
        """With no code, the command outlasts the script."""
        id, source = f"call_{next(_IDS)}", f"await tools.exec_command({json.dumps({'cmd': command})})"
        self._item(type="custom_tool_call", call_id=id, name="exec", input=source)
        if code is not None:
            self.ends(command, code, output or shown)
        return self._item(type="custom_tool_call_output", call_id=id, output=f"Script completed\n{shown}")

    def miss(self, path):
        return self.run(f"cat {path}", f"cat: {path}: No such file or directory", 1)

    def compact(self, text):
        return self.add(type="compacted", payload={"message": text})


@dataclass
class Scanned:
    status: int
    report: dict
    errors: str

    @property
    def totals(self):
        return self.report["totals"]

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def kinds(self):
        return [finding["kind"] for finding in self.findings]


def command(*arguments):
    """The exit status, standard output and standard error."""
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()) as errors,
    ):
        return main(["scan", *map(str, arguments)]), out.getvalue(), errors.getvalue()


def scan(*arguments):
    status, out, errors = command(*arguments, "--json")
    return Scanned(status, json.loads(out or "{}"), errors)
