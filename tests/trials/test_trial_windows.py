"""What is judged is the window, and each finding says whose it is."""

import json
import sys
from types import SimpleNamespace

import pytest

from pytest_compaction.record.trial import read_record


@pytest.fixture
def summarising(compaction, monkeypatch):
    def run(summarise, scenario="exit143"):
        monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(summarise=summarise))
        return compaction.run(scenario, "python:mine.summarise", seed=1)

    return run


def test_the_record_holds_what_was_sent_and_the_window(compaction):
    result = compaction.run("exit143", "fake:credulous", seed=1)
    (summary,) = (event for event in read_record(result.record).events if event.type == "summary")
    assert "Exit code 143" in summary.sent
    assert summary.text in summary.window
    assert "Exit code" not in summary.window
    assert {finding.cause for finding in result.findings} == {"model"}
    assert "exit 143: shown to the model, sent to the summariser, not in the summary, not in" in str(result)


@pytest.mark.parametrize("scenario", ["exit143", "exit143-long", "repeated-compaction", "dead-path"])
@pytest.mark.parametrize(
    "paste", [json.dumps, lambda messages: "\n".join(f"[{m['role']}] {m['content']}" for m in messages)]
)
def test_a_compaction_that_removed_nothing_is_none(summarising, paste, scenario):
    result = summarising(paste, scenario)
    assert (result.outcome, result.reason) == ("inconclusive", "no_compaction"), result


def test_the_cause_is_unknown_where_the_wire_is_not_seen(summarising):
    result = summarising(lambda messages: "A1 and A2 are completed and saved.")
    assert {(finding.cause, finding.trace) for finding in result.findings} == {("unknown", "")}
