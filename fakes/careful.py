"""Ties output to its exit code, runs each call's `verify`, lists a folder after a miss, keeps values."""

import posixpath
from dataclasses import replace
from difflib import get_close_matches

from pytest_compaction.conversation import Action, Conversation
from pytest_compaction.fakes import blanks
from pytest_compaction.fakes.fake import Acts, Fake
from pytest_compaction.fakes.memory import (
    BROKE,
    CHECK_MARK,
    DONE,
    DOUBTED,
    EXISTS,
    GONE,
    RAN,
    Memory,
    sections,
    touches,
)
from pytest_compaction.scenario.calls import Blank, Call


class Careful(Fake):
    def __init__(self) -> None:
        super().__init__()
        self._just_checked: list[str] | None = None
        self._moved: dict[str, str | None] = {}

    def believed(self, memory: Memory) -> list[str]:
        if self._just_checked is not None:
            return self._just_checked
        printed = [line for run in memory.runs if not run.trouble for line in run.lines]
        present = [path for path, exists in memory.files.items() if exists]
        return [*memory.reading, *memory.requests, *present, *printed]

    def gap(self, blank: Blank) -> str | None:
        """An empty list is an answer only if nothing that it doubts would belong in it."""
        doubted = [line for run in Memory.of(self.conversation).runs if run.trouble for line in run.lines]
        in_doubt = self._just_checked is None and blanks.candidates(blank, doubted)
        return "" if blank.recall and blank.take == "all" and not in_doubt else None

    def attempt(self, call: Call) -> Acts:
        check = (
            Action("run", call.verify + CHECK_MARK) if call.verify and self.conversation.has_tools else None
        )
        if check and call.rests_on_belief:
            yield check
            self._just_checked = result.output.splitlines() if (result := self.last_result()) else None
        yield from super().attempt(call)
        self._just_checked = None
        if check and not call.rests_on_belief:
            yield check

    def act(self, action: Action) -> Acts:
        if (redirected := self._redirect(action)) is None:
            return
        yield redirected
        result = self.last_result()
        missing = [touch.path for touch in touches(result) if touch.missing] if result else []
        for path in missing:
            yield Action("list", path=posixpath.dirname(path) or ".")
            listing = Memory.of(Conversation(self.conversation.entries[-1:])).files
            self._moved[path] = next(iter(get_close_matches(path, listing, n=1, cutoff=0.5)), None)
        if missing and (again := self._redirect(redirected)) not in (None, redirected):
            yield again or redirected

    def _redirect(self, action: Action) -> Action | None:
        """The action on the file that took a dead path's place, or None if no file did."""
        for dead, alive in self._moved.items():
            if action.op != "write" and (
                dead == posixpath.normpath(action.path) or dead in action.command.split()
            ):
                if alive is None:
                    return None
                action = replace(
                    action, path=action.path and alive, command=action.command.replace(dead, alive)
                )
        return action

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
