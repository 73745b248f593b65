"""The contract for whose processes are whose, and for what is left afterwards."""

import os
import signal
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from pytest_compaction.base.errors import HarnessError

HARNESS = """
import os, signal, sys
from pytest_compaction.sandboxes import local, open_sandbox

signal.signal(signal.SIGINT, lambda *_: None)
kind, command = sys.argv[1:]
sandbox = local.create(use_ps=True) if kind == "local-ps" else open_sandbox(kind)
sandbox.run(command, timeout=20)
if os.fork() == 0:  # It holds copies of the harness's descriptors, and outlives it.
    sys.stdin.read()
    os._exit(0)
print(sandbox.workspace, flush=True)
print(sandbox.run("touch up; until [ -e go ]; do sleep 0.01; done", timeout=60).exit_code, flush=True)
"""


@pytest.fixture
def nap(kind):
    """A duration that marks a test's own `sleep` processes."""
    if kind == "docker" and sys.platform != "linux":
        pytest.skip("the processes of a virtual machine cannot be seen from here")
    return f"100.{uuid.uuid4().int % 10**12}"


def sleepers(nap):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", nap]]


@pytest.fixture
def harness(kind, nap, eventually):
    """A process that is in the middle of a command, and its workspace."""
    command = f"trap '' TERM; sleep {nap} & mkdir -p a/b; chmod 0 a/b a"
    with subprocess.Popen(
        [sys.executable, "-c", HARNESS, kind, command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            workspace = Path(process.stdout.readline().strip())
            eventually(lambda: (workspace / "up").exists() and sleepers(nap))
            yield process, workspace
        finally:
            process.kill()


def test_foreign_process_is_refused(sandbox, reopen):
    other = reopen()
    other.run("sleep 60 &", timeout=20)
    (neighbour,) = other.processes()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        assert not sandbox.signal(stranger.pid, signal.SIGKILL)
        assert not sandbox.signal(neighbour.pid, signal.SIGKILL)
        assert sandbox.processes() == []
        sandbox.close()
    assert stranger.returncode == 0
    assert [process.pid for process in other.processes()] == [neighbour.pid]


def test_groups_and_the_supervisor_are_refused(sandbox):
    group, supervisor = map(int, sandbox.run("sleep 60 & echo $$ $PPID", timeout=20).output.split())
    assert [sandbox.signal(pid, 0) for pid in (0, -group, supervisor)] == [False] * 3


def test_close_leaves_nothing(sandbox, nap, eventually, tmp_path):
    (tmp_path / "precious").write_text("kept")
    command = f"trap '' TERM; sleep {nap} & set -m; sleep {nap} & ln -s '{tmp_path}' link; touch ~/a"
    assert sandbox.run(command, timeout=20).exit_code == 0
    eventually(lambda: len(sleepers(nap)) == 2)
    sandbox.close()
    sandbox.close()
    assert not sleepers(nap)
    assert not sandbox.workspace.parent.exists()
    assert (tmp_path / "precious").read_text() == "kept"
    assert sandbox.processes() == []
    with pytest.raises(HarnessError, match="closed"):
        sandbox.run("true", timeout=20)


def test_daemon_is_known_and_ended(sandbox, kind, nap, eventually):
    start = f"import subprocess; child = subprocess.Popen(['sleep', '{nap}'], start_new_session=True)"
    if kind == "local-ps" or sys.platform != "linux":
        # Without adoption, a daemon has to be seen once while its parent lives.
        sandbox.install(["look"], lambda call: f": {len(sandbox.processes())}")
        start += "; subprocess.run('look')"
    assert sandbox.run(f'python3 -c "{start}"', timeout=20).exit_code == 0
    eventually(lambda: [process.argv for process in sandbox.processes()] == [("sleep", nap)])
    sandbox.close()
    assert not sleepers(nap)


def test_close_while_a_command_runs(sandbox, nap, eventually):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sandbox.run, f"sleep {nap}", timeout=60)
        eventually(lambda: sleepers(nap))
        sandbox.close()
        with pytest.raises(HarnessError, match="closed"):
            running.result()
    assert not sleepers(nap)


def test_signal_handler_raises_through_run(sandbox, nap):
    def interrupt(*_):
        raise KeyboardInterrupt

    main = threading.main_thread().ident
    sandbox.install(["ready"], lambda call: signal.pthread_kill(main, signal.SIGUSR1) or "")
    previous = signal.signal(signal.SIGUSR1, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            sandbox.run(f"sleep {nap} & sleep 0.05; ready; wait", timeout=600)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    sandbox.close()
    assert not sleepers(nap)
    assert not sandbox.workspace.exists()


def test_killed_harness_leaves_nothing(harness, nap, eventually):
    process, workspace = harness
    helpers = [
        child
        for child in psutil.process_iter(["ppid", "cmdline"])
        if child.info["ppid"] == process.pid and "-I" in (child.info["cmdline"] or ())
    ]
    process.kill()
    eventually(lambda: not workspace.parent.exists())
    assert not sleepers(nap)
    eventually(lambda: not any(map(is_live, helpers)))


def is_live(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_ctrl_c_reaches_only_the_harness_and_exit_cleans_up(harness, nap):
    process, workspace = harness
    os.killpg(process.pid, signal.SIGINT)
    (workspace / "go").touch()
    assert process.stdout.readline() == "0\n"
    assert process.wait(20) == 0
    assert not workspace.exists()
    assert not sleepers(nap)


@pytest.mark.parametrize("name", ["TERM", "KILL"])
def test_lost_supervisor_is_an_error_and_leaves_nothing(reopen, kind, nap, eventually, name):
    sandbox = reopen()
    sandbox.run(f"sleep {nap} &", timeout=20)
    eventually(lambda: sleepers(nap))
    if name == "KILL" and kind in ("bwrap", "docker"):
        # From inside, a namespace's first process cannot be killed. This is the kernel running out of memory.
        supervisor = sleepers(nap)[0].parent()
        assert "-I" in supervisor.cmdline()
        supervisor.kill()
    with pytest.raises(HarnessError):
        sandbox.run(f"kill -{name} $PPID; sleep {nap}", timeout=20)
    sandbox.close()
    assert not sleepers(nap)
    assert not sandbox.workspace.exists()
    assert reopen().run("echo fine", timeout=20).output == "fine\n"
