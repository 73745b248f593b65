"""The part of a run that happens once, however many workers there are: reports, summary, exit status."""

from typing import Any

import pytest

from pytest_compaction.errors import InputError
from pytest_compaction.plan import Plan
from pytest_compaction.plugin.collection import shortest
from pytest_compaction.reports import tally
from pytest_compaction.reports.words import inert
from pytest_compaction.results import Results


class Controller:
    def __init__(self, plan: Plan, results: Results) -> None:
        self._plan, self._results = plan, results
        self._reproduced: list[str] = []
        self._lines: list[str] = []
        self._problems: list[str] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["compaction"] = {
            "plan": self._plan.model_dump_json(),
            "out": str(self._results.folder),
        }

    def pytest_report_header(self) -> str:
        return f"scenario seed: {self._plan.settings.seed}"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := getattr(report, "compaction", {}).get("reproduced"):
            self._reproduced.append(text)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        try:
            report = self._results.write_reports(self._results.records())
        except (InputError, OSError) as error:
            self._problems = [f"The report could not be written: {error}"]
        else:
            page = shortest(self._results.folder / "report.html")
            self._lines = [*tally.table(report), f"seed {self._plan.settings.seed}, report: {page}"]
            self._problems = tally.hollow_arms(report)
        if self._problems and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if len(self._plan.sources) <= 3 or config.get_verbosity() > 0:
            for text in self._reproduced:
                terminalreporter.section("reproduced", "-")
                terminalreporter.line(text)
        terminalreporter.section("compaction")
        for line in self._lines:
            terminalreporter.line(inert(line))
        for problem in self._problems:
            terminalreporter.line(inert(problem), red=True, bold=True)
