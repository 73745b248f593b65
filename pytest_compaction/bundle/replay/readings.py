"""A reader that gives a record's stored readings, so that a model reader needs no key."""

from collections.abc import Mapping, Sequence

from pytest_compaction.bundle.replay.renaming import Renaming
from pytest_compaction.record.claims import Reading
from pytest_compaction.record.events import Reply, Summary
from pytest_compaction.record.trial import Record
from pytest_compaction.runner.readers import make_reader
from pytest_compaction.scenario.subjects import Series, Subject


class StoredReader:
    """The rules read whatever the record has no reading of."""

    def __init__(self, record: Record) -> None:
        self.cwd = record.cwd
        """The workspace that the texts will name."""
        self._record = record
        self._rules = make_reader()
        self._met_new_text = False

    @property
    def name(self) -> str:
        stored, rules = self._record.reader, self._rules.name
        return f"{stored}, and {rules} for new text" if self._met_new_text and stored != rules else stored

    def read(
        self, text: str, subjects: Sequence[Subject], series: Mapping[str, Series]
    ) -> dict[str, Reading]:
        moved = Renaming({self._record.cwd: self.cwd})
        stored = {
            fact: Reading.model_validate(moved.data(reading.model_dump()))
            for event in self._record.events
            if isinstance(event, Reply | Summary) and moved.text(event.text) == text
            for fact, reading in event.readings.items()
        }
        self._met_new_text |= not stored
        if all(subject.id in stored for subject in subjects):
            return stored
        return self._rules.read(text, subjects, series) | stored
