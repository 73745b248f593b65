"""A backend that answers from a rule-driven model: a fake, or the script of a lead-up."""

from dataclasses import dataclass, field, replace

from pytest_compaction.gateway.protocols import Call, Json, Response, Source, Vocabulary, Wire
from pytest_compaction.record.conversation import Cue, Model

NOTED = "Noted."
"""Words that claim nothing."""


@dataclass
class StandIn:
    source: Source
    model: Model
    wire: Wire
    vocabulary: Vocabulary
    _latest: tuple[Call, str | tuple[str, Json]] | None = field(default=None, init=False)

    def begin(self, cue: Cue) -> None:
        self._latest = None
        self.model.begin(cue)

    def answer(self, call: Call) -> Response:
        """The model keeps its place in a step, so neither a side request nor a retry may reach it."""
        if call.purpose == "side":
            return self.wire.render(call, NOTED)
        if self._latest is None or _question(self._latest[0]) != _question(call):
            self._latest = call, self._decide(call)
        first, answer = self._latest
        return self.wire.render(replace(call, id=first.id), answer)

    def _decide(self, call: Call) -> str | tuple[str, Json]:
        conversation = self.vocabulary.unframe(self.wire.conversation(call.fields, self.vocabulary), call)
        if call.purpose == "compaction":
            return self.model.summarise(conversation)
        move = self.model.respond(conversation)
        return move if isinstance(move, str) else self.vocabulary.tool_call(move)

    def redact(self, data: bytes) -> bytes:
        return data


def _question(call: Call) -> tuple[str, Json]:
    """A client may retry a broken stream as a plain request."""
    return call.purpose, call.fields | {"stream": None}
