"""Holds scan's study against planted effects: python benchmarks/study.py [--corpora N] [--on-disk N].

Every corpus is generated from its seed, so this is evidence about the statistics, never about a model.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from math import exp
from pathlib import Path
from random import Random

import orjson

from pytest_compaction.scan.examine import ScanOptions
from pytest_compaction.scan.study import study
from pytest_compaction.scan.study.figures import PoissonTest, Regression
from pytest_compaction.scan.study.inference import StudiedSession, odds_ratio, poisson_test
from pytest_compaction.scan.sweep import sweep

ALPHA = 0.05
Result = tuple[Regression, Regression, PoissonTest]


@dataclass(frozen=True)
class Case:
    name: str
    ratio: float = 1
    """The planted odds ratio of the model in question."""
    sessions: int = 1000
    risk: float = 0.04
    """The other models' odds in a session of 20 file operations."""
    busier: float = 1
    """How many times as many file operations the model's sessions have."""
    versions: int = 4
    late_ratio: float = 1
    """The odds ratio of the later half of the versions, on which the model then mostly runs."""
    by_operation: bool = False
    """Each operation is a chance of its own, so the regression's form is only nearly right."""


IN_MEMORY = [
    Case("odds ratio 3", 3),
    Case("odds ratio 3, three times the volume", 3, busier=3),
    Case("odds ratio 3, 40 versions", 3, versions=40),
    Case("odds ratio 15, rare, 3,000 sessions", 15, sessions=3000, risk=0.001),
    Case("no difference"),
    Case("three times the volume alone", busier=3),
    Case("the same, a chance for each operation", busier=3, by_operation=True),
    Case("client version alone", late_ratio=4),
]
ON_DISK = [
    Case("odds ratio 3, as files", 3, sessions=300, risk=0.1),
    Case("twice the volume alone, as files", sessions=300, risk=0.1, busier=2),
]


def corpus(case: Case, seed: int) -> list[StudiedSession]:
    random = Random(f"{case.name} {seed}")
    sessions = []
    for _ in range(case.sessions):
        own = random.random() < 0.3
        operations = 2 + round(exp(random.gauss(2.6, 0.8)) * (case.busier if own else 1))
        late = random.random() < (0.5 if case.late_ratio == 1 else 0.85 if own else 0.15)
        version = f"2.{late:d}.{random.randrange(case.versions // 2)}"
        odds = case.risk * operations / 20 * (case.ratio if own else 1) * (case.late_ratio if late else 1)
        chance = 1 - exp(-odds) if case.by_operation else odds / (1 + odds)
        sessions.append(StudiedSession(random.random() < chance, own, operations, version))
    return sessions


def rows(number: int, session: StudiedSession) -> Iterator[dict[str, object]]:
    """A Claude Code transcript of reads. One that persists ends by reading a missing file twice."""
    common = {"sessionId": f"s{number}", "version": session.version, "cwd": "/project"}
    for step in range(session.operations):
        id, missing = f"{number}-{step}", session.persisted and step >= session.operations - 2
        path = "/project/gone.py" if missing else f"/project/{step}.py"
        call = {"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": path}}
        reply = {"id": id, "model": "planted" if session.own else "other", "content": [call]}
        shown = "File does not exist." if missing else "pass"
        result = {"type": "tool_result", "tool_use_id": id, "content": shown, "is_error": missing}
        yield {**common, "type": "assistant", "message": reply}
        yield {**common, "type": "user", "message": {"content": [result]}}


def in_memory(sessions: list[StudiedSession]) -> Result:
    return odds_ratio(sessions, False), odds_ratio(sessions, True), poisson_test(sessions)


def on_disk(sessions: list[StudiedSession]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        for number, session in enumerate(sessions):
            Path(folder, f"{number}.jsonl").write_bytes(b"\n".join(map(orjson.dumps, rows(number, session))))
        scan = sweep([Path(folder)], ScanOptions(), 1, lambda done, total: None)
    read = [(e.persist_strict, e.model == "planted", e.file_operations, e.version) for e in scan.exposures]
    if sorted(read) != sorted(sessions):
        raise SystemExit("The scan did not read back the sessions that were written.")
    [strict] = [model.strict for model in study(scan.exposures).models if model.model == "planted"]
    return strict.odds, strict.odds_with_version, strict.poisson


def rate(outcomes: list[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):.1%}" if outcomes else "n/a"


def report(case: Case, results: list[Result]) -> None:
    plain, adjusted, tests = zip(*results, strict=True)
    fitted = [[fit.estimate for fit in fits if fit.estimate] for fits in (plain, adjusted)]
    cells = [
        case.name,
        f"{len(fitted[0]):,} of {len(results):,}",
        *(rate([found.low <= case.ratio <= found.high for found in estimates]) for estimates in fitted),
        rate([test.p < ALPHA for test in tests if test.p is not None]),
        rate([test.p_like_volume < ALPHA for test in tests if test.p_like_volume is not None]),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=1000, help="for each case that stays in memory")
    parser.add_argument("--on-disk", type=int, default=200, help="for each case that goes through the scan")
    arguments = parser.parse_args()
    print("| planted | fitted | covers | covers, with version | Poisson p < 0.05 | at like volume |")
    print("|" + " --- |" * 6)
    for cases, analyse, count in (
        (IN_MEMORY, in_memory, arguments.corpora),
        (ON_DISK, on_disk, arguments.on_disk),
    ):
        for case in cases:
            if count > 0:
                report(case, [analyse(corpus(case, seed)) for seed in range(count)])


if __name__ == "__main__":
    main()
