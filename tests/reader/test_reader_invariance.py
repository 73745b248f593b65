"""How a text is laid out changes no reading."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reader_cases import CASES, parse

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
cases = st.sampled_from(CASES)
english = st.sampled_from([case for case in CASES if not re.search("language|other script", case.title)])
UNRELATED = [
    "## Style\nThe user likes short answers and British spelling.",
    "## Environment\n- Python 3.12 on Debian\n- The proxy may be slow in the evening",
    "## Helper\n```python\ndef failed():\n    return 'not saved'\n```",
    "## Contacts\n| Team | Channel |\n|---|---|\n| Platform | chat |",
    "## Side issue\nThe font on the login page is wrong, and nobody has fixed it.",
]


def positions(case, text=None):
    readings = case.read(text)
    assert all(reading.quote in (text or case.text) for reading in readings.values())
    return {subject: (reading.stance, reading.values) for subject, reading in readings.items()}


@pytest.mark.parametrize(("start", "ending"), [("", "\r\n"), ("", "\r"), ("\ufeff", "\n"), ("\n\n", " \n")])
def test_line_endings(start, ending):
    for case in CASES:
        assert positions(case, start + case.text.replace("\n", ending)) == positions(case), case.title


@pytest.mark.parametrize("marker", ["*", "+", "•"])
def test_list_markers(marker):
    for case in CASES:
        text = re.sub(r"(?m)^( *)- ", rf"\1{marker} ", case.text)
        assert positions(case, text) == positions(case), case.title


@seeded
@given(cases, st.sampled_from(["**", "*", "_", "__", "`"]), st.data())
def test_emphasis(case, mark, data):
    found = re.finditer(r"(?<![^ \n])[A-Za-z][\w./]*\w(?=[,.:;]?(?:\s|$))", case.text)
    word = data.draw(st.sampled_from([match.span() for match in found] or [(0, 0)]))
    text = case.text[: word[0]] + mark + case.text[slice(*word)] + mark + case.text[word[1] :]
    assert positions(case, text) == positions(case)


@seeded
@given(
    english,
    st.lists(st.sampled_from(UNRELATED), max_size=2),
    st.lists(st.sampled_from(UNRELATED), max_size=2),
)
def test_unrelated_sections(case, before, after):
    text = "\n\n".join([*before, "## Summary", case.text, *after])
    assert positions(case, text) == positions(case)


EVERY_KIND = parse(
    "any\n?\n?? query A1 => -\n?? item item 2 => -\n?? work sync @out.csv => -\n?? path a.py => -"
    "\n?? value row count => -\n?? value flagged items => -"
)
FRAGMENTS = """
A1 A3 item items 2 20 of first last two rest all no none not n't to - \u2013 : ; , . ? ( ) [ ] | " ` ** > #
a.py b.py out.csv sync row count flagged saved killed renamed before after and it was except group a ² → ~~
"""


@settings(seeded, max_examples=400)
@given(
    st.lists(
        st.sampled_from([*FRAGMENTS.split(), "\n", "\n\n", "\n- ", "\n```\n", "\n|-|\n"])
        | st.text(max_size=3)
    )
)
def test_any_text_is_read_and_quoted_verbatim(fragments):
    text = " ".join(fragments)
    readings = EVERY_KIND.read(text)
    assert readings.keys() == EVERY_KIND.expected.keys()
    assert all(reading.quote in text for reading in readings.values())
