"""Tells a turn from a request for a summary or a title, for an agent that does not label its requests.

This only decides who answers, and how a fake does. Whether there was a compaction shows afterwards.
"""

import re

from pytest_compaction.base.text import loose
from pytest_compaction.gateway.neutral import History
from pytest_compaction.gateway.protocols import Purpose
from pytest_compaction.record.conversation import Said

_TITLE = re.compile(
    r"\b(?:generat|writ|creat|suggest|giv|produc|return|reply|respond)\w*\b[^.\n]{0,60}\btitles?\b"
    r"|\btitle (?:for|of|generator|th(?:is|e))\b|\bname th(?:is|e) (?:chat|conversation|session)",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"\bsummari[sz](?:e|er|ing)\b|\bcondense\b|\bcompaction\b|\bcontext extraction"
    r"|\b(?:writ|creat|produc|provid|generat|giv|mak|prepar|updat)\w*\b[^.\n]{0,80}\b(?:summary|recap)\b",
    re.IGNORECASE,
)
_EDGE = 600
"""An instruction stands within this many characters of the start or the end of its message."""


def _undated(system: str) -> str:
    """The start of a system prompt, without the times and counts that change in it."""
    return re.sub(r"\d+", "", system[:_EDGE])


class Purposes:
    """Those of one session's requests, in their order."""

    def __init__(self) -> None:
        self.prompt = ""
        """That of the turn under way. Without one, the agent was told to compact."""
        self.summaries: list[str] = []
        """The summariser's latest answers, which a window quotes."""
        self._line: History | None = None
        self._wrappers: set[str] = set()
        """What the agent has put around a prompt before."""

    def of(self, history: History, may_call: bool) -> Purpose:
        said = [item for item in history.items if not (isinstance(item, Said) and item.role == "system")]
        last = loose(said[-1].text) if said and isinstance(said[-1], Said) and said[-1].role == "user" else ""
        for known in (*self.summaries, self.prompt):
            last = last.replace(loose(known), "") if known else last
        purpose = self._decide(history, last, may_call)
        if purpose == "turn":
            self._line = history
            self._wrappers.add(last)
        return purpose

    def _decide(self, history: History, last: str, may_call: bool) -> Purpose:
        line, text = self._line, self._texts(history)
        another_role = line is None or not _undated(history.system).startswith(_undated(line.system)[:100])
        own = f"{history.system[:_EDGE] * another_role}\n{last[:_EDGE]}\n{last[_EDGE:][-_EDGE:]}"
        if not history.tools and _TITLE.search(own) and not _SUMMARY.search(own):
            return "side"
        if not self.prompt:
            return "compaction"
        if line is None:
            return "turn" if loose(self.prompt) in loose(text) else "side"
        if history.tools and another_role and not self._shares(history, line, text):
            return "side"  # A subagent.
        if line.tools and not (may_call and history.tools.keys() & line.tools.keys()):
            return "compaction"
        # A request for a summary carries the history, and a window the summary that is new.
        latest = loose(self.summaries[-1]) if self.summaries else ""
        quotes = latest in loose(text) and latest not in loose(self._texts(line))
        if quotes and (history.tools or loose(self.prompt) in loose(text)):
            return "turn"
        goes_on = any(first in history.items for first in line.items[:1]) and loose(self.prompt) in loose(
            text
        )
        if another_role and not history.tools and not goes_on:
            return "compaction"
        if not last or last in self._wrappers or (history.tools and len(history.items) < 3):
            return "turn"
        return "compaction" if _SUMMARY.search(own) else "turn"

    def _shares(self, history: History, line: History, text: str) -> bool:
        """Whether it holds any of the conversation."""
        known = [self.prompt, *self.summaries[-1:]]
        return any(each and loose(each) in loose(text) for each in known) or any(
            item in line.items for item in history.items
        )

    @staticmethod
    def _texts(history: History) -> str:
        return "\n".join([history.system, *(item.text for item in history.items if isinstance(item, Said))])
