import csv
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from pytest_compaction.base.errors import InputError
from pytest_compaction.scan.output.bug_report import excerpt
from pytest_compaction.scan.output.page import write_html
from pytest_compaction.scan.output.sheet import write_csv
from pytest_compaction.scan.output.summary import terminal
from pytest_compaction.scan.results import (
    Claim,
    EarlyWarning,
    Exposure,
    Scan,
    ScanFinding,
    ScanFindingKind,
    Skipped,
    Totals,
)
from pytest_compaction.scan.study import study

AWKWARD = "=1+1;@A1 <img src=x></svg>\x1b[2J\r\ud800\u202e\x00\n```\n# é [x](y)"
STEERING = re.compile("[\x00-\x09\x0b-\x1f\u202e\ud800]")
FINDING = ScanFinding(
    "suspect_confirmation", "/t/a.jsonl", 12, "m", "The export is done.", "It was killed", 7
)
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def awkward():
    text = AWKWARD
    exposures = [
        Exposure(text, text, model, text, 30, *[n < events] * 5)
        for model, events in ((text, 12), ("b", 3))
        for n in range(30)
    ]
    findings = [
        ScanFinding(kind, text, 2, text, text, text, 1, text, text) for kind in get_args(ScanFindingKind)
    ]
    warnings, claims = [EarlyWarning("context_growth", text, 1, text, text)], [Claim(text, "missing", text)]
    return Scan(Totals(1), findings, warnings, [Skipped(text, text)], exposures, [text], claims)


def test_the_terminal_numbers_findings_and_counts_what_it_leaves_out():
    skipped = [Skipped("/t/b  c.jsonl", "not JSON", 4, 9), Skipped("/t/d.jsonl", "unreadable")]
    findings = [replace(FINDING, line=n) for n in range(1, 26)]
    scan = Scan(Totals(2, 3160, 1, 4, 0, 4), findings, skipped=skipped, excluded=["x", "y"])
    scan.claims = [Claim("orders.csv", "changed", "")]
    text = " ".join(map(str.strip, terminal(scan).splitlines()))
    for part in (
        "2 transcripts: 3,160 tool calls, 1 compaction, 4 missing-file errors, 0 killed commands",
        "--exclude left out 2 files",
        "10. suspect_confirmation, m /t/a.jsonl:10 > The export is done. It was killed and 15 more: --csv",
        "changed    orders.csv",
        "Skipped 1 file and 4 lines: /t/b  c.jsonl, 4 lines, the first is line 9: not JSON /t/d.jsonl",
    ):
        assert part in text


def test_no_text_steers_the_terminal_or_starts_a_line():
    scan = awkward()
    text = terminal(scan, study(scan.exposures))
    assert r"\x1b[2J" in text
    assert not STEERING.search(text)
    assert "\n#" not in text


def test_a_plain_scan_imports_no_heavy_library(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"type": "user", "message": {"content": "hello"}}\n')
    script = (
        "import sys; from pytest_compaction.cli import main; main(['scan', 'a.jsonl', '--csv', 'a.csv']);"
        "print({'numpy', 'scipy', 'statsmodels', 'jinja2'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith("No findings.\nset()\n"), done.stderr


def test_no_cell_is_a_formula_whichever_the_separator(tmp_path):
    scan, path = awkward(), tmp_path / "a.csv"
    quotes = ["+1", "-1", " @A1", "\t=1", "\n=1", '"=1', 'a;"=1', "\uff1d1", "x" * 40_000, 'a, "b" - é']
    scan.findings += [replace(FINDING, quote=quote) for quote in quotes]
    write_csv(scan, path)
    lines = path.read_bytes().decode("utf-8-sig").split("\r\n")
    for delimiter in ",;":
        for cell in (cell for row in csv.reader(lines, delimiter=delimiter) for cell in row):
            assert not cell.lstrip().startswith(tuple("=+-@\uff1d"))
            assert not STEERING.search(cell)
            assert len(cell) < 32_768
    *findings, claim, warning, skipped, excluded = csv.DictReader(lines)
    assert [row["number"] for row in findings] == [str(n + 1) for n in range(len(scan.findings))]
    assert (findings[-1]["quote"], findings[-1]["line"]) == (quotes[-1], "12")
    sections = [row["section"] for row in (claim, warning, skipped, excluded)]
    assert sections == ["claim", "warning", "skipped", "excluded"]


class Page(HTMLParser):
    def __init__(self, scan, folder):
        super().__init__()
        self.tags, self.text = [], ""
        write_html(scan, study(scan.exposures), folder / "a.html")
        self.feed((folder / "a.html").read_bytes().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_keeps_text_as_text_and_plots_the_figures(tmp_path):
    page = Page(awkward(), tmp_path)
    assert r"<img src=x></svg>\x1b[2J\r\ud800" in page.text
    assert not STEERING.search(page.text)
    assert not [
        tag for tag, attributes in page.tags if tag in ("img", "script", "link") or "src" in attributes
    ]
    # The last two marks are b's odds ratios, on a logarithmic axis.
    assert "0.17 (0.041 to 0.67)" in page.text
    assert "1/1001100" in page.text
    assert [attributes["cx"] for tag, attributes in page.tags if tag == "circle"][-2:] == ["30.5%"] * 2


def test_the_page_of_an_empty_scan_and_of_a_long_one(tmp_path):
    assert "nothing to study" in Page(Scan(), tmp_path).text
    assert "And 2 more" in Page(Scan(findings=[FINDING] * 1002), tmp_path).text


def test_an_excerpt_keeps_text_inside_code():
    tokens = MarkdownIt().parse(text := excerpt(awkward(), 1))
    assert not STEERING.search(text)
    assert ["<img" in token.content for token in tokens if token.type == "fence"] == [True] * 3
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert not any("img" in child.content for child in inline if child.type == "text")


@pytest.mark.parametrize(
    ("fields", "secret"),
    [
        ({"quote": f"Pushed with {TOKEN}"}, TOKEN),
        ({"quote": "Used hunter2x9", "evidence": "postgres://app:hunter2x9@db/shop"}, "hunter2x9"),
        ({"file": "/home/tmarlow/a.jsonl", "detail": "tmarlow owns it"}, "tmarlow"),
        ({"file": r"C:\clients\bigbank\a.jsonl"}, "bigbank"),
        ({"evidence": f"{'word ' * 57}{TOKEN}"[:300]}, TOKEN[:8]),
        ({"quote": f"{'word ' * 196}{TOKEN}"[:1000]}, TOKEN[:8]),
        ({"evidence": ("-----BEGIN RSA PRIVATE KEY-----\n" + f"{'MIIEow9z' * 8}\n" * 9)[:300]}, "MIIE"),
    ],
)
def test_an_excerpt_is_redacted(fields, secret):
    text = excerpt(Scan(findings=[FINDING, replace(FINDING, line=99, **fields)]), 2)
    assert "on line 99" in text
    assert secret not in text


@pytest.mark.parametrize("number", [0, -1, 2])
def test_an_excerpt_of_no_finding_is_refused(number):
    with pytest.raises(InputError, match=f"--excerpt {number}: this scan has 1 finding,"):
        excerpt(Scan(findings=[FINDING]), number)
