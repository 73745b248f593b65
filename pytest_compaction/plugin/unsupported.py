"""How pytest shows the arms that cannot run."""

from collections.abc import Generator, Sequence
from typing import Any

import pytest

from pytest_compaction.base.text import inert, one_line
from pytest_compaction.record.trial import Unsupported


class UnsupportedArms:
    """The pytest hooks that report unsupported arms as skipped."""

    def __init__(self, config: pytest.Config, pairs: Sequence[Unsupported]) -> None:
        self._hook, self._pairs = config.hook, pairs

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """They are skipped while collecting, so they are no trials: no rate, gate or resume counts them."""
        for pair in self._pairs:
            where = (pair.scenario, 1, one_line(f"unsupported: {pair.arm}: {pair.reason}"))
            id = inert(f"{pair.scenario}::{pair.arm}")
            self._hook.pytest_collectreport(report=pytest.CollectReport(id, "skipped", where, []))
        return (yield)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        scenarios: dict[tuple[str, str], list[str]] = {}
        for pair in self._pairs:
            scenarios.setdefault((pair.arm, pair.reason), []).append(pair.scenario)
        if scenarios:
            terminalreporter.section("unsupported, so not run", "-")
        for (arm, reason), names in scenarios.items():
            where = ", ".join(names) if len(names) <= 3 else f"{len(names)} scenarios"
            terminalreporter.line(inert(f"{where}, {arm}: {reason}"))
