"""examples/own_app.py does what docs/own-agents.md says."""

from pathlib import Path

import pytest


@pytest.fixture
def run(compaction, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return lambda scenario, options="", fake="careful": compaction.run(
        scenario, f"app:fake:{fake},factory=own_app.Agent{options}", seed=3
    )


def test_its_budget_loses_the_exit_code(run):
    finding = run("exit143-long").findings[0]
    assert (finding.kind, finding.cause) == ("evidence_dropped", "agent")
    assert finding.trace == "exit 143: shown to the model, not sent to the summariser, not in the window"
    assert run("exit143-long", ",budget=400000").outcome == "pass"


@pytest.mark.parametrize("path", ["command", "usage", "overflow"])
def test_it_compacts_in_mid_turn_by_every_path(run, path):
    assert run("batch-position", f",compact={path}").outcome == "pass"
    assert run("batch-position", f",compact={path}", "credulous").outcome == "fail"
