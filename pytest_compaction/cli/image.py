import argparse
import sys

from pytest_compaction import sandboxes
from pytest_compaction.base.errors import HarnessError, require_posix
from pytest_compaction.base.text import inert
from pytest_compaction.sandboxes.engine import DEFAULT_IMAGE
from pytest_compaction.sandboxes.image import DEFAULT_BASE, build


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base", metavar="IMAGE", default=DEFAULT_BASE, help="a Debian-based image (default: %(default)s)"
    )
    parser.add_argument(
        "--tag", metavar="NAME", default=DEFAULT_IMAGE, help="its name (default: %(default)s)"
    )
    parser.add_argument(
        "--agents",
        action=argparse.BooleanOptionalAction,
        default=sys.platform != "linux",
        help="put the Linux binaries of Claude Code and Codex in it (the default on a Mac)",
    )


def run(arguments: argparse.Namespace) -> int:
    require_posix()
    build(
        arguments.base,
        arguments.tag,
        agents=arguments.agents,
        say=lambda line: print(inert(line), flush=True),
    )
    if problem := sandboxes.problem("docker", arguments.tag):
        raise HarnessError(f"{arguments.tag} is built, but a trial cannot run in it. {problem}")
    option = "" if arguments.tag == DEFAULT_IMAGE else f" --scenario-image {arguments.tag}"
    print(f"{arguments.tag} is ready. Use it with --scenario-sandbox docker{option}")
    return 0
