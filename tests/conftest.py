import os

import pytest


@pytest.fixture(autouse=True)
def _own_home_and_no_keys(monkeypatch, tmp_path_factory):
    """No test sees the real home folder, a real key or the settings of a real agent."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "CLAUDE", "CODEX", "PYTEST_ADDOPTS", "PYTEST_XDIST")):
            monkeypatch.delenv(name)
