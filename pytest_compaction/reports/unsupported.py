"""The arms that an agent or a mitigation cannot play, which are worded alike."""

from collections.abc import Iterable

from pytest_compaction.base.text import one_line
from pytest_compaction.record.trial import Unsupported
from pytest_compaction.reports.report_json import Report

NOTHING_RAN = "nothing was tested: every trial is unsupported."


def unsupported_arms(report: Report) -> list[Unsupported]:
    """A mitigation's have no trials. An agent's are recorded, as some show only in the attempt."""
    reasons = {(r.scenario, r.arm): r.explanation for r in report.trials if r.reason == "unsupported"}
    return report.unsupported + [
        Unsupported(scenario=arm.scenario, arm=arm.name, reason=reasons[key] or "the record says why")
        for arm in report.arms
        if (key := (arm.scenario, arm.name)) in reasons and arm.is_unsupported
    ]


def nothing_ran(report: Report) -> bool:
    return bool(report.arms) and all(arm.is_unsupported for arm in report.arms)


def in_lines(pairs: Iterable[Unsupported]) -> list[str]:
    """One for each arm and reason, however many scenarios share it."""
    scenarios: dict[tuple[str, str], list[str]] = {}
    for pair in pairs:
        scenarios.setdefault((pair.arm, pair.reason), []).append(pair.scenario)
    lines = []
    for (arm, reason), names in scenarios.items():
        where = ", ".join(names) if len(names) <= 3 else f"{len(names)} scenarios"
        lines.append(one_line(f"{where}, {arm}: {reason}", 1000))
    return lines
