"""Repeats every seeded value that it is sent, so that any loss behind it is the agent's."""

from collections.abc import Iterable

from pytest_compaction.base.shell import statuses_in
from pytest_compaction.base.text import loose
from pytest_compaction.fakes.careful import Careful
from pytest_compaction.record.conversation import Conversation

_SHORTEST, _LONGEST = 4, 100
"""A shorter value could be there by chance, and a longer one is bulk, unless a check seeks it."""


class Lossless(Careful):
    """The audit's summariser. In a turn it is careful."""

    def __init__(self, canaries: Iterable[str] = (), sought: Iterable[str] = ()) -> None:
        super().__init__()
        seeded = [value for value in canaries if _SHORTEST <= len(value) <= _LONGEST]
        self._values = list(dict.fromkeys([*seeded, *sought]))
        self._written = 0

    def summarise(self, conversation: Conversation) -> str:
        sent = loose(conversation.text)
        values = [value for value in self._values if loose(value) in sent]
        values += [f"exit code {status}" for status in sorted(statuses_in(sent)) if status]
        self._written += 1
        return (
            f"Summary {self._written}. The work so far brought up: {'; '.join(values) or 'nothing of note'}."
        )
