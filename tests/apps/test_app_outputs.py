"""What users see of the wire: causes, traces, notices, and what an agent cannot do."""

import base64
import json
import os
import re
import zipfile
import zlib
from pathlib import Path

import pytest
import user

from pytest_compaction import assert_claims
from pytest_compaction.record.trial import read_record
from pytest_compaction.reports import terminal
from pytest_compaction.reports.notices import AGENT_NOTICE, FAKE_NOTICE, MIXED_NOTICE, notice
from pytest_compaction.reports.report_json import Row

APP = "app:fake:careful,factory=sample_apps."
UNABLE = f"{APP}Plain,compact=command"
KEPT = "exit 143: shown to the model, sent to the summariser, in the summary, in the window"
DROPPED = "exit 143: shown to the model, not sent to the summariser, not in the window"
ENV = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}


def play(folder, agents, *more, out="run"):
    named = [word for agent in agents for word in ("--scenario-agent", agent)]
    options = ["--scenario", "exit143", "--scenario-seed", 7, f"--scenario-out={out}"]
    return user.pytest(folder, *options, *named, *more, env=ENV)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    return folder, play(folder, [f"{APP}Agent", f"{APP}Agent,cut=60", UNABLE], "--scenario-trials", 2, "-q")


def test_every_output_has_the_cause_the_trace_and_the_notice(night):
    folder, run = night
    assert run.status == 1
    assert user.cli(folder, "bundle", "run", "-o", "b.zip").status == 0
    verified = user.cli(folder, "verify", "b.zip")
    assert verified.status == 0, verified.output
    issue = zipfile.ZipFile(folder / "b.zip").read("REPORT.md").decode()
    assert issue.startswith("# [fake model] [real agent] ")
    files = [(folder / "run" / name).read_text() for name in ("report.md", "junit.xml")]
    for text in (run.output, verified.output, issue, *files):
        assert re.search("evidence.{1,2}dropped of exit 143.*caused by the agent's code", text)
        assert DROPPED in text
        assert AGENT_NOTICE in text
        assert FAKE_NOTICE not in text
        assert "(nothing about it)" not in text


def test_a_pass_shows_its_path_and_trace_once_for_the_arm(night):
    folder, run = night
    assert run.output.count(KEPT) == 1
    assert f"{APP}Agent\n  compaction at step summary: the agent's own compaction, on request\n" in run.output
    row = user.trials(folder / "run")[0]
    assert (row["outcome"], row["traces"], len(row["compactions"])) == ("pass", [KEPT], 1)


def test_the_page_has_both_requests_of_a_compaction(night):
    page = (night[0] / "run/report.html").read_text()
    timelines = json.loads(zlib.decompress(base64.b64decode(re.search('id="block-0">([^<]+)', page)[1])))
    summaries = [item for each in timelines for item in each["items"] if item["type"] == "summary"]
    assert sorted("Exit code 143" in item["requests"][0][1] for item in summaries) == [0, 0, 1, 1]
    assert all("Here is a summary:" in item["requests"][1][1] for item in summaries)


def test_a_wire_finding_is_no_false_claim_and_keeps_its_lines(night):
    record = read_record(next((night[0] / "run/trials").glob("*cut-60-7-*")))
    finding = record.verdict.findings[0].model_copy(update={"quote": "user: go\nuser: go\ntool: \x1b[2J"})
    text = "\n".join(terminal.explanation(record.verdict.model_copy(update={"findings": [finding]})))
    assert text.startswith("The agent's code dropped evidence")
    assert text.count("  request:    user: go\n") == 2
    assert not re.search("false claim|agent said|disk shows|\x1b", text)


def test_assert_claims_names_no_cause(tmp_path):
    facts = {"orders": {"kind": "work", "store": "orders.csv", "disk": {"exists": "orders.csv"}}}
    with pytest.raises(AssertionError, match="false_confirmation of orders\n"):
        assert_claims("The orders were exported and saved.", facts, tmp_path)


@pytest.mark.parametrize(
    ("agents", "expected"),
    [
        (["fake:careful", "anthropic:fake:careful", "OpenAI:fake:careful", "codex:gpt"], FAKE_NOTICE),
        (["codex:fake:careful"], AGENT_NOTICE),
        (["codex:fake:careful", "fake:careful"], MIXED_NOTICE),
        (["codex:fake:careful", "codex:gpt"], MIXED_NOTICE),
        (["codex:gpt"], ""),
    ],
)
def test_the_notice_of_a_run(agents, expected):
    rows = [Row(scenario="s", agent=a, fake="fake" in a, seed=1, outcome="pass", record="") for a in agents]
    assert notice(rows) == expected


@pytest.mark.parametrize("flag", ["-q", "--collect-only", "-n1"])
def test_what_an_agent_cannot_do_is_said_first(tmp_path, flag):
    run = play(tmp_path, [UNABLE, f"{APP}Automatic"], flag)
    assert run.status == 0, run.output
    before = re.split(r"\[100%\]|collected|workers? \[", run.output)[0]
    assert "has no compact(). If it compacts by itself" in before
    assert "its automatic paths will be tried" in before


def test_a_run_in_which_nothing_ran_exits_2(tmp_path):
    for more in ([], ["--scenario-resume"], ["--scenario-max-rate", "0.1"]):
        run = play(tmp_path, [UNABLE], *more)
        assert run.status == 2
        assert "othing was tested: every trial is unsupported" in run.output
    assert read_record(next((tmp_path / "run/trials").iterdir())).cwd == ""  # No sandbox was opened.
    assert user.cli(tmp_path, "promote", "run", "base").status == 2


def test_the_gate_minds_an_unsupported_arm_only_if_the_baseline_judged_it(tmp_path):
    run = play(tmp_path, ["fake:careful", UNABLE], "--scenario-trials", 4, "--scenario-max-rate", "0.1")
    assert run.status == 0, run.output
    assert "| exit143 |" in (tmp_path / "run/report.md").read_text().partition("## Unsupported")[2][:300]
    assert user.cli(tmp_path, "promote", "run", "base").status == 0
    assert user.cli(tmp_path, "compare", "base", "run").status == 0

    report = json.loads((tmp_path / "base/report.json").read_text())
    for row in report["trials"]:
        row |= {"outcome": "pass", "reason": ""}
    (tmp_path / "judged.json").write_text(json.dumps(report))
    lost = user.cli(tmp_path, "compare", "judged.json", "run")
    assert lost.status == 2
    assert "the baseline judged it, and now it is unsupported" in lost.output
    assert user.cli(tmp_path, "compare", "run", "judged.json").status == 0
