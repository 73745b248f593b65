"""Stands between Codex and the gateway: it watches each model call, and stages the few that need it."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pytest_compaction.agents.base import Setting
from pytest_compaction.agents.codex.calls import CodexCalls
from pytest_compaction.agents.codex.vocabulary import metadata
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.gateway import responses, sse
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.gateway.protocols import Request, Response, StreamCut
from pytest_compaction.record.events import Cutoff, Summary, Usage

_OVERFULL = Usage(input=10_000_000)
_ANSWERS = ("partial_answer", "final_answer")
_BLOB_FIELDS = ("type", "id", "encrypted_content")


@dataclass
class _Streamed:
    """One response, as far as it has passed."""

    items: list[Json] = field(default_factory=list)
    complete: bool = False
    cut_short: str = ""
    """The API's reason, if it ended the response at a limit."""
    error: str = ""

    @property
    def messages(self) -> list[Json]:
        return [item for item in self.items if item.get("type") == "message"]

    @property
    def words(self) -> str:
        return responses.text_of(self.messages[-1].get("content")) if self.messages else ""


class CodexTraffic:
    """The handler of one session's requests."""

    def __init__(self, setting: Setting, calls: CodexCalls, opaque: bool) -> None:
        self.compaction_due = threading.Event()
        self.failure: Exception | None = None
        self.latest: _Streamed | None = None
        self._replies: list[_Streamed] = []
        self.compaction: _Streamed | None = None
        """The answer to a compaction request, until its summary is logged."""
        self._setting, self._log, self._calls, self._opaque = setting, setting.log, calls, opaque
        self._trigger = ""
        self._forced = False
        self._calls_made = 0

    def begin_turn(self) -> None:
        self.compaction_due.clear()
        self.latest, self._replies, self._calls_made = None, [], 0

    @property
    def reply(self) -> str:
        """The turn's answer. A model may give it in parts, between which it goes on working."""
        messages = [item for answer in self._replies if answer.complete for item in answer.messages]
        last = self._replies[-1].messages[-1:] if self._replies else []
        parts = [item for item in messages if item.get("phase") in _ANSWERS and item not in last]
        return "\n\n".join(responses.text_of(item.get("content")) for item in parts + last)

    def handle(self, request: Request) -> Response:
        gateway = self._setting.gateway
        is_codex = request.headers.get("authorization") == f"Bearer {gateway.token}"
        if not is_codex or request.method != "POST":
            return gateway.handle(request)  # It refuses these.
        try:
            return self._handle(request)
        except Exception as error:
            self.failure = self.failure or error
            raise

    def _handle(self, request: Request) -> Response:
        if request.route not in responses.Responses.routes:
            raise HarnessError(f"codex called {request.route[:100]}, a route that we do not know")
        about, fields = metadata(request), well_formed(json.loads(request.body))
        kind, answer = about["request_kind"], _Streamed()
        self._calls.shown(fields["input"])
        if kind == "turn":
            self.log_summary(fields["input"])
            if staged := self._stage():
                return staged
            self.latest = answer
            self._replies.append(answer)
        elif kind == "compaction":
            self._begin_compaction(about.get("compaction") or {}, fields)
            self.latest = self.compaction = answer
        else:
            raise HarnessError(f"codex made a request of the unknown kind {kind!r:.100}")
        if not self._setting.tools:  # Codex has no switch that stops it offering them.
            request = replace(request, body=json.dumps(responses.without_tools(fields)).encode())
        response = self._setting.gateway.handle(request)
        return replace(response, body=self._watch(response, answer, acts=kind == "turn"))

    def _stage(self) -> Response | None:
        """An empty response that steers Codex. No model sees the request, and the history gains nothing."""
        limit = self._setting.max_calls
        if self._calls_made > limit:
            self._log.add(Cutoff(reason=f"the turn reached its limit of {limit} tool calls"))
            return responses.stream([], Usage(), id="resp_limit")
        if self.compaction_due.is_set():
            self.compaction_due.clear()
            self._forced = True
            return responses.stream([], _OVERFULL, id="resp_overfull", end_turn=False)
        return None

    def _watch(self, response: Response, answer: _Streamed, acts: bool) -> Iterator[bytes]:
        """Each event is noted before Codex gets the end of its line."""
        turn = 0
        try:
            for chunk, events in sse.watched(response.body):
                if response.status != 200:
                    answer.error = (answer.error + chunk.decode(errors="replace"))[:500]
                for event in events:
                    item = _note(well_formed(event), answer)
                    if acts and item.get("type") in responses.CALLS:
                        turn = turn or next(self._setting.log.turns)
                        self._calls_made += 1
                        self._calls.issued(item, turn)
                yield chunk
        except StreamCut as cut:
            answer.error = str(cut)
            raise

    def _begin_compaction(self, about: Json, fields: Json) -> None:
        used = about.get("implementation")
        expected = "responses_compaction_v2" if self._opaque else "responses"
        if used != expected or responses.asks_for_blob(fields) != self._opaque:
            raise HarnessError(
                f"codex was set to {'opaque' if self._opaque else 'readable'} compaction, "
                f"but its request (implementation {used!r:.100}) is not of that kind"
            )
        if self.compaction is not None and not self.compaction.complete:
            return  # A retry.
        self.log_summary(fields["input"])
        self._log.compaction_starts()
        if self._forced:
            self._trigger = "set off in mid-turn by a staged report of a full context"
        else:
            self._trigger = "on request" if about.get("trigger") == "manual" else "which it began by itself"
        self._forced = False

    def log_summary(self, history: list[Json]) -> None:
        """Log the compaction that has just ended, if any. `history` is what Codex goes on with."""
        answer, self.compaction = self.compaction, None
        if answer is None:
            return
        text = "" if self._opaque else answer.words
        if not answer.complete or not (self._opaque or text.strip()):
            # After an empty reply, Codex passes off the agent's previous words as the summary.
            reason = answer.cut_short or ("the reply was empty" if answer.complete else "the request failed")
            self._log.add(Cutoff(reason=f"no summary: {reason}"))
            return
        item: Json | None
        if self._opaque:
            how = "Codex's opaque compaction by the API"
            # The API binds a blob to its item's id, and refuses it under the one that Codex would make up.
            blobs = [each["encrypted_content"] for each in answer.items if each.get("type") == "compaction"]
            held = (each for each in history if each.get("encrypted_content") in blobs)
            item = next(({key: each[key] for key in _BLOB_FIELDS if key in each} for each in held), None)
        else:
            how = "Codex's readable compaction with its own prompt"
            said = (
                responses.text_of(each["content"]) for each in history[::-1] if each.get("role") == "user"
            )
            item = next((responses.message("user", whole) for whole in said if text.strip() in whole), None)
        if item is None:
            raise HarnessError("codex compacted, but the summary is not in the history that it goes on with")
        self._log.add(
            Summary(
                text=text,
                opaque=self._opaque,
                mechanism=f"{how}, {self._trigger}",
                native={"codex_item": item, "source": self._setting.gateway.source},
                kept=[each["call_id"] for each in history if each.get("type") in responses.OUTPUTS],
            )
        )


def _note(event: Json, answer: _Streamed) -> Json:
    """Returns the item that the event completes, if any."""
    match event:
        case {"type": "response.output_item.done", "item": dict(item)}:
            answer.items.append(item)
            return item
        case {"type": "response.completed"}:
            answer.complete = True
        case {"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}}:
            answer.cut_short = f"the reply was incomplete ({reason})"
    return {}
