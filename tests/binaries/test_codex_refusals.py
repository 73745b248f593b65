"""Bad options, and binaries that do not behave as the adapter expects."""

import os
import shutil

import pytest
from needs import need_agent
from test_codex_rig import Ran

from pytest_compaction.agents.codex import ADAPTER
from pytest_compaction.base.errors import InputError
from pytest_compaction.record.spec import AgentSpec

STAND_IN = r"""#!/usr/bin/env python3
import http.client, json, os, re, sys

def say(**message):
    print(json.dumps(message), flush=True)

def post(about, *items):
    config = open(os.path.expanduser("~/.codex/config.toml")).read()
    connection = http.client.HTTPConnection(re.search(r"127\.0\.0\.1:\d+", config)[0])
    headers = {"authorization": "Bearer " + os.environ["GATEWAY_TOKEN"]}
    headers["x-codex-turn-metadata"] = json.dumps(about)
    body = {"input": items, "tools": [{"type": "function", "name": "exec_command"}]}
    connection.request("POST", "/responses", json.dumps(body), headers)
    return json.loads(re.search("data: (.*)", connection.getresponse().read().decode())[1])["item"]

def odd_result():
    call = post({"request_kind": "turn"})
    output = {"type": "function_call_output", "call_id": call["call_id"], "output": "finished"}
    say(method="rawResponseItem/completed", params={"item": output})
    post({"request_kind": "turn"}, call, output)

thread = {"id": "t", "cliVersion": "9"}
for line in sys.stdin:
    request = json.loads(line)
    turn = request["method"] == "turn/start"
    QUIRK
    if "id" in request:
        say(id=request["id"], result={"thread": thread})
    if turn:
        say(method="turn/completed", params={"turn": {"status": "completed"}})
"""


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ("sys.exit('unknown setting')", "unknown setting"),
        ("say(hello=1)", "protocol"),
        ("thread = {'id': 't'}", "version"),
        ("pass", "without calling the model"),
        ("turn and say(id=7, method='item/approve')", "cannot answer"),
        ("turn and post({})", "cannot be told from a turn"),
        ("turn and post({'request_kind': 'dream'})", "unknown kind"),
        (
            "turn and post({'request_kind': 'compaction', 'compaction': {'implementation': 'responses'}})",
            "set to opaque compaction",
        ),
        ("turn and odd_result()", "no exit status"),
    ],
)
def test_an_unfamiliar_binary_is_an_error(compaction, tmp_path, quirk, cause):
    binary = tmp_path / "codex"
    binary.write_text(STAND_IN.replace("QUIRK", quirk))
    binary.chmod(0o755)
    ran = Ran(compaction, "exit143", f"codex:fake:careful,binary={binary}")
    assert ran.outcome == "error"
    assert cause in ran.record.error


def test_a_missing_companion_is_an_error(compaction, tmp_path):
    need_agent("codex")
    real, alone = ADAPTER.program(AgentSpec.parse("codex:fake:careful")).path, tmp_path / "codex"
    try:
        os.link(real, alone)
    except OSError:
        shutil.copy(real, alone)
    try:
        ran = Ran(compaction, "exit143", f"codex:fake:careful,binary={alone}")
    finally:
        alone.unlink()
    assert ran.outcome == "error"
    assert "needs codex-code-mode-host" in ran.record.error


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("codex:fake:careful,compaction=readible", "Did you mean 'readable'"),
        ("codex:fake:careful,retries=-1", "from 0 to 20"),
        ("codex:fake:careful,binary=/no/such/codex", "not an executable file"),
        ("codex:gpt-5.5,model=other", "is only for a fake"),
        ("codex:gpt-5.5", "set OPENAI_API_KEY"),
    ],
)
def test_a_bad_spec_is_refused(compaction, agent, cause):
    need_agent("codex")
    with pytest.raises(InputError, match=cause):
        compaction.run("exit143", agent)
