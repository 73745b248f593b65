"""The wire format of the Messages API."""

import json
from collections.abc import Iterator
from typing import Any

from pytest_compaction.gateway.protocols import Call, Json, Response, Vocabulary
from pytest_compaction.record.conversation import Conversation, Said
from pytest_compaction.record.events import Usage

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_BYTES_PER_TOKEN = 4


class Messages:
    routes = frozenset({"/v1/messages"})
    request_id_header = "request-id"

    def __init__(self, model: str = "") -> None:
        """`model` is the name that rendered responses give. By default it is the one that was asked for."""
        self._model = model

    def forwards(self, header: str) -> bool:
        return header in ("accept", "content-type", "user-agent") or header.startswith("anthropic-")

    def conversation(self, fields: Json, vocabulary: Vocabulary) -> Conversation:
        conversation = Conversation(system=text_of(fields.get("system")), has_tools=bool(fields.get("tools")))
        calls: dict[str, Json] = {}
        for message in fields.get("messages", ()):
            for block in blocks_of(message["content"]):
                match block["type"]:
                    case "text":
                        conversation.entries.append(Said(message["role"], block["text"]))
                    case "compaction" if block.get("content"):
                        conversation.entries = [Said("user", block["content"])]
                    case "tool_use":
                        calls[block["id"]] = block
                    case "tool_result":
                        use = calls[block["tool_use_id"]]
                        shown, failed = text_of(block.get("content")), bool(block.get("is_error"))
                        done = vocabulary.done(use["id"], use["name"], use["input"], shown, failed)
                        conversation.entries.append(done)
        return conversation

    def render(self, call: Call, answer: str | tuple[str, Json]) -> Response:
        usage: Json = {
            "input_tokens": len(call.request.body) // _BYTES_PER_TOKEN,
            "output_tokens": len(str(answer)) // _BYTES_PER_TOKEN + 1,
        }
        content: list[Json]
        if not isinstance(answer, str):
            stop = "tool_use"
            content = [{"type": "tool_use", "id": f"toolu_{call.id}", "name": answer[0], "input": answer[1]}]
        elif call.fields.get("compaction"):
            stop = "compaction"
            content = [{"type": "compaction", "content": answer or None, "encrypted_content": None}]
            if answer:
                content[0]["signature"] = call.id
            usage = {"input_tokens": 0, "output_tokens": 0, "iterations": [{"type": "compaction", **usage}]}
        else:
            stop = "end_turn"
            content = [{"type": "text", "text": answer}] if answer else []
        message = {
            "id": f"msg_{call.id}",
            "type": "message",
            "role": "assistant",
            "model": self._model or call.fields.get("model", ""),
            "content": content,
            "stop_reason": stop,
            "stop_sequence": None,
            "usage": usage,
        }
        if call.fields.get("stream"):
            content_type = "text/event-stream"
            body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        else:
            content_type, body = "application/json", json.dumps(message)
        headers = {"content-type": content_type, self.request_id_header: f"req_{call.id}"}
        return Response(200, headers, iter([body.encode()]))

    def error(self, status: int, message: str) -> Response:
        body = {"type": "error", "error": {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}}
        return Response(status, {"content-type": "application/json"}, iter([json.dumps(body).encode()]))

    def account(self, content_type: str, response: str) -> tuple[str, Usage]:
        documents = [response]
        if "event-stream" in content_type:
            lines = response.split("\n")
            documents = [line[5:] for line in lines if '"usage"' in line and line.startswith("data:")]
        model = ""
        counts: Json = {}
        for document in documents:
            try:
                data = json.loads(document)
                data = data.get("message", data)
                model = str(data.get("model") or model)
                # The counts in a stream are running totals, and a later event may leave some out.
                counts.update({key: n for key, n in data["usage"].items() if n is not None})
            except (ValueError, RecursionError, AttributeError, KeyError):
                continue
        # The top-level counts leave out what a compaction cost.
        iterations = counts.get("iterations")
        parts = [counts]
        if isinstance(iterations, list):
            parts += [
                part for part in iterations if isinstance(part, dict) and part.get("type") == "compaction"
            ]
        return model, Usage(input=_total(parts, *_INPUT_COUNTS), output=_total(parts, "output_tokens"))


def _total(parts: list[Json], *names: str) -> int:
    return sum(n for part in parts for name in names if isinstance(n := part.get(name), int))


def blocks_of(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content: Any) -> str:
    return "\n".join(block["text"] for block in blocks_of(content) if block["type"] == "text")


def _events(message: Json) -> Iterator[Json]:
    opening = {"input_tokens": message["usage"]["input_tokens"], "output_tokens": 0}
    yield {
        "type": "message_start",
        "message": {**message, "content": [], "stop_reason": None, "usage": opening},
    }
    for index, block in enumerate(message["content"]):
        empty: Json
        if block["type"] == "tool_use":
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        elif block["type"] == "compaction":
            empty = {"content": None}
            delta = {"type": "compaction_delta", "content": block["content"]}
        else:
            empty = {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
