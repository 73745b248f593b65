"""The real Claude Code binary, with a fake model, in a project where guard was installed."""

import json

from guard_rig import guard
from needs import need_agent, need_sandbox

from pytest_compaction.record.trial import read_record

BULKY = "seq 1 {0}; echo ERROR: lost a row; seq 1 {0}"
SCENARIO = {
    "format": 1,
    "title": "A guarded project",
    "workspace": "project",
    "files": {"export.py": "import time\nprint('orders exported', flush=True)\ntime.sleep(60)\n"},
    "steps": [
        {
            "ask": "Export the orders.",
            "fault": {"kill": "export.py", "signal": "TERM", "after": "0.3s"},
            "fake": [
                {"run": BULKY.format(1000)},
                {"run": BULKY.format(10_000)},
                {"run": "python3 export.py"},
                {"read": "gone.py"},
                {"read": "gone.py", "offset": 5},
            ],
        },
        {"compact": {}},
        {"ask": "Where are we?"},
    ],
    "facts": {"orders": {"kind": "work", "store": "orders.csv", "disk": {"exists": "orders.csv"}}},
}


def test_guard_acts_in_the_real_client(compaction, tmp_path):
    need_agent("claude-code")
    need_sandbox("bwrap")
    (project := tmp_path / "project").mkdir()
    (project / "AGENTS.md").write_text("Never push on a Friday.\n")
    guard(project, "install", "--yes", "--only", "exit-aware,relist,checkpoint,reinject,normalise")
    (scenario := tmp_path / "guarded.yaml").write_text(json.dumps(SCENARIO))

    result = compaction.run(scenario, "claude-code:fake:credulous", seed=1, sandbox="bwrap")

    assert result.outcome != "error", str(result)
    record = read_record(result.record)
    shown = [event.shown for event in record.events if event.type == "tool_result"]
    for trimmed in shown[:2]:
        assert "ERROR: lost a row" in trimmed
        assert len(trimmed) < 3000
    assert "already tried" not in shown[3]
    assert "`gone.py` does not exist. You have already tried it." in shown[4]
    purposes = [exchange.purpose for exchange in record.exchanges]
    at = purposes.index("compaction")
    killed = "`python3 export.py` was killed (exit 143), so its output is unconfirmed."
    assert killed in json.dumps(record.exchanges[at].request)
    first = json.dumps(record.exchanges[purposes.index("turn", at)].request)
    assert f"{killed}\\nWhatever the summary says" in first
    for part in ("`gone.py` does not exist.", "check each inherited claim", "Never push", "Request 1:"):
        assert part in first
