"""A small ACP program, as a user might have one. Its argument names a way in which it misbehaves."""

import contextlib
import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

FAULT = sys.argv[1] if sys.argv[1:] else ""
SETTINGS = json.loads((Path.home() / ".tiny/settings.json").read_text())
PROPERTIES = {"line": {"type": "string"}, "wait": {"type": "boolean"}}
TOOLS = [{"type": "function", "function": {"name": "sh", "parameters": {"properties": PROPERTIES}}}]
history = []


def write(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def show(text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    write(method="session/update", params={"sessionId": "s", "update": update})


def complete(system, messages, **more):
    body = {
        "model": SETTINGS["model"],
        "messages": [{"role": "system", "content": system}, *messages],
        **more,
    }
    request = urllib.request.Request(
        f"{SETTINGS['url']}/chat/completions",
        json.dumps(body).encode(),
        {"authorization": f"Bearer {os.environ['TINY_KEY']}"},
    )
    with urllib.request.urlopen(request) as response:
        answer = json.load(response)
    return answer["choices"][0]["message"], answer["usage"]["prompt_tokens"]


def compact():
    cut = max(len(history) - SETTINGS["tail"].get("keep", 50), 0)
    while cut < len(history) and history[cut]["role"] == "tool":
        cut -= 1
    if cut > (head := SETTINGS.get("head", 0)):
        asked = [*history[head:cut], {"role": "user", "content": "Write a summary of the above."}]
        history[head:cut] = [{"role": "user", "content": complete("You take notes.", asked)[0]["content"]}]


def run(call):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("reject_once", "allow_once")]
    params = {"sessionId": "s", "toolCall": {"toolCallId": call["id"]}, "options": options}
    write(id="ask", method="session/request_permission", params=params)
    assert json.loads(input())["result"]["outcome"]["optionId"] == "allow_once"
    given = json.loads(call["function"]["arguments"])
    assert given["wait"] is True
    done = subprocess.run(
        ["bash", "-lc" if FAULT == "login-shell" else "-c", given["line"]], capture_output=True, text=True
    )
    return f"{done.stdout}{done.stderr}[status {done.returncode}]"


def probe():
    with contextlib.suppress(urllib.error.HTTPError):
        urllib.request.urlopen(f"{SETTINGS['url']}/models")


def turn(prompt):
    probe()
    if not history:
        complete("Generate a title for this chat.", [{"role": "user", "content": prompt}])
    history.append({"role": "user", "content": prompt})
    while True:
        message, size = complete("You are tiny.", history, tools=TOOLS)
        history.append(message)
        for call in message.get("tool_calls") or []:
            history.append({"role": "tool", "tool_call_id": call["id"], "content": run(call)})
        if size > 100_000:
            compact()
        if not message.get("tool_calls"):
            return show(message["content"])


def answer(method, params):
    if method == "initialize":
        version = {"newer": 99, "garbles": "one"}.get(FAULT, 1)
        return {"result": {"protocolVersion": version, "agentInfo": {"name": "tiny", "version": "4.5"}}}
    if method == "authenticate":
        SETTINGS["user"] = params["methodId"]
        return {"result": {}}
    if method == "session/new":
        if FAULT == "login" and SETTINGS.get("user") != "key":
            return {"error": {"code": -32000, "message": "Authentication required"}}
        return {"result": {"sessionId": "s"}}
    prompt = params["prompt"][0]["text"]
    if FAULT == "dies":
        sys.exit("out of cheese")
    if FAULT == "hangs":
        time.sleep(600)
    if FAULT == "chatters":
        print("Welcome to tiny!", flush=True)
    if FAULT == "fails" or (FAULT == "cannot-compact" and prompt == "/squash"):
        return {"error": {"code": -32603, "message": "Internal error", "data": {"why": "a gear slipped"}}}
    try:
        if FAULT != "mute":
            compact() if prompt == "/squash" else turn(prompt)
    except urllib.error.HTTPError as error:
        show(f"Sorry: {error.code}")
    return {"result": {"stopReason": "end_turn"}}


if FAULT == "stillborn":
    sys.exit("no licence file")
for line in iter(sys.stdin.readline, ""):
    asked = json.loads(line)
    if "id" in asked:
        write(id=asked["id"], **answer(asked["method"], asked["params"]))
