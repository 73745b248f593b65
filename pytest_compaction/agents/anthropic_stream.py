"""Put a streamed reply of the Messages API together, and tell a whole one from one that was cut."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from pytest_compaction.gateway.protocols import Json, StreamCut

_MAX_INPUT_DEPTH = 20


@dataclass
class Message:
    stop_reason: str | None = None
    content: list[Json] = field(default_factory=list)
    """The complete blocks."""
    garbled: set[str] = field(default_factory=set)
    """The ids of tool calls whose input was not a JSON object."""
    partial: bool = False
    """A block was left out of `content` because it was incomplete."""


def assemble(events: Iterable[Json]) -> Message:
    """Unlike the SDK's own helper, this never completes half a tool input, or accepts half a stream."""
    message = Message()
    blocks: dict[int, Json] = {}
    inputs: dict[int, str] = {}
    whole = False
    try:
        # Read on past the last event, or the connection cannot be used again.
        for event in events:
            match event["type"]:
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta" if event["delta"]["type"] == "input_json_delta":
                    inputs[event["index"]] = inputs.get(event["index"], "") + event["delta"]["partial_json"]
                case "content_block_delta":
                    _extend(blocks[event["index"]], event["delta"])
                case "content_block_stop":
                    block, text = blocks.pop(event["index"]), inputs.pop(event["index"], "")
                    if event.get("incomplete"):
                        message.partial = True
                    else:
                        _finish(message, block, text)
                case "message_delta":
                    message.stop_reason = event["delta"].get("stop_reason") or message.stop_reason
                case "message_stop":
                    whole = True
    except StreamCut:
        if not whole:
            raise
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise StreamCut(f"the stream was garbled ({type(error).__name__}: {error})") from error
    if not whole:
        raise StreamCut("the stream ended before message_stop")
    message.partial |= bool(blocks)
    return message


def _extend(block: Json, delta: Json) -> None:
    match delta["type"]:
        case "text_delta" | "thinking_delta":
            key = delta["type"].removesuffix("_delta")
            block[key] = block.get(key, "") + delta[key]
        case "citations_delta":
            block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
        case "signature_delta" | "compaction_delta":
            block.update({key: value for key, value in delta.items() if key != "type" and value is not None})


def _finish(message: Message, block: Json, input: str) -> None:
    required = {"text": ("text",), "tool_use": ("id", "name")}.get(block["type"], ())
    if not all(isinstance(block[key], str) for key in required):
        raise TypeError(f"a {block['type']} block has a field of the wrong type")
    if input or block["type"] == "tool_use":
        try:
            block["input"] = json.loads(input) if input.strip() else block.get("input", {})
            json.dumps(block["input"], allow_nan=False)
        except (ValueError, RecursionError):
            block["input"] = None
        if not isinstance(block["input"], dict) or _too_deep(block["input"], _MAX_INPUT_DEPTH):
            block["input"] = {}
            message.garbled.add(block["id"])
    message.content.append(block)


def _too_deep(value: object, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_too_deep(item, levels - 1) for item in items)
