import os

import pytest
from agent_rig import Notes

from pytest_compaction.agents.loop.toolbox import Toolbox
from pytest_compaction.record.conversation import Action


@pytest.fixture
def log():
    return Notes()


@pytest.fixture
def do(sandbox, log):
    def do(op, limit=None, **fields):
        return Toolbox(sandbox, log).execute(Action(op, **fields), id="call", turn=1, limit=limit)

    return do


@pytest.mark.parametrize("name", ["a b/c", "-n", "-", "it's $(touch ran) *", "line\nbreak", "é"])
def test_any_name_is_only_a_name_and_bytes_are_kept(do, sandbox, name):
    do("write", path=name, text="\ufeffone\r\ntwo")
    do("edit", path=name, old="two", text="$1 \\ é")
    assert (sandbox.workspace / name).read_bytes() == "\ufeffone\r\n$1 \\ é".encode()
    assert do("read", path=name).shown == "1\t\ufeffone\r\n2\t$1 \\ é"
    assert len(list(sandbox.workspace.iterdir())) == 1


def test_reads_a_window(do, sandbox):
    (sandbox.workspace / "a").write_text("a\nb\nc\nd\n")
    assert (
        do("read", path="a", offset=2, limit=2).shown == "2\tb\n3\tc\n\n[note: these are lines 2 to 3 of 4]"
    )
    assert "ends at line 4" in do("read", path="a", offset=5).shown
    (sandbox.workspace / "wide").write_text("x" * 1_000_000)
    assert do("read", path="wide").shown.endswith("x\n[note: line 1 of 1 is cut short]")


@pytest.mark.parametrize("op", ["read", "edit", "list"])
def test_a_missing_path_is_marked_and_logged_relative_to_the_workspace(do, sandbox, log, op):
    assert do(op, path=f"{sandbox.cwd}/src/../gone.py", old="a").missing
    assert log.of("tool_call")[0].path == "gone.py"


@pytest.mark.parametrize(
    ("op", "fields", "shown"),
    [
        ("read", {"path": "fifo"}, "not a regular file"),
        ("write", {"path": "fifo"}, "not a regular file"),
        ("read", {"path": "."}, "is a directory"),
        ("read", {"path": "huge"}, "larger than"),
        ("read", {"path": "binary"}, "not UTF-8 text"),
        ("edit", {"path": "latin", "old": "R"}, "not UTF-8 text"),
        ("edit", {"path": "twice", "old": "a"}, "not 2 times"),
        ("edit", {"path": "twice", "old": "b"}, "not 0 times"),
        ("edit", {"path": "twice"}, "is empty"),
        ("list", {"path": "twice"}, "not a directory"),
        ("write", {"path": "twice/below"}, "Could not use twice/below"),
        ("write", {"path": "twice", "text": "x" * 1_000_001}, "larger than"),
        ("read", {"path": "a\0b"}, "NUL"),
        ("read", {"path": "\udc80"}, "lone surrogate"),
        ("read", {}, "path is empty"),
        ("run", {"command": "x" * 100_001}, "longer than"),
        ("run", {"command": "true", "timeout": 0}, "above 0"),
        ("other", {}, "no tool"),
    ],
)
def test_what_cannot_be_done_is_an_error_result(do, sandbox, log, op, fields, shown):
    root = sandbox.workspace
    os.mkfifo(root / "fifo")
    for name, data in {"huge": b"", "binary": b"a\0", "latin": b"R\xe9", "twice": b"aa"}.items():
        (root / name).write_bytes(data)
    os.truncate(root / "huge", 2**26)
    result = do(op, **fields)
    assert (result.is_error, result.missing) == (True, False)
    assert shown in result.shown
    assert log.order == ["tool_call", "tool_result"]
    assert (root / "twice").read_bytes() == b"aa"


def test_a_timeout_shows_the_output_so_far(do):
    result = do("run", command="echo begun; sleep 60", timeout=1)
    assert (result.exit_code, result.timed_out) == (143, True)
    assert result.shown.startswith("Exit code 143\nbegun\n")
    assert result.shown.endswith("timed out after 1 seconds]")


def test_long_output_is_cut_and_says_so(do):
    shown = do("run", command="seq 100000").shown
    assert len(shown) < 31_000
    assert "100000\n" in shown
    assert shown.endswith("cut from the middle of the output]")
