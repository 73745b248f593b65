"""Make one model call through the real `anthropic` client, and retry it where that can help."""

import functools
import json
import random
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

import anthropic
import httpx2

from pytest_compaction.agents.anthropic_stream import Message, assemble
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway import Gateway, inprocess
from pytest_compaction.gateway.protocols import Json, StreamCut

VERSION = anthropic.__version__
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 8.0
LONGEST_RETRY_AFTER = 120.0

_jitter = random.SystemRandom()

# An error inside a stream arrives with the status 200, so only its type says whether it will last.
_LASTING_ERRORS = frozenset(
    {
        "authentication_error",
        "billing_error",
        "invalid_request_error",
        "not_found_error",
        "permission_error",
        "request_too_large",
    }
)


@functools.cache
def _client() -> anthropic.Anthropic:
    """One for all sessions. Each setting is given, so that none comes from the environment."""
    client = anthropic.Anthropic(
        api_key="sent with each request",
        base_url=inprocess.BASE_URL,
        max_retries=0,
        open_telemetry=False,
        http_client=httpx2.Client(transport=inprocess.transport(), trust_env=False),
    )
    # No argument keeps ANTHROPIC_CUSTOM_HEADERS out.
    client._custom_headers = {}
    return client


class Caller:
    """The SDK does not retry a stream that has begun, so all retries are counted here."""

    def __init__(self, gateway: Gateway, retries: int) -> None:
        self._gateway = gateway
        self._retries = retries
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()

    def send(self, fields: Json, headers: Mapping[str, str]) -> Message:
        body = json.dumps({**fields, "stream": True}, separators=(",", ":")).encode()
        headers = {**headers, "Authorization": f"Bearer {self._gateway.token}"}
        attempts = 0
        while not self._closed.is_set():
            attempts += 1
            pause = None
            try:
                return self._attempt(body, headers)
            except StreamCut as cut:
                problem = str(cut)
            except anthropic.APIStatusError as error:
                kind, words = _explain(error)
                if error.status_code == 400 and "prompt is too long" in words:
                    return Message("model_context_window_exceeded")
                problem = _describe(error, kind, words)
                if not _may_pass(error, kind):
                    raise HarnessError(problem + _advice(error.status_code, fields["model"])) from None
                pause = _retry_after(error.response.headers)
            if attempts > self._retries:
                raise HarnessError(f"{problem}; gave up after {attempts} attempt{'s' * (attempts > 1)}")
            if pause is None:
                pause = min(FIRST_PAUSE * 2 ** (attempts - 1), LONGEST_PAUSE) * _jitter.uniform(0.75, 1)
            elif pause > LONGEST_RETRY_AFTER:
                raise HarnessError(f"{problem}; it asks for a wait of {pause:.0f} s, which is too long")
            self._closed.wait(pause)
        raise HarnessError("the session has ended")

    def _attempt(self, body: bytes, headers: Mapping[str, str]) -> Message:
        # Ready-made bytes in and plain dicts out: the typed methods would walk the whole history on each
        # call, and build a schema for each kind of event on the first.
        with (
            inprocess.routed_to(self._gateway),
            _client().post(
                "/v1/messages?beta=true" if "anthropic-beta" in headers else "/v1/messages",
                cast_to=object,
                content=body,
                options={"headers": headers},
                stream=True,
                stream_cls=anthropic.Stream[object],
            ) as stream,
        ):
            content_type = stream.response.headers.get("content-type", "")
            if "event-stream" not in content_type:
                stream.response.read()
                raise HarnessError(
                    f"the API answered with {content_type or 'no content type'}, not with a stream. "
                    "Check ANTHROPIC_BASE_URL."
                )
            return assemble(stream)  # type: ignore[arg-type]


def _explain(error: anthropic.APIStatusError) -> tuple[str, str]:
    inner = error.body.get("error") if isinstance(error.body, dict) else None
    if isinstance(inner, dict):
        return str(inner.get("type", "")), str(inner.get("message", ""))
    return "", str(error.body or "")


def _describe(error: anthropic.APIStatusError, kind: str, words: str) -> str:
    if words.startswith("no answer from "):  # The gateway says so, since no API did.
        return words
    what = (
        "the stream ended in an error"
        if error.status_code == 200
        else f"the API answered {error.status_code}"
    )
    detail = " ".join(": ".join(filter(None, (kind, words)))[:500].split())
    printable = "".join(letter if letter.isprintable() else "?" for letter in detail)
    return f"{what} ({printable})" if printable else what


def _may_pass(error: anthropic.APIStatusError, kind: str) -> bool:
    if error.status_code == 200:
        return kind not in _LASTING_ERRORS
    if (advice := error.response.headers.get("x-should-retry")) in ("true", "false"):
        return bool(advice == "true")
    return error.status_code in (408, 409, 429) or error.status_code >= 500


def _advice(status: int, model: str) -> str:
    if status in (401, 403):
        return ". Check ANTHROPIC_API_KEY."
    if status == 404:
        return f". Check the model name {model!r}, and ANTHROPIC_BASE_URL if it is set."
    return ". Redirects are not followed: check ANTHROPIC_BASE_URL." if 300 <= status < 400 else ""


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
