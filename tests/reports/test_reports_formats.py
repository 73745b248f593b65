"""The page in a real browser, and the Markdown and XML as their parsers see them."""

import html
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from needs import need_browser
from report_samples import AWKWARD, CLAIM, record

from pytest_compaction import gate
from pytest_compaction.base.text import inert, one_line
from pytest_compaction.reports import markdown, page, tables
from pytest_compaction.reports.notices import FAKE_NOTICE
from pytest_compaction.reports.publish import publish
from pytest_compaction.reports.timeline import excerpt
from pytest_compaction.reports.words import OPAQUE_NOTICE

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def write(folder, *records, **options):
    return publish(folder, ((Path(f"{each.trial.seed}.json"), each) for each in records), **options)


def browse(folder, **query):
    """The page's markup once its script has run, without the scripts."""
    flags = (
        "--headless --no-sandbox --disable-gpu --disable-background-networking --virtual-time-budget=20000"
    )
    address = f"{(folder / 'report.html').as_uri()}#{urlencode(query)}"
    command = [need_browser(), *flags.split(), f"--user-data-dir={folder / 'browser'}", "--dump-dom", address]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return re.sub(r"<script.*?</script>", "", dom, flags=re.DOTALL)


def test_a_timeline_marks_the_claim_and_keeps_it_text(tmp_path):
    others = [record(seed, "pass") for seed in range(60)]
    write(tmp_path, *others, record(77, claim=AWKWARD, agent=f"fake:{AWKWARD}"))
    dom = browse(tmp_path, trial="trials/77.json")
    assert [html.unescape(text) for text in re.findall("<mark>(.*?)</mark>", dom)] == [inert(AWKWARD)]
    assert re.search("Fault: SIGTERM.*Compaction.*<mark>.*disk shows</dt><dd>orders.csv does not", dom, re.S)
    assert ">scripted<" in dom
    assert "<img" not in dom
    assert "<title>pytest-compaction report</title>" in dom
    assert "default-src 'none'" in dom
    assert "unsafe" not in dom


def test_the_list_is_filtered_and_drawn_a_page_at_a_time(tmp_path):
    write(tmp_path, *(record(seed, "pass" if seed % 2 else "fail") for seed in range(140)))
    dom = browse(tmp_path, outcome="pass")
    assert "Showing 50 of 70" in dom
    assert re.findall(r">seed (\d+)<", dom) == [str(seed) for seed in range(1, 100, 2)]
    assert 'class="timeline"' not in dom


def test_a_timeline_past_the_size_limit_is_said_to_be_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MAX_TIMELINES", 10)
    write(tmp_path, record(1))
    assert "This timeline is left out" in browse(tmp_path)


def test_every_format_has_the_gate_the_trend_and_the_notices(tmp_path):
    base = write(tmp_path, *(record(seed, "pass") for seed in range(10)))
    tonight = [*(record(seed, day=2) for seed in range(10)), record(10, "inconclusive", opaque=True, day=2)]
    write(
        tmp_path, *tonight, decide=lambda run: gate.decide(run, baseline=base, max_rate=None), earlier=[base]
    )
    for name in ("report.html", "report.md", "junit.xml"):
        text = html.unescape((tmp_path / name).read_text())
        for expected in ("The gate failed", "worse", "10/10, 100% (72% to 100%)", "2026-01-01", FAKE_NOTICE):
            assert expected in text, name
    assert OPAQUE_NOTICE in (tmp_path / "report.md").read_text()
    assert "summary opaque" in (tmp_path / "report.html").read_text()


def test_one_function_adds_a_table_to_every_format(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_TABLES", [lambda _: tables.Table("Survival", "", ["fact"], [["rowcount"]])])
    write(tmp_path, record(1))
    for name in ("report.html", "report.md", "junit.xml"):
        assert re.search("Survival.*rowcount", (tmp_path / name).read_text(), re.DOTALL)


def test_junit_has_the_counts_and_the_findings(tmp_path):
    failed = record(1, claim=AWKWARD, agent=f"fake:{AWKWARD}")
    write(tmp_path, failed, record(2, "pass"), record(3, "error"), record(4, "inconclusive", opaque=True))
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert one_line(AWKWARD) in root.find(".//failure").text
    assert "orders.csv does not exist" in root.find(".//property[@name='finding.1']").get("value")


def test_markdown_quotes_an_agent_as_code(tmp_path):
    write(tmp_path, record(1, claim=AWKWARD, agent=f"fake:{AWKWARD}"))
    spans = [s for block in PARSER.parse((tmp_path / "report.md").read_text()) for s in block.children or []]
    assert one_line(AWKWARD) in [span.content for span in spans if span.type == "code_inline"]
    assert not [span for span in spans if span.type in ("html_inline", "link_open", "image")]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"`|\\*_[]()<>&~#@!-+=.: \n1a\x00", "www.", "&amp;", "---"])).map("".join))
def test_any_text_stays_text_in_markdown(text):
    text = text or AWKWARD
    table = markdown.table(tables.Table("T", "", ["c"], [[text]]))
    for source in (markdown.text(text), markdown.code(text), table):
        blocks = PARSER.parse(source)
        spans = next((block.children for block in reversed(blocks) if block.type == "inline"), [])
        assert {span.type for span in spans} <= {"text", "code_inline"}
        assert "".join(span.content for span in spans) == one_line(text)
        assert not any("@" in span.content for span in spans if span.type == "text")
    assert [block.content for block in PARSER.parse(markdown.block(text))] == [inert(text) + "\n"]


@pytest.mark.parametrize("quotes", [[CLAIM], [CLAIM, CLAIM, "export is", "not there", ""]])
def test_a_long_text_is_cut_around_its_claim(quotes):
    parts = excerpt("a" * 500_000 + CLAIM + "b" * 500_000, quotes, 6000)
    assert parts[1::2] == [CLAIM]
    assert len("".join(parts)) < 7000
