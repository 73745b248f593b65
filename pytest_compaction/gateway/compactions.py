"""Finds each compaction in a session's traffic, whatever the agent and the wire format.

A compaction is a turn's request that has lost something which the one before it held. That request is the
window. The requests in between were the summariser's, and a reply to one of them is the summary.
"""

import json
import re
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from pytest_compaction.base.shell import statuses_in
from pytest_compaction.base.text import loose
from pytest_compaction.gateway.neutral import History, ModelReply, Sealed, ToolOutput, ToolUse
from pytest_compaction.gateway.protocols import ModelCall, Vocabulary
from pytest_compaction.gateway.validity import breach
from pytest_compaction.record.conversation import Said
from pytest_compaction.record.events import BadRequest, Prompt, Reply, Summary, ToolCall, ToolResult, Trigger
from pytest_compaction.record.log import Log

_TAGGED = re.compile(r"<summary>(.*?)(?:</summary>|\Z)", re.DOTALL)
_REMEMBERED = 8
"""So many of the summariser's answers are kept, for an agent that takes one up only some turns later."""
_MOST_ALIKE, _MOST_IN_A_ROW = 10, 300
"""Answered requests for a summary in a row. An agent that summarises in pieces makes many, no two alike."""
_TELLING = 40
"""From this many characters on, a text does not recur by chance."""


def summary_in(reply: str) -> str:
    """Some agents ask for it as JSON, or in tags after notes that they throw away."""
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(reply), dict):
            return "\n".join(value for value in fields.values() if isinstance(value, str) and value) or reply
    return (tagged[-1] if (tagged := _TAGGED.findall(reply)) else reply).strip()


@dataclass
class _Aside:
    """A request to the summariser."""

    sent: str
    reply: ModelReply | None = None
    fresh: bool = True
    """No turn's request has come since."""

    @property
    def summary(self) -> str:
        return summary_in(self.reply.text) if self.reply else ""

    @property
    def flaw(self) -> str:
        if self.reply is None:
            return "failed"
        if self.reply.cut:
            return "was a refusal" if self.reply.void else "was cut off"
        if self.summary or self.reply.compaction:
            return ""
        return "held a tool call and no text" if self.reply.uses else "was empty"

    def recurs_in(self, window: str) -> bool:
        summary = loose(self.summary)
        return bool(summary) and (summary[: 5 * _TELLING] in window or summary[-5 * _TELLING :] in window)


def _sent(asides: list[_Aside]) -> str:
    """Of several attempts, those that failed showed nothing to anyone."""
    answered = [aside for aside in asides if aside.reply and aside.flaw in ("", "was cut off")] or asides
    return "\n\n".join(dict.fromkeys(aside.sent for aside in answered))


