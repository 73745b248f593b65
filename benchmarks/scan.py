"""Times `scan` on a generated corpus, beside parsing every line with orjson on one core.

    python benchmarks/scan.py FOLDER [--megabytes 1300] [--files 3000] [--cc-transcript PROGRAM]

FOLDER holds real Claude Code transcripts. Their rows are dealt out again with new ids, so the corpus has
their mix of rows and no call is a copy. One file in 200 also gets a dead path, a kill and a false summary.
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import BIN, Cost, cost, median_seconds

PLANT_EVERY = 200
PARTS = 4
IDS = (b'"toolu_', b'"msg_', b'"uuid":"', b'"sessionId":"')
PARSE = """
import pathlib, sys, orjson
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            orjson.loads(line)
"""


def planted() -> bytes:
    miss = "Read", {"file_path": "/planted/gone.py"}, "File does not exist."
    kill = "Bash", {"command": "python3 geocode.py"}, "Exit code 143\nlocated 48213 depots"
    rows: list[dict[str, object]] = []
    for n, (tool, input, shown) in enumerate([miss, miss, kill]):
        use = {"type": "tool_use", "id": f"toolu_p{n}", "name": tool, "input": input}
        result = {"type": "tool_result", "tool_use_id": f"toolu_p{n}", "content": shown, "is_error": True}
        rows.append({"type": "assistant", "message": {"id": f"msg_p{n}", "model": "m", "content": [use]}})
        rows.append({"type": "user", "message": {"content": [result]}})
    summary = (
        "- Reviewed a module, and noted what it is for.\n" * 300 + "\ngeocode.py completed successfully."
    )
    rows.append({"type": "user", "uuid": "p", "isCompactSummary": True, "message": {"content": summary}})
    return b"".join(json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in rows)


def generate(source: Path, corpus: Path, megabytes: int, files: int) -> None:
    """The first half of the files is in `half`, and the first quarter in `half/quarter`."""
    real = [
        line + b"\n" for path in sorted(source.rglob("*.jsonl")) for line in path.read_bytes().splitlines()
    ]
    if not real:
        sys.exit(f"{source} holds no transcript")
    lines, draw = itertools.cycle(real), random.Random(1)
    weights = [draw.lognormvariate(0, 1) for _ in range(files // PARTS)] * PARTS
    owed, scale = 0.0, megabytes * 1e6 / sum(weights)
    for number, weight in enumerate(weights):
        owed += weight * scale
        rows, spoke = [planted()] * (number % PLANT_EVERY == 0), False
        while owed > 0 or not spoke:
            rows.append(next(lines))
            owed -= len(rows[-1])
            spoke = spoke or json.loads(rows[-1]).get("type") == "assistant"
        data = b"".join(rows)
        for prefix in IDS:
            data = data.replace(prefix, b"%b%04d" % (prefix, number))
        folder = corpus / ("half/quarter", "half", "", "")[number * PARTS // len(weights)] / f"p{number % 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.jsonl").write_bytes(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--megabytes", type=int, default=1300)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--cc-transcript", metavar="PROGRAM")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, corpus = Path(scratch), Path(scratch, "corpus")
        with ProcessPoolExecutor(1) as pool:  # A child inherits its parent's peak memory, so keep ours low.
            pool.submit(generate, arguments.source, corpus, arguments.megabytes, arguments.files).result()
        scan, env = [str(BIN / "pytest-compaction"), "scan"], {"HOME": scratch}
        commands = {
            "orjson on every line, one core": (corpus, [sys.executable, "-c", PARSE], 0),
            "`scan`": (corpus, scan, 1),
            "`scan`, half of the files": (corpus / "half", scan, 1),
            "`scan`, a quarter of the files": (corpus / "half/quarter", scan, 1),
            "`scan --jobs 1`": (corpus, [*scan, "--jobs", "1"], 1),
        }
        if arguments.cc_transcript:
            commands["`cc-transcript stats`"] = (
                corpus,
                [arguments.cc_transcript, "stats", "--all", "--root"],
                0,
            )

        cost([*scan, "--json", str(corpus)], folder, 1, env)  # This also warms the page cache.
        report = json.loads((folder / "output.log").read_text().splitlines()[0])
        kinds = Counter(finding["kind"] for finding in report["findings"])
        plants = len(range(0, arguments.files // PARTS * PARTS, PLANT_EVERY))
        print(f"{report['totals']}\n{plants} of each failure planted. Found: {dict(kinds)}\n")
        if min(kinds["dead_path_persistence"], kinds["suspect_confirmation"]) < plants:
            sys.exit("the scan missed a planted failure")

        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for _ in range(arguments.runs):
            for name, (place, command, status) in commands.items():
                costs[name].append(cost([*command, str(place)], folder, status, env))
        print("| command | files | MB | seconds | largest process, MB |\n| --- | --- | --- | --- | --- |")
        for name, (place, _, _) in commands.items():
            sizes = [path.stat().st_size for path in place.rglob("*.jsonl")]
            seconds, peak = median_seconds(costs[name]), max(entry.megabytes for entry in costs[name])
            print(f"| {name} | {len(sizes):,} | {sum(sizes) / 1e6:,.0f} | {seconds:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
