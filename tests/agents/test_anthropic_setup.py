import gc
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from agent_rig import Rig

import pytest_compaction
from pytest_compaction.agents.anthropic import ADAPTER
from pytest_compaction.base.errors import InputError
from pytest_compaction.record.spec import AgentSpec


def check(text):
    ADAPTER.check(AgentSpec.parse(text))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("compaction=promt", "Did you mean 'prompt'"),
        ("max_tokens=0", "max_tokens must be a whole number from 1"),
        ("retries=many", "retries must be a whole number"),
        ("prompt=absent", "absent: No such file"),
        ("prompt=.", "not a regular file"),
        ("prompt=blank", "blank is empty"),
        ("prompt=latin", "latin:1: this is not UTF-8 text"),
        ("prompt=huge", "huge: larger than"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, monkeypatch, option, message):
    monkeypatch.chdir(tmp_path)
    for name, data in {
        "blank": b"\xef\xbb\xbf\r\n",
        "latin": b"R\xe9sum\xe9",
        "huge": b"x" * 100_001,
    }.items():
        Path(name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        check(f"fake:any,{option}")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ANTHROPIC_API_KEY", " "),
        ("ANTHROPIC_API_KEY", "secret\nsecret"),
        ("ANTHROPIC_BASE_URL", "secret"),
        ("ANTHROPIC_BASE_URL", "http://127.0.0.1:secret"),
    ],
)
def test_a_real_model_needs_a_key_and_an_address(api, monkeypatch, name, value):
    check("anthropic:m")
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name) as caught:
        check("anthropic:m")
    assert "secret" not in str(caught.value)
    check("fake:any")


PROGRAM = """
import gc, sys
from agent_rig import AgentSpec, Rig
from pytest_compaction.agents.anthropic import ADAPTER
ADAPTER.check(AgentSpec.parse("anthropic:m"))
Rig("fake:any", None).ask("Go.")
print(sorted({"anthropic", "httpx", "httpx2", "respx"} & sys.modules.keys()))
print(Rig("anthropic:fake:any", None).ask("Go."), gc.isenabled())
print({"anthropic", "respx"} <= sys.modules.keys())
"""


def test_the_sdk_loads_late_and_a_fake_ignores_its_variables(api, tmp_path):
    env = api.env | {
        "PYTHONPATH": os.pathsep.join(
            [str(Path(__file__).parent), str(Path(pytest_compaction.__file__).parents[1])]
        ),
        "HOME": str(tmp_path),
        "ANTHROPIC_AUTH_TOKEN": "other",
        "ANTHROPIC_PROFILE": "absent",
        "ANTHROPIC_CUSTOM_HEADERS": "x-summary-request: true\nx-name: é",
        "ANTHROPIC_OPEN_TELEMETRY": "nonsense",
        "ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES": "nonsense",
        "SSL_CERT_FILE": str(tmp_path / "absent"),
        "all_proxy": api.url,
    }
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\nfake is done True\nTrue\n", "")
    assert not api.requests


def test_nothing_of_a_session_outlives_it():
    def play():
        agent = Rig("fake:any", None)
        agent.ask("Go.")
        agent.compact()
        agent.close()
        return [weakref.ref(part) for part in (agent.log, agent.gateway, agent.session)]

    parts = play()
    gc.collect()
    gc.collect()
    assert [part() for part in parts] == [None] * 3
