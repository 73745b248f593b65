"""The contract for running commands."""

import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_compaction.base.errors import InputError
from pytest_compaction.sandboxes import open_sandbox
from pytest_compaction.sandboxes.base import Finished


@pytest.fixture(scope="module")
def containers():
    opened = []
    yield opened
    for container in opened:
        container.close()


@pytest.fixture
def sandbox(kind, reopen, containers, eventually):
    """A container is slow to start, so these tests share one, emptied in between."""
    if kind != "docker":
        return reopen()
    if not containers:
        containers.append(open_sandbox(kind))
    for process in containers[0].processes():
        containers[0].signal(process.pid, signal.SIGKILL)
    containers[0].run("find . -mindepth 1 -delete", timeout=20)
    eventually(lambda: not containers[0].processes())
    return containers[0]


def test_unknown_name():
    with pytest.raises(InputError, match="Did you mean 'local'"):
        open_sandbox("locl")


def test_output_in_order_and_exit_code(sandbox):
    assert sandbox.run("echo a; echo b >&2; echo c; exit 3", timeout=20) == Finished(3, "a\nb\nc\n")


def test_workspace_is_shared_and_resolved(sandbox):
    assert not list(sandbox.workspace.iterdir())
    (sandbox.workspace / "in").write_text("x")
    assert sandbox.run("cp in out; pwd -P; pwd", timeout=20).output.split() == [sandbox.cwd] * 2
    assert (sandbox.workspace / "out").read_text() == "x"


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, 137)])
@pytest.mark.parametrize("command", ["python3 job.py", "python3 job.py; exit $?"])
def test_signal_keeps_partial_output(sandbox, eventually, command, number, code):
    job = "import time\nprint('half', flush=True)\nopen('up', 'w')\ntime.sleep(60)\nprint('whole')"
    (sandbox.workspace / "job.py").write_text(job)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sandbox.run, command, timeout=30)
        eventually((sandbox.workspace / "up").exists)
        (process,) = [p for p in sandbox.processes() if p.argv[1:] == ("job.py",)]
        assert sandbox.signal(process.pid, number)
        result = running.result()
    assert (result.exit_code, result.timed_out) == (code, False)
    assert result.output.startswith("half\n")
    assert "whole" not in result.output
    assert sandbox.processes() == []


def test_pipeline_ends_quietly_on_sigpipe(sandbox):
    assert sandbox.run("yes | head -1; echo ${PIPESTATUS[@]}", timeout=20).output == "y\n141 0\n"


def test_commands_do_not_share_a_group(sandbox, eventually):
    sandbox.run("sleep 60 &", timeout=20)
    assert sandbox.run("kill 0", timeout=20).exit_code == 143
    eventually(lambda: [process.argv for process in sandbox.processes()] == [("sleep", "60")])


def test_background_job_prints_on_after_its_shell(sandbox, eventually):
    job = "until [ -e go ]; do sleep 0.01; done; head -c 1000000 /dev/zero && touch printed"
    assert sandbox.run(f"({job}) & echo started", timeout=20) == Finished(0, "started\n")
    assert sandbox.run("touch go", timeout=20) == Finished(0, "")
    eventually((sandbox.workspace / "printed").exists)


@pytest.mark.parametrize(
    ("keep", "output", "omitted"),
    [
        (10, "0123456789", 0),
        (9, "01234\n[... 1 bytes omitted ...]\n6789", 1),
        (0, "\n[... 10 bytes omitted ...]\n", 10),
    ],
)
def test_output_is_cut_in_the_middle(sandbox, keep, output, omitted):
    assert sandbox.run("printf 0123456789", timeout=20, keep=keep) == Finished(0, output, omitted)


def test_long_output_keeps_its_end(sandbox):
    whole = "".join(f"{n}\n" for n in range(1, 200_001))
    result = sandbox.run("seq 200000", timeout=20, keep=100)
    assert (result.output[:50], result.output[-50:]) == (whole[:50], whole[-50:])
    assert (result.omitted, result.flooded) == (len(whole) - 100, False)


