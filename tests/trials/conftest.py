import pytest
from mock_api import MockAPI
from trial_rig import Stage


@pytest.fixture
def stage(compaction, tmp_path, monkeypatch):
    with MockAPI() as api:
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        yield Stage(compaction, tmp_path, api)
