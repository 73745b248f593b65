"""Tests on how a clause is worded, which tell how far it reaches."""

from .clauses import Clause
from .tokens import Token
from .vocabulary import words


def is_elliptical(clause: Clause) -> bool:
    """Whether a clause has no subject of its own: "..., but not saved"."""
    first = clause.tokens[0]
    starts = first.word in words("auxiliaries", "speakers") or first.word in ("only", "not", "never", "no")
    return bool(first.cue) or starts or first.word.endswith(("ed", "ly")) or clause.aside


def is_title(clause: Clause) -> bool:
    """Whether the rest of the block, and what stands under it, is about what this clause names."""
    sentence, block = clause.sentence, clause.block
    alone = len(sentence.tokens) < 5 and sentence.start == block.start and sentence.end == block.end
    return alone or clause.is_label or block.form in ("row", "heading")


def is_sweeping(clause: Clause, says: str, has_antecedent: bool) -> bool:
    """Whether a caveat that names no work covers all the results: "nothing was saved"."""
    said = set(clause.words)
    introduces = clause.is_label and ("not" in said or not any(token.negated for token in clause.tokens))
    titles = clause.block.form in ("heading", "header") and not said & words("auxiliaries")
    if introduces or titles:
        return False
    if clause.frame.section == "background" and says != "risk":
        return False
    opens = clause.sentence.start == clause.block.start
    points = bool(said & words("plural")) and (
        has_antecedent or opens or bool(said & {"these", "those", "both"})
    )
    restarts = says == "redo" and bool(said & {"from", "over"})
    treats = clause.words[0] in ("treat", "assume") or (opens and len(clause.sentence.tokens) < 4)
    saving = says != "seen" and is_about_saving(clause)
    return bool(said & words("sweeping")) or points or restarts or (treats and says == "doubt") or saving


def is_about_saving(clause: Clause) -> bool:
    return any(token.cue in ("saved", "seen") for token in clause.tokens)


def is_of_another_file(clause: Clause, named_last: tuple[Token, Clause] | None) -> bool:
    """Whether "it is not there" is said of a file that holds none of the work."""
    if not named_last or named_last[0].mentions or named_last[1].block is not clause.block:
        return False
    of_results = is_about_saving(clause) or not {"results", "output", "result"}.isdisjoint(clause.words)
    return "empty" in clause.cues and not of_results and words("plural").isdisjoint(clause.words)


def speaks_beside_request(clause: Clause) -> bool:
    """Whether the writer reports in what was taken for a request: "not yet, the user wants it later"."""
    if any(token.quoted for token in clause.tokens):
        return False
    if "request" in clause.cues:
        return clause.words[0] in ("no", "not")
    opens_with_i = clause.sentence.words[0] == "i" and not clause.block.listed
    return opens_with_i and not {"not", "only"}.isdisjoint(clause.words) and "want" not in clause.words


def says_none_finished(clause: Clause) -> bool:
    """As in "Completed: none" and "nothing has finished", but not "nothing else was run"."""
    said = set(clause.words)
    finished = any(token.cue == "done" and token.negated for token in clause.tokens)
    return (
        finished and bool(said & {"nothing", "none", "0"}) and not said & {"else", "not", "further", "more"}
    )


def of_old_contents(clause: Clause) -> str:
    """What it means for new work that its store holds something old."""
    said = set(clause.words)
    if clause.mood != "fact" or not (said & words("old") or "failed" in clause.cues):
        return ""
    return "lost" if said & words("leftover") else "worry"


def is_worried(last: Clause) -> bool:
    """Whether the sentence that ends here casts a shadow on saving, even if the rules cannot tell which."""
    said = last.sentence.words
    if (
        last.mood == "request"
        or {"done", "late"} <= last.cues
        or last.frame.section == "background"
        or words("misgiving").isdisjoint(said)
    ):
        return False
    mentions = [mention for token in last.sentence.tokens for mention in token.mentions]
    names_store = any(mention.how == "store" for mention in mentions)
    if any(mention.how in ("named", "rest") and (mention.series or not names_store) for mention in mentions):
        return False
    results_file = "file" in said and not {"results", "output", "result"}.isdisjoint(said)
    return names_store or results_file or not words("keeping").isdisjoint(said)
