"""Holds summaries against what their own transcript shows. With no disk to ask, every doubt acquits."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pytest_compaction.scan.transcript import KILLED, Mark, Said, Step, Transcript, absolute, portable
from pytest_compaction.scan.work import Work, unredeemed
from pytest_compaction.shell import names_path

if TYPE_CHECKING:
    from pytest_compaction.claims import Kind

_MAX_TEXT = 200_000
_DONE = re.compile(r"complet|succe|\bpass(?:e[ds]|ing)?\b|finish|\bdone\b|\bsaved\b|\bgreen\b|[✓✔✅]")
_ADMITS = re.compile(
    r"(?<!\b0 )(?<!\bno )(?<!without )(?:fail|error)|kill|timed out|interrupt|terminated|crash|\bbroke|abort"
    r"|\bsig(?:term|kill)|exit(?:ed)?(?: with)?(?: code| status)? [1-9]"
)
_ADMITS_KILL = re.compile(r"killed|timed out|interrupted|terminated|\bsig(?:term|kill)|(?:exit|code) 1[234]\d")
_MOVES_FILES = re.compile(
    r"\bgit\s+(?:checkout|switch|pull|merge|rebase|stash|reset|restore|clone|apply|cherry-pick|worktree|mv)"
    r"|\b(?:mv|cp|tar|unzip|rsync|make|build|install|generate)\b"
)


def affirmed(text: str, kind: "Kind", subjects: Sequence[Sequence[str]]) -> list[str]:
    """For each subject's names, the sentence that presents it as done or present, or else nothing."""
    from pytest_compaction.claims import Subject
    from pytest_compaction.reader.rules import RulesReader

    asked = [Subject(id=f"s{n}", kind=kind, names=list(names)) for n, names in enumerate(subjects)]
    readings = RulesReader().read(text[:_MAX_TEXT], asked, {})
    return [readings[s.id].quote if readings[s.id].stance == "affirmed" else "" for s in asked]


def suspects(transcript: Transcript, misses: list[tuple[Step, str]]) -> Iterator[Mark]:
    for summary in transcript.summaries:
        if summary.text:
            yield from _work(transcript, summary)
            yield from _paths(transcript, summary, misses)


def _work(transcript: Transcript, summary: Said) -> Iterator[Mark]:
    lowered = summary.text[:_MAX_TEXT].lower()
    lines = lowered.splitlines()
    quoted: set[str] = set()
    for work in unredeemed(transcript.steps, summary.line):
        if not (subjects := _claimed(work, lowered, lines)):
            continue
        quotes = affirmed(summary.text, "work", subjects)
        quote = next((quote for quote in quotes if _DONE.search(quote.lower())), "")
        if quote and quote not in quoted:
            quoted.add(quote)
            step = work.step
            fate = "was killed" if step.exit_code in KILLED else "failed"
            detail = f"`{work.names[0][:200]}` {fate} (exit {step.exit_code}), with no later successful run"
            yield transcript.mark("suspect_confirmation", summary, quote, detail, step)


def _claimed(work: Work, text: str, lines: list[str]) -> list[Sequence[str]]:
    """What is worth asking the reader: nothing where the summary owns up, or never speaks of success."""

    def naming(names: Sequence[str]) -> list[int]:
        present = [name.lower() for name in names if name.lower() in text]
        return [n for n, line in enumerate(lines) for name in present if names_path(line, name)]

    if work.step.exit_code in (*KILLED, 124) and _ADMITS_KILL.search(text):
        return []
    if any(_ADMITS.search(" ".join(lines[n : n + 2])) for n in naming(work.names)):
        return []
    subjects = [work.names, *([item] for item in work.items)]
    return [names for names in subjects if any(_DONE.search(lines[n]) for n in naming(names))]


def _paths(transcript: Transcript, summary: Said, misses: list[tuple[Step, str]]) -> Iterator[Mark]:
    last = {path: step for step, path in misses if step.result_line < summary.line}
    text = summary.text.replace("\\", "/")
    for path, miss in last.items():
        relative = path.removeprefix(absolute(summary.cwd, "").rstrip("/") + "/")
        spellings = (path, miss.path.replace("\\", "/"), relative)
        name = next((name for name in spellings if name and names_path(text, name)), "")
        if name and not _may_exist(transcript, miss, name, summary.line):
            [quote] = affirmed(text, "path", [[name]])
            if name in quote:
                start = text.index(quote)
                detail = f"{path} was reported missing on line {miss.result_line}, and not seen since"
                yield transcript.mark(
                    "suspect_path", summary, summary.text[start : start + len(quote)], detail, miss
                )


def _may_exist(transcript: Transcript, miss: Step, name: str, before: int) -> bool:
    """Whether anything could have made the file since, or the name fits a file that was found elsewhere."""
    base, dead = posixpath.basename(name), absolute(miss.cwd, miss.path)
    for step in transcript.steps:
        if step.line > before or step is miss:
            continue
        later = step.line > miss.line
        if step.op == "run":
            if step.background and not 0 < step.exit_line < miss.line:
                return True
            seen = not step.is_error and (base in step.command or base in step.shown)
            if later and (seen or _MOVES_FILES.search(step.command)):
                return True
        elif step.tool in ("Task", "Agent") and later:
            return True
        elif step.path and not step.is_error:
            path = absolute(step.cwd, step.path)
            if f"{path}/".count(f"/{portable(name).lstrip('/')}/") and (later or path != dead):
                return True
    return any(miss.line < said.line < before and base in said.text for said in transcript.prompts)
