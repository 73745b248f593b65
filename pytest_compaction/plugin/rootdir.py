"""Undoes pytest's wrong guess at the project.

pytest looks for its configuration before it knows a plugin's options, so it takes the DIR of
`--scenario-out DIR` for a folder of tests, and searches from there. `--scenario-out=DIR` misleads nobody.
"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

import pytest

_TAKE_PATHS = ("--scenario", "--scenario-out", "--scenario-baseline")


def start_again(config: pytest.Config) -> int | None:
    """If a path may have misled pytest, run it afresh with that path joined to its option."""
    given = config.invocation_params
    arguments, added = [str(word) for word in given.args], os.environ.get("PYTEST_ADDOPTS", "")
    joined, joined_added = _joined(arguments, given.dir), _joined(shlex.split(added), given.dir)
    if (joined, joined_added) == (arguments, shlex.split(added)):
        return None
    if capture := config.pluginmanager.getplugin("capturemanager"):
        capture.stop_global_capturing()
    with pytest.MonkeyPatch.context() as patch:
        if added:
            patch.setenv("PYTEST_ADDOPTS", shlex.join(joined_added))
        return pytest.main(joined, list(given.plugins or ()))


def _joined(words: Sequence[str], folder: Path) -> list[str]:
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in _TAKE_PATHS and _elsewhere(word, folder):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _elsewhere(word: str, folder: Path) -> bool:
    """Whether it exists does not matter: it may by the time that a worker starts."""
    return not Path(os.path.abspath(folder / word)).is_relative_to(folder)
