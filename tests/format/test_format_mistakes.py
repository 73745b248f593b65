"""A mistake is refused with its file, its line, its cause and what to do."""

import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from user import EXAMPLE

from pytest_compaction import InputError
from pytest_compaction.cli import main
from pytest_compaction.scenario import library
from pytest_compaction.scenario.source import load

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10)
)
SERIES = 'series: {s: {members: "{1..1000}"}}\n'
ASK = "    fake: [{run: python3 export.py}]\n"


def swap(old, new):
    assert old in EXAMPLE
    return EXAMPLE.replace(old, new, 1)


def with_file(name):
    return swap("steps:", f"  {name}: x\nsteps:")


MISTAKES = {
    "top key": (swap("title", "titel"), 2, "unknown key 'titel'. Did you mean 'title'?"),
    "nested key": (swap("signal", "signl"), 12, "Did you mean 'signal'?"),
    "fault target": (swap("kill: export", "kill: exprot"), 12, "Did you mean 'export.py'?"),
    "fault command": (swap("kill: export", "kill: python3 export"), 12, "is a command"),
    "names without brackets": (swap("[orders]", "orders, export"), 18, "as a list, [orders, export]"),
    "folder as a file": (with_file("out/"), 10, "Write out/.keep"),
    "glob": (swap("exists: orders.csv", "not: {exists: orders*.csv}"), 20, "no glob"),
    "json lines": (swap("exists: orders.csv", "json: {file: a.jsonl}"), 20, "not JSON Lines"),
    "sql": (swap("exists: orders.csv", "sqlite: {file: a, query: selct 1}"), 20, "one valid SELECT"),
    "sql in an expectation": (
        swap(ASK, ASK + "    expect: {fact: x, disk: {sqlite: {file: a, query: delete from t}}}\n"),
        14,
        "one valid SELECT",
    ),
    "step kind": (swap("compact", "compcat"), 14, "unknown step 'compcat'. Did you mean 'compact'?"),
    "duplicate": (EXAMPLE + "title: x\n", 21, "duplicate key 'title', first on line 2"),
    "duplicate in other case": (EXAMPLE + "Title: x\n", 21, "duplicate key 'Title'"),
    "duplicate file": (with_file("./export.py"), 10, "same file as 'export.py'"),
    "parent": (with_file("../x"), 10, "leaves the workspace. Use a relative path"),
    "absolute": (swap("exists: orders.csv", "exists: /orders.csv"), 20, "leaves the workspace"),
    "windows parent": (swap("store: orders.csv", r"store: ..\x"), 19, "leaves the workspace"),
    "one choice leaves": (
        swap("rows: integer", "rows: {kind: choice, of: [a, b, c, .., d]}").replace(
            "store: orders.csv", 'store: "{{ rows }}/x"'
        ),
        19,
        "leaves the workspace",
    ),
    "long name": (with_file("x" * 300), 10, "255 bytes"),
    "file and folder": (with_file("export.py/x"), 10, "both a file and a folder"),
    "alias bomb": (BOMB, 5, "Use fewer aliases"),
    "alias loop": ("a: &a [*a]\n", 1, "no finished anchor"),
    "each bomb": (EXAMPLE + SERIES + f"backstage: {{a: [{{each: s, print: {'x' * 40_000}}}]}}", 1, "limit"),
    "depth": ("a: " + "[" * 500, 1, "nested more than 32"),
    "newer": ("novelty: 1\n" + swap("format: 1", "Format: 2"), 2, "Try a newer pytest-compaction"),
    "no format": (swap("format: 1\n", ""), 1, "Add `format: 1`"),
    "canary": (swap("{{ rows }}", "{{ row }}"), 7, "unknown canary 'row'. Did you mean 'rows'?"),
    "canary kind": (swap("integer", "intger"), 3, "Did you mean 'integer'?"),
    "bounds": (swap("integer", "{kind: integer, min: 0.2, max: 0.8}"), 3, "whole bounds"),
    "not a number": (swap("integer", "{kind: integer, min: nan, max: 1}"), 3, "canaries.rows.min"),
    "checkpoint": (swap("after: 1s", "at: saving"), 12, "unknown checkpoint 'saving'"),
    "probed fact": (swap(ASK, ASK + "    probe: {yes_no: order}\n"), 14, "Did you mean 'orders'?"),
    "expected fact": (swap(ASK, ASK + "    expect: order\n"), 14, "unknown fact 'order'"),
    "step id": (EXAMPLE + "    at:\n    - ask\n    - sumary\n", 23, "Did you mean 'summary'?"),
    "repeated fact": (
        EXAMPLE
        + '  "q{{ item }}":\n    each: s\n    kind: work\n    at: x\n    disk: {exists: a}\n'
        + SERIES,
        24,
        "unknown step 'x'",
    ),
    "backwards": (EXAMPLE + 'series: {s: {members: "{9..1}"}}', 21, "smaller end first"),
    "duration": (swap("1s}", "soon}"), 12, "Write it as 500ms"),
    "not a list": (swap("[{run: python3 export.py}]", "python3 export.py"), 13, "expected a list"),
    "not text": (swap("title: A killed", "title:\n  a: killed"), 2, "expected text"),
    "not a truth": (EXAMPLE + "    keep: maybe\n", 21, "true or false"),
    "no check": (swap("    disk: {exists: orders.csv}\n", ""), 16, "the key 'disk' is missing"),
    "pattern": (EXAMPLE + "    pattern: (a\n", 21, "not a regular expression"),
    "hollow": (EXAMPLE + "    decisive: no\n", 15, "nothing could fail"),
    "early handoff": (swap("compact", "handoff"), 14, "Put `compact: {}` before it"),
    "tab": (swap("    kind", "\tkind"), 17, "Indent with spaces"),
    "fence": (f"```yaml\n{EXAMPLE}```\n", 1, "Remove the ``` lines"),
    "no-break space": (swap("format: ", "format:\xa0"), 2, "no-break space"),
    "tag": (swap("title: ", "title: !!python/name:os.getcwd "), 2, "is not allowed"),
    "escape": (EXAMPLE + 'about: "\\UFFFFFFFF"', 21, "out of range"),
    "control character": (EXAMPLE + "about: \x1b[2J", 21, "no control characters"),
    "escape in a key": (EXAMPLE + '"\\e[2J": x', 21, "unknown key"),
    "two documents": (EXAMPLE + "---\na: b\n", 22, "one scenario to a file"),
    "empty": ("# nothing\n", 1, "pytest-compaction new"),
    "no workspace": (EXAMPLE + "workspace: gone\n", 21, "is not a folder"),
    "own folder": (EXAMPLE + "workspace: .\n", 21, "Use a subfolder"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistake_is_located_and_explained(mistake, newline, tmp_path, capsys):
    text, line, words = MISTAKES[mistake]
    path = tmp_path / "bad.yaml"
    path.write_text(text, newline=newline)
    assert main(["list", str(path)]) == 2
    message = capsys.readouterr().err
    assert message.startswith(f"pytest-compaction: {path}:{line}: ")
    assert words in message
    assert "\x1b" not in message


def test_unreadable_files_are_refused(tmp_path):
    (tmp_path / "latin.yaml").write_bytes(swap("killed", "tué").encode("latin-1"))
    (tmp_path / "big.yaml").write_text("#" * 2**20 + "\n")
    (tmp_path / "\x1b[2J.yaml").write_text(EXAMPLE)
    (tmp_path / "linked.yaml").write_text(EXAMPLE + "workspace: files\n")
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "facts").symlink_to(tmp_path / "linked.yaml")
    os.mkfifo(tmp_path / "pipe.yaml")
    for name, words in {
        "latin": "latin.yaml:2: this is not UTF-8",
        "big": "limit of 1 MiB",
        "\x1b[2J": "Rename it",
        "linked": "is a link",
        "pipe": "not a regular file",
    }.items():
        with pytest.raises(InputError, match=words):
            library.select([str(tmp_path / f"{name}.yaml")])


SAMPLES = [EXAMPLE, *(source.text for source in library.select(["all"]))]
PIECES = [*"[]{}:,-&*!|>'\"%\t\n\\.0", "", "{{ item }}", "{{ rows }}", "..", "<<", "each", "~", "1e999", "\0"]
PIECES += ["[]", "{}", "[[a]]", "{a: b}", "\n---\n", '"\\ud800"', "9" * 5000, "é", "-1"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.randoms(use_true_random=False))
def test_a_mangled_scenario_loads_or_is_refused_with_a_line(tmp_path_factory, random):
    words = re.split(r"(\s+|[][{}:,])", random.choice(SAMPLES).replace("workspace: workspace", ""))
    for _ in range(random.randint(1, 3)):
        words[random.randrange(len(words))] = random.choice(random.choice([PIECES, words]))
    path = tmp_path_factory.getbasetemp() / "mangled.yaml"
    path.write_text("".join(words))
    try:
        source, message = load(path), ""
    except InputError as error:
        source, message = None, str(error)
    if source:
        assert source.seeded(1)[0].steps
    else:
        assert re.match(rf"{re.escape(str(path))}:\d+: \S", message)
