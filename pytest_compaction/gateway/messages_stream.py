"""Put a streamed reply of the Messages API together, and tell a whole one from one that was cut."""

import json
from collections.abc import Iterable

from pytest_compaction.base.text import well_formed
from pytest_compaction.gateway.neutral import Json, ModelReply, ToolUse
from pytest_compaction.gateway.protocols import StreamCut

_TRUNCATED = {
    "max_tokens": "the reply reached its token limit",
    "model_context_window_exceeded": "the context window is full",
    "server_timeout": "the server ran out of time",
}
_VOID = {"refusal": "the model refused", "schema_enforcement_failed": "the reply did not fit its schema"}
CUT = _TRUNCATED | _VOID
_PAUSED = ("pause_turn", "compaction")
STOPS = ("end_turn", "stop_sequence", "tool_use", *_PAUSED, *CUT)


def assemble(events: Iterable[Json]) -> ModelReply:
    """Unlike the SDK's own helper, this never completes half a tool input, or accepts half a stream."""
    message = ModelReply()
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
                    message.stop = event["delta"].get("stop_reason") or message.stop
                case "message_stop":
                    whole = True
    except StreamCut:
        if not whole:
            raise
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise StreamCut(f"the stream was garbled ({type(error).__name__}: {error})") from error
    if not whole:
        raise StreamCut("the stream ended before message_stop")
    message.partial |= bool(blocks) or (message.stop == "tool_use" and not message.uses)
    message.cut = CUT.get(str(message.stop), "")
    message.void, message.paused = message.stop in [*_VOID], message.stop in _PAUSED
    message.text = well_formed("".join(block["text"] for block in message.native if block["type"] == "text"))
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


def _finish(message: ModelReply, block: Json, input: str) -> None:
    required = {"text": ("text",), "tool_use": ("id", "name")}.get(block["type"], ())
    if not all(isinstance(block[key], str) for key in required):
        raise TypeError(f"a {block['type']} block has a field of the wrong type")
    if input or block["type"] == "tool_use":
        given = input if input.strip() else json.dumps(block.get("input", {}))
        use = ToolUse.parse(block["id"], block.get("name", ""), given)
        block["input"] = use.input
        message.uses += [use] * (block["type"] == "tool_use")
    if block["type"] != "compaction":
        message.native.append(block)
    elif isinstance(block.get("content"), str) and block["content"].strip():
        message.compaction = message.compaction or well_formed(block)
