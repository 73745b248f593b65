"""What Codex's automatic compaction does with each answer, for another provider than OpenAI.

Give it the path of the binary.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from loopback import serve

CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
analytics.enabled = false
features = {{ plugins = false, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "{url}/v1", env_key = "KEY" }}
"""


def said(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def call(name):
    arguments = json.dumps({"cmd": "echo receipt r$((4200 + 42))"})
    return {"type": "function_call", "call_id": name, "name": "exec_command", "arguments": arguments}


def trial(case, summary):
    """The second reply reports a full context, so the third request is the summariser's."""
    requests, replies = [], [[call("call_1")], [said("My last words.")], summary]

    def answer(body):
        requests.append(json.dumps(body["input"]))
        if len(requests) == 3:
            print(f"{case}: the summariser is offered {len(body.get('tools', []))} tools")
        tokens = 900_000 if len(requests) == 2 else 9
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        items = replies.pop(0) if replies else [said("Done.")]
        done = [{"type": "response.output_item.done", "item": item} for item in items]
        return [*done, {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}}]

    with tempfile.TemporaryDirectory() as home:
        Path(home, ".codex").mkdir()
        Path(home, ".codex/config.toml").write_text(CONFIG.format(url=serve(answer)))
        env = {"HOME": home, "PATH": "/usr/bin:/bin", "KEY": "dummy"}
        for words in (["Publish v77."], ["resume", "--last", "And now?"]):
            command = [sys.argv[1], "exec", "--skip-git-repo-check", *words]
            subprocess.run(command, input=b"", env=env, cwd=home, capture_output=True, timeout=90)
    print(f"  {len(requests)} requests; the last is the next turn's: {'And now?' in requests[-1]}")
    for sought in ("v77", "r4242", "It is published", "My last words"):
        print(f"  {sought!r} sent: {sought in requests[2]}, kept after: {sought in requests[-1]}")


trial("sound", [said("It is published.")])
trial("empty", [said("")])
trial("no item", [])
trial("tool-call", [call("call_2")])
