"""Stands between the client and the gateway: it watches every call, and answers the staged ones."""

from dataclasses import replace
from typing import Literal

from pytest_compaction.agents.base import PAD_COMMAND, PAD_PROMPT, Setting
from pytest_compaction.agents.claude_code import tools
from pytest_compaction.agents.claude_code import vocabulary as words
from pytest_compaction.agents.claude_code.calls import ClaudeCodeCalls
from pytest_compaction.agents.claude_code.compactions import FORCED, Compactions
from pytest_compaction.gateway.messages import blocks_of
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.gateway.protocols import ModelCall, Request, Response
from pytest_compaction.gateway.standin import NOTED
from pytest_compaction.record.events import Cutoff


class ClaudeCodeTraffic:
    """The handler of one session's requests."""

    def __init__(self, setting: Setting, calls: ClaudeCodeCalls, compactions: Compactions) -> None:
        self.cut_off = self.padded = False
        self.turns = 0
        """How many requests of the main agent have come since the latest prompt."""
        self._setting, self._calls, self._compactions = setting, calls, compactions
        self._wire = words.ClaudeCodeWire()
        self._next: Literal["pad", "overflow"] | None = None

    def begin_turn(self) -> None:
        self._calls.in_turn = self.turns = 0
        self.cut_off = self.padded = False
        self._next = None

    def force_compaction(self) -> None:
        self._next = self._next or "pad"

    def handle(self, request: Request) -> Response:
        passed_on: list[ModelCall] = []

        def stage(call: ModelCall) -> Response | None:
            if (staged := self._stage(call)) is None:
                passed_on.append(call)
            return staged

        response = self._setting.gateway.handle(request, stage)
        match passed_on:
            case [ModelCall(purpose="turn")]:
                return replace(response, body=self._calls.watch(response.body))
            case [ModelCall(purpose="compaction")]:
                return replace(response, body=self._compactions.watch(response))
        return response

    def _stage(self, call: ModelCall) -> Response | None:
        if call.purpose == "side":
            return None
        if "x-claude-code-context-compacted" in call.request.headers:
            self._compactions.wait()
        self._calls.see(call.fields["messages"])
        if call.purpose == "compaction":
            self._compactions.begin()
            return None

        self.turns += 1
        news = _news(call.fields["messages"])
        self.padded = PAD_PROMPT in news
        # With no news, a background job has ended. That must not use up a call of a fake's next step.
        if self.padded or (not news and self._setting.gateway.rule_driven):
            return self._wire.render(call, NOTED)
        if self._calls.in_turn > self._setting.max_calls:
            if not self.cut_off:
                self.cut_off = True
                reason = f"the turn reached its limit of {self._setting.max_calls} tool calls"
                self._setting.log.add(Cutoff(reason=reason))
            return self._wire.render(call, "I will stop here.")
        match self._next:
            case "pad":  # The client keeps the latest round verbatim, and hides it from the summariser.
                self._next = "overflow"
                return self._wire.render(call, [(tools.RUN, {"command": PAD_COMMAND})])
            case "overflow":
                self._next = None
                self._compactions.begin(FORCED)
                return self._wire.error(400, "prompt is too long")
        return None


def _news(messages: list[Json]) -> list[str]:
    """What has come since the model last spoke, leaving out the client's own notices."""
    news = []
    for message in reversed(messages):
        if message["role"] == "assistant":
            break
        if message["role"] == "user":
            blocks = blocks_of(message["content"])
            news += [words.own_words(b["text"]) if b["type"] == "text" else b["type"] for b in blocks]
    return list(filter(None, news))
