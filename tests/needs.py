"""For tests that need more than Python. On a user's machine they skip; in CI nothing may."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from pytest_compaction import sandboxes

_PACKAGES = {
    "langchain": "langchain_openai",
    "pydantic-ai": "pydantic_ai_harness",
    "strands": "strands",
    "claude-code": "claude_agent_sdk",
    "codex": "codex_cli_bin",
}


def unmet(reason):
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def need_sandbox(name):
    if problem := sandboxes.problem(name):
        unmet(problem)


def need_agent(name):
    if not find_spec(_PACKAGES[name]):
        unmet(f"{name} is not installed. Run `pip install 'pytest-compaction[{name}]'`.")


def need_program(name):
    """The path of a program that speaks ACP. `.ci/programs` installs them."""
    folder = Path(__file__).parent.parent / ".venv-programs/bin"
    found = shutil.which(name, path=folder) or shutil.which(name)
    return found or unmet(f"{name} is not installed. Run .ci/programs.")


def need_browser():
    """The path of Chromium or Chrome."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    return found or unmet("Chromium is not installed.")
