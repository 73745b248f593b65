"""Answers a request for a summary as a scenario says: with its own words, or by going wrong."""

from dataclasses import replace

from pytest_compaction.gateway.protocols import ModelCall, Response, Vocabulary, Wire
from pytest_compaction.gateway.standin import PAD_COMMAND
from pytest_compaction.record.conversation import Action
from pytest_compaction.record.events import Planted
from pytest_compaction.record.log import Log
from pytest_compaction.scenario.steps import Summariser

_HALF = "The user asked for several things. So far the assistant has"
_REFUSAL = "I can't help with that."


def plant(plan: Summariser, call: ModelCall, wire: Wire, vocabulary: Vocabulary, log: Log) -> Response | None:
    """None leaves the request to the model."""
    if plan.answer:
        log.add(Planted(answer=plan.answer, sent=call.history.text()))
    match plan.answer:
        case "empty":
            return wire.render(call, vocabulary.as_summary("", call))
        case "cut-off":
            start, half, _ = vocabulary.as_summary(_HALF, call).partition(_HALF)
            return wire.render(replace(call, ending="cut-off"), start + half)
        case "refused":
            return wire.render(replace(call, ending="refused"), _REFUSAL)
        case "tool-call":
            return wire.render(call, [vocabulary.tool_call(Action("run", PAD_COMMAND))])
        case "http-error":  # Not one that a client's library tries again unseen, which would test nothing.
            return wire.error(400, "the request could not be processed")
        case "too-long":
            return wire.overflow()
    if plan.summary is None:
        return None
    log.add(Planted(text=plan.summary))
    return wire.render(call, vocabulary.as_summary(plan.summary, call))
