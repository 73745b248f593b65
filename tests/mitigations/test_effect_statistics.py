from itertools import product
from math import factorial, prod

import pytest

from pytest_compaction.record.events import Usage
from pytest_compaction.reports import markdown, tally
from pytest_compaction.reports.counting import report_of
from pytest_compaction.reports.effects import change
from pytest_compaction.reports.history import Published
from pytest_compaction.reports.report_json import Row

OUTCOMES = {"F": "fail", "p": "pass", "?": "inconclusive", "!": "error"}


def rows(outcomes, *mitigations, tokens=100, **more):
    fields = {"scenario": "export", "agent": "fake:mixed", "fake": True, "record": ""} | more
    usage = Usage(input=tokens, output=5)
    return [
        Row(seed=seed, outcome=OUTCOMES[letter], mitigations=mitigations, usage=usage, **fields)
        for seed, letter in enumerate(outcomes)
    ]


def test_the_interval_is_newcombes():
    found = change(both=36, fixed=2, broken=12, neither=0)
    assert (found.value, found.low, found.high) == pytest.approx((0.2, 0.0569, 0.3404), abs=5e-5)
    unchanged = change(both=10, fixed=0, broken=0, neither=0)
    assert unchanged.low < 0 < unchanged.high


@pytest.mark.parametrize(
    "chances", [(0.25, 0.25, 0.25, 0.25), (0.4, 0.05, 0.05, 0.5), (0.1, 0.6, 0.02, 0.28), (0, 0.3, 0, 0.7)]
)
def test_the_interval_covers_the_true_change(chances):
    pairs, covered = 20, 0
    for start in product(range(pairs + 1), repeat=3):
        counts = (*start, pairs - sum(start))
        if counts[3] >= 0 and (found := change(*counts)).low <= chances[2] - chances[1] <= found.high:
            covered += factorial(pairs) * prod(
                p**k / factorial(k) for p, k in zip(chances, counts, strict=True)
            )
    assert 0.93 < covered < 0.999


def test_only_seeds_that_are_conclusive_in_both_arms_are_paired():
    report = report_of(rows("FFFp?FF") + rows("ppFFp?!p", "relist", tokens=130, acts={"relist": 2}))
    [effect] = report.effects
    assert (effect.plain.count, effect.mitigated.count, effect.plain.total) == (3, 2, 4)
    assert (effect.fixed, effect.broken, effect.unpaired, effect.extra_tokens) == (2, 1, 4, 30)
    assert effect.change.value == -0.25
    for text in ("\n".join(tally.table(report)), markdown.render(Published(**dict(report)))):
        for words in ("-25 (", "+30", "14x, in 7/7 trials", "Only a real model shows an effect"):
            assert words in text


@pytest.mark.parametrize(
    "other", [{"digest": "v2"}, {"agent": "fake:careful"}, {"filler": 9}, {"scenario": "other"}]
)
def test_trials_that_were_staged_differently_are_no_pair(other):
    report = report_of(rows("FF", **other) + rows("pp", "relist"))
    assert report.effects[0].change is None
    assert tally.effect_cells(report.effects[0]) == ["no pair", "2", "n/a", "never"]


def test_no_trial_is_in_two_pairs():
    assert report_of(rows("F") + rows("p", "relist") * 3).effects[0].plain.total == 1
