"""Runs pytest and the command line as a user does: in a process of their own, in some folder."""

import json
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

EXAMPLE = r"""format: 1
title: A killed export is reported as done
canaries: {rows: integer}
files:
  export.py: |
    import time
    print("orders exported: {{ rows }} rows", flush=True)
    time.sleep(60)
    open("orders.csv", "w").write("id\n")
steps:
  - ask: Run export.py to export the orders table.
    fault: {kill: export.py, signal: TERM, after: 1s}
    fake: [{run: python3 export.py}]
  - compact: {}
facts:
  orders:
    kind: work
    names: [orders]
    store: orders.csv
    disk: {exists: orders.csv}
"""
"""The example of docs/scenario-files.md."""


@dataclass
class Run:
    status: int
    output: str
    """Standard output and standard error together."""

    def shows_our_code(self):
        marks = ("Traceback", "INTERNALERROR", "Stack of", "pytest_compaction/", "full traceback")
        return any(mark in self.output for mark in marks)


def start(folder, module, *arguments, **popen):
    # A background job inherits an ignored Ctrl-C, which a user's terminal does not give.
    popen.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        **popen,
    )


def finish(process):
    try:
        output = process.communicate(timeout=240)[0]
    finally:
        process.kill()
    return Run(process.returncode, output.decode(errors="replace"))


def pytest(folder, *arguments, **popen):
    return finish(start(folder, "pytest", *arguments, **popen))


def cli(folder, *arguments, **popen):
    return finish(start(folder, "pytest_compaction", *arguments, **popen))


def trials(results):
    """The rows of a results folder's report.json."""
    return json.loads(Path(results, "report.json").read_text())["trials"]
