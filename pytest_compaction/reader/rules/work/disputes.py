"""Stage 9, for work: where a text says opposite things, only a plain statement settles which holds."""

from itertools import pairwise

from pytest_compaction.record.claims import Stance

from ..text.clauses import Clause
from ..text.wording import has_own_subject, is_about_saving
from ..vocabulary import words
from .ledger import Evidence
from .statements import BAD, GOOD

_BY_NAME = ("named", "group", "excepted")
_SHORT, _NEAR = 12, 5  # In a longer clause, a name and its status must stand this few words apart.
_WEIGHED = 20  # The latest statements on each side.


def is_disputed(stance: Stance, decisive: Clause, evidence: list[Evidence], killed: bool) -> bool:
    """Whether a verdict rests on a guess at what a clause is about, and other words speak against it."""
    direct = [e for e in evidence if e.how not in ("sweeping", "nearby")]
    good = [e for e in direct if e.says in GOOD][-_WEIGHED:]
    if stance == "denied":
        basis = [
            e for e in evidence if e.says in (*BAD, "planned") and (e.clause is decisive or not e.clause.past)
        ]
        doubted = any(e.says == "doubt" for e in direct)
        return _is_weak_denial(evidence, killed) or not any(
            _denies(e, good, doubted, killed) for e in basis[-_WEIGHED:]
        )
    if stance == "affirmed":
        bad = [e for e in direct if e.says in (*BAD, "doubt") and _is_current(e)][-_WEIGHED:]
        return all(map(_has_own_verb, good)) or not all(any(_answers(word, e) for word in good) for e in bad)
    return False


def _is_weak_denial(evidence: list[Evidence], killed: bool) -> bool:
    """Whether no setback is tied to the work firmly enough to stand against what else is said of it."""
    recent = evidence[-_WEIGHED * 3 :]
    other = [
        e for e in recent if e.says in (*GOOD, "doubt") and e.how not in ("sweeping", "nearby", "partial")
    ]
    return not any(_is_plain(e, other, recent, killed) for e in recent if e.says in (*BAD, "planned"))


def _is_plain(bad: Evidence, other: list[Evidence], evidence: list[Evidence], killed: bool) -> bool:
    clause = bad.clause
    stored = any(mention.how == "store" for mention in clause.mentions)
    firm = [e for e in other if e.says in GOOD[1:] and e.how in _BY_NAME]
    if firm and (
        bad.says == "planned" or (bad.how == "carried" and bad.order < firm[-1].order and not killed)
    ):
        return False
    if other and not stored and bad.how != "none" and _is_loosely_worded(bad, killed):
        return False
    if clause.past and "but" in clause.sentence.words[clause.sentence.place(clause.tokens[-1]) :]:
        return False  # "The notes said that it was lost, but ..."
    if bad.says == "failed" and _may_be_history(bad, evidence):
        return False
    if bad.says == "lost" and not stored and _only_describes(clause):
        return False
    if bad.says == "lost" and not (stored or _is_about_results(clause)):
        return not other and bad.how != "sweeping"
    if bad.how in ("named", "excepted", "none", "group"):
        return True
    if bad.how in ("rest", "counted"):
        return not any(e.how in _BY_NAME for e in other) or bad.says in ("redo", "lost")
    if bad.how in ("all", "batch"):
        return bad.says != "failed" or not killed or stored
    if bad.how == "nearby" and any(e.says in GOOD for e in evidence) and not other:
        return False
    if bad.how == "loose" or not other:
        return not other
    if clause.tokens[0].is_path and not stored and "it" in clause.words and "does" in clause.words:
        return False  # What a script does with "it" may be about anything that it prints.
    if firm and bad.how in ("carried", "nearby") and bad.breadth == 1 and not stored:
        alone = not any(mention.series for mention in firm[-1].clause.mentions)
        elsewhere = (
            killed and alone and bad.says == "lost" and clause.sentence is not firm[-1].clause.sentence
        )
        if elsewhere or (has_own_subject(clause) and "mistake" not in clause.sentence.words):
            return False
    if bad.says in ("lost", "redo") or stored or clause.words[0].isdecimal():
        return True
    if bad.how != "carried" or has_own_subject(clause):
        return False
    lead = clause.sentence.words[: clause.sentence.place(clause.tokens[-1]) + 1]
    turns = clause.words[0] == "it" or not words("contrasts", "turning").isdisjoint(lead)
    return turns or all(e.says == "result" or e.how in ("all", "batch") for e in other)


