"""What the runner and the agents ask of a sandbox."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Finished:
    """How a command ended."""

    exit_code: int
    """As a shell reports it: death by signal N is 128 + N."""
    output: str
    """Standard output and error in the order written. Past the limit, the start and the end."""
    omitted: int = 0
    """How many bytes were cut from the middle of `output`."""
    timed_out: bool = False
    flooded: bool = False
    """The command was killed for printing too much."""


@dataclass(frozen=True)
class Process:
    """A running process, as the sandbox sees it."""

    pid: int
    parent: int
    argv: tuple[str, ...]


@dataclass(frozen=True)
class BackstageCall:
    """Something in the sandbox ran a backstage program, and waits for its answer."""

    program: str
    args: tuple[str, ...]
    pid: int
    """The waiting process, as `Sandbox.processes` numbers it."""


Backstage = Callable[[BackstageCall], str]
"""Returns the bash code that the waiting program then runs. It is called on a thread of its own, may
block, and may use the sandbox."""


class Child(Protocol):
    """A long-lived process in the sandbox, with pipes: an agent's binary."""

    def write(self, data: bytes) -> None:
        """Write to its input. Raises `HarnessError` if it has ended."""

    def read_line(self, timeout: float | None = None) -> bytes:
        """The next line of its output, or nothing at its end. Raises `TimeoutError` after `timeout`."""

    def last_words(self) -> str:
        """The end of what it wrote to standard error, and its exit status if it has ended."""

    def kill(self) -> None:
        """End it now, and leave the jobs that it started. It must still be closed."""

    def close(self) -> None:
        """Close its input, give it a moment to end, then kill it. Safe to call twice."""


@dataclass(frozen=True)
class Program:
    """An agent's binary, which a sandbox must be able to run."""

    name: str
    """Such as `claude`. An image that carries its own copy has it under this name."""
    path: Path | None
    """The executable on the host, or None if only an image can have it."""
    folder: Path | None = None
    """A folder around `path` that it needs whole. By default it needs only the one file."""
    helpers: tuple[str, ...] = ()
    """The file names of programs that it starts for itself and keeps running."""
    mounts: tuple[tuple[Path, Path], ...] = ()
    """For one that cannot be moved, such as a script in a venv: each path that it needs, and its source."""
    runtime: Path | None = None
    """The interpreter, if it is a script."""
    launcher: tuple[str, ...] = ()
    """The words before its path, where the sandbox's PATH would not lead to its interpreter."""


class Sandbox(Protocol):
    """One trial's workspace and processes. Every method may be called from any thread."""

    name: str
    workspace: Path
    """The workspace as the harness reaches it."""
    cwd: str
    """The workspace as the agent's processes see it."""

    def install(self, programs: Sequence[str], answer: Backstage) -> None:
        """Put backstage programs on the PATH. They are stubs: their data stays with `answer`."""

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        keep: int = 30_000,
    ) -> Finished:
        """Run a bash command in the workspace, and keep up to `keep` bytes of its output.

        It returns when the shell exits, even if a background job lives on and holds the output open.
        At the timeout the command's process group gets SIGTERM, and soon after SIGKILL.
        """

    def locate(self, program: Program) -> str:
        """The path inside the sandbox of a program that it was opened with."""

    def spawn(self, argv: Sequence[str], env: Mapping[str, str]) -> Child:
        """Start a process in the workspace, with the environment of `run` and then `env`."""

    def listen(self, serve: Callable[[socket.socket], None]) -> int:
        """Open a port on the sandbox's own loopback, and return its number.

        For each connection, `serve` is called on a thread of its own with a socket that stands for it.
        This relay is the only way out of a confining sandbox, and the host opens no port for it.
        """

    def processes(self) -> list[Process]:
        """The trial's live processes, and no others. Zombies are not live."""

    def signal(self, pid: int, number: int) -> bool:
        """Signal one of `processes`. Returns False, and sends nothing, for any other id."""

    def close(self) -> None:
        """End every process and delete the workspace. Safe to call twice, or while a command runs."""
