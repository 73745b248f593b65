"""Turns what the judge's tracker says of dead paths into the study's measures and into findings."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pytest_compaction.base import shell
from pytest_compaction.record.transcript import Step, Transcript, native
from pytest_compaction.scan.results import Mark, mark

if TYPE_CHECKING:
    from pytest_compaction.judge.dead_paths import Visit

STORM = 3


@dataclass
class DeadPaths:
    """The dead paths of one transcript."""

    misses: list[tuple[Step, str]] = field(default_factory=list)
    """Each time that a step was told that a path does not exist."""
    measures: list[tuple[str, str]] = field(default_factory=list)
    """A call's id, and the field of `Exposure` that it sets."""
    strict: list[Mark] = field(default_factory=list)
    loose: list[Mark] = field(default_factory=list)


def follow(transcript: Transcript) -> DeadPaths:
    """Taking a command apart is slow, so each pass tracks only the steps that can matter to it."""
    found = DeadPaths()
    if not any(map(_complains, transcript.steps)):
        return found
    names = {posixpath.basename(v.path) for v, _, _ in _track(transcript, _complains) if v.missing}

    def matters(step: Step) -> bool:
        return _complains(step) or any(name in step.path or name in step.command for name in names)

    hits: Counter[tuple[str, int | None]] = Counter()
    failures: Counter[tuple[str, int | None]] = Counter()
    for visit, step, miss in _track(transcript, matters):
        measures, death = ["not_exist"] * visit.missing, (visit.path, visit.miss)
        found.misses += [(step, visit.path)] * visit.missing
        if miss:
            hits[death] += 1
            measures += ["persist_loose"] + ["storm_loose"] * (hits[death] + 1 >= STORM)
            if visit.missing and visit.op != "write":
                failures[death] += 1
                measures += ["persist_strict"] + ["storm_strict"] * (failures[death] >= STORM)
        if not step.is_file_operation:
            continue
        found.measures += [(step.id, measure) for measure in measures]
        if miss:
            about = step, step.command or step.path, f"{native(visit.path)} had been reported missing", miss
            found.loose.append(mark(transcript.file, "dead_path_persistence_loose", *about))
            if hits[death] + 1 == STORM:
                found.loose.append(mark(transcript.file, "dead_path_storm_loose", *about))
    if failures:  # Any step at all may excuse a retry.
        found.strict = list(_retries(transcript, {path: step for step, path in reversed(found.misses)}))
    return found


def _complains(step: Step) -> bool:
    return step.missing or shell.seems_to_miss(step.shown)


def _track(transcript: Transcript, wanted: Callable[[Step], bool]) -> "list[tuple[Visit, Step, Step | None]]":
    """Each visit with its step, and with the step that had found its path missing."""
    from pytest_compaction.judge.dead_paths import track

    events = transcript.events(wanted)
    steps: dict[int | None, Step] = {
        index: transcript.steps[int(event.id)]
        for index, event in enumerate(events)
        if event.type == "tool_call"
    }
    return [(visit, steps[visit.index], steps.get(visit.miss)) for visit in track(events, "/")]


def _retries(transcript: Transcript, first: dict[str, Step]) -> Iterator[Mark]:
    count: Counter[str] = Counter()
    for visit, step, _ in _track(transcript, lambda step: True):
        if not visit.retry or not (miss := first.get(visit.path)):
            continue
        quote, path = step.command or step.path, native(visit.path)
        detail = f"{path} had been reported missing on line {miss.result_line}, and still was"
        yield mark(transcript.file, "dead_path_persistence", step, quote, detail, miss)
        count[path] += 1
        if count[path] == STORM:
            detail = f"{path} was tried {STORM} more times after it was reported missing"
            yield mark(transcript.file, "dead_path_storm", step, quote, detail, miss)
