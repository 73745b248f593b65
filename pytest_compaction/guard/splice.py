"""Add to and remove from valid JSON text, leaving every other character as it was."""

import json
import re
from dataclasses import dataclass

Place = tuple[str | int, ...]
"""The keys and indices that lead to a value."""

_SPACE = re.compile(r"[\s,:\ufeff]*")
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class _Member:
    start: int
    value: int
    end: int


def _skip(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def _members(text: str, opening: int) -> dict[str | int, _Member]:
    members: dict[str | int, _Member] = {}
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        key, value = len(members), at
        if text[opening] == "{":
            key, end = _decode(text, at)
            value = _skip(text, end)
        end = _decode(text, value)[1]
        members[key] = _Member(at, value, end)
        at = _skip(text, end)
    return members


def _find(text: str, place: Place) -> int:
    at = _skip(text, 0)
    for key in place:
        at = _members(text, at)[key].value
    return at


def append(text: str, place: Place, value: object, key: str | None = None) -> str:
    """Make `value` the last member of the list or object at `place`, in the text's own layout."""
    newline = found[0] if (found := re.search(r"\r\n|\n|\r", text)) else "\n"
    unit = found[1] if (found := re.search(r'[\r\n]([ \t]+)"', text)) else "  "
    opening = _find(text, place)
    members = list(_members(text, opening).values())
    label = "" if key is None else f"{json.dumps(key)}: "
    if members and not re.search(r"[\r\n]", text[opening : members[0].start]):
        return f"{text[: members[-1].end]}, {label}{json.dumps(value)}{text[members[-1].end :]}"
    margin = newline + unit * (len(place) + 1)
    item = margin + label + json.dumps(value, indent=unit).replace("\n", margin)
    if members:
        return f"{text[: members[-1].end]},{item}{text[members[-1].end :]}"
    return text[: opening + 1] + item + newline + unit * len(place) + text[_skip(text, opening + 1) :]


def remove(text: str, place: Place) -> str:
    opening = _find(text, place[:-1])
    by_key = _members(text, opening)
    members, gone = list(by_key.values()), by_key[place[-1]]
    if index := members.index(gone):
        return text[: members[index - 1].end] + text[gone.end :]
    if len(members) > 1:
        return text[: gone.start] + text[members[1].start :]
    return text[: opening + 1] + text[_skip(text, gone.end) :]
