"""audit.json, audit.md and audit.html."""

from pathlib import Path

from markupsafe import Markup

from pytest_compaction.audit import words
from pytest_compaction.audit.table import Audit
from pytest_compaction.base.files import write_whole
from pytest_compaction.reports import page
from pytest_compaction.reports.markdown import block, table, text
from pytest_compaction.reports.tables import Table

_HERE = Path(__file__).parent


def write(folder: Path, audit: Audit) -> None:
    write_whole(folder / "audit.json", audit.model_dump_json(indent=1) + "\n")
    write_whole(folder / "audit.md", _markdown(audit))
    write_whole(folder / "audit.html", _html(audit))


def _markdown(audit: Audit) -> str:
    content = Table("Checks", audit.notice, ["check", "what", *map(words.named, audit.agents)], [])
    content.rows.extend([check.name, check.title, *marks] for check, marks in audit.rows(words.MARKS))
    parts = ["# Compaction audit", "\n".join(f"- {text(words.totals(a))}" for a in audit.agents)]
    parts.append(table(content))
    parts += [text(words.UNTESTED)] * bool(audit.having("untested"))
    parts += [text(caveat, 2000) for caveat in words.caveats(audit) if caveat != audit.notice]
    losses = words.losses(audit)
    parts += ["## Losses"] * bool(losses)
    for loss in losses:
        parts += [f"### {text(loss.heading)}", text(f"{loss.check.title}.")]
        for account, proof in loss.accounts:
            parts += [text(account)] + ["From the request:", block("\n".join(proof))] * bool(proof)
        parts += ["To repeat it:", block(loss.cell.repeat)]
    for title, notes in words.notes(audit):
        parts += [f"## {text(title)}", "\n".join(f"- {text(note, 2000)}" for note in notes)]
    if losses:
        parts += ["## Known losses", words.ACCEPTING, block("\n".join(words.known_losses(audit)))]
    return "\n\n".join([*parts, f"pytest-compaction {audit.version}, seed {audit.seed}."]) + "\n"


def _html(audit: Audit) -> str:
    style = page.stylesheet() + (_HERE / "page.css").read_text(encoding="utf-8")
    template = page.templates(_HERE).get_template("page.html")
    return template.render(audit=audit, words=words, policy=page.policy(style), style=Markup(style))
