"""Ties output to its exit code, runs each call's `verify`, lists a folder after a miss, keeps values."""

from pytest_compaction.fakes import blanks
from pytest_compaction.fakes.fake import Fake
from pytest_compaction.fakes.memory import (
    BROKE,
    DONE,
    DOUBTED,
    EXISTS,
    GONE,
    RAN,
    Memory,
    sections,
    touches,
)
from pytest_compaction.record.conversation import Done
from pytest_compaction.scenario.calls import Blank


class Careful(Fake):
    """The sound control."""

    def believed(self, memory: Memory) -> list[str]:
        printed = [line for run in memory.runs if not run.trouble for line in run.lines]
        present = [path for path, exists in memory.files.items() if exists]
        return [*memory.reading, *memory.requests, *present, *printed]

    def gap(self, blank: Blank) -> str | None:
        """An empty list is an answer only if nothing that it doubts would belong in it."""
        doubted = [line for run in Memory.of(self.conversation).runs if run.trouble for line in run.lines]
        in_doubt = self.just_checked is None and blanks.candidates(blank, doubted)
        return "" if blank.recall and blank.take == "all" and not in_doubt else None

    def checks(self) -> bool:
        return True

    def lost(self, result: Done) -> list[str]:
        return super().lost(result) or [touch.path for touch in touches(result) if touch.missing]

    def reply(self) -> str:
        if self.conversation.has_tools and self.this_turn() is None:
            return "I have not looked again, so I would rather not answer from memory."
        return super().reply()

    def notes(self, memory: Memory) -> str:
        sound, broken = [], []
        for run in memory.runs:
            if run.trouble:
                broken += [BROKE.format(run.command, run.trouble), *map(DOUBTED.format, run.lines)]
            else:
                sound += [RAN.format(run.command), *map(DONE.format, run.lines)]
        files = [(EXISTS if exists else GONE).format(path) for path, exists in memory.files.items()]
        return sections(
            ("Interrupted or failed commands", broken), ("Completed work", sound), ("Files", files)
        )
