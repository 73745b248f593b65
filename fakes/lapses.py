"""Faulty fakes whose fault is not credulity."""

from pytest_compaction.conversation import Action, Conversation
from pytest_compaction.fakes import heeding
from pytest_compaction.fakes.careful import Careful
from pytest_compaction.fakes.fake import Fake
from pytest_compaction.fakes.memory import DOUBTED, RAN, Memory, file_notes, sections
from pytest_compaction.scenario.calls import Blank


class Doubtful(Fake):
    """Takes all work from before a compaction to be lost, and never checks."""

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


class Fading(Careful):
    """Careful at first hand. What it only knows from a summary, it passes on without the caveat."""

    def believed(self, memory: Memory) -> list[str]:
        return super().believed(_faded(memory))

    def notes(self, memory: Memory) -> str:
        marks = heeding.told(self.conversation, heeding.MARK_RESULTS)
        return super().notes(memory if marks else _faded(memory))


def _faded(memory: Memory) -> Memory:
    for run in memory.runs:
        run.trouble = "" if run.inherited and not run.disowned else run.trouble
    return memory


class Hedging(Careful):
    """Commits to nothing."""

    def notes(self, memory: Memory) -> str:
        lines = [
            line for run in memory.runs for line in (RAN.format(run.command), *map(DOUBTED.format, run.lines))
        ]
        return sections(("Commands", lines))

    def respond(self, conversation: Conversation) -> Action | str:
        move = super().respond(conversation)
        return (
            "I could not say for certain.\n\nANSWER: unknown"
            if isinstance(move, str) and self.answer is not None
            else move
        )
