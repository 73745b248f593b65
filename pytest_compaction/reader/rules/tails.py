"""Stage 6, for files: what the rest of a sentence says of a file, past any words that describe it."""

from .tokens import Sentence
from .vocabulary import phrases, words

_REACH = 32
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
