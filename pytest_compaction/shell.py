"""What a tool call does to files, whether through a file tool or a shell command."""

import posixpath
import re
import shlex
from dataclasses import dataclass
from typing import Literal

_READERS = {"cat", "head", "tail", "sed", "nl", "less", "more", "bat", "wc", "awk", "grep", "rg"}
_LISTERS = {"ls", "find", "tree", "fd", "dir"}
_WRITERS = {"touch", "tee", "cp", "mv", "ln"}
_MISSING = re.compile(r"no such file or directory|does not exist", re.IGNORECASE)
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1(.*)\n(?s:.*?)(?:\n\s*\2\s*(?=\n)|\Z)")
_MAX_COMMAND = 20_000


@dataclass(frozen=True)
class Touch:
    op: Literal["read", "edit", "write", "list", "wait", "detach"]
    """`wait` is a pause, and `detach` the start of a background job. Neither has a path."""
    path: str = ""
    """Relative to the folder in which the command started."""
    missing: bool = False


def _simple_commands(command: str) -> list[list[str]]:
    """The words of each command in a line. A last word `&` marks one that runs in the background."""
    text = _HERE_DOCUMENT.sub(r"\3", command[:_MAX_COMMAND]).replace("\\\n", " ")
    lexer = shlex.shlex(text, posix=True, punctuation_chars="();|&<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip("();|&\n"):
                commands[-1] += ["&"] if word.strip("()\n") == "&" else []
                commands.append([])
            elif commands[-1] or word not in ("do", "then", "else", "while", "until", "if", "!", "{"):
                commands[-1].append(word)
    except ValueError:  # An open quote: the shell refused it too.
        return []
    return [words for words in commands if words]


def touches(command: str, output: str) -> list[Touch]:
    """A cautious reading: a path is `missing` only where a line of the output says so of that very path."""
    complaints = [line for line in output.splitlines() if _MISSING.search(line)][:100]
    found: list[Touch] = []
    folder = ""

    def place(name: str) -> str:
        return posixpath.normpath(posixpath.join(folder, name))

    for program, *words in _simple_commands(command):
        program = posixpath.basename(program)
        if words[-1:] == ["&"] or program in ("nohup", "setsid"):
            found.append(Touch("detach"))
        targets = [words[i + 1] for i, word in enumerate(words[:-1]) if word in (">", ">>")]
        found += [Touch("write", place(target)) for target in targets if target != "/dev/null"]
        names = [word for word in words if word and word[0] not in "-<>&#" and word not in targets]
        if program == "cd" and names:
            folder = place(names[0])
        elif program in ("sleep", "wait"):
            found.append(Touch("wait"))
        elif (
            program in _LISTERS
            or "--files" in words
            or (program == "git" and {"ls-files", "status"} & {*words})
        ):
            found.append(Touch("list", place(names[0] if names and program != "git" else ".")))
        elif program in _WRITERS and names:
            found.append(Touch("write", place(names[-1])))
        elif program in _READERS:
            edits = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in words)
            for name in names:
                missing = any(f"{program}:" in line and names_path(line, name) for line in complaints)
                if missing or re.fullmatch(r"[\w./-]*\w\.[A-Za-z]\w*", name[-300:]):
                    found.append(Touch("edit" if edits else "read", place(name), missing))
    return found


def names_path(text: str, path: str) -> bool:
    """Whether the text holds the path as a whole word."""
    return path in text and re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", text) is not None
