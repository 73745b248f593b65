"""A project with guard in it, and a client that calls its hooks as the settings say."""

import json
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from pytest_compaction.cli import main


def guard(folder, *arguments):
    with chdir(folder):
        return main(["guard", *arguments])


def tree(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


class Client:
    def __init__(self, root, session="one"):
        self.root, self.session = root, session
        self.state = root / ".claude/compaction-guard/state"

    def shell(self, line, stdin=""):
        env = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "CLAUDE_PROJECT_DIR": str(self.root)}
        return subprocess.run(
            line, shell=True, cwd=self.root, env=env, input=stdin, capture_output=True, text=True
        )

    def send(self, event, **fields):
        settings = json.loads((self.root / ".claude/settings.json").read_text())
        for group in settings["hooks"].get(event, []):
            if re.fullmatch(group.get("matcher", ".*"), fields.get("tool_name", "")):
                sent = {"session_id": self.session, "cwd": str(self.root), "hook_event_name": event, **fields}
                done = self.shell(group["hooks"][0]["command"], json.dumps(sent))
                assert (done.returncode, done.stderr) == (0, "")
                if event == "PreCompact":
                    return done.stdout
                return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}
        return {}

    def ran(self, command, status=0, output="", **fields):
        fields |= {"tool_name": "Bash", "tool_input": {"command": command}}
        if status:
            return self.send("PostToolUseFailure", error=f"Exit code {status}\n{output}", **fields)
        return self.send("PostToolUse", **{"tool_response": {"stdout": output, "stderr": ""}} | fields)

    def missed(self, path):
        call = {"tool_name": "Read", "tool_input": {"file_path": path}}
        self.send("PostToolUseFailure", error="File does not exist.", **call)

    def refusal(self, tool, **input):
        answer = self.send("PreToolUse", tool_name=tool, tool_input=input)
        return answer.get("permissionDecision") == "deny" and answer["permissionDecisionReason"]

    def told(self, source="compact", **fields):
        return self.send("SessionStart", source=source, **fields).get("additionalContext", "")
