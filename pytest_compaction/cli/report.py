import argparse
from collections.abc import Iterator
from pathlib import Path

from pytest_compaction.errors import InputError
from pytest_compaction.judge import judge
from pytest_compaction.reader import make_reader
from pytest_compaction.record import Record
from pytest_compaction.reports import tally
from pytest_compaction.reports.words import inert
from pytest_compaction.results import Results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="a run's results")
    parser.add_argument(
        "--reader",
        "--scenario-reader",
        metavar="SPEC",
        help="read the prose again, and store the new readings",
    )


def _judged(results: Results) -> Iterator[tuple[Path, Record]]:
    for path, record in results.records():
        record.verdict = judge(record)
        yield path, record


def run(arguments: argparse.Namespace) -> int:
    status = 0
    for folder in arguments.folders:
        results = Results(folder)
        if not results.paths():
            raise InputError(f"{folder}: no records in trials/. Name the folder that a run printed.")
        if arguments.reader:
            results.reread(make_reader(arguments.reader))
        report = results.write_reports(_judged(results))
        print(inert("\n".join([*tally.table(report), f"report: {folder / 'report.html'}"])))
        status |= any(row.outcome == "fail" for row in report.trials)
    return status
