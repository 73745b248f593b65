"""Keeps a run with thousands of failures readable, and their text out of memory."""

from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest

MOST_OF_A_KIND = 3
MOST = 20


class FailureLimit:
    """The pytest hooks that limit how many failures are shown in full."""

    def __init__(self) -> None:
        self._shown: Counter[str] = Counter()
        self._hidden = 0

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        facts = getattr(report, "compaction", {})
        if not report.failed or "brief" not in facts:
            return
        brief, kind = facts.pop("brief"), f"{report.nodeid.rpartition('[')[0]} {facts['outcome']}"
        if self._shown[kind] < MOST_OF_A_KIND and self._shown.total() < MOST:
            self._shown[kind] += 1
        else:
            report.longrepr, report.sections, facts["hidden"] = brief, [], True
            self._hidden += 1

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, object, object]:
        """pytest prints what is in these lists, and counts them only afterwards."""
        stats, options = terminalreporter.stats, terminalreporter.config.option
        if options.tbstyle != "no":
            options.force_short_summary = True  # In CI, pytest would print each failure a second time.
        whole = {category: stats[category] for category in ("failed", "error") if category in stats}
        for category, reports in whole.items():
            stats[category] = [r for r in reports if not getattr(r, "compaction", {}).get("hidden")]
        try:
            return (yield)
        finally:
            stats.update(whole)
            if self._hidden:
                terminalreporter.line(f"Not shown: {self._hidden:,} more. report.html has every trial.")
