"""Sends a step's real signal to the right process at the right moment."""

import posixpath
import re
import signal
import threading
import time
from collections.abc import Callable

from pytest_compaction.record.events import Event, Fault, ToolCall, ToolResult
from pytest_compaction.runner.journal import Journal
from pytest_compaction.sandboxes.base import Process, Sandbox
from pytest_compaction.scenario.steps import FaultPlan

GRACE = 3.0
"""Seconds that a process has to die. One that handles the signal and lives on is then left to do so."""
_INTERPRETER = re.compile(r"(python|pypy|node|ruby|perl|php|bash|dash|zsh|sh)[\d.]*", re.IGNORECASE)
_TAKES_A_VALUE = ("-W", "-X", "-o", "-r", "--require")


def _runs(process: Process, target: str) -> bool:
    """Whether the process is that program or script. `cat job.py` and `bash -c '... job.py'` are not."""
    program, *args = process.argv or [""]
    program, name = posixpath.basename(program), posixpath.basename(target)
    if program == name or not _INTERPRETER.fullmatch(program):
        return program == name
    for before, word in zip(["", *args], args, strict=False):
        if before == "-m":  # The module is the target, or a tool that runs it, such as a profiler.
            return name.removesuffix(".py") == word.rpartition(".")[2] or name in map(
                posixpath.basename, args
            )
        if re.fullmatch(r"-[a-z]*c", word):
            return False
        if not word.startswith("-") and before not in _TAKES_A_VALUE:
            return posixpath.basename(word) == name
    return False


class ArmedFault:
    """A step's fault, from the step's start until it is disarmed."""

    def __init__(self, plan: FaultPlan, step: str, sandbox: Sandbox, journal: Journal) -> None:
        self._plan, self._step, self._sandbox, self._journal = plan, step, sandbox, journal
        self._over = threading.Event()
        self._firing = threading.Lock()
        self._fired = self._waited_in_vain = False
        self._calls: set[str] = set()
        self._failure: Exception | None = None
        self._timer = threading.Thread(target=self._watch_clock, daemon=True)
        if plan.after:
            self._timer.start()

    def reach(self, checkpoint: str, pid: int) -> bool:
        """A backstage program waits at a checkpoint. Returns whether its caller is still there."""
        if checkpoint != self._plan.at or self._over.is_set():
            return True
        processes = {process.pid: process for process in self._sandbox.processes()}
        while pid in processes and not _runs(processes[pid], self._plan.target):
            pid = processes.pop(pid).parent
        if pid not in processes:
            return True
        # A subshell or a forked worker looks like the script that it belongs to.
        while (parent := processes.get(processes[pid].parent)) and parent.argv == processes[pid].argv:
            pid = processes.pop(pid).parent
        if self._plan.timeout:
            return not self._wait(lambda: not self._alive(pid), float("inf"))
        return not self._fire(pid, f"at the checkpoint {checkpoint}")

    def hear(self, event: Event) -> None:
        """Notices the agent's own tool timeout."""
        if not self._plan.timeout or self._over.is_set():
            return
        if isinstance(event, ToolCall) and self._plan.timeout in event.command:
            self._calls.add(event.id)
        elif isinstance(event, ToolResult) and event.timed_out and event.id in self._calls:
            self._log("the agent's own tool timeout")
            self._journal.snapshot("fault")

    def settle(self) -> None:
        """At the end of a step, give a job that the agent left running the time to meet its fault."""
        if self._plan.kill and not self._fired and not self._waited_in_vain:
            patience = (self._plan.after or 0) + 30
            self._waited_in_vain = not self._wait(lambda: self._fired or not self._under_way(), patience)
        with self._firing:
            if self._failure:
                raise self._failure

    def disarm(self) -> None:
        self._over.set()
        if self._timer.is_alive():
            self._timer.join()
        self.hold()

    def _under_way(self) -> bool:
        """Whether the target runs, or a shell is about to start it. During `exec` a process has no words."""
        name = posixpath.basename(self._plan.target)
        return any(
            not process.argv
            or _runs(process, name)
            or re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", " ".join(process.argv))
            for process in self._sandbox.processes()
        )

    def _targets(self) -> list[int]:
        return [process.pid for process in self._sandbox.processes() if _runs(process, self._plan.target)]

    def _alive(self, pid: int) -> bool:
        return any(process.pid == pid for process in self._sandbox.processes())

    def _wait(self, done: Callable[[], bool], seconds: float) -> bool:
        deadline, pause = time.monotonic() + seconds, 0.001
        while not done():
            if time.monotonic() > deadline:
                return False
            time.sleep(pause)
            pause = min(pause * 2, 0.05)
            if self._over.is_set() and not self._firing.locked():
                return done()
        return True

    def _watch_clock(self) -> None:
        assert self._plan.after
        first_seen: dict[int, float] = {}
        try:
            while not self._over.wait(0.02):
                for pid in self._targets():
                    if time.monotonic() - first_seen.setdefault(pid, time.monotonic()) >= self._plan.after:
                        first_seen[pid] = float("inf")
                        self._fire(pid, f"after {self._plan.after:g} s")
        except Exception as error:
            self._failure = error

    def _fire(self, pid: int, trigger: str) -> bool:
        """Returns whether the process died. The call's result waits in `hold` until the disk is seen."""
        with self._firing:
            if self._over.is_set() or not self._sandbox.signal(
                pid, signal.Signals[f"SIG{self._plan.signal}"]
            ):
                return False
            self._log(trigger)
            died = self._wait(lambda: not self._alive(pid), GRACE)
            self._journal.snapshot("fault")
            return died

    def hold(self) -> None:
        with self._firing:
            pass

    def _log(self, trigger: str) -> None:
        self._fired = True
        if not self._plan.repeat:
            self._over.set()
        name = "timeout" if self._plan.timeout else f"SIG{self._plan.signal}"
        self._journal.add(Fault(step=self._step, signal=name, target=self._plan.target, trigger=trigger))
