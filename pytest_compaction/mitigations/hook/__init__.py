"""The hook program, which holds eight mitigations, and the settings that make a client call it.

The program is in `program/`. It is copied to where it runs, so it keeps to the standard library and
Python 3.9: `python3 -I -S DIR/hook.py STATE_DIR NAME[,NAME]`.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pytest_compaction.mitigations.hook.program.catalogue import EVENTS, TOOLS

__all__ = ["EVENTS", "files", "settings"]

_TIMEOUT = 10


def files() -> dict[str, str]:
    """The program's files by name. They go into one folder, and `hook.py` is the entry."""
    sources = sorted(Path(__file__).with_name("program").glob("*.py"))
    return {source.name: source.read_text(encoding="utf-8") for source in sources}


def settings(names: Iterable[str], command: str) -> dict[str, Any]:
    """The "hooks" object that runs `command`, a whole shell line, at each event that `names` need."""
    return {
        event: [
            {
                **({"matcher": "|".join(TOOLS[event])} if event in TOOLS else {}),
                "hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT}],
            }
        ]
        for event in sorted({event for name in names for event in EVENTS[name]})
    }
