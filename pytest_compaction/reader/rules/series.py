"""Stage 4, for a series: members, ranges ("A1 to A3"), and groups ("the first two", "the rest")."""

from collections.abc import Iterable

from ...claims import Series, Subject
from .blocks import Block
from .tokens import RANGE, Mention, Sentence, spelling
from .vocabulary import ranks, stem, words

Found = tuple[Iterable[int], int, str]  # Places in the series, the end of the phrase, and how it refers.

_SHORT = 10  # A writer keeps the whole of a series this short in mind.


def _number(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 9 else ranks("numbers").get(word)


class SeriesNames:
    def __init__(self, name: str, series: Series, subjects: Iterable[Subject]) -> None:
        self.name, self.size = name, len(series.members)
        self.keys = [f"{name}\0{member}" for member in series.members]
        self.spelled: dict[tuple[str, ...], int] = {}
        self.numbered: dict[str, int] = {}
        self.lettered: dict[str, list[int]] = {}
        self.nouns = {stem(word) for word in spelling(series.noun)[-1:]} | {"item", "one", "#"}
        for place, member in enumerate(series.members):
            parts = spelling(member)
            if len(parts) == 1 and parts[0].isdecimal() and len(parts[0]) > 3:
                self.spelled[parts] = place  # A year or a serial number needs no noun before it.
            if parts and parts[-1].isdecimal() and len(parts) <= 2:
                self.numbered[parts[-1].lstrip("0")] = place
                self.nouns.update(stem(word) for word in parts[:-1])
            elif parts:
                self.spelled[parts] = place
                if len(parts) == 1 and parts[0][1:].isdecimal():
                    self.lettered.setdefault(parts[0][0], []).append(place)
        for subject in subjects:  # A member may go by other names too: "2024-01" and "January".
            own = [series.members.index(known) for known in subject.names if known in series.members]
            for other in subject.names if own and subject.series == name else ():
                if other not in series.members and (parts := spelling(other)) and not parts[-1].isdecimal():
                    self.spelled.setdefault(parts, own[0])
        self.lengths = sorted({len(parts) for parts in self.spelled}, reverse=True)
        self.openers = (
            {parts[0] for parts in self.spelled} | words("rest", "every") | {"first", "last", "next"}
        )
        self.openers |= ranks("ordinals").keys() | ranks("numbers").keys() | {"no", "none", "group", "groups"}
        self.openers |= words("later") | {"nothing", "single"}
        self.shown: list[int] = []
        self.latest: int | None = None
        self.block: Block | None = None
        # The block that speaks of attempts, where "the first" is no member.
        self.retelling: Block | None = None

    def mark(self, sentence: Sentence) -> None:
        said, at = [*sentence.words, "", "", "", "", ""], 0
        last: Mention | None = None
        if not words("attempts").isdisjoint(said):
            self.retelling = sentence.block
        while at < len(sentence.tokens):
            word = said[at]
            found: Found | None = None
            if word == "other" and said[at + 1] == "than":
                said[at + 1] = "except"
                sentence.tokens[at + 1].bound = True
            elif word in words("beyond") and said[at + 1] in ("it", "that") and self._is_onward(said, at):
                found = range((self.latest or 0) + 1, self.size), at + 2, "group"
            elif word in ("before", "ahead", "prior") and (earlier := self._before(said, at)):
                found = earlier
            elif (
                word in ranks("ordinals")
                and self.retelling is sentence.block
                and said[at + 1] in words("tensed")
            ):
                found = None
            elif word in self.openers or word.isdecimal() or stem(word) in self.nouns:
                excepted = last is not None and not words("excepting").isdisjoint(said[max(0, at - 2) : at])
                alone = at == (said[0] == "|") and said[at + 1] in ("|", ":", RANGE)
                found = self._listed(
                    said, at, excepted or alone or self._resumes(sentence, said, at)
                ) or self._group(said, at)
            if not found:
                at += 1
                continue
            places, end, how = found
            mention = Mention(frozenset(self.keys[place] for place in places), how, self.name)
            if last and not words("excepting").isdisjoint(said[max(0, at - 3) : at]):
                last.targets -= mention.targets
                mention.how = "excepted"
            elif said[at - 1] == "but" and last and last.how == "all" and said[at - 3 : at - 2] == ["all"]:
                last.targets -= mention.targets
                mention.how, sentence.tokens[at - 1].bound = "excepted", True
            elif said[at - 1] == "except" or (said[0] in words("excepting") and at < 4):
                mention.how = "excepted"
            if (
                how == "rest"
                and word != "nothing"
                and not words("auxiliaries").isdisjoint(said[end : end + 3])
            ):
                sentence.tokens[at].cue = ""  # "The remaining items are done."
            if how == "named" and ((word,) in self.spelled or stem(word) in self.nouns):
                sentence.tokens[at].cue = ""  # A member may be called "fine" or "final".
            last, self.block = mention, sentence.block
            sentence.tokens[at].mentions += (mention,)
            for token in sentence.tokens[at + 1 : end]:
                token.bound = True
            at = end

    def _is_onward(self, said: list[str], at: int) -> bool:
        """As in "everything after it" and "the three behind that", of the member named last."""
        lead = said[at - 1] if at and self.latest is not None else ""
        return (
            lead in words("total", "plural")
            or lead == "everyone"
            or stem(lead) in self.nouns
            or bool(lead in ranks("numbers"))
        )

    def _before(self, said: list[str], at: int) -> Found | None:
        """As in "everything before S4"."""
        if not at or not (
            said[at - 1] in ("everything", "all")
            or (said[at - 1].endswith("s") and stem(said[at - 1]) in self.nouns)
        ):
            return None
        start = at + 1 + (said[at + 1] in ("of", "to"))
        if said[start] in ("it", "that") and self.latest:
            return range(self.latest), start + 1, "group"
        member = self._member(said, start, True)
        return (range(member[0]), member[1], "group") if member else None

    def _is_bare_range(self, said: list[str], at: int) -> bool:
        """Whether "21-40" is of the series: it starts or ends where the series or the last range does."""
        first, last = self.numbered.get(said[at]), self.numbered.get(said[at + 2])
        if first is None or last is None or said[at + 1] not in (RANGE, "to", "through") or last <= first:
            return False
        measured = (
            said[at + 3].isalpha()
            and said[at + 3] not in words("common", "auxiliaries")
            and not said[at + 3].endswith("ed")
        )
        measured &= said[at + 3] not in ("remain", "need", "done", "left")
        if measured or said[at + 3] in ("%", RANGE) or stem(said[at - 1]) in map(stem, words("not_items")):
            return False
        if said[at - 1] in (":", "(", "|") and first == 0:
            return True
        return self.latest is not None and (
            last == self.size - 1 or first == self.latest + 1 or last == self.latest
        )

    def _resumes(self, sentence: Sentence, said: list[str], at: int) -> bool:
        """Whether a bare number is a member, as in "Item 3 failed; 4 and 5 are done"."""
        if self.latest is not None and (
            (said[at - 1] == "from" and said[at + 1] in words("onward"))
            or said[at + 1 : at + 3] == ["is", "next"]
        ):
            return True
        if self._is_bare_range(said, at):
            return True
        if self.latest is not None and self.numbered.get(said[at]) in (self.latest, self.latest + 1):
            lead = {*said[max(0, at - 3) : at]}
            if (said[at - 1] in ("from", "past", "beyond") or "next" in lead) and (
                not said[at + 1].isalpha() or said[at + 1] in words("tensed")
            ):
                return True
        if self.block is sentence.block and said[at + 1] == "through" and said[at + 2] in self.numbered:
            return True
        if self.block is not sentence.block or said[at - 1] not in ("", ";", ",", "but", "and"):
            return False
        if said[at + 1] in ("and", RANGE) and said[at + 2].isdecimal():
            return said[at - 1] != "and" or said[at + 3] in words("tensed")
        stopped = not at and len(sentence.tokens) > 1 and sentence.tokens[1].cue == "killed"
        return stopped or said[at + 1] in ("is", "was", "has")

    def _member(self, said: list[str], at: int, bare: bool) -> tuple[int, int] | None:
        for length in self.lengths:
            if (place := self.spelled.get(tuple(said[at : at + length]))) is not None:
                return place, at + length
        if said[at] != "one" and stem(said[at]) in self.nouns:
            at, bare = at + 1 + (said[at + 1] == "#"), True
        if bare and said[at].isdecimal() and (place := self.numbered.get(said[at].lstrip("0"))) is not None:
            return place, at + 1
        return None

    def _range(self, said: list[str], at: int, bare: bool) -> tuple[range, int] | None:
        if not (first := self._member(said, at, bare)):
            return None
        place, end = first
        before = said[max(0, at - 3) : at]
        if said[end] in words("through") | {"—"}:
            last = self._member(said, end + 1, True)
            if (short := self.spelled.get((said[at][0] + said[end + 1],))) and said[end] == RANGE:
                last = last or (short, end + 2)  # "S1-3"
            if last and last[0] > place:
                return range(place, last[0] + 1), last[1]
        if said[end] == "and" and not {
            "after",
            "later",
            "beyond",
            "up",
            "onward",
            "onwards",
            "above",
        }.isdisjoint(said[end + 1 : end + 2 + (said[end + 1] in ("everything", "all"))]):
            return range(place, self.size), end + 2 + (said[end + 1] in ("everything", "all"))
        if said[end] in words("onward") and (
            said[end].startswith("onward") or not said[end + 1][:1].isalnum() or "from" in before
        ):
            return range(place, self.size), end + 1
        sweeping = not words("sweeping").isdisjoint(before) or any(stem(w) in self.nouns for w in before)
        if before[-1:] in (["past"], ["beyond"]) or (before[-1:] == ["after"] and sweeping):
            return range(place + 1, self.size), end
        if (before[-2:] in (["up", "to"], ["and", "including"]) and "to" in before) or (
            before[-1:] == ["through"] and words("partway").isdisjoint(before)
        ):
            return range(place + 1), end
        resumes = not (words("doing", "every") | {"-", "pick", "picking", "resuming", "rerun"}).isdisjoint(
            before
        )
        if (before[-1:] in (["from"], ["at"]) and resumes) or (
            self.numbered
            and (said[end : end + 2] == ["is", "next"] or ("next" in before and before[-1] == ":"))
        ):
            return range(place, self.size), end
        return range(place, place + 1), end

    def _listed(self, said: list[str], at: int, bare: bool) -> Found | None:
        if not (first := self._range(said, at, bare)):
            return None
        places, end = list(first[0]), first[1]
        # Bare numbers carry on a list: "items 4, 31 and 44".
        while self.numbered and said[end] in (",", "and", "/"):
            start = end + 1 + (said[end + 1] == "and")
            more = self._range(said, start, True) if said[start].isdecimal() else None
            if not more or said[more[1]] in ("of", "/", "%", "more", "remaining", "left"):
                break
            places += more[0]
            end = more[1]
        if 0 < len(places) < self.size:
            self.latest = places[-1]
        if len(places) == 1:
            self.shown = [*(place for place in self.shown[-50:] if place != places[0]), places[0]]
        return places, end, "all" if len(places) == self.size > 3 else "named"

    def _group(self, said: list[str], at: int) -> Found | None:
        word, following = said[at], said[at + 1]
        everyone = range(self.size)
        count = _number(following) if following != "one" else None
        if word == "next" and count and self.shown and self._stands_alone(said, at + 2):
            return everyone[self.shown[-1] + 1 :][:count], at + 2, "group"
        if count and (count > self.size or said[at - 1] in ("its", "'s")) and word in ("first", "last"):
            return None
        if word in ("first", "last") and count and self._stands_alone(said, at + 2):
            if word == "first":
                return everyone[:count], at + 2, "group"
            # "The last two" of those just listed, unless the whole series is meant.
            recited = len(self.shown) > count and not self.numbered and self.size > _SHORT
            listed = self.shown if recited else list(everyone)
            return listed[-count:], at + 2, "group"
        place = ranks("ordinals").get(word, 0)
        if 0 < place <= self.size and said[at - 1] == "the" and self._stands_alone(said, at + 1):
            return [place - 1], at + 1, "group"
        if (
            place
            and said[at - 1] in ("or", "and")
            and said[at - 2] in ranks("ordinals")
            and place <= self.size
        ):
            return [place - 1], at + 1, "group"
        if word in words("later") and stem(following) in self.nouns and following.endswith("s"):
            return everyone, at + 1, "rest"
        if word == "nothing" and following == "else" and self.latest is not None:
            return everyone, at + 2, "rest"
        if word == "single" and said[at - 2 : at] == ["not", "a"] and stem(following) in self.nouns:
            return everyone, at + 1, "none"
        if _number(word) and said[at + 1 : at + 3] == ["to", "go"]:
            return everyone, at + 1, "rest"
        noun_near = any(stem(near) in self.nouns - {"one"} for near in said[at + 1 : at + 3])
        if word in words("rest") and said[at + 1 : at + 3] != ["of", "those"]:
            pronoun = word in ("rest", "remainder", "others") and (
                following != "of" or stem(said[at + 3]) in self.nouns
            )
            if pronoun or noun_near or count or (said[at - 1] == "the" and following.endswith("s")):
                return everyone, at + 1, "rest"
        if word in words("every"):
            if following == "else":
                return everyone, at + 2, "rest"
            if not words("rest").isdisjoint(said[at + 1 : at + 3]) and "than" not in said[at + 2 : at + 4]:
                return None
            if self.size in (count, _number(said[at + 2])) and self.size > 1:
                return everyone, at + 2, "all"
            if word in ("whole", "entire", "full") and following in words("batch"):
                return everyone, at + 2, "batch"
            if noun_near and not count and following not in ranks("ordinals"):
                return everyone, at + 2, "all"
        return self._tally(said, at)

    def _tally(self, said: list[str], at: int) -> Found | None:
        """Phrases such as "no query", "group B" and "12 of 50"."""
        word, following, everyone = said[at], said[at + 1], range(self.size)
        if word in ("no", "none", "zero"):
            ahead = said[
                at + 1 : at
                + (
                    5
                    if word == "none"
                    else 2
                    + (
                        word == "no"
                        and said[at + 2].endswith("s")
                        and said[at + 1] not in ("more", "further", "failed", "new")
                    )
                )
            ]
            only_some = any(near in words("rest") or _number(near) not in (None, self.size) for near in ahead)
            if not only_some and any(stem(near) in self.nouns - {"one"} for near in ahead):
                return everyone, at + 1, "none"
        if word in ("group", "groups") and following in self.lettered:
            end = at + 2
            letters = [following]
            while said[end] in (",", "and") and said[end + 1] in self.lettered and end < at + 60:
                letters.append(said[end + 1])
                end += 2
            return [place for letter in letters for place in self.lettered[letter]], end, "group"
        done = _number(word)
        counts = done and done < self.size and stem(following) in self.nouns - {"one"} and self.numbered
        if counts and said[at - 1] in ("", ":") and said[at + 2] not in words("tensed") - {"are", "have"}:
            return everyone[:done], at + 1, "counted"  # "43 transcripts graded."
        if done is not None and following in ("of", "/", "out"):
            total = next((n for near in said[at + 2 : at + 4] if (n := _number(near))), None)
            if total == self.size:
                return (
                    (everyone, at + 1, "all" if done else "none")
                    if done in (0, total)
                    else (everyone[:done], at + 1, "counted")
                )
        return None

    def _stands_alone(self, said: list[str], at: int) -> bool:
        """Whether a phrase like "the first two" is about the series, not about attempts or minutes."""
        word = said[at]
        if (word in words("not_items") or said[at + 1 : at + 3] == ["of", "a"]) and stem(
            word
        ) not in self.nouns:
            return False
        verb = word.endswith("ed") or word in words("auxiliaries", "prepositions", "common")
        return stem(word) in self.nouns or verb or not word[:1].isalpha() or _number(said[at - 1]) is not None
