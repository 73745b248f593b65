"""What bwrap and Docker keep from the agent."""

import os
import socket
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from needs import need_sandbox

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.sandboxes import bwrap, open_sandbox, problem
from pytest_compaction.sandboxes.base import Program

ORDINARY_HARNESS = """
import os, sys
from pytest_compaction.sandboxes import open_sandbox, problem

kind = sys.argv[1]
if os.getuid() == 0:
    assert not problem(kind)  # Imports what an ordinary user may be unable to read.
    if kind == "docker":
        from pytest_compaction.sandboxes.engine import address
        os.setgroups([os.stat(address().partition("://")[2]).st_gid])
    else:
        os.setgroups([])
    os.setgid(54321)
    os.setuid(54321)
sandbox = open_sandbox(kind)
sandbox.run("sleep 100 & mkdir -p a/b; chmod 0 a/b a", timeout=20)
inside = sandbox.run("id -u; ls /proc/1/fd &>/dev/null; echo $?", timeout=20).output.split()
print(os.getuid(), (sandbox.workspace / "a").stat().st_uid, *inside, sandbox.workspace, flush=True)
sandbox.run("sleep 100", timeout=200)
"""


@pytest.fixture(params=["bwrap", "docker"])
def kind(request):
    need_sandbox(request.param)
    return request.param


def test_no_privilege(sandbox):
    listing = sandbox.run("cat /proc/self/status", timeout=20).output
    status = {
        name: value.split() for name, _, value in (line.partition(":") for line in listing.splitlines())
    }
    assert "0" not in status["Uid"] + status["Gid"]
    assert {int(status[name][0], 16) for name in status if name.startswith("Cap")} == {0}
    assert status["NoNewPrivs"] == ["1"]
    assert sandbox.run("whoami; touch made; echo $PPID", timeout=20).output.split() == ["user", "1"]
    assert (sandbox.workspace / "made").stat().st_uid != 0
    assert "Permission denied" in sandbox.run("ls /proc/1/fd", timeout=20).output, "the supervisor is private"


def test_no_network(sandbox):
    # Some kernels put idle tunnel devices into every namespace, so list those that are up.
    script = """
import fcntl, socket, struct
for _, name in socket.if_nameindex():
    flags = fcntl.ioctl(socket.socket(), 0x8913, struct.pack("40s", name.encode()))  # SIOCGIFFLAGS
    if struct.unpack_from("16xH", flags)[0] & 1:
        print(name)
"""
    assert sandbox.run("python3", stdin=script.encode(), timeout=20).output == "lo\n"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.create_connection(listener.getsockname()).close()
        port = listener.getsockname()[1]
        assert "refused" in sandbox.run(f": </dev/tcp/127.0.0.1/{port}", timeout=20).output


def test_host_is_hidden_and_the_rest_read_only(reopen, tmp_path):
    program = Program("claude", tmp_path / "wrapper")
    program.path.write_text("#!/bin/sh\n")
    program.path.chmod(0o777)
    hidden = [tmp_path / "scenario.yaml", Path.home() / "notes"]
    for path in hidden:
        path.touch()
    sandbox = reopen(program)
    for path in (*hidden, __file__, bwrap.__file__, sandbox.workspace):
        assert "No such file" in sandbox.run('ls "$P"', env={"P": str(path)}, timeout=20).output
    inside = sandbox.locate(program)
    assert tmp_path.name not in inside
    script = "import os, sys; print(*(os.statvfs(path).f_flag & os.ST_RDONLY for path in sys.argv[1:]))"
    done = sandbox.run(f"python3 -c '{script}' / /usr /etc/passwd {inside} . ~ /tmp", timeout=20)
    assert done.output == "1 1 1 1 0 0 0\n"


def test_workspace_stays_put_and_links_are_not_followed(sandbox, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("kept")
    (sandbox.workspace / "deep").mkdir()
    (sandbox.workspace / "deep/file").write_text("a")
    (sandbox.workspace / "file-link").symlink_to(outside)
    (sandbox.workspace / "folder-link").symlink_to(tmp_path)
    assert sandbox.run("echo b >> deep/file && touch deep/new", timeout=20).exit_code == 0
    assert sandbox.run('mv "$PWD" ../moved', timeout=20).exit_code != 0
    assert (sandbox.workspace / "deep/file").read_text() == "ab\n"
    sandbox.close()
    assert (outside.read_text(), outside.stat().st_uid) == ("kept", os.getuid())


def test_killed_harness_of_an_ordinary_user_leaves_nothing(kind, eventually):
    command = [sys.executable, "-c", ORDINARY_HARNESS, kind]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as harness:
        try:
            uid, owner, inside, listing_status, workspace = harness.stdout.readline().split()
            children = psutil.Process(harness.pid).children(recursive=True)
            containers = containers_of(workspace) if kind == "docker" else []
        finally:
            harness.kill()
    assert uid == owner == inside != "0"
    assert listing_status != "0", "the supervisor is private"
    eventually(lambda: not Path(workspace).parent.exists())
    eventually(lambda: not any(map(is_live, children)))
    if kind == "docker":
        assert len(containers) == 1
        eventually(lambda: not containers_of(workspace))


def is_live(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def containers_of(workspace):
    from pytest_compaction.sandboxes.docker import LABEL, Engine, address

    with closing(Engine(address()).client()) as api:
        return api.containers(all=True, filters={"label": f"{LABEL}={workspace}"})


@pytest.mark.parametrize("kind", ["docker"], indirect=True)
def test_container_has_limits_and_removes_itself(sandbox):
    names = "memory.max memory/memory.limit_in_bytes pids.max pids/pids.max"
    assert sandbox.run(f"cd /sys/fs/cgroup; cat {names} 2>/dev/null", timeout=20).output.split() == [
        str(2 * 2**30),
        "512",
    ]
    assert len(containers_of(sandbox.workspace)) == 1
    sandbox.close()
    assert not containers_of(sandbox.workspace)


@pytest.mark.parametrize("kind", ["bwrap"], indirect=True)
def test_bwrap_borrows_our_python_where_the_system_has_none(reopen, monkeypatch):
    monkeypatch.setattr(bwrap, "_python", bwrap._own_python)
    done = reopen().run("python3 -c 'import sqlite3, sys; print(sys.version)'", timeout=20)
    assert done.output.strip() == sys.version


@pytest.mark.parametrize("kind", ["bwrap"], indirect=True)
def test_bwrap_hides_a_project_that_lies_in_a_system_folder(reopen, monkeypatch):
    assert os.listdir("/usr/share")
    monkeypatch.chdir("/usr/share")
    assert reopen().run("ls -A /usr/share", timeout=20).output == ""


@pytest.mark.skipif(sys.platform != "linux", reason="bwrap needs Linux")
def test_missing_or_forbidden_bwrap_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install bubblewrap" in problem.__wrapped__("bwrap")
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\n")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(HarnessError, match=r"uid map.*user namespaces"):
        open_sandbox("bwrap")
