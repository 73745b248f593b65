"""Before a compaction, writes down where the work stands. Afterwards, gives that back first."""

from __future__ import annotations

import os

from . import exit_aware, log, relist, storage
from .call import HookCall
from .words import bullets, quote

_ROOM = 550
"""For each of the five lists."""


def act(call: HookCall) -> str | None:
    name = f"{call.session}/manifest.md"
    if call.event == "PreCompact":
        storage.write(call.state, name, _compose(call))
        return "wrote the manifest"
    if call.inherits and (text := storage.read(call.state, name) or _compose(call)):
        call.say("Read this first. It comes from a log of the work, not from the summary.", text)
        return "loaded the manifest"
    return None


def _compose(call: HookCall) -> str:
    runs = log.commands(call)
    written = dict.fromkeys(entry["path"] for entry in log.read(call, "files") if entry["wrote"])
    files = [
        f"{quote(call.relative(path))} was written, and is on disk ({os.path.getsize(path)} bytes)."
        for path in written
        if os.path.isfile(path)
    ]
    clean = [f"{quote(run['command'])} ended with exit 0." for run in runs if run["end"] == "ok"]
    position = [f"The latest request: {quote(entry['text'])}" for entry in log.read(call, "prompts")[-1:]]
    position += [f"The latest command: {quote(run['command'])}" for run in runs[-1:]]
    sections = {
        "Confirmed:": bullets(files, _ROOM) + bullets(clean, _ROOM),
        "Tried without success:": bullets(exit_aware.unconfirmed(call), _ROOM)
        + bullets(relist.dead(call), _ROOM),
        "Current position:": bullets(position, _ROOM),
    }
    return "\n".join(line for title, lines in sections.items() if lines for line in (title, *lines))
