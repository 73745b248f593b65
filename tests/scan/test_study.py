import json
from math import exp, sqrt
from random import Random

import pytest
from scipy.stats import binomtest

from pytest_compaction.cli import main
from pytest_compaction.scan.output.summary import terminal
from pytest_compaction.scan.results import Exposure, Scan
from pytest_compaction.scan.study import study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def group(model, events, sessions, operations=30, version="1"):
    return [
        Exposure(f"s{n}", "f", model, version, operations, n < events, persist_strict=n < events)
        for n in range(sessions)
    ]


def of_a(exposures):
    return next(model for model in study(exposures).models if model.model == "a")


def counts(share):
    return share.count, share.total


def test_measures_and_bins():
    flags = {0: (), 19: (1,), 20: (1, 1), 59: (1, 1, 0, 1), 60: (1, 1, 1, 1), 149: (1, 1, 1, 1, 1), 150: ()}
    model = of_a([Exposure("s", "f", "a", "1", n, *map(bool, given)) for n, given in flags.items()])
    assert (model.sessions, model.file_operations) == (6, 457)
    for measures, persist, storm in ((model.loose, 4, 3), (model.strict, 2, 1)):
        assert counts(measures.not_exist) == (5, 6)
        assert counts(measures.persist) == (persist, 6)
        assert counts(measures.storm) == (storm, 6)
        assert counts(measures.persist_given_not_exist) == (persist, 5)
    assert [counts(bin.persist) for bin in model.loose.bins] == [(0, 1), (2, 2), (2, 2), (0, 1)]
    assert [counts(bin.persist) for bin in model.strict.bins] == [(0, 1), (0, 2), (2, 2), (0, 1)]


def test_a_two_by_two_table_gives_the_published_p_and_the_textbook_odds_ratio():
    strict = of_a(group("a", 10, 173) + group("b", 6, 400) + group("c", 4, 600)).strict
    assert strict.poisson.expected == pytest.approx(1.73)
    assert strict.poisson.p == pytest.approx(1.4e-5, rel=0.02)
    assert strict.poisson.p_like_volume == pytest.approx(binomtest(10, 20, 173 / 1173, "greater").pvalue)
    ratio, spread = (10 / 163) / (10 / 990), exp(1.96 * sqrt(1 / 10 + 1 / 163 + 1 / 10 + 1 / 990))
    found = strict.odds.estimate
    assert (found.low, found.ratio, found.high) == pytest.approx(
        (ratio / spread, ratio, ratio * spread), 1e-3
    )


@pytest.mark.parametrize(
    ("exposures", "reason"),
    [
        (group("a", 9, 50), "no other model"),
        (group("a", 0, 50) + group("b", 0, 50), "No session persisted"),
        (group("a", 3, 50) + group("b", 1, 50), "4 in all"),
        (group("a", 0, 50) + group("b", 9, 50), "No session of this model"),
        (group("a", 9, 50) + group("b", 0, 50), "at like volume finds an excess"),
        (group("a", 9, 9) + group("b", 9, 50), "Every session of this model"),
        (group("a", 9, 50, 100) + group("b", 9, 50, 10), "confounded"),
        ([e for m in "ab" for e in group(m, 5, 5, 90) + group(m, 0, 40)], "separate"),
        (group("a", 2, 20, 100) + group("a", 2, 20, 101) + group("b", 4, 40, 10), "would span"),
    ],
)
def test_no_odds_ratio_where_the_sessions_support_none(exposures, reason):
    strict = of_a(exposures).strict
    assert strict.odds.estimate is None
    assert strict.odds_with_version.estimate is None
    assert strict.poisson.p != 0
    assert reason in terminal(Scan(), study(exposures))
    json.dumps(study(exposures).model_dump(), allow_nan=False)


def test_a_version_that_only_one_model_ran_cannot_be_told_from_it():
    exposures = group("a", 20, 100, version="2") + group("b", 5, 100)
    strict = of_a(exposures).strict
    assert strict.odds.estimate.low > 1
    assert strict.odds_with_version.estimate is None
    assert "confounded" in strict.odds_with_version.note
    assert "the client version could explain" in terminal(Scan(), study(exposures))


def test_the_version_takes_away_an_effect_that_is_its_own():
    exposures = group("a", 40, 100, version="2") + group("b", 8, 20, version="2")
    exposures += group("a", 1, 20) + group("b", 5, 100) + group("b", 0, 30, version="quiet")
    strict = of_a(exposures).strict
    assert strict.odds.estimate.low > 2
    assert strict.odds_with_version.estimate.ratio == pytest.approx(1)


def planted(seed, ratio):
    """Model a has three times the volume."""
    random, exposures = Random(seed), []
    for model, busier, factor in [("a", 3, ratio), ("b", 1, 1)] * 120:
        operations = 1 + round(busier * exp(random.gauss(2.6, 0.8)))
        odds = factor * operations / 150
        exposures += group(model, random.random() < odds / (1 + odds), 1, operations)
    return of_a(exposures).strict


def test_the_interval_covers_a_planted_effect():
    estimates = [planted(seed, 3).odds.estimate for seed in range(60)]
    assert sum(found.low <= 3 <= found.high for found in estimates) >= 53
    assert sum(found.low > 1 for found in estimates) >= 42


def test_volume_alone_misleads_only_the_test_that_ignores_it():
    results = [planted(seed, 1) for seed in range(40)]
    assert sum(result.poisson.p < 0.05 for result in results) >= 32
    assert sum(result.poisson.p_like_volume < 0.05 for result in results) <= 5
    assert sum(not result.odds.estimate.low <= 1 <= result.odds.estimate.high for result in results) <= 5


def test_the_study_of_transcript_files_as_json(tmp_path, capsys):
    for n, exposure in enumerate(group("a", 6, 10) + group("b", 2, 10) + group("incident", 3, 3)):
        rows, missing = [], exposure.persist_strict
        for id in (f"{n}-first", f"{n}-again"):
            call = {"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": "/p/x.py"}}
            shown = {"content": "File does not exist." if missing else "pass", "is_error": missing}
            result = {"type": "tool_result", "tool_use_id": id, **shown}
            rows.append(
                {"type": "assistant", "message": {"id": id, "model": exposure.model, "content": [call]}}
            )
            rows.append({"type": "user", "message": {"content": [result]}})
        (tmp_path / f"{n}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert main(["scan", str(tmp_path), "--json", "--study", "--exclude", "incident", "--jobs", "1"]) == 1
    found = json.loads(capsys.readouterr().out)["study"]
    assert found["excluded_files"] == 3
    ratios = {model["model"]: model["strict"]["odds"]["estimate"]["ratio"] for model in found["models"]}
    assert ratios == pytest.approx({"a": 6, "b": 1 / 6})
