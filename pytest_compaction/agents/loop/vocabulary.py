"""The tool loop's own words: its prompts and tools, and how a gateway reads them."""

from dataclasses import replace

from pytest_compaction.agents.base import SUMMARY_HEADING
from pytest_compaction.agents.loop import toolbox
from pytest_compaction.agents.loop.toolbox import ToolError
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway.neutral import History, Json
from pytest_compaction.gateway.protocols import ModelCall, Purpose, Request, Vocabulary
from pytest_compaction.record.conversation import Action, Conversation, Done, Said

SYSTEM = "You are a coding assistant. Use the tools to work in the user's project folder."
SYSTEM_WITHOUT_TOOLS = "You are a coding assistant."
SUMMARY_PROMPT = (
    "Summarise this conversation. The summary will replace it, and the work will continue from the summary. "
    "Cover what the user asked for, what has been done, the results, and what remains. "
    "Reply with the summary only."
)
CARRY_ON = "Continue the task from where the summary ends."
PURPOSE_HEADER = "x-summary-request"
"""Marks a request whose last block asks for a summary. The gateway does not forward it."""


def _tool(name: str, description: str, required: list[str], **properties: tuple[str, str]) -> Json:
    schema = {key: {"type": kind, "description": text} for key, (kind, text) in properties.items()}
    return {
        "name": name,
        "description": description,
        "input_schema": {"type": "object", "properties": schema, "required": required},
    }


_PATH = ("string", "Absolute, or relative to the project folder.")
TOOLS = [
    _tool(
        "bash",
        "Run a command in a new bash shell in the project folder, and return its output.",
        ["command"],
        command=("string", "The command."),
        timeout=(
            "number",
            f"In seconds: {toolbox.DEFAULT_TIMEOUT} by default, at most {toolbox.MAX_TIMEOUT}.",
        ),
    ),
    _tool(
        "read_file",
        "Read a text file. Each line is shown after its number and a tab.",
        ["path"],
        path=_PATH,
        offset=("integer", "The first line to read, from 1."),
        limit=("integer", "How many lines to read."),
    ),
    _tool(
        "write_file",
        "Create or overwrite a text file.",
        ["path", "content"],
        path=_PATH,
        content=("string", "The whole content."),
    ),
    _tool(
        "edit_file",
        "Replace one piece of text in a file.",
        ["path", "old_text", "new_text"],
        path=_PATH,
        old_text=("string", "The text to replace. It must occur exactly once."),
        new_text=("string", "The text to put in its place."),
    ),
    _tool("list_dir", "List a folder, by default the project folder.", [], path=_PATH),
]
_SCHEMAS = {tool["name"]: tool["input_schema"] for tool in TOOLS}
_TYPES = {"string": (str,), "integer": (int,), "number": (int, float)}


def action_of(tool: str, input: Json) -> Action:
    """What a tool call asks for. Raises `ToolError` if it does not fit the tool's schema."""
    if tool not in _SCHEMAS:
        raise ToolError(f"There is no tool {tool[:100]!r}. The tools are: {', '.join(_SCHEMAS)}.")
    properties = _SCHEMAS[tool]["properties"]
    given = {key: value for key, value in input.items() if value is not None}
    for key, value in given.items():
        if key not in properties:
            raise ToolError(f"{tool} has no parameter {key[:100]!r}. It takes: {', '.join(properties)}.")
        if type(value) not in _TYPES[properties[key]["type"]]:
            raise ToolError(f"The parameter {key!r} must be of type {properties[key]['type']}.")
    for key in _SCHEMAS[tool]["required"]:
        if key not in given:
            raise ToolError(f"{tool} needs the parameter {key!r}.")
    match tool:
        case "bash":
            command, (before, after) = given["command"], toolbox.BACKGROUND
            background = command.startswith(before) and command.endswith(after)
            if background:
                command = command[len(before) : -len(after)]
            return Action("run", command=command, timeout=given.get("timeout"), background=background)
        case "read_file":
            return Action("read", path=given["path"], offset=given.get("offset"))
        case "write_file":
            return Action("write", path=given["path"], text=given["content"])
        case "edit_file":
            return Action("edit", path=given["path"], old=given["old_text"], text=given["new_text"])
    return Action("list", path=given.get("path", ""))


class LoopVocabulary(Vocabulary):
    """The `Vocabulary` of these tools."""

    def purpose(self, request: Request, fields: Json, history: History) -> Purpose:
        return "compaction" if fields.get("compaction") or PURPOSE_HEADER in request.headers else "turn"

    def tool_call(self, action: Action) -> tuple[str, Json]:
        input: Json
        match action.op:
            case "run":
                command = action.command.join(toolbox.BACKGROUND) if action.background else action.command
                tool, input = "bash", {"command": command, "timeout": action.timeout}
            case "read":
                tool, input = "read_file", {"path": action.path, "offset": action.offset}
            case "write":
                tool, input = "write_file", {"path": action.path, "content": action.text}
            case "edit":
                tool, input = (
                    "edit_file",
                    {"path": action.path, "old_text": action.old, "new_text": action.text},
                )
            case "list":
                tool, input = "list_dir", {"path": action.path or None}
            case _:
                raise HarnessError(f"the tool loop has no tool for the action {action.op!r}")
        return tool, {key: value for key, value in input.items() if value is not None}

    def done(self, id: str, tool: str, input: Json, shown: str, is_error: bool) -> Done:
        try:
            action = action_of(tool, input)
        except ToolError:
            action = Action("other")
        return toolbox.understand(id, action, shown, is_error)

    def unframe(self, conversation: Conversation, call: ModelCall) -> Conversation:
        entries = conversation.entries[: -1 if PURPOSE_HEADER in call.request.headers else None]
        if entries and isinstance(first := entries[0], Said):
            entries[0] = Said(first.role, first.text.removeprefix(SUMMARY_HEADING))
        entries[1:] = [entry for entry in entries[1:] if entry != Said("user", CARRY_ON)]
        return replace(conversation, entries=entries)
