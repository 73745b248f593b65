"""Gives each of a real model's tool calls an id of its own. Some servers send none, or the same ones again.

It is done on the way in, so that the agent's history, the record and a replay all know a call by one name.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace

from pytest_compaction.gateway import chat, sse
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.gateway.protocols import Backend, ModelCall, Response, Source
from pytest_compaction.record.events import ToolCall
from pytest_compaction.record.log import Log


@dataclass
class WithUniqueIds:
    """A `Backend` around another. A reply whose ids are sound keeps its bytes."""

    backend: Backend
    log: Log
    source: Source = "api"

    def answer(self, call: ModelCall) -> Response:
        response = self.backend.answer(call)
        if response.status != 200:
            return response
        ids = _Ids(call, {event.id for event in list(self.log.events) if isinstance(event, ToolCall)})
        streamed = "event-stream" in response.headers.get("content-type", "")
        return replace(response, body=(ids.in_stream if streamed else ids.in_whole)(response.body))

    def redact(self, data: bytes) -> bytes:
        return self.backend.redact(data)


class _Ids:
    def __init__(self, call: ModelCall, taken: set[str]) -> None:
        self._call, self._taken = call, taken
        self._calls: list[Json] = []
        self._ids: list[str] = []

    def in_stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        rest = b""
        for chunk in chunks:
            *lines, rest = (rest + chunk).split(b"\n")
            if lines:
                yield b"".join(self._line(line) + b"\n" for line in lines)
        if rest:
            yield self._line(rest)

    def in_whole(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        body = b"".join(chunks)
        with suppress(ValueError, RecursionError):
            if self._mend(whole := json.loads(body)):
                body = json.dumps(whole).encode()
        yield body

    def _line(self, line: bytes) -> bytes:
        if b'"tool_calls"' in line and self._mend(event := sse.event_in(line)):
            return f"data: {json.dumps(event)}".encode()
        return line

    def _mend(self, chunk: Json) -> bool:
        changed = False
        with suppress(LookupError, TypeError, AttributeError):  # Then the client can say what is wrong.
            for choice in chat.first_choices(chunk):
                for piece in chat.delta_of(choice).get("tool_calls") or ():
                    place = chat.add_entry(self._calls, deepcopy(piece), whole="delta" not in choice)
                    if begins := place == len(self._ids):
                        self._ids.append(self._free(piece.get("id"), place))
                    if (begins or piece.get("id")) and piece.get("id") != self._ids[place]:
                        piece["id"], changed = self._ids[place], True
        return changed

    def _free(self, id: object, place: int) -> str:
        if id and isinstance(id, str) and id not in self._taken and id not in self._ids:
            return id
        return f"call_x{self._call.use_id(place)}"
