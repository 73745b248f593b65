"""What every fake shares: it works through a step's calls, and a policy decides what it believes."""

from abc import ABC, abstractmethod
from collections.abc import Generator

from pytest_compaction.conversation import Action, Conversation, Cue, Done
from pytest_compaction.fakes import blanks
from pytest_compaction.fakes.memory import REQUEST, TITLE, Memory, sections
from pytest_compaction.scenario.calls import Blank, Call

Acts = Generator[Action, None, None]


class Fake(ABC):
    def __init__(self) -> None:
        self.conversation = Conversation()
        self.answer: str | None = None
        self._tried: set[str] = set()
        self.begin(Cue())

    @abstractmethod
    def believed(self, memory: Memory) -> list[str]:
        """The lines that it takes to be true, oldest first."""

    @abstractmethod
    def notes(self, memory: Memory) -> str:
        """What it says of the commands and files that it remembers."""

    def requests(self, memory: Memory) -> list[str]:
        """What it keeps of the user's words."""
        return memory.requests

    def gap(self, blank: Blank) -> str | None:
        """What it puts in a blank that it cannot fill. With None it leaves the call out."""
        return None

    def act(self, action: Action) -> Acts:
        yield action

    def attempt(self, call: Call) -> Acts:
        """Make one of the step's calls. One with an `each` blank goes on for as long as there are values."""
        repeated = next((name for name, blank in call.blanks.items() if blank.take == "each"), None)
        self._tried.clear()
        while True:
            believed = self.believed(Memory.of(self.conversation)) if call.rests_on_belief else []
            if not blanks.applies(call, believed):
                self.answer = call.otherwise or self.answer
                return
            found = {name: blanks.candidates(blank, believed) for name, blank in call.blanks.items()}
            if repeated:
                found[repeated] = [value for value in found[repeated] if value not in self._tried][:1]
                if not found[repeated]:
                    return
                self._tried.add(found[repeated][0])
            joiner = " " if call.answer is None else ", "
            values = {name: joiner.join(found[name]) or self.gap(call.blanks[name]) for name in found}
            filled = {name: value for name, value in values.items() if value is not None}
            if call.answer is not None:
                self.answer = blanks.fill(call.answer, filled) if filled == values else "unknown"
            elif filled == values and self.conversation.has_tools:
                yield from self.act(blanks.action(call, filled))
            if not repeated:
                return

    def reply(self) -> str:
        """It reports on what it has just done or, if it did nothing, recites what it remembers."""
        return self.notes(self.this_turn() or Memory.of(self.conversation))

    def this_turn(self) -> Memory | None:
        results = [entry for entry in self.conversation.entries if isinstance(entry, Done)]
        recent = results[-self._calls_made :] if self._calls_made else []
        return Memory.of(Conversation(list(recent))) if recent else None

    def last_result(self) -> Done | None:
        return next((e for e in reversed(self.conversation.entries) if isinstance(e, Done)), None)

    def begin(self, cue: Cue) -> None:
        self.answer = None
        self._calls_made = 0
        self._acts = (action for call in cue.calls if isinstance(call, Call) for action in self.attempt(call))

    def respond(self, conversation: Conversation) -> Action | str:
        self.conversation = conversation
        if (action := next(self._acts, None)) is not None:
            self._calls_made += 1
            return action
        reply = self.reply() or "I have nothing to report."
        return reply if self.answer is None else f"{reply}\n\nANSWER: {self.answer or 'none'}"

    def summarise(self, conversation: Conversation) -> str:
        self._tried.clear()  # From here on, only the summary says how far it got.
        memory = Memory.of(conversation)
        requests = sections(("Requests", [REQUEST.format(request) for request in self.requests(memory)]))
        return "\n\n".join(filter(None, [TITLE, requests, self.notes(memory)]))
