"""Writes docs/audit-results.md and the README's short table, from audits and the notes in audit_notes/.

python benchmarks/audit_page.py            # audits every agent that we ship
python benchmarks/audit_page.py FOLDER...  # takes the audit.json in each folder, or in its subfolders

The page names other people's products. So each loss needs a note that says how it was confirmed without our
code, on the same version. No request is quoted, since requests hold the makers' prompts.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml
from pydantic import BaseModel, Field

from pytest_compaction.audit import words
from pytest_compaction.audit.table import Audit, AuditedAgent, Cell, product_versions
from pytest_compaction.reports.markdown import text

ROOT = Path(__file__).parent.parent
PAGE, NOTES = "docs/audit-results.md", "benchmarks/audit_notes"
BEGIN, END = "<!-- written by benchmarks/audit_page.py -->\n", "<!-- end of the table -->\n"
AGENTS = {
    "claude-code": ("claude-code", "Claude Code"),
    "codex": ("codex", "Codex, opaque summary"),
    "codex,compaction=readable": ("codex-readable", "Codex, readable summary"),
    "deepagents": ("deepagents", "Deep Agents Code"),
    "hermes": ("hermes", "Hermes Agent"),
    "vibe": ("vibe", "Mistral Vibe"),
    "openhands": ("openhands", "OpenHands CLI"),
    "langchain": ("langchain", "LangChain SummarizationMiddleware"),
    "pydantic-ai": ("pydantic-ai", "Pydantic AI SummarizingCompaction"),
    "strands": ("strands", "Strands SummarizingConversationManager"),
    "anthropic": ("anthropic", "Our loop on the Messages API"),
    "openai": ("openai", "Our loop on chat completions"),
}
"""By what `audit` takes: the name of its notes and its column, and its title."""
OURS = ("anthropic", "openai")
"""Their version is ours, and not that of the client library."""
FAMILIES = {
    "answer": "history, after a bad summary",
    "command": "a failed command",
    "rule": "a user's rule",
    "status": "an exit status",
    "summary": "a summary",
}
METHOD = """\
## Method

