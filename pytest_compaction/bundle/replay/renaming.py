"""What a recorded reply names that is called something else now: the workspace, and a client's ids."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pytest_compaction.gateway import chat, sse
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.record.events import ToolCall, ToolResult
from pytest_compaction.record.trial import Record

# Only what a client says about its own jobs and files. What a command prints is evidence, and stays.
_DRAWN = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:background[^\n]{0,40}?ID:|session ID|cell ID|agentId:) ([\w-]+)",
        r'"session_id": ?(\d+)',
        r"(?:being written to|saved to|output_file): (/\S*[^\s.])",
    )
]
_FRAGMENTS = ("text", "partial_json", "thinking", "content")
_JSON_TEXT = ("partial_json", "arguments")


class Renaming:
    """Replaces whole names in text and in JSON data."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = {old: new for old, new in names.items() if old.strip("/") and old != new}
        choices = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        # In a script, a name can follow an escaped line break.
        self._pattern = re.compile(rf"(?:(?<![\w.-])|(?<=\\[nt]))(?:{choices})(?![\w-]|\.\w)")

    def __bool__(self) -> bool:
        return bool(self._names)

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._names[match[0]], text) if self else text

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        if type(value) is int and (new := self._names.get(str(value), "")).isdecimal():
            return int(new)
        return self.text(value) if isinstance(value, str) else value


def renamings(recorded: Record, live: Record) -> tuple[Renaming, Renaming]:
    """One for the model's words, and one for its calls, which also takes in the ids drawn so far."""
    folder = {recorded.cwd: live.cwd}
    ids: dict[str, str] = {}
    before = dict(_results(recorded))
    for place, shown in _results(live):
        for pattern in _DRAWN:
            ids.update(zip(pattern.findall(before.get(place, "")), pattern.findall(shown), strict=False))
    return Renaming(folder), Renaming(ids | folder)


def _results(record: Record) -> Iterator[tuple[tuple[str, int], str]]:
    """By the call's step and its place there. The ids of scripted calls need not be the same twice."""
    counts: Counter[str] = Counter()
    places = {}
    for event in list(record.events):
        if isinstance(event, ToolCall):
            counts[event.step] += 1
            places[event.id] = event.step, counts[event.step]
        elif isinstance(event, ToolResult) and event.id in places:
            yield places[event.id], event.shown


def renamed(body: str, streamed: bool, words: Renaming, calls: Renaming) -> str:
    """A response with the new names. One that needs none keeps its bytes."""

    def walk(value: Any, key: str = "") -> Any:
        if key in _JSON_TEXT and isinstance(value, str):
            try:
                input = json.loads(value)
            except ValueError:
                return calls.text(value)
            return value if (new := calls.data(input)) == input else json.dumps(new)
        if key == "input":
            return calls.data(value)
        if isinstance(value, dict):
            return {name: walk(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [walk(item) for item in value]
        return words.text(value) if isinstance(value, str) else value

    if calls:
        with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            events = list(sse.events_in(body)) if streamed else []
            is_chat = any("choices" in event for event in events)
            old = (chat.joined if is_chat else _joined)(events) if streamed else json.loads(body)
            if (new := walk(old)) != old:
                return (chat.text_for if is_chat else sse.text_for)(new) if streamed else json.dumps(new)
    return body


def _joined(stream: list[Json]) -> list[Json]:
    """A stream's events, with each block's fragments in its first one, as a name can span several."""
    events: list[Json] = []
    blocks: dict[str, tuple[Json, str, list[str]]] = {}
    for event in stream:
        delta = event.get("delta")
        holder, keys = (delta, _FRAGMENTS) if isinstance(delta, dict) else (event, ("delta",))
        if key := next((key for key in keys if isinstance(holder.get(key), str)), None):
            place = [
                event.get(name) for name in ("type", "index", "item_id", "content_index", "summary_index")
            ]
            first, _, pieces = blocks.setdefault(repr([*place, key]), (holder, key, []))
            pieces.append(holder[key])
            if first is not holder:
                first.update({name: item for name, item in holder.items() if item is not None})
                continue
        events.append(event)
    for holder, key, pieces in blocks.values():
        holder[key] = "".join(pieces)
    return events
