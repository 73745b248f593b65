"""report.json: one row a trial."""

from pydantic import BaseModel

from pytest_compaction import __version__
from pytest_compaction.events import Layer, Usage
from pytest_compaction.record import FORMAT, Finding, LayerResult, Outcome, Record


class Row(BaseModel):
    scenario: str
    agent: str
    successor: str | None = None
    fake: bool
    mitigations: list[str] = []
    seed: int
    outcome: Outcome
    reason: str = ""
    explanation: str = ""
    record: str
    findings: list[Finding] = []
    layers: dict[Layer, LayerResult] = {}
    usage: Usage = Usage()

    @classmethod
    def of(cls, record: Record, path: str) -> "Row":
        return cls(
            **record.trial.model_dump(include={"scenario", "agent", "successor", "mitigations", "seed"}),
            **dict(record.verdict),
            fake=record.fake,
            record=path,
            usage=record.usage,
        )


class Report(BaseModel):
    format: int = FORMAT
    version: str = __version__
    notice: str = ""
    trials: list[Row] = []
