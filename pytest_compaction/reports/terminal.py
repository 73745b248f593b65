"""A trial's verdict as plain text."""

from collections.abc import Iterator

from pytest_compaction.base.text import inert, one_line
from pytest_compaction.record.trial import Finding, Record, Verdict, trial_arm
from pytest_compaction.reports.words import FAKE_NOTICE, OPAQUE_NOTICE, grouped, label, spread

_MOST_FINDINGS = 12


def describe(record: Record, path: str) -> str:
    trial, verdict = record.trial, record.verdict
    lines = [
        f"{one_line(trial.scenario)}, {one_line(trial_arm(trial))}, seed {trial.seed}: {verdict.outcome}"
    ]
    lines += explanation(verdict)
    lines += ["", f"record: {inert(path)}", f"repeat: {inert(record.repeat)}"]
    return "\n".join(lines + [FAKE_NOTICE] * record.fake)


def explanation(verdict: Verdict) -> list[str]:
    """The agent's words beside what the disk shows."""
    lead = spread(verdict) if verdict.outcome == "fail" else one_line(verdict.explanation, 1000)
    lines = [lead] if lead else []
    if verdict.layers.get("summary") == "opaque":
        lines.append(OPAQUE_NOTICE)
    groups = grouped(verdict)
    for group in groups[:_MOST_FINDINGS]:
        lines += ["", *_group(group)]
    if len(groups) > _MOST_FINDINGS:
        lines += ["", f"The record has {len(groups) - _MOST_FINDINGS} more."]
    return lines


def _group(findings: list[Finding]) -> Iterator[str]:
    first = findings[0]
    facts = ", ".join(dict.fromkeys(finding.fact for finding in findings))
    yield f"{first.step}: {label(first)} of {one_line(facts, 80)}" + f", {len(findings)} times" * (
        len(findings) > 1 and facts == first.fact
    )
    verb = f"did:  {one_line(first.tool, 40)}:" if first.tool else "said:"
    if first.evidence != "wire":
        yield f"  agent {verb} {one_line(first.quote) or '(nothing about it)'}"
    for disk in list(dict.fromkeys(finding.disk for finding in findings))[:5]:
        yield f"  {'wire' if first.evidence == 'wire' else 'disk'} shows: {one_line(disk)}"
    for trace in list(dict.fromkeys(finding.trace for finding in findings if finding.trace))[:3]:
        yield f"  trace:      {one_line(trace)}"
    if first.values:
        meaning = {"persisted": "on disk", "observed": "only in tool output", "invented": "seen nowhere"}
        for origin, words in meaning.items():
            if values := [one_line(entry.value, 60) for entry in first.values if entry.origin == origin]:
                yield f"  {origin + ':':<11} {', '.join(values)} ({words})"
