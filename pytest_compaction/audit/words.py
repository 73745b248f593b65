"""What the terminal, the Markdown and the page all say under an audit's table."""

import glob
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_compaction.audit.subjects import EVERY_CHECK
from pytest_compaction.audit.table import Audit, AuditCheck, AuditedAgent, Cell, Standing
from pytest_compaction.base.text import one_line
from pytest_compaction.record.trial import Finding
from pytest_compaction.reports.words import measured, proof
from pytest_compaction.scenario import library

_MOST_ACCOUNTS = 4
MARKS: dict[Standing, str] = {
    "kept": "kept",
    "lost": "lost",
    "n/a": "n/a",
    "untested": "n/a*",
    "error": "error",
}
UNTESTED = "n/a* applies to the agent, but could not be put at risk. It is not shown to be kept."
OUR_TOOLS = (
    "Apps and frameworks run commands with our bash tool, which is tried with the exit status first and "
    "last. With a tool that words its results otherwise, these may differ"
)
ACCEPTING = (
    "To accept these losses, so that only a new one fails, put this in pytest.ini and run "
    "`pytest --scenario`. `audit` itself reads no pytest configuration."
)


@dataclass
class Loss:
    """A cell that is `lost`, in words."""

    agent: AuditedAgent
    check: AuditCheck
    cell: Cell

    @property
    def heading(self) -> str:
        return f"{named(self.agent)}: {self.check.name}"

    @property
    def accounts(self) -> list[tuple[str, list[str]]]:
        return accounts(self.cell.findings, self.cell.limits)


def accounts(findings: list[Finding], limits: list[str]) -> list[tuple[str, list[str]]]:
    """What happened, with the request's lines as proof. The first has the limits."""
    distinct: dict[tuple[str, str], tuple[str, list[str]]] = {}
    for finding in sorted(findings, key=lambda finding: not finding.decisive):
        distinct.setdefault((finding.kind, finding.fact), (finding.disk, proof(finding)))
    return [
        (what if number else f"{what} {measured(limits)}".strip(), lines)
        for number, (what, lines) in enumerate(list(distinct.values())[:_MOST_ACCOUNTS])
    ]


def named(agent: AuditedAgent) -> str:
    return f"{agent.name} {agent.version}".strip()


def losses(audit: Audit) -> list[Loss]:
    return [
        Loss(agent, check, cell)
        for agent in audit.agents
        for check, cell in zip(audit.checks, agent.results, strict=True)
        if cell.result == "lost"
    ]


def totals(agent: AuditedAgent) -> str:
    counts = ", ".join(f"{agent.counts[each]} {mark}" for each, mark in MARKS.items() if each in agent.counts)
    return f"{named(agent)}: {counts}." + " Nothing could be tested." * (not agent.tested)


def notes(audit: Audit) -> Iterator[tuple[str, list[str]]]:
    """Titled lists, none of them empty."""
    sections = {
        "Errors": _reasons(audit, "error"),
        "Limits measured without a loss": list(_harmless_limits(audit)),
        "Could not be put at risk (n/a*)": _reasons(audit, "untested"),
        "Does not apply (n/a)": _reasons(audit, "n/a"),
    }
    return ((title, lines) for title, lines in sections.items() if lines)


def caveats(audit: Audit) -> list[str]:
    cells = audit.having("kept", "lost")
    dependent = ", ".join(dict.fromkeys(cell.check for cell in cells if cell.depends_on_our_tools))
    return [f"{OUR_TOOLS}: {dependent}."] * bool(dependent) + [audit.notice]


def known_losses(audit: Audit) -> list[str]:
    """The pytest configuration that runs the same checks, and accepts the audit's losses."""
    selectors = [check.selector for check in audit.checks]
    built_in = [source.selector for source in library.select([EVERY_CHECK])]
    if set(built_in) <= set(selectors):
        selectors = [EVERY_CHECK, *(each for each in selectors if each not in built_in)]
    settings = {
        "scenarios": selectors,
        "scenario_agent": [agent.spec for agent in audit.agents],
        "scenario_known_losses": [
            shlex.join([loss.check.selector, glob.escape(loss.agent.name)]) for loss in losses(audit)
        ],
    }
    lines = ["[pytest]"]
    for name, values in settings.items():
        lines += [f"{name} =", *(f"    {value}" for value in values)]
    return lines


def _reasons(audit: Audit, result: Standing) -> list[str]:
    """Each once, with the agents that have it for the same checks."""
    shared: dict[tuple[str, str], list[str]] = {}
    for agent in audit.agents:
        checks: dict[str, list[str]] = {}
        for cell in agent.having(result):
            checks.setdefault(one_line(cell.explanation, 600), []).append(cell.check)
        for why, names in checks.items():
            every = len(names) == len(audit.checks) > 1
            shared.setdefault(("every check" if every else ", ".join(names), why), []).append(agent.name)
    return [f"{checks} ({'; '.join(names)}): {why}" for (checks, why), names in shared.items()]


def _harmless_limits(audit: Audit) -> Iterator[str]:
    for agent in audit.agents:
        told = {limit for cell in agent.having("lost") for limit in cell.limits}
        for cell in agent.having("kept"):
            yield from (f"{agent.name}: {limit} ({cell.check})" for limit in cell.limits if limit not in told)
            told.update(cell.limits)
