"""Files in the state folder, which many processes use at once."""

from __future__ import annotations

import json
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_READ = 8 * 2**20


def prepare(state: str, name: str) -> str:
    """The path of a file, with its folders made. Commands can hold secrets: git and others get none."""
    path = os.path.join(state, name)
    if not os.path.exists(ignore := os.path.join(state, ".gitignore")):
        os.makedirs(state, 0o700, exist_ok=True)
        with open(ignore, "w") as file:
            file.write("*\n")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return path


def append(state: str, name: str, entry: dict[str, Any]) -> None:
    """One write in append mode, so that parallel calls never mix their lines."""
    with open(prepare(state, name), "ab+", buffering=0) as file:
        size = file.tell()
        torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * torn + json.dumps(entry).encode() + b"\n")


def entries(state: str, name: str) -> list[dict[str, Any]]:
    """The latest lines of a log, without any that a crash tore."""
    try:
        with open(os.path.join(state, name), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _MAX_READ))
            lines = file.read().decode(errors="replace").splitlines()
    except FileNotFoundError:
        return []
    return [entry for entry in _decode(lines) if isinstance(entry, dict)]


def _decode(lines: list[str]) -> list[object]:
    """Many lines at once, which is several times faster than one by one."""
    try:
        return list(json.loads(f"[{','.join(lines)}]"))
    except ValueError:
        half = len(lines) // 2
        return _decode(lines[:half]) + _decode(lines[half:]) if half else []


def read(state: str, name: str) -> str:
    try:
        with open(os.path.join(state, name), encoding="utf-8", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def write(state: str, name: str, text: str) -> str:
    return replace(prepare(state, name), text)


def replace(path: str, text: str) -> str:
    """Replace a file in one step, and return its path."""
    with open(draft := f"{path}.{os.getpid()}.tmp", "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
    os.replace(draft, path)
    return path


class Forgiving:
    """Keeps an error from the agent, and leaves it where `guard status` looks."""

    def __init__(self, state: str, part: str) -> None:
        self._state, self._part = state, part

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error:
            try:
                write(self._state, "last-error.txt", f"{time.ctime()}: {self._part}: {error!r:.300}\n")
            except OSError:
                return True
        return True
