"""A profile: all that is particular to one ACP program, as data. docs/acp.md describes the format."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pytest_compaction.agents.watched.tools import PLACEHOLDERS, ResultForm, ToolForm, ToolMap
from pytest_compaction.base.errors import suggest
from pytest_compaction.base.files import read_text
from pytest_compaction.gateway.neutral import Json
from pytest_compaction.record.events import Trigger
from pytest_compaction.scenario.document import Document, Place
from pytest_compaction.scenario.fields import (
    Duration,
    Files,
    Lower,
    Name,
    Pattern,
    Section,
    Text,
    WorkspacePath,
    as_list,
    mistake,
)
from pytest_compaction.scenario.source import MAX_FILE, validated

GIVEN = ("base_url", "api_key", "model", "home", "workspace")
"""The placeholders that every profile may use."""
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_NEEDED = {"run": ["$command"], "write": ["$text"], "edit": ["$old", "$text"]}

_Listed = BeforeValidator(as_list)
_Triggers = Annotated[list[Annotated[Trigger, Lower]], _Listed]


class ProfileTool(Section):
    name: Text
    arguments: dict[str, Any]
    fakes_use: bool = True

    def check(self) -> None:
        for value in self.arguments.values():
            if isinstance(value, str) and value.startswith("$") and value not in PLACEHOLDERS:
                raise mistake(f"unknown placeholder {value!r}. {suggest(value, PLACEHOLDERS)}", "arguments")

    def form(self, offered: Mapping[str, Json]) -> ToolForm:
        """A profile holds only text. The tool's schema says which constants are numbers or switches."""
        properties = offered.get(self.name, {}).get("properties") or {}
        arguments = dict(self.arguments)
        for key in arguments.keys() & properties.keys():
            if not re.search(r'"(string|enum)"', json.dumps(properties[key])):
                with suppress(ValueError, TypeError):
                    arguments[key] = json.loads(arguments[key])
        return ToolForm(name=self.name, arguments=arguments, fakes_use=self.fakes_use)


class ProfileResults(Section):
    """What differs from the defaults of `ResultForm`."""

    output: Annotated[list[Text], _Listed] | None = None
    status: Pattern | None = None
    framing: Annotated[list[Pattern], _Listed] | None = None
    numbering: Pattern | None = None
    failed: Pattern | None = None
    missing: Pattern | None = None
    timed_out: Pattern | None = None

    def check(self) -> None:
        if self.status is not None and re.compile(self.status).groups != 1:
            raise mistake(r"the pattern needs one group, for the number, as in `exit code (\d+)`", "status")


class ProfileTools(Section):
    run: ProfileTool
    read: ProfileTool | None = None
    write: ProfileTool | None = None
    edit: ProfileTool | None = None
    list: ProfileTool | None = None
    results: ProfileResults = ProfileResults()

    def check(self) -> None:
        for op, tool in self._tools():
            given = [*tool.arguments.values()]
            path = [] if op == "run" or "$absolute" in given else ["$path"]
            for needed in [*path, *_NEEDED.get(op, [])]:
                if needed not in given:
                    raise mistake(f"none of its arguments is {needed}", op)

    def map(self, offered: Mapping[str, Json]) -> ToolMap:
        results = ResultForm(**self.results.model_dump(exclude_none=True))
        return ToolMap(**{op: tool.form(offered) for op, tool in self._tools()}, results=results)

    def _tools(self) -> Iterator[tuple[str, ProfileTool]]:
        return ((op, tool) for op, tool in self if isinstance(tool, ProfileTool))


class ShortTail(Section):
    """How the kept tail is shortened. `tail=default` leaves all of it out."""

    says: Text
    values: dict[str, str] = {}
    pads: int = Field(0, ge=0, le=100)
    pads_per_message: float = Field(0, ge=0, le=2)


class ProfileCompaction(Section):
    command: Text | None = None
    between_turns: _Triggers = Field(min_length=1)
    mid_turn: _Triggers = []
    changed: str = ""
    kept_head: int = Field(0, ge=0, le=100)
    pads_before_failure: int = Field(0, ge=0, le=100)
    short_tail: ShortTail | None = None

    def check(self) -> None:
        if "command" in self.between_turns and not self.command:
            raise mistake("add the prompt that compacts, such as `command: /compact`", "between_turns")
        if "command" in self.mid_turn:
            raise mistake("ACP takes no prompt within a turn. Use usage or overflow.", "mid_turn")


class Profile(Section):
    """How to start one program, what its tools are called, and how to make it compact."""

    format: Literal["1"]
    program: Name
    install: str = ""
    package: Name | None = None
    arguments: list[str] = []
    environment: dict[str, str] = {}
    files: Files = {}
    authenticate: Text | None = None
    rules_file: WorkspacePath | None = None
    rules_need_git: bool = False
    helpers: Annotated[list[Name], _Listed] = []
    patience: Duration = 120
    tools: ProfileTools
    compaction: ProfileCompaction

    def check(self) -> None:
        for name in self.environment:
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                raise mistake(f"{name!r} cannot be the name of a variable", "environment")
            if name in ("HOME", "PATH"):
                raise mistake(f"the sandbox sets {name}. Remove it.", "environment")

    def templates(self) -> Iterator[tuple[Place, str]]:
        yield from ((("arguments", index), text) for index, text in enumerate(self.arguments))
        yield from ((("environment", name), text) for name, text in self.environment.items())
        yield from ((("files", path), text) for path, text in self.files.items())


def load(path: Path) -> Profile:
    document = Document(read_text(path, MAX_FILE), str(path), "profile")
    profile = validated(Profile, document, document.data)
    tail = profile.compaction.short_tail
    known, used = [*GIVEN, *(tail.values if tail else ())], set()
    for place, text in profile.templates():
        if "\0" in text:
            raise document.error(place, "a program cannot be given a NUL character. Remove it.")
        for found in _PLACEHOLDER.finditer(text):
            if found[1] not in known:
                cause = f"unknown placeholder {found[0]}. {suggest(found[1], known)}"
                raise document.error((*place, found.start()), cause)
            used.add(found[1])
    for name in ("base_url", "api_key"):
        if name not in used:
            raise document.error(
                (), f"the program cannot reach the gateway. Put {{{{{name}}}}} in its environment or files."
            )
    for name in known[len(GIVEN) :]:
        if name not in used or name in GIVEN:
            cause = "this name is taken. Choose another." if name in GIVEN else f"nothing uses {{{{{name}}}}}"
            raise document.error(("compaction", "short_tail", "values", name), cause)
    return profile


def filler(values: Mapping[str, str]) -> Callable[[str], str]:
    return lambda text: _PLACEHOLDER.sub(lambda found: values[found[1]], text)
