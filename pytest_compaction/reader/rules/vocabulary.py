"""Loads what the rules know of English: the files in `english/`, whose tables of one name are merged.

`[words]` holds lists of single words. Every other table holds phrases, which are separated by commas and
matched on whole words, in any letter case; the longest wins. `a|b` is a choice of words, and `a?` is a word
that may be left out. Contractions are spelled out ("is not"), and hyphens and underscores count as spaces.
Negation is applied by the rules, so "not saved" needs no entry of its own.
"""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

_ENDINGS = ("ations", "ation", "ating", "ated", "ates", "ate", "ions", "ion", "ures", "ure", "ings", "ing")
_INFLECTIONS = ("ies", "ied", "ed", "es", "s", "e", "y")


class Phrases:
    """Phrases of several kinds."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self.kinds: dict[tuple[str, ...], str] = {}
        self.longest: dict[str, int] = {}
        for kind, entries in table.items():
            for entry in entries.split(","):
                choices = [
                    [*slot[:-1].split("|"), ""] if slot.endswith("?") else slot.split("|")
                    for slot in entry.split()
                ]
                for choice in product(*choices):
                    phrase = tuple(filter(None, choice))
                    self.kinds[phrase] = kind
                    self.longest[phrase[0]] = max(self.longest.get(phrase[0], 0), len(phrase))
        self._openings = {phrase[:2] for phrase in self.kinds}

    def starting(self, words: Sequence[str], at: int) -> tuple[str, int]:
        """The kind and length of the longest phrase that starts at a word, or ("", 0)."""
        if at < len(words):
            most = self.longest.get(words[at], 0) if tuple(words[at : at + 2]) in self._openings else 1
            for size in range(min(most, len(words) - at), 0, -1):
                if kind := self.kinds.get(tuple(words[at : at + size])):
                    return kind, size
        return "", 0

    def ending(self, words: Sequence[str], end: int) -> tuple[str, int]:
        """The kind and length of the longest phrase that stops just before a word, or ("", 0)."""
        for at in range(max(0, end - 6), end):
            if kind := self.kinds.get(tuple(words[at:end])):
                return kind, end - at
        return "", 0


@cache
def _data() -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for path in sorted(Path(__file__).with_name("english").glob("*.toml")):
        for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
            tables.setdefault(name, {}).update(table)
    return tables


@cache
def phrases(table: str) -> Phrases:
    return Phrases(_data()[table])


@cache
def words(*names: str) -> frozenset[str]:
    """The words of one or more lists."""
    return frozenset(word for name in names for word in _data()["words"][name].split())


@cache
def ranks(name: str) -> dict[str, int]:
    """The place of each word in a list."""
    return {word: place for place, word in enumerate(_data()["words"][name].split())}


@cache
def _irregular() -> dict[str, str]:
    return dict(pair.split(":") for pair in words("irregular"))


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """What "deduplicate", "deduplicated" and "deduplication" share."""
    if not word.isalpha():
        return word
    word = _irregular().get(word, word)
    if word.removesuffix("s") in words("made_with_ment"):
        word = word.removesuffix("ments").removesuffix("ment")
    for ending in (*_ENDINGS, *_INFLECTIONS):
        if ending == "y" and word[-2:-1] in "aeiou":
            continue  # "Deploy" keeps its "y", as "deployed" does.
        if word == "not" + ending:
            return "note"
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word[: -len(ending)]
            break
    if len(word) > 5:
        word = word.removesuffix("er")
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:-1] + "z" if len(word) > 6 and word.endswith("is") else word
