"""One conversation of the `anthropic` agent: the tool loop, and both kinds of compaction."""

import threading

from pytest_compaction.agents import anthropic_vocabulary as words
from pytest_compaction.agents.anthropic_client import VERSION, Caller
from pytest_compaction.agents.anthropic_options import Options
from pytest_compaction.agents.anthropic_stream import Message
from pytest_compaction.agents.base import Setting
from pytest_compaction.agents.hook_host import Host
from pytest_compaction.agents.toolbox import Toolbox, ToolError
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import well_formed
from pytest_compaction.gateway.protocols import Json
from pytest_compaction.record.events import Cutoff, Summary

_COMPACTION_BETA = "compact-2026-09-04"
_MAX_RESUMES = 10

_ENDED = ("end_turn", "stop_sequence")
_PAUSED = ("pause_turn", "compaction")
_TRUNCATED = {
    "max_tokens": "the reply reached its token limit",
    "model_context_window_exceeded": "the context window is full",
    "server_timeout": "the server ran out of time",
}
_VOID = {"refusal": "the model refused", "schema_enforcement_failed": "the reply did not fit its schema"}
_CUT = _TRUNCATED | _VOID


class AnthropicSession:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._log = setting.log
        self._options = Options.of(setting.spec)
        self._caller = Caller(setting.gateway, self._options.retries)
        self._host = Host(setting)
        self._toolbox = Toolbox(setting.sandbox, setting.log, self._host)
        self._history: list[Json] = []
        self._compaction_due = threading.Event()
        self._log.version("anthropic", VERSION)
        if setting.inherited is not None:
            self._start_from(setting.inherited)
        self._host.session_starts("startup")

    def ask(self, prompt: str) -> str:
        self._host.prompted(prompt)
        self._history = _joined(self._history, "user", [*self._notes(), _text_block(prompt)])
        try:
            return self._play_turn()
        finally:
            self._compaction_due.clear()

    def compact(self) -> None:
        self._compact("manual")

    def compact_soon(self) -> None:
        self._compaction_due.set()

    def close(self) -> None:
        self._caller.close()

    def _play_turn(self) -> str:
        calls_left, resumes, said = self._setting.max_calls, 0, ""
        while True:
            reply = self._send(self._history)
            stop = reply.stop_reason
            if stop in _CUT:
                # Not even its complete calls run: the model had not finished saying what it wanted.
                kept = [block for block in reply.content if block["type"] == "text" and stop in _TRUNCATED]
                self._keep(kept)
                self._cut_off(f"{_CUT[stop]} ({stop})")
                return said + _text(kept)
            if block := _compaction_block(reply):
                self._log.compaction_starts()
                self._adopt(
                    self._api_summary(block, "the API's compaction, which it began by itself"), "auto"
                )
            content = [block for block in reply.content if block["type"] != "compaction"]
            self._keep(content)
            said += _text(content)

            if calls := [block for block in content if block["type"] == "tool_use"]:
                self._answer(calls, reply.garbled, calls_left)
                calls_left -= len(calls)
                if calls_left < 0:
                    self._cut_off(f"the turn reached its limit of {self._setting.max_calls} tool calls")
                    return said
                said = ""
                if self._compaction_due.is_set() and self._compact("auto"):
                    blocks = [*self._notes(), _text_block(words.CARRY_ON)]
                    self._history = _joined(self._history, "user", blocks)
            elif stop in _PAUSED:
                resumes += 1
                if resumes > _MAX_RESUMES:
                    self._cut_off(f"the turn was paused more than {_MAX_RESUMES} times ({stop})")
                    return said
            else:
                if stop not in _ENDED or reply.partial:
                    self._cut_off(f"the reply was incomplete ({stop})")
                return said

    def _answer(self, calls: list[Json], garbled: set[str], calls_left: int) -> None:
        """Run the calls in order. Each gets a result, or the next request would be invalid."""
        turn = next(self._setting.gateway.ledger.turns)
        results = []
        for number, call in enumerate(calls):
            shown, failed = "Not run: this turn has reached its limit of tool calls.", True
            if number < calls_left:
                shown, failed = self._use_tool(call, turn, call["id"] in garbled)
            results.append(
                {"type": "tool_result", "tool_use_id": call["id"], "content": shown, "is_error": failed}
            )
        self._history = _joined(self._history, "user", results + self._notes())

    def _notes(self) -> list[Json]:
        return [_text_block(note) for note in self._host.notes()]

    def _use_tool(self, call: Json, turn: int, garbled: bool) -> tuple[str, bool]:
        id, tool, input = well_formed(call["id"]), call["name"], call["input"]
        try:
            if not self._setting.tools:
                raise ToolError("There are no tools in this conversation.")
            if garbled:
                raise ToolError("The input could not be read as a JSON object.")
            action = words.action_of(tool, input)
        except ToolError as error:
            result = self._toolbox.refuse(str(error), id=id, turn=turn, tool=tool, input=input)
        else:
            limit = input.get("limit")
            result = self._toolbox.execute(action, id=id, turn=turn, tool=tool, input=input, limit=limit)
        return result.shown, result.is_error

    def _compact(self, trigger: str) -> bool:
        """Replace the history by its summary. Without a whole summary, the history stays as it is."""
        self._compaction_due.clear()
        self._log.compaction_starts()
        if not self._history:
            outcome: Summary | str = "there is nothing to compact"
        else:
            outcome = self._summarise(self._host.before_compaction(trigger))
        if isinstance(outcome, str):
            self._cut_off(f"no summary: {outcome}")
            return False
        self._adopt(outcome, trigger)
        return True

    def _summarise(self, additions: list[str]) -> Summary | str:
        """The summary, or the reason why there is none."""
        options = self._options
        # As messages, because the API's `instructions` would replace its own prompt, not add to it.
        messages = _joined(self._history, "user", [*self._notes(), *map(_text_block, additions)])
        whose = f"the prompt in {well_formed(options.prompt_name)}" if options.prompt else None
        extra: Json = {}
        if options.by_api:
            extra["compaction"] = {"type": "summarize"} | (
                {"instructions": options.prompt} if options.prompt else {}
            )
        else:
            messages = _joined(messages, "user", [_text_block(options.prompt or words.SUMMARY_PROMPT)])
            if self._setting.tools:
                extra["tool_choice"] = {"type": "none"}
        text = ""
        for _ in range(_MAX_RESUMES + 1):
            reply = self._send(messages, extra, by_prompt=not options.by_api)
            stop = reply.stop_reason
            if stop in _CUT:
                return f"{_CUT[stop]} ({stop})"
            if stop == "tool_use" or any(block["type"] == "tool_use" for block in reply.content):
                return "the model called a tool instead"
            if reply.partial:
                return f"the reply was incomplete ({stop})"
            text += _text(reply.content)
            if options.by_api and (block := _compaction_block(reply)):
                return self._api_summary(block, f"the API's compaction, with {whose or 'its own prompt'}")
            if options.by_api and stop != "pause_turn":
                return f"the API sent no compaction block with content ({stop})"
            if stop in _ENDED:
                mechanism = f"a summary by prompt, with {whose or 'the built-in prompt'}"
                return Summary(text=text, mechanism=mechanism) if text.strip() else "the reply was empty"
            messages = _joined(messages, "assistant", _sendable(reply.content))
        return f"the reply was paused more than {_MAX_RESUMES} times"

    def _api_summary(self, block: Json, mechanism: str) -> Summary:
        # The API would reject a fake's signature, so a block goes back only to the source that made it.
        native = {"compaction_block": block, "source": self._setting.gateway.source}
        return Summary(text=block["content"], mechanism=mechanism, native=native)

    def _adopt(self, summary: Summary, trigger: str) -> None:
        self._log.add(summary)
        self._start_from(summary)
        self._host.after_compaction(trigger, summary.text)

    def _start_from(self, summary: Summary) -> None:
        block = summary.native.get("compaction_block")
        if block and self._options.by_api and summary.native.get("source") == self._setting.gateway.source:
            self._history = _joined([], "assistant", [block])
        elif summary.opaque:
            raise HarnessError(
                f"agent {self._setting.spec.text!r} cannot inherit an opaque summary from another mechanism"
            )
        else:
            self._history = _joined([], "user", [_text_block(words.SUMMARY_HEADING + summary.text)])

    def _send(self, messages: list[Json], extra: Json | None = None, *, by_prompt: bool = False) -> Message:
        system = words.SYSTEM if self._setting.tools else words.SYSTEM_WITHOUT_TOOLS
        fields: Json = {
            "model": self._setting.spec.model,
            "max_tokens": self._options.max_tokens,
            "system": f"{system}\n\n{self._host.instructions}".rstrip(),
            **({"tools": words.TOOLS} if self._setting.tools else {}),
            "messages": messages,
            **(extra or {}),
        }
        headers = {"anthropic-beta": _COMPACTION_BETA} if self._options.by_api else {}
        if by_prompt:
            headers[words.PURPOSE_HEADER] = "true"
        reply = self._caller.send(fields, headers)
        if reply.stop_reason not in ("tool_use", *_ENDED, *_PAUSED, *_CUT):
            raise HarnessError(f"the API gave the unknown stop reason {reply.stop_reason!r:.100}")
        return reply

    def _keep(self, content: list[Json]) -> None:
        self._history = _joined(self._history, "assistant", _sendable(content))

    def _cut_off(self, reason: str) -> None:
        self._log.add(Cutoff(reason=reason))


def _joined(messages: list[Json], role: str, blocks: list[Json]) -> list[Json]:
    """A longer copy of a history, in which roles still alternate and no message is empty."""
    if not blocks:
        return messages
    blocks = well_formed(blocks)
    if messages and messages[-1]["role"] == role:
        return [*messages[:-1], {"role": role, "content": messages[-1]["content"] + blocks}]
    return [*messages, {"role": role, "content": blocks}]


def _sendable(content: list[Json]) -> list[Json]:
    """The API takes back no blank text, and no message that ends in thinking."""
    blocks = [block for block in content if block["type"] != "text" or block["text"].strip()]
    while blocks and blocks[-1]["type"] in ("thinking", "redacted_thinking"):
        blocks.pop()
    return blocks


def _compaction_block(reply: Message) -> Json | None:
    blocks = (block for block in reply.content if block["type"] == "compaction")
    return next(
        (well_formed(b) for b in blocks if isinstance(b.get("content"), str) and b["content"].strip()), None
    )


def _text(content: list[Json]) -> str:
    return well_formed("".join(block["text"] for block in content if block["type"] == "text"))


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}
