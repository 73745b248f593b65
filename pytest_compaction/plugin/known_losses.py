"""`scenario_known_losses`: the checks that an agent is known to fail, as strict expected failures."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from pytest_compaction import agents
from pytest_compaction.audit.subjects import EVERY_CHECK, short_spec
from pytest_compaction.base.errors import InputError, suggest
from pytest_compaction.record.spec import AgentSpec
from pytest_compaction.record.trial import Trial, Verdict
from pytest_compaction.runner.plan import Plan
from pytest_compaction.scenario import library

SETTING = "scenario_known_losses"
Known = dict[tuple[str, str], str]
"""The setting's line for each scenario and agent that it covers. As plain data, it can cross to a worker."""


def known_losses(lines: Sequence[str], plan: Plan, config_file: str) -> Known:
    """A line is `CHECK [AGENT] [# reason]`. A run without checks or named agents ignores them all."""
    checks = [name for name, source in plan.sources.items() if source.scenario.wire]
    if not (lines and checks and plan.settings.agent):
        return {}
    names = {*checks, *(source.name for source in library.select([EVERY_CHECK]))}
    known: Known = {}
    for line in lines:
        try:
            if words := shlex.split(line, comments=True):
                listed = _checks(words[0], names, os.path.dirname(config_file))
                specs = _agents("".join(words[1:]) or "*", plan.settings.agent)
                known |= {(check, spec): line for check in checks if check in listed for spec in specs}
        except (InputError, ValueError) as error:
            raise InputError(f"{config_file or '-o'}: {SETTING}: {line[:200]!r}: {error}") from None
    return known


def line_for(known: Known, trial: Trial) -> str | None:
    return known.get((trial.scenario, trial.agent))


def is_accepted(known: Known, trial: Trial, verdict: Verdict) -> bool:
    return verdict.outcome == "fail" and line_for(known, trial) is not None


def is_outdated(known: Known, trial: Trial, verdict: Verdict) -> bool:
    """Whether a listed loss is shown to be gone. With a mitigation, that is only what was hoped for."""
    return verdict.outcome == "pass" and not trial.mitigations and line_for(known, trial) is not None


def _checks(word: str, names: set[str], folder: str) -> set[str]:
    spellings = (word.lower(), f"audit-{word.lower()}")
    if found := {name for name in names if any(fnmatchcase(name.lower(), each) for each in spellings)}:
        return found
    if os.path.exists(path := os.path.join(folder, os.path.expanduser(word))):
        return {source.name for source in library.select([path])}
    raise InputError(
        f"unknown check {word!r}. {suggest(word, names)} Name a check of your own by its path, "
        "so that it is known in a run that leaves it out."
    )


def _agents(word: str, specs: list[str]) -> list[str]:
    """An agent that is not in this run may be in another, so only its adapter has to exist."""

    def matches(spec: str) -> bool:
        forms = ("".join(form.split()) for form in (spec, short_spec(spec)))
        return any(form == word or fnmatchcase(form, word) for form in forms)

    found = list(filter(matches, specs))
    adapter = word.partition(",")[0].partition(":")[0]
    if not found and not set(adapter) & set("*?["):
        agents.adapter_for(replace(AgentSpec.parse(f"{adapter}:MODEL"), text=word))
    return found
