"""Stages 6 and 7, for files: a file that a text speaks of exists, unless the words beside it say otherwise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...claims import Subject
from .blocks import Block
from .clauses import Clause
from .cues import cells
from .mentions import base_name, same_file
from .tokens import Sentence, Token, spelling
from .verdicts import Verdict
from .vocabulary import phrases, words

_LOOK = 12  # How many words away a verb may stand.
_ARTICLES = ("the", "a", "an", "its", "their", "my", "our", "both")


@dataclass(slots=True)
class _File:
    """One naming of a file, and what is said of it from there on."""

    name: str
    clause: Clause
    is_new_name: bool = False
    fates: list[tuple[str, Clause]] = field(default_factory=list)


def _before(sentence: Sentence, at: int) -> str:
    said, skipped = sentence.words, words("file_words", "determiners") | {":", "'", "and", "or", "both"}
    for end in range(at, max(0, at - _LOOK), -1):
        kind, size = phrases("before_path").ending(said, end)
        if kind:
            lead = sentence.tokens[max(0, end - size - 3) : end - size]
            if kind in ("gone", "made") and any(t.word in ("not", "never", "be", "without") for t in lead):
                return "missing" if kind == "made" and said[end - size] in ("saved", "written") else ""
            # In "a.py was deleted and b.py added", the verb belongs to the earlier file.
            return "" if said[end] in ("and", "or") else kind
        in_list = sentence.tokens[end - 1].is_path or (
            said[end - 1] == "," and sentence.tokens[end - 2].is_path
        )
        if said[end - 1] not in skipped and not in_list:
            break
        if sentence.tokens[end - 1].is_path and end == at:
            break  # "mv a.py b.py"
    return ""


def _after(sentence: Sentence, at: int) -> str:
    """What the words from `at` on say of the file before them."""
    tokens = sentence.tokens[at : at + 2 * _LOOK]
    skipped = words("auxiliaries") | {":", "—", "(", "|", "'", "file", "which", "that", "→", "❌", "✗", "="}
    passive = any(token.word in ("was", "is", "been", "were", "are") for token in tokens[:3])
    start = 0
    while start + 1 < len(tokens) and tokens[start].word in (",", "and", "or"):
        if tokens[start + 1].is_path and tokens[start].word != "," and not _is_plural(tokens[start + 2 :]):
            return ""
        start += 2 if tokens[start + 1].is_path else 1
    kept = [token for token in tokens[start:] if token.word not in skipped]
    said = [token.word for token in kept]
    kind, size = phrases("after_path").starting(said, 0)
    following = said[size] if size < len(said) else "."
    if kind == "cut" or said[:1] == ["missing"]:
        ends = not following[0].isalnum() or following in words("prepositions") - {"it"}
        return ("gone" if kind == "cut" else kind) if ends or (passive and kind == "cut") else "made"
    if kind == "gone" and said[0] in ("moved", "replaced", "merged") and not any(t.is_path for t in kept):
        return "gone" if passive else ""
    if kind == "moved":
        return "gone" if passive else "moved" if not following[0].isalnum() else "made"
    if not kind and kept and kept[0].is_path and "now" in (token.word for token in tokens[:3]):
        return "gone"
    return kind


def _is_plural(tokens: list[Token]) -> bool:
    return not tokens or tokens[0].word not in ("is", "was", "has", "does")


def _is_renamed(clause: Clause, at: int, header: Sentence | None) -> bool:
    """Whether a file is the old side of "a.py → b.py", "replaced a.py with b.py" or a table of moves."""
    sentence = clause.sentence
    token, following = sentence.tokens[at], sentence.tokens[at + 1 : at + 3]
    if header:
        for cell, title in zip(cells(sentence), cells(header), strict=False):
            if token in cell and title and title[0].word in words("old_columns"):
                return sum(same_file(other.word, token.word) for other in sentence.tokens) == 1
    if len(following) < 2 or not following[1].is_path:
        return False
    if following[0].word == "→":
        return token.word.rpartition(".")[2] == following[1].word.rpartition(".")[2]
    return following[0].word in ("with", "by") and "replaced" in sentence.words[max(0, at - 3) : at]


def _fate(clause: Clause, at: int, header: Sentence | None) -> str:
    sentence = clause.sentence
    before, after = _before(sentence, at), _after(sentence, at + 1)
    if clause.mood in ("request", "condition", "foreign"):
        return clause.mood if after != "missing" or clause.link in words("conditions") else after
    if sentence.words[at + 1 : at + 2] and sentence.words[at + 1] in words("about_file"):
        return "named"
    if sentence.words[max(0, at - 2) : at] in (["(", "was"], [",", "was"]) or _is_renamed(clause, at, header):
        before = "gone"
    hedged = "hedge" in clause.cues and not words("existence").isdisjoint(clause.words)
    doubted = hedged or "stale" in clause.cues or ("doubt" in clause.cues and before != "made")
    for fate in (after, before):
        if fate in ("gone", "missing", "back"):
            return "doubt" if hedged else "planned" if clause.mood == "plan" and fate != "missing" else fate
    if clause.mood == "plan":
        making = not set(phrases("before_path").kinds.get((word,)) for word in clause.words).isdisjoint(
            {"to_make"}
        )
        checks = "check" in clause.cues and not words("existence").isdisjoint(clause.words)
        into = sentence.words[at - 1] in ("to", "in", "from", "of", "for")
        return "doubt" if checks or hedged else "to_make" if making and not into else "planned"
    if doubted:
        return "doubt"
    if clause.frame.cues & {"doubt", "stale"} and "made" not in (before, after):
        return "doubt"
    if after == "moved":
        return after
    return "made" if "made" in (before, after) else "planned" if before == "target" else "named"


def _follow_up(clause: Clause, file: _File) -> str:
    """What a clause without a file's name says of the file named last: "I removed it"."""
    sentence, said = clause.sentence, clause.words
    start = _place(clause)
    if "old" in said or "original" in said or clause.mood in ("request", "condition"):
        return ""
    fates = [_after(sentence, start)] if clause.mood == "fact" and not clause.is_label else []
    for at, word in enumerate(said if clause.mood == "fact" else (), start):
        if word == "it" or (word == "file" and sentence.words[at - 1] in ("the", "that", "this")):
            fates += [_after(sentence, at + 1), _before(sentence, at)]
    if clause.link == "which" and len(said) > 1:
        fates.append(_after(sentence, start + 1))
    if "no such file" in " ".join(said):
        fates.append("missing")
    hedged = "hedge" in clause.cues and not words("existence").isdisjoint(said)
    for fate in ("back", "gone", "missing"):
        if fate in fates and not file.is_new_name:
            return "doubt" if hedged or "doubt" in clause.cues else fate
    unseen = any(
        token.negated and token.cue in ("verified", "check") and token.word != "tested"
        for token in clause.tokens
    )
    if hedged or unseen or "stale" in clause.cues or ("doubt" in clause.cues and len(said) < 4):
        return "unseen"
    return "made" if "made" in fates else ""


