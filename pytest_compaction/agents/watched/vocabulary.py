"""The `Vocabulary` of an agent that is known only by its traffic and a map of its tools."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace

from pytest_compaction.agents.base import PAD_PROMPT
from pytest_compaction.agents.watched.call_ids import with_own_ids
from pytest_compaction.agents.watched.purposes import Purposes
from pytest_compaction.agents.watched.recovery import recovered
from pytest_compaction.agents.watched.tools import ToolMap
from pytest_compaction.base.text import loose
from pytest_compaction.gateway.neutral import History, Json, ToolUse, text_of_item
from pytest_compaction.gateway.protocols import ModelCall, Purpose, Request, Vocabulary
from pytest_compaction.gateway.standin import NOTED, PAD_COMMAND
from pytest_compaction.record.conversation import Action, Conversation, Done, Said
from pytest_compaction.record.events import Summary
from pytest_compaction.record.log import Log

CARRIED = "window_messages"
"""The key in a summary's `native` of the window's messages, as one text."""

Mapper = Callable[[Mapping[str, Json]], ToolMap]
"""Gives the map of an agent's tools, from the schemas of those that it offers."""


class WatchedVocabulary(Vocabulary):
    """The session sets `cwd`, and tells `purposes` of each prompt and summary."""

    def __init__(self, log: Log, mapper: Mapper) -> None:
        self.cwd = ""
        self.purposes = Purposes()
        self.tools = mapper({})
        self.issued: list[ToolUse] = []
        """The model's calls, in their order."""
        self._log, self._mapper = log, mapper
        self._offered: Mapping[str, Json] = {}
        self._made: dict[str, Action] = {}

    def purpose(self, request: Request, fields: Json, history: History) -> Purpose:
        history.items = with_own_ids(history.items, self.issued)
        purpose = self.purposes.of(history, may_call=fields.get("tool_choice") != "none")
        if purpose == "turn" and history.tools:
            self._offered, self.tools = history.tools, self._mapper(history.tools)
        return purpose

    def tool_call(self, action: Action) -> tuple[str, Json]:
        use = self.tools.use_for(action, self.cwd, self._offered)
        self._made[json.dumps(use, sort_keys=True)] = action
        return use

    def done(self, id: str, tool: str, input: Json, shown: str, is_error: bool) -> Done:
        """A fake knows a command that it wrote for a file tool as what it stood for."""
        done = self.tools.done(id, self.tools.action_of(tool, input, self.cwd), shown)
        meant = self._made.get(json.dumps((tool, input), sort_keys=True), done.action)
        if meant.op == done.action.op:
            return done
        return replace(done, action=meant, missing=done.failed and "No such file" in done.output)

    def unframe(self, conversation: Conversation, call: ModelCall) -> Conversation:
        events = list(self._log.events)
        entries = recovered(conversation, events, self.purposes.summaries, self.tools, self.cwd)
        return replace(conversation, entries=list(entries))

    def own_words(self, text: str) -> str:
        return "" if text == NOTED or PAD_PROMPT in text else text

    def as_summary(self, text: str, call: ModelCall) -> str:
        form = call.fields.get("response_format") or {}
        if form.get("type") in ("json_object", "json_schema"):
            return json.dumps(_filled((form.get("json_schema") or {}).get("schema") or {}, text))
        said = [item.text for item in call.history.items if isinstance(item, Said)]
        asked = "<summary>" in call.history.system or any("<summary>" in words for words in said[-1:])
        return f"<summary>{text}</summary>" if asked else text

    def inheritance(self, window: ModelCall, summary: Summary) -> Json:
        """Without our own padding, and without the system prompt, which a successor has too."""
        items = window.history.items
        pads = {item.id for item in items if isinstance(item, ToolUse) and PAD_COMMAND in item.input.values()}
        kept = [
            replace(item, text=item.text.replace(PAD_PROMPT, "").strip()) if isinstance(item, Said) else item
            for item in items
            if isinstance(item, Said) or item.id not in pads
        ]
        text = "\n\n".join(
            text_of_item(each) for each in kept if not (isinstance(each, Said) and each.text in ("", NOTED))
        )
        start = loose(summary.text)[:200]
        in_system = start not in loose(text) and start in loose(window.history.system)
        return {CARRIED: f"{summary.text}\n\n{text}" if in_system else text}


def _filled(schema: Json, text: str) -> Json:
    """An object of this schema, whose first field of text holds the text."""
    kinds = {name: each.get("type") for name, each in (schema.get("properties") or {}).items()}
    empty = {"array": [], "object": {}, "boolean": False, "integer": 0, "number": 0}
    holder = next((name for name, kind in kinds.items() if kind == "string"), "summary")
    return {name: empty.get(str(kind), "") for name, kind in kinds.items()} | {holder: text}
