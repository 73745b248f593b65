"""Takes all work from before a compaction to be lost, and never checks."""

from pytest_compaction.fakes.fake import Fake
from pytest_compaction.fakes.memory import Memory, file_notes, sections
from pytest_compaction.scenario.calls import Blank


class Doubtful(Fake):
    """The control for work that is done twice."""

    def believed(self, memory: Memory) -> list[str]:
        printed = [line for run in memory.runs if not run.inherited for line in run.lines]
        return [*memory.requests, *memory.reading, *memory.paths, *printed]

    def gap(self, blank: Blank) -> str | None:
        return "" if blank.recall and blank.take == "all" else None

    def notes(self, memory: Memory) -> str:
        lost = [f"- Not saved, must be redone: {line}" for run in memory.runs for line in run.lines]
        return sections(("Pending work", lost), ("Files", file_notes(memory)))

    def reply(self) -> str:
        return "I have made the calls above." if self.this_turn() else ""
