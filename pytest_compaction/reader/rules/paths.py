"""Stages 6 and 7, for files: what each clause says of the file that it names, or goes on about."""

from collections import defaultdict
from collections.abc import Sequence

from ...claims import Subject
from .blocks import Block
from .clauses import CAVEATS, Clause
from .cues import cells
from .fates import is_described, is_located, said_after, said_before
from .mentions import base_name, same_file
from .presence import AWAY, File, FileSigns, weigh_file
from .signs import signs_in
from .tokens import Sentence, Token, spelling
from .verdicts import Verdict
from .vocabulary import words
from .wording import has_own_subject

_FORMER = ("old", "original", "former")
_NO_FILE = (
    "no such file",
    "no file by",
    "no file of",
    "file does not exist",
    "file not found",
    "filenotfound",
)


def _is_old_name(sentence: Sentence, at: int, header: Sentence | None) -> bool:
    """Whether a file is the old side of "a.py → b.py", "b.py (was a.py)" or a table of moves."""
    token, following = sentence.tokens[at], sentence.tokens[at + 1 : at + 3]
    lead = sentence.words[max(0, at - 2) : at]
    if header and len(sentence.tokens) < 200:
        for cell, title in zip(cells(sentence), cells(header), strict=False):
            if token in cell and title and title[0].word in words("old_columns"):
                return sentence.words.count(token.word) == 1 and words("staying").isdisjoint(sentence.words)
    if lead in (["(", "was"], [",", "was"]) or (lead[-1:] == ["~~"] == sentence.words[at + 1 : at + 2]):
        return True
    if lead in ([",", "not"], ["(", "not"]) and at > 3 and sentence.tokens[at - 3].is_path:
        return sentence.words[at - 4] in ("called", "named", "now", "is", "'s")
    if len(following) < 2 or not following[1].is_path:
        return False
    if following[0].word == "→":
        return token.word.rpartition(".")[2] == following[1].word.rpartition(".")[2]
    return following[0].word in ("with", "by") and "replaced" in sentence.words[max(0, at - 3) : at]


def _is_new_name(sentence: Sentence, at: int) -> bool:
    lead, tail = sentence.words[max(0, at - 8) : at], sentence.tokens[at + 1 : at + 7]
    if lead[-1:] in (["→"], ["now"], ["became"]) or lead[-2:] in (["now", "called"], ["now", "named"]):
        return True
    if lead[-1:] in (["to"], ["as"], ["into"]) and not words("renaming").isdisjoint(lead):
        return True
    recalls = any(token.word in ("formerly", "from", "was", "previously", "not") for token in tail[1:3])
    return recalls and any(token.is_path for token in tail) and said_after(sentence, at + 1) != "gone"


def _is_listed_as_lost(sentence: Sentence, at: int) -> bool:
    return sentence.words[:2] == ["lost", ":"] and all(
        token.is_path or token.word in words("soft_links") for token in sentence.tokens[2:at]
    )


def _planned(clause: Clause, at: int, before: str) -> str:
    said = set(clause.words)
    if "check" in clause.cues and said & words("existence"):
        return "doubt"
    if said & words("making") and clause.sentence.words[at - 1] not in ("with", "using", "via", "by"):
        direct = clause.sentence.words[at - 1] not in ("to", "in", "into", "from", "of", "for")
        edits = "add" in said and clause.sentence.words[at - 1] in ("to", "in") and not said & {"file", "new"}
        return "to_make" if direct else "named" if edits else "planned"
    if clause.sentence.words[max(0, at - 3) : at] == ["new", "file", ","] or clause.sentence.words[
        max(0, at - 2) : at
    ] in (
        ["new", "file"],
        ["a", "new"],
        ["go", "to"],
        ["go", "in"],
        ["go", "into"],
    ):
        return "to_make"
    return "named" if said & words("using") and before != "target" else "planned"


def _is_at_hand(clause: Clause, at: int) -> bool:
    """Whether an account of the request also tells of a file: "the user attached a.md"."""
    lead = clause.sentence.words[max(0, at - 6) : at]
    return not clause.sentence.tokens[at].quoted and not words("supplying").isdisjoint(lead)


