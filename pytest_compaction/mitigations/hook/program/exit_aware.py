"""Tells the summariser, and afterwards the agent, which commands did not run to a good end."""

from __future__ import annotations

from . import log
from .call import HookCall
from .words import bullets, quote

# The most important come last, because a long list loses its start.
_ENDS = {
    "background": "went to the background, and this log did not see it end",
    "failed": "failed",
    "killed": "was killed",
}
_FOR_SUMMARISER = (
    "Say in the summary how each of these commands ended. Do not report what they printed as done or saved, "
    "unless a later check of the disk confirmed it."
)
_FOR_AGENT = "Whatever the summary says, look at what these commands left on disk before you build on them."


def unconfirmed(call: HookCall) -> list[str]:
    runs = log.commands(call)
    return [
        f"{quote(run['command'])} {words}{f' (exit {status})' if (status := run['exit']) else ''}, "
        "so its output is unconfirmed."
        for end, words in _ENDS.items()
        for run in runs
        if run["end"] == end
    ]


def act(call: HookCall) -> str | None:
    if not (call.event == "PreCompact" or call.inherits) or not (found := bullets(unconfirmed(call), 2000)):
        return None
    call.say("From a log kept as the commands ran:", *found, _FOR_AGENT if call.inherits else _FOR_SUMMARISER)
    return " ".join(line[2:] for line in found)