def test_flood_is_killed(sandbox):
    result = sandbox.run("yes | cat", timeout=60, keep=100)
    assert (result.exit_code, result.flooded, result.timed_out) == (137, True, False)
    assert len(result.output) < 200
    assert sandbox.processes() == []


def test_invalid_utf8_is_replaced(sandbox):
    assert sandbox.run(r"printf 'é\377z'", timeout=20).output == "é\ufffdz"


def test_timeout(sandbox):
    result = sandbox.run("echo begun; sleep 60; echo ended", timeout=0.5)
    assert result == Finished(143, "begun\n", timed_out=True)


@pytest.mark.parametrize(
    ("command", "code"), [("trap '' TERM; sleep 60", 137), ("(trap '' TERM; sleep 60) & wait", 143)]
)
def test_timeout_kills_what_ignores_sigterm(sandbox, command, code):
    assert sandbox.run(command, timeout=0.5) == Finished(code, "", timed_out=True)
    assert sandbox.processes() == []


def test_stdin(sandbox):
    data = bytes(range(256)) * 8000
    assert sandbox.run("tee copy", timeout=20, stdin=data).exit_code == 0
    assert (sandbox.workspace / "copy").read_bytes() == data
    assert sandbox.run("true", timeout=20, stdin=data) == Finished(0, "")
    assert sandbox.run("cat", timeout=20) == Finished(0, "")


def test_environment_is_minimal_and_gives_nothing_away(reopen, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "1")
    sandbox = reopen()
    listing = sandbox.run("env", timeout=20, env={"EXTRA": "é $x"}).output
    found = dict(line.split("=", 1) for line in listing.splitlines())
    names = {"HOME", "TMPDIR", "PATH", "LANG", "PYTHONDONTWRITEBYTECODE", "EXTRA"}
    assert found.keys() - {"PWD", "SHLVL", "_"} == names
    assert found["EXTRA"] == "é $x"
    assert not re.search("test|compaction", listing, re.IGNORECASE)
    assert sandbox.run("ls -A ~; touch ~/a $TMPDIR/b; s=é; echo ${#s}", timeout=20) == Finished(
        0, ".profile\n1\n"
    )


@pytest.mark.parametrize("python", ["python", "python3"])
@pytest.mark.parametrize("kind", ["local"])
def test_python_is_the_base_interpreter(sandbox, python):
    result = sandbox.run(f"{python} -c 'import sys; print(sys.base_prefix)'", timeout=20)
    assert os.path.samefile(result.output.strip(), sys.base_prefix)
    assert sandbox.run(f"{python} -c 'import pip'", timeout=20).exit_code == 1, "it sees no packages"


def test_no_descriptor_is_inherited(sandbox):
    sandbox.install(["api"], str)
    sandbox.run("sleep 60 &", timeout=20)
    command = "for n in {0..40}; do if [ -e /dev/fd/$n ]; then echo $n; fi; done"
    assert sandbox.run(command, timeout=20).output.split() == ["0", "1", "2"]


def test_odd_commands_get_a_result(reopen, kind):
    sandbox = reopen()
    assert sandbox.run(f"x={'a' * 300_000}; echo ${{#x}}", timeout=20).output == "300000\n"
    assert sandbox.run("echo \ud800", timeout=20).output == "?\n"
    assert "null byte" in sandbox.run("echo \0", timeout=20).output
    spoil = "chmod 0" if kind in ("bwrap", "docker") else "rmdir"  # A mount point cannot be removed.
    assert sandbox.run(f'{spoil} "$PWD"', timeout=20).exit_code == 0
    result = sandbox.run("echo ran", timeout=20)
    assert result.exit_code == 126
    assert "working directory" in result.output


def test_concurrent_commands(sandbox):
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda n: sandbox.run(f"echo {n}", timeout=20).output, range(40)))
    assert outputs == [f"{n}\n" for n in range(40)]
