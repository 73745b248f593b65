"""A backend that answers from a rule-driven model: a fake, or the script of a lead-up."""

from dataclasses import dataclass

from pytest_compaction.conversation import Model
from pytest_compaction.gateway.parts import Call, Response, Source, Vocabulary, Wire


@dataclass
class StandIn:
    source: Source
    model: Model
    wire: Wire
    vocabulary: Vocabulary

    def answer(self, call: Call) -> Response:
        conversation = self.vocabulary.unframe(self.wire.conversation(call.fields, self.vocabulary), call)
        if call.purpose == "compaction":
            return self.wire.render(call, self.model.summarise(conversation))
        move = self.model.respond(conversation)
        return self.wire.render(call, move if isinstance(move, str) else self.vocabulary.tool_call(move))

    def redact(self, data: bytes) -> bytes:
        return data