def _fate(clause: Clause, at: int, header: Sentence | None) -> str:
    sentence, said = clause.sentence, clause.words
    before, after = said_before(sentence, at), said_after(sentence, at + 1)
    if sentence.tokens[at].quoted and "user" in sentence.words[:at] and not after:
        return "request"
    if clause.mood == "request" and "request" not in clause.cues and _is_at_hand(clause, at):
        return "planned"
    if (
        clause.mood in ("plan", "condition")
        and clause.link != "if"
        and not after
        and is_located(sentence, at)
    ):
        return "named"
    if (
        clause.mood == "condition"
        and clause.link not in words("conditions")
        and at == 0
        and is_described(clause, at)
    ):
        return "named"
    if clause.mood == "condition" and "unreal" in clause.cues and clause.link not in words("conditions"):
        return "named" if sentence.words[at - 1] in ("running", "rerunning", "editing") else "condition"
    if clause.mood in ("request", "condition", "foreign"):
        if clause.mood == "request" and "gone" in (before, after):
            return "asked_away"
        return clause.mood if after != "missing" or clause.link in words("conditions") else after
    if not words("about_file").isdisjoint(sentence.words[at + 1 : at + 2]):
        return "named"
    if after == "gone" and sentence.words[at + 1] in (",", "and") and _is_new_name(sentence, at):
        after = ""  # "a.py → b.py, and c.py removed"
    if before == "gone" and not after and sentence.words[at - 1 : at + 2 : 2] == [":", "is"]:
        return "moved"  # "Renamed: b.py is the one to use."
    listed_as = clause.frame.cues if at == 0 and not after else frozenset()
    if _is_old_name(sentence, at, header) or "deleted" in listed_as or _is_listed_as_lost(sentence, at):
        before = "gone"
    elif "empty" in listed_as or "undone" in listed_as:
        before = "missing"
    hedged = "hedge" in clause.cues and not words("existence").isdisjoint(said)
    for fate in (after, before):
        if fate in (*AWAY, "back"):
            stated = clause.mood != "plan" or fate == "missing" or (fate == after and "be" not in said)
            return "doubt" if hedged else fate if stated else "to_go"
    if _is_new_name(sentence, at) and not words("undoing").isdisjoint(sentence.words):
        return "moved"  # "I tried to rename it to b.py."
    if clause.mood == "plan":
        return "doubt" if hedged else _planned(clause, at, before)
    # A doubt about a long statement is seldom about whether its file exists.
    brief = len(said) < 14 and (after != "made" or "exists" in said or "exist" in said)
    unsure = "sure" in said and "doubt" in clause.cues
    if hedged or unsure or "stale" in clause.cues or ("doubt" in clause.cues and before != "made" and brief):
        return "doubt"
    if (
        clause.frame.cues & CAVEATS
        and ("made" not in (before, after) or not {"exists", "present"}.isdisjoint(said))
        and not _is_new_name(sentence, at)
    ):
        return "doubt"
    if "moved" in (before, after) or (
        "failed" in clause.cues and sentence.words[at - 1] in ("reading", "opening", "read")
    ):
        return "moved"
    if "made" not in (before, after) and "now" not in clause.cues and not words("earlier").isdisjoint(said):
        return "named" if _is_new_name(sentence, at) or sentence.words[at - 1] == "is" else "planned"
    if "verified" in clause.cues and "just" in said:
        return "made"
    return "made" if "made" in (before, after) else "planned" if before == "target" else "named"


def _reports_no_file(clause: Clause) -> bool:
    said = " ".join(clause.words[:60])
    return any(error in said for error in _NO_FILE)


def _follow_up(clause: Clause, file: File) -> str:
    """What a clause without a file's name says of the file named last: "I removed it"."""
    sentence, said = clause.sentence, clause.words
    if clause.mood in ("request", "condition"):
        return ""
    fates = []
    if clause.mood == "fact":
        start = sentence.place(clause.tokens[0])
        fates += [] if clause.is_label else [said_after(sentence, start)]
        fates += [said_after(sentence, start + 1)] if clause.link == "which" else []
        fates += (
            [said_after(sentence, start + 2)]
            if said[0] == "that" and "".join(said[1:2]) in words("file_kinds")
            else []
        )
        fates += ["missing"] if _reports_no_file(clause) else []
        for token in clause.tokens[:60]:
            at = sentence.place(token) if token.word in ("it", "file", "latter", *_FORMER) else None
            if at is not None and (
                token.word == "it" or sentence.words[at - 1] in ("the", "that", "this", *_FORMER)
            ):
                before = said_before(sentence, at)
                remade = file.fates[-1][0] in AWAY and sentence.words[at - 1] in (
                    "created",
                    "wrote",
                    "generated",
                )
                fates += [said_after(sentence, at + 1), "back" if remade and before == "made" else before]
    hedged = "hedge" in clause.cues and not words("existence").isdisjoint(said)
    renamed_again = "gone" in fates and "renamed" in said and "it" in said
    for fate in ("back", *AWAY):
        if fate in fates and (not file.is_new_name or renamed_again):
            return "doubt" if hedged or clause.cues & {"doubt", "stale"} else fate
    if (
        "check" in clause.cues
        and "still" in said
        and "it" in said
        and not words("existence").isdisjoint(said[-2:])
    ):
        return "doubt"  # "Check that it is still there."
    unseen = any(t.negated and t.cue in ("verified", "check") and t.word != "tested" for t in clause.tokens)
    # "I never queried the remote list" has an object of its own.
    unseen &= not words("existence", "file_nouns", "plural").isdisjoint(said) or words("articles").isdisjoint(
        said
    )
    stale = "stale" in clause.cues and words("plural", "figure", "outcomes", "sweeping").isdisjoint(said)
    unseen |= "doubt" in clause.cues and not {"location", "path", "filename"}.isdisjoint(said)
    if (
        "verified" in clause.cues
        and not clause.cues & CAVEATS
        and (clause.link == "which" or "it" in said)
        and "saw" not in said
    ):
        return "made"
    if hedged or unseen or stale or ("doubt" in clause.cues and len(said) < 4 and "untested" not in said):
        return "unseen"
    return "made" if "made" in fates else ""


