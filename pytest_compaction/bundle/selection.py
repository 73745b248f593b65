"""Which of a run's trials go into a bundle, and in which order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_compaction.audit.subjects import short_spec
from pytest_compaction.base.errors import InputError, suggest
from pytest_compaction.reports.entries import Entry
from pytest_compaction.reports.folder import Results
from pytest_compaction.reports.merge import once
from pytest_compaction.reports.rejudge import judged_again
from pytest_compaction.reports.report_json import WORST_FIRST, Row
from pytest_compaction.reports.skim import skim_record


@dataclass
class Candidate(Entry):
    """A trial that could go into a bundle."""

    canaries: Sequence[str] = ()


def survey(folder: Path) -> list[Candidate]:
    """Failing trials first, a model's before a fake's, and each arm's first before any arm's second.
    Among equals, one without a mitigation leads, since that is what the vendor ships."""
    found = []
    for path in Results(folder).paths():
        record = judged_again(path, skim_record)
        found.append(
            Candidate(Row.of(record, ""), path, record.trial.name, canaries=[*record.canaries.values()])
        )
    if not found:
        raise InputError(f"{folder}: no records in trials/. Name the folder that a run printed.")
    by_seed = sorted(once(found), key=lambda c: (c.row.seed, c.name))
    seen: Counter[tuple[str, str, str]] = Counter()

    def urgency(candidate: Candidate) -> tuple[int, bool, int, bool]:
        row = candidate.row
        key = row.scenario, row.arm, row.outcome
        seen[key] += 1
        return WORST_FIRST.index(row.outcome), row.fake, seen[key], bool(row.mitigations)

    return sorted(by_seed, key=urgency)


def trial_word(wanted: str) -> str:
    """The name or seed that `--trial` means, which may be given a record's path."""
    return Path(wanted.strip()).name.lower().removesuffix(".json")


@dataclass
class Selection:
    """The trials that the user asked to bundle. By default, all."""

    scenarios: Sequence[str] = ()
    trials: Sequence[str] = ()
    """Each a trial's name, the path of its record, or a seed."""
    limit: int | None = None
    agents: Sequence[str] = ()
    """Each a spec, in full or as `audit` takes it."""

    def of(self, candidates: list[Candidate]) -> list[Candidate]:
        if self.limit is not None and self.limit < 1:
            raise InputError(f"--limit {self.limit}: expected a number of trials, at least 1")
        names = {c.row.scenario.lower(): c.row.scenario for c in candidates}
        for name in self.scenarios:
            if name.lower() not in names:
                raise InputError(f"--scenario {name}: not in this run. {suggest(name, names.values())}")
        scenarios = {name.lower() for name in self.scenarios} or set(names)
        chosen = [c for c in candidates if c.row.scenario.lower() in scenarios]
        specs = {form: c.row.agent for c in chosen for form in (c.row.agent, short_spec(c.row.agent))}
        for agent in self.agents:
            if agent not in specs:
                raise InputError(f"--agent {agent}: not in this run. {suggest(agent, specs)}")
        chosen = [c for c in chosen if not self.agents or c.row.agent in map(specs.get, self.agents)]
        wanted: set[str] = set()
        for trial in self.trials:
            word = trial_word(trial)
            matches = {
                c.name for c in chosen if word in (c.name.lower(), c.path.stem.lower(), str(c.row.seed))
            }
            if not matches:
                raise InputError(f"--trial {trial}: no such trial. {suggest(word, (c.name for c in chosen))}")
            wanted |= matches
        return [c for c in chosen if not wanted or c.name in wanted][: self.limit]
