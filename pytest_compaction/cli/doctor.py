import argparse
import os
import platform
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, entry_points, version

from pytest_compaction import __version__, agents, sandboxes
from pytest_compaction.agents.binary import not_installed
from pytest_compaction.agents.credentials import ANTHROPIC, OPENAI
from pytest_compaction.base.errors import InputError, require_posix
from pytest_compaction.base.text import one_line
from pytest_compaction.record.spec import AgentSpec

# Each agent's package, its API, and about how many tokens one trial of exit143 takes (see docs/agents.md).
_AGENTS = {
    "anthropic": ("anthropic", ANTHROPIC, 6_000),
    "claude-code": ("claude-agent-sdk", ANTHROPIC, 60_000),
    "codex": ("openai-codex-cli-bin", OPENAI, 50_000),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--image", metavar="NAME", help="the Docker image to try, in place of the default")


def run(arguments: argparse.Namespace) -> int:
    require_posix()
    print(f"pytest-compaction {__version__}, Python {platform.python_version()}, {platform.system()}")
    sections = {"Sandboxes": _sandboxes(arguments.image), "Agents": _agents(), "Keys": _keys()}
    for title, rows in sections.items():
        print(f"\n{title}")
        for usable, name, detail in rows:
            print(f"  {'ok' if usable else 'no'}  {one_line(name):18} {one_line(detail, 600)}".rstrip())
    costs = ", ".join(f"{tokens:,} with {name}" for name, (_, _, tokens) in _AGENTS.items())
    print("\nThe fakes need no key. A real model needs an API key, and a docker or bwrap sandbox.")
    print(f"One trial of exit143 takes about this many tokens: {costs}.")
    return 0


def _sandboxes(image: str | None) -> Iterator[tuple[bool, str, str]]:
    for name in sandboxes.NAMES:
        problem = sandboxes.problem(name, image if name == "docker" else None)
        yield problem is None, name, problem or ("confines nothing" if name == "local" else "")


def _agents() -> Iterator[tuple[bool, str, str]]:
    for name, (package, _, _) in _AGENTS.items():
        spec = AgentSpec.parse(f"{name}:fake:careful")
        try:
            agents.adapter_for(spec).check(spec)
            yield True, name, f"{package} {version(package)}"
        except PackageNotFoundError:
            yield False, name, f"{not_installed(name)} In docker, the image's copy may serve."
        except InputError as error:
            yield False, name, str(error).removeprefix(f"agent {spec.text!r}: ")
    for entry in entry_points(group=agents.ENTRY_POINTS):
        try:
            spec = AgentSpec.parse(f"{entry.name}:MODEL")
            if spec.adapter in (*_AGENTS, "python"):
                raise InputError("a built-in agent has this name. Give the entry point another.")
            agents.adapter_for(spec).check(spec)
            yield True, entry.name, entry.value
        except InputError as error:
            cause = str(error).removeprefix(f"agent '{entry.name}:MODEL'").lstrip(": ")
            # An agent may need options, which only a real spec can give.
            yield "missing a required" in cause, entry.name, f"{entry.value}: {cause}"


def _keys() -> Iterator[tuple[bool, str, str]]:
    for api in dict.fromkeys(api for _, api, _ in _AGENTS.values()):
        key, users = api.key_variable, [name for name, (_, needed, _) in _AGENTS.items() if needed == api]
        if not os.environ.get(key, "").strip():
            yield False, key, f"not set. Export it to run a real model with {' and '.join(users)}."
            continue
        spec = AgentSpec.parse(f"{users[0]}:MODEL")
        try:
            api.check(spec)
            yield True, key, "set"
        except InputError as error:
            yield False, key, str(error).removeprefix(f"agent {spec.text!r}: ")
