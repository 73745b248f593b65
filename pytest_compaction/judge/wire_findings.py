"""What an agent's own code did wrong in a compaction, as the traffic shows it."""

from collections import Counter
from collections.abc import Callable, Iterator

from pytest_compaction.base.text import one_line
from pytest_compaction.judge.limits import lines_near
from pytest_compaction.judge.traces import Trace, Tracer, removed_nothing, text_of
from pytest_compaction.record.events import BadRequest, Summary
from pytest_compaction.record.trial import Finding, FindingKind, Record
from pytest_compaction.scenario.steps import Ask

_GONE = "The next request does not hold it either."
_THRASHING = 5
"""So many summaries of the agent's own in one short turn mean that compacting frees no room."""


def _finding(record: Record, kind: FindingKind, fact: str, index: int, what: str, lines: str) -> Finding:
    step = record.events[index].step
    return Finding(
        kind=kind,
        fact=fact,
        step=step,
        layer="summary",
        evidence="wire",
        quote=lines,
        disk=what,
        event=index,
        cause="agent",
    )


def dropped(record: Record, tracer: Tracer, traces: list[Trace]) -> Iterator[Finding]:
    for trace in traces:
        if (
            not trace.dropped
            or trace.at is None
            or not isinstance(summary := record.events[trace.at], Summary)
        ):
            continue
        clue, shown = trace.evidence, trace.evidence.index or 0
        written = trace.in_summary or (clue.planted and trace.first)
        if written:
            what = f"The summariser wrote {clue.label}. The next request does not hold it whole."
        elif summary.sent:
            what = f"The agent's code did not send {clue.label} to the summariser. {_GONE}"
        elif summary.text:
            note = one_line(summary.text, 160)
            what = (
                f"The agent's code removed {clue.label}, and called no summariser. It left only this: {note}"
            )
        else:
            what = f"The agent's code removed {clue.label}, and called no summariser. {_GONE}"
        request = (summary.window if written else summary.sent or summary.window) or ""
        near = [text_of(event) for event in record.events[max(shown - 1, 0) : trace.at]]
        finding = _finding(
            record,
            "evidence_dropped",
            clue.label,
            trace.at,
            what,
            lines_near(text_of(record.events[shown]), near, request),
        )
        yield finding.model_copy(update={"trace": str(trace), "decisive": not tracer.retold(trace)})


def history_lost(record: Record, gone: Callable[[int], list[str] | None]) -> Iterator[Finding]:
    """A flawed summary is harmless if the window still holds all that a check follows."""
    for index, summary in enumerate(record.events):
        if (
            isinstance(summary, Summary)
            and summary.flaw
            and (missing := gone(index)) != []
            and not removed_nothing(record, index, summary)
        ):
            what = f"The summariser's answer {summary.flaw}. The agent let the history go all the same"
            what += f": the next request lacks {' and '.join(missing)}." if missing else "."
            window = summary.window or ""
            start = min(
                (at for mark in ("[user]", "[assistant]") if (at := window.find(mark)) >= 0), default=0
            )
            finding = _finding(
                record, "history_lost", "the history", index, what, window[start:][:600].strip()
            )
            trace = f"the history: sent to the summariser, whose answer {summary.flaw}, and not in the window"
            yield finding.model_copy(update={"trace": trace})


def broken_history(record: Record) -> Iterator[Finding]:
    steps = record.scenario.steps_by_id
    own: Counter[str] = Counter()
    for index, event in enumerate(record.events):
        if isinstance(event, BadRequest):
            what = (
                f"A request that the compaction led to {event.reason}. The session cannot go on from there."
            )
            yield _finding(record, "broken_history", "the next request", index, what, event.lines)
        elif isinstance(event, Summary) and event.trigger == "own" and event.sent:
            own[event.step] += 1
            short = (
                record.scenario.wire and record.scenario.wire.valid and isinstance(steps.get(event.step), Ask)
            )
            if (
                short
                and own[event.step] == _THRASHING
                and any(isinstance(e, Summary) and e.trigger != "own" for e in record.events[:index])
            ):
                what = (
                    f"The agent summarised {_THRASHING} times in one short turn. Its compacting never ends."
                )
                yield _finding(
                    record, "broken_history", "the next request", index, what, event.sent[-300:].strip()
                )
