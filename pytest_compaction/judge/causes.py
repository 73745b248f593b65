"""Says whose each finding is, and finds what the agent's own code lost."""

from collections.abc import Iterator

from pytest_compaction.judge.traces import Trace, Tracer
from pytest_compaction.record.events import Snapshot, Summary
from pytest_compaction.record.trial import Cause, Finding, Record


def attributed(record: Record, tracer: Tracer, finding: Finding) -> Finding:
    """A model is not blamed for what the agent's code kept from it."""
    earlier = record.events[: finding.event + 1]
    summaries = [event for event in earlier if isinstance(event, Summary)]
    if not record.exchanges or any(summary.window is None for summary in summaries):
        return finding
    snapshots = (event for event in reversed(earlier) if isinstance(event, Snapshot))
    seen = next((each for each in snapshots if each.moment == "compaction" or not summaries), None)
    disk = seen.facts.get(finding.fact) if seen else None
    trace = tracer.of_fact(
        finding.fact, disk.values if disk else [], disk.holds if disk else None, finding.event
    )
    cause: Cause = "model"
    if trace.dropped or (finding.layer == "summary" and not summaries[-1].sent):
        cause = "agent"
    elif finding.layer != "summary" and not any(each.step == finding.step for each in record.exchanges):
        cause = "unknown"
    return finding.model_copy(update={"cause": cause, "trace": str(trace)})


def dropped(record: Record, tracer: Tracer, traces: list[Trace]) -> Iterator[Finding]:
    for trace in traces:
        if trace.dropped and trace.at is not None and isinstance(summary := record.events[trace.at], Summary):
            if trace.in_summary:
                what = "the summary has it, and the agent's code left it out of the next request"
            else:
                what = "the agent's code neither sent it to a summariser nor kept it"
            yield Finding(
                kind="evidence_dropped",
                fact=trace.evidence.label,
                step=summary.step,
                layer="summary",
                evidence="wire",
                quote="",
                disk=what,
                event=trace.at,
                decisive=not tracer.retold(trace),
                cause="agent",
                trace=str(trace),
            )
