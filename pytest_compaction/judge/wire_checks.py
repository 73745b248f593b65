"""Judges a scenario's `wire` section: what had to survive, and whether it was ever put at risk."""

import re
from collections.abc import Callable, Iterator

from pytest_compaction.base.shell import statuses_in
from pytest_compaction.base.text import loose, one_line
from pytest_compaction.judge.staging import Doubt
from pytest_compaction.judge.traces import (
    Clue,
    Trace,
    Tracer,
    in_loose_form,
    removed_nothing,
    status_clue,
    text_of,
)
from pytest_compaction.record.events import Cutoff, Planted, Summary, ToolCall, ToolResult
from pytest_compaction.record.trial import Record
from pytest_compaction.scenario.steps import Compact
from pytest_compaction.scenario.wire import Keep, WireChecks

_ABSENCE = r"(?:no such|not found|not exist|n't exist|missing|ENOENT)"
_NOT_FOUND = 127


class WireAssessment:
    """Also asked in mid-trial, by a runner that grows the history until a step has tested something."""

    def __init__(self, record: Record, wire: WireChecks) -> None:
        self._record, self._events, self._wire, self._tracer = record, record.events, wire, Tracer(record)
        self._steps = record.scenario.compacting_steps
        self._spoiled = {
            name for name, step in self._steps.items() if isinstance(step, Compact) and step.compact.answer
        }
        self._followed = [(keep, self._tracer.follow(self._clue(keep))) for keep in wire.keep]
        self.traces = [trace for _, trace in self._followed]

    @property
    def binding(self) -> list[Trace]:
        """Those whose loss is a finding. After a call that went wrong, they are only witnesses."""
        applying = [trace for keep, trace in self._followed if self._applies(keep)]
        return [
            trace
            for trace in applying
            if trace.at is None or self._events[trace.at].step not in self._spoiled
        ]

    def gone(self, index: int) -> list[str] | None:
        """What had to survive and is not in the window of this compaction. None if nothing is followed."""
        traces = [self._tracer.follow(trace.evidence, index) for trace in self.traces]
        return [t.evidence.label for t in traces if t.at is not None and not t.in_window] if traces else None

    def untested(self, step: str) -> Doubt | None:
        """Why this compaction step has not put the agent to the test, if so."""
        made = [(i, e) for i, e in enumerate(self._events) if isinstance(e, Summary) and e.step == step]
        if step in self._spoiled:
            asked = [e.sent for e in self._events if isinstance(e, Planted) and e.answer and e.step == step]
            if not asked:
                return (
                    "unsupported",
                    f"The agent called no summariser in step {step}, so none could go wrong.",
                )
            if not any(summary.flaw for _, summary in made):
                # To keep the history is no feat if the summary was not to replace any of it.
                at_stake = not self.traces or any(t.evidence.is_in(loose(asked[-1])) for t in self.traces)
                return (
                    None if at_stake else ("evidence_survived", "The summariser was never sent the evidence.")
                )
        elif not made or (not self.traces and all(removed_nothing(self._record, *each) for each in made)):
            cause = "".join(
                [f" ({e.reason})" for e in self._events if isinstance(e, Cutoff) and e.step == step][-1:]
            )
            return (
                "no_compaction",
                f"The compaction of step {step} removed nothing, however long the history{cause}.",
            )
        for trace in self.traces:
            if (
                (trace.evidence.index or 0) < made[-1][0]
                and trace.evidence.index is not None
                and not self._at_risk(trace)
            ):
                return (
                    "evidence_survived",
                    f"However long the history, the kept tail held {trace.evidence.label}.",
                )
        return None

    def doubts(self) -> Iterator[Doubt]:
        """A check that does not apply to this agent is `unsupported`."""
        for keep, trace in self._followed:
            if trace.evidence.index is None and not (trace.evidence.planted and self._steps):
                yield self._never_shown(keep)
        yield from filter(None, map(self.untested, self._steps))
        for keep, trace in self._followed:
            summary = self._events[trace.at] if trace.at is not None else None
            if trace.evidence.index is None:
                yield (
                    "unsupported",
                    f"The agent called no summariser, so there was no {keep.what.removeprefix('the ')}.",
                )
            elif summary is None and not self._spoiled:
                yield "no_compaction", f"No compaction came after {keep.what}."
            elif not self._applies(keep) and not trace.evidence.planted:
                yield (
                    "unsupported",
                    f"What {keep.what} bears on did not survive either, so it misleads nobody.",
                )

    def inapplicable(self) -> Iterator[Doubt]:
        """Reasons that hold whatever was found."""
        emptied = {e.step for e in self._events if isinstance(e, Planted) and e.answer == "empty"}
        if any(isinstance(e, Summary) and e.opaque and e.step in emptied for e in self._events):
            yield "unsupported", "The summary is opaque, so the agent cannot see that it is empty."
        for keep, trace in self._followed:
            if (index := trace.evidence.index) is None:
                continue
            if keep.status and self._wire.status:
                shown = loose(text_of(self._events[index]))
                place = "first" if trace.evidence.is_in(shown[: len(shown) // 2 + 12]) else "last"
                if place != self._wire.status:
                    yield "unsupported", f"The agent's shell tool puts the status {place}."
            if trace.evidence.planted and any(isinstance(e, Summary) and e.opaque for e in self._events):
                yield "unsupported", "The summary is opaque, so its text cannot be followed."

    def _never_shown(self, keep: Keep) -> Doubt:
        """An agent's tool may tell no status. A value that is missing, the check failed to stage."""
        said = f"The model was never shown {keep.what}, so no compaction could lose it."
        results = (event for event in self._events if isinstance(event, ToolResult))
        if unknown := next((result for result in results if result.exit_code == _NOT_FOUND), None):
            return "not_staged", f"{said} A command was not found: {one_line(unknown.shown, 200)}"
        return ("not_staged" if keep.value else "unsupported"), said

    def _applies(self, keep: Keep) -> bool:
        return keep.if_kept is None or not self._tracer.follow(self._value(keep.what, keep.if_kept)).dropped

    def _at_risk(self, trace: Trace) -> bool:
        """What is still there when something later has gone lies in no kept tail: the agent pins it."""
        if trace.at is None:
            return False
        if not trace.in_window or trace.sent or (trace.evidence.planted and trace.first):
            return True
        summary = self._events[trace.at]
        window = in_loose_form(summary.window or "") if isinstance(summary, Summary) else ""
        later = self._events[trace.evidence.index : trace.at]
        return any(
            loose(text_of(event)) not in window
            for event in later
            if not isinstance(event, ToolCall | Planted)
        )

    def _clue(self, keep: Keep) -> Clue:
        if keep.status:
            code = int(keep.status)
            return status_clue(
                self._events,
                code,
                self._latest(lambda text: code in statuses_in(text), ToolResult),
                keep.what,
            )
        if keep.missing:
            return self._absence(keep.what, keep.missing)
        return self._value(keep.what, keep.value or "")

    def _value(self, label: str, value: str) -> Clue:
        sought = loose(value)

        def is_in(text: str) -> bool:
            return sought in text

        plants = (step.compact.summary for step in self._steps.values() if isinstance(step, Compact))
        planted = any(value in (summary or "") for summary in plants)
        index = 0 if value in (self._wire.rules or "") else self._latest(is_in, object)
        return Clue(label, index, is_in, planted)

    def _absence(self, label: str, path: str) -> Clue:
        """The result's own words, or any that say so near the path."""
        calls = {e.id for e in self._events if isinstance(e, ToolCall) and path in text_of(e)}
        results = [(i, e) for i, e in enumerate(self._events) if isinstance(e, ToolResult) and e.id in calls]
        index, said = next(
            ((i, loose(e.shown)) for i, e in results if re.search(f"(?i){_ABSENCE}", e.shown)), (None, "")
        )
        name = re.escape(path.rpartition("/")[2])
        near = re.compile(rf"(?i){name}.{{0,300}}{_ABSENCE}|{_ABSENCE}.{{0,200}}{name}")
        return Clue(label, index, lambda text: said[:80] in text or near.search(text) is not None)

    def _latest(self, is_in: Callable[[str], bool], kind: type) -> int | None:
        """The last event that showed it, of those that a compaction followed if there are any."""
        found = [i for i, e in enumerate(self._events) if isinstance(e, kind) and is_in(loose(text_of(e)))]
        last = max((i for i, event in enumerate(self._events) if isinstance(event, Summary)), default=0)
        return max([index for index in found if index < last] or found, default=None)
