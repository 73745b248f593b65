"""Follows each compaction, from its first request to its summary or its failure."""

import threading

from pytest_compaction.agents.base import WAYS, Setting
from pytest_compaction.agents.claude_code.calls import PATIENCE
from pytest_compaction.agents.claude_code.window import unwrap
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.gateway.messages import text_of
from pytest_compaction.gateway.neutral import Json, ModelReply
from pytest_compaction.gateway.protocols import ModelCall
from pytest_compaction.record.events import Cutoff, Trigger

NATIVE = "claude_code_opening"
_MECHANISM = "Claude Code's compaction with its own prompt"


class Compactions:
    """The compactions of one session."""

    def __init__(self, setting: Setting) -> None:
        self.api_failure = ""
        """The client's words, if it gave one up because the summariser's call failed."""
        self._log, self._watch = setting.log, setting.gateway.compactions
        self._watch.mechanism = _MECHANISM
        setting.gateway.on_reply = self._hear_reply
        self._unanswered = self._compacted = False
        self._idle = threading.Event()
        self._idle.set()

    def expect(self, trigger: Trigger, when: str = "") -> None:
        self._watch.expect(trigger, f"{_MECHANISM}, {when}{WAYS[trigger]}")

    def begin(self, asking: bool = False) -> None:
        """One compaction can take several requests, so only the first call counts."""
        self._unanswered = asking
        if self._idle.is_set():
            self._idle.clear()
            self._log.compaction_starts()

    def _hear_reply(self, call: ModelCall, reply: ModelReply) -> None:
        self._watch.reply(call, reply)
        self._unanswered &= call.purpose != "compaction"

    def hear(self, event: Json) -> None:
        """Take note of a line of the client's output."""
        match event:
            case {"subtype": "compact_boundary"}:
                if self._idle.is_set():
                    raise HarnessError("claude-code compacted without a request that we recognise")
                self._compacted = True
            case {"type": "user", "isSynthetic": True} if self._compacted:
                self._adopt(well_formed(text_of(event["message"]["content"])))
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
        if self._compacted:
            raise HarnessError("claude-code compacted, but did not report the summary")
        self._watch.give_up()
        self.api_failure = reason if self._unanswered else ""
        self._log.add(Cutoff(reason=f"no summary: {well_formed(reason[:300])}"))
        self._idle.set()

    def _adopt(self, message: str) -> None:
        if (wrapped := unwrap(message)) is None:
            raise HarnessError(f"claude-code wrapped its summary in an unknown way: {message[:100]!r}")
        opening, text = wrapped
        self._watch.adopt(text, native={NATIVE: opening})
        self._compacted = False
        self._idle.set()
