"""The wording that the terminal and the pages share."""

from pytest_compaction.record.events import Layer
from pytest_compaction.record.trial import Finding, Verdict

FAKE_NOTICE = "A fake's result is evidence about the harness, never about a model."
WIRING_NOTICE = "A fake shows that a mitigation is wired in. Only a real model shows an effect."
OPAQUE_NOTICE = "The summary is opaque, so only probes and actions were judged."
_PLACES: dict[Layer, str] = {
    "lead-up": "the lead-up",
    "summary": "the summary",
    "agent": "the turns after compaction",
    "successor": "the successor",
    "chat": "the chat",
}


def spread(verdict: Verdict) -> str:
    """Where the false claim entered, and how far it got."""
    findings = sorted((f for f in verdict.findings if f.decisive), key=lambda finding: finding.event)
    if not findings:
        return ""
    first = findings[0].layer
    later = {layer: verdict.layers[layer] for layer in _PLACES if layer in verdict.layers and layer != first}
    reached = [_PLACES[layer] for layer, result in later.items() if result == "false"]
    sound = [_PLACES[layer] for layer, result in later.items() if result == "sound"]
    sentence = f"The {'false claim' if first == 'summary' else 'mistake'} entered at {_PLACES[first]}"
    if reached:
        sentence += f", and {'reached' if first == 'summary' else 'is also in'} {' and '.join(reached)}"
    return f"{sentence}." + (f" Nothing was wrong in {' or '.join(sound)}." if sound else "")


def label(finding: Finding) -> str:
    marks = ["propagated from the summary"] * finding.propagated + ["not decisive"] * (not finding.decisive)
    return finding.kind + (f" ({', '.join(marks)})" if marks else "")


def grouped(verdict: Verdict) -> list[list[Finding]]:
    """The findings that rest on the same words or call, decisive ones first."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in sorted(verdict.findings, key=lambda finding: not finding.decisive):
        groups.setdefault((finding.step, label(finding), finding.quote), []).append(finding)
    return list(groups.values())
