"""Put a gateway under an httpx2 client in this process, as a respx route. Nothing global is patched."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx
import httpx2
import respx

from pytest_compaction.gateway.core import Gateway
from pytest_compaction.gateway.protocols import Request, Response

BASE_URL = "http://gateway.invalid"


@dataclass
class _Visit:
    gateway: Gateway
    response: Response | None = None
    failure: Exception | None = None


_visit: ContextVar[_Visit] = ContextVar("visit")


@contextmanager
def routed_to(gateway: Gateway) -> Iterator[None]:
    """Send this thread's next request to `gateway`, so that all sessions can share one client.

    An exception in the gateway is raised from here. The client would call it a connection error.
    """
    visit = _Visit(gateway)
    previous = _visit.set(visit)
    try:
        yield
    except Exception:
        if visit.failure is None:
            raise
    finally:
        _visit.reset(previous)
        if visit.response is not None:
            visit.response.close()
    if visit.failure is not None:
        raise visit.failure


def transport() -> httpx2.MockTransport:
    router = _ForgetfulRouter(assert_all_called=False)
    router.route().mock(side_effect=_serve)

    # respx is built on httpx, and the client on httpx2.
    def bridge(request: httpx2.Request) -> httpx2.Response:
        reply = router.handler(
            httpx.Request(
                request.method, str(request.url), headers=request.headers.raw, content=request.content
            )
        )
        return httpx2.Response(reply.status_code, headers=reply.headers.raw, content=reply.iter_raw())

    return httpx2.MockTransport(bridge)


class _ForgetfulRouter(respx.Router):
    def record(self, *args: Any, **kwargs: Any) -> None:
        """Keep no history: it would hold every request of the run."""


def _serve(request: httpx.Request) -> httpx.Response:
    visit = _visit.get()
    try:
        visit.response = response = visit.gateway.handle(
            Request(request.method, request.url.raw_path.decode(), dict(request.headers), request.content)
        )
    except Exception as error:
        visit.failure = error
        return httpx.Response(500, content=iter(()), request=request)
    headers = [(name.encode(), value.encode()) for name, value in response.headers.items()]
    return httpx.Response(response.status, headers=headers, content=response.body, request=request)
