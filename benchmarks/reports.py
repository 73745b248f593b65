"""Time and memory of `report` on many records: python benchmarks/reports.py [RECORDS]

The records are copies of real exit143 trials of a fake, each with a seed of its own. Targets: 5,000 records
in under 10 s and 500 MB, and ten times the records in at most twelve times as long.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from timing import BIN, cost

from pytest_compaction.record.trial import Trial

ORIGINALS = 10


def clone(originals: list[Path], folder: Path, count: int) -> None:
    (folder / "trials").mkdir(parents=True)
    records = [json.loads(path.read_text()) for path in originals]
    for seed in range(count):
        record = records[seed % len(records)]
        record["trial"]["seed"] = seed
        path = folder / "trials" / f"{Trial(**record['trial']).name}.json"
        path.write_text(json.dumps(record, separators=(",", ":")))


def peak_megabytes(command: list[str]) -> float:
    """Summed over the command and its workers. It is a run of its own, since sampling takes time."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.05)
    return peak / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="?", type=int, default=5000)
    count = parser.parse_args().records
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        options = (
            f"--scenario exit143 --scenario-trials {ORIGINALS // 2} --scenario-seed 1 --scenario-out=real"
        )
        cost([str(BIN / "pytest"), *options.split()], root)
        # By seed, so that passes and failures alternate at any size.
        originals = sorted((root / "real" / "trials").glob("*.json"), key=lambda p: p.stem.split("-")[-2])
        seconds = []
        for size in (count // 10, count):
            folder = root / str(size)
            clone(originals, folder, size)
            command = [str(BIN / "pytest-compaction"), "report", str(folder)]
            spent = cost(command, root, status=1)
            if len(json.loads((folder / "report.json").read_text())["trials"]) != size:
                sys.exit("the report lacks trials")
            megabytes = max(spent.megabytes, peak_megabytes(command))
            page = (folder / "report.html").stat().st_size / 2**20
            print(f"{size:,} records: {spent.seconds:.1f} s, {megabytes:.0f} MB, report.html {page:.1f} MB")
            seconds.append(spent.seconds)
    print(f"ten times the records: {seconds[1] / seconds[0]:.1f} times as long")
    return int(seconds[1] >= 10 or megabytes >= 500 or seconds[1] > 12 * seconds[0])


if __name__ == "__main__":
    sys.exit(main())
