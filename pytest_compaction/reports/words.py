"""The wording that the terminal and the pages share."""

import re
from collections.abc import Sequence

from pytest_compaction.events import Layer
from pytest_compaction.record import Finding, Trial, Verdict

FAKE_NOTICE = "A fake's result is evidence about the harness, never about a model."
WIRING_NOTICE = "A fake shows that a mitigation is wired in. Only a real model shows an effect."
OPAQUE_NOTICE = "The summary is opaque, so only probes and actions were judged."
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_PLACES: dict[Layer, str] = {
    "lead-up": "the lead-up",
    "summary": "the summary",
    "agent": "the turns after compaction",
    "successor": "the successor",
    "chat": "the chat",
}


def inert(text: str) -> str:
    """Spell out the characters that would steer a terminal, or turn the text around."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(text[: limit * 10].split())
    if not line.isprintable():
        line = inert(line)
    return line if len(line) <= limit else line[: limit - 1] + "…"


def arm_name(agent: str, successor: str | None, mitigations: Sequence[str], filler: int | None) -> str:
    """Who acted in a trial, with which mitigations, and after how much filler."""
    name = agent + (f" > {successor}" if successor else "") + "".join(f" +{name}" for name in mitigations)
    return name if filler is None else f"{name} @{filler}"


def trial_arm(trial: Trial) -> str:
    return arm_name(trial.agent, trial.successor, trial.mitigations, trial.filler)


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
