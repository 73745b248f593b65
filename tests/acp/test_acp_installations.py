"""Each way of installing a program runs confined, and shows no more of the machine than it needs."""

import os
import shutil
import sys
import venv
from contextlib import closing
from pathlib import Path

import pytest
from needs import need_sandbox

import pytest_compaction
from pytest_compaction import agents, sandboxes
from pytest_compaction.record.spec import AgentSpec

pytestmark = pytest.mark.parametrize("sandbox", ["bwrap", "docker"])


def run_in(sandbox, text, command):
    """In the command, PROGRAM stands for the words that start it."""
    need_sandbox(sandbox)
    spec = AgentSpec.parse(text)
    program = agents.adapter_for(spec).program(spec)
    with closing(sandboxes.open_sandbox(sandbox, programs=[program])) as opened:
        words = " ".join([*program.launcher, opened.locate(program)])
        return opened.run(command.replace("PROGRAM", words), timeout=60).output.splitlines()


@pytest.mark.parametrize("symlinks", [True, False])
def test_a_tool_in_the_home_folder_runs_and_the_rest_stays_hidden(tiny, script, sandbox, symlinks):
    home = Path.home()
    (home / "diary").write_text("private")
    venv.create(tool := home / ".local/share/tools/tiny", symlinks=symlinks)
    (next(tool.glob("lib/*/site-packages")) / "part.py").write_text("print('found')")
    script(tool / "bin/tiny", tool / "bin/python", "import part; raise SystemExit")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tiny").symlink_to(tool / "bin/tiny")
    command = f"PROGRAM; ls -A {home}; touch {tool}/new 2>&1 | grep -o Read-only"
    assert run_in(sandbox, f"{tiny()},binary=~/.local/bin/tiny", command) == ["found", ".local", "Read-only"]


def test_a_node_package_comes_with_its_neighbours_and_its_runtime(tiny, tmp_path, monkeypatch, sandbox):
    """A copy of bash stands in for Node, which is found in the same way."""
    (runtime := tmp_path / "runtime/bin").mkdir(parents=True)
    shutil.copy("/bin/bash", runtime / "knot")
    monkeypatch.setenv("PATH", f"{runtime}{os.pathsep}{os.environ['PATH']}")
    (packages := tmp_path / "app/node_modules/tiny").mkdir(parents=True)
    (packages.parent / "neighbour").write_text("found")
    (packages / "cli").write_text(f"#!/usr/bin/env -S knot\ncat {packages.parent}/neighbour")
    (packages / "cli").chmod(0o755)
    assert run_in(sandbox, f"{tiny()},binary={packages}/cli", "PROGRAM") == ["found"]


def test_a_standalone_binary_comes_alone_unless_more_is_named(tiny, tmp_path, sandbox):
    (folder := tmp_path / "alone").mkdir()
    shutil.copy("/bin/ls", folder / "tiny")
    for name in ("data", "diary"):
        (folder / name).touch()
    spec = f"{tiny()},binary={folder}/tiny,mount={folder}/data"
    assert run_in(sandbox, spec, f"PROGRAM {folder}") == ["data", "tiny"]


def test_our_scenarios_stay_hidden_in_a_folder_that_is_mounted(tiny, sandbox):
    package = Path(pytest_compaction.__file__).resolve().parent
    assert run_in(sandbox, f"{tiny()},mount={package.parent}", f"ls -A {package} && echo empty") == ["empty"]


def test_a_trial_runs(tiny, play, script, tmp_path, sandbox):
    script(tmp_path / "bin/tiny", os.path.realpath(sys.executable))
    record = play(tiny(), sandbox=sandbox)
    assert (record.verdict.outcome, record.trial.sandbox) == ("pass", sandbox), record.error