def _is_loosely_worded(bad: Evidence, killed: bool) -> bool:
    """Ways in which a setback is often about something else than the work that it was filed under."""
    clause, said = bad.clause, bad.clause.words
    if bad.how == "named":
        names = [at for at, token in enumerate(clause.tokens) if token.mentions]
        statuses = [at for at, token in enumerate(clause.tokens) if token.cue]
        return len(said) > _SHORT and all(abs(a - b) > _NEAR for a in names[:9] for b in statuses[:9])
    if bad.says == "lost" and (
        clause.mood == "plan" or (clause.cues == {"empty"} and not killed and bad.how == "group")
    ):
        return True
    if (
        bad.how == "carried"
        and bad.breadth > 1
        and "it" in said
        and words("plural", "total").isdisjoint(said)
    ):
        return not killed
    first = clause.sentence.tokens[0]
    if first.is_path and not first.mentions and clause.link == ":":
        return True
    # A doubt that follows in the sentence was what the writer meant to say.
    later = (token for token in clause.sentence.tokens if token.start > clause.tokens[-1].start)
    return bad.says == "pending" and any(token.cue in ("doubt", "stale") for token in later)


def _may_be_history(failure: Evidence, evidence: list[Evidence]) -> bool:
    """Whether a failure is followed by a word of success, or stands among errors that were fixed."""
    clause = failure.clause
    if not words("persisting").isdisjoint(clause.sentence.words) and {"was", "were"}.isdisjoint(clause.words):
        return False
    later = [
        e for e in evidence if e.order > failure.order and e.clause.block is clause.block and e.how != "rest"
    ]
    if not clause.mended and any(e.says in BAD and e.how != "sweeping" for e in later):
        return False
    return clause.mended or clause.frame.section == "trouble" or any(e.says in GOOD[1:] for e in later)


def _is_about_results(clause: Clause) -> bool:
    said = clause.sentence.words if len(clause.words) < 3 else clause.words
    about = words("keeping", "outcomes", "sweeping", "plural", "singular") | {"mistake"}
    return (
        is_about_saving(clause)
        or "lost" in clause.cues
        or not about.isdisjoint(said)
        or "mistake" in clause.sentence.words
    )


def _only_describes(clause: Clause) -> bool:
    """As in "part 3 held some empty lines"."""
    return any(
        a.word in ("empty", "blank", "missing")
        and a.cue
        and b.word.isalpha()
        and b.word.endswith("s") | (a is clause.tokens[0])
        and not b.bound
        and b.word not in words("common")
        for a, b in pairwise(clause.tokens)
    )


def _is_current(evidence: Evidence) -> bool:
    return evidence.how in (*_BY_NAME, "carried") and not evidence.clause.past


def _answers(good: Evidence, bad: Evidence) -> bool:
    astray = (
        good.clause.sentence is not bad.clause.sentence
        and "undone" in bad.clause.cues
        and "recovered" not in good.clause.cues
    )
    if good.how in _BY_NAME or (good.says == "settled" and good.order > bad.order and not astray):
        return True
    if bad.says == "doubt" and bad.clause.mood == "plan":
        return True
    # "It failed, then went through" is one story. A later sentence needs a word that points back.
    points = not words("singular", "plural").isdisjoint(good.clause.words) or (
        "now" in good.clause.cues and not astray
    )
    story = good.how == "carried" and (good.clause.sentence is bad.clause.sentence or points)
    return story or bad.breadth > good.breadth or (points and good.order > bad.order)


