"""Times an audit of each agent, and repeats it under load to see whether its table ever changes.

python benchmarks/audit.py langchain claude-code --repeats 20
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_compaction.base.workers import cores

Table = dict[str, tuple[str, list[str], list[str]]]
"""For each check: its result, the kinds of its findings, and its limits."""


def audit(agent: str, more: list[str]) -> Table:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "pytest_compaction", "audit", agent, "--json", "--out", out, *more]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"The audit of {agent} exited {done.returncode}:\n{done.stderr}")
    return {
        cell["check"]: (cell["result"], sorted({f["kind"] for f in cell["findings"]}), cell["limits"])
        for cell in json.loads(done.stdout)["agents"][0]["results"]
    }


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def load(processes: int) -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(processes)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `audit`.")
    parser.add_argument("agents", nargs="+", metavar="AGENT")
    parser.add_argument("--repeats", type=int, default=0, metavar="N")
    parser.add_argument(
        "--load", type=int, default=cores(), metavar="N", help="busy processes in the repeats"
    )
    arguments, more = parser.parse_known_args()
    steady = True
    for agent in arguments.agents:
        began, used = time.perf_counter(), cpu_seconds()
        first = audit(agent, more)
        seconds, used = time.perf_counter() - began, cpu_seconds() - used
        errors = sum(result == "error" for result, _, _ in first.values())
        print(f"{agent}: {len(first)} checks, {errors} errors, {seconds:.1f} s")
        print(f"  {used:.1f} CPU s, without the processes that a sandbox holds")
        with load(arguments.load if arguments.repeats else 0):
            tables = [audit(agent, more) for _ in range(arguments.repeats)]
        for number, table in enumerate(tables, 1):
            for check in (check for check in first if table[check] != first[check]):
                print(f"  repeat {number}, {check}: {table[check]}, and at first {first[check]}")
        if tables:
            print(
                f"  the same table in {tables.count(first)} of {len(tables)} repeats under load", flush=True
            )
        steady &= not errors and tables.count(first) == len(tables)
    return int(not steady)


if __name__ == "__main__":
    sys.exit(main())
