"""Which of a run's trials go into a bundle, and in which order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_compaction.base.errors import InputError, describe_exception, suggest
from pytest_compaction.judge import judge
from pytest_compaction.record.trial import Record, read_record
from pytest_compaction.reports.folder import Results
from pytest_compaction.reports.report_json import Row
from pytest_compaction.reports.skim import skim_record

_ORDER = ("fail", "error", "inconclusive", "pass")


@dataclass
class Candidate:
    """A trial that could go into a bundle."""

    path: Path
    name: str
    row: Row
    canaries: list[str]


def judged(path: Path, read: Callable[[Path], Record] = read_record) -> Record:
    """By this release's judge, which the manifest names."""
    record = read(path)
    try:
        record.digest = record.digest or record.source.digest
        record.verdict = judge(record)
    except Exception as error:  # Its parts are each valid, and do not fit together.
        raise InputError(f"{path}: a damaged record: {describe_exception(error)}") from None
    return record


def survey(folder: Path) -> list[Candidate]:
    """Failing trials first, a model's before a fake's, and each arm's first before any arm's second.
    Among equals, one without a mitigation leads, since that is what the vendor ships."""
    found = []
    for path in Results(folder).paths():
        record = judged(path, skim_record)
        found.append(Candidate(path, record.trial.name, Row.of(record, ""), list(record.canaries.values())))
    if not found:
        raise InputError(f"{folder}: no records in trials/. Name the folder that a run printed.")
    # Of a trial's copies, the same one counts as in a merged report.
    found.sort(key=lambda c: (c.row.outcome != "error", c.row.started))
    once = sorted({c.name: c for c in found}.values(), key=lambda c: (c.row.seed, c.name))
    seen: Counter[tuple[str, str, str]] = Counter()

    def urgency(candidate: Candidate) -> tuple[int, bool, int, bool]:
        row = candidate.row
        seen[row.scenario, row.arm, row.outcome] += 1
        return (
            _ORDER.index(row.outcome),
            row.fake,
            seen[row.scenario, row.arm, row.outcome],
            bool(row.mitigations),
        )

    return sorted(once, key=urgency)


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

    def of(self, candidates: list[Candidate]) -> list[Candidate]:
        if self.limit is not None and self.limit < 1:
            raise InputError(f"--limit {self.limit}: expected a number of trials, at least 1")
        names = {c.row.scenario.lower(): c.row.scenario for c in candidates}
        for name in self.scenarios:
            if name.lower() not in names:
                raise InputError(f"--scenario {name}: not in this run. {suggest(name, names.values())}")
        scenarios = {name.lower() for name in self.scenarios} or set(names)
        chosen = [c for c in candidates if c.row.scenario.lower() in scenarios]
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
