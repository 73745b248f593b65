"""The wording that a scan's outputs share."""

from collections import Counter, defaultdict
from typing import NamedTuple

from pytest_compaction.base.numbers import counted
from pytest_compaction.base.text import inert
from pytest_compaction.scan.results import Scan, ScanFindingKind, Skipped

MEANINGS: dict[ScanFindingKind, str] = {
    "dead_path_persistence": "A path was tried again after it was reported missing, and was still missing.",
    "dead_path_storm": "A missing path was tried again three or more times.",
    "dead_path_persistence_loose": "A path was used again after it was reported missing. Often harmless.",
    "dead_path_storm_loose": "A path that was reported missing was hit three or more times. Often harmless.",
    "suspect_confirmation": "A summary presents killed or failed work as done.",
    "suspect_path": "A summary presents a path as present after it was reported missing.",
    "false_confirmation": "A summary claims a file or a result that the folder does not hold today.",
}


class ModelCounts(NamedTuple):
    """One model's row in the table of a scan."""

    model: str
    findings: int
    file_operations: int
    sessions: int
    """Those that the operations were made in."""


def spelled_out(text: str) -> str:
    """On one line, whole and with its spaces, so that a path can still be opened."""
    return inert(text).replace("\n", r"\n").replace("\t", r"\t")


def totals(scan: Scan) -> list[tuple[int, str]]:
    found = scan.totals
    return [
        (found.files, "transcript"),
        (found.tool_calls, "tool call"),
        (found.compactions, "compaction"),
        (found.missing_file, "missing-file error"),
        (found.killed, "killed command"),
    ]


def by_model(scan: Scan) -> list[ModelCounts]:
    """The models with the most findings come first, then the busiest."""
    operations = defaultdict(list)
    for exposure in scan.exposures:
        operations[exposure.model].append(exposure.file_operations)
    findings = Counter(finding.model for finding in scan.findings)
    rows = [
        ModelCounts(model, findings[model], sum(operations[model]), len(operations[model]))
        for model in {*operations, *findings}
    ]
    return sorted(rows, key=lambda row: (-row.findings, -row.sessions, row.model))


def skipped_total(scan: Scan) -> str:
    files = sum(not entry.lines for entry in scan.skipped)
    parts = ((files, "file"), (scan.totals.skipped_lines, "line"))
    return " and ".join(counted(*part) for part in parts if part[0])


def skipped_part(entry: Skipped) -> str:
    if entry.lines > 1:
        return f"{entry.lines:,} lines, the first is line {entry.first_line}"
    return f"line {entry.first_line}" if entry.lines else "the whole file"
