"""The wire format of the Responses API."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.gateway.protocols import Call, Json, Response, Vocabulary
from pytest_compaction.record.conversation import Conversation, Said
from pytest_compaction.record.events import Usage

CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")
_FORWARDED = (
    "accept",
    "content-type",
    "openai-beta",
    "originator",
    "session-id",
    "thread-id",
    "user-agent",
    "x-client-request-id",
)
_SEAL = "fake:"
_BYTES_PER_TOKEN = 4


class Responses:
    # By convention the API's base address already ends in /v1.
    routes = frozenset({"/responses"})
    request_id_header = "x-request-id"

    def __init__(self, author: str) -> None:
        """`author` is the model that rendered responses name."""
        self._author = author

    def forwards(self, header: str) -> bool:
        return header in _FORWARDED or header.startswith(("x-codex-", "x-openai-internal-codex-"))

    def conversation(self, fields: Json, vocabulary: Vocabulary) -> Conversation:
        conversation = Conversation(has_tools=bool(tools(fields)))
        system = [fields.get("instructions", "")]
        calls: dict[str, Json] = {}
        for item in fields.get("input", ()):
            kind = item.get("type", "message")
            if kind == "message" and item["role"] in ("user", "assistant"):
                conversation.entries.append(Said(item["role"], text_of(item["content"])))
            elif kind == "message":
                system.append(text_of(item["content"]))
            elif kind == "compaction":
                conversation.entries.append(Said("user", _unseal(item["encrypted_content"])))
            elif kind in CALLS:
                calls[item["call_id"]] = item
            elif kind in OUTPUTS:
                call, shown = calls[item["call_id"]], text_of(item["output"])
                done = vocabulary.done(call["call_id"], call["name"], input_of(call), shown, False)
                conversation.entries.append(done)
        conversation.system = "\n".join(filter(None, system))
        return conversation

    def render(self, call: Call, answer: str | tuple[str, Json]) -> Response:
        item: Json
        if not isinstance(answer, str):
            name, input = answer
            item = {"call_id": f"call_{call.id}", "name": name}
            if tools(call.fields).get(name) == "custom":
                item |= {"type": "custom_tool_call", "input": input["input"]}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(input)}
        elif asks_for_blob(call.fields):
            item = {"type": "compaction", "encrypted_content": _seal(answer)}
        else:
            item = message("assistant", answer)
        used = Usage(
            input=len(call.request.body) // _BYTES_PER_TOKEN, output=len(str(answer)) // _BYTES_PER_TOKEN + 1
        )
        return stream([item], used, id=f"resp_{call.id}", model=self._author)

    def error(self, status: int, message: str) -> Response:
        kind = "invalid_request_error" if status < 500 else "server_error"
        body = json.dumps({"error": {"type": kind, "message": message}})
        return Response(status, {"content-type": "application/json"}, iter([body.encode()]))

    def account(self, content_type: str, response: str) -> tuple[str, Usage]:
        model, usage = "", Usage()
        lines = (line for line in response.split("\n") if '"response"' in line)
        for event in filter(None, map(event_in, lines)):
            with suppress(AttributeError, KeyError, TypeError, ValueError):
                model = str(event["response"].get("model") or model)
                counts = event["response"]["usage"]
                usage = Usage(input=counts["input_tokens"], output=counts["output_tokens"])
        return model, usage


def stream(items: list[Json], used: Usage, **fields: object) -> Response:
    """A whole response with these items. `fields` go into its closing event."""
    usage = {"input_tokens": used.input, "output_tokens": used.output}
    usage["total_tokens"] = used.input + used.output
    events = [{"type": "response.output_item.done", "item": item} for item in items]
    events.append({"type": "response.completed", "response": {**fields, "usage": usage}})
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(200, {"content-type": "text/event-stream"}, iter([body.encode()]))


def event_in(line: str) -> Json:
    """The event on one line of a stream. It is empty for any other line."""
    with suppress(ValueError, RecursionError):
        if line.startswith("data:") and isinstance(event := json.loads(line[5:]), dict):
            return event
    return {}


def message(role: str, text: str) -> Json:
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}


def text_of(content: Any) -> str:
    """The text of a message's content or a call's output. Each part starts a line."""
    if isinstance(content, str):
        return content
    parts = [part.get("text") or part.get("refusal") or "" for part in content or ()]
    return "".join(part.removesuffix("\n") + "\n" for part in parts[:-1]) + "".join(parts[-1:])


def input_of(call: Json) -> Json:
    """A call's arguments. Free text, and arguments that are no JSON object, go under `input`."""
    with suppress(KeyError, ValueError, RecursionError):
        if isinstance(arguments := json.loads(call["arguments"]), dict):
            return well_formed(arguments)
    return {"input": call.get("input", call.get("arguments", ""))}


def tools(fields: Json) -> dict[str, str]:
    """The type of each tool that a request offers, by name."""

    def flat(declared: list[Json]) -> Iterator[tuple[str, str]]:
        for tool in declared:
            if tool["type"] == "namespace":
                yield from flat(tool["tools"])
            else:
                yield tool.get("name") or tool["type"], tool["type"]

    extra = (item for item in fields.get("input", ()) if item.get("type") == "additional_tools")
    return {name: kind for holder in (fields, *extra) for name, kind in flat(holder.get("tools") or [])}


def without_tools(fields: Json) -> Json:
    items = [item for item in fields["input"] if item.get("type") != "additional_tools"]
    return {key: fields[key] for key in fields if key not in ("tools", "tool_choice")} | {"input": items}


def asks_for_blob(fields: Json) -> bool:
    return any(item.get("type") == "compaction_trigger" for item in fields.get("input", [])[-1:])


def _seal(summary: str) -> str:
    return _SEAL + base64.b64encode(well_formed(summary).encode()).decode()


def _unseal(blob: str) -> str:
    """Only a fake's blob can be opened. A script that follows a real model's knows nothing from it."""
    if not blob.startswith(_SEAL):
        return ""
    try:
        return base64.b64decode(blob.removeprefix(_SEAL)).decode()
    except ValueError:
        raise HarnessError("a fake's opaque summary came back altered") from None
