"""The state command: values that outlive a context, shared by every session of the project."""

from __future__ import annotations

import fcntl
import json
import sys

from . import storage

_FILE = "values.json"
_WORDS = {"get": 1, "set": 2, "set-if-absent": 2, "list": 0}
_MAX_LENGTH = 4000


def load(state: str) -> dict[str, str]:
    text = storage.read(state, _FILE)
    try:
        return dict(json.loads(text)["values"]) if text else {}
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{state}/{_FILE} is damaged. Mend it or delete it.") from None


def command(state: str, words: list[str]) -> int:
    try:
        if not words or _WORDS.get(words[0]) != len(words) - 1:
            raise ValueError("use get KEY, set KEY VALUE, set-if-absent KEY VALUE or list")
        if max(map(len, words)) > _MAX_LENGTH:
            raise ValueError(f"a key or a value may have at most {_MAX_LENGTH} characters")
        lines = _carry_out(state, *words)
    except (ValueError, OSError) as error:
        print(f"state: {error}", file=sys.stderr)
        return 1
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
    return 0


def _carry_out(state: str, verb: str, key: str = "", value: str = "") -> list[str]:
    with open(storage.prepare(state, "values.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        values = load(state)
        if verb == "list":
            return [f"{key}={value}" for key, value in values.items()]
        if verb == "get" and key not in values:
            raise ValueError(f"{key!r} is not set")
        changes = verb == "set" or key not in values
        if changes:
            values[key] = value
            storage.write(state, _FILE, json.dumps({"format": 1, "values": values}))
        detail = f"{verb}: {'stored' if changes else 'gave back'} {key!r:.100}"
        storage.append(state, "acts.jsonl", {"name": "state-on-disk", "event": "command", "detail": detail})
        return [values[key]]
