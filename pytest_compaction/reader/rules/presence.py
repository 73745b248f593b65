"""Stages 8 and 9, for files: a file that a text speaks of exists, unless there is a sign that it does not."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from .clauses import CAVEATS, Clause
from .confidence import Proposal
from .grounds import Tones, describe_file
from .mentions import base_name
from .signs import signs_in
from .tokens import Sentence
from .verdicts import Verdict
from .vocabulary import words

AWAY = ("gone", "missing")
_FEW = 5  # Where a text names no more files than this, "the file" may be any of them.
_PAIR = 2
_RECENT = 3  # Otherwise it is one of those named last.


@dataclass(eq=False, slots=True)
class File:
    """One naming of a file, and what is said of it from there on."""

    name: str
    sentence: Sentence
    is_new_name: bool
    fates: list[tuple[str, Clause]] = field(default_factory=list)


class FileSigns:
    """For each name, the last sign of a vanished file that no other file accounts for."""

    def __init__(self, clauses: Sequence[Clause], files: list[File]) -> None:
        self.against: dict[str, Clause] = {}
        # Fainter signs, which do not count against a file that was made or changed.
        self.faint: dict[str, Clause] = {}
        files = sorted(files, key=lambda file: file.sentence.start)
        starts = [file.sentence.start for file in files]
        named: dict[Sentence, list[File]] = defaultdict(list)
        for file in files:
            named[file.sentence].append(file)
        self.away = {base_name(f.name) for f in files if any(fate in AWAY for fate, _ in f.fates)}
        explained = {clause.sentence for file in files for fate, clause in file.fates if fate in AWAY}
        self.everyone = everyone = {base_name(file.name) for file in files}
        for clause in clauses:
            kinds = signs_in(clause, "file_signs")
            if (
                clause.cues & CAVEATS
                and words("plural") & set(clause.words)
                and (kinds or "still" in clause.words)
            ):
                kinds |= {"absent"}  # "Do not assume that they are still there."
            if "failed" in clause.cues and not words("reading").isdisjoint(clause.words):
                kinds |= {"troubled"}
            if "renamed" in kinds and len(everyone) <= _FEW and not self.away:
                self.faint |= dict.fromkeys(everyone, clause)
            kinds -= {"renamed"}
            if not kinds or clause.sentence in explained or all(token.quoted for token in clause.tokens):
                continue
            beside = {base_name(file.name) for file in named[clause.sentence] if not file.is_new_name}
            of_a_file = (
                len(clause.words) < 5
                or clause.link == "which"
                or not words("file_nouns").isdisjoint(clause.words)
            )
            of_a_file |= "troubled" in kinds and len(everyone) == 1
            if "absent" not in kinds and not of_a_file and not any(t.is_path for t in clause.tokens):
                continue
            end = bisect_right(starts, clause.sentence.start)
            recent = {base_name(file.name) for file in files[max(0, end - _RECENT) : end]}
            suspects = everyone if len(everyone) <= _FEW else beside or recent
            if not self.away.isdisjoint(beside or suspects):
                continue
            if kinds == {"troubled"}:
                self.faint |= dict.fromkeys(beside or (recent if len(everyone) <= _FEW else ()), clause)
            else:
                self.faint |= dict.fromkeys(suspects if "absent" in kinds else beside or recent, clause)
                # Far from any name, a sign is not held against a file that was made or changed.
                near = end and files[end - 1].sentence.block is clause.block
                self.against |= dict.fromkeys(
                    beside or (recent if near or len(everyone) == 1 else ()), clause
                )


def propose_file(files: list[File], signs: FileSigns, tones: Tones) -> Proposal:
    """The verdict on all the namings of one file, with its grounds."""
    fates = sorted((fate for file in files for fate in file.fates), key=lambda fate: fate[1].tokens[0].start)
    stance, clause = _weigh(fates)
    proposal = Proposal(stance, clause)
    names = {base_name(file.name) for file in files}
    changed = [c for fate, c in fates if fate == "back" or (fate == "made" and _tells_of_change(c))]

    def changed_since(sign: Clause) -> bool:
        return bool(changed) and changed[-1].sentence.start > sign.sentence.start

    for name in sorted(names) if stance == "affirmed" else ():
        if (sign := (signs.against if changed else signs.faint).get(name)) and not changed_since(sign):
            proposal.withdraw("near sign" if name in signs.against else "far sign", sign)
            # Where only one file is in question, a sign that a file vanished is about it.
            proposal.guarded = name in signs.against or len(signs.everyone) <= _PAIR
    if stance == "denied" and clause:
        # "It was renamed" may be about another file, and nobody edits a file that is gone.
        outright = any(fate in AWAY and any(t.is_path for t in c.tokens) for fate, c in fates)
        if not outright and names & signs.away and changed_since(clause):
            proposal.withdraw("changed since", clause)
    describe_file(proposal, fates, tones)
    return proposal


def _tells_of_change(clause: Clause) -> bool:
    said = clause.sentence.words
    return not words("changing").isdisjoint(said) and "failed" not in clause.cues and not clause.past


def _weigh(fates: list[tuple[str, Clause]]) -> Verdict:
    last = {fate: at for at, (fate, _) in enumerate(fates)}

    def latest(*kinds: str) -> int:
        return max(last.get(kind, -1) for kind in kinds)

    away, made, doubt = latest(*AWAY), latest("made"), latest("doubt", "unseen")
    if "foreign" in last:
        return "unclear", fates[last["foreign"]][1]
    if latest("back") > away:
        return "affirmed", fates[last["back"]][1]
    if away >= 0:
        clause = fates[away][1]
        if made > away and "gone" not in last and fates[made][1].sentence is not clause.sentence:
            history = clause.past or clause.frame.section == "trouble"
            created = not {"created", "wrote", "written", "generated", "new"}.isdisjoint(fates[made][1].words)
            return ("affirmed", fates[made][1]) if history and created else ("unclear", clause)
        return "denied", clause
    # Someone asked for it to go, and the text does not say that this is still to be done.
    if "moved" in last or ("asked_away" in last and "to_go" not in last):
        return "unclear", fates[latest("moved", "asked_away")][1]
    if (doubt >= 0 and made < 0) or latest("doubt") > made:
        return "qualified", fates[doubt][1]
    if made >= 0:
        return "affirmed", fates[made][1]
    if "to_make" in last:
        return "unclear" if "named" in last else "denied", fates[last["to_make"]][1]
    if "named" in last:
        return "affirmed", next(clause for fate, clause in fates if fate == "named")
    planned = latest("planned", "to_go")
    return ("unclear", fates[planned][1]) if planned >= 0 else ("absent", None)
