"""Stage 3: mark the phrases that bear on a status, and apply negation to them."""

from itertools import pairwise, takewhile

from .tokens import Sentence, Token
from .vocabulary import phrases, words

# Cues that colour another cue, and so let a negation pass on to it.
MODIFIERS = frozenset({"now", "past", "hedge", "plan", "request", "negation", "unreal", "late"})
_REACH = 7  # How many words a negation carries.
_OPPOSITE = {
    "done": "undone",
    "result": "undone",
    "recovered": "failed",
    "saved": "lost",
    "verified": "doubt",
    "check": "doubt",
    "trust": "doubt",
    "failed": "result",
    "redo": "needless",
    "begun": "undone",
}


def mark_cues(sentence: Sentence) -> None:
    table, tokens, at = phrases("cues"), sentence.tokens, 0
    while at < len(tokens):
        kind, size = table.starting(sentence.words, at) if sentence.words[at] in table.longest else ("", 0)
        if kind and kind != "idle" and not (tokens[at].coded and sentence.block.form != "output"):
            tokens[at].cue = kind
        for token in tokens[at + 1 : at + size]:
            token.bound = True
        at += size or 1
    if tokens[0].word == "?":
        tokens[0].cue = "doubt"
    # In "the export that you asked for", the request only says which export.
    for at, token in enumerate(tokens):
        if token.cue == "request" and at > 1:
            lead = [word for word in sentence.words[max(0, at - 2) : at] if word != "the"][-1:]
            opens = (
                not lead or not lead[0].isalpha() or lead[0] in words("hard_links", "soft_links", "speakers")
            )
            if (
                not opens
                and token.word in ("you", "they", "user")
                and lead[0] not in ("later", "first", "next")
            ):
                token.cue = ""


def apply_negation(sentence: Sentence) -> None:
    tokens, links = sentence.tokens, words("hard_links", "soft_links") - {"yet"} | {"(", ")"}
    reach, negator, needless = 0, None, False
    for at, token in enumerate(tokens):
        if token.word in links and not token.bound:
            reach, needless = 0, False
        elif token.cue == "negation" or sentence.words[at : at + 2] == ["not", "yet"]:
            if token.word == "0" and at and sentence.words[at - 1] in ("=", "/"):
                continue
            reach = (
                {"0": 2, "zero": 4}[token.word]
                if token.word in ("0", "zero")
                else _REACH * (1 + (token.word in ("none", "nothing")))
            )
            negator, needless = token, sentence.words[at : at + 2] == ["no", "need"]
        elif reach and token.cue == "plan":
            token.negated = needless = True
        elif reach and token.cue and token.cue not in MODIFIERS and not _is_only_subject(tokens, at):
            # "Was not rerun" is work left undone; "need not be rerun" and "do not rerun" are not.
            forbidden = needless or not {"do", "will"}.isdisjoint(sentence.words[max(0, at - 2) : at])
            if token.cue == "redo" and not forbidden:
                token.cue = "verified" if "since" in sentence.words[at : at + 6] else "done"
            elif token.cue == "result" and "since" in sentence.words[at : at + 5]:
                token.cue = "verified"
            elif needless and token.cue != "redo":
                token.cue = "redo"
            token.negated = True
            if negator:
                negator.cue = ""
            following = tokens[at + 1 : at + 2]
            joined = following and (following[0].word in ("or", "nor") or following[0].cue == token.cue)
            reach = 3 if joined else 0
        elif reach and not token.bound:
            reach -= 1
    _apply_answers(sentence)
    for token, amount in pairwise(tokens):  # "It uploaded nothing", "synced 0 rows".
        empty = amount.word in ("0", "zero", "nothing") and amount.cue in ("negation", "empty")
        if empty and token.cue in ("done", "saved") and token.word.endswith("ed") and token.word != "exited":
            token.negated = True


def _is_only_subject(tokens: list[Token], at: int) -> bool:
    if tokens[at].word not in words("nouns") or tokens[at - 1].word in ("not", "never", "been", "yet", "be"):
        return False
    ahead = takewhile(
        lambda token: token.word not in words("hard_links", "soft_links"), tokens[at + 1 : at + 6]
    )
    return any(token.cue and token.cue not in MODIFIERS for token in ahead)


def _apply_answers(sentence: Sentence) -> None:
    """Read "saved: no" as "not saved"."""
    tokens = sentence.tokens
    for at in range(1, len(tokens) - 1):
        if tokens[at].word not in (":", "=", "?"):
            continue
        answer = sentence.words[at + 1 : at + 3]
        if answer[0] in words("no") or answer[0] in ("0", "nothing", "null") or answer == ["[", "]"]:
            asked = tokens[at - 2] if tokens[at - 1].bound and at > 1 else tokens[at - 1]
            if at > 1 and tokens[at - 2].cue in ("saved", "verified", "done"):  # "Saved results: none"
                asked = tokens[at - 2]
            alone = not answer[-1].isalpha() or len(answer) == 1 or answer[1] in ("yet", "of", "so")
            if asked.cue and asked.cue not in MODIFIERS and alone:
                asked.negated, tokens[at + 1].cue = True, ""
                tokens[at].bound = True  # The answer and its question are one statement.


def cells(sentence: Sentence) -> list[list[Token]]:
    found: list[list[Token]] = [[]]
    for token in sentence.tokens[sentence.words[0] == "|" :]:
        if token.word == "|":
            found.append([])
        else:
            found[-1].append(token)
    return found


def apply_header(row: Sentence, header: Sentence) -> None:
    """A yes or a no in a table answers its column's heading."""
    for cell, title in zip(cells(row), cells(header), strict=False):
        asked = next((token.cue for token in title if token.cue and token.cue not in MODIFIERS), "")
        if cell and cell[0].word == "?":
            cell[0].cue = "doubt"
        elif cell and asked and cell[0].word in words("yes", "no"):
            cell[0].cue, cell[0].negated = asked, cell[0].word in words("no")


def meaning(token: Token) -> str:
    """A cue's kind once negation is applied."""
    if token.negated:
        return _OPPOSITE.get(token.cue, "")
    return "" if token.cue == "trust" else token.cue
