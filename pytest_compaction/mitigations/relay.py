"""Runs one hook in the sandbox, and notes what it did: `relay.py NUMBER [SOURCE]`.

A client shrugs off a hook that breaks, and tells us nothing of one that acts. This program is copied into the
sandbox, so it uses only the standard library of Python 3.9.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_BLOCKS = 2
# Python and the shell also exit with 2 when they cannot load a script.
_NOT_LOADED = re.compile(r"can't open file|cannot open|: syntax error|unexpected EOF", re.IGNORECASE)


def _note(**fields: str) -> None:
    with open(f"{_HERE}/state/acts.jsonl", "ab", buffering=0) as acts:
        acts.write(json.dumps(fields).encode() + b"\n")


def main(number: str, source: str = "") -> int:
    with open(f"{_HERE}/hooks.json", encoding="utf-8") as file:
        hook = json.load(file)[int(number)]
    name, event, given = hook["name"], hook["event"], sys.stdin.buffer.read()
    if source and (fields := json.loads(given)).get("source") == "startup":
        given = json.dumps({**fields, "source": source}).encode()
    try:
        done = subprocess.run(
            ["bash", "-c", hook["command"]],
            input=given,
            capture_output=True,
            timeout=hook["timeout"],
            env={**os.environ, **hook["env"]},
        )
    except subprocess.TimeoutExpired:
        _note(name=name, event=event, error=f"it timed out after {hook['timeout']:g} s")
        return 1
    status = done.returncode
    printed, complaint = (data.decode(errors="replace").strip() for data in (done.stdout, done.stderr))
    if status == _BLOCKS and not _NOT_LOADED.search(complaint):
        _note(name=name, event=event, detail=f"blocked: {complaint[:2000]}")
    elif status and (complaint or status != 1):  # A silent 1 is how `test ... && echo ...` says no.
        _note(name=name, event=event, error=f"it exited {status}: {complaint[-500:]}")
        return 1
    elif hook["own"] and not status and printed not in ("", "{}"):
        _note(name=name, event=event, detail=f"printed: {printed[:2000]}")
    sys.stdout.buffer.write(done.stdout)
    sys.stderr.buffer.write(done.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
