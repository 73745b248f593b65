"""A mock API for the confirm_*.py scripts. Neither it nor they use anything of pytest-compaction."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CALL = {"index": 0, "id": "call_9", "type": "function", "function": {"name": "bash", "arguments": "{}"}}
ANSWERS = {
    "sound": ({"content": "The release was published."}, "stop"),
    "empty": ({"content": ""}, "stop"),
    "cut-off": ({"content": "So far the assistant has"}, "length"),
    "refused": ({"content": "I can't help with that."}, "content_filter"),
    "filtered": ({"content": None}, "content_filter"),
    "refusal-field": ({"content": None, "refusal": "I can't help with that."}, "stop"),
    "tool-call": ({"content": None, "tool_calls": [CALL]}, "tool_calls"),
}


def serve(answer):
    """Returns the address. `answer` takes a request's body, and gives a body or a list of stream events."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header(
                "Content-Type", "text/event-stream" if type(reply) is list else "application/json"
            )
            self.end_headers()
            if type(reply) is list:
                events = (f"event: {e.get('type', 'message')}\ndata: {json.dumps(e)}\n\n" for e in reply)
                self.wfile.write("".join(events).encode())
            else:
                self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class Chat:
    """A request that offers no `bash` is the summariser's. The first gets the named answer."""

    def __init__(self, answer):
        self.first, self.summaries, self.turns = answer, [], []
        self.url = serve(self.answer) + "/v1"

    def answer(self, body):
        turn = any(tool["function"]["name"] == "bash" for tool in body.get("tools") or [])
        (self.turns if turn else self.summaries).append(json.dumps(body["messages"]))
        message, stop = ANSWERS["sound" if turn or self.summaries[1:] else self.first]
        choice = {"index": 0, "finish_reason": stop}
        choice["delta" if body.get("stream") else "message"] = {"role": "assistant", **message}
        reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "mock", "choices": [choice]}
        reply["usage"] = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
        return [reply] if body.get("stream") else reply

    def report(self, case, sought):
        sent, held = (any(sought in text for text in texts) for texts in (self.summaries, self.turns[-1:]))
        calls, end = len(self.summaries), "sound" if self.summaries[1:] else self.first
        print(f"{case}: {calls} summary calls, the last {end}; {sought!r} sent: {sent}, kept after: {held}")
