"""Makes each trial a pytest item, and collects nothing else."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_compaction.plan import Plan, Role
from pytest_compaction.reader import make_reader
from pytest_compaction.record import Record, Trial
from pytest_compaction.reports.terminal import describe
from pytest_compaction.reports.words import inert, one_line, trial_arm
from pytest_compaction.results import Results
from pytest_compaction.runner import run_trial


class Collection:
    def __init__(self, plan: Plan, results: Results) -> None:
        self.plan, self.results = plan, results
        self.reader = make_reader(plan.settings.reader)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.Session):
            return None
        scenarios: list[pytest.Item | pytest.Collector] = [
            ScenarioCollector.from_parent(collector, name=name, nodeid=inert(name), run=self)
            for name in self.plan.sources
        ]
        return pytest.CollectReport(collector.nodeid, "passed", None, scenarios)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, TrialItem) and call.when == "call":
            item.fill_in(report)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        outcome = getattr(report, "compaction", {}).get("outcome")
        if outcome == "error":
            return "error", "E", "ERROR"
        if outcome == "inconclusive" and report.skipped:
            return "skipped", "s", "INCONCLUSIVE"
        return None


class Refusal:
    """Fails collection with a message, and no traceback."""

    def __init__(self, message: str) -> None:
        self._message = inert(message)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport:
        return pytest.CollectReport("scenarios", "failed", self._message, [])


class ScenarioCollector(pytest.Collector):
    def __init__(self, *, run: Collection, **node: Any) -> None:
        super().__init__(**node)
        self._run = run

    def collect(self) -> Iterator["TrialItem"]:
        scenario = self._run.plan.sources[self.name].scenario
        self.extra_keyword_matches.update(scenario.tags)
        if self.config.pluginmanager.hasplugin("timeout") and not _user_set_a_timeout(self.config):
            self.add_marker(pytest.mark.timeout(scenario.timeout))
        for trial, role in self._run.plan.trials(self.name):
            name = f"{one_line(trial_arm(trial))}[{trial.seed}]"
            yield TrialItem.from_parent(self, name=name, run=self._run, trial=trial, role=role)


def _user_set_a_timeout(config: pytest.Config) -> bool:
    from pytest_timeout import get_env_settings  # type: ignore[import-untyped]

    return get_env_settings(config).timeout is not None


class TrialItem(pytest.Item):
    def __init__(self, *, run: Collection, trial: Trial, role: Role, **node: Any) -> None:
        super().__init__(**node)
        self._run, self.trial, self._role = run, trial, role
        self._record: Record | None = None

    def runtest(self) -> None:
        plan = self._run.plan
        run_trial(
            plan.sources[self.trial.scenario],
            self.trial,
            self._run.reader,
            self._save,
            plan.repeat(self.trial),
        )

    def _save(self, record: Record) -> None:
        self._run.results.save(record)
        self._record = record

    def fill_in(self, report: pytest.TestReport) -> None:
        """Give the report the trial's verdict, as plain data that can cross from a worker."""
        record, self._record = self._record, None
        if record is None or (report.failed and record.verdict.outcome != "error"):
            return  # The record could not be saved, and the exception says why.
        verdict = record.verdict
        text = describe(record, shortest(self._run.results.path(self.trial)))
        facts: dict[str, Any] = {"outcome": verdict.outcome}
        wanted = "fail" if self._role == "faulty control" else "pass"
        if verdict.outcome == wanted == "pass":
            pass
        elif verdict.outcome == wanted:
            report.outcome, report.wasxfail = "skipped", "reproduced with a faulty fake"
            if self.trial.seed == self._run.plan.settings.seed:
                facts["reproduced"] = text
        elif verdict.outcome == "inconclusive" and self._role == "subject":
            reason = f"inconclusive: {verdict.reason}. {one_line(verdict.explanation)}"
            report.outcome, report.longrepr = "skipped", (self.trial.scenario, 1, reason)
        else:
            if self._role != "subject" and verdict.outcome != "error":
                text = f"The {self._role} must {wanted}, and did not.\n{text}"
            report.outcome, report.longrepr = "failed", text
        report.__dict__["compaction"] = facts

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str:
        return inert(excinfo.exconly())

    def reportinfo(self) -> tuple[str, int, str]:
        return self.trial.scenario, 0, f"{self.trial.scenario}: {self.name}"


def shortest(path: Path) -> str:
    """The path from the current folder, where it lies inside that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
