"""Stage 3: mark the phrases that bear on a status, and apply negation to them."""

from functools import cache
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
        if kind == "plan" and sentence.words[at + 1 : at + 3] == ["can", "not"]:
            kind, size = "", 1  # "I can" offers something, and "I cannot" does not.
        if kind and kind != "idle" and not (tokens[at].coded and sentence.block.form != "output"):
            tokens[at].cue = kind
        for token in tokens[at + 1 : at + size]:
            token.bound = True
        at += size or 1
    if tokens[0].word == "?":
        tokens[0].cue = "doubt"
    for at, token in enumerate(tokens):
        if token.cue:
            _in_context(sentence, at)
    _mark_hearsay(sentence)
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


def _in_context(sentence: Sentence, at: int) -> None:
    """Correct a cue by its neighbours."""
    token = sentence.tokens[at]
    if token.cue == "redo" and not words("needless").isdisjoint(sentence.words[at : at + 7]):
        token.negated = True
    elif _only_describes(sentence, at):
        token.cue = ""
    else:
        token.cue = _by_the_words_before(sentence, at) or _by_the_words_after(sentence, at) or token.cue


def _by_the_words_before(sentence: Sentence, at: int) -> str:
    token = sentence.tokens[at]
    second, first = ["", "", *sentence.words[max(0, at - 2) : at]][-2:]
    if token.cue == "redo" and token.word.endswith("ed") and first in words("speakers"):
        return "recovered"  # "I repeated the tests."
    if token.cue == "check" and (second, first) == ("(", "to"):
        return "doubt"
    if token.word == "assumed" and first in ("(", "—", ":"):
        return "doubt"
    if token.cue != "done":
        return ""
    partial = first == "%" and second != "100" and token.word in ("done", "complete")
    if partial or first in words("short_of") or (second, first) == ("far", "from"):
        return "pending"
    turned = first == "→" and at > 1 and sentence.tokens[at - 2].cue in ("failed", "pending", "killed")
    return "recovered" if turned else ""  # "Red → green."


def _by_the_words_after(sentence: Sentence, at: int) -> str:
    token, ahead = sentence.tokens[at], sentence.tokens[at + 1 : at + 2]
    if not ahead or ahead[0].bound:
        return ""
    if token.cue == "hedge" and _tells_of_drift(sentence.words[at + 1 : at + 10]):
        return "stale"
    queried = token.cue == "done" and ahead[0].word == "?" and (not token.word.isalpha() or at < 2)
    return "doubt" if queried else ""


def _only_describes(sentence: Sentence, at: int) -> bool:
    """Whether a word tells nothing of how the work went: "an empty body", "120 passed, 3 skipped"."""
    token, said = sentence.tokens[at], sentence.words
    before = said[at - 1] if at else ""
    if token.cue in ("failed", "stale", "empty") and (_is_remedied(said, at) or _is_a_case(said, at)):
        return True
    if token.word == "skipped" and before.isdecimal():
        return not {"passed", "pass", "passing"}.isdisjoint(said[:at])
    if at + 1 == len(said) or (following := sentence.tokens[at + 1]).bound:
        return False
    if token.word == "skipped":
        return following.word.isdecimal() and before in ("it", "and")
    if not following.word.isalpha():
        return False
    if token.word == "fixed" and not words("articles").isdisjoint(said[max(0, at - 2) : at]):
        return following.word not in words("common", "prepositions", "determiners")
    of_the_work = words("stand_ins", "sweeping", "outcomes", "generic", "common", "sources")
    described = not following.cue and following.word not in of_the_work
    return described and token.word in words("describing") and before in words("determiners")


def _is_remedied(said: list[str], at: int) -> bool:
    """As the "stale" of "removes the stale rows", but not the "failed" of "the fix failed"."""
    lead = said[max(0, at - 3) : at]
    if not lead or (lead[-1] not in words("determiners") and lead[-1] not in ("removes", "fixes", "handles")):
        return False
    lead = [word for word in lead if word not in words("determiners")]
    return bool(lead) and lead[-1] in words("remedying")


