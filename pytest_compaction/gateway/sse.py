"""Server-sent events that each hold one JSON object, as all the APIs stream them."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pytest_compaction.gateway.neutral import Json
from pytest_compaction.gateway.protocols import Response


def event_in(line: str | bytes) -> Json:
    """The event on one line of a stream. It is empty for any other line."""
    with suppress(ValueError, RecursionError):
        text = line if isinstance(line, str) else line.decode(errors="replace")
        if text.startswith("data:") and isinstance(event := json.loads(text[5:]), dict):
            return event
    return {}


def events_in(stream: str) -> Iterator[Json]:
    return filter(None, map(event_in, stream.split("\n")))


def watched(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, list[Json]]]:
    """Each chunk, with the events whose lines it ends."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield chunk, list(filter(None, map(event_in, lines)))


def text_for(events: Iterable[Json]) -> str:
    return "".join(f"event: {event.get('type')}\ndata: {json.dumps(event)}\n\n" for event in events)


def streamed(events: Iterable[Json]) -> Response:
    return Response(200, {"content-type": "text/event-stream"}, iter([text_for(events).encode()]))
