"""Stage 6, for files: `src/{a,b}.ts` is one word, which names two files."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import groupby, pairwise

from ..text.clauses import Clause
from ..text.mentions import base_name
from ..text.tokens import Sentence, Token

_GROUP = re.compile(r"([^{}]*)\{([^{}]*)\}(.*)")
_LONGEST, _MOST = 60, 64  # Tokens in such a word, and the files that it may stand for.


def expand(word: str, known: Set[str]) -> list[str]:
    """The paths that a word stands for. `known` holds the last parts of the paths that are asked about."""
    if "{" not in word:
        return [word]
    paths = [word]
    while found := [m for path in paths[:_MOST] if (m := _GROUP.fullmatch(path))]:
        paths = [m[1] + choice + m[3] for m in found for choice in m[2].split(",")]
    # Tokens do not keep the difference between a hyphen and an underscore.
    spelled = {name.replace("_", "-"): name for name in known}
    return [
        folder + slash + spelled.get(name.replace("_", "-"), name)
        for folder, slash, name in (path.rpartition("/") for path in paths)
    ]


def join_braces(clauses: Sequence[Clause], known: Set[str]) -> list[Clause]:
    """The same clauses, with each path in braces as one token."""
    joined: list[Clause] = []
    for sentence, group in groupby(clauses, key=lambda clause: clause.sentence):
        if "{" not in sentence.words or not (swaps := _swaps(sentence, known)):
            joined += group
            continue
        whole = Sentence(sentence.block, _swapped(sentence.tokens, swaps), sentence.start, sentence.end)
        for clause in group:
            if tokens := _swapped(clause.tokens, swaps):
                joined.append(replace(clause, sentence=whole, tokens=[], words=[], cues=set(), mentions=[]))
                joined[-1].extend(tokens)
    return joined


def _swapped(tokens: list[Token], swaps: dict[Token, list[Token]]) -> list[Token]:
    return [new for token in tokens for new in swaps.get(token, [token])]


def _swaps(sentence: Sentence, known: Set[str]) -> dict[Token, list[Token]]:
    """What takes the place of each token that is part of a path in braces."""
    swaps: dict[Token, list[Token]] = {}
    tokens, said = sentence.tokens, sentence.words
    for at, token in enumerate(tokens):
        if token.word != "{" or token in swaps or "}" not in said[at : at + _LONGEST]:
            continue
        end = said.index("}", at) + 1
        while end < len(tokens) and _touch(tokens[end - 1], tokens[end]):
            end = said.index("}", end) + 1 if said[end] == "{" and "}" in said[end:] else end + 1
        # The word before may be part of the name, as in `test_{a,b}.py`.
        for start in dict.fromkeys((_start(tokens, at), _start(tokens, max(0, at - 1)))):
            parts = tokens[start:end][:_LONGEST]
            word = parts[0].word + "".join(
                "-" * (a.end < b.start and a.word != ",") + b.word for a, b in pairwise(parts)
            )
            if any(base_name(path) in known for path in expand(word, known)):
                swaps |= {part: [] for part in parts}
                swaps[token] = [Token(word, parts[0].start, parts[-1].end, True, token.quoted)]
                break
    return swaps


def _start(tokens: list[Token], at: int) -> int:
    while at and _touch(tokens[at - 1], tokens[at]):
        at -= 1
    return at


def _touch(left: Token, right: Token) -> bool:
    return left.end == right.start and all(
        token.is_path or token.word.isalnum() or token.word in ("/", "{", "}") for token in (left, right)
    )
