"""Sets up a pytest session that runs scenarios."""

from pathlib import Path
from typing import Any

import pytest

from pytest_compaction.errors import InputError
from pytest_compaction.plan import Plan, Settings, make_plan
from pytest_compaction.plugin.collection import Collection, Refusal
from pytest_compaction.plugin.controller import Controller
from pytest_compaction.results import Results


def start(config: pytest.Config, choices: dict[str, Any]) -> None:
    register = config.pluginmanager.register
    if hasattr(config, "workerinput"):
        sent = config.workerinput["compaction"]
        register(Collection(Plan.model_validate_json(sent["plan"]), Results(Path(sent["out"]))))
        return
    try:
        plan = make_plan(Settings.of(scenario=_selectors(config), **choices))
        if config.getoption("collectonly"):
            register(Collection(plan, Results(Path())))
            return
        results = Results.create(plan.settings.out, config.invocation_params.dir)
    except InputError as error:
        config.option.dist = "no"  # Say it once, and start no workers.
        register(Refusal(str(error)))
        return
    register(Collection(plan, results))
    register(Controller(plan, results))


def _selectors(config: pytest.Config) -> list[str]:
    selectors: list[str] = []
    for selector in config.getoption("compaction_scenarios"):
        if selector is None and not config.getini("scenarios"):
            raise InputError(
                "--scenario needs a value, such as exit143. `pytest-compaction list` shows them all."
            )
        selectors += config.getini("scenarios") if selector is None else [selector]
    # A shell turns `--scenario *.yaml` into one value and further arguments.
    arguments = [Path(argument) for argument in config.getoption("file_or_dir") or []]
    more = [
        path
        for path in arguments
        if path.suffix.lower() in (".yaml", ".yml") or (path / "scenario.yaml").is_file()
    ]
    return selectors + [str(path) for path in more]
