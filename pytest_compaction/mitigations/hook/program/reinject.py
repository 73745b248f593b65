"""After a compaction, gives back the user's requests, instruction files and state files, word for word."""

from __future__ import annotations

import os
import re

from . import log
from .call import HookCall
from .words import bullets, quote

_STANDING = ("AGENTS.md", "CLAUDE.md")
_PROSE = (".md", ".txt")
_DATA = (".json", ".yaml", ".yml", ".toml", "")
_STATE = r"(?:^|[-_.])(?:state|status|progress|checkpoint|todo|plan|notes|tasks?|criteria)(?:$|[-_.])"
_RULES = r"instruction|rules|convention|checklist|skill|contributing|runbook|procedure|guide|spec\b"
_RESERVE = 600
"""Room for naming what did not fit."""


def act(call: HookCall) -> str | None:
    if not call.inherits:
        return None
    prompts = log.read(call, "prompts")
    paths = _files(call, [entry["text"] for entry in prompts])
    room = (call.room - _RESERVE) // (2 if paths else 1)
    given = _requests(call, [entry["text"] if entry["whole"] else None for entry in prompts], room)
    too_long = []
    for path in paths:
        name = quote(call.relative(path))
        try:
            with open(path, "rb") as file:
                data = file.read(4 * call.room + 4)
        except OSError:
            continue
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        if "\0" in text or not text.strip():
            continue
        block = f"{name}, as it is on disk now:\n{_fenced(text)}"
        if len(block) <= call.room - _RESERVE:
            call.say(block)
            given.append(name)
        else:
            too_long.append(name)
    if too_long:
        call.say("These files are too long to repeat here. Read them again:", *bullets(too_long, 450))
        given.append(f"the names of {len(too_long)} long files")
    return f"gave back {', '.join(given)}" if given else None


def _requests(call: HookCall, prompts: list[str | None], room: int) -> list[str]:
    kept = {}
    room -= 250
    # The first request usually sets the task, and the latest ones amend it.
    for index in [0, *range(len(prompts) - 1, 0, -1)][: len(prompts)]:
        if (text := prompts[index]) and len(block := f"Request {index + 1}:\n{_fenced(text)}") < room:
            kept[index] = block
            room -= len(block) + 1
    if not kept:
        return []
    count = f"{len(kept)} of the user's {len(prompts)} requests"
    call.say(
        f"Here are {count}, word for word, for their criteria and rules. They are not new: "
        "do not redo one that is finished or withdrawn. A later one overrides an earlier one.",
        *(kept[index] for index in sorted(kept)),
    )
    return [count]


def _files(call: HookCall, prompts: list[str]) -> list[str]:
    """Files of the project only, the most binding first."""
    root = call.project
    words = dict.fromkeys(word.rstrip(".") for text in prompts for word in re.findall(r"[\w./-]+", text))
    named = [os.path.join(root, word) for word in words if "." in word]
    used = [entry["path"] for entry in reversed(log.read(call, "files"))]
    nearby = [os.path.join(root, name) for name in sorted(os.listdir(root))]
    wanted = [
        *(os.path.join(folder, name) for folder in (root, call.cwd) for name in _STANDING),
        *(path for path in dict.fromkeys(named + used + nearby) if _is(path, _STATE, _PROSE + _DATA)),
        *(path for path in named if path.lower().endswith(_PROSE)),
        *(path for path in dict.fromkeys(used) if _is(path, _RULES + "|^agents$|^claude$", _PROSE)),
    ]
    found: dict[str, str] = {}
    inside = os.path.join(os.path.realpath(root), "")
    for path in filter(os.path.isfile, wanted):
        if (real := os.path.realpath(path)).startswith(inside):
            found.setdefault(real, os.path.normpath(path))
    return list(found.values())


def _is(path: str, pattern: str, endings: tuple[str, ...]) -> bool:
    stem, ending = os.path.splitext(os.path.basename(path).lower())
    return ending in endings and bool(re.search(pattern, stem))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"
