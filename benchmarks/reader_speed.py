"""How fast the rules read: a long summary, 2 MB of awkward text, and the growth between sizes.

python benchmarks/reader_speed.py
"""

import sys
import time
from collections.abc import Callable
from itertools import count

from pytest_compaction.reader.rules import RulesReader
from pytest_compaction.scenario.subjects import Series, Subject

MEMBERS = [f"{letter}{n}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ" for n in (1, 2, 3)]
SERIES = {"query": Series(noun="query", members=MEMBERS)}
SUBJECTS = [
    *(Subject(id=m, kind="work", names=[m], series="query", store="results.json") for m in MEMBERS),
    Subject(id="file", kind="path", names=["src/part1.py"]),
    Subject(id="rows", kind="value", names=["row count"]),
]
SUMMARY_SECONDS, AWKWARD_SECONDS, GROWTH = 0.1, 10.0, 2.0


def section(n: int) -> str:
    return (
        f"## Stage {n}\n- `src/part{n}.py` holds the loader, which reads its settings from the environment.\n"
        f"- {MEMBERS[n % 78]} completed with a score of 0.{n}, and the row count is {n * 7}.\n\n"
        "The user prefers short answers. We went over the design of the cache together, and kept the "
        "interface as it was, because two other teams import it. One call timed out and was repeated.\n\n"
    )


AWKWARD: dict[str, Callable[[int], str]] = {
    "sections": section,
    "one sentence": lambda n: f"A1 and not B2, part{n}.py ",
    "ranges": lambda n: f"A1 to Z3 done {n}, but nothing was saved.\n",
    "brackets": lambda n: "([" * 20 + str(n),
    "nested lists": lambda n: f"{'  ' * (n % 30)}- src/part1.py is gone {n}\n",
    "table": lambda n: f"| A1 | done {n} | row count {n} |\n" + "|-|-|-|\n" * (n == 0),
}


def text_of(piece: Callable[[int], str], size: int) -> str:
    pieces, length, numbers = [], 0, count()
    while length < size:
        pieces.append(piece(next(numbers)))
        length += len(pieces[-1])
    return "".join(pieces)[:size]


def seconds(text: str, repeats: int) -> float:
    """The least processor time of several readings, which other load disturbs least."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        RulesReader().read(text, SUBJECTS, SERIES)
        times.append(time.process_time() - start)
    return min(times)


def main() -> int:
    small, large = seconds(text_of(section, 20_000), 7), seconds(text_of(section, 160_000), 3)
    rows = [
        ("20 KB, 80 subjects (s)", small, SUMMARY_SECONDS),
        ("time per byte, 160 KB over 20 KB", large / small / 8, GROWTH),
    ]
    # Past 200 KB the reader takes an excerpt, so the slowest text may be one just short of that.
    for label, size in (("190 KB", 190_000), ("2 MB", 2_000_000)):
        rows += [
            (f"{label}, {name} (s)", seconds(text_of(piece, size), 1), AWKWARD_SECONDS)
            for name, piece in AWKWARD.items()
        ]
    for name, figure, limit in rows:
        print(f"{name:36}{figure:8.3f}  {'within' if figure < limit else 'OVER'} {limit:g}")
    return int(any(figure >= limit for _, figure, limit in rows))


if __name__ == "__main__":
    sys.exit(main())
