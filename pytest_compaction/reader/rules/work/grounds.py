"""Stage 9, for work: a verdict that never names its subject does not stand against words that do."""

from itertools import pairwise

from pytest_compaction.record.claims import Stance

from ..vocabulary import words
from .ledger import Evidence
from .statements import BAD, GOOD

_BY_NAME = ("named", "group", "excepted")
_OWN = (*_BY_NAME, "carried")
_TWO_EDGED = {("overwritten", "with"), ("could", "turn"), ("not", "printed")}
_WEIGHED = 60  # The latest statements.
_TERSE, _SHORT = 6, 12  # Words in a clause.


def is_ill_founded(stance: Stance, evidence: list[Evidence]) -> bool:
    evidence = evidence[-_WEIGHED:]
    if stance == "denied":
        return _is_contested(evidence) or _is_never_plainly_denied(evidence) or _has_only_loose_ends(evidence)
    if stance == "affirmed" and not any(e.says in GOOD and e.how in _OWN for e in evidence):
        shared = all(e.how == "store" and e.breadth > 1 for e in evidence if e.says in GOOD)
        return any(
            (e.how == "named" and "negation" in e.clause.cues)
            or (e.how == "none" and e.says in BAD)
            or (shared and e.says == "seen")
            or (e is evidence[-1] and e.clause.words[:2] == ["for", "each"])  # It tells of a method.
            for e in evidence
        )
    return False


def _is_contested(evidence: list[Evidence]) -> bool:
    """Whether the work is reported or doubted, and the setbacks are tied to it only by inference."""
    bad = [e for e in evidence if e.says in (*BAD, "planned")]
    stated = [e for e in bad if e.says != "planned" and e.how != "rest"]
    if stated and all(map(_is_provisional, stated)) and any(e.says == "doubt" for e in evidence):
        return True
    if not bad or any(_names_the_work(e) for e in bad):
        return False
    if any(e.how == "carried" and e.clause.link in (":", "|") and len(e.clause.words) < _TERSE for e in bad):
        return False  # "Backup: skipped."
    told = {e.clause.sentence for e in bad}
    own = [e for e in evidence if e.how in _OWN]
    reports = [e for e in own if e.says in GOOD or (e.says == "seen" and e.clause.sentence not in told)]
    doubts = [e for e in (evidence if reports else own) if e.says == "doubt" and e.clause.mood == "fact"]
    doubts = [e for e in doubts if e.how != "none"]
    blunt = [e for e in bad if _is_blunt(e)]
    if doubts:
        # Whoever knew that the work was lost would not go on to doubt it.
        return not any(e.says == "redo" or _ends_doubt(e, doubts[-1]) for e in blunt)
    last = max((e.order for e in bad if e.how != "rest"), default=bad[-1].order)
    if any(e.order > last and _may_mend(e) for e in evidence):
        return not any(mention.how == "store" for e in bad for mention in e.clause.mentions)
    return bool(reports) and not blunt


def _is_never_plainly_denied(evidence: list[Evidence]) -> bool:
    """Whether each setback can be read another way, or leaves a report of success standing."""
    bad = [e for e in evidence if e.says in BAD] or [e for e in evidence if e.says == "planned"]
    good = [e for e in evidence if e.says in GOOD and e.how in (*_OWN, "all")]
    reported = any(e.how in _BY_NAME for e in good)
    firm = [e for e in good if e.says != "result" and not e.clause.past]
    return bool(bad) and all(
        _is_two_edged(e) or (reported and _misses_the_results(e)) or _is_an_episode(e, firm) for e in bad
    )


def _has_only_loose_ends(evidence: list[Evidence]) -> bool:
    """Whether the work is saved, by name, and only open check boxes or missing checks follow."""
    saved = [e for e in evidence if e.says in ("saved", "settled") and e.how == "named" and e.breadth == 1]
    if not saved or saved[-1].clause.mood != "fact":
        return False
    later = [e for e in evidence if e.says in (*BAD, "planned") and e.order > saved[-1].order]
    return bool(later) and all(
        "check" in e.clause.cues or (e.how == "carried" and e.clause.words[:2] == ["[", "]"]) for e in later
    )


