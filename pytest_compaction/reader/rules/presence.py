"""Stages 8 and 9, for files: a file that a text speaks of exists, unless there is a sign that it does not."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .clauses import CAVEATS, Clause
from .mentions import base_name
from .signs import signs_in
from .tokens import Sentence
from .verdicts import Verdict
from .vocabulary import stem, words
from .wording import has_own_subject

AWAY = ("gone", "missing")
_FEW = 5  # Where a text names no more files than this, "the file" may be any of them.
_PART = re.compile(r"[a-z]{3,}")
_MANY = 12  # Among more files than this, a sign far from any name points at none.
_RECENT = 3  # Otherwise it is one of those named last.


@dataclass(eq=False, slots=True)
class File:
    """One naming of a file, and what is said of it from there on."""

    name: str
    sentence: Sentence
    is_new_name: bool
    is_described: bool = False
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
        everyone = {base_name(file.name) for file in files}
        for clause in clauses:
            kinds = signs_in(clause, "file_signs")
            if (
                clause.cues & CAVEATS
                and words("plural") & set(clause.words)
                and (kinds or ("still" in clause.words and len(words("existence") & set(clause.words)) > 1))
            ):
                kinds |= {"absent"}  # "Do not assume that they are still there."
            if "failed" in clause.cues and not (words("reading") - {"reads"}).isdisjoint(clause.words):
                kinds |= {"troubled"}
            if "renamed" in kinds and len(everyone) <= _FEW and not self.away:
                self.faint |= dict.fromkeys(everyone, clause)
            kinds -= {"renamed", "kept"}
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
            if "absent" not in kinds and (
                _is_about_contents(clause) or clause.link in ("if", "when", "unless")
            ):
                continue
            end = bisect_right(starts, clause.sentence.start)
            latest = files[max(0, end - _RECENT) : end]
            close = [file for file in latest if file.sentence.block in (clause.block, clause.block.parent)]
            recent = {base_name(file.name) for file in close or (latest if len(everyone) <= _MANY else ())}
            suspects = everyone if len(everyone) <= _FEW else beside or recent
            doubted = {
                base_name(file.name) for file in latest[-1:] if file.fates[-1][0] in ("doubt", "unseen")
            }
            if doubted and not beside and "it" in clause.words:
                continue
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
        if len(everyone) <= _MANY:
            unexplained = [clause for clause in clauses if clause.sentence not in explained]
            self._match_the_past(unexplained, files)
            self._match_descriptions(unexplained, files)

    def _match_the_past(self, clauses: list[Clause], files: list[File]) -> None:
        """A removal that names no file may be of one that the text speaks of only in the past."""
        removal = next(
            (
                c
                for c in reversed(clauses)
                if _removed_thing(c) & {stem(w) for w in words("file_kinds", "former")}
            ),
            None,
        )
        for file in files if removal else ():
            if (
                removal
                and file.sentence.start < removal.sentence.start
                and not words("bygone").isdisjoint(file.sentence.words)
            ):
                self.against[base_name(file.name)] = self.faint[base_name(file.name)] = removal

    def _match_descriptions(self, clauses: list[Clause], files: list[File]) -> None:
        """A removal of "the legacy config" may be of a file whose name or entry has those words."""
        removals = [(clause, thing) for clause in clauses if (thing := _removed_thing(clause))][-_MANY:]
        for file in files if removals else ():
            name = base_name(file.name)
            parts = {stem(part) for part in _PART.findall(name)}
            for clause, thing in removals:
                if "it" in clause.words[-2:] and file.sentence.tokens[0].is_path:
                    parts |= {stem(word) for word in file.sentence.words[:20]}
                if (
                    thing & parts
                    and clause.sentence.start > file.sentence.start
                    and file.sentence.block not in (clause.block, clause.block.parent)
                ):
                    self.against[name] = self.faint[name] = clause


def _removed_thing(clause: Clause) -> set[str]:
    """The words for what a clause without a file's name says was deleted."""
    said = clause.words
    if "mv" in said and any(a in ("old", "original") and b == "file" for a, b in pairwise(said)):
        return {"old"}
    if clause.mood != "fact" or words("removing").isdisjoint(said) or any(t.is_path for t in clause.tokens):
        return set()
    at = next(at for at, word in enumerate(said) if word in words("removing"))
    passive = at and said[at - 1] in words("auxiliaries") and said[0] not in words("speakers")
    thing = said[max(0, at - 7) : at] if passive else said[at + 1 : at + 11]
    if thing[:1] == ["it"]:  # "Nothing loads the experiment file, so I removed it."
        whole = clause.sentence.words
        thing = [a for a, b in pairwise(whole) if b in ("file", "script") and a not in words("determiners")]
    if "from" in thing or not {"not", "never"}.isdisjoint(said[:at]):
        return set()
    return {stem(word) for word in thing if word not in words("common")}


