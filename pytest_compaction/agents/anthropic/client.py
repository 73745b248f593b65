"""The `Transport` through the real `anthropic` client."""

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import anthropic
import httpx2

from pytest_compaction.agents.loop.caller import ApiError
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway import Gateway, Request, inprocess
from pytest_compaction.gateway.neutral import Json

VERSION = anthropic.__version__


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


@contextmanager
def transport(gateway: Gateway, request: Request) -> Iterator[Iterable[Json]]:
    # Ready-made bytes in and plain dicts out: the typed methods would walk the whole history on each
    # call, and build a schema for each kind of event on the first.
    try:
        with (
            inprocess.routed_to(gateway),
            _client().post(
                request.target,
                cast_to=object,
                content=request.body,
                options={"headers": {name.title(): value for name, value in request.headers.items()}},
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
            yield stream  # type: ignore[misc]
    except anthropic.APIStatusError as error:
        raise ApiError.of(error.status_code, error.response.headers, error.body) from None
