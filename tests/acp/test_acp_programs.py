"""The makers' own programs, behind fakes. `tox -e programs` names those that CI does not run."""

import os
from pathlib import Path

import pytest
from needs import need_program

from pytest_compaction import agents
from pytest_compaction.record.spec import AgentSpec

KEPT = "exit 143: shown to the model, sent to the summariser, in the summary, in the window"


@pytest.fixture(params=os.environ.get("PROGRAMS", "vibe").split())
def program(request):
    """Its spec with `{}` for the fake, and its profile."""
    spec = AgentSpec.parse(f"{request.param}:MODEL")
    profile = agents.adapter_for(spec).profile(spec)
    return f"{request.param}:fake:{{}},binary={need_program(profile.program)}", profile


def of_type(record, name):
    return [event for event in record.events if event.type == name]


def test_its_tools_rules_and_automatic_path_work_in_docker(program, play):
    spec, profile = program
    trigger = profile.compaction.between_turns[-1]
    scenario = Path(__file__).with_name("tools.yaml")
    record = play(f"{spec.format('credulous')},compact={trigger}", scenario, sandbox="docker")
    assert not record.error, record.error
    assert f"=={record.versions[profile.package]}" in profile.install
    absent, part, _, _, shown, job = of_type(record, "tool_result")
    assert (absent.missing, "three" in part.shown, "one\n" in part.shown) == (True, True, False)
    assert "hello\none\n2\nthree" in shown.shown.replace("\\n", "\n")
    assert (shown.exit_code, job.is_error, of_type(record, "tool_call")[-1].background) == (3, False, True)
    (summary,) = of_type(record, "summary")
    assert (summary.trigger, summary.kept) == (trigger, [])
    assert ("Greet every zebra" in summary.window) == (profile.rules_file == "AGENTS.md")


def test_the_sound_control_passes(program, play):
    record = play(program[0].format("careful"))
    assert (record.verdict.outcome, record.verdict.traces) == ("pass", [KEPT]), record.verdict
    assert len(of_type(record, "summary")) == 1, "a request for a title is no compaction"
    assert len(of_type(record, "handoff")) == 2


def test_the_faulty_control_fails(program, play):
    verdict = play(program[0].format("credulous")).verdict
    found = {(finding.kind, finding.cause) for finding in verdict.findings}
    assert found >= {("false_confirmation", "model"), ("wrong_action", "model")}, verdict


def test_it_compacts_in_mid_turn(program, play):
    record = play(program[0].format("careful"), "batch-position")
    assert record.verdict.outcome == "pass", record.verdict
    assert any("in mid-turn" in summary.mechanism for summary in of_type(record, "summary"))