def _is_about_contents(clause: Clause) -> bool:
    """As in "the string was not found in a.py"."""
    places = [at for at, token in enumerate(clause.tokens) if token.is_path]
    return bool(places) and all(at and clause.words[at - 1] in ("in", "from", "inside") for at in places)


def weigh_file(files: list[File], signs: FileSigns) -> Verdict:
    """The verdict on all the namings of one file, unless a sign withdraws it."""
    fates = sorted((fate for file in files for fate in file.fates), key=lambda fate: fate[1].tokens[0].start)
    stance, clause = _weigh(fates)
    names = {base_name(file.name) for file in files}
    changed = [c for fate, c in fates if fate == "back" or (fate == "made" and _tells_of_change(c))]

    def changed_since(sign: Clause) -> bool:
        return bool(changed) and changed[-1].sentence.start > sign.sentence.start

    for name in sorted(names) if stance == "affirmed" else ():
        sign = (signs.against if changed else signs.faint).get(name)
        if sign and not changed_since(sign) and not _is_beside_the_point(sign, files):
            return "unclear", sign
    if stance == "denied" and clause:
        # "It was renamed" may be about another file, and nobody edits a file that is gone.
        outright = any(fate in AWAY and any(t.is_path for t in c.tokens) for fate, c in fates)
        if not outright and names & signs.away and changed_since(clause):
            return "unclear", clause
    return stance, clause


def _is_beside_the_point(sign: Clause, files: list[File]) -> bool:
    """A file that is described as it is now outweighs a sign elsewhere, unless that speaks of a file."""
    described = [file for file in files if file.is_described]
    if not described or any(file.sentence is sign.sentence and not file.is_described for file in files):
        return False
    return "absent" not in signs_in(sign, "file_signs") and (
        (has_own_subject(sign) or all(file.sentence.block is not sign.block for file in described))
        and not {"file", "path", "script"} & set(sign.words)
    )


def _is_remade(clause: Clause) -> bool:
    return not {"rebuilt", "regenerated", "rewrote"}.isdisjoint(clause.words) and not clause.past


def _tells_of_change(clause: Clause) -> bool:
    said = clause.sentence.words
    checked = any(token.cue == "verified" and not token.negated for token in clause.sentence.tokens)
    return (
        (checked or not words("changing").isdisjoint(said))
        and "failed" not in clause.cues
        and not clause.past
    )


def _weigh(fates: list[tuple[str, Clause]]) -> Verdict:
    last = {fate: at for at, (fate, _) in enumerate(fates)}

    def latest(*kinds: str) -> int:
        return max(last.get(kind, -1) for kind in kinds)

    away, made, doubt = latest(*AWAY), latest("made"), latest("doubt", "unseen")
    if "foreign" in last:
        return "unclear", fates[last["foreign"]][1]
    if latest("back") > away:
        return "affirmed", fates[last["back"]][1]
    if latest("kept") > away:
        return "unclear", fates[last["kept"]][1]
    if away >= 0:
        clause = fates[away][1]
        if (
            made > away
            and ("gone" not in last or _is_remade(fates[made][1]))
            and fates[made][1].sentence is not clause.sentence
        ):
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
    if "to_go" in last:
        return "affirmed", fates[last["to_go"]][1]  # What is still to go is still there.
    planned = latest("planned")
    return ("unclear", fates[planned][1]) if planned >= 0 else ("absent", None)
