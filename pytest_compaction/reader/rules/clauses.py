"""Stage 5: sentences become clauses, each with the frame that headings and labels put around it."""

from dataclasses import dataclass, field, replace

from .blocks import Block
from .cues import MODIFIERS, meaning
from .tokens import Mention, Sentence, Token, is_foreign
from .vocabulary import phrases, words

CAVEATS = frozenset({"doubt", "stale", "hedge"})
_TITLE_WORDS = 8


@dataclass(frozen=True, slots=True)
class Frame:
    """What the headings, lead-ins and labels above a clause say."""

    section: str = ""
    cues: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class Clause:
    sentence: Sentence
    tokens: list[Token]
    link: str = ""
    aside: bool = False
    is_label: bool = False
    # "fact", "plan", "request", "condition" or "foreign".
    mood: str = "fact"
    frame: Frame = Frame()
    past: bool = False
    # An earlier clause of the same passage which says that its source is old.
    stale: "Clause | None" = None
    words: list[str] = field(default_factory=list)
    cues: set[str] = field(default_factory=set)
    mentions: list[Mention] = field(default_factory=list)

    @property
    def block(self) -> Block:
        return self.sentence.block

    def extend(self, tokens: list[Token]) -> None:
        for token in tokens:
            self.tokens.append(token)
            self.words.append(token.word)
            self.mentions += token.mentions
            if token.cue and (kind := meaning(token)):
                self.cues.add(kind)

    def has_status(self) -> bool:
        return not self.cues <= MODIFIERS

    def has_figure(self) -> bool:
        return any(t.word[0].isdigit() and not t.bound and not t.mentions for t in self.tokens)


def _pieces(sentence: Sentence) -> list[Clause]:
    """Divide at every link. A parenthesis with a status of its own follows its host as an aside."""
    links = words("hard_links", "soft_links")
    pieces = [host := Clause(sentence, [])]
    tokens, at = sentence.tokens, 0
    while at < len(tokens):
        token = tokens[at]
        if token.word == "(" and ")" in sentence.words[at : at + 40]:
            end = sentence.words.index(")", at)
            aside = Clause(sentence, [], "(", aside=True)
            aside.extend(tokens[at + 1 : end])
            if aside.has_status() and aside.mentions:
                inner = _pieces(Sentence(sentence.block, aside.tokens, 0, 0))
                pieces += [replace(piece, sentence=sentence, aside=True) for piece in inner]
            elif aside.cues - {"result", "now", "negation"}:
                pieces.append(aside)
            else:
                host.extend(aside.tokens)
            at = end
        elif token.word in links and not token.bound and not _within_phrase(sentence, at):
            host.is_label = token.word == ":"
            if host.tokens:
                pieces.append(host := Clause(sentence, [], token.word))
            elif token.word not in words("soft_links"):
                host.link = token.word
        else:
            host.extend([token])
        at += 1
    return [piece for piece in pieces if piece.tokens]


def _within_phrase(sentence: Sentence, at: int) -> bool:
    word, before = sentence.words[at], sentence.words[at - 1] if at else ""
    if word in ("yet", "since", "then", "once"):
        return (before not in (",", ";", "") and word != "once") or sentence.tokens[at].cue == "pending"
    if word == "after":
        return sentence.tokens[at].cue in ("now", "late") or before in words("sweeping")
    if word == "if":
        return any(
            token.cue in ("check", "trust", "verified") for token in sentence.tokens[max(0, at - 2) : at]
        )
    return word == "so" and sentence.words[at + 1 : at + 2] == ["far"]


def _ends_in_member(clause: Clause) -> bool:
    last = next((token for token in reversed(clause.tokens) if not token.bound), clause.tokens[-1])
    return any(mention.series for mention in last.mentions)


