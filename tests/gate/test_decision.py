import pytest
from made_up import report, rows

from pytest_compaction.gate import decide
from pytest_compaction.reports import tally

SAME = rows(5, 45)
OTHER = rows(5, 45, scenario="other")
QUIET = "no change detected"
FEW = "too few trials"

# The baseline, the run, the status, the verdicts, and the kinds of warning.
CASES = {
    "same": (SAME, SAME, 0, [QUIET], ""),
    "worse": (SAME, rows(25, 25), 1, ["worse"], ""),
    "better": (rows(25, 25), SAME, 0, ["better"], ""),
    "significant alone": (SAME, rows(13, 37), 1, ["worse"], ""),
    "not after correction": (SAME + OTHER, rows(13, 37) + OTHER, 0, [QUIET] * 2, ""),
    "tiny": (rows(0, 2), rows(2, 0), 2, [FEW], f"small,{FEW}"),
    "just enough": (rows(0, 3), rows(3, 0), 1, ["worse"], ""),
    "too few after correction": (
        rows(0, 3) + rows(0, 3, scenario="other"),
        rows(3, 0) + rows(0, 3, scenario="other"),
        2,
        [FEW] * 2,
        f"small,{FEW}",
    ),
    "one is tiny": (rows(0, 1) + OTHER, rows(1, 0) + OTHER, 0, [FEW, QUIET], "small"),
    "too few for this baseline": (rows(1, 2), rows(3, 0), 2, [FEW], f"small,{FEW}"),
    "errors hide a rise to 100%": (
        rows(25, 25) + OTHER,
        rows(4, errors=46) + OTHER,
        2,
        [FEW, QUIET],
        "errors,blinded",
    ),
    "one error at the edge": (
        rows(25, 25) + OTHER,
        rows(3, 2, errors=1) + OTHER,
        0,
        [FEW, QUIET],
        "errors,small",
    ),
    "by filler": (
        rows(5, 45, filler=0) + rows(25, 25, filler=1000),
        rows(25, 25, filler=0) + rows(25, 25, filler=1000),
        1,
        ["worse", QUIET],
        "",
    ),
    "a filler vanished": (
        rows(5, 45, filler=0) + rows(5, 45, filler=1000),
        rows(5, 45, filler=0),
        2,
        [QUIET],
        "vanished",
    ),
    "always failed": (rows(50), rows(50), 0, [QUIET], "ceiling"),
    "always failed, now fixed": (rows(50), SAME, 0, ["better"], ""),
    "vanished": (SAME + OTHER, SAME, 2, [QUIET], "vanished"),
    "worse beats vanished": (SAME + OTHER, rows(25, 25), 1, ["worse"], "vanished"),
    "added": (SAME, SAME + OTHER, 0, [QUIET], "new"),
    "disjoint": (SAME, OTHER, 2, [], "new,vanished,nothing comparable"),
    "empty": ([], [], 2, [], "nothing comparable"),
    "fake": (rows(5, 45, fake=True), SAME, 2, [], "fake,nothing comparable"),
    "errors": (SAME, rows(2, 18, errors=30), 0, [QUIET], "errors"),
    "outage": (SAME + OTHER, rows(errors=50) + OTHER, 2, [FEW, QUIET], "hollow,blinded"),
    "more unclear": (SAME, rows(5, 39, unclear=6), 0, [QUIET], "inconclusive"),
    "far more unclear": (SAME, rows(2, 18, unclear=30), 2, [QUIET], "inconclusive"),
    "many repaired": (SAME, rows(2, 18, repaired=30), 0, [QUIET], ""),
    "all repaired": (SAME, rows(repaired=50), 0, [FEW], "repaired"),
    "always repaired": (rows(repaired=50), rows(repaired=50), 0, [FEW], "repaired"),
    "one side unrecorded": (SAME, rows(5, 45, reader="rules"), 0, [QUIET], "unchecked"),
    "alias moved": (rows(5, 45, models=["v1"]), rows(25, 25, models=["v2"]), 1, ["worse"], "model"),
    "another agent": (SAME, rows(25, 25, agent="b"), 1, ["worse"], ""),
    "by name": (SAME + rows(25, 25, agent="b"), rows(25, 25, agent="b") + SAME, 0, [QUIET] * 2, ""),
    "by mitigation": (
        SAME + rows(5, 45, mitigations=["m"]),
        rows(5, 45, agent="b") + rows(25, 25, agent="b", mitigations=["m"]),
        1,
        [QUIET, "worse"],
        "",
    ),
}


@pytest.mark.parametrize(("base", "new", "status", "verdicts", "kinds"), CASES.values(), ids=CASES)
def test_against_a_baseline(base, new, status, verdicts, kinds):
    decision = decide(report(new), baseline=report(base), max_rate=None)
    assert decision.status == status
    assert [comparison.verdict for comparison in decision.comparisons] == verdicts
    assert {warning.kind for warning in decision.warnings} == set(kinds.split(",")) - {""}
    assert all(warning.message in "\n".join(decision.lines) for warning in decision.warnings)


@pytest.mark.parametrize("field", ["digest", "reader", "lead_up"])
def test_rates_under_other_conditions_are_not_compared(field):
    base = report(rows(5, 45, **{field: "old"}) + OTHER)
    for new in rows(50, **{field: "new"}), rows(25, **{field: "old"}) + rows(25, **{field: "new"}):
        decision = decide(report(new + OTHER), baseline=base)
        assert (decision.status, [c.scenario for c in decision.comparisons]) == (2, ["other"])
        assert [warning.kind for warning in decision.warnings] == [field]


def test_an_incomplete_run_cannot_pass_but_can_fail():
    assert decide(report(SAME, 50), baseline=report(SAME, 60)).status == 0
    assert decide(report(SAME, 60), baseline=report(SAME)).status == 2
    assert decide(report(SAME, 60), max_rate=0.5).status == 2
    assert decide(report(rows(25, 25), 60), baseline=report(SAME)).status == 1


@pytest.mark.parametrize(
    ("trials", "limit", "status"),
    [
        (rows(15, 35), 0.2, 0),
        (rows(16, 34), 0.2, 1),
        (rows(5, 45, errors=200), 0.2, 0),
        (rows(0, 50), 0, 0),
        (rows(1, 49), 0, 1),
        (rows(2), 0.5, 2),
        (rows(1, errors=49) + OTHER, 0.5, 2),
        (rows(unclear=50), 0.2, 2),
        (rows(repaired=50), 0.2, 0),
        ([], 0.2, 2),
        (SAME, None, 2),
    ],
)
def test_against_a_highest_rate(trials, limit, status):
    assert decide(report(trials), baseline=None, max_rate=limit).status == status


def test_either_check_can_fail_the_gate():
    assert decide(report(rows(50)), baseline=report(rows(50)), max_rate=0.2).status == 1
    assert decide(report(rows(25, 25)), baseline=report(SAME), max_rate=0.9).status == 1


def test_names_stay_text_and_fakes_are_marked():
    run = report(rows(5, 45, scenario="x\x1b[2J\n::error::", fake=True))
    for lines in decide(run, baseline=report(SAME), max_rate=0.5).lines, tally.table(run):
        assert all(line.isprintable() for line in lines)
        assert run.notice in lines


def test_the_table_has_rates_counts_and_layers():
    run = report(
        rows(5, layers={"summary": "false"}) + rows(0, 45, repaired=2, errors=3, layers={"summary": "sound"})
    )
    assert (
        " ".join(tally.table(run)[1].split()) == "export a 5/50 10% (4.3%-21%) 2 (2 repaired) 3 summary 5/50"
    )
