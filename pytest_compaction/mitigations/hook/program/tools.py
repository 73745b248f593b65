"""What a tool call does with paths. Where a shell line is not plainly a read, it is left alone.

This is the hook's own, smaller base/shell.py. tests/guard/test_guard_copies.py holds the two together.
"""

from __future__ import annotations

import os
import re

from .call import HookCall
from .catalogue import GLOB, LIST, WRITE

_LISTING = r"(?:^|[;&|(\n])\s*(?:\S*/)?(?:ls|find|tree|fd|eza|git ls-files|git ls-tree|rg [^;&|\n]*--files)\b"
# For each reader: its options that stand alone, those that take a value, and how many words precede files.
_READERS = {
    "cat": ("AbeEnstTv", "", 0),
    "head": ("qv0123456789", "nc", 0),
    "tail": ("qv0123456789", "nc", 0),
    "wc": ("clmw", "", 0),
    "nl": ("", "b", 0),
    "less": ("N", "", 0),
    "more": ("", "", 0),
    "sed": ("nE", "", 1),
    "grep": ("EFHchilnovwx", "ABCm", 1),
}
_WORD = r"""&&|[;|]|(?:'[^']*'|"[^"$`\\]*"|[^\s;|&<>(){}$`\\*?\[~#'"])+"""
_MAX_LINE = 2000


def is_listing(call: HookCall) -> bool:
    return call.tool in (GLOB, LIST) or bool(re.search(_LISTING, call.command[:_MAX_LINE]))


def listed(call: HookCall) -> list[str]:
    """The folders that a listing shows. A last slash takes in all below, so "/" stands for "cannot tell"."""
    if not call.command:
        folder = os.path.realpath(os.path.join(call.cwd, str(call.input.get("path") or "")))
        if call.tool == LIST:
            return [folder]
        return ["/" if str(call.input.get("pattern")).startswith(("/", "..")) else os.path.join(folder, "")]
    commands = _commands(call.command)
    if not commands or any(words[:1] in (["cd"], ["pushd"]) for words in commands):
        return ["/"]
    folders = []
    for words in commands:
        if re.match(_LISTING, " ".join(words)):
            named = [os.path.join(call.cwd, word) for word in words[1:] if not word.startswith("-")]
            found = [os.path.realpath(path) for path in filter(os.path.isdir, named)]
            if os.path.basename(words[0]) != "ls" or any(re.match(r"-\w*R|--rec", word) for word in words):
                folders += [os.path.join(path, "") for path in found or [os.path.realpath(call.cwd)]]
            else:
                folders += found if named else [os.path.realpath(call.cwd)]
    return folders


def file_of(call: HookCall) -> str:
    """The absolute path that a file tool was given."""
    path = call.input.get("file_path") or call.input.get("notebook_path")
    return os.path.normpath(os.path.join(call.cwd, path)) if path and isinstance(path, str) else ""


def needed(call: HookCall) -> list[str]:
    """The absolute paths that must exist for the call to work."""
    if call.command:
        return _read_by(call.command, call.cwd)
    edits = call.input.get("edits") or [call.input]
    creates = call.tool == WRITE or edits[0].get("old_string") == ""
    return [path] if (path := file_of(call)) and not creates else []


def _commands(line: str) -> list[list[str]]:
    """The words of each command in a line. Empty if it has an expansion, a redirection or a second line."""
    line = line.replace(" 2>&1", "").replace(" 2>/dev/null", "")
    if len(line) > _MAX_LINE or "||" in line or re.sub(_WORD, "", line).strip(" \t"):
        return []
    commands: list[list[str]] = [[]]
    for word in re.findall(_WORD, line):
        if word in ("&&", ";", "|"):
            commands.append([])
        else:
            quoted = "'" in word or '"' in word
            commands[-1].append(re.sub(r"""(['"])(.*?)\1""", r"\2", word) if quoted else word)
    return commands


def _read_by(line: str, folder: str) -> list[str]:
    if line.split()[0] not in (*_READERS, "cd") or "2>/dev/null" in line:  # It expects a miss.
        return []
    paths = []
    for words in _commands(line):
        if len(words) == 2 and words[0] == "cd" and os.path.isabs(words[1]):
            folder = words[1]
        elif words and words[0] in _READERS:
            paths += [os.path.normpath(os.path.join(folder, name)) for name in _operands(words)]
        else:  # Any other command might create what the rest of the line reads.
            break
    return paths


def _operands(words: list[str]) -> list[str]:
    alone, valued, skipped = _READERS[words[0]]
    operands = []
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            operands.append(word)
        elif len(word) > 1 and word[1] in valued:
            if len(word) == 2:
                next(rest, "")
        elif word[1:].strip(alone):
            return []
    return operands[skipped:]
