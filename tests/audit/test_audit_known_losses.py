"""`scenario_known_losses`: only a new loss, or one that has gone, turns the build red."""

from pathlib import Path

import pytest
import user

from pytest_compaction import InputError
from pytest_compaction.plugin.known_losses import known_losses
from pytest_compaction.runner.plan import Settings, make_plan

SOUND = "reference:fake:lossless"
CUTS = f"{SOUND},flaw=cuts-result-ends"
LOST, KEPT = "audit-status-long-last", "audit-status-long-first"


def run(folder, *more, agent=CUTS):
    return user.pytest(folder, "--scenario=audit-status-long-*", f"--scenario-agent={agent}", "-rx", *more)


def test_a_listed_loss_is_expected_on_a_worker_and_in_a_resume(tmp_path):
    setting = f'scenario_known_losses = ["{LOST} reference* # it\'s planned"]'
    (tmp_path / "pyproject.toml").write_text(f"[tool.pytest.ini_options]\n{setting}\n")
    first = run(tmp_path, "--tx=popen")
    assert first.status == 0, first.output
    assert "1 passed, 1 xfailed" in first.output
    assert "it's planned" in first.output
    assert run(tmp_path, "--scenario-resume").status == 0
    assert run(tmp_path, "--scenario-resume", "-o", "scenario_known_losses=").status == 1


def test_a_new_loss_fails_with_its_limit_and_so_does_one_that_has_gone(tmp_path):
    (tmp_path / "pytest.ini").write_text(f"[pytest]\nscenario_known_losses = {KEPT}\n")
    first = run(tmp_path)
    assert (first.status, "2 failed" in first.output) == (1, True), first.output
    assert "no longer happens. Take it off scenario_known_losses" in first.output
    assert "Measured: a tool result is cut at 500 characters." in first.output
    assert f"take them off scenario_known_losses: {KEPT}." in run(tmp_path, "--scenario-resume").output


def test_an_error_is_never_accepted(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "apps"))
    ran = run(tmp_path, "-o", "scenario_known_losses=*", agent="app:fake:lossless,factory=sample_apps.Broken")
    assert (ran.status, "2 errors" in ran.output) == (1, True), ran.output


@pytest.fixture(scope="module")
def plan():
    return make_plan(Settings(scenario=[LOST, KEPT], agent=[SOUND, CUTS]))


@pytest.mark.parametrize(
    ("line", "covered"),
    [
        (LOST, {(LOST, SOUND), (LOST, CUTS)}),
        ("status-long-* reference  # not its variants", {(LOST, SOUND), (KEPT, SOUND)}),
        (f"{LOST.upper()} reference, flaw=cuts-result-ends", {(LOST, CUTS)}),
        (f"{LOST} {CUTS}", {(LOST, CUTS)}),
        (f"{LOST} codex", set()),
        ("audit-endless", set()),
        ("# a remark", set()),
    ],
)
def test_what_a_line_covers(plan, line, covered):
    assert set(known_losses([line], plan, "pytest.ini")) == covered


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit-endles", "Did you mean 'audit-endless'"),
        (f"{LOST} refrence", "Did you mean 'reference'"),
        (f"'{LOST}", "No closing quotation"),
    ],
)
def test_a_mistake_is_refused(plan, line, message):
    with pytest.raises(InputError, match=f"pytest.ini: scenario_known_losses: .*{message}"):
        known_losses([line], plan, "pytest.ini")
