import os
import sys
from pathlib import Path

import pytest
from needs import need_sandbox

from pytest_compaction.record.trial import read_record

HERE = Path(__file__).parent


@pytest.fixture
def script():
    """Writes the tiny program as an executable with a given first line."""

    def write(path, interpreter=sys.executable, first=""):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!{interpreter}\n{first}\n{(HERE / 'tiny.py').read_text()}")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def tiny(tmp_path, monkeypatch, script):
    """Puts the tiny program on the PATH. Gives its spec, with pairs of texts replaced in its profile."""
    script(tmp_path / "bin/tiny")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def spec(*changes, model="fake:careful"):
        text = (HERE / "tiny.yaml").read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "tiny.yaml").write_bytes(text.encode())
        return f"acp:{model},profile={tmp_path / 'tiny.yaml'}"

    return spec


@pytest.fixture
def play(compaction):
    """Runs one trial, and gives its record."""

    def play(spec, scenario="exit143", **options):
        need_sandbox(options.get("sandbox", "bwrap"))
        return read_record(compaction.run(scenario, spec, seed=3, **options).record)

    return play
