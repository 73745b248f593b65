"""What a trial costs, beside the same workload on Inspect AI, and what the plugin costs when unused.

python benchmarks/trials.py [--inspect INSPECT_EXECUTABLE --task INSPECT_TASK.py]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import BIN, Cost, cost, median_seconds

WORKLOAD = Path(__file__).with_name("killed-batch.yaml").resolve()
MANY = 201


def ours(folder: Path, trials: int, *options: str) -> Cost:
    command = [str(BIN / "pytest"), "-q", "--tb=no", "-rN", f"--scenario={WORKLOAD}", "--scenario-out=out"]
    measured = cost(
        [*command, "--scenario-agent=fake:credulous", f"--scenario-trials={trials}", *options], folder, 1
    )
    outcomes = [row["outcome"] for row in json.loads((folder / "out/report.json").read_text())["trials"]]
    assert outcomes == ["fail"] * trials, "the workload did not reproduce the failure every time"
    shutil.rmtree(folder / "out")
    return measured


def inspect(folder: Path, executable: Path, trials: int, *options: str) -> Cost:
    # Its python3 is a plain interpreter, as ours is: a version manager's shim would slow it unfairly.
    env = os.environ | {"PATH": f"{executable.parent}:/usr/bin:/bin"}
    command = [str(executable), "eval", "task.py", "--display=none", f"--epochs={trials}", *options]
    return cost(command, folder, env=env)


def compare(contenders: dict[str, Callable[[int], Cost]], rounds: int) -> None:
    costs: dict[tuple[str, int], list[Cost]] = {}
    for run in contenders.values():
        run(1)  # Warms the caches.
    for _ in range(rounds):
        for name, run in contenders.items():
            for trials in (2 if "-n 2" in name else 1, MANY):
                costs.setdefault((name, min(trials, 3)), []).append(run(trials))
    for name in contenders:
        few = 2 if "-n 2" in name else 1
        first, many = median_seconds(costs[name, few]), median_seconds(costs[name, 3])
        further = (many - first) / (MANY - few) * 1000
        print(f"{name:32} {few} trial(s) {first:5.2f} s, each further one {further:5.1f} ms")


def unused(folder: Path, rounds: int = 40) -> None:
    pytest = [str(BIN / "pytest"), "-q", "-p", "no:cacheprovider"]
    others = [
        f"-pno:{name}" for name in ("compaction", "respx", "anyio", "timeout", "xdist", "xdist.looponfail")
    ]
    variants = {
        "installed": pytest,
        "without our plugin": [*pytest, others[0]],
        "nor its dependencies'": pytest + others,
    }
    costs: dict[str, list[Cost]] = {name: [] for name in variants}
    for _ in range(rounds):
        for name, command in variants.items():
            costs[name].append(cost(command, folder, status=5))
    for name, measured in costs.items():
        print(f"empty pytest run, {name:22} {median_seconds(measured) * 1000:5.0f} ms")
    heavy = "{'anthropic', 'docker', 'respx'} & set(sys.modules)"
    probe = f"import sys, pytest_compaction.plugin; print({heavy} or None)"
    print("heavy modules that our plugin imports:", subprocess.getoutput(f'{sys.executable} -c "{probe}"'))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", type=Path, help="the `inspect` program, in an environment of its own")
    parser.add_argument("--task", type=Path, help="the same workload as an Inspect task")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        contenders: dict[str, Callable[[int], Cost]] = {
            "pytest-compaction": lambda trials: ours(folder, trials),
            "pytest-compaction -n 2": lambda trials: ours(folder, trials, "-n2"),
        }
        if arguments.inspect and arguments.task:
            shutil.copy(arguments.task, folder / "task.py")
            program = arguments.inspect.absolute()
            contenders["Inspect AI --max-samples 1"] = lambda trials: inspect(
                folder, program, trials, "--max-samples=1"
            )
            contenders["Inspect AI"] = lambda trials: inspect(folder, program, trials)
        compare(contenders, arguments.rounds)
        for trials in (100, 1000):
            print(f"peak memory, {trials:5} trials: {ours(folder, trials).megabytes:.0f} MB")
        unused(folder)


if __name__ == "__main__":
    main()
