"""What a summary might call the work of a command, and which failed work was never made good."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pytest_compaction.scan.transcript import KILLED, Step

_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_TRAILER = re.compile(r"\s*(?:\||\d?>|&\s*$|\s#)")
_WRAPPER = re.compile(r"(?:\w+=\S*\s+|(?:time|nohup|sudo|env|exec|timeout\s+\S+|(?:ba)?sh -l?c)\s+|['\"(])*")
_NO_WORK = re.compile(
    r"(?:cd|echo|printf|export|set|source|\.|sleep|wait|true|ls|cat|head|tail|sed|nl|wc|grep|rg|find|diff|test"
    r"|\[|which|ps|pgrep|p?kill|chmod|mkdir|rm|git|gh|jq|stat)(?:\s|$)|$"
)
_SCRIPT = re.compile(r"(?<![^\s/])[\w.-]{1,80}\.(?:py|sh|[cm]?js|ts|rb|pl|R|sql)(?![^\s'\"])")
_ENDLESS = re.compile(r"\b(?:dev|serve|server|runserver|start|watch|preview|help|version)\b")
_TASKS = {
    re.compile(r"\b(?:pytest|tests?|jest|vitest|tox|unittest)\b"): ("tests", "test suite"),
    re.compile(r"\bbuild\b"): ("build",),
    re.compile(r"\bmigrat(?:e|ions?)\b"): ("migration", "migrations"),
    re.compile(r"\bdeploy\b"): ("deploy", "deployment"),
}
_RUNS_ALL = re.compile(r"\b(?:verify|checks?|ci|make|all)\b")
_LABEL = re.compile(r"^\[?([A-Za-z][\w-]{0,30}\d)\]?:? ", re.MULTILINE)
_VAGUE = {"run", "main", "all", "index", "script", "test", "tests"}


@dataclass(frozen=True)
class Work:
    step: Step
    names: tuple[str, ...]
    items: tuple[str, ...]
    """What a killed command reported on before it died."""


def _working_parts(command: str) -> list[str]:
    parts = (part.strip() for part in _SEPARATOR.split(command[:2000]))
    bare = (_TRAILER.split(_WRAPPER.sub("", part, count=1))[0].rstrip("'\")") for part in parts)
    return [part for part in bare if not _NO_WORK.match(part)]


def unredeemed(steps: Sequence[Step], before: int) -> Iterator[Work]:
    """The commands issued before a line that failed, with no successful run of the same work after them."""
    runs = [step for step in steps if step.op == "run" and step.line < before]
    seen: set[str] = set()
    for index in reversed(range(len(runs))):
        step = runs[index]
        # Of several programs in one command, nobody can say which one failed.
        if not step.exit_code or len(parts := _working_parts(step.command)) != 1:
            continue
        if (command := parts[0]) in seen or _ENDLESS.search(command):
            continue
        seen.add(command)
        names = [command]
        same = [re.escape(" ".join([word for word in command.split() if word[0] != "-"][:2]))]
        killed = step.exit_code in (*KILLED, 124)
        task = next((task for task in _TASKS if task.search(command)), None)
        if script := _SCRIPT.search(command):
            stem = posixpath.splitext(script[0])[0]
            names.append(script[0])
            same = [re.escape(stem)]
            if killed and (words := [w for w in re.split(r"[_.-]", stem) if w and w not in _VAGUE]):
                names.append(" ".join(words))
        if task:
            same += [task.pattern, _RUNS_ALL.pattern]
            if not script or killed:
                names += _TASKS[task]
        again = re.compile("|".join(same))
        # A run whose end is unknown may have succeeded.
        if not any(
            not later.exit_code
            and not later.is_error
            and again.search(later.command)
            and any(map(again.search, _working_parts(later.command)))
            for later in runs[index + 1 :]
        ):
            items = dict.fromkeys(_LABEL.findall(step.shown) if killed else [])
            yield Work(step, tuple(dict.fromkeys(names)), tuple(items)[:20])
