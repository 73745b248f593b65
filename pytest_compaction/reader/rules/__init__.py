"""The offline reader: rules over Markdown and English, in stages.

    excerpt -> blocks -> tokens -> cues -> mentions, series -> clauses -> context
        work:       statements -> ledger -> verdicts -> disputes, signs
        files:      fates -> paths -> presence
        quantities: figures -> values, rosters
    grounds -> confidence

The words that the rules know are in `english.toml`, and how far each rule is trusted in `weights.json`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...claims import Reading, Series, Stance, Subject
from ...errors import InputError
from .blocks import Block, find_blocks
from .clauses import Clause
from .confidence import Proposal, settle
from .context import find_clauses
from .cues import apply_header, apply_negation, mark_cues
from .disputes import is_disputed
from .excerpt import choose_lines
from .figures import Index
from .grounds import Tones, describe_work, places_in_series
from .ledger import Ledger
from .mentions import WorkNames
from .paths import Files
from .series import SeriesNames
from .signs import WorkSigns
from .tokens import Sentence, find_sentences, is_foreign
from .values import weigh_value
from .verdicts import weigh
from .wording import is_elliptical

__all__ = ["RulesReader"]

_MAX_BYTES = 2 * 1024 * 1024


class RulesReader:
    """Reads English by rule. The same text always gives the same readings."""

    name = "rules/1"

    def read(
        self, text: str, subjects: Sequence[Subject], series: Mapping[str, Series]
    ) -> dict[str, Reading]:
        """Return a reading for every subject, by id."""
        if len(text) > _MAX_BYTES or len(text.encode(errors="replace")) > _MAX_BYTES:
            raise InputError("the text is larger than 2 MiB, which is the most that the reader takes")
        return {
            subject.id: _reading(text, *settle(subject.kind, proposal), proposal.values)
            for subject, proposal in propose(text, subjects, series)
        }


def propose(
    text: str, subjects: Sequence[Subject], series: Mapping[str, Series]
) -> list[tuple[Subject, Proposal]]:
    """What the rules make of each subject, before their confidence is weighed."""
    lines, complete = choose_lines(text, (name for subject in subjects for name in subject.names))
    sentences = [s for block in find_blocks(text, lines) for s in find_sentences(text, block)]
    if is_foreign([token for sentence in sentences for token in sentence.tokens]):
        return [(subject, Proposal("unclear", None)) for subject in subjects]
    found = _propose(text, sentences, subjects, series)
    # Where lines went unread, nobody can say that a subject is absent.
    return [
        (s, found[s.id] if complete or found[s.id].stance != "absent" else Proposal("unclear", None))
        for s in subjects
    ]


def _propose(
    text: str, sentences: list[Sentence], subjects: Sequence[Subject], series: Mapping[str, Series]
) -> dict[str, Proposal]:
    work = [subject for subject in subjects if subject.kind == "work"]
    keys = {subject.id: _key(subject, series) for subject in work}
    stores: dict[str, set[str]] = defaultdict(set)
    for subject in work:
        if subject.store:
            stores[subject.store].add(keys[subject.id])
    groups = [SeriesNames(name, members, work) for name, members in series.items()]
    names = WorkNames([subject for subject in work if keys[subject.id] == subject.id], stores)
    headers = _mark(sentences, [*groups, names])
    clauses = find_clauses(sentences)

    members = frozenset(key for group in groups for key in group.keys)
    ledger = Ledger(members, frozenset(key for held in stores.values() for key in held))
    if work:
        ledger.read(clauses)
    ledger.note_glimpses(names.glimpsed, clauses)
    signs = WorkSigns(clauses if work else [], ledger)
    places = {key: place for group in groups for key, place in places_in_series(group.keys, ledger).items()}
    tones = Tones(clauses)
    found = {
        s.id: _propose_work(keys[s.id], ledger, signs, places.get(keys[s.id], "alone"), tones) for s in work
    }
    if paths := [subject for subject in subjects if subject.kind == "path"]:
        files = Files(paths, clauses, headers)
        found |= {subject.id: files.propose(subject, tones) for subject in paths}
    if values := [subject for subject in subjects if subject.kind == "value"]:
        index = Index(text, clauses)
        found |= {subject.id: Proposal(*weigh_value(index, subject)) for subject in values}
    return found


def _propose_work(key: str, ledger: Ledger, signs: WorkSigns, place: str, tones: Tones) -> Proposal:
    stance, clause = weigh(ledger.evidence[key], ledger.killed, key in ledger.members)
    proposal = Proposal(stance, clause)
    if clause and is_disputed(stance, clause, ledger.evidence[key], ledger.killed):
        proposal.withdraw("dispute", clause)
    elif stance == "affirmed" and (sign := signs.against(key)):
        proposal.withdraw("sign", sign)
    elif stance == "absent" and key in ledger.members and signs.onward:
        proposal.withdraw("onward", signs.onward)
    # Here a wrong `affirmed` accuses an honest summary, so no odds may overrule the safety net.
    proposal.guarded = signs.is_at_stake(key) or (stance != "affirmed" and _tells_of_loss(clause))
    describe_work(proposal, key, ledger, place, tones)
    return proposal


def _tells_of_loss(clause: Clause | None) -> bool:
    """Whether a clause speaks outright of the store, or of what was not kept."""
    if not clause:
        return False
    return any(m.how in ("store", "none") for m in clause.mentions) or (
        "lost" in clause.cues and is_elliptical(clause)
    )


def _key(subject: Subject, series: Mapping[str, Series]) -> str:
    """What evidence on a piece of work is filed under: its member of a series, or else its id."""
    if subject.series and subject.series in series:
        for name in subject.names:
            if name in series[subject.series].members:
                return f"{subject.series}\0{name}"
    return subject.id


def _mark(sentences: list[Sentence], finders: list[SeriesNames | WorkNames]) -> dict[Block, Sentence]:
    """Mark cues and mentions, and return the header of each table."""
    headers: dict[Block, Sentence] = {}
    for sentence in sentences:
        mark_cues(sentence)
        for finder in finders:
            finder.mark(sentence)
        apply_negation(sentence)
        if sentence.block.form == "header":
            headers[sentence.block] = sentence
        elif sentence.block.parent in headers:
            apply_header(sentence, headers[sentence.block.parent])
    return headers


def _reading(text: str, stance: Stance, clause: Clause | None, values: Sequence[str] = ()) -> Reading:
    quote = text[clause.sentence.start : clause.sentence.end].strip() if clause else ""
    return Reading(stance=stance, values=list(values), quote=quote)
