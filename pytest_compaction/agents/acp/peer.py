"""Speaks ACP to a program in the sandbox, for a caller that is not async."""

import asyncio
import json
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar, cast

import acp
from acp import schema
from pydantic import ValidationError

from pytest_compaction import __version__
from pytest_compaction.agents.base import AgentError
from pytest_compaction.agents.binary import BinaryClient
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.base.text import one_line
from pytest_compaction.gateway.neutral import Json

_Result = TypeVar("_Result")
_AUTHENTICATION_REQUIRED = -32000


class _Lines:
    """The library's transport, over the program's pipes."""

    def __init__(self, client: BinaryClient, loop: asyncio.AbstractEventLoop) -> None:
        self.failure: Exception | None = None
        self.heard = time.monotonic()
        self._client, self._loop = client, loop
        self._unread: asyncio.Queue[Json | None] = asyncio.Queue()
        threading.Thread(target=self._read, name="acp-lines", daemon=True).start()

    def _read(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while not self.failure:
                message = None
                try:
                    message, self.heard = self._client.receive(), time.monotonic()
                except Exception as error:
                    self.failure = error
                self._loop.call_soon_threadsafe(self._unread.put_nowait, message)

    async def send(self, message: Json) -> None:
        await asyncio.to_thread(self._client.send, message)

    async def receive(self) -> Json | None:
        return await self._unread.get()

    async def close(self) -> None:
        """The session ends the program."""


class _Editor:
    """Our side. It offers no files and no terminal, so the program uses its own tools."""

    def __init__(self) -> None:
        self.said = ""

    async def request_permission(
        self, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        for kind in ("allow_once", "allow_always"):
            for option in options:
                if option.kind == kind:
                    allowed = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                    return schema.RequestPermissionResponse(outcome=allowed)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.AgentMessageChunk):
            self.said += getattr(update.content, "text", "")
        elif isinstance(update, schema.ToolCallStart):
            self.said = ""


class Peer:
    """One program, and one session of it. `excused` says whether it has a reason to be silent just now."""

    def __init__(self, name: str, client: BinaryClient, patience: float, excused: Callable[[], bool]) -> None:
        self._name, self._client, self._patience, self._excused = name, client, patience, excused
        self._loop = asyncio.new_event_loop()
        self._lines, self._editor, self._session = _Lines(client, self._loop), _Editor(), ""
        self._thread = threading.Thread(target=self._loop.run_forever, name="acp", daemon=True)
        self._thread.start()
        self._agent = asyncio.run_coroutine_threadsafe(self._connect(), self._loop).result()

    async def _connect(self) -> Any:
        return acp.connect_to_agent(cast(acp.Client, self._editor), self._lines)

    def open(self, cwd: str, authenticate: str | None) -> str | None:
        """Returns the version that it gives, if any."""
        us = schema.Implementation(name="editor", version=__version__)  # A name could reach the model.
        hello = self._wait("initialize", self._agent.initialize(acp.PROTOCOL_VERSION, client_info=us))
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise HarnessError(
                f"{self._name} speaks version {hello.protocol_version} of ACP, not {acp.PROTOCOL_VERSION}"
            )
        if authenticate:
            self._wait("authenticate", self._agent.authenticate(authenticate))
        self._session = self._wait("session/new", self._agent.new_session(cwd, mcp_servers=[])).session_id
        return hello.agent_info.version if hello.agent_info else None

    def prompt(self, text: str) -> str:
        """Returns what it showed its user last."""
        self._editor.said = ""
        asked = self._agent.prompt(
            session_id=self._session, prompt=[schema.TextContentBlock(type="text", text=text)]
        )
        if self._wait("session/prompt", asked).stop_reason == "cancelled":
            raise AgentError(f"{self._name} cancelled its turn. {one_line(self._editor.said, 500)}".strip())
        return self._editor.said

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._agent.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait(self, method: str, request: Coroutine[Any, Any, _Result]) -> _Result:
        future, lines = asyncio.run_coroutine_threadsafe(request, self._loop), self._lines
        lines.heard = time.monotonic()
        try:
            while time.monotonic() - lines.heard < self._patience:
                with suppress(TimeoutError):
                    return future.result(0.1)
                if self._excused():
                    lines.heard = time.monotonic()
        except acp.RequestError as error:
            raise lines.failure or self._refusal(method, error) from None
        except (ConnectionError, HarnessError) as error:
            raise lines.failure or HarnessError(f"{self._name} ended unexpectedly: {error}") from None
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise HarnessError(
                f"{self._name}'s answer to {method} is not ACP: {first['loc']}: {first['msg']}"
            ) from None
        finally:
            future.cancel()
        raise HarnessError(
            f"{self._name} hangs: it has not answered {method}, and did nothing for {self._patience:g} s "
            f"(the profile's `patience`). {self._client.last_words()}".strip()
        )

    def _refusal(self, method: str, error: acp.RequestError) -> HarnessError:
        said = one_line(f"{error} {json.dumps(error.data) if error.data else ''}", 500).strip()
        if error.code == _AUTHENTICATION_REQUIRED and "auth" in said.lower():
            return HarnessError(
                f"{self._name} asks for authentication: {said}. It gets no login of yours. Its profile must "
                "give it {{api_key}} in the way that it expects, and may name a method under `authenticate`."
            )
        kind = AgentError if method == "session/prompt" else HarnessError
        return kind(f"{self._name} failed at {method}: {said}")
