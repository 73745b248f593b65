"""Stage 6, for files: what a sentence says of a file, away from the words beside its name."""

from .clauses import Clause
from .tokens import Sentence
from .vocabulary import phrases, words

_REACH, _CLOSE = 32, 10  # Words.
_NEGATIONS = frozenset({"not", "never", "nobody", "nowhere"})


def said_later(sentence: Sentence, at: int) -> str:
    """As in "a.csv, the history they promised, isn't among them": missing, to_make, gone or suspect."""
    said, table = sentence.words, phrases("tails")
    breaks = words("hard_links", "soft_links") - {"which", "yet"} | {"(", ")", "#"}
    start, relative = at + 1, False
    for place in range(at + 1, min(len(said), at + _REACH)):
        word = said[place]
        if sentence.tokens[place].is_path or (word == "." and sentence.block.form != "output"):
            break
        if word in breaks:
            start, relative = place + 1, relative and word == "and"
            continue
        relative |= word in ("which", "that") and place - start < 3
        kind, size = table.starting(said, place)
        if not kind and word not in _NEGATIONS:
            continue
        of_the_file = relative or words("auxiliaries", "of_the_file").issuperset(said[start:place])
        following = "".join(said[place + size : place + size + 1])
        closes = not following.isalnum() or following in words("closing")
        if kind and kind != "idle" and of_the_file:
            return kind if closes else ""
        if not kind and of_the_file and not words("arriving").isdisjoint(said[place + 1 : place + 4]):
            return "suspect"
    return ""


def is_overshadowed(clause: Clause, at: int) -> bool:
    """Whether a sentence is too far from plain for a mere name to show a file: "do not expect a.py"."""
    said, table = clause.sentence.words, phrases("shadows")
    start, end = (clause.sentence.place(token) for token in (clause.tokens[0], clause.tokens[-1]))
    start = max(start, at - _CLOSE)
    start = next((p + 1 for p in range(at - 1, start - 1, -1) if clause.sentence.tokens[p].is_path), start)
    lead = said[start:at]
    if (
        lead[-1:] in (["at"], ["of"])
        and words("removing") & {*lead}
        and words("kinds_of_file") & {*lead[-2:]}
    ):
        return True  # "I deleted the lock file at a.lock."
    for place in range(max(0, at - _REACH), min(len(said), at + _REACH)):
        kind = table.starting(said, place)[0] if said[place] in table.longest else ""
        if kind == "before" and start <= place < at:
            if words("handling").isdisjoint(said[place:at]):
                return True
        elif kind == "around" or (kind == "after" and at < place <= min(end, at + 4)):
            return True
    return False
