"""Sets up a pytest session that runs scenarios."""

from pathlib import Path

import pytest

from pytest_compaction.errors import InputError
from pytest_compaction.plan import Plan, Settings, make_plan
from pytest_compaction.plugin.choices import choices, selectors
from pytest_compaction.plugin.collection import Collection, Refusal
from pytest_compaction.plugin.controller import Controller
from pytest_compaction.plugin.stopping import Stopping
from pytest_compaction.results import Results


def start(config: pytest.Config) -> None:
    register = config.pluginmanager.register
    register(Stopping())
    if hasattr(config, "workerinput"):
        sent = config.workerinput["compaction"]
        register(Collection(Plan.model_validate_json(sent["plan"]), Results(Path(sent["out"]))))
        return
    try:
        plan = make_plan(Settings.of(scenario=selectors(config), **choices(config)))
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
