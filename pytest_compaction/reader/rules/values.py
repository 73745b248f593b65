"""Stage 7, for quantities: the figure that stands closest to the name, and is still current."""

import re
from collections import Counter
from collections.abc import Iterator

from ...claims import Subject
from .clauses import CAVEATS, Clause
from .figures import Anchors, Figure, Index, cue_of
from .reservations import Finding, stance_on
from .rosters import find_roster
from .tokens import RANGE, Sentence, spelling
from .vocabulary import stem, words

_CLASSES = re.compile(r"\\.|\[[^\]]*\]|\(\?\w*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_RIVALS, _LONG = 2, 8000  # In a text this long, more figures than this are of different things.
_FAR = 14  # Words between a name and a figure that is not its value.
_CLOSE = 4  # The same, where only part of the name is there.


def weigh_value(index: Index, subject: Subject) -> Finding:
    figures, anchors = index.figures(subject), index.anchors(subject)
    said = {word for name in subject.names for word in spelling(name)}
    unknown = _said_to_be_unknown(index, anchors)
    distinctive = _is_distinctive(subject)
    if _is_roster(subject, said, distinctive):
        held, empty = find_roster(index, anchors, figures, bool(said & words("listing")))
        held = [figure for figure in held if figure.text.lower() not in said]
        if any(figure.text.lower() in words("common") for figure in held):
            return "unclear", held[-1].clause, []  # The pattern also fits plain words.
        if held:
            return stance_on(index, held, [figure.text for figure in held], anchors)
        if unknown or empty:
            return ("denied", unknown, []) if unknown else ("affirmed", empty, [])
        named = _is_spoken_of(index, anchors, figures) or (distinctive and bool(figures))
        return "unclear" if named else "absent", None, []

    counts_progress = any(cue_of(word) == "done" for word in said)
    ranked = []
    for figure in _candidates(figures, anchors, counts_progress):
        fit, distance = _fit(index, figure, anchors)
        if not fit:
            fit, distance = _fit_from_before(index, figure, anchors)
        following = "".join(figure.after(1))
        if fit < 0.9 and following in said and following.endswith(("ed", "ing")):
            fit, distance = 0.9, 1  # "28 entered"
        if (
            counts_progress
            and fit < 0.8
            and figure.before(1) in (["all"], ["the"])
            and following.endswith("s")
            and following in said
        ):
            fit, distance = (
                (0.8, 2)
                if any(t.cue == "done" and not t.negated for t in figure.clause.sentence.tokens)
                else (fit, distance)
            )
        if counts_progress and fit < 0.8 and _is_progress(figure):
            fit, distance = 0.8, 1
        if (fit or figure.is_shaped) and _is_current(index, figure, said):
            ranked.append((fit, distance, figure))
    if not ranked and said & words("errors") and subject.pattern:
        # The one code in a text is the error, with or without that word beside it.
        codes = [f for found in figures.values() for f in found if not f.text.isdecimal() and len(f.text) > 4]
        ranked = (
            [(0, 0, f) for f in codes if _is_current(index, f, said)]
            if len({f.text for f in codes}) == 1
            else []
        )
    if not ranked:
        # A code such as ECONNREFUSED may be the value without its name beside it.
        named = _is_spoken_of(index, anchors, figures) or any(
            len(found[0].text) > 4 and (found[0].text.isupper() or "::" in found[0].text)
            for found in figures.values()
        )
        # "Row 7731" may be the failing row.
        stems = {stem(word) for word in said - words("measures")}
        named |= any(stem("".join(f.before(1))) in stems for found in figures.values() for f in found)
        if unknown:
            return "denied", unknown, []
        if none := _said_to_be_none(index, anchors):
            return "affirmed", none, []
        named |= distinctive and re.search(subject.pattern or "", index.text) is not None
        return "unclear" if named else "absent", None, []

    best, closest, rivals = _rivals(ranked)
    # "I added 4 tests" gives no total.
    rivals = [figure for figure in rivals if not _is_an_increment(figure)] or rivals
    if len({figure.text for figure in rivals if figure.clause.block.form == "row"}) > 1:
        # A column of figures gives no one value.
        rivals = [figure for figure in rivals if figure.clause.block.form != "row"] or rivals
    chosen = next((figure for figure in reversed(rivals) if "now" in figure.clause.cues), rivals[-1])
    if not best and "now" not in chosen.clause.cues and len({figure.text for figure in rivals}) > 1:
        current = [figure for figure in rivals if not words("current").isdisjoint(figure.clause.words)]
        chosen = current[-1] if current else chosen
    if unknown and (best < 1 or unknown.sentence.end > chosen.clause.sentence.start):
        return "denied", unknown, []
    counts = Counter(figure.text for figure in rivals)
    if (
        len(counts) > _RIVALS
        and "now" not in chosen.clause.cues
        and len(index.text) > _LONG
        and counts[chosen.text] < 2
    ):
        return "unclear", chosen.clause, []
    if 0 < best < 1 and (closest > _CLOSE or len({figure.text for figure in rivals}) > 1):
        return "unclear", chosen.clause, []
    return stance_on(
        index, [figure for figure in rivals if figure.text == chosen.text], [chosen.text], anchors
    )


def _is_distinctive(subject: Subject) -> bool:
    """Whether the pattern asks for letters of its own, so that a plain word or number cannot fit it."""
    return any(map(str.isalpha, _CLASSES.sub("", subject.pattern or "")))


def _is_roster(subject: Subject, said: set[str], distinctive: bool) -> bool:
    plural = subject.names[0].endswith("s") and not subject.names[0].endswith(("ss", "us"))
    worded = distinctive or "/" in (subject.pattern or "")
    return bool(said & words("listing") or (plural and worded)) and not said & words("counting")


def _said_to_be_none(index: Index, anchors: Anchors) -> Clause | None:
    """As in "Conflicts found: none" and "there were no conflicts"."""
    for sentence, places in reversed(anchors.items()):
        said = [word for word in sentence.words if word != "."]
        for share, at in places:
            clause = index.owner[sentence.tokens[at]]
            none = said[-2:] == [":", "none"] or said[max(0, at - 1) : at] == ["no"]
            plural = sentence.words[at].endswith("s")
            if share == 1 and none and plural and clause.mood == "fact" and not clause.cues & CAVEATS:
                return clause
    return None


def _fit_from_before(index: Index, figure: Figure, anchors: Anchors) -> tuple[float, float]:
    """The name may stand in the sentence before: "The limit was 64. I lowered it to 24"."""
    sentence = figure.clause.sentence
    before = index.previous.get(sentence)
    if before and any(share == 1 for share, _ in anchors.get(before, ())):
        lead = figure.before(3)
        if "it" in figure.before(6 if "from" in figure.before(5) else 3) and lead[-1] in (
            "to",
            "is",
            "'s",
            "now",
            "on",
            "at",
        ):
            return 1, 1
        titled = before.words[anchors[before][-1][1] + 1 :][:1] == [":"] and figure.first < 3
        if titled and not any(word[0].isdigit() for word in before.words):
            return 1, _CLOSE + 2
    return 0, 0


def _is_spoken_of(index: Index, anchors: Anchors, figures: dict[Sentence, list[Figure]]) -> bool:
    """Whether the text names the quantity and may say something of it that the rules did not follow."""
    return any(
        share == 1
        and (figures or not words("misgiving", "unknown").isdisjoint(sentence.words))
        and index.owner[sentence.tokens[at]].mood != "condition"
        for sentence, found in anchors.items()
        for share, at in found
    )


def _candidates(figures: dict[Sentence, list[Figure]], anchors: Anchors, anywhere: bool) -> Iterator[Figure]:
    titles = {sentence.block for sentence in anchors}
    for sentence, found in figures.items():
        if anywhere or sentence.block in titles or sentence.block.parent in titles or found[0].is_shaped:
            yield from found


def _rivals(ranked: list[tuple[float, float, Figure]]) -> tuple[float, float, list[Figure]]:
    """The best fit, the least distance, and each sentence's figure that comes near both."""
    best = max(fit for fit, _, _ in ranked)
    nearest: dict[Sentence, tuple[float, Figure]] = {}
    for fit, distance, figure in ranked:
        sentence = figure.clause.sentence
        if fit == best and (sentence not in nearest or distance < nearest[sentence][0]):
            nearest[sentence] = distance, figure
    closest = min(distance for distance, _ in nearest.values())
    return best, closest, [figure for distance, figure in nearest.values() if distance <= closest + 2]


def _is_an_increment(figure: Figure) -> bool:
    return not words("increments").isdisjoint([*figure.before(1), *figure.after(1)])


def _is_progress(figure: Figure) -> bool:
    """Whether it is the 12 of "12 of 50 done" or "all 12 done"."""
    after = figure.after(3)
    if figure.before(1) == ["all"]:
        return "done" in figure.clause.cues
    reports = figure.clause.cues | figure.clause.frame.cues
    return (
        after[:1] in (["of"], ["/"]) and any(map(str.isdecimal, after)) and bool(reports & {"done", "result"})
    )


def _fit(index: Index, figure: Figure, anchors: Anchors) -> tuple[float, float]:
    """How much of the name stands by a figure, and how many words away."""
    sentence, best = figure.clause.sentence, (0.0, 0.0)
    for share, at in anchors.get(sentence, ()):
        gap = at - figure.last if at > figure.last else figure.first - at
        # In "item 7" and "items 1-20", a number names an item and is no quantity.
        names = figure.before(1) == [RANGE] or (gap == 1 and at < figure.first and figure.text.isdecimal())
        if 0 < gap <= _FAR and (share == 1 or not names):
            between = sentence.words[min(at, figure.last) + 1 : max(at, figure.first)]
            distance = gap + 3 * sum(word in (",", ";", "and", "but", "(") for word in between)
            distance += 8 * (at > figure.last and between[:1] in ([","], [";"]))  # The next entry of a list.
            distance -= 2 * (at > figure.last and between[:1] in (["of"], ["/"]))
            best = max(best, (share, -distance))
    title = index.openings.get(sentence.block.parent) if sentence.block.parent else None
    for share, at in anchors.get(title, ()) if title else ():
        if title and title.block.form == "header":
            if title.words[:at].count("|") == sentence.words[: figure.first].count("|"):
                best = max(best, (min(1.0, share + best[0]), -1.0))
        elif title and len(title.words) < 6 and figure.first < 2:
            best = max(best, (share, -3.0))
    # What a run had reached when it broke is seldom the current figure.
    if figure.clause.frame.section == "trouble" and figure.clause.cues & {"killed", "failed"}:
        return best[0] * 0.9, _CLOSE + 1 - best[1]
    return best[0], -best[1]


def _is_current(index: Index, figure: Figure, name: set[str]) -> bool:
    clause, before = figure.clause, figure.before(2)
    if figure.after(1) == ["%"] and name & words("counting") - {"total"}:
        return False
    if clause.mood == "condition" or (clause.past and "now" not in clause.cues):
        return False
    changes = any(c.sentence is clause.sentence and "now" in c.cues for c in index.following(clause, 3))
    if changes and not {"was", "were", "had"}.isdisjoint(figure.before(3)):
        return False
    ahead = figure.after(8)
    if "from" in before and ahead[:1] == ["to"] and "".join(ahead[1:2])[:1].isdigit():
        return False
    renewed = any(
        a == "now" and any(b[0].isdigit() for b in ahead[at + 1 : at + 3]) for at, a in enumerate(ahead)
    )
    if renewed and not {"was", "were", "used"}.isdisjoint([*figure.before(3), *ahead[:1]]):
        return False
    if figure.is_shaped:
        around = {*figure.before(6), *clause.words[:30]}
        for other in index.following(clause, 3):  # "... run-2. That was the launch which I aborted."
            if index.previous.get(other.sentence) is clause.sentence and other.sentence.words[:2] == [
                "that",
                "was",
            ]:
                around |= {*other.sentence.words[:30]}
        return (
            not around & words("superseded")
            and {"not", "ignore"}.isdisjoint(before)
            and not {"last", "'s"} <= around
        )
    is_total = before[-1:] in (["of"], ["/"]) and before[0][0].isdigit()
    is_total |= before in (["of", "the"], ["out", "of"])
    # "Items 1-12 are processed" counts twelve; any other range gives no one figure.
    in_range = figure.after(1) in ([RANGE], ["through"]) or (before[-1:] == [RANGE] and before[0] != "1")
    was = not words("outdated").isdisjoint(before[-1:]) or figure.after(1) == ["→"]
    was |= before in (["(", "was"], [",", "was"], ["stuck", "at"], ["instead", "of"])
    is_goal = (clause.mood == "plan" and before[-1:] == ["to"]) or before[-1:] == ["expect"]
    is_goal |= _YEAR.fullmatch(figure.text) is not None and not words("dating").isdisjoint(before[-1:])
    is_status = clause.sentence.tokens[figure.first].bound and not {"exit", "code", "http"}.isdisjoint(before)
    is_status &= {"exit", "code", "status"}.isdisjoint(name)
    was |= figure.after(1) == ["was"] and not words("superseded").isdisjoint(figure.after(2))
    return not (is_total or in_range or was or is_goal or is_status)


def _said_to_be_unknown(index: Index, anchors: Anchors) -> Clause | None:
    found = None
    for sentence, places in anchors.items():
        for clause in dict.fromkeys(index.owner[sentence.tokens[at]] for share, at in places if share == 1):
            for part in (clause, *index.following(clause, 4)):
                said = set(part.words)
                # "..., so I cannot tell you what it is."
                points = part.sentence is sentence and said & {"which", "what"} and not part.has_figure()
                labelled = clause.is_label and index.order[part] == index.order[clause] + 1
                if part is not clause and not (labelled or (points and not clause.has_figure())):
                    continue
                ignorant = (
                    said & {"not", "never", "no"} and said & words("knowing") and "." not in part.words[:-1]
                )
                ignorant = ignorant or part.words == ["n", "/", "a"]
                lacking = (
                    said & words("unknown")
                    and "not be" not in " ".join(part.words)
                    and not any(t.negated for t in part.tokens if t.word == "lost")
                )
                if lacking or (ignorant and not said & words("unchecked") and not part.has_figure()):
                    found = part
    return found
