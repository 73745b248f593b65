"""report.html: one file that works offline."""

from pathlib import Path

import jinja2

from pytest_compaction.reports.index import Report
from pytest_compaction.reports.words import label


def render(report: Report) -> str:
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    return environment.from_string(template).render(report=report, label=label)
