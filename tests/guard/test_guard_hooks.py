import ast
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from guard_rig import Client, guard

from pytest_compaction.mitigations import hook


@pytest.fixture
def using(tmp_path):
    def install(*names):
        assert guard(tmp_path, "install", "--yes", "--only", ",".join(names)) == 0
        return Client(tmp_path)

    yield install
    assert not list(tmp_path.rglob("last-error.txt"))


def test_the_program_is_python_3_9():
    for name, source in hook.files().items():
        assert ast.parse(source, name, feature_version=(3, 9)).body


def test_killed_and_failed_commands_are_named_until_they_succeed(using):
    client = using("exit-aware")
    assert client.send("PreCompact") == ""
    client.ran("python3 batch.py", 143)
    client.ran("make", 1)
    client.ran("sync", tool_response={"stdout": "", "exit_code": -9})

    for text in (client.send("PreCompact"), client.told()):
        assert "`python3 batch.py` was killed (exit 143), so its output is unconfirmed." in text
        assert "`make` failed (exit 1), so its output is unconfirmed." in text
        assert "`sync` was killed (exit 137)" in text
    assert client.told("startup") == Client(client.root, "another").told() == ""

    client.ran("python3 batch.py")
    client.ran("make", tool_response={"stdout": "", "backgroundTaskId": "b1"})
    told = Client(client.root, "successor").told("handoff")
    assert "batch.py" not in told
    assert "`make` went to the background" in told


def test_commands_are_quoted_as_data_and_bounded(using):
    client = using(*hook.EVENTS)
    client.ran("echo `x`\n\x1b[2J\ud800" + "y" * 100_000, 137)
    for number in range(14):
        client.ran(f"job{number} " + "z" * 300, 1)

    told = client.told()

    assert re.search(r"^- `echo 'x' +\[2J y+ \.\.\. y+` was killed \(exit 137\)", told, re.MULTILINE)
    assert "more are left out" in told
    assert len(told) < 10_000


def test_a_dead_path_is_refused_until_its_folder_is_listed(using):
    client = using("relist")
    assert not client.refusal("Read", file_path="src/old.py")
    client.ran("cat src/old.py | head -3", output="cat: src/old.py: No such file or directory")

    assert client.refusal("Read", file_path="src/old.py").startswith("`src/old.py` does not exist.")
    assert client.refusal("Edit", file_path="./src/old.py", old_string="a", new_string="b")
    assert not client.refusal("Edit", file_path="src/old.py", old_string="", new_string="b")
    assert not client.refusal("Write", file_path="src/old.py", content="")
    assert not Client(client.root, "another").refusal("Read", file_path="src/old.py")

    client.ran("ls src", 2, "No such file or directory")
    assert "List the folder `.`" in client.refusal("Read", file_path="src/old.py")
    client.ran("ls")
    assert not client.refusal("Read", file_path="src/old.py")
    assert "`src/old.py` does not exist." in client.told()


def test_only_a_listing_that_shows_the_folder_counts(using):
    client = using("relist")
    for folder in ("src", "src2"):
        (client.root / folder).mkdir()
    elsewhere = ["ls", "ls -l src2 2>/dev/null", "ls src/old.py", "find src2 -name '*.py'", {"path": "src2"}]
    there = ["pwd && ls -la ./src/ | head", "ls -R", "git ls-files", "ls src/*.py", "cd src; ls", {}]

    def lifts(listing):
        client.missed("src/old.py")
        if isinstance(listing, dict):
            client.send("PostToolUse", tool_name="Glob", tool_input={"pattern": "**/*.py", **listing})
        else:
            client.ran(listing)
        return not client.refusal("Read", file_path="src/old.py")

    assert list(filter(lifts, elsewhere + there)) == there


def test_a_path_that_appears_is_no_longer_dead(using):
    client = using("relist")
    client.missed("late.txt")
    (client.root / "late.txt").touch()

    assert not client.refusal("Read", file_path="late.txt")
    assert client.told() == ""


def test_only_plain_shell_reads_are_refused(using):
    client = using("relist")
    client.missed("a")
    refused = [
        "cat 'a'",
        "head -n 5 a",
        "sed -n '1,5p' a",
        "grep -n x a | wc -l",
        f"cd {client.root} && cat a",
    ]
    allowed = [
        *("cat > a", "cat <<E >a\nx\nE", "touch a && cat a", "cat a || echo none", "ls; cat a", "cat a; ls"),
        *(
            "grep a b",
            "grep -e x -e a b",
            "head -n a b",
            "cd sub && cat a",
            "echo cat a",
            "tail -F a",
            "cat $a",
        ),
    ]

    assert [line for line in refused + allowed if client.refusal("Bash", command=line)] == refused


