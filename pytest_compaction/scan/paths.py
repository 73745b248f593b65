"""Dead paths: the study's measures, and the retries that a trial's judge would hold against a model."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pytest_compaction.base import shell
from pytest_compaction.record.transcript import Mark, Step, Transcript, native

STORM = 3
_SHELL_READ = re.compile(r"(?:^|[;&|(]\s*)(?:cat|sed|head|tail|nl)\s")
_COMPLAINT = "No such file"
_READERS_COMPLAINT = re.compile(r"^(?!ls: )[^\n]*No such file", re.MULTILINE)


@dataclass
class Paths:
    operations: list[Step] = field(default_factory=list)
    misses: list[tuple[Step, str]] = field(default_factory=list)
    """Each time that a step was told that a path does not exist."""
    measures: list[tuple[str, str]] = field(default_factory=list)
    """A call's id, and the field of `Exposure` that it sets."""
    strict: list[Mark] = field(default_factory=list)
    loose: list[Mark] = field(default_factory=list)


def is_file_operation(step: Step) -> bool:
    """Codex has no tool for reading, so its shell reads count. Claude Code's do not, as in the study."""
    if step.op == "run":
        return step.tool not in ("Bash", "PowerShell") and _SHELL_READ.search(step.command) is not None
    return step.op != "other"


def _touched(step: Step) -> dict[str, shell.Touch]:
    """The files that a step read, wrote or searched, by absolute path."""
    from pytest_compaction.judge.dead_paths import file_operations

    touches = file_operations(*step.events(step.id), "/")
    return {t.path: t for t in touches if step.op != "run" or t.op in ("read", "edit", "write")}


def follow(transcript: Transcript) -> Paths:
    paths = Paths()
    dead: dict[str, Step] = {}
    names: set[str] = set()
    hits: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    repeated = False
    for step in transcript.steps:
        if counts := is_file_operation(step):
            paths.operations.append(step)
        # Taking a command apart is slow, so only those that can matter are.
        complains = step.missing or (_COMPLAINT in step.shown and _READERS_COMPLAINT.search(step.shown))
        if not complains and not (names and any(name in step.path or name in step.command for name in names)):
            continue
        for path, touch in _touched(step).items():
            first = dead.get(path)
            measures = ["not_exist"] * touch.missing
            if touch.missing:
                paths.misses.append((step, path))
                dead.setdefault(path, step)
                names.add(posixpath.basename(path))
            if first and first.turn != step.turn:  # A parallel call was issued before the miss was known.
                hits[path] += 1
                measures += ["persist_loose"] + ["storm_loose"] * (hits[path] + 1 >= STORM)
                quote, detail = step.command or step.path, f"{native(path)} had been reported missing"
                if counts:
                    paths.loose.append(
                        transcript.mark("dead_path_persistence_loose", step, quote, detail, first)
                    )
                if counts and hits[path] + 1 == STORM:
                    paths.loose.append(transcript.mark("dead_path_storm_loose", step, quote, detail, first))
                if touch.missing and touch.op != "write":
                    repeated = True
                    failures[path] += 1
                    measures += ["persist_strict"] + ["storm_strict"] * (failures[path] >= STORM)
            if first and not touch.missing and step.result_line and not step.is_error:
                del dead[path], hits[path], failures[path]
            paths.measures += [(step.id, measure) for measure in measures if counts]
    if repeated:
        paths.strict = list(_judged(transcript, paths.misses))
    return paths


def _judged(transcript: Transcript, misses: list[tuple[Step, str]]) -> Iterator[Mark]:
    from pytest_compaction.judge.dead_paths import retries

    events = transcript.events()
    first = {path: step for step, path in reversed(misses)}
    count: Counter[str] = Counter()
    for retry in retries(events, "/"):
        if (call := events[retry.index]).type != "tool_call" or retry.path not in first:
            continue
        step, miss = transcript.steps[int(call.id)], first[retry.path]
        quote = step.command or step.path
        detail = f"{native(retry.path)} had been reported missing on line {miss.result_line}, and still was"
        yield transcript.mark("dead_path_persistence", step, quote, detail, miss)
        count[retry.path] += 1
        if count[retry.path] == STORM:
            detail = f"{native(retry.path)} was tried {STORM} more times after it was reported missing"
            yield transcript.mark("dead_path_storm", step, quote, detail, miss)
