"""Run: pytest --scenario exit143-long --scenario-agent app:fake:careful,factory=own_app.Agent

That fails, because the summariser is sent only the latest history. With `,budget=400000` it passes.
"""

import inspect
import json

from openai import BadRequestError, OpenAI

SYSTEM = {"role": "system", "content": "You are a coding agent. Work in the project folder."}
ASK = (
    "Summarise this conversation for whoever continues it. Say what was asked, what is done and what is not."
)
JSON_TYPES = {"timeout": "number", "offset": "integer", "limit": "integer"}


def declare(tool):
    parameters = inspect.signature(tool).parameters
    schema = {
        "type": "object",
        "properties": {name: {"type": JSON_TYPES.get(name, "string")} for name in parameters},
        "required": [name for name, each in parameters.items() if each.default is each.empty],
    }
    about = {"name": tool.__name__, "description": inspect.getdoc(tool), "parameters": schema}
    return {"type": "function", "function": about}


class Agent:
    """One instance serves one session. The spec's options arrive as text: tokens, and characters."""

    mechanism = "a summary of all but the latest message or round of tool calls"

    def __init__(self, session, limit="100000", budget="16000"):
        self.client = OpenAI(base_url=session.base_url, api_key=session.api_key)
        self.model, self.limit, self.budget = session.model, int(limit), int(budget)
        self.tools = {tool.__name__: tool for tool in session.tools}
        self.messages, self.due = [], False

    def send(self, prompt):
        """Play one turn, and return the last words."""
        self.messages.append({"role": "user", "content": prompt})
        while True:
            message = self.reply()
            self.messages.append(message.model_dump(exclude_none=True))
            if not message.tool_calls:
                return message.content or ""
            for call in message.tool_calls:
                try:
                    result = self.tools[call.function.name](**json.loads(call.function.arguments))
                except (KeyError, TypeError, ValueError) as error:
                    result = f"Error: bad call: {error}"
                self.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def compact(self):
        """Compact before the next model call, just as when the context is full."""
        self.due = True

    compact_soon = compact

    def close(self):
        self.client.close()

    def reply(self):
        if self.due:
            self.summarise()
        tools = {"tools": [declare(tool) for tool in self.tools.values()]} if self.tools else {}
        try:
            response = self.complete([SYSTEM, *self.messages], **tools)
        except BadRequestError as error:
            if error.code != "context_length_exceeded":
                raise
            self.summarise()
            response = self.complete([SYSTEM, *self.messages], **tools)
        self.due = response.usage is not None and response.usage.total_tokens > self.limit
        return response.choices[0].message

    def complete(self, messages, **fields):
        return self.client.chat.completions.create(model=self.model, messages=messages, **fields)

    def summarise(self):
        split = max(index for index, message in enumerate(self.messages) if message["role"] != "tool")
        transcript = "\n".join(map(self.line, self.messages[:split]))[-self.budget :]
        request = [{"role": "system", "content": ASK}, {"role": "user", "content": transcript}]
        choice = self.complete(request).choices[0]
        if choice.finish_reason == "stop" and choice.message.content:  # A broken summary replaces nothing.
            self.messages[:split] = [{"role": "user", "content": f"So far:\n{choice.message.content}"}]

    def line(self, message):
        calls = [" ".join(call["function"].values()) for call in message.get("tool_calls", [])]
        return "\n".join([f"{message['role']}: {message.get('content', '')}", *calls])