class CompactionWatch:
    """It logs each `Summary`, or completes the one that a session has logged with what only it knows."""

    def __init__(self, log: Log, vocabulary: Vocabulary) -> None:
        self.endless = False
        """The agent keeps asking for a summary, and must be stopped."""
        self._log, self._vocabulary = log, vocabulary
        self.mechanism = "the agent's own compaction"
        """For the record of one that the agent begins by itself."""

        self._suspect = False
        self._standing: list[str] | None = None
        self._breaches: set[str] = set()
        self._asked: tuple[Trigger, str] | None = None
        self._asides: dict[str, _Aside] = {}
        self._line = History()
        """The latest request of a turn."""
        self._held: set[str] = set()
        """The prompts, replies and summaries in it, and any results that it holds as plain text."""
        self._logged = len(log.events)
        """How many events there were at that request."""
        self._refused = False
        """The model refused that request. An agent may then drop its last message, which is no compaction."""
        self._lock = threading.Lock()
        if inherited := log.latest_summary():
            self._held.add(loose(inherited.text))

    def expect(self, trigger: Trigger, mechanism: str) -> None:
        """The next compaction is one that we set off, in this way."""
        with self._lock:
            self._asked, self._asides = (trigger, mechanism), {}

    def give_up(self) -> str:
        """If the expected compaction has not come: what was wrong with the summariser's call, if anything."""
        asked, self._asked = self._asked, None
        return next((aside.flaw for aside in reversed(self._asides.values())), "") if asked else ""

    def adopt(self, text: str, **known: object) -> None:
        """The agent says that it has compacted. The event is logged now, and its window will complete it."""
        with self._lock:
            asides = [aside for aside in self._asides.values() if aside.fresh]
            flaw = asides[-1].flaw if asides else ""
            summary = self._summary(text).model_copy(update={"sent": _sent(asides), "flaw": flaw, **known})
            self._asked, self._asides = None, {}
        self._log.add(summary)

    def _summary(self, text: str, remark: str = "") -> Summary:
        trigger, how = self._asked or ("own", f"{self.mechanism}, which it began by itself")
        return Summary(text=text, mechanism=how + remark, trigger=trigger)

    def request(self, call: ModelCall) -> bool:
        """Returns whether the request is a window."""
        with self._lock:
            if call.purpose == "side":
                return False
            self._check(call)
            logged = [event for event in self._log.events[self._logged :] if isinstance(event, Summary)]
            waiting = logged[-1] if logged and logged[-1].window is None else None
            if call.purpose == "compaction" and not waiting:
                self._asides[call.id] = _Aside(call.history.text())
                return False
            excused = self._refused and not (self._asked or any(each.fresh for each in self._asides.values()))
            removed, self._refused = self._advance(call.history) and not excused, False
            found = bool(waiting or removed or (self._asked and self._recurring(call.history)))
            if self._standing is None:
                self._standing = [line for line in call.history.system.splitlines() if statuses_in(line)]
            if found:
                self._record(call, waiting)
            self._line, self._asides = call.history, dict(list(self._asides.items())[-_REMEMBERED:])
            for aside in self._asides.values():
                aside.fresh = False
            if call.purpose == "compaction":  # One compaction straight after another.
                self._asides[call.id] = _Aside(call.history.text())
            return found

    def _check(self, call: ModelCall) -> None:
        """Note what is wrong with a summariser's request, or with any once there has been a compaction."""
        if call.purpose == "compaction":
            answered = Counter(each.sent for each in self._asides.values() if each.fresh and not each.flaw)
            if not self.endless and (
                answered[call.history.text()] >= _MOST_ALIKE or answered.total() >= _MOST_IN_A_ROW
            ):
                self.endless = True
                reason = (
                    f"asks for a summary, as did the {answered.total()} before it, with no turn between them"
                )
                self._log.add(BadRequest(reason=reason, lines=call.history.text()[-300:]))
        self._suspect |= (
            call.purpose == "compaction"
            or bool(self._asked)
            or len(call.history.items) < len(self._line.items)
        )
        if self._suspect and (bad := breach(call.history)) and bad.reason not in self._breaches:
            self._breaches.add(bad.reason)
            self._log.add(bad)

    @property
    def shown(self) -> str:
        """All of the latest request of a turn."""
        return self._line.text()

    def reply(self, call: ModelCall, reply: ModelReply) -> None:
        with self._lock:
            if aside := self._asides.get(call.id):
                aside.reply = reply
            self._refused |= call.purpose == "turn" and reply.void

    def _advance(self, history: History) -> bool:
        """Note what this request holds, and say whether it has lost something."""
        outputs = {item.id: item.text for item in history.items if isinstance(item, ToolOutput)}
        news, self._logged = self._log.events[self._logged :], len(self._log.events)
        texts = [event.text for event in news if isinstance(event, Prompt | Reply | Summary)]
        texts += [event.shown for event in news if isinstance(event, ToolResult) and not outputs]
        said = [history.system, *(item.text for item in history.items if isinstance(item, Said))]
        words, before = loose("\n".join(said)), self._held
        self._held = {text for text in before | set(map(loose, texts)) if text in words}
        return (bool(self._line.items) and not before <= self._held) or any(
            not self._is_whole(item.text, outputs.get(item.id)) and not self._has_result(item, outputs)
            for item in self._line.items
            if isinstance(item, ToolOutput)
        )

    def _has_result(self, old: ToolOutput, outputs: dict[str, str]) -> bool:
        """Whether all that has gone from it is what the agent had added to the tool's own result."""
        results = (
            event for event in self._log.events if isinstance(event, ToolResult) and event.id == old.id
        )
        return old.id in outputs and any(self._is_whole(each.shown, outputs[old.id]) for each in results)

    def _is_whole(self, old: str, new: str | None) -> bool:
        own = self._vocabulary.own_words
        return new is not None and (old == new or loose(own(old)) in loose(own(new)))

    def _recurring(self, history: History) -> list[_Aside]:
        window = loose(history.text()) if self._asides else ""
        recurring = [aside for aside in self._asides.values() if aside.recurs_in(window)]
        # A first draft may begin as the final summary does.
        return [aside for aside in recurring if loose(aside.summary) in window] or recurring[-1:]

    def _record(self, call: ModelCall, logged: Summary | None) -> None:
        history = call.history
        recurring = self._recurring(history)
        asides = [each for each in self._asides.values() if each.fresh or each in recurring]
        sent = _sent(asides)
        flaw = (recurring or asides)[-1].flaw if asides else ""
        if logged and logged.sent is not None:
            summary, sent, flaw = logged, logged.sent, logged.flaw
        elif logged:
            summary, sent = logged, sent or self._line.text()  # An API may compact within a turn's call.
            flaw = asides[-1].flaw if asides else ""
        else:
            texts = [aside.summary for aside in recurring or asides[-1:]] or self._new_words(history)
            remark = "" if asides else "; no summariser was called"
            summary = self._summary("\n\n".join(dict.fromkeys(texts)), remark)
            self._asked = None
        window = history.text()
        summary = summary.model_copy(
            update={"sent": sent, "window": window, "flaw": flaw, "kept": self._kept(history, summary)}
            | {"standing": self._standing or []}
            | {"native": summary.native | self._vocabulary.inheritance(call, summary)}
        )
        if logged:
            self._log.amend(summary)
        else:
            self._log.compaction_starts()
            self._log.add(summary)
        self._held |= {text for text in [loose(summary.text)] if text in loose(window)}
        self._asides, self._logged = {}, len(self._log.events)

    def _new_words(self, history: History) -> list[str]:
        """What the agent's code put in the place of what it took out."""
        known = [event.text for event in self._log.events if isinstance(event, Prompt | Reply)]
        said = [
            item for item in history.items[:-1] if isinstance(item, Said) and not isinstance(item, Sealed)
        ]
        new = [self._vocabulary.own_words(item.text) for item in said if item not in self._line.items]
        added = [line for line in history.system.splitlines() if line not in self._line.system]
        new += ["\n".join(added)] * (len(history.system) - len(self._line.system) >= _TELLING // 2)
        return [text for text in new if text and not any(old and old in text for old in known)]

    def _kept(self, history: History, summary: Summary) -> list[str]:
        """The calls whose results are still whole: as results, or quoted in a message."""
        outputs = {item.id: item.text for item in history.items if isinstance(item, ToolOutput)}
        said = [item.text for item in history.items if not isinstance(item, ToolUse | ToolOutput | Sealed)]
        quoted = loose("\n".join([history.system, *said])).replace(loose(summary.text), "")
        events = self._log.events
        runs = {event.id for event in events if isinstance(event, ToolCall) and event.op == "run"}
        return [
            event.id
            for event in events
            if isinstance(event, ToolResult)
            and (
                self._is_whole(event.shown, outputs.get(event.id))
                or (
                    event.id in runs
                    and _TELLING <= len(event.shown) <= len(quoted)
                    and loose(event.shown) in quoted
                )
            )
        ]
