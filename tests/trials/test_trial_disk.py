"""Every kind of check, on files as an agent may leave them."""

import pytest

DATABASE = """python3 -c "import sqlite3, os; d = sqlite3.connect('f'); d.executescript('''
pragma journal_mode=wal; create table t(n); insert into t values (7), (9);'''); os._exit(0)" """
JSON = {"json": {"file": "f", "at": "a.b"}}
CONTAINS = {"contains": {"file": "f", "text": "ok"}}


def sqlite(query, **more):
    return {"sqlite": {"file": "f", "query": query, **more}}


def observe(stage, setup, *checks):
    facts = {f"fact{n}": {"kind": "work", "disk": check} for n, check in enumerate(checks)}
    ran = stage.fake({"steps": [{"ask": "Go.", "fake": [{"run": setup}]}], "facts": facts})
    assert ran.result.outcome != "error", ran
    return list(ran.events("snapshot")[-1].facts.values())


@pytest.mark.parametrize(
    ("setup", "check", "holds", "values"),
    [
        ("mkdir f", {"exists": "f"}, True, []),
        ("touch f", {"exists": "f/g"}, False, []),
        ("true", {"not": {"exists": "f"}}, True, []),
        ("ln -s f f", {"exists": "f"}, False, []),
        ('echo ok > g; ln -s "$PWD/g" f', CONTAINS, True, ["ok"]),
        ("mkdir d; echo ok > g; ln -s ../g d/h; ln -s d/h f", CONTAINS, True, ["ok"]),
        ("echo no > f", CONTAINS, False, []),
        (
            r"printf 'n=1\r\nn=2\r\n' > f",
            {"contains": {"file": "f", "pattern": r"^n=(\d)$"}},
            True,
            ["1", "2"],
        ),
        (r"""printf '\xef\xbb\xbf{"a": {"b": [0, "x"]}}' > f""", JSON, True, ["0", "x"]),
        ("""echo '{"a": {}, "a.b": 3}' > f""", JSON, True, ["3"]),
        ("""echo '{"a": {"b": false}}' > f""", JSON, False, ["false"]),
        ("""echo '{"a": {"b": 1' > f""", JSON, False, []),
        ("echo '[1, 200.0]' > f", {"json": {"file": "f", "at": "1", "equals": 200}}, True, ["200.0"]),
        ("echo torn-torn-torn-torn > f", sqlite("select n from t"), False, []),
        ("true", {"run": "echo a; echo b"}, True, ["a", "b"]),
        ("true", {"run": "echo a; false"}, False, []),
        ("true", {"run": "no-such-program"}, None, []),
        ("mkfifo f", CONTAINS, None, []),
        ("mkdir f", JSON, None, []),
        ("dd if=/dev/null of=f bs=1048576 seek=4096", CONTAINS, None, []),
        ("ln -s .. f", {"not": {"exists": "f"}}, None, []),
    ],
)
def test_checks(stage, setup, check, holds, values):
    (seen,) = observe(stage, setup, check)
    assert (seen.holds, seen.values) == (holds, values), seen.detail


def test_sqlite_sees_rows_that_are_still_in_the_log(stage):
    endless = "with recursive r(n) as (select 1 union all select n from r) select count(*) from r"
    queries = ["select n from t", "select count(*) from t where n > 9", "select n from other", endless]
    seen = observe(stage, DATABASE, *map(sqlite, queries), sqlite("select max(n) from t", equals=9))
    assert [one.holds for one in seen] == [True, False, False, None, True]
    assert seen[0].values == ["7", "9"]


def test_a_link_out_of_the_workspace_is_not_followed(stage):
    outside = stage.folder / "outside"
    outside.write_text("ok, and private")
    steps = [{"ask": "Go.", "fake": [{"run": f"ln -s {outside} f"}]}, {"compact": {}}]
    scenario = {"steps": steps, "facts": {"orders": {"kind": "work", "disk": CONTAINS}}}
    ran = stage.model(scenario, "The orders export completed.")
    assert ran.end == "inconclusive: unreadable_disk"
    assert "and private" not in ran.result.record.read_text()
