"""Reads the user's choices from the command line, or else from the configuration file."""

import os
from pathlib import Path
from typing import Any

import pytest

from pytest_compaction.errors import InputError
from pytest_compaction.plugin import OPTIONS
from pytest_compaction.scenario import library


def choices(config: pytest.Config) -> dict[str, Any]:
    chosen = {
        name: config.getoption(f"scenario_{name}") or _ini(config, f"scenario_{name}") for name in OPTIONS
    }
    if chosen["out"] and not config.getoption("scenario_out"):
        chosen["out"] = _beside_ini(config, chosen["out"])
    return chosen


def selectors(config: pytest.Config) -> list[str]:
    chosen: list[str] = []
    for selector in config.getoption("compaction_scenarios"):
        chosen += _default_selectors(config) if selector is None else [selector]
    # A shell turns `--scenario *.yaml` into one value and further arguments.
    return chosen + [
        argument
        for argument in config.getoption("file_or_dir") or []
        if Path(argument).suffix.lower() in (".yaml", ".yml") or os.path.isfile(f"{argument}/scenario.yaml")
    ]


def _default_selectors(config: pytest.Config) -> list[str]:
    if not (listed := _ini(config, "scenarios")):
        raise InputError(
            "--scenario needs a value, such as exit143. `pytest-compaction list` shows them all."
        )
    return [
        selector if library.is_built_in(selector) else _beside_ini(config, selector) for selector in listed
    ]


def _beside_ini(config: pytest.Config, path: str) -> str:
    """A path in a configuration file means the same from every folder."""
    return os.path.join(config.inipath.parent if config.inipath else "", os.path.expanduser(path))


def _ini(config: pytest.Config, name: str) -> Any:
    try:
        return config.getini(name)
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise InputError(
            f"{config.inipath or '-o'}: the setting {name} has the wrong type: {error}"
        ) from None
