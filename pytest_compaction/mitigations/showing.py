"""How pytest shows the arms that cannot run, and those of a faulty fake that may go either way."""

from collections.abc import Generator
from typing import Any

import pytest

from pytest_compaction.plan import Plan
from pytest_compaction.reports.words import inert, one_line


class Showing:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        arms = (arm for arm in plan.arms if arm.role == "demonstration")
        self._free = {(arm.first.agent, arm.first.mitigations) for arm in arms}

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._hook, self._is_worker = session.config.hook, hasattr(session.config, "workerinput")

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """They are skipped while collecting, so they are no trials: no rate, gate or resume counts them."""
        for pair in [] if self._is_worker else self._plan.unsupported:
            where = (pair.scenario, 1, one_line(f"unsupported: {pair.arm}: {pair.reason}"))
            id = inert(f"{pair.scenario}::{pair.arm}")
            self._hook.pytest_collectreport(report=pytest.CollectReport(id, "skipped", where, []))
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        trial, outcome = getattr(item, "trial", None), getattr(report, "compaction", {}).get("outcome")
        if trial and outcome == "fail" and (trial.agent, trial.mitigations) in self._free:
            report.longrepr, report.wasxfail = None, "reproduced with a faulty fake, despite the mitigation"
        return report

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        scenarios: dict[tuple[str, str], list[str]] = {}
        for pair in self._plan.unsupported:
            scenarios.setdefault((pair.arm, pair.reason), []).append(pair.scenario)
        if scenarios:
            terminalreporter.section("unsupported, so not run", "-")
        for (arm, reason), names in scenarios.items():
            where = ", ".join(names) if len(names) <= 3 else f"{len(names)} scenarios"
            terminalreporter.line(inert(f"{where}, {arm}: {reason}"))


def show(config: pytest.Config) -> None:
    from pytest_compaction.plugin.collection import Collection

    for plugin in config.pluginmanager.get_plugins():
        if isinstance(plugin, Collection) and plugin.plan.settings.mitigation:
            config.pluginmanager.register(Showing(plugin.plan))
