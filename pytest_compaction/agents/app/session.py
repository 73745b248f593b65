"""One instance of a user's agent, in this process, with the gateway on the loopback and our tools."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from pytest_compaction.agents.app import bypass, tools
from pytest_compaction.agents.base import AgentError, Setting
from pytest_compaction.agents.loop.toolbox import Toolbox
from pytest_compaction.agents.user_code import UserCalls
from pytest_compaction.agents.watched.session import WatchedSession
from pytest_compaction.base.errors import HarnessError
from pytest_compaction.gateway import Request, Response
from pytest_compaction.gateway.server import ConnectionServer, Loopback
from pytest_compaction.gateway.standin import PAD_COMMAND
from pytest_compaction.record.conversation import Action
from pytest_compaction.record.events import Summary, Trigger
from pytest_compaction.record.spec import AgentSpec

_AUTOMATIC: tuple[Trigger, ...] = ("usage", "overflow")

_CONNECTED: dict[str, list[str]] = {}
"""Where else each app has connected to. A client of its own may keep the connection for later sessions."""


@dataclass(frozen=True)
class AppAccess:
    """The `session` that an app's factory is given."""

    base_url: str
    api_key: str
    model: str
    tools: list[Callable[..., str]]


class AppSession(WatchedSession):
    """The `Session` of `app:` and of each framework."""

    def __init__(self, setting: Setting, factory: Callable[..., Any], options: dict[str, Any]) -> None:
        self._call, self._open = UserCalls(setting.spec, AgentError), ExitStack()
        self._toolbox = Toolbox(setting.sandbox, setting.log, status_last=status_last(setting.spec))
        self._server = ConnectionServer(self.handle)
        self._in_order = threading.Lock()
        self._elsewhere = _CONNECTED.setdefault(setting.spec.text, [])
        self._compacts_after_pad = False
        loopback = Loopback(self._server)
        self._open.callback(loopback.close)
        self._port = loopback.port
        lent = tools.functions(self._execute) if setting.tools else []
        access = AppAccess(
            f"http://127.0.0.1:{self._port}/v1", setting.gateway.token, setting.spec.model, lent
        )
        try:
            super().__init__(setting)
            self._agent = agent = self._watched(lambda: self._call(partial(factory, access, **options)))
            if hasattr(agent, "close"):
                self._open.callback(self._call, agent.close)
            if not callable(getattr(agent, "send", None)):
                raise HarnessError(f"{setting.spec.text}: its {type(agent).__name__} has no send(prompt)")
            self.triggers = ("command",) if hasattr(agent, "compact") else _AUTOMATIC
            self.mid_turn = "command" if hasattr(agent, "compact_soon") else "usage"
            self.mechanism = str(getattr(agent, "mechanism", self.mechanism))
            self.inherit()
        except BaseException:
            self.close()
            raise

    def handle(self, request: Request) -> Response:
        bypass.exempt_this_thread()
        return super().handle(request)

    def send(self, prompt: str) -> str:
        said: str = self._watched(lambda: self._call.text("send", partial(self._agent.send, prompt)))
        if self.calls.unclaimed:
            raise HarnessError(
                f"{self.setting.spec.text} ran `{self.calls.unclaimed[0][:100]}` outside the sandbox. "
                "Its shell tool must hand each command to the `bash` in session.tools."
            )
        return said

    def command(self) -> None:
        self._watched(lambda: self._call(self._agent.compact))

    def command_soon(self) -> None:
        """An agent keeps its latest round verbatim, so it is asked in a round that says nothing."""
        if not hasattr(self._agent, "compact_soon"):
            super().command_soon()
        self._staged, self._compacts_after_pad = ["round"], True

    def close(self) -> None:
        self._open.close()

    def _watched(self, act: Callable[[], Any]) -> Any:
        """A failure of ours comes first, since the app's own is then only its echo."""
        before = len(self.setting.log.events)
        try:
            with bypass.connections() as opened:
                result = act()
        finally:
            if self._server.failure:
                raise self._server.failure
        self._elsewhere += [f"{host}:{port}" for host, port in opened if port != self._port][-1:]
        for event in self.setting.log.events[before:]:
            if isinstance(event, Summary) and event.text and not event.sent and self._elsewhere:
                raise HarnessError(
                    f"{self.setting.spec.text} has a summary that did not pass the gateway, and it "
                    f"connected to {self._elsewhere[-1]}. Its summariser must use session.base_url."
                )
        return result

    def _execute(self, action: Action, limit: int | None) -> str:
        """A framework runs parallel calls on threads. They take turns here, as in our own loop."""
        with self._in_order:
            try:
                if self._compacts_after_pad and PAD_COMMAND in action.command:
                    self._compacts_after_pad = False
                    self._call(self._agent.compact_soon)
                if id := self.calls.claim(action):
                    result = self._toolbox.perform(id, action, limit)
                else:  # The app's own code uses a tool.
                    log = self.setting.log
                    result = self._toolbox.execute(
                        action, id=log.next_id(), turn=next(log.turns), limit=limit
                    )
            except HarnessError as error:  # A framework would show it to the model, and carry on.
                self._server.failure = self._server.failure or error
                raise
        if result.is_error and result.exit_code is None:
            result = result.model_copy(update={"shown": f"Error: {result.shown}"})
        self.calls.happened(result)
        return result.shown


def status_last(spec: AgentSpec) -> bool:
    return spec.choice("status", "last", "first") == "last"