def _is_a_case(said: list[str], at: int) -> bool:
    """As the "error" of "a test for the timeout error"."""
    lead = said[max(0, at - 5) : at]
    return any(
        a in ("test", "tests", "case", "cases", "guard") and b in ("for", "against")
        for a, b in pairwise(lead)
    )


def _mark_hearsay(sentence: Sentence) -> None:
    """Mark the "says" of "Sam says it is done"."""
    for at, token in enumerate(sentence.tokens[1:3], 1):
        source = sentence.tokens[at - 1]
        known = (
            source.word in words("common", "stand_ins", "singular", "auxiliaries", "file_nouns")
            or source.word == "user"
        )
        plain = source.word.isalpha() and not (
            known or source.cue or source.bound or token.bound or token.cue
        )
        if (
            token.word in words("asserting")
            and plain
            and not any(t.quoted for t in sentence.tokens[at : at + 2])
        ):
            token.cue = "doubt"


def _tells_of_drift(ahead: list[str]) -> bool:
    """As after the "may" of "files may have been added or rotated out since"."""
    return not words("drifting").isdisjoint(ahead) and not {"since", "already", "now"}.isdisjoint(ahead)


def _is_since(sentence: Sentence, at: int) -> bool:
    """As in "not run since the change", but not "not run, since it is slow"."""
    ahead = sentence.words[at : at + 6]
    return "since" in ahead and "," not in ahead[: ahead.index("since")]


@cache
def _ends_of_negation() -> frozenset[str]:
    return words("hard_links", "soft_links") - {"yet"} | {"(", ")"}


def apply_negation(sentence: Sentence) -> None:
    tokens, links = sentence.tokens, _ends_of_negation()
    reach, negator, needless = 0, None, False
    for at, token in enumerate(tokens):
        if token.word in links and not token.bound and not token.mentions:
            reach, needless = 0, False
        elif token.cue == "negation" or sentence.words[at : at + 2] == ["not", "yet"]:
            if token.word == "0" and token.bound:
                token.cue = ""  # "Seed 0"
                continue
            if token.word == "0" and at and sentence.words[at - 1] in ("=", "/"):
                continue
            reach = (
                {"0": 2, "zero": 4}[token.word]
                if token.word in ("0", "zero")
                else _REACH * (1 + (token.word in ("none", "nothing")))
            )
            negator, needless = (
                token,
                token.word == "no"
                and "".join(sentence.words[at + 1 : at + 2]) in ("need", "reason", "point"),
            )
        elif (
            reach
            and token.cue == "trust"
            and not words("articles").isdisjoint(sentence.words[max(0, at - 2) : at])
        ):
            reach = 0  # "Do not raise the worker count."
        elif reach and token.word == "write" and sentence.words[at - 2 : at] == ["not", "the"]:
            reach, token.cue = 0, ""
        elif reach and token.cue == "plan":
            token.negated = needless = True
        elif reach and token.cue and token.cue not in MODIFIERS and not _is_only_subject(tokens, at):
            # "Was not rerun" is work left undone; "need not be rerun" and "do not rerun" are not.
            forbidden = needless or not {"do", "will"}.isdisjoint(sentence.words[max(0, at - 2) : at])
            forbidden |= token.word in ("need", "needs")
            forbidden |= not {"needed", "required", "necessary"}.isdisjoint(sentence.words[at + 1 : at + 4])
            if forbidden and token.word in ("run", "do", "send") and "again" in sentence.words[at : at + 6]:
                token.cue = "redo"
            if token.cue == "redo" and not forbidden:
                again = _is_since(sentence, at) or "after" in sentence.words[at : at + 4]
                token.cue = "verified" if again else "done"
            elif token.word in ("run", "ran", "executed") and (
                _is_since(sentence, at) or ("again" in sentence.words[at : at + 3] and not forbidden)
            ):
                token.cue = "verified"
            elif needless and token.cue != "redo":
                token.cue = "redo"
            token.negated = True
            if negator:
                negator.cue = ""
            following = tokens[at + 1 : at + 2]
            joined = following and (
                following[0].word in ("or", "nor", "remain", "remains", "left")
                or following[0].cue == token.cue
            )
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
