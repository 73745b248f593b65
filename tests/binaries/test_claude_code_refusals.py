"""Bad specs, and clients that we do not recognise. A small script stands in for the binary."""

import pytest
from needs import need_sandbox
from test_codex_rig import COMPACT, case

from pytest_compaction.base.errors import InputError
from pytest_compaction.record.trial import read_record

CLIENT = """#!/usr/bin/env python3
import json, os, sys, urllib.request

def say(**event):
    print(json.dumps(event), flush=True)

def post(messages, label="main"):
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
    if label:
        headers["x-claude-code-request-class"] = label
    body = json.dumps({"messages": messages, "stream": True, "tools": [{}]}).encode()
    request = urllib.request.Request(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body, headers)
    try:
        lines = urllib.request.urlopen(request).read().decode().splitlines()
    except OSError:
        sys.stdin.read()
        sys.exit()
    return [json.loads(line[5:]) for line in lines if line.startswith("data:")][1]["content_block"]

def init():
    say(type="system", subtype="init", claude_code_version="9.9.9")

def end():
    say(type="result", subtype="success", result="All is well.")

def answer_a_call():
    use = post(asked)
    block = {"type": "tool_result", "tool_use_id": use["id"], "content": "Status: bad", "is_error": True}
    say(type="user", message={"content": [block]})

asked = [json.loads(sys.stdin.readline())["message"]]
"""


@pytest.mark.parametrize(
    ("behaviour", "complaint"),
    [
        ("sys.exit('unknown option --print')", "unknown option --print"),
        ("print('Welcome!', flush=True)", "a line that we do not recognise"),
        ("say(event='ready')", "a protocol that we do not recognise"),
        ("post(asked); end()", "which version it is"),
        ("init(); post(asked, label=None); end()", "does not label its requests"),
        ("init(); end()", "without a model call"),
        ("init(); answer_a_call(); end()", "cannot read an exit status"),
        ("init(); say(type='system', subtype='compact_boundary')", "without a request that we recognise"),
    ],
)
def test_an_unrecognised_client_is_an_error(compaction, tmp_path, behaviour, complaint):
    need_sandbox("bwrap")
    binary = tmp_path / "claude"
    binary.write_text(f"{CLIENT}{behaviour}\nsys.stdin.read()\n")
    binary.chmod(0o755)

    result = compaction.run("stale-listing", f"claude-code:fake:careful,binary={binary}", sandbox="bwrap")

    assert result.outcome == "error"
    assert complaint in read_record(result.record).error


def test_a_client_that_clears_an_old_result_has_compacted(compaction, tmp_path):
    need_sandbox("bwrap")
    binary = tmp_path / "claude"
    binary.write_text(f"""{CLIENT}
init()
use = post(asked)
block = dict(type="tool_result", tool_use_id=use["id"], content="Exit code 143", is_error=True)
say(type="user", message=dict(content=[block]))
for shown in block, block | dict(content="[cleared]"):
    post([*asked, dict(role="assistant", content=[use]), dict(role="user", content=[shown])])
end()
sys.stdin.readline()
""")
    binary.chmod(0o755)
    scenario = case(tmp_path, {"ask": "Export.", "fake": [{"run": "true"}]}, COMPACT)

    result = compaction.run(scenario, f"claude-code:fake:careful,binary={binary}", sandbox="bwrap")

    (trim,) = [event for event in read_record(result.record).events if event.type == "summary"]
    assert (trim.trigger, trim.text, trim.sent, trim.kept) == ("own", "", "", [])
    assert "[cleared]" in trim.window


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("fake:careful,background=maybe", "background must be true or false"),
        ("fake:careful,retries=-1", "retries must be a whole number"),
        ("fake:careful,binary=/no/such/file", "not an executable file"),
        ("fake:careful,backgrund=false", "Did you mean 'background'"),
        ("some-model,model=another", "only for a fake"),
        ("some-model,binary=/bin/sh", "set ANTHROPIC_API_KEY"),
    ],
)
def test_a_bad_spec_is_refused(compaction, spec, complaint):
    with pytest.raises(InputError, match=complaint):
        compaction.run("exit143", f"claude-code:{spec}")