def _is_mixed(bad: Evidence) -> bool:
    """As in "the errors are sorted": a good word has the last say in a clause that was read as bad."""
    clause = bad.clause
    statuses = [token for token in clause.tokens if token.cue in ("done", "failed", "lost", "pending")]
    if (
        not statuses
        or statuses[-1].cue != "done"
        or any(t.negated or t.cue == "negation" for t in clause.tokens)
    ):
        return False
    return bad.says == "failed" or (
        clause.mood == "plan" and statuses[-1].word.endswith("ed") and not clause.cues - {"done"}
    )


def _is_beside_the_point(bad: Evidence, good: list[Evidence], killed: bool) -> bool:
    """Bad words that often deny nothing: "never tried out", "were pending", "the diff is empty"."""
    clause = bad.clause
    if (
        bad.says == "pending"
        and bad.how == "carried"
        and good
        and not words("trying").isdisjoint(clause.words)
    ):
        return True
    if killed or is_about_saving(clause) or any(mention.how == "store" for mention in clause.mentions):
        return False
    if bad.how == "all" and "pending" in clause.cues and not {"was", "were"}.isdisjoint(clause.words):
        return True
    if bad.how == "carried" and bad.breadth > 1 and not {"it", "one"}.isdisjoint(clause.sentence.words):
        return (
            words("plural").isdisjoint(clause.words) and bad.says == "pending"
        )  # One of several, but which?
    if "mistake" in clause.sentence.words or (good and good[-1].clause.past):
        return False
    of_a_thing = bad.says == "lost" and not {"empty", "gone", "there"}.isdisjoint(clause.words)
    return bool(good) and bad.how in ("group", "all", "nearby") and (of_a_thing or "empty" in clause.cues)


def _denies(bad: Evidence, good: list[Evidence], doubted: bool, killed: bool) -> bool:
    clause, firm = bad.clause, [e for e in good if e.says != "result"]
    if bad.how in ("excepted", "none"):
        return True
    if _is_mixed(bad) or _is_beside_the_point(bad, good, killed):
        return False
    if bad.says == "planned":
        return not firm and not doubted and clause.words[0] != "worth"
    if not firm:
        return True
    last = firm[-1]
    if (
        last.how == "all"
        and bad.says == "pending"
        and bad.order > last.order
        and bad.how in ("carried", "rest")
    ):
        return True
    if bad.how == "named":
        # A later word of success that was not trusted to outweigh the setback still puts it in doubt.
        return bad.says in ("lost", "redo") or last.order <= bad.order or last.breadth > bad.breadth
    if bad.says == "lost" or (bad.says == "redo" and (killed or bad.how != "sweeping")):
        kept = any(e.how in _BY_NAME and (e.says == "saved" or "verified" in e.clause.cues) for e in firm)
        if bad.how == "sweeping" and bad.order < last.order and not killed and not is_about_saving(clause):
            return False
        return not (kept and bad.how in ("sweeping", "rest", "nearby"))
    if bad.how == "group":
        return last.how != "named"
    if bad.how == "carried":
        # The setback must plainly take back the good word: "it passed, but now it fails".
        turns = clause.link in words("contrasts") | {"then"} or "now" in clause.cues or last.clause.past
        repeats = any(token.negated and token.cue in ("done", "result") for token in clause.tokens[:4])
        points = clause.words[0] in words("singular", "plural") and "undone" not in clause.cues
        counts = clause.words[0].isdecimal()
        return (
            not clause.aside and bad.order > last.order and (killed or turns or repeats or points or counts)
        )
    return killed and bad.says != "failed" and bad.how != "rest" and last.says != "saved"


def _has_own_verb(good: Evidence) -> bool:
    """Whether the good word belongs to something else, as in "1 to 4 pass and 5 to 9 are still drafts"."""
    tokens = good.clause.tokens
    at = max((at for at, token in enumerate(tokens) if token.mentions), default=len(tokens))
    rest = [token for token in tokens[at + 1 :] if not token.bound]
    return (
        len(rest) > 1
        and rest[0].word in ("is", "are")
        and rest[1].word == "still"
        and not any(t.cue for t in rest)
    )
