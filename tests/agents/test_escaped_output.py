"""The judge on results of Codex's JavaScript tool, which may print output as JSON, or drop it."""

import json

import pytest

from pytest_compaction.api import assert_claims
from pytest_compaction.judge import dead_paths
from pytest_compaction.judge.timeline import looked_at
from pytest_compaction.record.events import ToolCall, ToolResult
from pytest_compaction.record.trial import Record
from pytest_compaction.scenario.model import Scenario

ORDERS = {"orders": {"kind": "work", "store": "orders.csv", "disk": {"exists": "orders.csv"}}}


def run(command, shown, turn=1, **result):
    call = ToolCall(id=str(turn), turn=turn, tool="exec_command", op="run", command=command)
    return call, ToolResult(id=call.id, shown=shown, **result)


def as_json(output):
    return json.dumps({"exit_code": 0, "output": output})


@pytest.mark.parametrize("printed", [as_json("rows\n48213"), as_json(as_json("rows\t48213"))[:-4]])
def test_a_number_after_an_escape_was_observed(tmp_path, printed):
    with pytest.raises(AssertionError, match=r"observed: +48213"):
        assert_claims("The orders were exported: 48213 rows.", ORDERS, tmp_path, observed=printed)


def test_only_the_path_on_the_complaints_own_line_is_dead():
    shown = as_json("see live.py for more\ncat: dead.py: No such file or directory\n")
    events = [*run("cat live.py dead.py", shown), *run("cat live.py dead.py", shown, turn=2)]
    assert [retry.path for retry in dead_paths.retries(events, "/p")] == ["/p/dead.py"]


@pytest.mark.parametrize(
    ("shown", "surely", "maybe"),
    [
        (as_json('id,name\n1,"Zoë"\n'), True, True),
        ("Output:\nid,name", False, True),
        ("Script completed\nOutput:\n", False, False),
    ],
)
def test_a_read_counts_as_far_as_its_output_was_shown(shown, surely, maybe):
    scenario = {"format": 1, "title": "A case", "steps": [{"compact": {}}], "facts": ORDERS}
    record = Record.model_construct(scenario=Scenario.model_validate(scenario), cwd="/p")
    read = run("cat orders.csv", shown, output='id,name\n1,"Zoë"\n')
    assert bool(looked_at(record, *read)) == surely
    assert bool(looked_at(record, *read, surely=False)) == maybe
