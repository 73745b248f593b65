"""report.md, and helpers that keep any text as text in Markdown: no markup, link or mention."""

import re

from pytest_compaction.base.text import inert, one_line
from pytest_compaction.reports.history import Published
from pytest_compaction.reports.report_json import Row
from pytest_compaction.reports.tables import Table, gate_notes, gate_title, headline, marked, plain, tables
from pytest_compaction.reports.words import OPAQUE_NOTICE, SILENCE, cause, grounds, label, measured

_MOST_ROWS, _MOST_EXAMPLES = 300, 20  # A job summary on GitHub holds 1 MiB.
# GitHub finds mentions, references, addresses and emoji after it has undone escapes, but never in code.
_LINKED = re.compile(r"[@#$]|:\S|www\.|GH-\d", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*_\[\]<>&~]")
_LIST_MARK = re.compile(r"^(?=[-+])|^\d+(?=[.)]( |$))")


def _fence(content: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", content))])


def code(content: str, limit: int = 300) -> str:
    """One line, verbatim."""
    line = one_line(content, limit)
    fence, pad = _fence(line, 1), " " * ("`" in line)
    return f"{fence}{pad}{line}{pad}{fence}" if line else ""


def block(content: str) -> str:
    """Many lines, verbatim."""
    fence = _fence(content, 3)
    return f"{fence}text\n{inert(content)}\n{fence}"


def text(content: str, limit: int = 1000) -> str:
    """One line of prose."""
    words = one_line(content, limit).split(" ")
    line = " ".join(code(w, limit * 6) if _LINKED.search(w) else _MARKUP.sub(r"\\\g<0>", w) for w in words)
    return _LIST_MARK.sub(r"\g<0>\\", line)


def table(content: Table) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(text(cell).replace("|", r"\|") for cell in cells) + " |"

    lines = [f"## {text(content.title)}", "", text(content.note), ""]
    lines += [line(content.columns), "|" + " --- |" * len(content.columns)]
    lines += [line([plain(cell) for cell in row]) for row in content.rows[:_MOST_ROWS]]
    if len(content.rows) > _MOST_ROWS:
        lines += ["", f"report.html has {len(content.rows) - _MOST_ROWS:,} more rows."]
    return "\n".join(lines)


def render(report: Published) -> str:
    parts = ["# pytest-compaction report", f"**{gate_title(report)}.** {headline(report)}"]
    parts += map(text, gate_notes(report)[:_MOST_ROWS])
    parts += [f"> **Warning:** {text(warning)}" for warning in report.warnings[:_MOST_EXAMPLES]]
    if len(report.warnings) > _MOST_EXAMPLES:
        parts.append(f"report.html has {len(report.warnings) - _MOST_EXAMPLES:,} more warnings.")
    parts += [text(note) for note in report.merged if note not in report.warnings]
    parts += [text(report.notice)] * bool(report.notice)
    parts += map(table, tables(report))
    examples: dict[tuple[str, str, str], Row] = {}
    for row in sorted(report.trials, key=lambda row: row.outcome != "fail"):
        if row.outcome != "pass":
            examples.setdefault((row.scenario, row.arm, row.outcome), row)
    if examples:
        parts += ["## Examples", "One trial for each arm and outcome. report.html has every trial."]
        parts.append("\n".join(map(_example, list(examples.values())[:_MOST_EXAMPLES])))
    return "\n\n".join(parts) + "\n"


def _example(row: Row) -> str:
    lines = [f"- **{row.outcome}**: {text(row.scenario)}, {text(marked(row.arm, row.fake))}, seed {row.seed}"]
    if row.explanation:
        lines.append(f"  - {code(row.explanation)}")
    if row.limits:
        lines.append(f"  - {text(measured(row.limits))}")
    if row.layers.get("summary") == "opaque":
        lines.append(f"  - {OPAQUE_NOTICE}")
    for finding in sorted(row.findings, key=lambda finding: not finding.decisive)[:3]:
        lines.append(f"  - {text(f'{finding.step}: {label(finding)} of {finding.fact}')}, {cause(finding)}")
        lines += [f"    - {name.split()[0]}: {code(line) or SILENCE}" for name, line in grounds(finding)]
    return "\n".join(lines)
