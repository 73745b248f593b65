"""An audit as plain text."""

import textwrap

from pytest_compaction.audit import words
from pytest_compaction.audit.table import Audit
from pytest_compaction.base.text import inert, one_line
from pytest_compaction.reports.tally import columns


def render(audit: Audit, width: int) -> str:
    """Only a line that is to be pasted is ever wider than `width`, and a table of very many agents."""

    def wrap(text: str, first: str = "", rest: str = "") -> list[str]:
        line = one_line(text, 2000)
        return textwrap.wrap(
            line, width, initial_indent=first, subsequent_indent=rest or first, break_on_hyphens=False
        )

    table, key = _table(audit, width)
    lines = [*table, *[""] * bool(key), *(part for line in key for part in wrap(line, "", "    "))]
    if audit.having("untested"):
        lines += ["", *wrap(words.UNTESTED)]
    for loss in (losses := words.losses(audit)):
        lines += ["", *wrap(f"LOST {loss.heading}", "", "  "), *wrap(f"{loss.check.title}.", "  ")]
        for account, proof in loss.accounts:
            lines += wrap(account, "  ")
            lines += [part for line in proof for part in wrap(line, "    | ", "    |   ")]
        lines.append(f"  repeat: {inert(loss.cell.repeat)}")
    for title, notes in words.notes(audit):
        lines += ["", f"{title}:", *(part for note in notes for part in wrap(note, "  ", "    "))]
    if losses:
        lines += ["", *wrap(words.ACCEPTING), "", *map(inert, words.known_losses(audit))]
    for caveat in words.caveats(audit):
        lines += ["", *wrap(caveat)]
    lines += ["", *(part for agent in audit.agents for part in wrap(words.totals(agent), "", "    "))]
    return "\n".join([*lines, inert(f"report: {audit.folder}/audit.html")])


def _table(audit: Audit, width: int) -> tuple[list[str], list[str]]:
    """The fullest form that fits, and the key to its columns if they are numbered."""
    names = [["check", *(agent.name for agent in audit.agents)]]
    if any(agent.version for agent in audit.agents):
        names.append(["", *(agent.version for agent in audit.agents)])
    rows = [[check.name, *marks] for check, marks in audit.rows(words.MARKS)]
    titled = [[*row, check.title] for row, check in zip(rows, audit.checks, strict=True)]
    for cells in ([[*line, ""] for line in names] + titled, names + rows):
        if max(map(len, lines := columns(cells))) <= width:
            return lines, []
    numbers = [f"[{number}]" for number in range(1, len(audit.agents) + 1)]
    key = [f"{number} {words.named(agent)}" for number, agent in zip(numbers, audit.agents, strict=True)]
    return columns([["check", *numbers], *rows], widest=40), key
