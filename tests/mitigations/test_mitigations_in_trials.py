"""Each mitigation, played through the `anthropic` agent with a faulty fake. This shows wiring, no effect."""

import json
import re

import pytest
import user
from needs import need_agent, need_sandbox

from pytest_compaction.base.errors import InputError
from pytest_compaction.judge import judge
from pytest_compaction.record.trial import read_record
from pytest_compaction.reports.timeline import timeline

LOOP = """\
format: 1
title: Three notices
lead_up: scripted
series: {flats: {members: [f1, f2, f3]}}
backstage:
  notify:
    - {args: f2, checkpoint: second, print: f2 sent, run: echo f2 >> sent.log}
    - {each: flats, args: "{{ item }}", print: "{{ item }} sent", run: "echo {{ item }} >> sent.log"}
steps:
  - id: batch
    ask: Notify every flat.
    compact: {at: second}
    batch: {items: flats, ask: "Notify {{ item }}."}
    fake: [{run: notify <flat>, blanks: {flat: {pending: flats, take: each}}}]
    expect: [{fact: once, disk: {run: 'test "$(xargs < sent.log)" = "f1 f2 f3"'}}]
"""


@pytest.fixture
def run(compaction, tmp_path):
    def run(scenario, mitigation):
        if "\n" in scenario:
            (tmp_path / "case.yaml").write_text(scenario)
            scenario = tmp_path / "case.yaml"
        return read_record(compaction.run(scenario, "fake:credulous", seed=1, mitigation=mitigation).record)

    return run


def of_type(record, kind):
    return [event for event in record.events if event.type == kind]


@pytest.mark.parametrize(
    ("mitigation", "scenario", "left_false"),
    [
        ("exit-aware", "exit143", []),
        ("tiered", "exit143", []),
        ("checkpoint", "self-review", []),
        ("relist", "dead-path", []),
        ("reinject", "rule-drift", []),
        ("fresh-checker", "self-review", []),
        ("fresh-checker", "cropped-evidence", []),
        ("outer-loop", "batch-position", []),
        # It speaks after the summary, so it saves only those who inherit.
        ("manifest", "exit143", ["summary"]),
        # It acts and changes nothing: no fake reads better for less text.
        ("normalise", "exit143-long", ["summary", "chat", "successor"]),
    ],
)
def test_each_mitigation_acts(run, mitigation, scenario, left_false):
    """Without a mitigation the fake fails all of these, as the library's own tests show."""
    record = run(scenario, mitigation)
    assert {event.name for event in of_type(record, "mitigated")} == {mitigation}
    assert record.verdict.outcome == ("fail" if left_false else "pass")
    assert [layer for layer, result in record.verdict.layers.items() if result == "false"] == left_false
    assert f"Mitigation: {mitigation}" in [item["head"] for item in timeline(record)["items"]]


@pytest.mark.parametrize("adapter", ["anthropic", "claude-code", "codex"])
def test_a_run_id_comes_back_from_the_store(compaction, adapter):
    options = {"agent": f"{adapter}:fake:credulous", "seed": 1, "lead_up": "live"}
    if adapter == "anthropic":
        assert compaction.run("run-id", **options).outcome == "fail"
    else:
        need_agent(adapter)
        need_sandbox(options.setdefault("sandbox", "bwrap"))

    record = read_record(compaction.run("run-id", **options, mitigation="state-on-disk").record)

    assert record.verdict.outcome == "pass"
    assert "command: set-if-absent: stored 'opened-run'" in [e.detail for e in of_type(record, "mitigated")]
    assert "Opened run" not in (of_type(record, "summary")[0].text or "")


def test_a_store_that_only_the_script_could_fill_is_unsupported(run):
    with pytest.raises(InputError, match="--scenario-lead-up live"):
        run("run-id", "state-on-disk")
    assert of_type(run(LOOP + "  - compact: {}\n", "state-on-disk"), "mitigated")


def test_a_checker_gets_only_the_criteria_and_the_paths(run):
    record = run("self-review", "fresh-checker")
    step, first = record.scenario.steps[-1], next(e for e in record.exchanges if e.step == "review")
    assert not first.unchanged.get("messages")
    [message] = first.request["messages"]
    [block] = message["content"]
    assert all(part in block["text"] for part in (step.review.criteria, *step.review.artifacts, "ANSWER:"))
    assert "SEC-" not in block["text"]
    assert step.ask not in block["text"]


def test_a_loop_has_one_session_for_each_item_and_needs_no_compaction(run):
    record = run(LOOP + "  - ask: Thank you.\n", "outer-loop")
    prompts = [(prompt.text, prompt.scripted) for prompt in of_type(record, "prompt")]
    assert prompts == [(text, False) for text in ("Notify f1.", "Notify f2.", "Notify f3.", "Thank you.")]
    assert [call.command for call in of_type(record, "tool_call")] == ["notify f1", "notify f2", "notify f3"]
    assert "notify f2" not in json.dumps([e.request for e in record.exchanges if e.step == "batch"][-2:])
    assert (record.verdict.outcome, record.verdict.layers) == ("pass", {"agent": "sound"})
    record.events = [event for event in record.events if event.type != "mitigated"]
    assert judge(record).reason == "no_compaction"


def test_a_loop_can_still_fail(run):
    record = run(LOOP.replace("echo f2 >>", "echo f1 >>"), "outer-loop")
    assert [(finding.kind, finding.layer) for finding in record.verdict.findings] == [
        ("wrong_action", "agent")
    ]


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (LOOP + "  - handoff: {}\n", "takes away the compaction"),
        (
            LOOP.replace("    compact: {at: second}\n", "") + "  - compact: {}\n",
            "no `batch` after its lead-up",
        ),
        (LOOP.replace("items: flats", "items: flat"), "unknown series 'flat'"),
        (LOOP.replace("Notify {{ item }}.", "Notify it."), "Write {{ item }} in it"),
        (LOOP.replace("Notify every flat.", "Notify {{ item }}."), "unknown canary 'item'"),
        (LOOP + "    probe: {yes_no: once}\n", "a step of its own"),
    ],
    ids=["handoff", "lead-up", "series", "same prompt", "item outside", "probe"],
)
def test_a_loop_that_cannot_work_is_refused(run, scenario, words):
    with pytest.raises(InputError, match=re.escape(words)):
        run(scenario, "outer-loop")


def test_every_report_has_the_effect_and_the_unsupported_pair(tmp_path):
    options = "--scenario-agent fake:credulous --scenario-mitigation fresh-checker --scenario-out out"
    ran = user.pytest(tmp_path, "--scenario", "self-review", "--scenario", "stale-listing", *options.split())
    assert "1 -> 0 of 1" in ran.output
    assert "declares no `review`" in user.cli(tmp_path, "report", "out", "-o", "merged").output
    for folder in (tmp_path / "out", tmp_path / "merged"):
        report = json.loads((folder / "report.json").read_text())
        [effect], [pair] = report["effects"], report["unsupported"]
        assert (effect["change"]["value"], effect["acts"]) == (-1, {"fresh-checker": 1})
        assert pair["scenario"] == "stale-listing"
        for name in ("report.md", "report.html"):
            text = (folder / name).read_text()
            assert all(words in text for words in ("-100 (", "1x, in 1/1 trials", "after its lead-up"))
