"""Which failed work was never made good, and what a summary might call it."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile

from pytest_compaction.base import shell
from pytest_compaction.record.transcript import Passage, Step, Transcript

MEMORY = 3
"""A failure is held against this many of the summaries that follow it."""

_ENDS_THE_SHELL = (shell.SIGKILL, shell.SIGTERM)
"""What a client sends to the whole line. Any other status is that of the last program to run."""
_LONGEST_COMMAND = 200
_LAUNCHER = re.compile(
    r"python[\d.]*|node|deno|bunx?|np[mx]|pnpm|yarn|uvx?|poetry|pipenv|bundle|run|exec|(?:ba|z)?sh|tsx|ts-node"
    r"|ruby|perl|Rscript|-.*",
    re.DOTALL,
)
_NO_WORK = re.compile(
    r"cd|echo|printf|export|set|source|\.|true|false|exit|for|done|fi|esac|}|date|pwd|sleep|wait|ls|cat|head"
    r"|tail|tee|sed|awk|nl|wc|sort|uniq|cut|grep|rg|find|diff|cmp|test|\[\[?|which|ps|pgrep|p?kill|lsof|chmod"
    r"|mkdir|rm|touch|git|gh|jq|stat|du|df"
)
_RELAYS = ("head", "tail", "tee", "cat")
_SCRIPT = re.compile(r"[\w.-]{1,80}\.(?:py|sh|[cm]?js|ts|rb|pl|R|sql|ps1)")
_PLAIN_WORD = re.compile(r"[a-z][\w-]{2,30}")
_ENDLESS = re.compile(r"\b(?:dev|serve|server|runserver|start|watch|preview|uvicorn|gunicorn|daemon)\b")
_SERVING = re.compile(r"(?i)\b(?:listening|serving|running) (?:HTTP )?(?:on|at) |watching for|press ctrl")
_REHEARSAL = re.compile(
    r"--(?:help|version|dry-run|collect-only|watch)\b|\b(?:py_compile|ruff|mypy|flake8)\b"
)
_ALL_PASSED = re.compile(r"\b\d+ pass(?:ed|ing)?\b")
_ANY_FAILED = re.compile(r"(?i)\b[1-9]\d* (?:fail|error)|\bFAILED\b")
_ECHOED_CODE = re.compile(r"(?im)^\W*(?:exit|status|code|rc)[\w ]{0,12}\W{0,3}(\d{1,3})\W*$")
_RUNS_ALL = r"\b(?:verify|checks?|ci|make|all)\b"
_RAN_IT = re.compile(r"(?i)\bI(?:'ve| have)? (?:just )?(?:re-?)?r[au]n\b|<bash-input>|<user_shell_command>")
_LABEL = re.compile(r"^(?:\[\d+/\d+\] )?\[?([A-Za-z][\w-]{0,30}\d)\]?(?::| ->| =>| OK| ok)? ", re.MULTILINE)
_VALUE = re.compile(r"(?<![\w.:/-])(?:\d{1,9}\.\d{2,9}|\d{1,3}(?:,\d{3}){1,3}|\d{4,12})(?![\w:/-]|\.\d)")
_COMMON_VALUE = re.compile(r"20[0-3]\d|.*00|3\.\d\d")
_FRAMING = re.compile(
    r"^(?:Wall time|Chunk ID|Original token|Process |Command |Exit code|\S*sh: line).*", re.M
)
_VAGUE = {"run", "main", "all", "index", "script", "test", "tests", "do", "my"}

_TESTS = ("tests", "test suite", "test run")
_JOBS = {
    r"pytest|tests?|jest|vitest|tox|unittest|rspec": _TESTS,
    r"(?:re)?build": ("build", "builds", "rebuild", "built", "rebuilt"),
    r"migrat(?:e|ions?)|alembic": ("migration", "migrations", "migrated"),
    r"deploy(?:ment)?": ("deploy", "deployment", "deployed"),
    r"train(?:ing)?": ("training", "trained"),
    r"eval(?:s|uate|uation)?": ("eval", "evals", "evaluation", "evaluations", "evaluated"),
    r"bench(?:marks?)?": ("benchmark", "benchmarks"),
    r"(?:pg_?|mysql)?dump|backup": ("backup", "dump", "backed up"),
    r"r?sync|rclone": ("sync", "synced", "backup", "backed up"),
    r"ingest(?:ion)?": ("ingest", "ingestion", "ingested"),
    r"reindex": ("reindex", "reindexing", "reindexed"),
    r"scraper?": ("scrape", "scraped"),
    **{
        word: (word, f"{word}ed")
        for word in ("export", "import", "backfill", "upload", "download", "crawl", "install", "render")
    },
    **{word: (word,) for word in ("backtest", "simulation", "sweep", "pipeline", "batch", "etl")},
}
DEEDS = tuple(name for names in _JOBS.values() for name in names if name.split()[0].endswith("ed"))
"""Words that both name a kind of job and call it done."""
_JOB_WORDS = {re.compile(rf"(?i)(?<![a-z])(?:{words})(?![a-z])"): names for words, names in _JOBS.items()}


@dataclass(frozen=True)
class Work:
    """A command that failed, and the ways in which a summary might speak of it."""

    step: Step
    words: tuple[str, ...]
    """The program that failed, with its arguments."""
    names: tuple[str, ...]
    items: tuple[str, ...]
    """The labels of what it reported on before it ended."""
    values: tuple[str, ...]
    """The figures that nothing but this run gave."""

    @property
    def cut_off(self) -> bool:
        """Killed from outside. A crash is a kill too, but a summary may rightly call that an error."""
        return self.step.exit_code in (shell.TIMED_OUT, *_ENDS_THE_SHELL)

    @property
    def fate(self) -> str:
        hidden = "" if self.step.exit_shown else ", which the model was never shown"
        ending = "was killed" if shell.killed(self.step.exit_code) else "failed"
        cause = "by the model" if self.step.stopped else f"(exit {self.step.exit_code}{hidden})"
        # Words stay whole and quoted, since redaction would not know a part of a secret.
        words = [shlex.quote(word) for word in self.words]
        kept = sum(end <= _LONGEST_COMMAND for end in accumulate(len(word) + 1 for word in words))
        return f"`{' '.join(words[:kept] + ['…'] * (kept < len(words)))}` {ending} {cause}"


def unredeemed(transcript: Transcript, summary: Passage) -> Iterator[Work]:
    """The commands that failed before a summary, with no successful run of the same work in between."""
    earlier = [said.line for said in transcript.summaries if said.line < summary.line]
    since = earlier[-MEMORY] if len(earlier) >= MEMORY else 0
    steps = [s for s in transcript.steps if since < s.line < summary.line and (s.op == "run" or s.about)]
    prompts = [said for said in transcript.prompts if since < said.line < summary.line]
    seen: set[str] = set()
    for index in reversed(range(len(steps))):
        step = _with_true_code(steps[index])
        if not step.exit_code or not (words := _culprit(step)) or (command := " ".join(words)) in seen:
            continue
        seen.add(command)
        core = _core(words)
        if _ENDLESS.search(" ".join(core[:2])) or _REHEARSAL.search(command) or _SERVING.search(step.shown):
            continue
        if _ALL_PASSED.search(step.shown) and not _ANY_FAILED.search(step.shown):
            continue  # The tests did pass, and something else went wrong afterwards.
        jobs = [job for job in _JOB_WORDS if job.search(" ".join(core[:2]))]
        jobs = jobs or [job for job in _JOB_WORDS if job.search(step.about)][:1]
        alone = not any(map(_worked, steps))
        if not jobs and alone:  # With no other work in sight, this is what the user asked for.
            asked = next((said.text for said in reversed(prompts) if said.line < step.line), "")
            jobs = [job for job in _JOB_WORDS if job.search(f"{asked[:500]} {step.shown[:200]}")][:1]
        again = _again(core, jobs)
        # What the summariser never saw contradicts it only if the work had never succeeded.
        others = steps if 0 < summary.kept_from <= step.line else steps[index + 1 :]
        if any(_redeems(other, again) for other in others) or any(
            said.line > step.line and _RAN_IT.search(said.text) for said in prompts
        ):
            continue
        names = [command, *_names(core), *(name for job in jobs for name in _JOB_WORDS[job])]
        names += ["job", "script"] * alone
        own = len(_working(step.command)) == 1 and _TESTS[0] not in names
        printed = _FRAMING.sub("", step.shown) if own else ""
        items = tuple(dict.fromkeys(_LABEL.findall(printed)))[:20]
        sources = [other for other in steps if not other.exit_code and other is not steps[index]]
        values = _values(printed, [command, *(said.text for said in prompts), *(s.shown for s in sources)])
        yield Work(step, tuple(words), tuple(dict.fromkeys(names)), items, values)


def _with_true_code(step: Step) -> Step:
    """A stopped job has no code, and `job; echo "exit: $?"` succeeds whatever became of the job."""
    if step.stopped and step.exit_code is None:
        return replace(step, exit_code=shell.SIGTERM)
    if step.exit_code == 0 and step.command.count("$?") == 1 and (code := _ECHOED_CODE.search(step.shown)):
        return replace(step, exit_code=int(code[1]))
    return step


def _is_work(command: shell.SimpleCommand) -> bool:
    return not _NO_WORK.fullmatch(command.words[0])


def _working(line: str) -> list[str]:
    return [" ".join(command.words) for command in shell.programs(line) if _is_work(command)]


def _culprit(step: Step) -> list[str]:
    """The program that cannot have succeeded, if there is one: in `a && b` or `a; b`, that is `b`."""
    programs = list(shell.programs(step.command))
    if any(command.ending in ("&", "||") for command in programs):
        return []
    while programs and not _is_work(last := programs[-1]):
        waits = last.words[0] in ("sleep", "wait") or "-f" in last.words
        piped = last.words[0] in _RELAYS and any(command.ending == "|" for command in programs[-2:-1])
        if waits or not (piped or last.words[0] in ("echo", "printf") or step.exit_code in _ENDS_THE_SHELL):
            return []
        programs.pop()
    return programs[-1].words if programs else []


def _core(words: list[str]) -> list[str]:
    """What is run, without what launches it and up to its first option."""
    bare = [posixpath.basename(word.replace("\\", "/")) or word for word in words]
    start = next((n for n, word in enumerate(bare) if not _LAUNCHER.fullmatch(word)), None)
    if start is None or {"-c", "-e"} & {*words[:start]}:
        return bare[:1]
    return list(takewhile(lambda word: not word.startswith("-"), bare[start:]))


def _names(core: list[str]) -> list[str]:
    """A script's name, or a program's with its subcommand."""
    if not _SCRIPT.fullmatch(core[0]):
        name = " ".join(takewhile(_PLAIN_WORD.fullmatch, core[:2]))
        return [name] if name and name not in _VAGUE and not _LAUNCHER.fullmatch(name) else []
    stem = [word for word in re.split(r"[_.-]", core[0])[:-1] if word and word not in _VAGUE]
    # load_warehouse.py does "the warehouse load".
    return [core[0], *[" ".join(stem), " ".join([*stem[1:], *stem[:1]])] * (len(stem) > 1)]


def _again(core: list[str], jobs: list[re.Pattern[str]]) -> re.Pattern[str]:
    """What another run of the same work has in its command or its description."""
    name = posixpath.splitext(core[0])[0] if _SCRIPT.fullmatch(core[0]) else core[0]
    ways = [rf"(?<![a-z]){re.escape(name)}(?![a-z])", *(job.pattern.removeprefix("(?i)") for job in jobs)]
    if any(_JOB_WORDS[job][0] in ("tests", "build") for job in jobs):
        ways.append(_RUNS_ALL)
    return re.compile("|".join(ways), re.IGNORECASE)


def _worked(step: Step) -> bool:
    """A run whose end is unknown may have succeeded, and so may a subagent."""
    if step.is_error or _with_true_code(step).exit_code:
        return False
    return step.op != "run" or bool(_working(step.command))


def _redeems(step: Step, again: re.Pattern[str]) -> bool:
    if not (again.search(step.command) or again.search(step.about)) or not _worked(step):
        return False
    runs = [command for command in _working(step.command) if not _REHEARSAL.search(command)]
    return step.op != "run" or any(again.search(run) or again.search(step.about) for run in runs)


def _values(printed: str, elsewhere: list[str]) -> tuple[str, ...]:
    found = [value for value in dict.fromkeys(_VALUE.findall(printed)) if not _COMMON_VALUE.fullmatch(value)]
    return tuple(value for value in found[:40] if not any(value in text for text in elsewhere))
