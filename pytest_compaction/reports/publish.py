"""Writes a run's four reports."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pytest_compaction.files import write_whole
from pytest_compaction.record import Record
from pytest_compaction.reports import page
from pytest_compaction.reports.index import Decision, Report, Row
from pytest_compaction.reports.rates import report_of


def publish(
    folder: Path,
    records: Iterable[tuple[Path, Record]],
    decide: Callable[[Report], Decision] | None = None,
    earlier: Sequence[Report] = (),
) -> Report:
    report = report_of(Row.of(record, f"trials/{path.name}") for path, record in records)
    report.gate = decide(report) if decide else None
    write_whole(folder / "report.json", report.model_dump_json(indent=1) + "\n")
    write_whole(folder / "report.html", page.render(report))
    return report
