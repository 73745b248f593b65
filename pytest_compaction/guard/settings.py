"""Guard's entries in the text of a settings file."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from pytest_compaction.base.errors import InputError
from pytest_compaction.base.files import not_json, read_text
from pytest_compaction.guard import splice
from pytest_compaction.mitigations import hook

FOLDER = ".claude/compaction-guard"
_START = f'python3 -I -S "$CLAUDE_PROJECT_DIR/{FOLDER}/hook.py" "$CLAUDE_PROJECT_DIR/{FOLDER}/state" '
# Python exits with 2 when the program is missing, and to the client 2 means "block the agent".
_END = " 2>/dev/null || true"
_MAX_BYTES = 2**20


def read(path: Path) -> str | None:
    """The exact text, with any byte-order mark. None if there is no file."""
    if not path.exists() and not path.is_symlink():
        return None
    try:
        parse(text := read_text(path, _MAX_BYTES, "utf-8"))
    except InputError as error:
        problem = str(error).removesuffix(".")
    except (json.JSONDecodeError, RecursionError) as error:
        problem = str(not_json(path, error))
    except ValueError as error:
        problem = f"{path}: {error}"
    else:
        return text
    raise InputError(f"{problem}. Nothing was changed.")


def parse(text: str) -> dict[str, Any]:
    if _is_blank(text):
        return {}
    document = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_object, parse_constant=_constant)
    if not isinstance(document, dict):
        raise ValueError("the settings must be a JSON object")
    if not isinstance(events := document.get("hooks", {}), dict):
        raise ValueError('"hooks" must be an object')
    for event in {event for events in hook.EVENTS.values() for event in events} & set(events):
        if not isinstance(events[event], list):
            raise ValueError(f'"hooks.{event}" must be a list')
    return document


def _is_blank(text: str) -> bool:
    return not text.removeprefix("\ufeff").strip(" \t\r\n")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r:.100} occurs twice in one object")
        members[key] = value
    return members


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not valid JSON")


def _ours(text: str) -> Iterator[tuple[splice.Place, str]]:
    for event, groups in parse(text).get("hooks", {}).items():
        for index, group in enumerate(groups if isinstance(groups, list) else []):
            entries = group.get("hooks") if isinstance(group, dict) else None
            for position, entry in enumerate(entries if isinstance(entries, list) else []):
                command = entry.get("command") if isinstance(entry, dict) else None
                if isinstance(command, str) and command.startswith(_START):
                    yield ("hooks", event, index, "hooks", position), command


def names(text: str) -> list[str]:
    """The mitigations that the settings turn on."""
    lists = (command.removeprefix(_START).partition(" ")[0] for _, command in _ours(text))
    return list(dict.fromkeys(name for names in lists for name in names.split(",")))


def holds(text: str, names: Sequence[str]) -> bool:
    """Whether guard's entries are just those for `names`, however they are laid out."""
    found = sorted((str(place[1]), command) for place, command in _ours(text))
    return found == [(event, _command(names)) for event in _wanted(names)]


def _command(names: Sequence[str]) -> str:
    return _START + ",".join(names) + _END


def _wanted(names: Sequence[str]) -> dict[str, Any]:
    return hook.settings(names, _command(names))


def with_guard(text: str, names: Sequence[str]) -> str:
    if _is_blank(text):
        text += "{}\n"
    if "hooks" not in (document := parse(text)):
        return splice.append(text, (), _wanted(names), "hooks")
    for event, groups in _wanted(names).items():
        if event in document["hooks"]:
            text = splice.append(text, ("hooks", event), groups[0])
        else:
            text = splice.append(text, ("hooks",), groups, event)
    return text


def without_guard(text: str, original: str) -> str:
    """A list or object that only guard used goes too, unless it was in the `original` text."""
    before = parse(original)
    while place := next((place for place, _ in _ours(text)), None):
        document = parse(text)
        events = document["hooks"]
        groups = events[place[1]]
        if len(groups[place[2]]["hooks"]) == 1:
            place = place[:3]
            if len(groups) == 1 and place[1] not in before.get("hooks", {}):
                place = place[:1] if len(events) == 1 and "hooks" not in before else place[:2]
        text = splice.remove(text, place)
    return text
