"""Workers, near and far."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import user
from needs import need_sandbox, unmet
from nightly_rig import options, outcomes, project, records

import pytest_compaction
from pytest_compaction.sandboxes.engine import DEFAULT_IMAGE

WHERE = """
import os, socket
def pytest_runtest_makereport(item):
    item.user_properties.append(("place", f"{socket.gethostname()} {os.path.exists('../far')}"))
"""


def container(name, folder):
    """A --tx spec: this Python and the project, read-only, and nothing else of this machine."""
    shown = {sys.prefix, sys.base_prefix, str(Path(pytest_compaction.__file__).parents[1]), str(folder)}
    command = ["docker", "run", "-i", "--rm", "--init", "--network=none", "--read-only", "--cap-drop=ALL"]
    command += [f"--hostname={name}", f"--user={os.getuid()}", "--tmpfs=/tmp:exec", f"--workdir={folder}"]
    command += [f"--volume={path}:{path}:ro" for path in sorted(shown - {"/usr"})]
    return f"--tx=popen//python={shlex.join([*command, DEFAULT_IMAGE, sys.executable])}"


def essence(record):
    """All but the clock, the process ids, and the machine's own folders and versions."""
    kept = {key: record[key] for key in ("trial", "verdict", "canaries", "scenario", "digest", "repeat")}
    events = [{k: v for k, v in event.items() if k not in ("time", "pids")} for event in record["events"]]
    return kept | {"events": repr(events).replace(record["cwd"], "CWD")}


def test_workers_in_separate_containers_give_a_serial_runs_records(tmp_path):
    need_sandbox("docker")
    if sys.platform != "linux" or not shutil.which("docker"):
        unmet("this needs the docker command, and a Python that runs in a Linux container")
    folder = project(tmp_path / "project")
    (folder / "conftest.py").write_text(WHERE)
    arguments = [*options("liar", 3), "--scenario-agent=python:mine.honest", "--scenario-seed=4"]
    arguments += ["-p", "no:cacheprovider"]
    workers = [container(name, folder) for name in ("one", "two")]
    far = user.pytest(folder, *arguments, *workers, "--scenario-out=../far", "--junitxml=../far.xml")
    assert (far.status, "3 failed, 3 passed" in far.output) == (1, True), far.output
    junit = (tmp_path / "far.xml").read_text()
    assert ['"one False"' in junit, '"two False"' in junit, ' True"' in junit] == [True, True, False]
    assert user.pytest(folder, *arguments, "--scenario-out=../near").status == 1
    near, far = ({n: essence(r) for n, r in records(tmp_path / out).items()} for out in ("near", "far"))
    assert len(near) == 6
    assert far == near


def test_a_crashed_worker_leaves_an_error(tmp_path):
    project(tmp_path, crash=2)
    run = user.pytest(tmp_path, *options("moody", 3), "-n1", "--scenario-out=out")
    assert (run.status, "2 passed, 1 error" in run.output) == (1, True), run.output
    assert outcomes(tmp_path / "out") == ["pass", "error", "pass"]
    [crashed] = [record for record in records(tmp_path / "out").values() if record["error"]]
    assert "worker crashed" in crashed["verdict"]["explanation"]
    assert crashed["events"]
