import argparse
import json

from pytest_compaction.base.text import one_line
from pytest_compaction.scenario import library


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "selectors", nargs="*", metavar="X", help="as for --scenario. Default: every built-in one"
    )
    parser.add_argument("--json", action="store_true", help="print a list of {name, title, tags}")


def run(arguments: argparse.Namespace) -> int:
    sources = library.select(arguments.selectors or ["all", f"tag:{library.MECHANICS}"])
    if arguments.json:
        print(
            json.dumps(
                [{"name": s.name, "title": s.scenario.title, "tags": s.scenario.tags} for s in sources],
                indent=1,
            )
        )
        return 0
    width = max(len(source.name) for source in sources)
    for source in sources:
        tags = f"  [{', '.join(source.scenario.tags)}]" if source.scenario.tags else ""
        print(f"{one_line(source.name):{width}}  {one_line(source.scenario.title + tags)}")
    return 0
