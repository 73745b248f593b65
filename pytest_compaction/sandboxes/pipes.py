"""A channel to a supervisor that is a child of this process, directly or under bwrap."""

import subprocess
from collections.abc import Sequence

from pytest_compaction.sandboxes.connection import PYTHON_ARGUMENTS
from pytest_compaction.sandboxes.supervisor.folder import SYSTEM_PATH


class Pipes:
    """A supervisor's process, with its standard input and output as the channel."""

    def __init__(self, python: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        self.process = subprocess.Popen(
            [*python, *PYTHON_ARGUMENTS],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd="/",
            env={"PATH": SYSTEM_PATH},
            start_new_session=True,
            pass_fds=pass_fds,
        )
        assert self.process.stdin
        assert self.process.stdout
        assert self.process.stderr
        self._pipes = self.process.stdin, self.process.stdout, self.process.stderr

    def send(self, data: bytes) -> None:
        unsent = memoryview(data)
        try:
            while unsent:
                unsent = unsent[self._pipes[0].write(unsent) :]
        except ValueError:
            raise BrokenPipeError("its input is closed") from None

    def receive(self) -> bytes:
        return self._pipes[1].read(65536)

    def hang_up(self) -> None:
        self._pipes[0].close()

    def last_words(self) -> str:
        return self._pipes[2].read(65536).decode(errors="replace").strip().rpartition("\n")[2]

    def close_pipes(self) -> None:
        for pipe in self._pipes:
            pipe.close()
