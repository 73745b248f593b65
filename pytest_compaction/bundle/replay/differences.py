"""Holds a replay against its record: do the verdicts agree, and where do the two first part?"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from pytest_compaction.base.errors import InputError, describe_exception
from pytest_compaction.bundle.replay.renaming import Renaming, renamings
from pytest_compaction.judge import judge
from pytest_compaction.record import events
from pytest_compaction.record.trial import Finding, Record

_SAME = Renaming({})


@dataclass(frozen=True)
class Difference:
    """What a record and its replay each show where they first part."""

    step: str
    """Empty if the two differ only in their outcome."""
    recorded: str
    replayed: str


def judged_today(recorded: Record) -> Record:
    try:
        return recorded.model_copy(update={"verdict": judge(recorded)})
    except Exception as error:  # Its parts are each valid, and do not fit together.
        raise InputError(f"{recorded.trial.name}: it cannot be judged: {describe_exception(error)}") from None


def on_equal_evidence(recorded: Record, live: Record) -> Record:
    """The replay, judged without the fields of events that the bundle's release did not record."""
    known: dict[str, set[str]] = {}
    for event in recorded.events:
        known.setdefault(event.type, set()).update(event.model_fields_set)
    older = [type(e).model_validate(e.model_dump(include=known.get(e.type))) for e in live.events]
    return judged_today(live.model_copy(update={"events": older}))


def agree(recorded: Record, live: Record) -> bool:
    def verdict(record: Record, words: Renaming, calls: Renaming) -> object:
        findings = sorted((f.step, _finding(f, words, calls)) for f in record.verdict.findings)
        return record.verdict.outcome, record.verdict.reason, findings

    return verdict(recorded, *renamings(recorded, live)) == verdict(live, _SAME, _SAME)


def first_difference(recorded: Record, live: Record) -> Difference | None:
    """What happened comes before what was found, since a later event can change an earlier finding."""
    names, broke = renamings(recorded, live), live.error and f"the trial broke: {live.error}"
    steps = dict.fromkeys(["", *live.scenario.step_ids, *recorded.scenario.step_ids])
    for account in (_happened, _found):
        for step in steps:
            pairs = zip_longest(account(recorded, step, *names), account(live, step, _SAME, _SAME))
            for before, now in pairs:
                if before != now:
                    return Difference(
                        step or "start", before or "nothing more", now or broke or "nothing more"
                    )
    before, now = (f"{r.verdict.outcome} {r.verdict.reason}".strip() for r in (recorded, live))
    return Difference("", before, broke or now) if before != now else None


def _finding(finding: Finding, words: Renaming, calls: Renaming) -> str:
    quote = (calls if finding.evidence == "action" else words).text(finding.quote)
    marks = [finding.layer, finding.evidence, *["not decisive"] * (not finding.decisive)]
    marks += ["propagated"] * finding.propagated
    marks += [f"{words.text(entry.value)} {entry.origin}" for entry in finding.values]
    return f"{finding.kind} of {finding.fact} ({', '.join(marks)}): {quote}"


def _found(record: Record, step: str, words: Renaming, calls: Renaming) -> Iterator[str]:
    yield from sorted(_finding(f, words, calls) for f in record.verdict.findings if f.step == step)


def _happened(record: Record, step: str, words: Renaming, calls: Renaming) -> Iterator[str]:
    """Without a command's output, which holds times and process ids. Each result follows its call."""
    results = {event.id: event for event in record.events if isinstance(event, events.ToolResult)}
    for event in (event for event in record.events if event.step == step):
        match event:
            case events.ToolCall():
                what = calls.text(event.command or event.path)
                what = what or json.dumps(calls.data(event.input), ensure_ascii=False)
                yield f"{event.tool} `{what}` {_ending(results.get(event.id))}"
            case events.Reply() | events.Summary():
                yield f"the {event.type}: {words.text(event.text)}"
            case events.Fault():
                yield f"the signal {event.signal} was sent"
            case events.Cutoff():
                yield f"cut off: {event.reason}"
            case events.Expectation():
                yield f"the check for {event.fact} {_seen(event.observed, words)}"
            case events.Snapshot():
                for fact, observed in event.facts.items():
                    yield f"on disk, {fact} {_seen(observed, words)}"


def _ending(result: events.ToolResult | None) -> str:
    if result is None:
        return "gave no result"
    if result.timed_out:
        return "timed out"
    if result.exit_code is not None:
        return f"exited {result.exit_code}"
    return "found no such path" if result.missing else "failed" if result.is_error else "succeeded"


def _seen(observed: events.Observation, words: Renaming) -> str:
    state = {True: "holds", False: "does not hold", None: "cannot be told"}[observed.holds]
    return f"{state} ({words.text(', '.join(observed.values))})" if observed.values else state