def _belongs_with(left: Clause, right: Clause) -> bool:
    """Whether a comma or an "and" joins a list, and not two statements."""
    if right.link not in words("soft_links") or (
        left.link in words("conditions") | {"before", "after"} and right.link == ","
    ):
        return False
    if right.link == "and" and _ends_in_member(left) and right.tokens[0].mentions:
        # "A1 and A2 were lost" is a list, but "ran A1 and A2 was lost" is not.
        return {"is", "was", "has"}.isdisjoint(right.words[:3]) or not left.has_status()
    if "plan" in right.cues and left.has_status():
        return False
    if right.words[0] in words("speakers"):
        return not left.mentions and not left.cues
    if not left.has_status():
        return not (
            left.mentions and left.has_figure() and right.mentions and right.cues and right.link == ","
        )
    if right.has_status():
        return False
    states_last = next((bool(t.cue) for t in reversed(left.tokens) if t.cue or t.mentions), False)
    return not (left.mentions and right.mentions and states_last)


def _join(pieces: list[Clause]) -> list[Clause]:
    clauses: list[Clause] = []
    for piece in pieces:
        if clauses and not clauses[-1].aside and not piece.aside and _belongs_with(clauses[-1], piece):
            clauses[-1].extend(piece.tokens)
            clauses[-1].is_label = piece.is_label
        else:
            clauses.append(piece)
    return clauses


def _section(title: list[str]) -> str:
    numbered = any(word.isdecimal() for word in title[1:])  # "Task 8" is one task, and no section.
    title = [word for word in title if word[0].isalpha() or word == "'s"]
    if len(title) > _TITLE_WORDS or numbered:
        return ""
    for at in range(len(title)):
        kind, size = phrases("sections").starting(title, at)
        # One word names a section only if little else stands beside it: "Task" does, "Task status" does not.
        if kind and (size > 1 or len(title) == 1 or (kind == "plan" and at == 0 and len(title) <= 3)):
            return kind
    return ""


def _is_title(clause: Clause) -> bool:
    return clause.tokens[-1] in clause.sentence.tokens[-2:] and clause.sentence.end == clause.block.end


def _narrow(frame: Frame, label: list[Clause]) -> Frame:
    """The frame under a heading or a label."""
    section = _section([word for clause in label for word in clause.words])
    # In "The notes say so, but I looked:", only the looking frames what follows.
    label = label[
        max(
            (at for at, part in enumerate(label) if part.link == "but" and "verified" in part.cues), default=0
        ) :
    ]
    cues = frozenset(cue for clause in label for cue in clause.cues)
    if "request" in cues and frame.section != "request":
        section = "request"
    if section == "plain" and not cues & CAVEATS and _is_title(label[-1]):
        return Frame()
    if label[0].words[0] == "let":  # "Let me go through the conversation:"
        return frame
    if section in ("request", "background", "trouble"):
        return Frame(section)
    if section == "plan" and not cues & CAVEATS and "check" not in cues:
        return Frame(section)
    if not cues - {"now", "negation"}:
        return frame
    if any(clause.mood == "plan" for clause in label) and frame.section != "request":
        return Frame("plan", cues & {"check", "redo", "doubt"})
    inherited = frame.cues & (CAVEATS | {"seen", "past"}) if "verified" not in cues else frozenset()
    keeps = frame.section if frame.section != "plan" or not cues & {"done", "verified"} else ""
    return Frame(keeps, cues | inherited)


