"""What Claude Code puts around a summary, and which of it a successor inherits."""

import re
from collections.abc import Iterator
from itertools import groupby

from pytest_compaction.agents.base import PAD_PROMPT
from pytest_compaction.agents.claude_code import hooks
from pytest_compaction.gateway.messages import blocks_of
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.gateway.standin import NOTED, PAD_COMMAND

CARRIED = "claude_code_messages"
"""The key in a summary's `native` of the messages that a successor starts from."""
REMINDER = re.compile(r"\s*<system-reminder>.*?</system-reminder>\n?", re.DOTALL)
LOCAL_COMMAND = ("<local-command-", "<command-name>")
_OPENING = re.compile(
    r"This session is being continued[^\n]*\n+(?:<system-reminder>.*?</system-reminder>\n+)?(?:Summary:\n)?",
    re.DOTALL,
)
_OF_TRANSCRIPT, _OF_TAIL = "If you need specific details", "The messages after this"
_CLOSING = (_OF_TRANSCRIPT, "Continue the conversation from", _OF_TAIL)
_TAG = re.compile(r"</?system-reminder>")


def unwrap(message: str) -> tuple[str, str] | None:
    """The client's opening words and the summary itself, if the message is a wrapped summary."""
    if not (opening := _OPENING.match(message)):
        return None
    lines = message[opening.end() :].split("\n")
    while lines and (not lines[-1].strip() or lines[-1].startswith(_CLOSING)):
        lines.pop()
    return opening[0], "\n".join(lines)


class Window:
    """Tells the notes that follow a compaction from those that every new session gets anyway."""

    def __init__(self) -> None:
        self.home = ""
        """The client's HOME, which ends with the session, as do its background jobs."""
        self.inherited: list[Json] = []
        self._standing: set[str] | None = None

    def begin(self, messages: list[Json]) -> None:
        """The first request shows the standing notes."""
        if self._standing is None:
            self._standing = _headlines(messages) - _headlines(self.inherited)

    def carried(self, messages: list[Json]) -> list[Json]:
        """A window's messages, without our padding and the prompt that brought it into view."""
        last_reply = max((i for i, each in enumerate(messages) if each["role"] == "assistant"), default=-1)
        kept: list[tuple[str, Json]] = []
        pads: set[str] = set()
        for index, message in enumerate(messages):
            role = message["role"]
            for block in _blocks(message):
                text = block.get("text", "")
                if block["type"] == "tool_use" and block["input"].get("command") == PAD_COMMAND:
                    pads.add(block["id"])
                elif block["type"] in ("tool_use", "tool_result"):
                    if block.get("tool_use_id") not in pads:
                        kept.append((role, {key: block[key] for key in block if key != "cache_control"}))
                elif role != "assistant" and (notes := _notes(text, role)):
                    if news := "\n\n".join(note for note in notes if self._is_news(note)):
                        kept.append(("user", _text(f"<system-reminder>\n{news}\n</system-reminder>")))
                elif unwrap(text) or (
                    index <= last_reply
                    and text.strip() not in ("", NOTED, PAD_PROMPT)
                    and not text.startswith(LOCAL_COMMAND)
                ):
                    kept.append((role, _text(text)))
        has_tail = any(role == "assistant" for role, _ in kept)
        return [
            {"role": role, "content": [_closed(block, has_tail) for _, block in group]}
            for role, group in groupby(kept, key=lambda each: each[0])
        ]

    def _is_news(self, note: str) -> bool:
        stale = self.home in note or note.startswith("<total_tokens>")
        return bool(note) and not stale and _headline(note) not in (self._standing or ())


def _blocks(message: Json) -> Iterator[Json]:
    """The client folds its notes into the end of a result, if one comes just before."""
    for block in blocks_of(message["content"]):
        if block["type"] == "tool_result" and isinstance(shown := block.get("content"), str):
            yield block | {"content": REMINDER.sub("", shown)}
            yield from map(_text, REMINDER.findall(shown))
        else:
            yield block


def _headlines(messages: list[Json]) -> set[str]:
    texts = ((block.get("text", ""), each["role"]) for each in messages for block in _blocks(each))
    return {_headline(note) for text, role in texts for note in _notes(text, role)}


def _notes(text: str, role: str) -> list[str]:
    """The client's notes in a block. For newer models they are the paragraphs of one system message."""
    if role != "system" and not REMINDER.fullmatch(text):
        return []
    notes = hooks.without_added(_TAG.sub("", text).strip())  # A successor runs the hooks itself.
    return notes.split("\n\n") if role == "system" else [notes]


def _headline(note: str) -> str:
    return note.strip().partition("\n")[0]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _closed(block: Json, has_tail: bool) -> Json:
    """A summary without the closing lines that point at what a successor does not have."""
    if not (wrapped := unwrap(text := block.get("text", ""))):
        return block
    body, untrue = "".join(wrapped), (_OF_TRANSCRIPT,) if has_tail else (_OF_TRANSCRIPT, _OF_TAIL)
    closing = [line for line in text[len(body) :].split("\n") if line.strip() and not line.startswith(untrue)]
    return _text("\n\n".join([body, *closing]))
