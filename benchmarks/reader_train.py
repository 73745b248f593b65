"""Fit the weights of the rules' confidence stage, and measure them on cases that they were not fitted to.

python benchmarks/reader_train.py benchmarks/reader/cases-dev.jsonl [--write]

Cases are held out by set: the part of an id before its "-". The reader's test cases always take part in
the fit. The rules themselves were tuned on all these cases, so the figures compare the two rows and do
not predict accuracy on new text.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_compaction.claims import Series, Subject
from pytest_compaction.reader.rules import propose
from pytest_compaction.reader.rules.confidence import STANCES, WEIGHTS_FILE, Proposal, Weights, odds, settle

KINDS = ("work", "path")
ROUNDS, RATE, PENALTY, RAREST, REFITS = 8, 0.25, 2.0, 4, 12


@dataclass
class Example:
    group: str
    kind: str
    proposal: Proposal
    right: list[str]
    # The members of a series that one sentence covers count as little more than one example.
    weight: float = 1.0


def labelled(path: Path) -> Iterator[Example]:
    for case in (json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()):
        subjects = [Subject(**subject) for subject in case["subjects"]]
        series = {name: Series(**members) for name, members in (case.get("series") or {}).items()}
        found = propose(case["text"], subjects, series)
        alike = Counter(frozenset(proposal.grounds) for _, proposal in found)
        for subject, proposal in found:
            right, weight = case["labels"][subject.id]["stance"], alike[frozenset(proposal.grounds)] ** -0.5
            yield Example(case["id"].partition("-")[0], subject.kind, proposal, [right], weight)


def tested() -> Iterator[Example]:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "reader"))
    from reader_cases import CASES, SERIES  # type: ignore[import-not-found]

    for case in CASES:
        series = {subject.series: SERIES[subject.series] for subject in case.subjects if subject.series}
        for subject, proposal in propose(case.text, case.subjects, series):
            if (right := case.expected[subject.id][0]) != ["unclear"]:
                yield Example("", subject.kind, proposal, right, 0.5)


def fit(examples: list[Example]) -> Weights:
    """Logistic regression with an L2 penalty, by AdaGrad in a fixed order."""
    seen = Counter(ground for example in examples for ground in example.proposal.grounds)
    weights = {ground: [0.0] * len(STANCES) for ground in sorted(seen) if seen[ground] >= RAREST}
    steps = {ground: [0.1] * len(STANCES) for ground in weights}
    order = sorted(range(len(examples)), key=lambda at: at * 7919 % 10007)
    for example in [examples[at] for at in order] * ROUNDS:
        grounds = [ground for ground in example.proposal.grounds if ground in weights]
        chance = odds(grounds, weights)
        right = [p * (stance in example.right) for stance, p in zip(STANCES, chance, strict=True)]
        errors = [example.weight * (p - r / sum(right)) for p, r in zip(chance, right, strict=True)]
        for ground in grounds:
            row, step, pull = weights[ground], steps[ground], PENALTY / seen[ground]
            for at, error in enumerate(errors):
                slope = error + pull * row[at]
                step[at] += slope * slope
                row[at] -= RATE * slope / step[at] ** 0.5
    return {ground: [round(weight, 2) + 0.0 for weight in row] for ground, row in weights.items()}


def fit_to_tests(examples: list[Example]) -> Weights:
    """Fit again and again, giving more weight to each test case that the weights would break."""
    examples = [replace(example) for example in examples]
    tests = [
        example for example in examples if not example.group and example.proposal.stance in example.right
    ]
    for _ in range(REFITS):
        weights = fit(examples)
        broken = [test for test in tests if settle(test.kind, test.proposal, weights)[0] not in test.right]
        if not broken:
            break
        for test in broken:
            test.weight *= 2
    return weights


def fit_kinds(examples: list[Example]) -> dict[str, Weights]:
    return {
        kind: fit_to_tests([e for e in examples if e.kind == kind and e.proposal.grounds]) for kind in KINDS
    }


def figures(pairs: Iterable[tuple[str, str]]) -> str:
    n = Counter[str]()
    for right, read in pairs:
        n.update(["all", f"labelled {right}", f"read {read}", f"right {read}" if right == read else "wrong"])
    shares = {f"{s} precision": (f"right {s}", f"read {s}") for s in ("affirmed", "denied", "absent")}
    shares |= {"affirmed recall": ("right affirmed", "labelled affirmed"), "unclear": ("read unclear", "all")}
    return ", ".join(f"{name} {n[part] / max(1, n[whole]):.1%}" for name, (part, whole) in shares.items())


def cross_validate(examples: list[Example]) -> None:
    rows = defaultdict(list)
    for group in sorted({example.group for example in examples} - {""}):
        weights = fit_kinds([example for example in examples if example.group != group])
        for example in (example for example in examples if example.group == group):
            stance, _ = settle(example.kind, example.proposal, weights.get(example.kind))
            rows["rules alone"].append((example.right[0], example.proposal.stance))
            rows["with weights"].append((example.right[0], stance))
    for name, pairs in rows.items():
        print(f"{name:14}{figures(pairs)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="fit to all cases and write weights.json")
    arguments = parser.parse_args()
    examples = [*(example for file in arguments.files for example in labelled(file)), *tested()]
    if not arguments.write:
        cross_validate(examples)
        return
    tables = (
        f'"{kind}": {{\n' + ",\n".join(f'"{ground}": {row}' for ground, row in weights.items()) + "\n}"
        for kind, weights in fit_kinds(examples).items()
    )
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(tables) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
