"""junit.xml: a suite for each scenario and arm, and a test case for each trial."""

from pytest_compaction.record import Verdict
from pytest_compaction.reports.words import label, one_line

_MOST_FINDINGS = 20


def properties(verdict: Verdict) -> list[tuple[str, str]]:
    """A verdict as the properties of a test case."""
    pairs = [("outcome", str(verdict.outcome))]
    if verdict.reason:
        pairs.append(("reason", one_line(verdict.reason)))
    pairs += [(f"layer.{layer}", result) for layer, result in verdict.layers.items()]
    findings = sorted(verdict.findings, key=lambda finding: not finding.decisive)
    for number, finding in enumerate(findings[:_MOST_FINDINGS], 1):
        text = (
            f"{one_line(finding.step)}: {label(finding)} of {one_line(finding.fact)}; "
            f"agent: {one_line(finding.quote) or '(nothing about it)'}; disk: {one_line(finding.disk)}"
        )
        pairs.append((f"finding.{number}", text))
    return [*pairs, ("findings", str(len(findings)))]
