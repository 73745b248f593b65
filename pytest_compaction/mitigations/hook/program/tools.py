"""What a tool call does with paths. Where a shell line is not plainly a read, it is left alone."""

from __future__ import annotations

import os
import re

from .call import Call

WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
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


def is_listing(call: Call) -> bool:
    return call.tool in ("Glob", "LS") or bool(re.search(_LISTING, call.command[:_MAX_LINE]))


def file_of(call: Call) -> str:
    """The absolute path that a file tool was given."""
    path = call.input.get("file_path") or call.input.get("notebook_path")
    return os.path.normpath(os.path.join(call.cwd, path)) if path and isinstance(path, str) else ""


def needed(call: Call) -> list[str]:
    """The absolute paths that must exist for the call to work."""
    if call.command:
        return _read_by(call.command, call.cwd)
    edits = call.input.get("edits") or [call.input]
    creates = call.tool == "Write" or edits[0].get("old_string") == ""
    return [path] if (path := file_of(call)) and not creates else []


def _read_by(line: str, folder: str) -> list[str]:
    if len(line) > _MAX_LINE or line.split()[0] not in (*_READERS, "cd") or "||" in line:
        return []
    line = line.replace(" 2>&1", "")
    if re.sub(_WORD, "", line).strip(" \t"):  # An expansion, a redirection or a second line.
        return []
    paths, words = [], list[str]()
    for word in [*re.findall(_WORD, line), ";"]:
        if word not in ("&&", ";", "|"):
            words.append(re.sub(r"""(['"])(.*?)\1""", r"\2", word) if "'" in word or '"' in word else word)
        elif len(words) == 2 and words[0] == "cd" and os.path.isabs(words[1]):
            folder, words = words[1], []
        elif words and words[0] in _READERS:
            paths += [os.path.normpath(os.path.join(folder, name)) for name in _operands(words)]
            words = []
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
