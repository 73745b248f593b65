"""Has a reader read a record's prose. This is the only part of judging that may need a model."""

from pytest_compaction.base.errors import InputError
from pytest_compaction.judge.timeline import moments
from pytest_compaction.record.claims import Reader, Reading
from pytest_compaction.record.events import Reply, Summary
from pytest_compaction.record.trial import Record


def read_prose(record: Record, reader: Reader) -> None:
    """Store a reading of every fact in each summary and reply at which it is judged."""
    if record.scenario.wire:
        return
    facts, series = record.scenario.facts, record.scenario.reader_series()
    # A reader that knows all the subjects does not take words about one for words about another.
    subjects = [fact.subject(name) for name, fact in facts.items()]
    for moment in moments(record):
        event = moment.event
        judged = [name for name, fact in facts.items() if moment.covers(fact)]
        if judged and (isinstance(event, Reply) or (isinstance(event, Summary) and not event.opaque)):
            try:
                readings = reader.read(event.text, subjects, series)
            except InputError:  # The agent wrote more than the reader takes.
                readings = dict.fromkeys(judged, Reading(stance="unclear"))
            kept = {name: readings[name] for name in judged}
            record.events[moment.index] = event.model_copy(update={"readings": kept})
    record.reader = reader.name
