"""Tells the agent of the state command, and of what it holds."""

import os
import shlex

from . import values
from .call import HookCall
from .words import bullets, quote


def act(call: HookCall) -> str:
    entry = os.path.abspath(os.path.join(os.path.dirname(__file__), "hook.py"))
    command = shlex.join(["python3", "-I", "-S", entry, call.state, "state"])
    stored = [f"{quote(key)} is {quote(value)}." for key, value in values.load(call.state).items()]
    call.say(
        "Keep values that must outlive your context, such as a run id, on disk. "
        f"Run `{command} set-if-absent KEY VALUE` and use the value that it prints: "
        "if the key is already set, it keeps and prints the earlier value. "
        "The same command also takes `get KEY`, `set KEY VALUE` and `list`.",
        *(["Stored so far:", *bullets(stored, 800)] if stored else []),
    )
    return f"offered the state command, with {len(stored)} stored values"
