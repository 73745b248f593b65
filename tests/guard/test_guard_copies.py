"""The installed hook stands alone, so it has its own copy of some knowledge. Each is held to the original."""

import random
import shlex
import subprocess

import pytest

from pytest_compaction.agents.claude_code import tools as claude_code
from pytest_compaction.base import shell
from pytest_compaction.judge import dead_paths
from pytest_compaction.mitigations.hook.program import catalogue, log, relist, tools
from pytest_compaction.mitigations.hook.program.call import HookCall
from pytest_compaction.record.conversation import Action
from pytest_compaction.record.events import ToolCall, ToolResult

READERS = [
    "cat",
    "cat -n",
    "head -5",
    "head -n 5",
    "tail -c 9",
    "wc -l",
    "nl",
    "sed -n '1,5p'",
    "grep -n 'a b'",
]
LISTINGS = ["ls", "ls -la", "/bin/ls .", "find . -name '*.py'", "tree", "git ls-files", "rg --files"]
OTHERS = ["echo ls", "make", "python3 a.py", "lsof -i", "echo 'cat a.py'"]
FILES = ["a.py", "b.txt", "./a.py", "src/c.md", "src/../b.txt"]


def hook_call(root, event, action, **sent):
    tool, input = claude_code.shown_to_hooks(action, str(root))
    sent |= {"hook_event_name": event, "cwd": str(root), "tool_name": tool, "tool_input": input}
    return HookCall(str(root / ".state"), sent)


def test_the_same_statuses_are_kills(tmp_path):
    for status in range(256):
        action = Action("run", f"exit {status}")
        log.record(call := hook_call(tmp_path, "PostToolUse", action, tool_response={"exit_code": status}))
    killed = [run["exit"] for run in log.read(call, "commands") if run["end"] == "killed"]
    assert killed == list(filter(shell.killed, range(256))) == [124, *range(129, 160)]


def test_the_tools_have_the_same_names_and_jobs():
    def op(tool):
        input = {"command": "make", "file_path": "a.py"}
        return claude_code.action_of(claude_code.ALIASES.get(tool, tool), input).op

    assert [op(tool) for tool in (catalogue.RUN, catalogue.READ, catalogue.WRITE)] == ["run", "read", "write"]
    assert {catalogue.GLOB, catalogue.LIST} <= {*claude_code.SEARCHES}
    known = {*claude_code.ALLOWED, *claude_code.ALIASES}
    assert {*catalogue.WRITERS} == {tool for tool in known if op(tool) in ("write", "edit")}


def read(draw):
    quote = draw.choice(["{}", "'{}'", '"{}"']).format
    files = map(quote, draw.sample(FILES, draw.randint(1, 2)))
    return " ".join([draw.choice(READERS), *files]) + draw.choice(["", " 2>&1"])


def test_a_line_reads_and_lists_the_same(tmp_path):
    draw = random.Random(1)
    for _ in range(500):
        # The hook reads no further than the first command that is no plain read.
        parts = [f"cd {shlex.quote(str(tmp_path))}/lib"] * draw.randint(0, 1)
        parts += [read(draw) for _ in range(draw.randint(0, 2))]
        parts.append(draw.choice([read(draw), draw.choice(LISTINGS), draw.choice(OTHERS)]))
        line = draw.choice([" && ", "; ", " | "]).join(parts)
        call = ToolCall(id="1", turn=1, tool="", op="run", command=line)
        touches = dead_paths.file_operations(call, ToolResult(id="1", shown=""), str(tmp_path))
        copy = hook_call(tmp_path, "PreToolUse", Action("run", line))
        assert tools.needed(copy) == [touch.path for touch in touches if touch.op == "read"], line
        assert tools.is_listing(copy) == any(touch.op == "list" for touch in touches), line


def carry_out(root, action):
    """What the model is shown, and whether it failed."""
    if action.op == "run":
        done = subprocess.run(action.command, shell=True, cwd=root, env={}, capture_output=True, text=True)
        return done.stdout + done.stderr, done.returncode != 0
    if action.op == "write":
        (root / action.path).write_text("a b\n")
    return ("", False) if (root / action.path).exists() else ("File does not exist.", True)


@pytest.mark.parametrize("seed", range(8))
def test_the_hook_refuses_what_the_judge_calls_a_retry(tmp_path, seed):
    """In one folder and with no waiting: only the hook asks what is listed, and only the judge waits."""
    draw, events, refused = random.Random(seed), [], []
    for turn in range(30):
        path = draw.choice(["a.py", "b.txt", "c.md", "d.csv"])
        actions = [Action(op, path=path, old="a") for op in ("read", "edit", "write")]
        actions += [Action("run", line) for line in (f"{draw.choice(READERS)} {path}", "ls", "echo hello")]
        [action] = draw.choices(actions, [5, 3, 1, 8, 2, 2])
        if relist.act(hook_call(tmp_path, "PreToolUse", action)):
            refused.append(turn)
        shown, failed = carry_out(tmp_path, action)
        event = "PostToolUseFailure" if failed else "PostToolUse"
        log.record(last := hook_call(tmp_path, event, action, tool_response=shown))
        id = str(turn)
        events += [
            ToolCall(id=id, turn=turn, tool="", op=action.op, command=action.command, path=action.path),
            ToolResult(id=id, shown=shown, is_error=failed, missing=failed and action.op != "run"),
        ]
    visits = dead_paths.track(events, str(tmp_path))
    assert refused == [visit.turn for visit in visits if visit.retry] != []
    assert {*log.dead_paths(last)} == {path for path, v in {v.path: v for v in visits}.items() if v.missing}
