"""Times whole commands. Run the benchmarks with the Python of an environment that has the plugin."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""


def cost(command: list[str], folder: Path, status: int = 0, env: dict[str, str] | None = None) -> Cost:
    log = folder / "output.log"
    began = time.perf_counter()
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, env=env)
        _, raw_status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(raw_status)
    if process.returncode != status:
        sys.exit(f"{' '.join(command)} exited {process.returncode}:\n{log.read_text()[-3000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def median_seconds(costs: list[Cost]) -> float:
    return statistics.median(entry.seconds for entry in costs)
