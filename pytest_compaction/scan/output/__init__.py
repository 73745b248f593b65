"""A scan's results for people. Each form imports its libraries only when it is asked for."""

from pathlib import Path
from typing import TYPE_CHECKING

from pytest_compaction.base.files import write_whole
from pytest_compaction.scan.output.sheet import write_csv
from pytest_compaction.scan.output.summary import terminal
from pytest_compaction.scan.results import Scan

if TYPE_CHECKING:
    from pytest_compaction.scan.study import Study

__all__ = ["excerpt", "terminal", "write_csv", "write_html"]


def write_html(scan: Scan, study: "Study", path: Path) -> None:
    from pytest_compaction.scan.output.page import render

    write_whole(path, render(scan, study))


def excerpt(scan: Scan, number: int) -> str:
    """A finding as redacted Markdown. Findings are numbered from 1, as in the other outputs."""
    from pytest_compaction.scan.output.bug_report import render

    return render(scan, number)