def test_instructions(using):
    client = using("tiered", "checkpoint")
    rule = "check each inherited claim before you use it"

    assert "mark each result as verified on disk, only observed, or inherited" in client.send("PreCompact")
    assert client.told("startup", model="one[1m]") == ""
    assert rule in client.told()
    assert client.ran("true", model="one") == client.ran("true", model="small", agent_id="helper") == {}
    assert rule in client.ran("true", model="two")["additionalContext"]
    assert client.ran("true", model="two") == {}
    acts = [json.loads(line) for line in (client.state / "acts.jsonl").read_text().splitlines()]
    assert [act["name"] for act in acts] == ["tiered", "checkpoint", "checkpoint"]


def test_the_manifest_is_written_before_and_loaded_first(using):
    client = using("checkpoint", "manifest")
    client.send("UserPromptSubmit", prompt="Export the orders.")
    (client.root / "out.csv").write_text("id\n")
    client.send("PostToolUse", tool_name="Write", tool_input={"file_path": "out.csv"})
    client.ran("export --fast", 1)
    client.send("PreCompact")

    manifest = (client.state / "sessions/one/manifest.md").read_text()

    for part in ("`out.csv` was written, and is on disk (3 bytes)", "`export --fast` failed", "the orders"):
        assert part in manifest
    told = client.told()
    assert told.index(manifest) < told.index("check each inherited claim")


def test_reinject_gives_back_the_task_and_its_files_as_they_are_now(using, tmp_path_factory):
    client = using("reinject")
    files = {"AGENTS.md": "Use ``` fences.\n", "job.md": "Step 1: caf\u00e9", "run-state.json": '{"at": 7}'}
    client.send("UserPromptSubmit", prompt="Follow job.md. Never push.\nSee big.txt and outside.md.")
    for name, text in (files | {"big.txt": "x" * 20_000, "secrets.json": "PRIVATE"}).items():
        (client.root / name).write_text(text)
    (outside := tmp_path_factory.mktemp("elsewhere") / "file").write_text("PRIVATE")
    (client.root / "outside.md").symlink_to(outside)

    told = client.told()

    for text in (*files.values(), "Follow job.md. Never push.\nSee", "Read them again:\n- `big.txt`"):
        assert text in told
    assert "PRIVATE" not in told


def test_the_state_command_keeps_the_first_value_under_contention(using):
    client = using("state-on-disk")
    state = re.search(r"`([^`]* state) set-if-absent KEY VALUE`", client.told("startup"))[1]

    with ThreadPoolExecutor(8) as pool:
        printed = set(pool.map(lambda n: client.shell(f"{state} set-if-absent run r{n}").stdout, range(8)))

    (first,) = printed
    assert client.shell(f"{state} get run").stdout == first
    assert f"`run` is `{first.strip()}`." in client.told()
    assert client.shell(f"{state} set run new; {state} list").stdout == "new\nrun=new\n"
    assert [client.shell(f"{state} {words}").returncode for words in ("get other", "set run")] == [1, 1]


def test_normalise_keeps_errors_and_the_exit_status(using):
    client = using("normalise")
    lines = [f"row {number} ok" for number in range(2000)]
    lines[900] = "ERROR: row 900 was not saved"
    response = {"stdout": "\n".join(lines), "stderr": "disk low", "exit_code": 3}

    trimmed = client.ran("load", tool_response=response)["updatedToolOutput"]

    assert trimmed | {"stdout": ""} == response | {"stdout": ""}
    assert len(trimmed["stdout"]) < 3000
    for part in ("row 0 ok", lines[900], "row 1999 ok", "exit status was 3"):
        assert part in trimmed["stdout"]
    assert next(client.state.rglob("output-*")).read_text() == response["stdout"]
    assert client.ran("load", output="short") == client.ran("load", output="error\n" * 2000) == {}


def test_parallel_calls_and_sessions_lose_nothing(using):
    root = using("exit-aware").root
    shutil.rmtree(Client(root).state)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda n: Client(root, f"s{n % 2}").ran(f"job {n}", 143), range(24)))

    for side in (0, 1):
        named = re.findall(r"`job (\d+)` was killed", Client(root, f"s{side}").told())
        assert sorted(map(int, named)) == list(range(side, 24, 2))


def test_damaged_state_and_input_do_not_stop_the_agent(tmp_path, capsys):
    guard(tmp_path, "install", "--yes")
    client = Client(tmp_path)
    client.ran("first", 143)
    with (client.state / "sessions/one/commands.jsonl").open("a") as log:
        log.write('{"command": "to')
    client.ran("second", 143)
    assert client.told().count("was killed") == 2

    done = client.shell(f"python3 -I -S {client.state.parent}/hook.py {client.state} relist", "not JSON")

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    guard(tmp_path, "status")
    assert "JSONDecodeError" in capsys.readouterr().out
