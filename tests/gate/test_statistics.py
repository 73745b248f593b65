import runpy
from math import comb
from pathlib import Path

import numpy as np
import pytest
from made_up import report, rows
from scipy.stats import binom, binomtest, hypergeom

from pytest_compaction.gate import decide
from pytest_compaction.reports.rates import share


@pytest.mark.parametrize("total", [1, 2, 7, 50, 5000])
def test_the_interval_is_scipys(total):
    for count in {0, 1, total // 3, total - 1, total}:
        ours, theirs = share(count, total), binomtest(count, total).proportion_ci(method="wilson")
        assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-12)


def test_p_values_are_one_sided_and_corrected():
    base = report(rows(0, 5) + rows(0, 6, scenario="other"))
    new = report(rows(5, 0) + rows(3, 1, scenario="other"))
    found = [comparison.p_worse for comparison in decide(new, baseline=base).comparisons]
    assert found == pytest.approx([2 / comb(10, 5), comb(4, 3) / comb(10, 3)])


@pytest.mark.parametrize(("failures", "rise", "scenarios"), [(5, 0.4, 20), (0, 0.2, 1), (25, 0.2, 3)])
def test_the_trials_needed_have_the_promised_power(failures, rise, scenarios):
    run = report([r for n in range(scenarios) for r in rows(failures, 50 - failures, scenario=str(n))])
    n = decide(run, baseline=run, rise=rise).comparisons[0].trials_needed
    before, after = np.ogrid[: n + 1, : n + 1]
    chance = binom.pmf(before, n, failures / 50) * binom.pmf(after, n, failures / 50 + rise)
    significant = hypergeom.sf(after - 1, 2 * n, before + after, n) <= 0.05 / scenarios
    assert 0.88 < chance[significant].sum() < 0.98


@pytest.fixture(scope="module")
def simulation():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "gate.py"))


def test_the_exact_false_alarm_rate(simulation):
    before, after = np.ogrid[:51, :51]
    significant = hypergeom.sf(after - 1, 100, before + after, 50) <= 0.05 / 20
    one = (binom.pmf(before, 50, 0.5) * binom.pmf(after, 50, 0.5))[significant].sum()
    assert simulation["false_alarms"](0.5) == pytest.approx(1 - (1 - one) ** 20)
    assert simulation["false_alarms"](0.5) < 0.05


@pytest.mark.parametrize(("rate", "unclear", "status"), [(0.1, 0, 0), (0.6, 0, 1), (0.1, 0.6, 2)])
def test_the_simulation_agrees_with_the_whole_gate(simulation, rate, unclear, status):
    def whole(arms):
        counts = [(a.scenario, a.failures.count, a.failures.total, a.inconclusive) for a in arms]
        return report(r for s, f, n, u in counts for r in rows(f, n - f, unclear=u, scenario=s))

    base, new = simulation["night"]("base", [0.1] * 3, 0), simulation["night"]("new", [rate] * 3, unclear)
    assert decide(whole(new), baseline=whole(base)).status == status
    assert simulation["outcome"](base, new) == (status != 0, status == 1)


@pytest.mark.parametrize(("baselines", "nights"), [(60, 1), (20, 3)], ids=["fresh", "pinned"])
def test_simulated_nights_meet_both_targets(simulation, baselines, nights):
    red = simulation["red_nights"]
    assert sum(red("unchanged, all at 10%", baselines, nights)) <= 0.05 * 60
    assert sum(red("one goes from 10% to 50%", baselines, nights)) >= 0.9 * 60
