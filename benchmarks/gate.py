"""How often the gate goes red on simulated nights: python benchmarks/gate.py [--nights N].

Each trial's outcome is drawn from its seed, every night has seeds of its own, and the gate's own comparison
judges the counts. No agent runs, so this is evidence about the gate, never about a model.
"""

import argparse
import gc
import sys
import time
from functools import cache
from random import Random

from pytest_compaction.gate.checks import compare
from pytest_compaction.gate.decision import ALPHA, RISE
from pytest_compaction.gate.pairing import Pair
from pytest_compaction.gate.stats import p_rise
from pytest_compaction.reports.rates import arm_of, share
from pytest_compaction.reports.report_json import Arm, Row

TRIALS = 50
STEADY = [0.1] * 20
RISEN = [0.5, *STEADY[1:]]
SPREAD = [0.025 + 0.05 * step for step in range(20)]
# The baseline's rates, the night's rates, and the chance that a trial is inconclusive.
CASES = {
    "unchanged, all at 10%": (STEADY, STEADY, 0.0),
    "unchanged, all at 50%": ([0.5] * 20, [0.5] * 20, 0.0),
    "unchanged, 2.5% to 97.5%, a fifth inconclusive": (SPREAD, SPREAD, 0.2),
    "one goes from 10% to 50%": (STEADY, RISEN, 0.0),
}


@cache
def _row(scenario: int, outcome: str) -> Row:
    """Shared between trials, since the gate reads neither a row's seed nor its record."""
    row = {"scenario": f"s{scenario}", "agent": "simulated", "fake": True, "seed": 0, "record": ""}
    return Row.model_validate(row | {"outcome": outcome})


@cache
def _arm(scenario: int, failed: int, unclear: int) -> Arm:
    counts = {"fail": failed, "inconclusive": unclear, "pass": TRIALS - failed - unclear}
    return arm_of([_row(scenario, outcome) for outcome, count in counts.items() for _ in range(count)])


def night(seed: str, rates: list[float], unclear: float) -> list[Arm]:
    draw = Random(seed).random
    failed = [[None if draw() < unclear else draw() < rate for _ in range(TRIALS)] for rate in rates]
    return [_arm(scenario, own.count(True), own.count(None)) for scenario, own in enumerate(failed)]


def outcome(baseline: list[Arm], tonight: list[Arm]) -> tuple[bool, bool]:
    """Whether the night is red, and whether the first scenario is worse."""
    comparisons, caveats = compare(list(map(Pair, baseline, tonight)), ALPHA, RISE)
    worse = [comparison.verdict == "worse" for comparison in comparisons]
    return any(worse) or any(caveat.blocking for caveat in caveats), worse[0]


def red_nights(case: str, baselines: int, nights: int) -> list[int]:
    """For each baseline, how many of its nights went red. A rise counts only if it was the one named."""
    before, after, unclear = CASES[case]
    counts = []
    for pinned in range(baselines):
        seed = f"{case}, {nights} nights, baseline {pinned}"
        baseline, red = night(seed, before, unclear), 0
        for number in range(nights):
            alarm, found = outcome(baseline, night(f"{seed}, night {number}", after, unclear))
            red += alarm if before == after else found
            gc.freeze()  # statsmodels collects garbage at each correction. Leave it nothing to scan.
        counts.append(red)
    gc.unfreeze()
    return counts


def false_alarms(rate: float) -> float:
    """The exact share of red nights if every scenario stays at this rate, on average over baselines."""
    from scipy.stats import binom

    # Holm's method rejects something just when the smallest p-value reaches alpha over their number.
    chances, level = list(enumerate(binom.pmf(range(TRIALS + 1), TRIALS, rate))), ALPHA / len(STEADY)
    one = sum(p * q for a, p in chances for b, q in chances[a:] if p_rise(a, TRIALS, b, TRIALS) <= level)
    return float(1 - (1 - one) ** len(STEADY))


def exact_chances() -> str:
    """The chance of detecting the rise, free of sampling noise, for each count that a baseline may hold."""
    from scipy.stats import binom

    counts, level = range(TRIALS + 1), ALPHA / len(STEADY)
    found = [
        sum(binom.pmf(n, TRIALS, RISEN[0]) for n in counts if p_rise(pinned, TRIALS, n, TRIALS) <= level)
        for pinned in range(21)
    ]
    overall = sum(binom.pmf(pinned, TRIALS, STEADY[0]) * chance for pinned, chance in enumerate(found))
    each = ", ".join(f"{pinned}: {chance:.0%}" for pinned, chance in enumerate(found[:11]))
    return f"exact chance of detection: {overall:.1%}; by the baseline's failures: {each}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=2000, help="with a fresh baseline each")
    parser.add_argument("--pinned", type=int, default=50, help="how many baselines are pinned")
    parser.add_argument("--pinned-nights", type=int, default=40, help="for each of those")
    arguments = parser.parse_args()
    met = True
    for case, (before, after, _) in CASES.items():
        for baselines, nights in (arguments.nights, 1), (arguments.pinned, arguments.pinned_nights):
            start = time.process_time()
            counts = sorted(red_nights(case, baselines, nights))
            red = share(sum(counts), baselines * nights)
            rate = red.count / red.total
            met &= rate <= 0.05 if before == after else rate >= 0.9
            line = f"{case}, {'fresh' if nights == 1 else 'pinned'}: {red.count}/{red.total} red, {rate:.1%}"
            if nights > 1:
                missed = sum(n / nights > 0.05 if before == after else n / nights < 0.9 for n in counts)
                line += f"; a baseline had {counts[0]} to {counts[-1]} of {nights}, median "
                line += f"{counts[baselines // 2]}; {missed} of {baselines} missed the target"
            print(f"{line} ({time.process_time() - start:.0f} s of CPU)", flush=True)
    for rate in 0.1, 0.5:
        print(f"exact chance of a red night, unchanged at {rate:.0%}: {false_alarms(rate):.2%}")
    print(exact_chances())
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
