"""Follows each compaction, from its first request to its summary or its failure."""

import threading
from collections.abc import Iterator

from pytest_compaction.agents.claude_code import vocabulary as words
from pytest_compaction.agents.claude_code.calls import PATIENCE, ClaudeCodeCalls
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.gateway.messages import text_of
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.gateway.protocols import Response
from pytest_compaction.record.events import Cutoff, Summary
from pytest_compaction.record.log import Log

NATIVE = "claude_code_opening"
ON_DEMAND = "Claude Code's /compact, with its own prompt, after a scripted round that says nothing"
FORCED = (
    "Claude Code's automatic compaction, with its own prompt, "
    "set off by a staged no-op command and a staged 'prompt is too long' error"
)
_UNASKED = "Claude Code's automatic compaction, with its own prompt, which it began by itself"


class Compactions:
    """The compactions of one session."""

    def __init__(self, log: Log, calls: ClaudeCodeCalls) -> None:
        self._log, self._calls = log, calls
        self._mechanism = self._api_failure = ""
        self._boundary: Json | None = None
        self._idle = threading.Event()
        self._idle.set()

    def begin(self, mechanism: str = _UNASKED) -> None:
        """One compaction can take several requests, so only the first call counts."""
        if self._idle.is_set():
            self._idle.clear()
            self._mechanism, self._api_failure = mechanism, ""
            self._log.compaction_starts()

    def watch(self, response: Response) -> Iterator[bytes]:
        """Pass the summariser's reply on. The client reports a broken API like any failed compaction."""
        self._api_failure = f"HTTP {response.status}" if response.status != 200 else "the reply broke off"
        recent = b""
        for chunk in response.body:
            recent = recent[-20:] + chunk
            if b'"message_stop"' in recent:
                self._api_failure = ""
            yield chunk

    def hear(self, event: Json) -> None:
        """Take note of a line of the client's output."""
        match event:
            case {"subtype": "compact_boundary"}:
                if self._idle.is_set():
                    raise HarnessError("claude-code compacted without a request that we recognise")
                self._boundary = event.get("compact_metadata") or {}
            case {"type": "user", "isSynthetic": True} if self._boundary is not None:
                self._adopt(well_formed(text_of(event["message"]["content"])), self._boundary)
            case {"compact_result": "failed"}:
                self.give_up(str(event.get("compact_error") or "the compaction failed"))

    def wait(self) -> None:
        """The summary must be in the log before anything that follows from it."""
        if not self._idle.wait(PATIENCE):
            raise HarnessError("claude-code compacted, but did not report the summary")

    def give_up(self, reason: str) -> None:
        """End the compaction that is under way, if there is one."""
        if self._idle.is_set():
            return
        if self._boundary is not None:
            raise HarnessError("claude-code compacted, but did not report the summary")
        if self._api_failure:
            raise HarnessError(f"the API failed in claude-code's compaction ({self._api_failure}): {reason}")
        self._log.add(Cutoff(reason=f"no summary: {well_formed(reason[:300])}"))
        self._idle.set()

    def _adopt(self, message: str, boundary: Json) -> None:
        if (wrapped := words.unwrap(message)) is None:
            raise HarnessError(f"claude-code wrapped its summary in an unknown way: {message[:100]!r}")
        if "preserved_segment" in boundary and "preserved_messages" not in boundary:
            raise HarnessError("this version of claude-code does not say which messages a compaction keeps")
        opening, text = wrapped
        kept = self._calls.within((boundary.get("preserved_messages") or {}).get("uuids", []))
        self._log.add(Summary(text=text, mechanism=self._mechanism, native={NATIVE: opening}, kept=kept))
        self._boundary = None
        self._idle.set()