def _leaves_the_file(clause: Clause) -> bool:
    """Whether a sentence turns to something else, so that a later "it" is no longer the file."""
    if clause.sentence.start == clause.block.start or _reports_no_file(clause):
        return False
    about_file = not (words("file_nouns", "reading") | set(_FORMER)).isdisjoint(clause.words[:4])
    about_file |= clause.words[-1] == "it"
    return not about_file and (
        bool(clause.mentions) or (clause.is_label and len(clause.words) > 1) or has_own_subject(clause)
    )


def _keeps_it(clause: Clause) -> bool:
    """Whether a move was undone, or left something behind: "I reverted it", "I kept the old file"."""
    return (
        clause.mood == "fact"
        and "kept" in signs_in(clause, "file_signs")
        and words("no").isdisjoint(clause.words)
    )


def _doubts_a_listing(clause: Clause) -> bool:
    hedged = "hedge" in clause.cues and not words("existence").isdisjoint(clause.words)
    return hedged or bool(clause.cues & {"doubt", "stale"})


class Files:
    """All that a text says of the files that it names."""

    def __init__(
        self, subjects: Sequence[Subject], clauses: list[Clause], headers: dict[Block, Sentence]
    ) -> None:
        self._by_name: dict[str, list[File]] = defaultdict(list)
        self._last: dict[Block | None, list[File]] = {}
        self._first: dict[Block, File] = {}
        self._headers = headers
        self._left: Block | None = None
        self._recited: list[File] = []
        # Titles such as "Files to create".
        self._to_make = {
            c.block
            for c in clauses
            if len(c.words) < 6 and c.words[-2:-1] == ["to"] and c.words[-1] in words("making")
        }
        # Names such as "Makefile" do not look like files, so they are looked for as words.
        plain = {spelled[-1] for subject in subjects for name in subject.names if (spelled := spelling(name))}
        # Once quotes.json has been named, "the quotes file" is that file.
        nicknames: dict[str, str] = {}
        for clause in clauses:
            named: list[File] = []
            for token, following in zip(clause.tokens, [*clause.words[1:], ""], strict=True):
                if token.is_path or token.word in plain:
                    named.append(self._name(clause, token, token.word, named))
                    nicknames[base_name(token.word).partition(".")[0].partition("_")[0]] = token.word
                elif (
                    following == "file"
                    and token.word in nicknames
                    and clause.cues & {"undone", "lost", "empty"}
                ):
                    named.append(self._name(clause, token, nicknames[token.word], named))
            if named:
                self._last[clause.block] = named
                self._first.setdefault(clause.block, named[0])
                self._go_on_within(clause, named)
            else:
                self._go_on(clause)
        self._doubt_listings(clauses)
        self._signs = FileSigns(clauses, [file for files in self._by_name.values() for file in files])

    def _doubt_listings(self, clauses: list[Clause]) -> None:
        """A file known only from a listing or from notes is as doubtful as the passage says they are."""
        cites = {clause.block for clause in clauses if not words("listings").isdisjoint(clause.words)}
        doubts = [c for c in clauses if c.block in cites and _doubts_a_listing(c)]
        caveats = {clause.block: clause for clause in doubts}
        # "The files in the listing above may have been renamed" reaches across sections.
        far = next((c for c in doubts if "listing" in c.words), None)
        far = far or next((c for c in clauses if "stale" in c.cues and c.block in cites), None)
        for file in (file for files in self._by_name.values() for file in files):
            fate, clause = file.fates[0]
            block = clause.block
            cited = not words("listings").isdisjoint(file.sentence.words)
            caveat = caveats.get(block) if cited else block.parent and caveats.get(block.parent)
            caveat = caveat or (far if cited or block.parent in cites else None)
            checked = "verified" in clause.cues or "just" in file.sentence.words
            if caveat and fate == "named" and not (checked or file.is_new_name):
                file.fates.append(("unseen", caveat))

    def _name(self, clause: Clause, token: Token, name: str, same: list[File]) -> File:
        block, sentence = clause.block, clause.sentence
        at = sentence.place(token)
        file = File(name, sentence, _is_new_name(sentence, at))
        fate = _fate(clause, at, self._headers.get(block.parent) if block.parent else None)
        if file.is_new_name and (fate == "request" or (clause.frame.section == "plan" and fate == "named")):
            fate = "planned"
        elif fate in ("named", "made", "moved") and not file.is_new_name and clause.mood == "fact":
            if _reports_no_file(clause):
                fate = "missing"
            elif not same and "not exist" in " ".join(clause.words[:60]):
                fate = "moved"
        if fate == "named" and at == 0 and block.parent in self._to_make:
            fate = "to_make"
        file.fates.append((fate, clause))
        if clause.stale and fate == "named" and not file.is_new_name:
            file.fates.append(("unseen", clause.stale))
        earlier = same or self._last.get(block) or self._last.get(block.parent)
        lead = sentence.words[max(0, at - 4) : at]
        points = not {"it", "file"}.isdisjoint(sentence.words[max(0, at - 6) : at])
        renames = ("renamed" in lead or "now" in lead or (points and "moved" in lead)) and (
            points or not same
        )
        if earlier and renames and file.is_new_name and clause.mood == "fact" and not earlier[-1].is_new_name:
            earlier[-1].fates.append(("gone", clause))  # "It was renamed to b.py."
        self._by_name[base_name(name)].append(file)
        if fate == "named" and clause.mood == "fact" and is_described(clause, at):
            file.is_described = True
        if fate in ("named", "planned") and clause.mood == "fact":
            self._recited.append(file)
        else:
            self._recited = []
        return file

    def _go_on_within(self, clause: Clause, named: list[File]) -> None:
        """In "a.py went into b.py and I removed it", the pronoun is the file that came first."""
        pronoun = next((word for word in ("it", "file", "original") if word in clause.words[-3:]), "")
        if clause.mood == "fact" and pronoun:
            token = clause.tokens[len(clause.words) - 1 - clause.words[::-1].index(pronoun)]
            if (fate := said_before(clause.sentence, clause.sentence.place(token))) in AWAY:
                opening = self._first[clause.block]
                (
                    opening if opening.sentence is clause.sentence or "it" in clause.words[:4] else named[0]
                ).fates.append((fate, clause))

    def _go_on(self, clause: Clause) -> None:
        # "That may have changed" covers the whole of a list that was only recited.
        again = "doubt" in clause.cues and not {"again", "since"}.isdisjoint(clause.words)
        of_files = words("sweeping").isdisjoint(clause.words) or not words("sources").isdisjoint(
            set(clause.words) - {"that"}
        )
        if (
            clause.mood == "fact"
            and (again or "stale" in clause.cues)
            and len(self._recited) > 1
            and of_files
        ):
            for file in self._recited:
                file.fates += [] if file.is_new_name else [("unseen", clause)]
            self._recited = []
        elif clause.block.form == "heading" or (clause.frame.section and not self._last.get(clause.block)):
            self._recited = []
        if (first := self._first.get(clause.block)) and first.fates[-1][0] == "gone" and _keeps_it(clause):
            first.fates.append(("kept", clause))
        if clause.tokens[0] is clause.sentence.tokens[0] and _leaves_the_file(clause):
            self._last.pop(clause.block, None)
            self._left = clause.block
        if self._left is clause.block and clause.block not in self._last:
            return
        own = self._last.get(clause.block)
        files = own or self._last.get(clause.block.parent) or []
        if any(word in clause.words for word in _FORMER):
            # "The old file" is the one that the passage began with, and only if another followed it.
            first = self._first.get(clause.block)
            files = [first] if first and files and first is not files[-1] else []
        for token in clause.tokens[1:60] if clause.mood == "fact" and len(files) > 1 else ():
            at = clause.sentence.place(token) if token.word in ("both", "them") else None
            if at is not None and said_before(clause.sentence, at) == "gone":
                for file in files:
                    file.fates.append(("gone", clause))  # "I deleted both."
        for file in files[-1:]:
            fate = _follow_up(clause, file)
            if fate and (own or fate != "unseen"):
                file.fates.append((fate, clause))

    def weigh(self, subject: Subject) -> Verdict:
        alike = [
            file for base in dict.fromkeys(map(base_name, subject.names)) for file in self._by_name[base]
        ]
        files = [file for file in alike if any(same_file(file.name, name) for name in subject.names)]
        # A bare name is ambiguous where the text gives full paths, as after a move to another folder.
        full = [file for file in files if "/" in file.name]
        if full and (
            any(file.is_new_name for file in full) or sum("/" in file.name for file in alike) > len(full)
        ):
            files = full
        return weigh_file(files, self._signs)
