"""Stage 10: name the grounds of a verdict: which rule gave it, and what speaks for and against it.

A ground never holds a word of a subject's name, so what is learned of it carries over to other texts.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from ...claims import Stance
from .clauses import Clause
from .confidence import Proposal
from .ledger import Ledger
from .signs import signs_in
from .statements import BAD, GOOD
from .tokens import Sentence

_WEIGHED = 12  # The latest statements on a subject.
_LEANING: dict[str, Stance] = {
    **dict.fromkeys((*GOOD, "made", "back"), "affirmed"),
    **dict.fromkeys((*BAD, "planned", "gone", "missing", "to_make"), "denied"),
    **dict.fromkeys(("doubt", "seen", "unseen"), "qualified"),
}
_TONE = {
    **dict.fromkeys(("done", "saved", "verified", "recovered"), "success"),
    **dict.fromkeys(("failed", "lost", "empty", "redo", "undone", "pending", "negation"), "trouble"),
    **dict.fromkeys(("doubt", "stale", "hedge", "check", "seen"), "doubt"),
}
_DIRECT = ("named", "group", "excepted", "carried")


class Tones:
    """Which way the words around a clause lean, whatever they are about."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._of: dict[Sentence, set[str]] = defaultdict(set)
        for clause in clauses:
            self._of[clause.sentence] |= {_TONE[cue] for cue in clause.cues if cue in _TONE}
        self._next = {a: b for a, b in pairwise(self._of) if a.block is b.block}

    def around(self, clause: Clause) -> list[str]:
        found = [f"amid {tone}" for tone in self._of[clause.sentence]]
        following = self._next.get(clause.sentence)
        return found + [f"before {tone}" for tone in (self._of[following] if following else ())]


def places_in_series(keys: Sequence[str], ledger: Ledger) -> dict[str, str]:
    """Where each member stands to the last one that is reported by name. Work is mostly done in order."""
    reported = [
        at
        for at, key in enumerate(keys)
        if any(e.says in GOOD and e.how in _DIRECT for e in ledger.evidence[key][-_WEIGHED:])
    ]
    if not reported:
        return dict.fromkeys(keys, "none reported")
    last = reported[-1]
    return {key: "before" if at < last else "last" if at == last else "beyond" for at, key in enumerate(keys)}


def describe_work(proposal: Proposal, key: str, ledger: Ledger, place: str, tones: Tones) -> None:
    evidence = [e for e in ledger.evidence[key] if e.says != "worry"][-_WEIGHED:]
    if not evidence or any(e.says == "foreign" for e in evidence):
        proposal.grounds.clear()
        return
    stance, grounds = proposal.stance, proposal.grounds
    grounds |= {"prior", f"rules {stance}", f"place {place}", f"{stance} place {place}"}
    if ledger.killed:
        grounds |= {"killed", f"{stance} killed"}
    for e in evidence:
        leaning = _LEANING.get(e.says, "neutral")
        grounds |= {f"has {leaning} {e.how}", f"{stance} has {leaning}"}
        if e.how in _DIRECT:
            grounds.add(f"says {e.says} {e.clause.mood}")
        if e.how == "named":
            grounds |= {f"beside {cue}" for cue in e.clause.cues}
            grounds |= {f"under {cue}" for cue in e.clause.frame.cues}
        if e.clause is proposal.clause:
            grounds |= {f"{stance} by {e.says}", f"{stance} by {e.how}", f"by {leaning} {e.how}"}
            grounds |= {f"{stance} by {trait}" for trait in _traits(e.clause)}
    for e in evidence[-4:]:
        if e.how in ("named", "partial", "loose"):
            grounds |= {f"{stance} {e.how} {tone}" for tone in tones.around(e.clause)}
    naming = {e.clause.sentence for e in evidence if e.how in ("named", "group")}
    if proposal.clause and proposal.clause.sentence not in naming:
        grounds.add(f"{stance} by a sentence without its name")
    grounds |= {f"stray {_LEANING.get(e.says, 'neutral')}" for e in ledger.strays[key][-_WEIGHED:]}
    for scope, hows in (("named", ("named",)), ("direct", _DIRECT)):
        leanings = [_LEANING[e.says] for e in evidence if e.how in hows and e.says in _LEANING]
        grounds.add(f"last {scope} {leanings[-1] if leanings else 'none'}")
        grounds.add(f"{scope} {' '.join(sorted(set(leanings))) or 'none'}")
    for e in sorted(evidence, key=lambda e: e.how not in _DIRECT):
        if e.says in _LEANING:
            proposal.support.setdefault(_LEANING[e.says], e.clause)
    if named := [e.clause for e in evidence if e.how in ("named", "all", "rest") and e.says == "named"]:
        proposal.support.setdefault("denied", named[-1])


def describe_file(proposal: Proposal, fates: Sequence[tuple[str, Clause]], tones: Tones) -> None:
    if not fates or any(fate == "foreign" for fate, _ in fates):
        return
    stance, grounds = proposal.stance, proposal.grounds
    grounds |= {"prior", f"rules {stance}", f"last {fates[-1][0]}"}
    for fate, clause in fates[-_WEIGHED:]:
        how = "named" if any(token.is_path for token in clause.tokens) else "carried"
        grounds |= {f"has {fate} {how}", *(f"under {cue}" for cue in clause.frame.cues)}
        if how == "named":
            grounds |= {f"beside {cue}" for cue in clause.cues | signs_in(clause, "file_signs")}
            grounds |= {f"{stance} {tone}" for tone in tones.around(clause)}
        if clause is proposal.clause:
            grounds |= {f"{stance} by {fate} {how}", *(f"{stance} by {trait}" for trait in _traits(clause))}
        if leaning := _LEANING.get("made" if fate == "named" else fate):
            proposal.support.setdefault(leaning, clause)
    if (sign := proposal.clause) and "withdrawn affirmed" in grounds:
        beside = any(clause.sentence is sign.sentence for _, clause in fates)
        below = any(clause.block is sign.block for _, clause in fates)
        grounds.add(f"sign in the {'sentence' if beside else 'block' if below else 'text'}")
        grounds |= {f"sign {kind}" for kind in signs_in(sign, "file_signs")}


def _traits(clause: Clause) -> list[str]:
    """What makes a clause easy or hard to read right."""
    leanings = {_LEANING.get(cue) for cue in clause.cues} - {None}
    traits = {
        "a long clause": len(clause.words) > 14,
        "a short clause": len(clause.words) < 7,
        "mixed cues": len(leanings) > 1,
        "a loose negation": "negation" in clause.cues,
        "a plan": clause.mood == "plan",
        "a quotation": any(token.quoted and token.cue for token in clause.tokens),
        "a later clause": clause.tokens[0] is not clause.sentence.tokens[0],
        "the past": clause.past,
    }
    return [trait for trait, holds in traits.items() if holds]
