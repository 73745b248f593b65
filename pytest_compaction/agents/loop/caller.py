"""Makes one model call for the tool loop, and retries it where that can help."""

import json
import random
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from pytest_compaction.agents.credentials import Credentials
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway import Gateway, Request, sse
from pytest_compaction.gateway.neutral import Json, ModelReply
from pytest_compaction.gateway.protocols import StreamCut

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 8.0
LONGEST_RETRY_AFTER = 120.0
_jitter = random.SystemRandom()

# An error inside a stream arrives with the status 200, so only its type says whether it will last.
_LASTING_ERRORS = frozenset(
    {
        "authentication_error",
        "billing_error",
        "insufficient_quota",
        "invalid_request_error",
        "not_found_error",
        "permission_error",
        "request_too_large",
    }
)
_OVERFLOW = re.compile(
    r"(prompt|input) is too long|maximum (context|prompt|model) length|input token count.* exceeds"
    r"|exceed\w*[ _](the |this )?(model's |available )?context"
    r"|context[ _](length|size|window)\D{0,12}exceeded",
    re.IGNORECASE,
)

Transport = Callable[[Gateway, Request], AbstractContextManager[Iterable[Json]]]
"""Sends a request to the gateway, and gives the events of the reply. It raises `ApiError`."""


@dataclass
class ApiError(Exception):
    """An error as the API sent it. Within a stream its status is 200."""

    status: int
    headers: Mapping[str, str]
    kind: str
    words: str
    code: str = ""
    """A word, or the status that the error would have had outside a stream."""

    @classmethod
    def of(cls, status: int, headers: Mapping[str, str], body: object) -> "ApiError":
        inner = body.get("error", body) if isinstance(body, dict) else None
        if isinstance(inner, dict) and {"type", "message"} & inner.keys():
            kind, words, code = (str(inner.get(key) or "") for key in ("type", "message", "code"))
            return cls(status, headers, kind, words, code)
        return cls(status, headers, "", str(body or ""))

    def __str__(self) -> str:
        if self.words.startswith("no answer from "):  # The gateway says so, since no API did.
            return self.words
        what = "the stream ended in an error" if self.status == 200 else f"the API answered {self.status}"
        detail = " ".join(": ".join(filter(None, (self.kind, self.words)))[:500].split())
        printable = "".join(letter if letter.isprintable() else "?" for letter in detail)
        return f"{what} ({printable})" if printable else what

    @property
    def is_overflow(self) -> bool:
        """Each server has its own words for a request that is too long."""
        said = f"{self.kind} {self.code} {self.words[:1000]}"
        return self.status in (200, 400, 413, 422, 500) and _OVERFLOW.search(said) is not None

    @property
    def may_pass(self) -> bool:
        status = (
            int(self.code) if self.status == 200 and re.fullmatch(r"[45]\d\d", self.code) else self.status
        )
        if status == 200 or self.kind == "insufficient_quota":  # OpenAI sends that one as a 429.
            return self.kind not in _LASTING_ERRORS
        if (advice := self.headers.get("x-should-retry")) in ("true", "false"):
            return advice == "true"
        return status in (408, 409, 429) or status >= 500


@contextmanager
def direct(gateway: Gateway, request: Request) -> Iterator[Iterable[Json]]:
    """The `Transport` with no vendor's client, which takes longer to import than a trial takes to run."""
    with closing(gateway.handle(request)) as response:
        if response.status != 200:
            raise ApiError.of(
                response.status, response.headers, b"".join(response.body).decode(errors="replace")
            )
        yield (event for _, events in sse.watched(response.body) for event in events)


@dataclass
class Caller:
    """A client does not retry a stream that has begun, so all retries are counted here."""

    gateway: Gateway
    transport: Transport
    assemble: Callable[[Iterable[Json]], ModelReply]
    credentials: Credentials

    def __post_init__(self) -> None:
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()

    def send(self, target: str, fields: Json, headers: Mapping[str, str], retries: int) -> ModelReply:
        body = json.dumps({**fields, "stream": True}, separators=(",", ":")).encode()
        request = Request("POST", target, {**headers, "authorization": f"Bearer {self.gateway.token}"}, body)
        attempts = 0
        while not self._closed.is_set():
            attempts += 1
            pause = None
            try:
                with self.transport(self.gateway, request) as events:
                    return self.assemble(events)
            except StreamCut as cut:
                problem = str(cut)
            except ApiError as error:
                if error.is_overflow:
                    return ModelReply("model_context_window_exceeded", cut="the context window is full")
                if not error.may_pass:
                    raise HarnessError(f"{error}{self._advice(error.status, fields['model'])}") from None
                problem, pause = str(error), _retry_after(error.headers)
            if attempts > retries:
                raise HarnessError(f"{problem}; gave up after {attempts} attempt{'s' * (attempts > 1)}")
            if pause is None:
                pause = min(FIRST_PAUSE * 2 ** (attempts - 1), LONGEST_PAUSE) * _jitter.uniform(0.75, 1)
            elif pause > LONGEST_RETRY_AFTER:
                raise HarnessError(f"{problem}; it asks for a wait of {pause:.0f} s, which is too long")
            self._closed.wait(pause)
        raise HarnessError("the session has ended")

    def _advice(self, status: int, model: str) -> str:
        address = self.credentials.url_variable
        if status in (401, 403):
            return f". Check {self.credentials.key_variable}."
        if status == 404:
            return f". Check the model name {model!r}, and {address} if it is set."
        return f". Redirects are not followed: check {address}." if 300 <= status < 400 else ""


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            if (seconds := float(headers[name]) * unit) >= 0:
                return seconds
        except (KeyError, ValueError):
            continue
    try:
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError, OverflowError):
        return None
