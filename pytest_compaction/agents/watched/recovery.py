"""What a fake can know from a request in which the agent has flattened, cut or wrapped the history.

No agent's format is parsed. The trial's own events say what to look for, and only what is found is known.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_compaction.agents.watched.tools import ToolMap
from pytest_compaction.base.shell import statuses_in
from pytest_compaction.base.text import loose
from pytest_compaction.record.conversation import Action, Conversation, Done, Said
from pytest_compaction.record.events import Event, Prompt, Reply, Summary, ToolCall, ToolResult

_TELLING = 16
"""A shorter piece of text could be there by chance."""


class _Text:
    """The free text of a request."""

    def __init__(self, text: str) -> None:
        self._text = loose(text)
        self._words = set(self._text.split())

    def holds(self, piece: str) -> bool:
        sought = loose(piece)
        # Most pieces that are absent lack a word, which is far quicker to tell than by a search.
        return bool(sought) and self._words.issuperset(sought.split()[1:-1]) and sought in self._text

    def tells(self, status: int) -> bool:
        return status in statuses_in(self._text)

    def take(self, piece: str) -> bool:
        """Find it whole, and take it out, so that what it quotes is not found again."""
        if found := self.holds(piece):
            self._text = self._text.replace(loose(piece), " ")
        return found

    def part_of(self, piece: str) -> str:
        """Its lines that are there, each as far as it is. Nothing, if all of them could be by chance."""
        if len(piece) >= _TELLING and self.holds(piece):
            return piece
        lines = [line if self.holds(line) else self._start_of(line) for line in piece.splitlines()]
        return "\n".join(filter(None, lines)) if any(len(line) >= _TELLING for line in lines) else ""

    def _start_of(self, line: str) -> str:
        if len(line) <= 5 * _TELLING or not self.holds(line[: 5 * _TELLING]):
            return ""
        return line[
            : bisect_left(range(len(line)), True, lo=1, key=lambda end: not self.holds(line[:end])) - 1
        ]


def recovered(
    conversation: Conversation, events: Sequence[Event], drafts: Sequence[str], tools: ToolMap, cwd: str
) -> Iterator[Said | Done]:
    """The request's entries without the agent's own words, and with what its text holds of the rest.

    `drafts` are the summariser's latest answers, which an agent may have it summarise again.
    """
    entries, system = conversation.entries, conversation.system
    whole = {entry.id: entry for entry in entries if isinstance(entry, Done)}
    text = _Text("\n".join([system, *(entry.text for entry in entries if isinstance(entry, Said))]))
    summaries = {index: event for index, event in enumerate(events) if isinstance(event, Summary)}
    since = max(summaries, default=-1)
    found = {index: summary.text for index, summary in reversed(summaries.items()) if text.take(summary.text)}
    drafted = [draft for draft in reversed(drafts) if text.take(draft)][::-1]
    if summaries and since not in found:
        found[since] = text.part_of(summaries[since].text)
    # A summary stands for what came before the messages that were kept beside it.
    yield from (Said("user", found[index]) for index in sorted(found) if found[index])
    yield from (Said("user", draft) for draft in drafted)
    kept = summaries[since].kept if summaries else []
    calls = {event.id: event for event in events if isinstance(event, ToolCall)}
    for index, event in enumerate(events):
        if isinstance(event, Prompt):
            if words := event.text if text.holds(event.text) else text.part_of(event.text) * (index > since):
                yield Said("user", words)
        elif isinstance(event, Reply) and text.holds(event.text):
            yield Said("assistant", event.text)
        elif isinstance(event, ToolResult) and event.id in whole:
            yield _unwrapped(whole[event.id], event, tools)
        elif isinstance(event, ToolResult) and event.id in calls and (index > since or event.id in kept):
            call = calls[event.id]
            if done := _done(tools.action_of(call.tool, call.input, cwd), event, text, tools):
                yield done


def _unwrapped(done: Done, result: ToolResult, tools: ToolMap) -> Done:
    """A model sees through an app's own wrapping of a result, and its own words for the status."""
    if result.output and loose(result.output) in loose(result.shown):
        return replace(tools.done(done.id, done.action, result.output), missing=result.missing)
    if result.exit_code and result.exit_code in statuses_in(loose(result.shown)):
        return replace(done, failed=True, exit_code=result.exit_code)
    return done


def _done(action: Action, result: ToolResult, text: _Text, tools: ToolMap) -> Done | None:
    named = text.holds(action.command or action.path)
    done = _unwrapped(tools.done(result.id, action, result.shown), result, tools)
    if not (text.holds(result.shown) and (named or len(result.shown) >= _TELLING)):
        output = text.part_of(done.output)
        if not output and not (named and len(action.command) >= _TELLING):
            return None
        told = bool(done.exit_code) and text.tells(done.exit_code or 0)
        done = replace(done, output=output) if told else Done(result.id, action, output)
    if named:
        return done
    return replace(done, action=Action("run", "a command") if action.op == "run" else Action("other"))
