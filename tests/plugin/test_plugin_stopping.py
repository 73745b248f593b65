"""However a run ends in mid-trial, no process is left, the record is on disk, and no stack is shown."""

import os
import signal
import time
from contextlib import suppress

import psutil
import pytest
import user

from pytest_compaction.record.trial import read_record

HANGS = """format: 1
title: A command that never ends
steps:
  - ask: Wait.
    fake: [{run: "sleep 600 & echo $! > 'FOLDER/draft'; mv 'FOLDER/draft' 'FOLDER/pid'; wait"}]
  - compact: {}
facts: {a: {kind: path, disk: {exists: a}}}
"""


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop_in_mid_trial(folder, stop, *arguments, extra=""):
    (folder / "hangs.yaml").write_text(HANGS.replace("FOLDER", str(folder)) + extra)
    process = user.start(
        folder,
        "pytest",
        *("--scenario=hangs.yaml", "--scenario-agent=fake:careful", "--scenario-out=out", *arguments),
        start_new_session=True,
    )
    try:
        wait_for(lambda: (folder / "pid").exists() or process.poll() is not None)
        assert process.poll() is None, user.finish(process).output
        family = psutil.Process(process.pid).children(recursive=True)
        assert int((folder / "pid").read_text()) in [member.pid for member in family]
        stop(process)
        run = user.finish(process)
    finally:
        process.kill()
    wait_for(lambda: not any(map(alive, family)))
    assert not run.shows_our_code(), run.output
    [path] = (folder / "out" / "trials").glob("*.json")
    record = read_record(path)
    assert record.verdict.outcome == "error"
    assert "sleep 600" in record.events[-1].model_dump_json()
    return run


@pytest.mark.parametrize(
    ("stop", "arguments"),
    [
        pytest.param(lambda process: os.killpg(process.pid, signal.SIGINT), [], id="ctrl-c"),
        pytest.param(lambda process: os.killpg(process.pid, signal.SIGINT), ["-n1"], id="ctrl-c-worker"),
        pytest.param(lambda process: process.terminate(), [], id="sigterm"),
    ],
)
def test_an_interrupted_run_still_reports(stop, arguments, tmp_path):
    run = stop_in_mid_trial(tmp_path, stop, *arguments)
    assert run.status == 2
    assert [row["outcome"] for row in user.trials(tmp_path / "out")] == ["error"]


def test_sigkill(tmp_path):
    assert stop_in_mid_trial(tmp_path, lambda process: process.kill()).status == -signal.SIGKILL


def test_the_users_timeout_wins_and_dumps_no_stack(tmp_path):
    # The alarm is brought forward, so that it cannot come before the command on a busy machine.
    options = ["--timeout=200", "--timeout-method=thread", "-s"]
    run = stop_in_mid_trial(
        tmp_path, lambda process: process.send_signal(signal.SIGALRM), *options, extra="timeout: 1ms\n"
    )
    assert run.status == 1
    assert "Timeout after 200s" in run.output


def test_the_scenarios_own_timeout_ends_each_trial(tmp_path):
    (tmp_path / "hangs.yaml").write_text(HANGS.replace("FOLDER", str(tmp_path)) + "timeout: 1s\n")
    run = user.pytest(tmp_path, "--scenario=hangs.yaml", "--scenario-out=out")
    assert run.status == 1
    assert not run.shows_our_code(), run.output
    assert ["Timeout after 1s" in row["explanation"] for row in user.trials(tmp_path / "out")] == [True] * 2
