"""How pytest shows the arms that cannot run."""

from collections.abc import Generator

import pytest

from pytest_compaction.base.text import inert, one_line
from pytest_compaction.reports.unsupported import in_lines
from pytest_compaction.runner.plan import Plan


class UnsupportedArms:
    """The pytest hooks that name them before the first trial."""

    def __init__(self, config: pytest.Config, plan: Plan) -> None:
        self._config, self._plan = config, plan

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """A mitigation's are skipped here, so they are no trials: no rate, gate or resume counts them."""
        self._say("unsupported, so not run", in_lines(self._plan.unmet + self._plan.unsupported))
        self._say("may turn out to be unsupported", in_lines(self._plan.doubtful))
        for pair in self._plan.unsupported:
            where = (pair.scenario, 1, one_line(f"unsupported: {pair.arm}: {pair.reason}"))
            id = inert(f"{pair.scenario}::{pair.arm}")
            self._config.hook.pytest_collectreport(report=pytest.CollectReport(id, "skipped", where, []))
        return (yield)

    def _say(self, title: str, lines: list[str]) -> None:
        """Not in the header, which -q hides."""
        if lines and (terminal := self._config.pluginmanager.getplugin("terminalreporter")):
            terminal.write_sep("-", title)
            for line in [*lines, ""]:
                terminal.write_line(line)
