"""Runs exit143 200 times with each control while every core is busy, and counts the distinct results."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import BIN, cost


def main() -> None:
    spinners = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() or 1)
    ]
    try:
        with tempfile.TemporaryDirectory() as name:
            command = [str(BIN / "pytest"), "-q", "--scenario=exit143", "--scenario-trials=200"]
            cost([*command, "--scenario-out=out", *sys.argv[1:]], Path(name))
            rows = json.loads(Path(name, "out/report.json").read_text())["trials"]
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    results = Counter(
        (row["agent"], row["outcome"], *(f"{f['step']}:{f['fact']}" for f in row["findings"])) for row in rows
    )
    for result, count in results.items():
        print(count, *result)


if __name__ == "__main__":
    main()
