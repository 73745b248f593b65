"""How to read what Claude Code sends: its tools, their results, and the words that it puts around things."""

import json
import re
import shlex
from dataclasses import replace
from typing import Any

from pytest_compaction.agents.claude_code import hooks
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway.messages import Messages, blocks_of, text_of
from pytest_compaction.gateway.protocols import Call, Json, Purpose, Request, Response
from pytest_compaction.record.conversation import Action, Conversation, Done, Said

COUNT_TOKENS = "/v1/messages/count_tokens"
HEADING = "Summary of the conversation so far:\n\n"
"""Goes before a summary from another kind of agent."""
PAD_PROMPT = "One moment, please."
PAD_COMMAND = "true  # no-op"

_REMINDER = re.compile(r"\s*<system-reminder>.*?</system-reminder>\n?", re.DOTALL)
_LOCAL_COMMAND = ("<local-command-", "<command-name>")
_OPENING = re.compile(
    r"This session is being continued[^\n]*\n+(?:<system-reminder>.*?</system-reminder>\n+)?(?:Summary:\n)?",
    re.DOTALL,
)
_CLOSING = ("If you need specific details", "Continue the conversation from", "The messages after this")
_EXIT = re.compile(r"Exit code (\d+)\n?")
_TIMED_OUT = re.compile(r"Exit code \d+\nCommand timed out after [^\n]*\n?")
_BACKGROUNDED = re.compile(r"^Command [^\n]*background[^\n]*\bID: [^\n]*", re.MULTILINE)
_MISSING = re.compile(r"(?:<tool_use_error>)?(?:File|Path|Directory) does not exist")
_FOLDER = re.compile(r"^ - Primary working directory: (/.*?)(?: \(was /.*\))?$", re.MULTILINE)
_NO_OUTPUT = "(Bash completed with no output)"
_LINE_NUMBER = re.compile(r"^ *\d+(?:\t|$)", re.MULTILINE)


class ClaudeCodeWire(Messages):
    routes = Messages.routes | {COUNT_TOKENS}

    def forwards(self, header: str) -> bool:
        return header == "x-app" or super().forwards(header)

    def render(self, call: Call, answer: str | tuple[str, Json]) -> Response:
        if call.request.route == COUNT_TOKENS:
            count = json.dumps({"input_tokens": len(call.request.body) // 4})
            return Response(200, {"content-type": "application/json"}, iter([count.encode()]))
        return super().render(
            call, f"<summary>{answer}</summary>" if call.purpose == "compaction" else answer
        )


class ClaudeCodeVocabulary:
    def purpose(self, request: Request, fields: Json) -> Purpose:
        # A subagent's compaction is not the session's.
        if request.route == COUNT_TOKENS or "x-claude-code-agent-id" in request.headers:
            return "side"
        match request.headers.get("x-claude-code-request-class"):
            case "main":
                return "turn"
            case "compaction":
                return "compaction"
            case None:
                raise HarnessError(
                    "this version of claude-code does not label its requests "
                    "(x-claude-code-request-class), so a compaction cannot be told from a turn"
                )
        return "side"

    def tool_call(self, action: Action) -> tuple[str, Json]:
        input: Json
        match action.op:
            case "run":
                timeout = action.timeout and round(action.timeout * 1000)
                tool, input = "Bash", {"command": action.command, "timeout": timeout}
                input["run_in_background"] = action.background or None
            case "list":
                path = action.path or "."
                tool, input = "Bash", {"command": f"ls {shlex.quote('./' * path.startswith('-') + path)}"}
            case "read":
                tool, input = "Read", {"file_path": action.path, "offset": action.offset}
            case "write":
                tool, input = "Write", {"file_path": action.path, "content": action.text}
            case "edit":
                tool = "Edit"
                input = {"file_path": action.path, "old_string": action.old, "new_string": action.text}
            case _:
                raise HarnessError(f"claude-code has no tool for the action {action.op!r}")
        return tool, {key: value for key, value in input.items() if value is not None}

    def done(self, id: str, tool: str, input: Json, shown: str, is_error: bool) -> Done:
        action, output, exit_code = action_of(tool, input), _REMINDER.sub("", shown), None
        if action.op == "read" and not is_error:
            output = _LINE_NUMBER.sub("", output)
        elif action.op == "run" and is_error:
            exit_code = shown_exit_code(output)
            if framing := _TIMED_OUT.match(output) or _EXIT.match(output):
                output = output[framing.end() :]
        elif action.op == "run":
            output, backgrounded = _BACKGROUNDED.subn("", output.replace(_NO_OUTPUT, ""))
            exit_code = None if backgrounded else 0
        return Done(id, action, output, is_error, is_error and says_missing(action, shown), exit_code)

    def unframe(self, conversation: Conversation, call: Call) -> Conversation:
        entries = list(conversation.entries)
        additions = ""
        if call.purpose == "compaction":
            spoken = (
                (i, entry.text)
                for i, entry in enumerate(entries)
                if isinstance(entry, Said) and entry.role != "system" and own_words(entry.text)
            )
            index, instruction = max(spoken)
            del entries[index]
            additions = hooks.for_summariser(instruction)
        blocks = (block for message in call.fields["messages"] for block in blocks_of(message["content"]))
        shown = {b["tool_use_id"]: text_of(b.get("content")) for b in blocks if b["type"] == "tool_result"}
        kept: list[Said | Done] = []
        for entry in entries:
            if isinstance(entry, Done):
                if entry.action.command != PAD_COMMAND:
                    kept.append(entry)
                kept += [Said("user", words) for words in hooks.added(shown[entry.id], "user")]
                continue
            if entry.role != "assistant":
                kept += [Said("user", words) for words in hooks.added(entry.text, entry.role)]
            if entry.role != "system" and (text := own_words(entry.text)) and text != PAD_PROMPT:
                kept.append(Said(entry.role, text))
        return replace(conversation, entries=kept + [Said("user", additions)] * bool(additions))


def action_of(tool: str, input: Json) -> Action:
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


def working_directory(messages: list[Json]) -> str | None:
    """Where the shell is now. A `cd` outlasts its command, and the client tells the model so."""
    for message in reversed(messages):
        if message["role"] == "assistant":
            continue
        text = "\n".join(b.get("text") or text_of(b.get("content")) for b in blocks_of(message["content"]))
        notices = text if message["role"] == "system" else "\n".join(_REMINDER.findall(text))
        if folders := _FOLDER.findall(notices):
            return str(folders[-1])
    return None


def unwrap(message: str) -> tuple[str, str] | None:
    """The client's opening words and the summary itself, if the message is a wrapped summary."""
    if not (opening := _OPENING.match(message)):
        return None
    lines = message[opening.end() :].split("\n")
    while lines and (not lines[-1].strip() or lines[-1].startswith(_CLOSING)):
        lines.pop()
    return opening[0], "\n".join(lines)


def own_words(text: str) -> str:
    """A block of text without what the client added, which is often all of it."""
    if wrapped := unwrap(text):
        return wrapped[1]
    return "" if text.startswith(_LOCAL_COMMAND) else _REMINDER.sub("", text).removeprefix(HEADING).strip()
