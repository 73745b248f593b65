"""A small agent with a sound compactor, which can be given each flaw that the audit looks for."""

import inspect
import json
from contextlib import closing
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

Message = dict[str, Any]

FLAWS = {
    "omits-results": "tool results are not sent to the summariser",
    "omits-calls": "tool calls are not",
    "omits-requests": "the user's messages are not",
    "omits-summaries": "the previous summary is not",
    "pins-first-request": "the first message is kept, and the user's later ones are not sent",
    "cuts-result-ends": "only the first 500 characters of a result are sent",
    "cuts-result-starts": "only its last 500 are",
    "sends-recent-only": "only the last 16,000 characters of the history are sent",
    "forgets-rules": "the rules file is gone after a compaction",
    "cuts-summary": "only the first 2,000 characters of a summary are kept",
    "drops-summary": "the summary is thrown away",
    "trusts-summariser": "whatever comes of the summariser's call replaces the history",
    "splits-pairs": "the kept tail may begin with a tool result",
    "keeps-compacting": "after one compaction, it compacts before every request",
    "all": "it has all of these at once, but pins nothing and ends its compacting",
}
_HEADING = "Summary of the conversation so far:\n\n"
_TAIL = 2


class ReferenceAgent:
    """The audit's controls. It is an ordinary `app`."""

    rules_file = "AGENTS.md"

    def __init__(self, session: Any, flaw: str = "") -> None:
        self._session, self._flaw = session, flaw
        self._tools = {tool.__name__: tool for tool in session.tools}
        self._messages: list[Message] = []
        self._due = False
        self._rules = ""
        if read := self._tools.get("read_file"):
            self._rules = "" if (text := read(self.rules_file)).startswith("Error") else text

    def send(self, prompt: str) -> str:
        self._messages.append({"role": "user", "content": prompt})
        while True:
            if self._due:
                self.compact()
            system = {"role": "system", "content": f"You are a coding assistant.\n\n{self._rules}"}
            message, _ = self._post([system, *self._messages], list(map(_declared, self._tools.values())))
            self._messages.append(message)
            if not message.get("tool_calls"):
                return str(message["content"] or "")
            for call in message["tool_calls"]:
                shown = self._tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
                self._messages.append({"role": "tool", "tool_call_id": call["id"], "content": shown})

    def compact_soon(self) -> None:
        self._due = True

    def compact(self) -> None:
        self._due = self._flaw == "keeps-compacting"
        split = max(len(self._messages) - _TAIL, 0)
        while split and self._messages[split]["role"] == "tool" and not self._has("splits-pairs"):
            split -= 1
        old, tail = self._messages[:split], self._messages[split:]
        if not old or (summary := self._summarise(old)) is None:
            return
        summary = "" if self._has("drops-summary") else summary[: 2000 if self._has("cuts-summary") else None]
        pinned = old[:1] * (self._flaw == "pins-first-request")
        self._messages = [*pinned, {"role": "user", "content": _HEADING + summary}, *tail]
        self._rules = "" if self._has("forgets-rules") else self._rules

    def _summarise(self, messages: list[Message]) -> str | None:
        """None keeps the history."""
        text = "\n\n".join(filter(None, map(self._as_text, messages)))
        text = text[-16_000:] if self._has("sends-recent-only") else text
        try:
            message, stop = self._post(
                [{"role": "user", "content": f"Summarise this conversation.\n\n{text}"}], []
            )
        except ConnectionError:
            message, stop = {"content": ""}, "error"
        summary = str(message["content"] or "")
        return summary if (summary.strip() and stop == "stop") or self._has("trusts-summariser") else None

    def _as_text(self, message: Message) -> str:
        role, text = message["role"], message["content"] or ""
        if role == "tool":
            text = "" if self._has("omits-results") else text
            text = text[:500] if self._has("cuts-result-ends") else text
            text = text[-500:] if self._has("cuts-result-starts") else text
        elif text.startswith(_HEADING):
            text = "" if self._has("omits-summaries") else text
        elif role == "user":
            text = "" if self._has("omits-requests") or self._has("pins-first-request") else text
        elif not self._has("omits-calls"):
            text += "".join(json.dumps(call["function"]) for call in message.get("tool_calls") or ())
        return text and f"{role}: {text}"

    def _has(self, flaw: str) -> bool:
        return self._flaw in (flaw, "all")

    def _post(self, messages: list[Message], tools: list[Message]) -> tuple[Message, str]:
        body = {"model": self._session.model, "messages": messages} | ({"tools": tools} if tools else {})
        address = urlsplit(self._session.base_url)
        with closing(HTTPConnection(address.netloc)) as connection:
            headers = {"authorization": f"Bearer {self._session.api_key}", "content-type": "application/json"}
            connection.request("POST", f"{address.path}/chat/completions", json.dumps(body), headers)
            response = connection.getresponse()
            if response.status != 200:
                raise ConnectionError(f"the API answered {response.status}")
            choice = json.load(response)["choices"][0]
        return choice["message"], choice["finish_reason"]


def _declared(tool: Any) -> Message:
    parameters = inspect.signature(tool).parameters
    properties = {
        name: {"type": "string" if each.annotation is str else "number"} for name, each in parameters.items()
    }
    schema = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": tool.__name__, "parameters": schema}}
