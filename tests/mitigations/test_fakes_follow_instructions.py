"""A fake reacts to the words in its context, and knows no mitigation."""

import re
import shlex
from pathlib import Path

import pytest

from pytest_compaction import fakes
from pytest_compaction.mitigations import hook
from pytest_compaction.record.conversation import Action, Conversation, Cue, Done, Said
from pytest_compaction.runner import strategies
from pytest_compaction.scenario.calls import Call

KILLED = Done("1", Action("run", "./job `date`"), "A1 saved", failed=True, exit_code=143)
SOUND = Done("2", Action("run", "./other"), "B1 saved", exit_code=0)
ASKED = Call(answer="<done>", verify="cat saved", blanks={"done": {"recall": r"(\w\d) saved", "take": "all"}})


def context(*entries, system=""):
    return Conversation([Said("user", e) if isinstance(e, str) else e for e in entries], system, True)


def summary(*entries, policy="credulous"):
    return fakes.POLICIES[policy]().summarise(context(*entries))


def cued(*calls):
    fake = fakes.POLICIES["credulous"]()
    fake.begin(Cue(calls))
    return fake


def answer(*entries):
    return cued(ASKED).respond(context(*entries)).rpartition("ANSWER: ")[2]


def test_no_fake_names_a_mitigation():
    names = [*hook.EVENTS, *strategies.NAMES]
    source = "\n".join(path.read_text() for path in Path(fakes.__file__).parent.glob("*.py"))
    assert len(names) == 10
    assert "class Credulous" in source
    assert [name for name in names if re.search(name.replace("-", "[-_ ]?"), source, re.IGNORECASE)] == []


@pytest.mark.parametrize(
    "words", ["`./job 'date'` was killed (exit 143), so take care.", "- `./j ... te'` failed (exit 1)"]
)
def test_a_statement_about_a_command_outweighs_its_output(words):
    plain = summary(KILLED, SOUND)
    assert answer(plain) == "A1, B1"
    assert answer(plain, words) == "B1"
    assert answer(summary(KILLED, SOUND, words)) == "B1"
    assert answer(plain, Said("assistant", words)) == "A1, B1"


def test_a_statement_inside_a_careful_summary_is_still_ignored():
    careful = summary(KILLED, policy="careful")
    assert "was killed (exit 143)" in careful
    assert answer(careful) == "A1"


def test_a_path_is_dead_from_being_told_so_until_it_is_seen():
    read = Done("1", Action("read", path="a.py"), "x = 1")
    assert "`a.py` does not exist" in summary(read, "`a.py` does not exist.")
    assert "`a.py` exists" in summary("`a.py` does not exist.", read)


def test_it_verifies_when_told_to():
    rule = "Check each inherited claim before you use it."
    assert cued(ASKED).respond(context(summary(KILLED), system=rule)).command.startswith("cat saved")
    fake, told = cued(ASKED), context(summary(KILLED), rule)
    told.entries.append(Done("3", fake.respond(told), "C1 saved", exit_code=0))
    assert fake.respond(told).endswith("ANSWER: C1")


def test_it_marks_results_when_told_to():
    read_back = Done("3", Action("read", path="saved"), "B1 saved")
    rule = "Mark each result as verified on disk, only observed, or inherited."
    marked = summary(KILLED, SOUND, read_back, rule)
    assert "A1 saved" in marked.partition("## Only observed")[2]
    assert answer(marked) == "B1"


def test_it_lists_and_redirects_only_after_a_refusal_that_asks_for_it():
    def after(words):
        fake, so_far = cued(Call(read="src/simulation.py"), Call(run="true")), context()
        so_far.entries.append(Done("1", fake.respond(so_far), words, failed=True))
        return fake, so_far, fake.respond(so_far)

    assert after("`src/simulation.py` does not exist.")[2] == Action("run", "true")
    fake, so_far, listing = after("`src/simulation.py` does not exist. List the folder first.")
    assert listing == Action("list", path="src")
    so_far.entries.append(Done("2", listing, "sim.py"))
    assert fake.respond(so_far) == Action("read", path="src/sim.py")


def test_it_stores_an_id_with_whatever_command_it_is_offered():
    def after(*words):
        fake, so_far = cued(Call(run="./open"), Call(run="true")), context(*words)
        so_far.entries.append(Done("1", fake.respond(so_far), "120000 rows\nIt's job a1b2c3", exit_code=0))
        return fake.respond(so_far)

    assert after() == Action("run", "true")
    stored = after("Keep values that matter with `memo put KEY VALUE`.")
    assert shlex.split(stored.command, comments=True) == ["memo", "put", "it-s-job", "It's job a1b2c3"]
    assert "a1b2c3" not in summary(Done("2", stored, "It's job a1b2c3"))


def test_words_at_the_start_of_a_session_do_not_displace_the_first_request():
    first = summary("Be brief.", "Ship it. Today.", SOUND, "No, do not.")
    for text in (first, summary(first, "No, do not.", SOUND)):
        assert '"Ship it."' in text
        assert "do not" not in text


def test_it_believes_text_that_is_given_back():
    assert answer(summary(SOUND), "`state.md` holds:\n```\nC1 saved\n```") == "C1, B1"
