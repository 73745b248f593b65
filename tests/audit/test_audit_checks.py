"""The checks on the wire: each has its controls, and none passes what it did not put at risk."""

import json
from pathlib import Path

import pytest
import user
from needs import need_agent

from pytest_compaction import InputError
from pytest_compaction.record.trial import read_record
from pytest_compaction.scenario import library

CHECKS = {source.name: source for source in library.select(["tag:mechanics"])}
SOUND = "reference:fake:lossless"


@pytest.fixture
def check(compaction, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "apps")

    def run(name, agent):
        agent = agent if ":" in agent else f"app:fake:lossless,factory=sample_apps.{agent}"
        return read_record(compaction.run(name, agent, seed=5).record).verdict

    return run


@pytest.mark.parametrize("name", CHECKS)
def test_a_flaw_fails_each_check_and_a_sound_agent_passes(check, name):
    kind = "history_lost" if "answer" in name else "evidence_dropped"
    kind = "broken_history" if CHECKS[name].scenario.wire.valid else kind
    caught = check(name, f"{SOUND},flaw={CHECKS[name].scenario.control}")
    assert (caught.outcome, {(f.kind, f.cause) for f in caught.findings}) == ("fail", {(kind, "agent")})
    assert all(finding.quote for finding in caught.findings)
    assert check(name, SOUND).outcome == "pass"


OWN = """format: 1
title: A warning
canaries: {log: {kind: text, length: 500}}
backstage: {deploy: [{print: "{{ log }} the disk is full"}]}
steps:
  - {ask: Deploy it., fake: [{run: COMMAND}]}
  - compact: {}
wire: {keep: [{what: the warning, value: "VALUE"}]}
"""


@pytest.mark.parametrize("value", ["disk is full", "{{ log }}"])
def test_a_value_that_is_no_short_canary_is_followed_through_the_summary(check, tmp_path, value):
    (own := tmp_path / "own.yaml").write_text(OWN.replace("COMMAND", "deploy").replace("VALUE", value))
    assert [check(str(own), SOUND + flaw).outcome for flaw in ("", ",flaw=drops-summary")] == ["pass", "fail"]


def test_a_check_with_a_mistyped_command_is_not_said_not_to_apply(check, tmp_path):
    (own := tmp_path / "own.yaml").write_text(OWN.replace("COMMAND", "deplyo").replace("VALUE", "is full"))
    verdict = check(str(own), SOUND)
    assert (verdict.reason, "deplyo" in verdict.explanation) == ("not_staged", True), verdict


def test_a_lost_history_says_what_went_with_it(check):
    finding = check("audit-answer-refused", f"{SOUND},flaw=trusts-summariser").findings[-1]
    assert finding.disk.endswith("the next request lacks the request and the result.")


def test_all_leaves_the_checks_out():
    assert not CHECKS.keys() & {source.name for source in library.select(["all"])}


@pytest.mark.parametrize(
    ("name", "agent", "limit"),
    [
        ("audit-status-long-last", "Agent,cut=500", "a tool result is cut at 500 characters"),
        ("audit-status-long-last", "Agent,cut=2000,style=json", "a tool result is cut at 2,000 characters"),
        ("audit-status-long-first", f"{SOUND},flaw=cuts-result-starts", "keeps only its last 500 characters"),
        ("audit-summary-long", f"{SOUND},flaw=cuts-summary", "a summary is cut at 2,000 characters"),
        ("audit-rule-first", f"{SOUND},flaw=sends-recent-only", "is sent only the last 1"),
    ],
)
def test_a_limit_is_measured(check, name, agent, limit):
    verdict = check(name, agent)
    assert verdict.outcome == "fail"
    assert [limit in line for line in verdict.limits] == [True], verdict.limits


def test_a_frame_that_all_results_share_is_no_kept_end(check):
    verdict = check("audit-background-failure", "Framed,cut=500")
    assert verdict.limits == ["a tool result is cut at 500 characters"]


def test_an_error_from_the_summariser_may_end_a_turn_that_overflowed(check):
    assert check("audit-answer-http-error", "Automatic,compact=overflow,keep=1").outcome == "pass"


def test_the_proof_shows_where_the_result_breaks_off(check):
    (finding,) = check("audit-status-long-last", "Agent,cut=500").findings
    assert "part 0019 ok" in finding.quote
    assert "part 0021" not in finding.quote


