"""Backstage programs: bash scripts that ask the harness what to do.

A caller claims a numbered slot by creating the slot's file with its name, id and arguments. It rings a
FIFO that all callers share, and waits on the slot's own FIFO until the file holds the answer. The bulk
goes through the file because a long write to a shared FIFO is not atomic. Slots are used again, so the
usual call runs bash builtins only.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from .command import find_bash
from .folder import Folder
from .frames import Message, to_bytes, to_text
from .loop import Loop

_SCRIPT = r"""#!{bash}
_dir={folder} _slot=0
set -C
until printf '%s\0' {name} $$ "$@" 2>/dev/null >"$_dir/$_slot"; do
  [ $((++_slot)) -lt 10000 ] || {{ echo {name}": service unavailable" >&2; exit 69; }}
done
set +C
[ -p "$_dir/$_slot.wait" ] || command -p mkfifo "$_dir/$_slot.wait" || exit 69
{{ echo "call $_slot" >>"$_dir/bell" && read -r _code; }} 0<>"$_dir/$_slot.wait" || exit 69
IFS= read -r -d '' _code <"$_dir/$_slot" || :
echo "free $_slot" >>"$_dir/bell"
eval "$_code"
"""


def _quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


class Stubs:
    """A trial's backstage programs, and their calls that await an answer."""

    def __init__(self, loop: Loop, folder: Folder, announce: Callable[[Message], None]) -> None:
        self._loop = loop
        self._folder = folder
        self._announce = announce
        self._unread = b""
        os.mkfifo(folder.private + "/bell")
        os.mkfifo(folder.private + "/0.wait")
        # Open for writing too, or every caller's leaving would read as the end of the file.
        self._bell = os.open(folder.private + "/bell", os.O_RDWR | os.O_NONBLOCK)
        loop.watch(self._bell, self._ring)

    def install(self, name: str) -> None:
        if name in ("", ".", "..") or "/" in name:
            raise ValueError(f"{name!r} cannot be the name of a program")
        script = _SCRIPT.format(bash=find_bash(), folder=_quote(self._folder.private), name=_quote(name))
        with open(f"{self._folder.stubs}/{name}", "wb") as file:
            file.write(to_bytes(script))
            os.fchmod(file.fileno(), 0o755)

    def _ring(self) -> None:
        with suppress(BlockingIOError):
            self._unread += os.read(self._bell, 65536)
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            with suppress(OSError, ValueError):  # Anything in the sandbox can ring; only stubs make sense.
                verb, number = line.split()
                slot = int(number)
                path = f"{self._folder.private}/{slot}"
                if verb == b"free":
                    os.unlink(path)
                    continue
                with open(path, "rb") as file:
                    program, pid, *args = to_text(file.read()).split("\0")[:-1]
                self._announce({"slot": slot, "program": program, "pid": int(pid), "args": args})

    def answer(self, slot: int, code: bytes) -> None:
        path = f"{self._folder.private}/{slot}"
        try:
            waiting = os.open(path + ".wait", os.O_WRONLY | os.O_NONBLOCK)
        except OSError:  # The caller was killed.
            with suppress(OSError):
                os.unlink(path)
            return
        try:
            # Emptying the file first would make ext4 flush it. The stub reads up to the null byte.
            with open(path, "r+b") as file:
                file.write(code.replace(b"\0", b"") + b"\n\0")
            with suppress(BrokenPipeError):
                os.write(waiting, b"\n")
        finally:
            os.close(waiting)

    def close(self) -> None:
        self._loop.close(self._bell)
