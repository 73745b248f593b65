"""Refuses a second operation on a missing path until the agent has listed its folder."""

from __future__ import annotations

import os

from . import log, tools
from .call import HookCall
from .words import bullets, quote


def dead(call: HookCall) -> list[str]:
    return [f"{quote(call.relative(path))} does not exist." for path in log.dead_paths(call)]


def act(call: HookCall) -> str | None:
    if call.event == "PreToolUse":
        return _refuse(call)
    if call.inherits and (found := bullets(dead(call), 1000)):
        call.say(
            "These paths were tried earlier, and were checked again just now:",
            *found,
            "Whatever the summary says, list the folder to find the right name.",
        )
        return " ".join(line[2:] for line in found)
    return None


def _refuse(call: HookCall) -> str | None:
    absent = [path for path in tools.needed(call) if not os.path.exists(path)]
    if not absent or tools.is_listing(call):
        return None
    listed: list[str] = []
    for entry in reversed(log.read(call, "paths")):
        if entry["agent"] != call.agent:
            continue
        listed += entry.get("folders", ())
        if (path := entry.get("missing", "")) in absent:
            folder = os.path.dirname(path)
            while not os.path.isdir(folder) and folder != os.path.dirname(folder):
                folder = os.path.dirname(folder)
            real = os.path.realpath(folder)
            if real in listed or f"{real}/".startswith(tuple(top for top in listed if top.endswith("/"))):
                continue
            name = quote(call.relative(path))
            call.output["permissionDecision"] = "deny"
            call.output["permissionDecisionReason"] = (
                f"{name} does not exist. You have already tried it. List the folder "
                f"{quote(call.relative(folder))} to see what is there before you try again. "
                "Creating the file is allowed."
            )
            return f"refused {call.tool} on {name}"
    return None