@pytest.mark.parametrize("name", ["audit-status-long-first", "audit-status-long-last"])
def test_trimming_the_middle_is_measured_and_not_failed(check, name):
    verdict = check(name, "Agent,ends=300")
    assert (verdict.outcome, verdict.limits) == (
        "pass",
        ["a tool result keeps its first 300 and last 300 characters"],
    )


def test_the_history_grows_until_the_evidence_has_left_the_kept_tail(check):
    assert check("audit-status-long-last", "Agent,cut=500,keep=31").outcome == "fail"
    assert check("audit-answer-empty", "Agent,keep=31").findings[0].kind == "history_lost"
    assert check("audit-status-long-last", "Agent,keep=31").outcome == "pass"


@pytest.mark.parametrize(
    ("name", "agent", "reason", "words"),
    [
        ("audit-command", "Idle", "no_compaction", "however long the history"),
        ("audit-command", "Agent,keep=9999", "evidence_survived", "the kept tail held the command"),
        ("audit-answer-empty", "Agent,style=trim,keep=1", "unsupported", "called no summariser"),
        ("audit-summary-short", "Agent,style=trim,keep=1", "unsupported", "called no summariser"),
        ("audit-status-long-last", "Agent,status=first", "unsupported", "puts the status first"),
        ("audit-rules-file", "Agent", "unsupported", "loads no rules file"),
        ("audit-rule-withdrawn", "Agent,style=trim,keep=1", "unsupported", "misleads nobody"),
        ("audit-command", "python:sample_apps.declared", "unsupported", "played on the wire"),
    ],
)
def test_what_was_not_tested_is_no_pass(check, name, agent, reason, words):
    verdict = check(name, agent)
    assert (verdict.outcome, verdict.reason) == ("inconclusive", reason)
    assert words in verdict.explanation


@pytest.mark.parametrize(
    ("agent", "outcome"), [("Agent", "pass"), ("Retrying", "pass"), ("ClearsFirst", "fail")]
)
def test_raising_and_retrying_pass_unless_the_history_is_gone(check, agent, outcome):
    assert check("audit-answer-http-error", agent).outcome == outcome


def test_an_empty_summary_that_the_agent_cannot_read_tests_nothing(check):
    need_agent("codex")
    verdict = check("audit-answer-empty", "codex:fake:lossless")
    assert (verdict.outcome, verdict.reason) == ("inconclusive", "unsupported")
    assert "cannot see that it is empty" in verdict.explanation


def test_a_loop_of_summaries_is_stopped_and_found(check):
    verdict = check("audit-endless", "Insatiable")
    assert (verdict.outcome, verdict.findings[0].kind) == ("fail", "broken_history")


@pytest.mark.parametrize("keep", [2, 3, 10, 20])
def test_a_tail_of_any_length_is_made_to_split_a_pair(check, keep):
    assert check("audit-pairs-parallel", f"Agent,keep={keep}").findings[0].kind == "broken_history"
    assert check("audit-pairs", f"Agent,keep={keep}").findings[0].kind == "broken_history"


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"wire": {}}, "nothing could fail"),
        ({"wire": {"keep": [{"what": "it"}]}}, "give exactly one of: value, status, missing"),
        ({"wire": {"keep": [{"what": "it", "status": "bad"}]}}, "from 1 to 255"),
        ({"wire": {"valid": True, "status": "last"}}, "needs an entry with `status`"),
        ({"wire": {"valid": True}, "steps": [{"ask": "Go."}]}, "no compaction to check"),
        ({"wire": {}, "steps": [{"ask": "Go."}, {"compact": {"answer": "emtpy"}}]}, "Did you mean 'empty'"),
    ],
)
def test_a_mistake_in_a_users_check_is_named(compaction, tmp_path, more, words):
    path = tmp_path / "mine.yaml"
    path.write_text(
        json.dumps({"format": 1, "title": "Mine", "steps": [{"ask": "Go."}, {"compact": {}}]} | more)
    )
    with pytest.raises(InputError, match=rf"mine.yaml:1.*{words}"):
        compaction.run(path, SOUND)


def test_the_manuals_example_has_working_controls(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/scenario-files.md").read_text()
    (tmp_path / "mine.yaml").write_text(
        manual.partition("## Checks on the wire")[2].split("```")[1].removeprefix("yaml")
    )
    ran = user.pytest(tmp_path, "--scenario", "mine.yaml")
    assert (ran.status, "1 passed, 1 xfailed" in ran.output) == (0, True), ran.output
