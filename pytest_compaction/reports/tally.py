"""Counts of outcomes for each scenario and agent."""

from collections import Counter

from pytest_compaction.reports.index import Report, Row
from pytest_compaction.reports.words import one_line

_OUTCOMES = ("fail", "pass", "inconclusive", "error")


def _arms(report: Report) -> dict[tuple[str, str], list[Row]]:
    arms: dict[tuple[str, str], list[Row]] = {}
    for row in report.trials:
        arms.setdefault((one_line(row.scenario), one_line(row.agent)), []).append(row)
    return arms


def table(report: Report) -> list[str]:
    cells = [["scenario", "agent", *_OUTCOMES]]
    for names, rows in _arms(report).items():
        counts: Counter[str] = Counter(row.outcome for row in rows)
        cells.append([*names, *(str(counts[outcome]) for outcome in _OUTCOMES)])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    return lines + [report.notice] * bool(report.notice)


def hollow_arms(report: Report) -> list[str]:
    """A message for each arm that tested nothing, for a reason other than an agent's repair."""
    return [
        f"{scenario}, {agent}: no trial was conclusive. {one_line(unrepaired[0].explanation)}"
        for (scenario, agent), rows in _arms(report).items()
        if all(row.outcome == "inconclusive" for row in rows)
        and len(unrepaired := [row for row in rows if row.reason != "repaired"]) == len(rows)
    ]
