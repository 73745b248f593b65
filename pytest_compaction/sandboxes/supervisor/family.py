"""Tells the trial's processes from all others."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from .folder import SYSTEM_PATH
from .frames import to_text

_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36


class ProcessRow(NamedTuple):
    pid: int
    parent: int
    session: int
    started: str
    """Tells a process from a later one with the same id."""
    live: bool
    command: str = ""


def adopt_orphans() -> bool:
    """Become the parent of every descendant that loses its own. Returns whether the system can."""
    return _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def become_private() -> bool:
    """Close this process's memory and descriptors to others of the same user."""
    return _prctl(_PR_SET_DUMPABLE, 0)


def _prctl(option: int, value: int) -> bool:
    if sys.platform != "linux":
        return False
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))) == 0)
    except (ImportError, OSError, AttributeError):
        return False


def send_signal(pid: int, number: int) -> bool:
    """Returns whether it was sent. A negative id names a process group."""
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


class Family:
    """The descendants of a session's leader, and whatever shares a session with one of them.

    A process can only inherit a session or found one, so no stranger is in any of these. A process group
    lies within one session, so groups are covered too. Where the leader cannot adopt orphans, a process
    that leaves both its parent and its session is known only if an earlier look saw it.
    """

    def __init__(self, leader: int, *, use_ps: bool = False) -> None:
        self._leader = leader
        self._use_ps = use_ps or sys.platform != "linux"
        self._seen: set[tuple[int, str]] = set()

    def members(self) -> list[ProcessRow]:
        table = list(_from_ps() if self._use_ps else _from_proc())
        relatives: dict[int, list[ProcessRow]] = {}
        for entry in table:
            relatives.setdefault(entry.parent, []).append(entry)
            relatives.setdefault(entry.session, []).append(entry)
        queue = relatives.pop(self._leader, [])
        queue += [entry for entry in table if (entry.pid, entry.started) in self._seen]
        found: dict[int, ProcessRow] = {}
        for entry in queue:
            if entry.pid != self._leader and entry.pid not in found:
                found[entry.pid] = entry
                queue += relatives.pop(entry.pid, [])
                # A session founded outside the sandbox's own numbering of processes shows as 0.
                if entry.session:
                    queue += relatives.pop(entry.session, [])
        self._seen = {(entry.pid, entry.started) for entry in found.values()}
        return sorted(entry for entry in found.values() if entry.live)

    def argv(self, entry: ProcessRow) -> list[str]:
        if self._use_ps:
            return entry.command.split()  # ps does not say where an argument ends.
        raw = _read(f"/proc/{entry.pid}/cmdline")
        return to_text(raw.removesuffix(b"\0")).split("\0") if raw else []


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:  # The process has just ended.
        return b""


def _from_proc() -> Iterator[ProcessRow]:
    for name in os.listdir("/proc"):
        if name.isdigit() and (status := _read(f"/proc/{name}/stat")):
            fields = status.rpartition(b")")[2].decode().split()
            # A process whose first thread has ended looks like a zombie while its other threads work on.
            live = fields[0] not in "ZX" or int(fields[17]) > 1
            yield ProcessRow(int(name), int(fields[1]), int(fields[3]), fields[19], live)


def _from_ps() -> Iterator[ProcessRow]:
    import subprocess

    columns = [word for name in ("pid", "ppid", "stat", "lstart", "command") for word in ("-o", name + "=")]
    listing = subprocess.run(
        ["ps", "-A", "-ww", *columns],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        env={"PATH": SYSTEM_PATH, "LC_CTYPE": "UTF-8" if sys.platform == "darwin" else "C.UTF-8"},
    )
    for line in listing.stdout.splitlines():
        fields = to_text(line).split(None, 8)
        try:
            pid, parent = int(fields[0]), int(fields[1])
            session = os.getsid(pid)  # macOS's ps has no column for it.
        except (OSError, ValueError, IndexError):  # It has ended, as ps itself has.
            continue
        live = not fields[2].startswith("Z")
        yield ProcessRow(pid, parent, session, " ".join(fields[3:8]), live, "".join(fields[8:]))