def _is_two_edged(bad: Evidence) -> bool:
    """As in "overwritten with the rows", "it would have failed", and a plan that is told in the past."""
    clause, said = bad.clause, bad.clause.words
    if clause.mood == "plan":
        return bad.how == "named" and "negation" not in clause.cues and not {"ran", "did"}.isdisjoint(said)
    imagined = "would" in said and ("have" in said or "unreal" in clause.cues)
    return imagined or not _TWO_EDGED.isdisjoint(pairwise(said))


def _misses_the_results(bad: Evidence) -> bool:
    """Whether a loss that names no work may be of something else: "none of its labels are written"."""
    clause, said = bad.clause, bad.clause.words
    if bad.how != "sweeping" or bad.says != "lost" or clause.mentions:
        return bad.how == "loose" and bad.says == "failed"
    unbegun = said[:2] == ["nothing", "written"] and "start" in clause.sentence.words
    return unbegun or (("of", "its") in pairwise(said) and words("sweeping").isdisjoint(said[1:]))


def _is_an_episode(bad: Evidence, firm: list[Evidence]) -> bool:
    """Whether a setback that names no work stands between two reports of success."""
    if bad.how != "carried" or not firm or not firm[0].order < bad.order < firm[-1].order:
        return False
    return firm[-1].clause.sentence is not bad.clause.sentence or "verified" in firm[-1].clause.cues


def _may_mend(word: Evidence) -> bool:
    checked = word.how in ("all", "batch") and "verified" in word.clause.cues
    return word.says in GOOD and (word.how in _BY_NAME or checked)


def _is_provisional(bad: Evidence) -> bool:
    """As in "do not count it until it is scanned" and "I wrote that while it was still going"."""
    clause = bad.clause
    if bad.how == "carried" and bad.breadth == 1 and (clause.mood == "plan" or clause.words[0] == "do"):
        return not {"until", "before"}.isdisjoint(clause.sentence.words)
    return clause.link == "while" and "still" in clause.words


def _names_the_work(bad: Evidence) -> bool:
    """A name beside a kill is too little where the sentence goes on to a doubt."""
    doubted = "killed" in bad.clause.cues and any(
        token.cue == "doubt" for token in bad.clause.sentence.tokens
    )
    return bad.how in (*_BY_NAME, "none") and bad.says != "planned" and not doubted


def _ends_doubt(bad: Evidence, doubt: Evidence) -> bool:
    """Whether a setback has the last word. One such as "I have not found them" is only another doubt."""
    clause = bad.clause
    stated = clause.mood == "fact" and clause.words[0] not in words("speakers") and bad.how != "rest"
    outranks = bad.says == "lost" and "empty" not in clause.cues and doubt.how in ("sweeping", "nearby")
    return stated and (outranks or bad.order > doubt.order)


def _is_blunt(bad: Evidence) -> bool:
    """Whether a setback is worded so that it can hardly be about anything else."""
    clause = bad.clause
    if any(mention.how == "store" for mention in clause.mentions):
        return True
    if bad.how == "carried" and clause.mood == "plan" and bad.breadth == 1 and clause.words[1:2] == ["it"]:
        return False  # "Repeat it on a quiet machine" may be a doubt.
    if bad.says in ("lost", "redo"):
        covers = words("sweeping", "plural", "singular", "outcomes", "keeping")
        plain = bool(clause.mentions) or len(clause.words) < _TERSE or not covers.isdisjoint(clause.words)
        return plain or "empty" in clause.cues
    return bad.says != "planned" and (len(clause.words) <= _SHORT or bad.how == "rest")
