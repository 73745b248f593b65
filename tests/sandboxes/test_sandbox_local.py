"""What is particular to the local sandbox and the supervisor's source."""

import ast
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.resources import files

import psutil
import pytest

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes import open_sandbox, supervisor


def trial():
    """Runs one, and returns its supervisor."""
    with closing(open_sandbox("local")) as sandbox:
        assert sandbox.run("ls -A . ~ | grep left; command -v api", timeout=20).output == ""
        sandbox.install(["api"], lambda call: "touch left ~/left")
        return psutil.Process(int(sandbox.run("sleep 60 & api; echo $PPID", timeout=20).output))


def test_supervisor_is_reused_and_leaks_no_descriptor():
    first = trial()
    before = first.num_fds(), psutil.Process().num_fds()
    assert {trial() for _ in range(10)} == {first}
    assert first.num_fds() == before[0]
    assert psutil.Process().num_fds() <= before[1]


def test_supervisor_that_died_while_idle_is_replaced():
    first = trial()
    first.send_signal(signal.SIGKILL)
    assert trial() != first


def test_revealing_temporary_folder_is_avoided(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with closing(open_sandbox("local")) as sandbox:
        assert "test" not in sandbox.cwd


def test_missing_temporary_folder_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    with pytest.raises(HarnessError, match="/no/such/folder"):
        open_sandbox("local")


def test_signals_that_the_harness_ignores_or_blocks_still_kill():
    script = """
import signal
from pytest_compaction.sandboxes import open_sandbox
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGCHLD])
print(open_sandbox("local").run("kill -USR1 $$", timeout=20).exit_code)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) == 128 + signal.SIGUSR1


def test_locked_and_very_deep_folders_are_removed_without_privilege():
    script = """
import os, tempfile
from pytest_compaction.sandboxes.supervisor.folder import remove
if os.getuid() == 0:  # Modes do not bind root.
    os.setuid(65534)
root = tempfile.mkdtemp(dir="/tmp")
os.chdir(root)
for _ in range(1200):
    os.mkdir("deeper")
    os.chdir("deeper")
    os.chmod("..", 0)
os.chdir("/")
remove(root)
assert not os.path.lexists(root)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", supervisor.MODULES)
def test_supervisor_has_python_39_syntax_and_no_dependency(name):
    tree = ast.parse((files(supervisor) / f"{name}.py").read_text(), feature_version=(3, 9))
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            assert {alias.name.split(".")[0] for alias in node.names} <= sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom):
            assert node.module.split(".")[0] in (
                supervisor.MODULES if node.level else sys.stdlib_module_names
            )
