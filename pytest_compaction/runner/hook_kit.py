"""A trial's hooks in its sandbox: outside the workspace, and shared by all of the trial's sessions."""

import json
import shlex
import threading
from importlib.resources import files
from typing import Any

from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.mitigations import hook as program
from pytest_compaction.record.events import Event, Mitigated, Summary
from pytest_compaction.record.log import Log
from pytest_compaction.record.mitigation import DEFAULT_TIMEOUT, Hook, Rigging
from pytest_compaction.record.trial import Trial
from pytest_compaction.sandboxes.base import Sandbox

_PYTHON = "python3 -I -S"
_GRACE = 10
"""Seconds that a client waits beyond a hook's timeout, so that the relay is the one to notice it."""
_DRAINED_BEFORE = ("prompt", "tool_call", "tool_result", "reply", "summary", "handoff", "cutoff")
_AFTER_SUMMARY = ("SessionStart", "PostCompact")
_MAX_ACTS = 16 * 2**20
_WRITE = (
    "import json, os, sys\n"
    "for path, text in json.load(sys.stdin).items():\n"
    "    os.makedirs(os.path.dirname(path), exist_ok=True)\n"
    "    with open(path, 'w', encoding='utf-8') as file: file.write(text)\n"
    "    os.chmod(path, 0o755)"
)


class HookKit:
    """Installs the hooks, and brings what they did into the log."""

    def __init__(self, trial: Trial, sandbox: Sandbox, log: Log) -> None:
        self._trial, self._sandbox, self._log = trial, sandbox, log
        self._hooks: list[tuple[Hook, bool]] = []
        """Each with whether it is a user's own."""
        self._folder = self._failure = ""
        self._lines_read = 0
        self._loaded = True
        self._lock = threading.Lock()

    def install(self) -> None:
        names = [name for name in self._trial.mitigations if name in program.EVENTS]
        if not names and not any(own.hooks for own in self._trial.own):
            return
        folder = self._shell("cd && pwd -P").strip() + "/.hooks"
        texts = {
            "relay.py": files("pytest_compaction.mitigations").joinpath("relay.py").read_text("utf-8"),
            "state/acts.jsonl": "",
        }
        table: list[dict[str, object]] = []

        def add(name: str, hook: Hook, root: str | None) -> None:
            env = {"CLAUDE_PROJECT_DIR": self._sandbox.cwd} | ({"CLAUDE_PLUGIN_ROOT": root} if root else {})
            table.append(hook.model_dump() | {"name": name, "own": bool(root), "env": env})
            self._hooks.append((hook, bool(root)))

        if names:
            texts |= {f"program/{name}": text for name, text in program.files().items()}
            words = shlex.join([f"{folder}/program/hook.py", f"{folder}/state", ",".join(names)])
            for event, groups in program.settings(names, f"{_PYTHON} {words}").items():
                for group in groups:
                    for entry in group["hooks"]:
                        hook = Hook(event=event, matcher=group.get("matcher", ""), command=entry["command"])
                        add("+".join(names), hook, None)
        for number, own in enumerate(self._trial.own):
            texts |= {f"own/{number}/{script.path}": script.text for script in own.scripts}
            for hook in own.hooks:
                add(own.name, hook, f"{folder}/own/{number}")
        texts["hooks.json"] = json.dumps(table)
        placed = json.dumps({f"{folder}/{path}": text for path, text in texts.items()})
        self._shell(f"{_PYTHON} -c {shlex.quote(_WRITE)}", placed)
        self._folder = folder

    def rig(self, *, inherits: bool) -> Rigging:
        """For the session that is about to start."""
        instructed = [own for own in self._trial.own if own.instructions]
        for own in instructed:
            self._log.add(Mitigated(name=own.name, detail="gave the session its instructions"))
        hooks = []
        for number, (hook, is_own) in enumerate(self._hooks):
            command = f"{_PYTHON} {shlex.quote(self._folder)}/relay.py {number}"
            matcher = hook.matcher
            # To its client, a successor is a fresh start. To a hook it must look like what it is.
            source = "compact" if is_own else "handoff"
            if (
                inherits
                and hook.event == "SessionStart"
                and (hook.matches("compact") or hook.matches(source))
            ):
                command, matcher = f"{command} {source}", ""
            timeout = min(hook.timeout + _GRACE, 3600)
            hooks.append(Hook(event=hook.event, matcher=matcher, command=command, timeout=timeout))
        if hooks:
            # A client ignores settings that it does not like. This one shows that it took ours.
            sign = f"""echo '{{"loaded": true}}' >> {shlex.quote(self._folder)}/state/acts.jsonl"""
            hooks.append(Hook(event="SessionStart", command=sign))
            self._loaded = False
        return Rigging(tuple(hooks), "\n\n".join(own.instructions for own in instructed))

    def before(self, event: Event) -> None:
        """A gate of the journal: what the hooks did comes before what follows from it."""
        if event.type in _DRAINED_BEFORE:
            self._drain(until=_AFTER_SUMMARY if isinstance(event, Summary) else ())

    def check(self) -> None:
        """Call after a turn or a compaction. A trial whose hooks did not run says nothing about them."""
        self._drain()
        if self._folder and not self._failure:  # The built-in program keeps its errors from the agent.
            error = self._shell(f"cat {shlex.quote(self._folder)}/state/last-error.txt 2>/dev/null; true")
            self._failure = error and f"a built-in hook broke: {error.strip()}"
        if self._failure:
            raise HarnessError(self._failure)
        if not self._loaded:
            raise HarnessError(f"the agent did not load the hooks of {'+'.join(self._trial.mitigations)}")

    def _drain(self, until: tuple[str, ...] = ()) -> None:
        if not self._folder:
            return
        with self._lock:
            acts = f"{shlex.quote(self._folder)}/state/acts.jsonl"
            try:
                for line in self._shell(f"tail -n +{self._lines_read + 1} {acts}").split("\n")[:-1]:
                    act = well_formed(json.loads(line or "{}"))
                    if act.get("event") in until:
                        break
                    self._lines_read += 1
                    self._take(act)
            except (HarnessError, ValueError, KeyError, AttributeError) as error:
                self._failure = self._failure or f"the hooks' log cannot be read: {error}"

    def _take(self, act: dict[str, Any]) -> None:
        if "loaded" in act:
            self._loaded = True
        elif "error" in act:
            self._failure = self._failure or f"the {act['event']} hook of {act['name']} broke: {act['error']}"
        elif act:
            self._log.add(Mitigated(name=act["name"], detail=f"{act['event']}: {act['detail']}"))

    def _shell(self, command: str, stdin: str = "") -> str:
        done = self._sandbox.run(command, timeout=DEFAULT_TIMEOUT, stdin=stdin.encode(), keep=_MAX_ACTS)
        if done.exit_code:
            raise HarnessError(f"a command for the hooks exited {done.exit_code}: {done.output[-500:]}")
        return done.output
