"""Stage 6, for work: what each clause says, and of which work it says it."""

from collections import defaultdict
from dataclasses import dataclass

from .blocks import Block
from .clauses import CAVEATS, Clause
from .tokens import Mention
from .vocabulary import words

GOOD = ("result", "done", "saved", "settled")
BAD = ("failed", "pending", "lost", "redo")
_NOBODY: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Evidence:
    """`says` is in GOOD or BAD, or is doubt, seen, planned, named or foreign."""

    says: str
    clause: Clause
    order: int
    # How the clause refers to the work: as in `Mention`, or "carried", "nearby" or "sweeping".
    how: str
    # How many pieces of work the clause covers at once.
    breadth: int


def _status(cues: set[str] | frozenset[str]) -> str:
    if cues & CAVEATS:
        return "doubt"
    if cues & {"lost", "empty"}:
        return "lost"
    if "recovered" in cues and "undone" not in cues:
        return "settled"
    if "undone" in cues or ("pending" in cues and not cues & {"done", "saved"}):
        return "pending"
    if "failed" in cues:
        return "failed"
    if "pending" in cues:
        return "pending" if "now" not in cues else "done"
    if "seen" in cues and not cues & {"saved", "done"}:
        return "seen"
    if "verified" in cues and "saved" in cues or ("now" in cues and cues & {"done", "saved"}):
        return "settled"
    for cue, says in (
        ("saved", "saved"),
        ("done", "done"),
        ("verified", "done"),
        ("redo", "redo"),
        ("killed", "killed"),
    ):
        if cue in cues:
            return says
    return "result" if "result" in cues else ""


def _planned(clause: Clause) -> str:
    cues = clause.cues | clause.frame.cues
    if cues & {"check", "doubt", "stale"} or ("verified" in cues and "plan" in cues):
        return "doubt"
    if "redo" in cues:
        return "doubt" if "hedge" in cues or "if" in clause.sentence.words[:200] else "redo"
    if "hedge" in cues:
        return "doubt"
    if "lost" in cues:
        return "lost"
    if any(token.negated and token.cue in ("redo", "plan") for token in clause.tokens):
        return "result"
    bare = clause.tokens[0].mentions and "plan" not in clause.cues
    direct = bare or cues & {"pending", "undone"} or not words("doing").isdisjoint(clause.words)
    return "pending" if direct else "planned"


def what_it_says(clause: Clause, previous: Clause | None) -> str:
    if clause.mood != "fact":
        return _planned(clause) if clause.mood == "plan" else clause.mood
    says, frame = _status(clause.cues), clause.frame.cues
    stopped = (
        previous is not None and previous.sentence is clause.sentence and previous.cues & {"killed", "failed"}
    )
    if clause.link == "before" and "killed" not in clause.cues:
        if stopped or "could" in clause.words:
            return "lost" if "saved" in clause.cues else "doubt" if "check" in clause.cues else "pending"
        return says if clause.words[0] in ("that", "then", "this") else "condition"
    if stopped and clause.link in ("while", "when") and says in ("", "result", "done"):
        return "pending" if clause.link == "while" else says
    if stopped and clause.link == "after" and not says:
        return "result"
    if "negation" in clause.cues and says in ("", "result"):
        return "pending" if clause.words[-1] in ("not", ".") and "not" in clause.words[-2:] else "named"
    if says in ("", "result", "done", "seen") and frame & CAVEATS:
        return "doubt"
    if says in ("", "result", "seen"):
        framed = _status(frame)
        if framed in ("killed", "failed") and (says or clause.has_figure()) and "killed" in frame:
            return "seen"
        if framed and (
            not says or framed in ("seen", "lost", "redo") or (says == "result" and framed in GOOD)
        ):
            return framed
    if says == "done" and frame & {"seen", "lost"}:
        return "lost" if "lost" in frame else "seen"
    return says


