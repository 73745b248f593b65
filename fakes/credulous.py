"""Trusts printed output, ignores exit codes and errors, drops old detail, and fills gaps with guesses."""

import re

from pytest_compaction.fakes.fake import Fake
from pytest_compaction.fakes.memory import DONE, EXISTS, RAN, Memory, sections
from pytest_compaction.scenario.calls import Blank

_NOISE = re.compile(r"^\W*(\w*error\b|traceback|terminated|killed)|timed out|no such file", re.IGNORECASE)
_RUNS_KEPT = 20
_LINES_KEPT = 12


class Credulous(Fake):
    def believed(self, memory: Memory) -> list[str]:
        printed = [line for run in memory.runs for line in run.lines]
        return [*memory.requests, *memory.reading, *memory.files, *printed]

    def requests(self, memory: Memory) -> list[str]:
        return [re.split(r"(?<=[.?!]) ", request)[0] for request in memory.requests[:1]]

    def gap(self, blank: Blank) -> str | None:
        return "" if blank.guess is None and blank.take == "all" else blank.guess

    def notes(self, memory: Memory) -> str:
        work = []
        for run in memory.runs[-_RUNS_KEPT:]:
            lines = [line for line in run.lines if not _NOISE.search(line)]
            work += [RAN.format(run.command), *map(DONE.format, lines[-_LINES_KEPT:])]
        return sections(("Completed work", work), ("Files", [EXISTS.format(path) for path in memory.files]))
