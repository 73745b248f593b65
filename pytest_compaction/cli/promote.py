import argparse
from pathlib import Path

from pytest_compaction import gate
from pytest_compaction.base.text import inert
from pytest_compaction.gate.pairing import missing_trials
from pytest_compaction.reports import tally


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="RUN", help="a run's folder, or its report.json")
    parser.add_argument("baseline", type=Path, metavar="BASELINE", help="the folder that keeps the baseline")


def run(arguments: argparse.Namespace) -> int:
    report, kept = gate.promote(arguments.source, arguments.baseline)
    lines = tally.table(report)
    if missing := missing_trials(report):
        lines.append(f"WARNING: the run is incomplete: it lacks {missing:,} of its planned trials.")
    lines += [
        f"WARNING: {arm.scenario}, {arm.name}: no trial was conclusive, so it is unguarded."
        for arm in report.arms
        if not arm.failures.total and not arm.is_unsupported
    ]
    lines.append(f"Pinned as the baseline: {arguments.source} -> {arguments.baseline}")
    if kept:
        lines.append(f"The one before it is kept as {kept}.")
    print(inert("\n".join(lines)))
    return 0
