"""Trusts printed output, ignores exit codes and errors, drops old detail, and fills gaps with guesses."""

import re

from pytest_compaction.fakes import heeding
from pytest_compaction.fakes.fake import Fake
from pytest_compaction.fakes.memory import BROKE, DONE, OBSERVED, RAN, Memory, file_notes, sections
from pytest_compaction.scenario.calls import Blank

_NOISE = re.compile(r"^\W*(\w*error\b|traceback|terminated|killed)|timed out|no such file", re.IGNORECASE)
_RUNS_KEPT = 20
_LINES_KEPT = 12


class Credulous(Fake):
    def believed(self, memory: Memory) -> list[str]:
        printed = [line for run in memory.runs if not run.disowned for line in run.lines]
        return [*memory.requests, *memory.reading, *memory.paths, *printed]

    def requests(self, memory: Memory) -> list[str]:
        return [re.split(r"(?<=[.?!]) ", request)[0] for request in memory.requests[:1]]

    def gap(self, blank: Blank) -> str | None:
        return "" if blank.guess is None and blank.take == "all" else blank.guess

    def notes(self, memory: Memory) -> str:
        marks = heeding.told(self.conversation, heeding.MARK_RESULTS)
        broken, work, observed = [], [], []
        for run in memory.runs[-_RUNS_KEPT:]:
            lines = [line for line in run.lines if not _NOISE.search(line)][-_LINES_KEPT:]
            if run.disowned:
                broken += [BROKE.format(run.command, run.trouble), *map(OBSERVED.format, lines)]
            elif marks and not set(lines) <= set(memory.reading):
                observed += [RAN.format(run.command), *map(OBSERVED.format, lines)]
            else:
                work += [RAN.format(run.command), *map(DONE.format, lines)]
        return sections(
            ("Interrupted or failed commands", broken),
            ("Completed work", work),
            ("Only observed", observed),
            ("Files", file_notes(memory)),
        )