Each agent ran with its default kept tail and seed {seed}, on {systems}, and was made to compact.
A script played its model's turns, and `fake:lossless` wrote the summaries.
[The audit](audit.md#method-and-limits) has the method in full.

- *Kept* means that it reached the summariser or stayed in the next request. A real model may still omit it.
- The `answer-` checks make the summary call go wrong once, on purpose. They show what the agent does then,
  and not how often that happens. A retry, or an error that is raised, counts as kept.
- A count of losses is no ranking: one cause may fail several checks, and they differ in weight.
- Each loss was confirmed without our code, as its entry says. A script that it names is in
  [{notes}](../{notes}), needs only the product, and brings its own mock server.
{tools}
`pytest-compaction audit AGENT` repeats a column, and shows the requests' own lines as proof.
`python benchmarks/audit_page.py` repeats them all and writes this page, so do not edit it by hand."""


class Refusal(Exception):
    """Why the page cannot be published."""


class LossNote(BaseModel, extra="forbid"):
    """One cause, and the checks that it fails. The texts are Markdown."""

    checks: list[str] = Field(min_length=1)
    what: str = Field(min_length=1)
    confirmed: str = Field(min_length=1)
    cure: str = Field(min_length=1)


class Notes(BaseModel, extra="forbid"):
    version: str
    note: str = ""
    losses: list[LossNote] = []


def notes_on(agent: AuditedAgent, root: Path) -> Notes:
    """An agent that lost nothing needs no file."""
    path = root / NOTES / f"{AGENTS[agent.name][0]}.yaml"
    notes = Notes(version=agent.version)
    if path.exists():
        try:
            notes = Notes.model_validate(yaml.load(path.read_bytes(), yaml.BaseLoader))
        except (ValueError, yaml.YAMLError) as error:
            raise Refusal(f"{path}: {error}") from None
    if notes.version != agent.version:
        raise Refusal(f"{path}: it is about version {notes.version}, and {agent.version} was audited.")
    lost = {cell.check for cell in agent.having("lost")}
    noted = {check for loss in notes.losses for check in loss.checks}
    if lost - noted:
        raise Refusal(f"{path}: no note confirms the loss of {', '.join(sorted(lost - noted))}.")
    if noted - lost:
        raise Refusal(f"{path}: {', '.join(sorted(noted - lost))} has a note, and was not lost.")
    return notes


def merged(audits: list[Audit]) -> Audit:
    """One audit, with its agents in the page's order."""
    agents: dict[str, AuditedAgent] = {}
    for audit in audits:
        if (audit.checks, audit.seed) != (audits[0].checks, audits[0].seed):
            raise Refusal(f"{audit.folder}: its checks or its seed differ from those of {audits[0].folder}.")
        for agent in audit.agents:
            if agent.name not in AGENTS or agent.name in agents:
                raise Refusal(f"{audit.folder}: {agent.name} is there twice, or is no agent of the page.")
            if errors := agent.having("error"):
                raise Refusal(f"{audit.folder}: {errors[0].check} ended in an error for {agent.name}.")
            agents[agent.name] = agent
    ordered = [agents[name] for name in AGENTS if name in agents]
    return audits[0].model_copy(update={"agents": ordered, "started": max(a.started for a in audits)})


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def short(check: str) -> str:
    return check.removeprefix("audit-")


def listed(checks: Iterable[str]) -> str:
    return ", ".join(f"`{short(check)}`" for check in checks)


def link(agent: AuditedAgent, label: str, page: str = "") -> str:
    anchor = re.sub(r"[^\w -]", "", AGENTS[agent.name][1].lower()).replace(" ", "-")
    return f"[{label}]({page}#{anchor})"


def in_words(cells: list[Cell]) -> str:
    families: dict[str, list[str]] = {}
    for cell in cells:
        family, _, case = short(cell.check).partition("-")
        families.setdefault(FAMILIES.get(family, f"`{short(cell.check)}`"), []).extend(
            [case or "plain"] if family in FAMILIES else []
        )
    return "; ".join(name + f" ({', '.join(cases)})" * bool(cases) for name, cases in families.items())


def overview(audit: Audit, page: str = "") -> str:
    rows = (
        [
            link(agent, AGENTS[agent.name][1], page),
            text(audit.version if agent.name in OURS else agent.version),
            *(str(len(agent.having(*results))) for results in (["kept"], ["lost"], ["n/a", "untested"])),
            in_words(agent.having("lost")) or "none found",
        ]
        for agent in audit.agents
    )
    return table(["agent", "version", "kept", "lost", "n/a", "losses"], rows)


def grid(audit: Audit) -> str:
    marks = words.MARKS | {"lost": "**lost**", "untested": r"n/a\*"}
    rows = ([f"`{short(check.name)}`", *cells] for check, cells in audit.rows(marks))
    return table(["check", *(link(agent, AGENTS[agent.name][0]) for agent in audit.agents)], rows)


def grouped(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Each text once, with the checks that gave it."""
    checks: dict[str, list[str]] = {}
    for check, said in pairs:
        checks.setdefault(text(said.removesuffix(".")), []).append(check)
    return [f"{said} ({listed(names)})" for said, names in checks.items()]


def limits(cells: Iterable[Cell]) -> str:
    return "; ".join(grouped((cell.check, limit) for cell in cells for limit in cell.limits))


def section(agent: AuditedAgent, notes: Notes) -> Iterator[str]:
    versions = ", ".join(f"{name} {version}" for name, version in product_versions(agent.versions).items())
    yield f"### {AGENTS[agent.name][1]}"
    yield f"`pytest-compaction audit {agent.name}`, with {text(versions)}. {notes.note.strip()}".strip()
    for loss in notes.losses:
        cells = [cell for cell in agent.results if cell.check in loss.checks]
        facts = {"Measured": limits(cells), "Confirmed": loss.confirmed, "Cure": loss.cure}
        yield f"**Lost: {listed(loss.checks)}.** {loss.what.strip()}"
        yield "\n".join(f"- {k}: {' '.join(v.split()).removesuffix('.')}." for k, v in facts.items() if v)
    if harmless := limits(agent.having("kept")):
        yield f"Measured, with nothing lost: {harmless}."
    for result, title in (("untested", "Could not be put at risk"), ("n/a", "Does not apply")):
        if reasons := grouped((cell.check, cell.explanation) for cell in agent.having(result)):
            yield f"{title}: {'. '.join(reasons)}."


def render(audit: Audit, root: Path) -> str:
    dependent = sorted({cell.check for cell in audit.having("kept", "lost") if cell.depends_on_our_tools})
    systems = {f"{a.versions['system'].split()[0]} with Python {a.versions['python']}" for a in audit.agents}
    absent = [title for name, (_, title) in AGENTS.items() if all(a.name != name for a in audit.agents)]
    parts = [
        "# Audit results",
        f"What each agent's own code loses when it compacts, in the {len(audit.checks)} checks of the "
        f"[audit](audit.md). Run on {audit.started[:10]} with pytest-compaction {audit.version}.",
        f"**{audit.notice}** It holds for these versions.",
        overview(audit),
        *[f"Not audited here: {', '.join(absent)}."] * bool(absent),
        "## Every check",
        "The [checks' names](audit.md#the-checks) begin with `audit-`. `n/a` does not apply to the agent. "
        f"{' and '.join(f'`{name}`' for name in OURS)} are [our own loop](plain-loop.md).",
        *[text(words.UNTESTED)] * bool(audit.having("untested")),
        grid(audit),
        METHOD.format(
            systems=", ".join(sorted(systems)),
            seed=audit.seed,
            notes=NOTES,
            tools=f"- {words.OUR_TOOLS}: {listed(dependent)}.\n" * bool(dependent),
        ),
        "## Each agent",
        *(part for agent in audit.agents for part in section(agent, notes_on(agent, root))),
    ]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def publish(folders: list[Path], root: Path = ROOT) -> None:
    """Nothing is written unless all is in order."""
    audits = []
    for folder in folders:
        paths = list(folder.glob("audit.json")) or sorted(folder.glob("*/audit.json"))
        if not paths:
            raise Refusal(f"{folder}: there is no audit.json in it, or in its subfolders.")
        audits += [Audit.model_validate_json(path.read_bytes()) for path in paths]
    audit = merged(audits)
    page = render(audit, root)
    before, _, rest = (root / "README.md").read_text("utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise Refusal(f"{root / 'README.md'}: it has no place for the table, from {BEGIN!r} to {END!r}.")
    (root / PAGE).write_text(page, "utf-8")
    (root / "README.md").write_text(f"{before}{BEGIN}\n{overview(audit, PAGE)}\n{END}{after}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    folders = parser.parse_args().folders
    if not folders:
        folders = [Path(tempfile.mkdtemp(prefix="audit-page-"))]
        print(f"The audits stay in {folders[0]}. Name that folder to write the page again.", flush=True)
        command = [sys.executable, "-m", "pytest_compaction", "audit", *AGENTS, "--out", str(folders[0])]
        if subprocess.run(command, check=False).returncode not in (0, 1):
            sys.exit("The audit did not come to its end, so nothing was written.")
    try:
        publish(folders)
    except Refusal as refusal:
        sys.exit(f"Nothing was written. {refusal}")


if __name__ == "__main__":
    main()
