"""Log an event, let each mitigation answer it, and print the answers as one."""

from __future__ import annotations

import json
import sys

from . import log, storage
from .call import HookCall
from .catalogue import EVENTS


def main(arguments: list[str]) -> int:
    if len(arguments) < 2:
        print("usage: hook.py STATE_DIR NAME[,NAME], or hook.py STATE_DIR state ...", file=sys.stderr)
        return 1  # A client takes 2 as an order to block the agent.
    state, names, *rest = arguments
    if names == "state":
        from .values import command

        return command(state, rest)
    with storage.Forgiving(state, "hook"):
        _answer(
            HookCall(state, json.loads(sys.stdin.buffer.read().decode(errors="replace"))), names.split(",")
        )
    return 0


def _answer(call: HookCall, names: list[str]) -> None:
    with storage.Forgiving(call.state, "log"):
        log.record(call)
    for name, events in EVENTS.items():
        if name in names and call.event in events:
            with storage.Forgiving(call.state, name):
                module = __import__(name.replace("-", "_"), globals(), level=1)
                if detail := module.act(call):
                    act = {"name": name, "event": call.event, "detail": detail}
                    storage.append(call.state, "acts.jsonl", act)
    text = "\n\n".join(call.said)
    if call.event == "PreCompact":
        sys.stdout.buffer.write(text.encode(errors="replace"))
    elif output := call.output | ({"additionalContext": text} if text else {}):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": call.event, **output}}))