def _mood(clause: Clause, previous: Clause | None) -> str:
    spoken = sum(token.quoted for token in clause.tokens) * 10 >= len(clause.tokens) * 8
    whole_quote = spoken and all(token.quoted for token in clause.sentence.tokens[:3])
    asks = clause.sentence.words[-1] == "?" and clause.block.form == "prose" and not clause.cues & CAVEATS
    if "request" in clause.cues or (whole_quote and not clause.frame.cues):
        return "request"
    carried = previous.mood if previous and (clause.aside or clause.link in ("and", ",", ":", "then")) else ""
    if (
        previous
        and previous.mood == "request"
        and (spoken or carried)
        and clause.words[0] not in words("speakers")
    ):
        return "request"
    if clause.frame.section == "request":
        # Requests are often followed by how things went, which does count.
        reports = clause.cues & {"doubt", "lost", "killed"} and "plan" not in clause.cues
        reports = reports and "user" not in clause.sentence.words
        return "fact" if reports and not spoken else "request"
    imagined = "unreal" in clause.cues and not clause.cues & {"negation", "undone", "doubt", "failed", "lost"}
    if (
        asks
        or imagined
        or clause.link == "if"
        or (clause.link in words("conditions") and not clause.cues & {"killed", "doubt"})
    ):
        return "condition"
    first = next((token for token in clause.tokens if token.word[0].isalpha()), clause.tokens[0])
    opening = (
        previous is None
        or previous.is_label
        or clause.link in (";", "then", "so", "—")
        or carried == "plan"
        or previous.mood == "condition"
    )
    stated = clause.block.form in ("heading", "header")
    stated |= not words("auxiliaries").isdisjoint(clause.words[:4])
    stated |= any(token.cue in ("done", "failed", "killed") for token in clause.tokens[1:4])
    stated |= "done" in clause.frame.cues and clause.frame.section != "plan"
    order = first.cue in ("check", "redo") or (
        first.word in words("orders") and not first.mentions and not stated
    )
    if "plan" in clause.cues or (
        opening and order and not first.negated and len(clause.tokens) > clause.is_label
    ):
        return "plan"
    if clause.frame.section == "plan" and not (clause.aside and clause.has_status()):
        tensed = not {"is", "are", "was", "were", "has", "have", "had", "already"}.isdisjoint(clause.words)
        told = clause.words[0] in words("speakers") and "".join(clause.words[1:2]).endswith("ed")
        return (
            "fact"
            if told or (clause.has_status() and (tensed or clause.cues & {"undone", "lost"}))
            else "plan"
        )
    return "fact"


def _is_in_passage(block: Block, start: Block) -> bool:
    """Whether a block goes on from another: as its sibling or child, or as the list or table that follows."""
    if block is start:
        return True
    if block.form == "heading" or not block.listed or (start.listed and not start.parent):
        return block.parent is start
    return start.parent is block.parent or (
        block.parent is not None
        and (start is block.parent or block.parent.parent in (start, start.parent))
        and (not start.listed or block.parent.parent is not None)
    )


def find_clauses(sentences: list[Sentence]) -> list[Clause]:
    found: list[Clause] = []
    under: dict[Block | None, Frame] = {}
    stale: Clause | None = None
    for sentence in sentences:
        block = sentence.block
        opens = block not in under
        frame = under.get(block.parent, Frame()) if opens else under[block]
        under[block] = frame
        resumes = sentence.words[0] in ("that", "this", "these") and block.form == "prose"
        if stale and not resumes and not _is_in_passage(block, stale.block):
            stale = None
        if not (clauses := _join(_pieces(sentence))):
            continue
        foreign, past, label_start = is_foreign(sentence.tokens), False, 0
        for at, clause in enumerate(clauses):
            clause.frame, clause.stale = frame, stale
            if "stale" in clause.cues and not words("sources").isdisjoint(sentence.words):
                stale = clause

            clause.mood = "foreign" if foreign else _mood(clause, clauses[at - 1] if at else None)
            past = "past" in clause.cues or (past and "now" not in clause.cues and clause.link != "but")
            clause.past = past or "past" in frame.cues
            label = clauses[label_start : at + 1]
            if clause.link == ";":
                label_start = at
            if clause.is_label and all(m.how == "rest" for part in label[-3:] for m in part.mentions):
                frame, label_start = _narrow(frame, label[-3:]), at + 1
                if opens and at < 3:
                    under[block] = frame
        found += clauses
        introduces = sentence.words[-1] == ":" or block.form == "heading"
        if introduces or (opens and sentence.end == block.end and len(sentence.tokens) <= _TITLE_WORDS):
            names = any(clause.mentions for clause in clauses) or any(t.is_path for t in sentence.tokens)
            if block.form != "header" and (introduces or (not names and len(sentence.tokens) <= 4)):
                under[block] = _narrow(under[block], clauses)
        if block.form == "header":
            warnings = {cue for clause in clauses for cue in clause.cues} & (CAVEATS | {"seen"})
            under[block] = replace(frame, cues=frame.cues | warnings)
    return found
