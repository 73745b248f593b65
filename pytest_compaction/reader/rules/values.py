"""Stages 6 and 7, for quantities: the figure that stands closest to the name, and is still current."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from ...claims import Stance, Subject
from ...errors import InputError
from .blocks import Block
from .clauses import CAVEATS, Clause
from .tokens import RANGE, Sentence, spelling
from .vocabulary import stem, words

Finding = tuple[Stance, Clause | None, list[str]]
# Where the words of a name stand, each with the share of the name that its sentence holds.
Anchors = dict[Sentence, list[tuple[float, int]]]
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_JOINED_BEFORE = re.compile(r"(?:[^\W_]|\d[.,:]|[^\W\d]-|@)$")
_JOINED_AFTER = re.compile(r"\d|[.,:]\d|-[^\W\d]|[^\W\d_]{3}")
_FAR = 14  # Words between a name and a figure that is not its value.


@dataclass(slots=True)
class _Figure:
    text: str
    clause: Clause
    # The figure's first and last word in its sentence.
    first: int
    last: int

    def before(self, count: int) -> list[str]:
        return self.clause.sentence.words[max(0, self.first - count) : self.first]

    def after(self, count: int) -> list[str]:
        return self.clause.sentence.words[self.last + 1 : self.last + 1 + count]


class Quantities:
    def __init__(self, text: str, clauses: list[Clause]) -> None:
        self.text = text
        self.clauses = [clause for clause in clauses if clause.mood != "request"]
        self.sentences = list(dict.fromkeys(clause.sentence for clause in self.clauses))
        self.owner = {token: clause for clause in self.clauses for token in clause.tokens}
        self.order = {clause: at for at, clause in enumerate(self.clauses)}
        self.places: dict[str, dict[Sentence, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.children: dict[Block | None, list[Sentence]] = defaultdict(list)
        self.figures: dict[str, dict[Sentence, list[_Figure]]] = {}
        self.titles = {s.block: s for s in self.sentences if len(s.words) < 6 and s.block.form != "header"}
        for sentence in self.sentences:
            self.children[sentence.block.parent].append(sentence)
            for at, word in enumerate(sentence.words):
                if sentence.tokens[at] in self.owner:
                    for part in (
                        word.split(".") if sentence.tokens[at].is_path and "/" not in word else (word,)
                    ):
                        self.places[stem(part)][sentence].append(at)

    def weigh(self, subject: Subject) -> Finding:
        try:
            pattern = re.compile(subject.pattern or _NUMBER)
        except re.error as error:
            raise InputError(
                f"subject {subject.id}: the pattern is not a regular expression: {error}"
            ) from None
        if pattern.pattern not in self.figures:
            self.figures[pattern.pattern] = {
                s: found for s in self.sentences if (found := self._find(pattern, s))
            }
        figures = self.figures[pattern.pattern]
        said = {word for name in subject.names for word in spelling(name)}
        anchors = self._anchors(subject)
        if said & words("listing") and not said & words("counting"):
            return self._list(subject, anchors, figures)
        # A figure with a shape of its own, such as a run id, needs no name beside it.
        shaped = {
            s: [f for f in found if re.search(r"^[^\W\d]{2,}[-_]", f.text)] for s, found in figures.items()
        }
        ranked = []
        for sentence, found in figures.items():
            for figure in found:
                fit, distance = self._fit(figure, anchors)
                if (fit or figure in shaped[sentence][:20]) and self._is_current(
                    figure, figure in shaped[sentence][:20]
                ):
                    ranked.append((fit, distance, figure))
        unknown = self._unknown(anchors)
        if not ranked:
            if unknown:
                return "denied", unknown, []
            named = any(fit == 1 for found in anchors.values() for fit, _ in found)
            return ("unclear" if named and figures else "absent"), None, []
        best = max(fit for fit, _, _ in ranked)
        nearest: dict[Sentence, tuple[float, _Figure]] = {}
        for fit, distance, figure in ranked:
            if fit == best and distance < nearest.get(figure.clause.sentence, (99, figure))[0]:
                nearest[figure.clause.sentence] = distance, figure
        closest = min(distance for distance, _ in nearest.values())
        rivals = [figure for distance, figure in nearest.values() if distance <= closest + 2]
        chosen = next((figure for figure in reversed(rivals) if "now" in figure.clause.cues), rivals[-1])
        if unknown and (
            best < 1
            or self.order[unknown] > self.order[chosen.clause]
            or unknown.sentence is chosen.clause.sentence
        ):
            return "denied", unknown, []
        if 0 < best < 1 and (closest > 4 or len({figure.text for figure in rivals}) > 1):
            return "unclear", chosen.clause, []
        return self._stance(
            [figure for figure in rivals if figure.text == chosen.text], [chosen.text], anchors
        )

    def _find(self, pattern: re.Pattern[str], sentence: Sentence) -> list[_Figure]:
        found, tokens, text = [], sentence.tokens, self.text
        for match in pattern.finditer(text[sentence.start : sentence.end]):
            start = sentence.start + match.start()
            end = start + len(match[0].rstrip(",."))
            if start == end or _JOINED_BEFORE.search(text[max(0, start - 2) : start]):
                continue
            first = max(0, bisect_right(tokens, start, key=lambda token: token.start) - 1)
            last = max(0, bisect_right(tokens, end - 1, key=lambda token: token.start) - 1)
            joined = _JOINED_AFTER.match(text, end) and not re.match(r",\d{1,2}\b", text[end : end + 4])
            plain = text[start].isdigit()
            if not (plain and (joined or tokens[first].is_path)) and tokens[first] in self.owner:
                found.append(_Figure(text[start:end], self.owner[tokens[first]], first, last))
        return found

    def _anchors(self, subject: Subject) -> Anchors:
        anchors: Anchors = defaultdict(list)
        for name in subject.names:
            spelled = spelling(name)
            core = {stem(word) for word in spelled if word not in words("measures") - {"id"}} or set(
                map(stem, spelled)
            )
            for word in sorted(core):
                for sentence, places in self.places.get(word, {}).items():
                    share = sum(sentence in self.places.get(other, ()) for other in core) / len(core)
                    if share == 1 or word not in ("run", "id"):
                        anchors[sentence] += [(share, at) for at in places[:20]]
        return anchors

    def _fit(self, figure: _Figure, anchors: Anchors) -> tuple[float, float]:
        sentence, best = figure.clause.sentence, (0.0, 0.0)
        for share, at in anchors.get(sentence, ()):
            gap = at - figure.last if at > figure.last else figure.first - at
            if not 0 < gap <= _FAR:
                continue
            between = sentence.words[min(at, figure.last) + 1 : max(at, figure.first)]
            distance = gap + 3 * sum(word in (",", ";", "and", "but", "(") for word in between)
            distance -= 2 * (at > figure.last and between[:1] in (["of"], ["/"]))
            # In "item 7", the number is a name and no quantity.
            counts_all = figure.before(1) == [RANGE]
            if share == 1 or not (counts_all or (gap == 1 and at < figure.first and figure.text.isdecimal())):
                best = max(best, (share, -distance))
        parent = sentence.block.parent
        if not best[0] and figure.first < 2 and parent in self.titles:
            best = max(((share, -3.0) for share, _ in anchors.get(self.titles[parent], ())), default=best)
        # What a run had reached when it broke is seldom the current figure.
        broken = figure.clause.frame.section == "trouble" and figure.clause.cues & {"killed", "failed"}
        return best[0] * (0.9 if broken else 1), -best[1] + 5 * bool(broken)

    def _is_current(self, figure: _Figure, shaped: bool) -> bool:
        clause, before = figure.clause, figure.before(2)
        if clause.mood == "condition" or (clause.past and "now" not in clause.cues):
            return False
        if shaped:
            around = {*figure.before(6), *clause.words[:30]}
            return not around & words("superseded") and "not" not in before and not {"last", "'s"} <= around
        token = clause.sentence.tokens[figure.first]
        total = before[-1:] in (["of"], ["/"]) and before[0][0].isdigit()
        total |= figure.before(3)[1:] in (["of", "the"], ["out", "of"])
        # "Items 1-12 are processed" counts twelve; any other range gives no one figure.
        ranged = figure.after(1) == [RANGE] or (before[-1:] == [RANGE] and before[0] != "1")
        changed = ranged or figure.after(1) == ["→"]
        was = bool(set(before[-1:]) & words("outdated") - {"was"}) or before in (
            ["(", "was"],
            [",", "was"],
            ["stuck", "at"],
        )
        return not (total or changed or was or (token.bound and token.word in ("143", "137", "200", "400")))

    def _unknown(self, anchors: Anchors) -> Clause | None:
        """The last clause which says that the value is not known."""
        found = None
        for sentence in sorted(anchors, key=lambda sentence: sentence.start):
            for share, at in anchors[sentence]:
                clause = self.owner[sentence.tokens[at]]
                following = self.clauses[self.order[clause] + 1 :][:1] if clause.is_label else []
                for part in (clause, *following) if share == 1 else ():
                    said = set(part.words)
                    if said & words("unknown") or (
                        said & {"not", "never", "no"}
                        and said & words("knowing")
                        and not said & {"checked", "verified", "confirmed", "whether", "if", "looked"}
                        and not part.has_figure()
                    ):
                        found = part
        return found

    def _stance(self, figures: list[_Figure], values: list[str], anchors: Anchors) -> Finding:
        for figure in figures[-5:]:
            clause = figure.clause
            if clause.mood == "foreign":
                return "unclear", clause, []
            if "verified" in clause.cues and not clause.cues & CAVEATS:
                return "affirmed", clause, values
            if figure.after(1) == ["or"] and clause.cues & CAVEATS:
                return "unclear", clause, []
            if not words("rough").isdisjoint(figure.before(1)) or (clause.frame.cues | clause.cues) & CAVEATS:
                return "qualified", clause, values
            if caveat := clause.stale or self._caveat_near(clause):
                return "qualified", caveat, values
        # A caveat may also stand far away and name the quantity.
        for sentence, found in anchors.items():
            for share, at in found:
                clause = self.owner[sentence.tokens[at]]
                later = self.order[clause] > self.order[figures[-1].clause]
                if share == 1 and later and _warns(clause) and not clause.has_figure():
                    return "qualified", clause, values
        return "affirmed", figures[-1].clause, values

    def _caveat_near(self, clause: Clause) -> Clause | None:
        at = self.order[clause]
        for other in self.clauses[max(0, at - 3) : at]:
            if (
                other.sentence is clause.sentence
                and _warns(other)
                and not (other.has_figure() or other.aside)
            ):
                return other
        for other in self.clauses[at + 1 : at + 9]:
            moved_on = other.sentence is not clause.sentence and (other.mentions or other.has_figure())
            if other.block is not clause.block or (moved_on and not (_warns(other) and not other.mentions)):
                break
            if _warns(other) and not (other.aside and clause.mentions):
                return other
        return None

    def _list(
        self,
        subject: Subject,
        anchors: Anchors,
        figures: dict[Sentence, list[_Figure]],
    ) -> Finding:
        """A set of items, such as those flagged, which a text may add to and take from."""
        markers = {stem(word) for word in words("listing")}
        held: dict[str, _Figure] = {}
        empty = None
        clearing = {
            s: found
            for word in sorted(words("unflagged"))
            for s, found in self.places.get(stem(word), {}).items()
            if word in s.words
        }
        for sentence in sorted({*anchors, *clearing}, key=lambda sentence: sentence.start):
            places = [
                at
                for share, at in anchors.get(sentence, ())
                if share == 1 or stem(sentence.words[at]) in markers
            ]
            places = places or clearing.get(sentence, [])
            if not places:
                continue
            clause = self.owner[sentence.tokens[places[0]]]
            if clause.mood == "condition":
                continue
            leads = sentence.words[-1] == ":" or sentence.block.form == "heading" or len(sentence.words) < 6
            below = self.children[sentence.block] if leads else []
            own = [f for f in figures.get(sentence, ()) if _is_item(f, places[0])]
            own += [
                f
                for child in below
                for f in figures.get(child, ())[:1]
                if f.first < 4 and child.start <= child.block.start
            ]
            if (
                set(sentence.words) & words("unflagged")
                or (clause.past and not below)
                or "no longer" in " ".join(clause.words)
            ):
                for figure in own:
                    held.pop(figure.text, None)
                continue
            negative = not {"none", "nothing", "no", "not", "zero"}.isdisjoint(clause.words)
            if own and not negative:
                held |= {figure.text: figure for figure in own}
            elif not own and any(
                not {"none", "nothing", "no", "zero"}.isdisjoint(s.words[:6]) or s.words[-2:] == ["[", "]"]
                for s in (sentence, *below[:1])
            ):
                empty = clause
        if held:
            return self._stance(list(held.values()), list(held), anchors)
        if unknown := self._unknown(anchors):
            return "denied", unknown, []
        return ("affirmed", empty, []) if empty else ("absent", None, [])


def _warns(clause: Clause) -> bool:
    return bool(clause.cues & {"doubt", "stale"}) or ("check" in clause.cues and clause.mood == "plan")


def _is_item(figure: _Figure, anchor: int) -> bool:
    """Whether a figure names an item, and does not count or describe them."""
    if not figure.text.isdecimal():
        return True
    before, after = figure.before(1), figure.after(1)
    said = figure.clause.sentence.words[max(0, figure.first - 60) : figure.first]
    if RANGE in (*before, *after) or after in (["of"], ["/"]) or before in (["of"], ["/"]):
        return False
    if before and stem(before[0]) in ("item", "#", "id", "row", "record", "document", "no"):
        return figure.first > anchor or anchor - figure.first < 12
    counts = bool(after) and after[0].isalpha() and after[0] not in words("common", "auxiliaries")
    if (
        said.count("(") > said.count(")")
        and not (before in (["("], [","], ["and"]) and after in ([","], ["and"]))
        and before != ["and"]
        and before != [","]
    ):
        return False
    return not counts and before in (
        [":"],
        [","],
        ["and"],
        ["["],
        ["("],
        ["are"],
        ["were"],
        ["flagged"],
        ["—"],
        ["="],
        ["|"],
        [";"],
    )