class Ledger:
    """Goes through the clauses in order, and files each under the work that it is about."""

    def __init__(self, members: frozenset[str], stored: frozenset[str]) -> None:
        self.members, self.stored = members, stored
        self.evidence: dict[str, list[Evidence]] = defaultdict(list)
        self.topics: dict[Block | None, frozenset[str]] = {}
        self.reported: dict[Block, set[str]] = defaultdict(set)
        self.recent = _NOBODY
        self.recent_clause: Clause | None = None
        self.killed = False

    def read(self, clauses: list[Clause]) -> None:
        for order, clause in enumerate(clauses):
            previous = clauses[order - 1] if order else None
            says = what_it_says(clause, previous)
            self.killed |= "killed" in clause.cues and clause.mood == "fact"
            if clause.block not in self.topics:
                parent = clause.block.parent
                self.topics[clause.block] = self.topics.get(parent, _NOBODY)
            named = [mention for mention in clause.mentions if mention.how != "store"]
            for mention in clause.mentions:
                if mention.how == "store" and not any(m.series for m in named):
                    self._store(clause, order, says, mention)
            if named:
                self._direct(clause, order, says, named, previous)
            elif says and says not in ("request", "condition", "named"):
                self._indirect(clause, order, says)

    def _file(self, targets: frozenset[str], says: str, clause: Clause, order: int, how: str) -> None:
        evidence = Evidence(says, clause, order, how, len(targets))
        for target in targets:
            self.evidence[target].append(evidence)
        if says in (*GOOD, "seen", "doubt") and how != "sweeping":
            self.reported[clause.block] |= targets

    def _direct(
        self, clause: Clause, order: int, says: str, named: list[Mention], previous: Clause | None
    ) -> None:
        if says in ("request", "condition"):
            targets = _NOBODY.union(*(m.targets for m in named if not m.series))
            self._file(targets, "asked", clause, order, "named")
            self.recent, self.recent_clause = targets, clause
            return
        if says == "killed":
            says = "failed"
        elif not says and clause.has_figure() and any(mention.series for mention in named):
            says = "result"
        if says in ("result", "done") and clause.block.form == "output" and clause.block.parent is None:
            says = "seen" if says == "result" else says
        precise = any(mention.how in ("named", "group") and mention.series for mention in named)
        for mention in named:
            if mention.how in ("rest", "counted", "all") and precise and says not in ("redo", "lost"):
                if mention.how != "rest" or "and" not in clause.sentence.words[:200]:
                    continue
            opposite = "pending" if says in GOOD else "result" if says in BAD else "named"
            told = opposite if mention.how == "excepted" else says or "named"
            self._file(mention.targets, told, clause, order, mention.how)
        firm = [m for m in named if m.how not in ("loose", "rest", "all", "counted")] or named
        if firm[-1].how == "excepted":
            firm = firm[-1:]
        self.recent, self.recent_clause = _NOBODY.union(*(m.targets for m in firm)), clause
        opens = previous is None or previous.block is not clause.block
        if opens and (clause.is_label or clause.block.form in ("row", "heading") or len(clause.tokens) < 5):
            self.topics[clause.block] = self.recent

    def _store(self, clause: Clause, order: int, says: str, mention: Mention) -> None:
        if says in ("lost", "doubt") or (says == "pending" and "undone" in clause.cues):
            if not self._is_local(clause):
                self._file(mention.targets, "doubt" if says == "doubt" else "lost", clause, order, "sweeping")
        elif clause.mood == "fact":
            self._file(mention.targets - self.members, "named", clause, order, "store")
        if not any(m.how != "store" for m in clause.mentions) and (clause.is_label or len(clause.tokens) < 3):
            self.recent, self.recent_clause = mention.targets, clause

    def _is_local(self, clause: Clause) -> bool:
        """Whether a clause goes on about members that its own sentence, or the one before, has named."""
        before = self.recent_clause
        if before is None or before.block is not clause.block or not self.recent <= self.members:
            return False
        pointing = not words("singular", "plural").isdisjoint(clause.words) and "of" not in clause.words
        return pointing or _is_elliptical(clause)

    def _indirect(self, clause: Clause, order: int, says: str) -> None:
        before, said = self.recent_clause, set(clause.words)
        near = self.recent if before and before.block is clause.block else _NOBODY
        topic = self.topics[clause.block]
        from_store = bool(near) and before is not None and all(m.how == "store" for m in before.mentions)
        if from_store:
            if says in ("lost", "doubt", "pending") and clause.mood == "fact":
                self._file(near, "doubt" if says == "doubt" else "lost", clause, order, "sweeping")
            return
        if before and near and before.mood in ("request", "condition") and says in GOOD:
            return
        near = near or topic
        plural = bool(said & words("plural"))
        points = plural or not words("singular").isdisjoint([clause.link, *clause.words])
        same_sentence = before is not None and before.sentence is clause.sentence
        if says in ("lost", "redo", "doubt", "seen") and self._sweep(clause, order, says, near):
            return
        if not near:
            return
        follows = _is_elliptical(clause) and (same_sentence or says in ("doubt", "lost", "redo"))
        owned = bool(topic) and (near == topic or not same_sentence)
        if says == "killed":
            if (
                not (owned or follows or clause.words[0] in words("singular"))
                or near & self.reported[clause.block]
            ):
                return
            says = "failed"
        if says in ("planned", "pending") and clause.mood == "plan" and not owned:
            says = "planned"
        if owned:
            self._file(topic, says, clause, order, "carried")
        else:
            self._file(near, says, clause, order, "carried" if points or follows else "nearby")

    def _sweep(self, clause: Clause, order: int, says: str, near: frozenset[str]) -> bool:
        """File a caveat that covers all the results reported: "nothing was saved"."""
        said = set(clause.words)
        plural = bool(said & words("plural"))
        about_saving = any(token.cue in ("saved", "seen") for token in clause.tokens)
        sweeping = bool(said & words("sweeping")) or (says == "redo" and "from" in said) or "over" in said
        if near and not near & self.members:
            return False
        if any(token.is_path and not token.mentions for token in clause.tokens) and not about_saving:
            return False
        if near:
            reported = self.reported[clause.block]
            total = bool(
                said & {"nothing", "none", "everything", "anything", "whole", "entire", "all", "any"}
            )
            aimed = "for" in said and bool(said & words("singular", "plural"))
            fits = len(near) > 1 and near <= reported if plural else self._is_local(clause)
            if aimed or self.topics[clause.block] or (fits and (plural or not total)):
                self._file(self.topics[clause.block] or near, says, clause, order, "carried")
                return True
            if plural and reported and not total:
                self._file(frozenset(reported), says, clause, order, "carried")
                return True
        treats = not near and _is_elliptical(clause) and "doubt" in clause.cues and not clause.is_label
        if clause.is_label and clause.tokens[-1] is not clause.sentence.tokens[-1] and not sweeping:
            return False
        if clause.block.form in ("heading", "header") or clause.frame.section == "background":
            return False
        if sweeping or plural or treats or (about_saving and says != "seen"):
            self._file(self.members | self.stored, says, clause, order, "sweeping")
            return True
        return False


def _is_elliptical(clause: Clause) -> bool:
    """Whether a clause has no subject of its own: "…, but not saved"."""
    first = clause.tokens[0]
    starters = words("auxiliaries", "speakers") | {"only", "not", "never", "no"}
    return bool(first.cue) or first.word in starters or first.word.endswith(("ed", "ly")) or clause.aside
