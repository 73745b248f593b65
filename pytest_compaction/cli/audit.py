"""`audit`: the checks on the wire for each agent named, as one table."""

import argparse
import gc
import json
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pytest_compaction.audit import pages, terminal
from pytest_compaction.audit.pool import run_all
from pytest_compaction.audit.subjects import EVERY_CHECK, full_spec, only_checks, selector_of
from pytest_compaction.audit.table import SEED, audit_of
from pytest_compaction.base.errors import InputError
from pytest_compaction.base.text import inert
from pytest_compaction.base.workers import cores
from pytest_compaction.reports.folder import Results
from pytest_compaction.reports.publish import publish
from pytest_compaction.reports.run_file import RunFile
from pytest_compaction.runner.plan import Plan, Settings, make_plan


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="ADAPTER[,key=value], such as langchain, claude-code or app,factory=mine.Agent",
    )
    parser.add_argument(
        "--check",
        action="append",
        default=[],
        metavar="X",
        help="a check's name, a glob, or your own scenario file with `wire`; repeatable (default: all)",
    )
    parser.add_argument("--json", action="store_true", help="print audit.json in place of the table")
    parser.add_argument(
        "-o", "--out", type=Path, metavar="DIR", help="default: a new folder under .compaction/"
    )
    parser.add_argument("--sandbox", metavar="NAME", help="local, bwrap or docker (default: as for a run)")
    parser.add_argument("--seed", default=SEED, metavar="N", help=f"default: {SEED}")
    parser.add_argument("--jobs", type=int, metavar="N", help="trials at a time (default: one for each core)")
    parser.epilog = (
        "Exit status 1: a loss. 2: bad input, an error, or an agent of which nothing could be tested. "
        "It reads no pytest configuration, so scenario_known_losses has no effect here."
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError(f"--jobs {arguments.jobs}: expected a number of processes, at least 1")
    gc.set_threshold(100_000)  # Planning loads thousands of classes that live to the end.
    with _output_to_stderr():
        plan = _plan(arguments)
    results = Results.create(arguments.out and arguments.out.expanduser(), Path(), RunFile.of(plan).write)
    try:
        _play(plan, results, arguments.jobs or cores())
        report = publish(results.folder, results.records())
        audit = audit_of(plan, report.trials, str(results.folder))
        pages.write(results.folder, audit)
    finally:
        results.unlock()
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 60), 100)
    print(json.dumps(audit.model_dump(), indent=1) if arguments.json else terminal.render(audit, width))
    return audit.status


def _plan(arguments: argparse.Namespace) -> Plan:
    agents = list(dict.fromkeys(map(full_spec, arguments.agents)))
    checks = list(map(selector_of, arguments.check)) or [EVERY_CHECK]
    try:
        plan = make_plan(
            Settings.of(scenario=checks, agent=agents, sandbox=arguments.sandbox, seed=arguments.seed)
        )
    except InputError as error:  # Here the options go without the plugin's prefix.
        text = str(error).replace("--scenario-seed", "--seed").replace("--scenario-sandbox", "--sandbox")
        raise InputError(text) from None
    only_checks(list(plan.sources.values()))
    return plan


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Planning imports the user's code, and what that prints is no part of the table or the JSON."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def _play(plan: Plan, results: Results, jobs: int) -> None:
    def show(text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # It is how CI cancels a job.
    try:
        show(f"0 of {len(plan.arms)} checks")
        with closing(run_all(plan, results, jobs)) as finished:
            for done, _ in enumerate(finished, 1):
                show(f"{done} of {len(plan.arms)} checks")
    except KeyboardInterrupt:
        show("")
        print(inert(f"Stopped. The records so far are in {results.folder}."), file=sys.stderr)
        raise
    finally:
        show("")
        signal.signal(signal.SIGTERM, handler)
