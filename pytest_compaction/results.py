"""A folder of results: report.json and report.html, beside the records in trials/."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_compaction.claims import Reader
from pytest_compaction.errors import InputError
from pytest_compaction.files import write_whole
from pytest_compaction.judge import judge
from pytest_compaction.judge.reading import read_prose
from pytest_compaction.record import Record, Trial, read_record
from pytest_compaction.reports.index import Report, Row
from pytest_compaction.reports.rates import report_of

_OURS = ("trials", "report.json", "report.html")


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def create(cls, out: str | None, base: Path) -> "Results":
        """Make the folder of a new run. Results that are already there move to earlier/, and are not lost."""
        folder = base / os.path.expanduser(out or ".compaction")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if out is None:
                write_whole(folder / ".gitignore", "*\n")
                folder = _dated_folder(folder)
            elif earlier := [folder / name for name in _OURS if (folder / name).exists()]:
                shelf = _dated_folder(folder / "earlier")
                for path in earlier:
                    path.rename(shelf / path.name)
            (folder / "trials").mkdir()
        except OSError as error:
            raise InputError(
                f"cannot keep results in {folder}: {error.strerror}. Name another folder with --scenario-out."
            ) from None
        return cls(folder)

    def path(self, trial: Trial) -> Path:
        return self.folder / "trials" / f"{trial.name}.json"

    def save(self, record: Record) -> None:
        write_whole(self.path(record.trial), record.to_json())

    def reread(self, reader: Reader) -> None:
        """Replace the stored readings. The records as they were go to earlier/, and are not lost."""
        shelf = _dated_folder(self.folder / "earlier") / "trials"
        shelf.mkdir()
        for path, record in self.records():
            if record.finished:
                record.error = ""  # All that can break after the last step is the reading.
                read_prose(record, reader)
                record.verdict = judge(record)
                shutil.copy(path, shelf)
                write_whole(path, record.to_json())

    def paths(self) -> list[Path]:
        """The records' files. Hidden ones are drafts, or a Mac's resource forks."""
        return sorted(
            path for path in (self.folder / "trials").glob("*.json") if not path.name.startswith(".")
        )

    def records(self) -> Iterator[tuple[Path, Record]]:
        return ((path, read_record(path)) for path in self.paths())

    def write_reports(self, records: Iterable[tuple[Path, Record]]) -> Report:
        from pytest_compaction.reports import page

        report = report_of(Row.of(record, f"trials/{path.name}") for path, record in records)
        write_whole(self.folder / "report.json", report.model_dump_json(indent=1) + "\n")
        write_whole(self.folder / "report.html", page.render(report))
        return report


def _dated_folder(parent: Path) -> Path:
    parent.mkdir(exist_ok=True)
    folder = parent / time.strftime("%Y%m%d-%H%M%S")
    try:
        folder.mkdir()
    except FileExistsError:
        return Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=parent))
    return folder
