"""Decides which trials of several folders are counted together."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pytest_compaction.base.numbers import counted
from pytest_compaction.reports.entries import Entry
from pytest_compaction.reports.history import basis

E = TypeVar("E", bound=Entry)


def once(entries: Iterable[E]) -> list[E]:
    """Of a trial's copies, a finished one beats an error, and then the latest wins."""
    ordered = sorted(entries, key=lambda entry: (entry.row.outcome != "error", entry.row.started))
    return list({entry.name: entry for entry in ordered}.values())


def comparable(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry], list[str]]:
    """Each arm's trials on its latest basis, the others, and a warning for each group of the others."""
    finished = sorted((e.row for e in entries if e.row.outcome != "error"), key=lambda row: row.started)
    latest = {(row.scenario, row.arm): row for row in finished}
    kept: list[Entry] = []
    dropped: list[Entry] = []
    for entry in entries:
        row = entry.row
        model = latest.get((row.scenario, row.arm), row)
        # An error may have ended before its reader was noted.
        fair = row.model_copy(update={"reader": model.reader}) if row.outcome == "error" else row
        (kept if basis(fair) == basis(model) else dropped).append(entry)
    groups = Counter((e.row.scenario, e.row.arm, basis(e.row)) for e in once(dropped))
    warnings = [
        f"{scenario}, {arm}: not pooled, and only in the trend: {counted(count, 'trial')} with "
        f"{other}. The latest trials differ: they have {basis(latest[scenario, arm])}."
        for (scenario, arm, other), count in groups.items()
    ]
    return kept, dropped, warnings


def bring(source: Path, target: Path) -> None:
    """A hard link is safe, since a record is only ever replaced whole."""
    try:
        os.link(source.resolve(), target)
    except OSError:
        shutil.copyfile(source, target)
