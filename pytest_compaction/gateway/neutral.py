"""A request and a reply, free of any wire format. Tools still have the agent's own names."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pytest_compaction.record.conversation import Said

Json = dict[str, Any]

_MAX_INPUT_DEPTH = 20


@dataclass(frozen=True)
class ToolUse:
    """A call, as the model worded it."""

    id: str
    name: str
    input: Json
    garbled: bool = False
    """What the model sent as input was no JSON object."""

    @classmethod
    def parse(cls, id: str, name: str, arguments: str) -> "ToolUse":
        with suppress(ValueError, RecursionError):
            input = json.loads(arguments)
            json.dumps(input, allow_nan=False)
            if isinstance(input, dict) and not _too_deep(input, _MAX_INPUT_DEPTH):
                return cls(id, name, input)
        return cls(id, name, {}, garbled=True)


def _too_deep(value: object, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_too_deep(item, levels - 1) for item in items)


@dataclass(frozen=True)
class ToolOutput:
    """A call's result, as the model is shown it."""

    id: str
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Sealed(Said):
    """An opaque summary, as far as a fake can open it."""


@dataclass
class History:
    """What one request shows to the model."""

    system: str = ""
    items: list[Said | ToolUse | ToolOutput] = field(default_factory=list)
    tools: dict[str, Json] = field(default_factory=dict)
    """The JSON Schema of each tool's input, by name, where the format has one."""

    def text(self) -> str:
        """All of it, for searching and for the record."""
        return "\n\n".join(filter(None, [self.system, *map(text_of_item, self.items)]))


def text_of_item(item: Said | ToolUse | ToolOutput) -> str:
    if isinstance(item, ToolUse):
        return f"[call of {item.name}] {json.dumps(item.input, ensure_ascii=False)}"
    if isinstance(item, ToolOutput):
        return f"[result]\n{item.text}"
    return "" if isinstance(item, Sealed) else f"[{item.role}]\n{item.text}"


@dataclass
class ModelReply:
    """One whole response."""

    stop: str = ""
    """The API's own word for why it ended."""
    text: str = ""
    uses: list[ToolUse] = field(default_factory=list)
    native: list[Json] = field(default_factory=list)
    """Its content in the wire format, to send back."""
    cut: str = ""
    """Why it is not all that the model had to say, in words."""
    void: bool = False
    """It was cut in a way that leaves nothing to use, as by a refusal."""
    paused: bool = False
    """The API wants to be asked to go on."""
    partial: bool = False
    """An unfinished part was left out."""
    compaction: Json | None = None
    """The API's own summary of the history, in the wire format."""
