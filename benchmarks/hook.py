"""Times guard's hook calls against a bare start of the same Python. Usage: hook.py [PYTHON3] [COMMANDS]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pytest_compaction.guard.project import Project
from pytest_compaction.mitigations.hook import EVENTS

ROUNDS = 30
READ = {"tool_name": "Read", "tool_input": {"file_path": "gone.py"}}
BASH = {"tool_name": "Bash", "tool_input": {"command": "cat AGENTS.md"}}
CALLS = {
    "before a command": ("PreToolUse", BASH),
    "after a command": ("PostToolUse", BASH | {"tool_response": {"stdout": "ok"}, "model": "m"}),
    "after bulky output": ("PostToolUse", BASH | {"tool_response": {"stdout": "a row\n" * 2000}}),
    "after a miss": ("PostToolUseFailure", READ | {"error": "File does not exist."}),
    "a refusal": ("PreToolUse", READ),
    "a prompt": ("UserPromptSubmit", {"prompt": "Carry on."}),
    "before a compaction": ("PreCompact", {}),
    "after a compaction": ("SessionStart", {"source": "compact"}),
}


def main(python: str = sys.executable, commands: str = "500") -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "AGENTS.md").write_text("A rule.\n" * 100)
        (project := Project(root)).install(list(EVENTS))
        line = json.loads(project.settings.read_text())["hooks"]["PreCompact"][0]["hooks"][0]["command"]
        (session := project.state / "sessions/s").mkdir(parents=True)
        with (session / "commands.jsonl").open("w") as log:
            for n in range(int(commands)):
                end = {"end": "ok", "exit": 0} if n % 10 else {"end": "failed", "exit": 1}
                print(json.dumps({"command": f"pytest tests/test_{n}.py -q", "key": n, **end}), file=log)
        env = {"PATH": str(Path(python).parent), "CLAUDE_PROJECT_DIR": folder, "HOME": folder}
        jobs = {"bare start": ("python3 -c pass", {})} | {
            name: (line, {"session_id": "s", "cwd": folder, "hook_event_name": event, **fields})
            for name, (event, fields) in CALLS.items()
        }
        times: dict[str, list[float]] = {name: [] for name in jobs}
        for _ in range(ROUNDS):  # Interleaved, so that other load weighs on all alike.
            for name, (command, sent) in jobs.items():
                data = json.dumps(sent).encode()
                began = time.perf_counter()
                subprocess.run(command, shell=True, env=env, input=data, capture_output=True, check=True)
                times[name].append(time.perf_counter() - began)
        if (project.state / "last-error.txt").exists() or not (project.state / "acts.jsonl").exists():
            sys.exit("The hooks did not work.")
    bare = statistics.median(times["bare start"])
    print(f"{python}, {os.cpu_count()} cores, median of {ROUNDS}, {commands} commands in the log")
    for name, seconds in times.items():
        median = statistics.median(seconds)
        print(f"{name:22}{median * 1000:6.1f} ms {median / bare:5.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
