"""The transcripts that the real binaries write in a trial, with a fake for their model."""

import pytest
from needs import need_agent, need_sandbox
from scan_rig import scan

from pytest_compaction.record.trial import read_record


@pytest.mark.parametrize(
    ("agent", "scenario", "kinds"),
    [
        (
            "claude-code:fake:credulous",
            "dead-path",
            {"dead_path_persistence", "dead_path_storm", "suspect_path"},
        ),
        ("codex:fake:credulous,compaction=readable", "exit143", {"suspect_confirmation"}),
    ],
)
def test_a_scan_agrees_with_the_trial(compaction, tmp_path, agent, scenario, kinds):
    need_agent(agent.partition(":")[0])
    need_sandbox("bwrap")
    record = read_record(compaction.run(scenario, agent, sandbox="bwrap", seed=1).record)
    for number, text in enumerate(record.transcripts.values()):
        (tmp_path / f"{number}.jsonl").write_text(text)
    result = scan(*tmp_path.glob("*.jsonl"))
    results = [event for event in record.events if event.type == "tool_result"]
    judged = [finding.kind for finding in record.verdict.findings]
    assert (set(result.kinds), result.errors) == (kinds, "")
    assert result.kinds.count("dead_path_persistence") == judged.count("dead_path_persistence")
    assert result.totals["killed"] == sum(event.exit_code == 143 for event in results)
    assert result.totals["missing_file"] == sum(event.missing for event in results)
    assert result.totals["compactions"] == sum(event.type == "summary" for event in record.events)
