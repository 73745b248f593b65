"""What Claude Code's /compact does with empty summary tags. Give it the path of the binary."""

import json
import subprocess
import sys
import tempfile

from loopback import serve

COMMAND = {"command": "echo receipt r$((4200 + 42))"}


def trial(summary):
    requests, compacting = [], False

    def answer(body):
        requests.append(json.dumps(body["messages"]))
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": summary if compacting else "Done."}
        if len(requests) == 1:
            block, stop = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(COMMAND)}
        usage = {"input_tokens": 9, "output_tokens": 9}
        message = {"id": f"msg_{len(requests)}", "role": "assistant", "model": body["model"], "content": []}
        return [
            {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]

    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PATH": "/usr/bin:/bin", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        env |= {"ANTHROPIC_BASE_URL": serve(answer), "ANTHROPIC_API_KEY": "dummy"}
        for number, prompt in enumerate(["Publish v77.", "Go on.", "Go on.", "/compact", "And now?"]):
            compacting, before = prompt == "/compact", len(requests)
            command = [sys.argv[1], "--print", "--permission-mode=dontAsk", "--allowedTools=Bash"]
            command += ["--continue"] * bool(number)
            subprocess.run(command, input=prompt.encode(), env=env, cwd=home, capture_output=True, timeout=90)
            if compacting:
                print(f"{summary!r}: {len(requests) - before} summary calls")
    for sought in ("v77", "r4242", "It is published", ".jsonl"):
        print(f"  {sought!r} sent: {sought in requests[-2]}, kept after: {sought in requests[-1]}")


for summary in ("<summary>It is published.</summary>", "<summary></summary>", ""):
    trial(summary)
