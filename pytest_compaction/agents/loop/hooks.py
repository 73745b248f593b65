"""Runs hooks as Claude Code does, for the agents whose loop is ours."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_compaction.agents.base import Setting
from pytest_compaction.agents.claude_code import tools
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.record.conversation import Action
from pytest_compaction.record.events import ToolResult

_BLOCKS = 2
_MAX_OUTPUT = 2**20
_TEXT_IS_CONTEXT = ("SessionStart", "UserPromptSubmit", "PreCompact")
# The sandbox merges the two streams, and the protocol reads one or the other.
_ONE_STREAM = (
    'e=$(mktemp); o=$({{ {}; }} 2>"$e"); s=$?; '
    'if [ $s = 2 ]; then cat "$e"; else printf %s "$o"; fi; rm -f "$e"; exit $s'
)


@dataclass
class _HookAnswer:
    """Of all the hooks of one event."""

    context: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)
    input: dict[str, Any] = field(default_factory=dict)
    output: str | None = None


class HookHost:
    """The hooks and instructions of one session."""

    def __init__(self, setting: Setting) -> None:
        self._sandbox, self._model = setting.sandbox, setting.spec.model
        self._hooks = setting.rigging.hooks if setting.rigging else ()
        self.instructions = setting.rigging.instructions if setting.rigging else ""
        self._session = secrets.token_hex(8)
        self._notes: list[str] = []

    def notes(self) -> list[str]:
        """What hooks have added for the model since the last call."""
        notes, self._notes = self._notes, []
        return notes

    def session_starts(self, source: str) -> None:
        self._notes += self._fire("SessionStart", source, source=source, model=self._model).context

    def prompted(self, prompt: str) -> None:
        answer = self._fire("UserPromptSubmit", None, prompt=prompt)
        if answer.objections:
            raise HarnessError(f"a hook refused the scenario's prompt: {answer.objections[0]}")
        self._notes += answer.context

    def before_compaction(self, trigger: str) -> list[str]:
        """The additions to the summariser's instructions."""
        answer = self._fire("PreCompact", trigger, trigger=trigger, custom_instructions=None)
        if answer.objections:
            raise HarnessError(f"a hook refused the scenario's compaction: {answer.objections[0]}")
        return answer.context

    def after_compaction(self, trigger: str, summary: str) -> None:
        self.session_starts("compact")
        self._fire("PostCompact", trigger, trigger=trigger, compact_summary=summary)

    def before_tool(self, id: str, action: Action) -> Action | str:
        """The action to carry out, or the words of a denial."""
        call = self._call(id, action)
        answer = self._fire("PreToolUse", call["tool_name"], **call)
        self._notes += answer.context
        if answer.objections:
            return "A hook denied this call: " + "\n".join(answer.objections)
        names = tools.TEXT_FIELDS
        changes: dict[str, Any] = {
            names[key]: value
            for key, value in answer.input.items()
            if key in names and isinstance(value, str) and value != call["tool_input"].get(key)
        }
        return replace(action, **changes, op="run" if "command" in changes else action.op)

    def after_tool(self, action: Action, result: ToolResult) -> ToolResult:
        """A hook may replace what is shown. The result then keeps the original as its `output`."""
        call = self._call(result.id, action)
        response = {"stdout": result.shown, "stderr": "", "interrupted": result.timed_out}
        call["tool_response"] = response | (
            {} if result.exit_code is None else {"exit_code": result.exit_code}
        )
        if result.is_error:
            call |= {"error": result.shown, "is_interrupt": False}
        answer = self._fire(
            "PostToolUseFailure" if result.is_error else "PostToolUse", call["tool_name"], **call
        )
        self._notes += answer.context + answer.objections
        if answer.output is None:
            return result
        shown = answer.output if answer.output.strip() else "(empty)"
        return result.model_copy(update={"output": result.shown, "shown": shown})

    def _call(self, id: str, action: Action) -> dict[str, Any]:
        """In the names of Claude Code's tools, which are those that a matcher expects."""
        tool, input = tools.shown_to_hooks(action, self._sandbox.cwd)
        return {"tool_name": tool, "tool_input": input, "tool_use_id": id}

    def _fire(self, event: str, subject: str | None, **fields: object) -> _HookAnswer:
        answer = _HookAnswer()
        for hook in self._hooks:
            if hook.event != event or not (subject is None or hook.matches(subject)):
                continue
            common = {"hook_event_name": event, "session_id": self._session, "cwd": self._sandbox.cwd}
            given = json.dumps(common | {"transcript_path": ""} | fields).encode()
            command = _ONE_STREAM.format(hook.command)
            done = self._sandbox.run(command, timeout=hook.timeout, stdin=given, keep=_MAX_OUTPUT)
            if done.exit_code == _BLOCKS:
                answer.objections.append(well_formed(done.output).strip() or "no reason was given")
            elif not done.exit_code and done.output.strip():
                _read(well_formed(done.output).strip(), event, answer)
        return answer


def _read(printed: str, event: str, answer: _HookAnswer) -> None:
    said = None
    with suppress(ValueError, RecursionError):
        said = well_formed(json.loads(printed))
    if not isinstance(said, dict):
        answer.context += [printed] * (event in _TEXT_IS_CONTEXT)
        return
    if said.get("decision") == "block":
        answer.objections.append(str(said.get("reason") or "no reason was given"))
    if not isinstance(specific := said.get("hookSpecificOutput"), dict):
        return
    if context := str(specific.get("additionalContext") or "").strip():
        answer.context.append(context)
    if specific.get("permissionDecision") in ("deny", "ask"):  # Nobody is there to ask.
        answer.objections.append(str(specific.get("permissionDecisionReason") or "no reason was given"))
    if isinstance(input := specific.get("updatedInput"), dict):
        answer.input = input
    match specific.get("updatedToolOutput"):
        case str(output):
            answer.output = output
        case dict(streams):
            answer.output = "\n".join(str(streams[key]) for key in ("stdout", "stderr") if streams.get(key))
