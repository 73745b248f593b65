"""Stage 7, for a value that is a set of items, such as those flagged, which may grow and shrink."""

from itertools import pairwise

from .clauses import Clause
from .figures import Anchors, Figure, Index
from .tokens import RANGE, Sentence
from .vocabulary import stem, words

_NOBODY = frozenset({"none", "nothing", "no", "zero"})


def find_roster(
    index: Index, anchors: Anchors, figures: dict[Sentence, list[Figure]], flags: bool
) -> tuple[list[Figure], Clause | None]:
    """The items that are in the set at the end, and the last clause to say that there are none."""
    markers = {stem(word) for word in words("listing")}
    if flags and not any(stem(s.words[at]) in markers for s, found in anchors.items() for _, at in found):
        anchors = anchors | _paraphrases(index)
    clearing = {
        sentence: places
        for word in sorted(words("unflagged"))
        for sentence, places in index.places.get(stem(word), {}).items()
        if word in sentence.words
    }
    held: dict[str, Figure] = {}
    empty = None
    for sentence in sorted({*anchors, *clearing}, key=lambda sentence: sentence.start):
        named = [
            at for share, at in anchors.get(sentence, ()) if share == 1 or stem(sentence.words[at]) in markers
        ]
        places = named or clearing.get(sentence)
        if not places or (clause := index.owner[sentence.tokens[places[0]]]).mood == "condition":
            continue
        leads = sentence.words[-1] == ":" or sentence.block.form == "heading" or len(sentence.words) < 6
        below = [s for s in index.children[sentence.block] if leads and s is index.openings[s.block]]
        items = [figure for figure in figures.get(sentence, ()) if _is_item(figure, places[0])]
        items += [figure for child in below for figure in figures.get(child, ())[:1] if figure.first < 4]
        leaving = [figure for figure in items if _leaves(index, figure)]
        if named and (_NOBODY | {"not", "had"}).isdisjoint(
            sentence.words[max(0, named[0] - 4) : named[0] + 2]
        ):
            if items and not {"currently", "final", "remaining"}.isdisjoint(sentence.words[: named[0] + 1]):
                held.clear()  # The list as it stands now.
            held |= {figure.text: figure for figure in items}
        for figure in leaving:
            held.pop(figure.text, None)
        if named and not items and any(map(_says_none, (sentence, *below[:1]))):
            empty = clause
    return list(held.values()), empty


def _paraphrases(index: Index) -> Anchors:
    """Other ways to say that items are flagged: "three need a lawyer's eye"."""
    return {
        sentence: [(1.0, places[0])]
        for word in sorted(words("flagging"))
        for sentence, places in index.places.get(stem(word), {}).items()
        if word in sentence.words
    }


def _leaves(index: Index, figure: Figure) -> bool:
    """Whether the words from an item up to the next one take it off the list."""
    clause = figure.clause
    said = list(clause.words)
    for other in index.following(clause, 4):
        if other.sentence is not clause.sentence or other.mentions or other.has_figure():
            break
        said += other.words
    return (
        clause.past
        or not words("unflagged").isdisjoint(said)
        or "no longer" in " ".join(said)
        or "off the" in " ".join(said)
    )


def _says_none(sentence: Sentence) -> bool:
    said = sentence.words
    denies = any(
        not _NOBODY.isdisjoint(said[max(0, at - 3) : at]) or said[at + 1 : at + 2] in (["nothing"], ["none"])
        for at, word in enumerate(said)
        if word in words("listing")
    ) or any(a == "neither" and b.endswith("ed") for a, b in pairwise(said))
    return (
        denies
        or not _NOBODY.isdisjoint(sentence.words[:6])
        or sentence.words[-2:] in (["[", "]"], [":", "0"])
    )


def _is_item(figure: Figure, anchor: int) -> bool:
    """Whether a figure names an item, and does not count or describe them."""
    if not figure.text.isdecimal():
        # Not the "I-2" of "I-4 (a duplicate of I-2)", nor an end of "I-1 to I-20".
        lead = figure.before(8)
        remark = lead.count("(") > lead.count(")") and lead[-1] in ("of", "as", "with", "from")
        return not (remark or lead[-1:] == ["to"] or figure.after(1) == ["to"])
    before, after = "".join(figure.before(1)), "".join(figure.after(1))
    if {before, after} & {RANGE, "of", "/"} or figure.text == "0":
        return False
    if before in words("every") and after.endswith("s"):
        return False
    if stem(before) in map(stem, words("item_nouns")):
        return anchor - figure.first < 12
    if before.endswith("s") and before not in words("not_items", "common") and after in (",", "and"):
        return True  # "Feeds 6, 13 and 27"
    lead = figure.before(60)
    if lead.count("(") > lead.count(")") and before not in (",", "and") and after not in (",", "and"):
        return False
    counts = after.isalpha() and after not in words("common", "auxiliaries")
    return not counts and before in words("before_item")