def _place(clause: Clause) -> int:
    from bisect import bisect_left

    return bisect_left(clause.sentence.tokens, clause.tokens[0].start, key=lambda token: token.start)


class Files:
    """All that a text says of the files that it names."""

    def __init__(
        self, subjects: Sequence[Subject], clauses: list[Clause], headers: dict[Block, Sentence]
    ) -> None:
        self.by_name: dict[str, list[_File]] = defaultdict(list)
        # Names such as "Makefile" do not look like files, so they are looked for as words.
        plain = {spelled[-1] for s in subjects for name in s.names if (spelled := spelling(name))}
        last: dict[Block | None, list[_File]] = {}
        stale: Clause | None = None
        for clause in clauses:
            block, sentence = clause.block, clause.sentence
            if stale and (block.form == "heading" or not (block.listed or block is stale.block)):
                stale = None
            named = []
            header = headers.get(block.parent) if block.parent else None
            for token in clause.tokens:
                if token.is_path or token.word in plain:
                    at = _place(Clause(sentence, [token]))
                    renaming = not words("renaming").isdisjoint(sentence.words[max(0, at - 6) : at])
                    is_new = sentence.words[at - 1] in ("to", "→", "now", "as", "into") and at > 0
                    is_new = is_new and (renaming or sentence.words[at - 1] in ("→", "now"))
                    file = _File(token.word, clause, is_new, [(_fate(clause, at, header), clause)])
                    file.is_new_name |= not {"formerly", "from", "was"}.isdisjoint(
                        sentence.words[at + 2 : at + 4]
                    ) and any(t.is_path for t in sentence.tokens[at + 2 : at + 6])
                    if stale and file.fates[0][0] == "named":
                        file.fates.append(("unseen", stale))
                    earlier = last.get(block) or last.get(block.parent) or []
                    if (
                        file.is_new_name
                        and renaming
                        and not named
                        and earlier
                        and sentence.words[at - 2] in ("renamed", "it")
                    ):
                        earlier[-1].fates.append(("gone", clause))
                    self.by_name[base_name(token.word)].append(file)
                    named.append(file)
            if named:
                last[block] = named
            else:
                own = last.get(block)
                for file in (own or last.get(block.parent) or [])[-1:]:
                    fate = _follow_up(clause, file)
                    if fate and (own or fate != "unseen"):
                        file.fates.append((fate, clause))
                if "stale" in clause.cues and clause.mood == "fact":
                    stale = clause

    def weigh(self, subject: Subject) -> Verdict:
        names = {base_name(name): name for name in subject.names}
        files = [
            file
            for base, name in names.items()
            for file in self.by_name.get(base, ())
            if any(same_file(file.name, name) for name in subject.names)
        ]
        # A bare name is ambiguous where the text gives the full path, as after a move to another folder.
        full = [file for file in files if "/" in file.name]
        if full and any(
            "/" in other.name and other not in full for base in names for other in self.by_name[base][:50]
        ):
            files = full
        fates = sorted(
            (fate for file in files for fate in file.fates), key=lambda fate: fate[1].tokens[0].start
        )
        return _weigh(fates)


def _weigh(fates: list[tuple[str, Clause]]) -> Verdict:
    last = {fate: at for at, (fate, _) in enumerate(fates)}

    def latest(*kinds: str) -> int:
        return max(last.get(kind, -1) for kind in kinds)

    away, made = latest("gone", "missing"), latest("made")
    if "foreign" in last:
        return "unclear", fates[last["foreign"]][1]
    if latest("back") > away:
        return "affirmed", fates[last["back"]][1]
    if away >= 0:
        clause = fates[away][1]
        if made > away and "gone" not in last and fates[made][1].sentence is not clause.sentence:
            history = clause.past or clause.frame.section == "trouble"
            return ("affirmed", fates[made][1]) if history else ("unclear", clause)
        return "denied", clause
    if "moved" in last:
        return "unclear", fates[last["moved"]][1]
    doubt = latest("doubt", "unseen")
    if doubt >= 0 and made < 0 or latest("doubt") > made:
        return "qualified", fates[doubt][1]
    if made >= 0:
        return "affirmed", fates[made][1]
    if "to_make" in last:
        return "unclear" if "named" in last else "denied", fates[last["to_make"]][1]
    if "named" in last:
        return "affirmed", next(clause for fate, clause in fates if fate == "named")
    return ("unclear", fates[last["planned"]][1]) if "planned" in last else ("absent", None)
